//! Faults: a null reference in generated code becomes an exception, as does a mapped file that is too short. Anything
//! else goes to the handler of other code in the process, or is a crash.

mod chained;
mod crash_report;
pub(crate) mod mapping_faults;
mod recovery;

use crate::arch::signal;
use crate::code::CodeKind;
use crate::crash::{self, Interruption};
use crate::vm;
use libc::{SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGXFSZ, c_int, siginfo_t, sigset_t, ucontext_t};
use longship_abi::{NULL_GUARD_SIZE, StubCall};
use longship_compiler::interface::ImplicitException;
use std::io;

const FAULTS: [(c_int, &str); 4] = [(SIGSEGV, "SIGSEGV"), (SIGBUS, "SIGBUS"), (SIGILL, "SIGILL"), (SIGFPE, "SIGFPE")];
/// The call that has caused one of these fails instead. A handler, unlike ignoring them, is not passed on to child processes.
const OVERLOOKED: [c_int; 2] = [SIGPIPE, SIGXFSZ];
/// The library handles these unless `-Xrs` is given.
const FROM_OUTSIDE: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM, libc::SIGQUIT];

fn fault_numbers() -> impl Iterator<Item = c_int> {
    FAULTS.into_iter().map(|(number, _)| number)
}

pub(crate) fn install() -> io::Result<()> {
    extern "C" fn on_signal(number: c_int, info: &mut siginfo_t, context: &mut ucontext_t) {
        // SAFETY: the kernel has called this handler.
        unsafe { handle_signal(number, info, context, true) };
    }
    chained::install(fault_numbers().chain(OVERLOOKED), on_signal)?;
    unblock(FROM_OUTSIDE.into_iter().filter(|_| !vm().flags.reduce_signal_usage));
    Ok(())
}

/// Returns the mask that the thread had.
fn unblock(numbers: impl Iterator<Item = c_int>) -> sigset_t {
    // SAFETY: all zeroes is an empty set, and the calls read and write only these two.
    unsafe {
        let [mut set, mut previous]: [sigset_t; 2] = std::mem::zeroed();
        numbers.for_each(|number| _ = libc::sigaddset(&mut set, number));
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, &mut previous);
        previous
    }
}

/// Lets the thread get faults while the value lives. A fault that is blocked ends the process.
pub(crate) struct UnblockedFaults(sigset_t);

impl UnblockedFaults {
    pub fn new() -> Self {
        Self(unblock(fault_numbers()))
    }
}

impl Drop for UnblockedFaults {
    fn drop(&mut self) {
        // SAFETY: the call reads only the set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, std::ptr::null_mut()) };
    }
}

/// Returns whether the thread can go on. If it cannot and the signal `is_fatal`, ends the process with a crash report.
///
/// # Safety
/// The caller must be a signal handler, with the arguments that the kernel has given it.
pub unsafe fn handle_signal(number: c_int, info: &mut siginfo_t, context: &mut ucontext_t, is_fatal: bool) -> bool {
    // SAFETY: the field is plain data, although it means an address only for a fault.
    let address = unsafe { info.si_addr() }.addr();
    // SAFETY: the caller's contract.
    if recover(number, address, context) || unsafe { chained::pass_on(number, info, context) } {
        return true;
    }
    let Some((_, name)) = FAULTS.into_iter().find(|&(fault, _)| fault == number).filter(|_| is_fatal) else {
        return OVERLOOKED.contains(&number);
    };
    let (pc, sp) = (signal::pc(context), signal::sp(context));
    let at = Some(Interruption { pc, sp });
    crash::die(format_args!("{name} ({number:#x}) at pc={pc:#018x}"), format_args!("address: {address:#x}"), at)
}

/// Takes no lock and allocates nothing on the way to a `NullPointerException`.
fn recover(number: c_int, address: usize, context: &mut ucontext_t) -> bool {
    if number == SIGBUS {
        return mapping_faults::recover(context, address);
    }
    let (pc, is_null) = (signal::pc(context), number == SIGSEGV && address < NULL_GUARD_SIZE as usize);
    let Some(code) = vm().code.find(pc).filter(|_| is_null) else { return false };
    match &code.kind {
        CodeKind::Baseline(_) => {
            let thrower = vm().stub(StubCall::Throw(ImplicitException::NullPointer));
            // SAFETY: tier-0 code keeps nothing below its stack pointer.
            unsafe { signal::call(context, thrower, pc + 1) };
            true
        }
        CodeKind::Optimized(compiled) => {
            let continuation = compiled.null_continuation((pc - code.start()) as u32);
            continuation.inspect(|&offset| signal::jump(context, code.start() + offset as usize)).is_some()
        }
        CodeKind::Stub(_) => false,
    }
}
