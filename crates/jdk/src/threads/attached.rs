//! The `Thread` objects of threads that native code has started.

use super::lifecycle::{adopt, count_non_daemon, end, main_group, report_uncaught};
use super::{IS_DAEMON, holder};
use longship_vm::{Handle, Result, Thread};
use std::ffi::c_void;
use std::sync::LazyLock;

/// Attaches the current native thread, which is not attached. `identify` gives it a group and a name, if it will.
pub(crate) fn attach(is_daemon: bool, identify: impl FnOnce(&mut Thread) -> Result<[Option<Handle>; 2]>) -> bool {
    if Thread::attach().is_err() {
        return false;
    }
    let adopt = |thread: &mut Thread| -> Result<()> {
        let [group, name] = identify(thread)?;
        adopt(thread, group.unwrap_or_else(|| main_group(thread)), name, is_daemon)?;
        count_non_daemon(is_daemon, 1);
        Ok(())
    };
    // SAFETY: the thread has just been attached, and has not run.
    unsafe { Thread::reenter(|thread| thread.scope(adopt).is_ok()) || !Thread::detach(|_| ()) }
}

/// Ends the current thread's life in Java. False if the VM has started it, or if it has Java frames.
///
/// # Safety
/// The thread must be in native code.
pub(crate) unsafe fn detach() -> bool {
    let last_act = |thread: &mut Thread| {
        if let Err(thrown) = thread.check_exception() {
            report_uncaught(thread, thrown);
        }
        let is_daemon = IS_DAEMON.get(holder(thread.carrier_object().expect("`attach` has made an object")));
        end(thread);
        count_non_daemon(is_daemon, -1);
    };
    // SAFETY: the caller's contract.
    unsafe { Thread::detach(last_act) }
}

/// Attaches the current native thread as a daemon, for the rest of its life.
pub(crate) fn attach_until_exit() -> bool {
    unsafe extern "C" fn at_exit(_: *mut c_void) {
        // SAFETY: the C library calls this when the thread's own function has returned.
        unsafe { detach() };
    }
    static KEY: LazyLock<Option<libc::pthread_key_t>> = LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: there is room for the key.
        (unsafe { libc::pthread_key_create(&mut key, Some(at_exit)) } == 0).then_some(key)
    });
    // SAFETY: the key exists. Its value only has to differ from null for the destructor to run.
    KEY.is_some_and(|key| unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) } == 0)
        && attach(true, |_| Ok([None, None]))
}
