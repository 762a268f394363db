//! The end of a process that cannot go on: a fatal signal, a panic or a broken invariant.

use crate::machine::try_vm;
use crate::{Engine, process};
use longship_flags::Flags;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::fmt::Arguments;
use std::os::fd::RawFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

thread_local! {
    /// Present while a panic on this thread will be caught, and then takes its message.
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
    static IS_REPORTING: Cell<bool> = const { Cell::new(false) };
}

/// Where a signal has interrupted the thread.
#[derive(Copy, Clone)]
pub(crate) struct Interruption {
    pub pc: usize,
    pub sp: usize,
}

/// The report tells of frames and code, which lie above this layer.
pub(crate) trait CrashReport {
    fn write_report(flags: &Flags, kind: &str, detail: &str, interruption: Option<Interruption>);
}

/// Another thread may hold the lock of a standard stream for good.
pub(crate) fn write_unlocked(stream: RawFd, text: &str) {
    // SAFETY: the buffer is valid for its length.
    unsafe { libc::write(stream, text.as_ptr().cast(), text.len()) };
}

/// Makes every panic fatal, but for those inside [`catch_panic`]. A thread that just died would leave the others waiting.
pub(crate) fn install_panic_hook() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let message = longship_inspect::panic_message(panic.payload());
        let keep = |caught: &mut Option<String>| caught.as_mut().map(|caught| *caught = message.into()).is_some();
        if !CAUGHT.with_borrow_mut(keep) {
            die(format_args!("Internal Error ({place})"), format_args!("panic: {message}"), None);
        }
    }));
}

/// Runs `body`, and returns the message of its panic, if any, without printing it. Whatever `body` can change must be fit
/// to use after that.
pub(crate) fn catch_panic<R>(body: impl FnOnce() -> R) -> Result<R, String> {
    CAUGHT.set(Some(String::new()));
    let result = catch_unwind(AssertUnwindSafe(body));
    let message = CAUGHT.take().unwrap_or_default();
    result.map_err(|_| message)
}

/// Ends the process over something that the VM cannot go on from, with a crash report.
#[track_caller]
pub fn fatal(message: Arguments<'_>) -> ! {
    die(
        format_args!("Internal Error ({})", std::panic::Location::caller()),
        format_args!("fatal error: {message}"),
        None,
    )
}

/// Writes the report and aborts. In a signal handler this is not safe in POSIX's sense, so the report goes out piece by
/// piece, the most telling first, and an alarm ends the process if it hangs on a lock.
pub(crate) fn die(kind: Arguments<'_>, detail: Arguments<'_>, interruption: Option<Interruption>) -> ! {
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    if IS_REPORTING.replace(true) {
        write_unlocked(libc::STDERR_FILENO, &format!("# A second error cut the report short: {kind}, {detail}\n"));
        abort();
    }
    // Only the first thread reports, and it ends the process.
    while HAS_BEGUN.swap(true, SeqCst) {
        std::thread::park();
    }
    let flags = try_vm().map_or_else(|| Cow::Owned(Flags::default()), |vm| Cow::Borrowed(&vm.flags));
    // SAFETY: these only arrange for the process to be ended.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(flags.error_log_timeout as u32);
    }
    if !flags.suppress_fatal_error_message {
        Engine::write_report(&flags, &kind.to_string(), &detail.to_string(), interruption);
    }
    // SAFETY: it only cancels the alarm. A command may be a debugger, which takes its time.
    unsafe { libc::alarm(0) };
    process::run_commands("OnError", &flags.on_error);
    abort()
}

/// Ends the process as after a crash, with no report.
pub fn abort() -> ! {
    process::HostHooks::current().abort.inspect(|hook| hook());
    if try_vm().is_none_or(|vm| vm.flags.create_coredump_on_crash) {
        std::process::abort()
    } else {
        process::exit_at_once(1)
    }
}
