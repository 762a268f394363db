//! Threads that native code has started, and that come to run Java code.

use super::stack::StackPlan;
use super::{CURRENT, SharedThread, Thread, system};
use crate::{Engine, Execution, vm};
use std::cell::Cell;
use std::io;
use std::mem::ManuallyDrop;
use std::sync::Arc;

struct Attachment {
    shared: Arc<SharedThread>,
    _signals: <Engine as Execution>::Signals,
}

thread_local! {
    /// It has no destructor, because native code often detaches in one of its own, which runs after all of Rust's.
    static ATTACHMENT: ManuallyDrop<Cell<Option<Attachment>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

pub(super) fn has_attachment() -> bool {
    ATTACHMENT.with(|place| {
        let attachment = place.take();
        let is_present = attachment.is_some();
        place.set(attachment);
        is_present
    })
}

impl Thread {
    /// Makes the current native thread one of the VM's, as if it were inside [`Thread::blocking`].
    pub fn attach() -> io::Result<()> {
        assert!(!Self::is_attached());
        if vm().threads.have_halted() {
            return Err(io::Error::other("the VM is exiting"));
        }
        let (stack, shared) = (system::current_stack()?, Arc::new(SharedThread::new()));
        let _signals = Engine::prepare_signals();
        Self::register(&shared, StackPlan::for_foreign(stack));
        ATTACHMENT.with(|attachment| attachment.set(Some(Attachment { shared, _signals })));
        Ok(())
    }

    /// Undoes [`Thread::attach`], with `last_act` as the end of the thread's life in the VM. Returns false, and does
    /// nothing, if the VM started the thread or if it has Java frames.
    ///
    /// # Safety
    /// As for [`Thread::reenter`].
    pub unsafe fn detach(last_act: impl FnOnce(&mut Thread)) -> bool {
        // The thread would wait for good to run, and an exit handler may be waiting for it to end.
        if vm().threads.have_halted() {
            return true;
        }
        let Some(attachment) = ATTACHMENT.with(|attachment| attachment.take()) else { return false };
        debug_assert_eq!(
            CURRENT.get().map(|shared| shared.as_ptr().cast_const()),
            Some(Arc::as_ptr(&attachment.shared))
        );
        attachment.shared.enter_from_native();
        // SAFETY: by the caller's contract any other token is borrowed by a call below this one.
        let mut thread = unsafe { Self::from_shared(Arc::as_ptr(&attachment.shared)) };
        if !thread.local().outer_anchors.borrow().is_empty() {
            attachment.shared.leave_running();
            ATTACHMENT.with(|place| place.set(Some(attachment)));
            return false;
        }
        thread.release_all_monitors();
        last_act(&mut thread);
        thread.unregister(&attachment.shared);
        true
    }
}
