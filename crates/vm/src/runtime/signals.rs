//! Faults: a null reference in generated code becomes an exception, as does a mapped file that is too short. Anything
//! else is a crash.

use crate::code::CodeKind;
use crate::crash::{self, Interruption};
use crate::vm;
use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, c_int, c_void, siginfo_t, ucontext_t};
use longship_abi::NULL_GUARD_SIZE;
use longship_compiler::interface::ImplicitException;
use longship_gc::Mapping;
use longship_x64::signal;
use longship_x64::stubs::StubCall;
use std::io;

const FAULTS: [(c_int, &str); 4] = [(SIGSEGV, "SIGSEGV"), (SIGBUS, "SIGBUS"), (SIGILL, "SIGILL"), (SIGFPE, "SIGFPE")];

pub(crate) fn install() -> io::Result<()> {
    for (number, _) in FAULTS {
        // SAFETY: all zeroes is a valid `sigaction`, and the handler has the type that `SA_SIGINFO` asks for.
        let status = unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(number, &action, std::ptr::null_mut())
        };
        if status != 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok(())
}

/// Takes no lock and allocates nothing on the way to a `NullPointerException`.
extern "C" fn on_fault(number: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes both for the length of the handler, and each of these signals has an address.
    let (address, context) = unsafe { ((*info).si_addr().addr(), &mut *context.cast::<ucontext_t>()) };
    let pc = signal::pc(context);
    let code = vm().code.find(pc);
    if let Some(code) = code.filter(|_| number == SIGSEGV && address < NULL_GUARD_SIZE as usize) {
        match &code.kind {
            CodeKind::Baseline(_) => {
                let thrower = vm().stubs().entry(StubCall::Throw(ImplicitException::NullPointer));
                // SAFETY: tier-0 code keeps nothing below its stack pointer.
                return unsafe { signal::call(context, thrower as usize, pc + 1) };
            }
            CodeKind::Optimized(compiled) => {
                if let Some(offset) = compiled.null_continuation((pc - code.start()) as u32) {
                    return signal::jump(context, code.start() + offset as usize);
                }
            }
            CodeKind::Stub(_) => {}
        }
    }
    if number == SIGBUS && super::mapping_faults::recover(context, address) {
        return;
    }
    let (_, name) = FAULTS.into_iter().find(|&(fault, _)| fault == number).expect("the handler is for these signals");
    let at = Interruption { pc, sp: signal::sp(context) };
    crash::die(format_args!("{name} ({number:#x}) at pc={pc:#018x}"), format_args!("address: {address:#x}"), Some(at));
}

/// The stack on which this thread handles faults while the value lives. It has room for a crash report, also when the
/// thread's own stack is what has run out.
pub(crate) struct HandlerStack {
    _memory: Mapping,
    previous: libc::stack_t,
}

impl HandlerStack {
    const SIZE: usize = 512 << 10;

    pub fn install() -> io::Result<Self> {
        crate::sampling::note_stack_end();
        let memory = Mapping::anywhere(Self::SIZE)?;
        let stack = libc::stack_t { ss_sp: memory.start() as *mut c_void, ss_flags: 0, ss_size: Self::SIZE };
        let mut previous = stack;
        // SAFETY: the memory stays mapped until `drop` has put the previous stack back.
        let status = unsafe { libc::sigaltstack(&stack, &mut previous) };
        if status == 0 { Ok(Self { _memory: memory, previous }) } else { Err(io::Error::last_os_error()) }
    }
}

impl Drop for HandlerStack {
    fn drop(&mut self) {
        // SAFETY: whoever set the previous stack up keeps it until the thread ends.
        unsafe { libc::sigaltstack(&self.previous, std::ptr::null_mut()) };
    }
}
