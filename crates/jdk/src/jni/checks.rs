//! `-Xcheck:jni`: reports of what the specification forbids and the VM otherwise lets pass. As on HotSpot, a mistake that
//! could corrupt the program ends the process.

use longship_vm::{Thread, abort, console, vm};
use std::cell::Cell;
use std::fmt::Display;

thread_local! {
    static CRITICAL_DEPTH: Cell<usize> = const { Cell::new(0) };
    /// Whether native code has called a method, and has not yet asked whether it threw.
    static OWES_EXCEPTION_CHECK: Cell<bool> = const { Cell::new(false) };
}

#[inline]
pub(super) fn are_on() -> bool {
    vm().flags.check_jni_calls
}

#[cold]
fn report(thread: &Thread, severity: &str, mistake: impl Display) {
    let frames: String =
        thread.java_frames().map(|frame| crate::natives::stack::throwable::frame_line(&frame)).collect();
    console::print(format_args!("{severity} in native method: {mistake}\n{}", frames.trim_end()));
}

/// Warns if checks are on and native code `is_mistaken`.
#[inline]
pub(super) fn warn_if(thread: &Thread, mistake: impl Display, is_mistaken: impl FnOnce() -> bool) {
    if are_on() && is_mistaken() {
        report(thread, "WARNING", mistake);
    }
}

/// The same for a fatal mistake.
#[inline]
pub(super) fn refuse_if(thread: &Thread, mistake: &str, is_mistaken: impl FnOnce() -> bool) {
    if are_on() && is_mistaken() {
        report(thread, "FATAL ERROR", mistake);
        abort();
    }
}

/// For the start of a function that is not one of the few for cleaning up.
#[inline]
pub(super) fn before_work(thread: &Thread) {
    warn_if(thread, "JNI call made with exception pending", || thread.pending_exception().is_some());
    warn_if(thread, "JNI call made without checking exceptions when required to", || OWES_EXCEPTION_CHECK.take());
    warn_if(thread, "JNI call made inside a critical region", || CRITICAL_DEPTH.get() > 0);
}

pub(super) fn count_critical_region(change: isize) {
    if are_on() {
        CRITICAL_DEPTH.set(CRITICAL_DEPTH.get().saturating_add_signed(change));
    }
}

#[inline]
pub(super) fn set_owes_exception_check(owes: bool) {
    if are_on() {
        OWES_EXCEPTION_CHECK.set(owes);
    }
}
