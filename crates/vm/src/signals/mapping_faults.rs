//! Accesses to a mapped file that has been cut short. They raise `SIGBUS`, and throw `InternalError` as on HotSpot.
//!
//! The VM's own accesses throw at once. Optimized code and its kernels have no frame state at an access, so they go on
//! without it, and the thread throws at its next poll.

use super::recovery::Recovery;
use crate::arch::signal;
use crate::code::CodeKind;
use crate::lang::names;
use crate::runtime::stub::Stub;
use crate::thread::Errand;
use crate::{Result, Thread, Thrown, vm};
use libc::ucontext_t;

thread_local! {
    static RECOVERY: Recovery = const { Recovery::new() };
}

impl Thread {
    fn throw_mapping_fault(&mut self) -> Thrown {
        self.throw_new(names::INTERNAL, "a fault occurred in an unsafe memory access operation")
    }

    /// Runs an access to memory that may belong to a mapped file.
    ///
    /// # Safety
    /// `access` may be abandoned at any access to such memory, so it must own nothing that has a destructor.
    #[inline]
    pub unsafe fn access_mapped<R: Copy>(&mut self, access: impl Fn() -> R) -> Result<R> {
        // SAFETY: the caller's contract.
        RECOVERY.with(|recovery| unsafe { recovery.attempt(access) }).ok_or_else(|| self.throw_mapping_fault())
    }
}

/// Lets a thread go on after a `SIGBUS` at `address`. False if it must not.
pub(super) fn recover(context: &mut ucontext_t, address: usize) -> bool {
    let put_off = |thread: &Thread| {
        let is_ours = thread.shared().is_running();
        if is_ours {
            thread.shared().set_errand(Errand::ThrowMappingFault, true);
        }
        is_ours
    };
    if vm().heap.is_managed(address) {
        return false;
    } else if RECOVERY.with(|recovery| recovery.abandon(context)) {
        return true;
    }
    // SAFETY: `put_off` touches neither the heap nor the local state.
    let is_put_off = unsafe { Thread::peek_current(put_off) } == Some(true);
    if is_put_off {
        // SAFETY: a running thread that has no way out is in optimized code, or in a kernel that it has called.
        unsafe { signal::skip_access(context) };
    }
    is_put_off
}

/// Throws at a poll what [`recover`] has put off. Optimized code expects no exception there, so it deoptimizes first.
pub(crate) fn deliver(thread: &mut Thread, stub: Stub) -> Result<()> {
    if thread.shared().has_errand(Errand::ThrowMappingFault) {
        let frame = stub.caller(thread);
        if let CodeKind::Baseline(_) = frame.code.kind {
            thread.shared().set_errand(Errand::ThrowMappingFault, false);
            return Err(thread.throw_mapping_fault());
        }
        frame.mark(thread.local());
    }
    Ok(())
}
