//! Signals that Java code handles. The handler only counts a signal, and a daemon thread tells the library of it.

use crate::jni::boundary::Text;
use libc::{SIG_ERR, SIG_IGN, sighandler_t};
use longship_vm::{ClassKey, MethodKey, Result, Thread, console, vm};
use std::sync::atomic::{AtomicPtr, AtomicU32, Ordering::SeqCst};

/// What the library passes in place of a function to have a signal dispatched to it.
const JAVA_HANDLER: sighandler_t = 2;
const SIGNAL_LIMIT: usize = 65;

/// Generated code raises these, and the VM handles them.
const RESERVED: [i32; 4] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL];
/// A process that was started with one of these ignored, as by `nohup`, must go on ignoring it.
const SHUTDOWN: [i32; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

macro_rules! by_name {
    ($($signal:ident)*) => { [$((stringify!($signal), libc::$signal)),*] };
}

const NAMES: [(&str, i32); 33] = by_name!(
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGIOT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE SIGALRM
    SIGTERM SIGSTKFLT SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGVTALRM SIGPROF SIGWINCH
    SIGIO SIGPOLL SIGPWR SIGSYS
);

static SIGNAL: ClassKey = ClassKey::new("jdk/internal/misc/Signal");
static DISPATCH: MethodKey = MethodKey::new(&SIGNAL, "dispatch", "(I)V");

/// How often each signal has arrived and not yet been dispatched.
static PENDING: [AtomicU32; SIGNAL_LIMIT] = [const { AtomicU32::new(0) }; SIGNAL_LIMIT];
/// Wakes the dispatcher. It is set before any handler is installed, and never freed.
static ARRIVALS: AtomicPtr<libc::sem_t> = AtomicPtr::new(std::ptr::null_mut());

extern "C" fn count_signal(signal: i32) {
    PENDING[signal as usize].fetch_add(1, SeqCst);
    // SAFETY: the semaphore is initialized, and a signal handler may post one.
    unsafe { libc::sem_post(ARRIVALS.load(SeqCst)) };
}

fn dispatch_forever(thread: &mut Thread) {
    loop {
        // SAFETY: the semaphore is initialized. A wait that is interrupted only leads to a needless look.
        thread.blocking(|| unsafe { libc::sem_wait(ARRIVALS.load(SeqCst)) });
        for (signal, pending) in (0_i32..).zip(&PENDING) {
            for _ in 0..pending.swap(0, SeqCst) {
                thread.scope(|thread| {
                    if signal == libc::SIGQUIT && !vm().flags.reduce_signal_usage {
                        crate::services().answer_quit_signal(thread);
                    } else if let Err(thrown) = DISPATCH.call(thread, &[signal.into()]) {
                        let class = thread.catch(thrown).get(thread).class();
                        console::warn(format_args!("{class} occurred while dispatching signal {signal}"));
                    }
                });
            }
        }
    }
}

/// Readies the dispatcher and the VM's own handlers. The library installs its handlers afterwards.
pub(crate) fn start(thread: &mut Thread) -> Result<()> {
    let semaphore = Box::into_raw(Box::<libc::sem_t>::new_uninit()).cast();
    // SAFETY: there is room for a semaphore, which never moves, and the function does only what a signal handler may.
    unsafe {
        libc::sem_init(semaphore, 0, 0);
        ARRIVALS.store(semaphore, SeqCst);
        if !vm().flags.reduce_signal_usage {
            exchange_handler(libc::SIGQUIT, Some(count_signal as *const () as sighandler_t));
        }
    }
    crate::threads::spawn_daemon(thread, "Signal Dispatcher", dispatch_forever)
}

/// The signal's handler, before it is replaced with `replacement` if there is one. `SIG_ERR` if that is not allowed.
///
/// # Safety
/// A replacement must be `SIG_DFL`, `SIG_IGN` or a signal handler.
unsafe fn exchange_handler(signal: i32, replacement: Option<sighandler_t>) -> sighandler_t {
    // SAFETY: all zeroes are an action with no flags and an empty mask.
    let mut previous: libc::sigaction = unsafe { std::mem::zeroed() };
    let action =
        replacement.map(|sa_sigaction| libc::sigaction { sa_sigaction, sa_flags: libc::SA_RESTART, ..previous });
    // SAFETY: both actions are valid, and the caller vouches for the handler.
    let status =
        unsafe { libc::sigaction(signal, action.as_ref().map_or(std::ptr::null(), std::ptr::from_ref), &mut previous) };
    if status == 0 { previous.sa_sigaction } else { SIG_ERR }
}

fn must_stay_ignored(signal: i32) -> bool {
    // SAFETY: nothing is replaced.
    SHUTDOWN.contains(&signal) && unsafe { exchange_handler(signal, None) } == SIG_IGN
}

/// The number of a signal that is named without its `SIG`, or -1.
#[unsafe(no_mangle)]
extern "C" fn JVM_FindSignal(name: Text) -> i32 {
    let name = name.as_name().unwrap_or_default();
    NAMES.iter().find(|(known, _)| name == known["SIG".len()..]).map_or(-1, |&(_, signal)| signal)
}

/// Returns the handler that the signal had, or `SIG_ERR`.
///
/// # Safety
/// `handler` must be `JAVA_HANDLER` or fit [`exchange_handler`].
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RegisterSignal(signal: i32, handler: sighandler_t) -> sighandler_t {
    let is_withheld = if vm().flags.reduce_signal_usage { SHUTDOWN.contains(&signal) } else { signal == libc::SIGQUIT };
    if is_withheld || RESERVED.contains(&signal) || !(1..SIGNAL_LIMIT as i32).contains(&signal) {
        return SIG_ERR;
    }
    if must_stay_ignored(signal) {
        return SIG_IGN;
    }
    let counter = count_signal as *const () as sighandler_t;
    // SAFETY: `count_signal` does only what a signal handler may, and the caller vouches for any other.
    let previous = unsafe { exchange_handler(signal, Some(if handler == JAVA_HANDLER { counter } else { handler })) };
    if previous == counter { JAVA_HANDLER } else { previous }
}

/// For a handler that has taken the place of the VM's, to offer it a signal.
///
/// # Safety
/// The caller must be a signal handler, with the arguments that the kernel has given it.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_handle_linux_signal(
    signal: i32,
    info: &mut libc::siginfo_t,
    context: &mut libc::ucontext_t,
    aborts_if_unrecognized: i32,
) -> i32 {
    // SAFETY: the caller's contract.
    unsafe { longship_vm::handle_signal(signal, info, context, aborts_if_unrecognized != 0) }.into()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: i32) -> bool {
    // SAFETY: it runs only what has been installed as the signal's handler.
    !must_stay_ignored(signal) && unsafe { libc::raise(signal) } == 0
}
