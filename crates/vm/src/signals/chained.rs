//! Sharing signals with other code in the process: a handler that was there before the VM, or one that came later and that
//! the JDK's `libjsig` has put aside.

use crate::vm;
use libc::{SIG_DFL, SIG_IGN, c_int, sigaction, siginfo_t, ucontext_t};
use std::ffi::CStr;
use std::io;
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(super) type Handler = extern "C" fn(c_int, &mut siginfo_t, &mut ucontext_t);

struct Others {
    earlier: Vec<(c_int, sigaction)>,
    /// Of `libjsig`, which then knows the earlier ones too.
    put_aside: Option<extern "C" fn(c_int) -> Option<&'static sigaction>>,
}

static OTHERS: OnceLock<Others> = OnceLock::new();

/// # Safety
/// `F` must be the type of a pointer to the function.
unsafe fn libjsig_function<F>(name: &CStr) -> Option<F> {
    // SAFETY: the name is a C string, and the caller vouches for the type.
    unsafe { std::mem::transmute_copy(&libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr())) }
}

/// Rust's runtime handles faults to name an overflowed stack, and would then end the process without a crash report.
fn is_of_rust_runtime(number: c_int, action: &sigaction) -> bool {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    let executable = (&raw const __executable_start).addr()..(&raw const etext).addr();
    matches!(number, libc::SIGSEGV | libc::SIGBUS) && executable.contains(&action.sa_sigaction)
}

fn is_foreign_handler(number: c_int, action: &sigaction) -> bool {
    !matches!(action.sa_sigaction, SIG_DFL | SIG_IGN) && !is_of_rust_runtime(number, action)
}

pub(super) fn install(numbers: impl Iterator<Item = c_int>, handler: Handler) -> io::Result<()> {
    // SAFETY: all zeroes is a valid `sigaction`, and the library declares these types.
    let (empty, [begin, end], put_aside): (sigaction, [Option<extern "C" fn()>; 2], _) = unsafe {
        let brackets = [c"JVM_begin_signal_setting", c"JVM_end_signal_setting"].map(|name| libjsig_function(name));
        (std::mem::zeroed(), brackets, libjsig_function(c"JVM_get_signal_action"))
    };
    let present_action = |number| {
        let mut action = empty;
        // SAFETY: it only writes the action.
        unsafe { sigaction(number, null(), &mut action) };
        (number, action)
    };
    let mut earlier: Vec<_> = numbers.map(present_action).collect();
    earlier.retain(|(number, action)| !(vm().flags.allow_user_signal_handlers && is_foreign_handler(*number, action)));
    let others = OTHERS.get_or_init(|| Others { earlier, put_aside });

    let sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
    let action = sigaction { sa_sigaction: handler as usize, sa_flags, ..empty };
    begin.inspect(|begin| begin());
    // SAFETY: the handler has the type that `SA_SIGINFO` asks for.
    let has_failed = others.earlier.iter().any(|&(number, _)| unsafe { sigaction(number, &action, null_mut()) } != 0);
    let outcome = if has_failed { Err(io::Error::last_os_error()) } else { Ok(()) };
    end.inspect(|end| end());
    outcome
}

/// Runs the other handler of the signal as the kernel would have. False if there is none.
///
/// # Safety
/// The caller must be a signal handler, with the arguments that the kernel has given it.
pub(super) unsafe fn pass_on(number: c_int, info: &mut siginfo_t, context: &mut ucontext_t) -> bool {
    let Some(others) = OTHERS.get().filter(|_| vm().flags.use_signal_chaining) else { return false };
    let earlier = || others.earlier.iter().find(|(known, _)| *known == number).map(|(_, action)| action);
    let action = others.put_aside.and_then(|put_aside| put_aside(number)).or_else(earlier);
    let Some(&action) = action.filter(|action| is_foreign_handler(number, action)) else { return false };
    // A handler that asks to run once counts on the fault that repeats to end the process.
    static HAVE_RUN: AtomicU64 = AtomicU64::new(0);
    if action.sa_flags & libc::SA_RESETHAND != 0 && HAVE_RUN.fetch_or(1 << number, Relaxed) & 1 << number != 0 {
        return false;
    }
    // SAFETY: whoever has installed the handler has given it the type that its flags say. The kernel puts the thread's mask
    // back when the caller returns.
    unsafe {
        let mut mask = context.uc_sigmask;
        if action.sa_flags & libc::SA_NODEFER == 0 {
            libc::sigaddset(&mut mask, number);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &mask, null_mut());
        libc::pthread_sigmask(libc::SIG_BLOCK, &action.sa_mask, null_mut());
        if action.sa_flags & libc::SA_SIGINFO != 0 {
            std::mem::transmute::<usize, Handler>(action.sa_sigaction)(number, info, context);
        } else {
            std::mem::transmute::<usize, extern "C" fn(c_int)>(action.sa_sigaction)(number);
        }
    }
    true
}
