//! The life of a VM that another program has made through JNI.

use crate::jni::{env_address, java_vm_address};
use crate::{Services, boot, launch, threads};
use longship_cache::Place;
use longship_flags::Launch;
use longship_vm::Thread;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

/// Whether the host may end the VM. Otherwise the launcher does.
static IS_OWNED_BY_HOST: AtomicBool = AtomicBool::new(false);

pub(crate) static IS_DESTROYED: AtomicBool = AtomicBool::new(false);

/// The addresses of a `JavaVM` and of the current thread's `JNIEnv`.
pub struct Embedded {
    pub machine: usize,
    pub env: usize,
}

/// Starts the VM with the current thread as its main one, which is left in native code. It can be tried once in a process, and says why
/// it has failed.
pub fn start(launch: Launch, cache: Option<Place>, services: &'static dyn Services) -> Option<Embedded> {
    launch::create(launch, cache, services).map_err(launch::complain).ok()?;
    Thread::attach().map_err(launch::complain).ok()?;
    // SAFETY: the thread has just been attached, and has not run.
    let outcome = unsafe { Thread::reenter(launch::bring_up) };
    if outcome.map_err(launch::complain) != Ok(true) {
        IS_DESTROYED.store(true, SeqCst);
        return None;
    }
    threads::count_non_daemon(false, 1);
    IS_OWNED_BY_HOST.store(true, SeqCst);
    Some(Embedded { machine: java_vm_address(), env: env_address() })
}

/// `DestroyJavaVM`. False unless the VM is the host's and the thread has no Java frames.
///
/// # Safety
/// The thread must be in native code.
pub(crate) unsafe fn destroy() -> bool {
    // SAFETY: the caller's contract.
    let is_outside = || !Thread::is_attached() || unsafe { threads::detach() };
    if !IS_OWNED_BY_HOST.load(SeqCst) || !is_outside() || !IS_OWNED_BY_HOST.swap(false, SeqCst) {
        return false;
    }
    threads::wait_for_non_daemons();
    let end = |thread: &mut Thread| {
        if let Err(thrown) = threads::adopt_for_shutdown(thread).and_then(|()| boot::run_shutdown_hooks(thread)) {
            threads::report_uncaught(thread, thrown);
        }
        boot::stop(thread);
        IS_DESTROYED.store(true, SeqCst);
    };
    // SAFETY: the thread has just been attached, and has not run.
    Thread::attach().map(|()| unsafe { Thread::reenter(end) }).is_ok()
}
