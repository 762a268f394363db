//! Faults: a null reference in generated code becomes an exception, and anything else is a crash.

use crate::code::CodeKind;
use crate::vm;
use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, c_int, c_void, siginfo_t, ucontext_t};
use longship_compiler::interface::ImplicitException;
use longship_compiler::interface::layout::NULL_GUARD_SIZE;
use longship_x64::signal;
use longship_x64::stubs::StubCall;
use std::io;

pub(crate) fn install() -> io::Result<()> {
    for number in [SIGSEGV, SIGBUS, SIGILL, SIGFPE] {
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

/// Takes no lock and allocates nothing on the way back to Java code.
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
    let place = code.map_or("native code".into(), |code| format!("{code} + {:#x}", pc - code.start()));
    crate::fatal(format_args!("signal {number} for address {address:#x} at pc={pc:#x}, in {place}"));
}
