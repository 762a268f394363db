//! Accesses to a mapped file that has been cut short. They raise `SIGBUS`, and throw `InternalError` as on HotSpot.
//!
//! The VM's own accesses throw at once. Optimized code has no frame state at an access, so it goes on without it, and
//! the thread throws at its next poll.

use super::stub::Stub;
use crate::code::{Code, CodeKind};
use crate::lang::names;
use crate::{Result, Thread, Thrown};
use libc::ucontext_t;
use longship_x64::signal::{self, Recovery};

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

/// Lets a thread go on after a `SIGBUS` in `code`, or outside generated code. False if it must not.
pub(super) fn recover(context: &mut ucontext_t, code: Option<&Code>) -> bool {
    match code.map(|code| &code.kind) {
        None => RECOVERY.with(|recovery| recovery.abandon(context)),
        // SAFETY: the thread is in the middle of an instruction of this code, and nothing here touches the heap.
        Some(CodeKind::Optimized(_)) => unsafe {
            signal::skip_access(context);
            Thread::peek_current(|thread| thread.shared().set_mapping_fault(true)).is_some()
        },
        Some(CodeKind::Baseline(_) | CodeKind::Stub(_)) => false,
    }
}

/// Throws at a poll what [`recover`] has put off. Optimized code expects no exception there, so it deoptimizes first.
pub(super) fn deliver(thread: &mut Thread, stub: Stub) -> Result<()> {
    if thread.shared().has_mapping_fault() {
        let frame = stub.caller(thread);
        if let CodeKind::Baseline(_) = frame.code.kind {
            thread.shared().set_mapping_fault(false);
            return Err(thread.throw_mapping_fault());
        }
        frame.mark(thread.local());
    }
    Ok(())
}
