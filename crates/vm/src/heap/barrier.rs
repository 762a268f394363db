//! The write barrier, for stores that the VM makes itself. The crate `gc` has its meaning.

use super::Obj;
use crate::{Thread, vm};
use longship_abi::header;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// What the barrier's stub adds a card's index to.
pub(crate) fn card_table() -> usize {
    vm().heap.gc.card_table_origin()
}

/// To be called after references were stored at the addresses `written` inside `object`.
#[inline]
pub(crate) fn after_store(object: Obj<'_>, written: Range<usize>) {
    if object.header().load(Relaxed) & header::NEEDS_BARRIER != 0 {
        note_store(object, written);
    }
}

#[inline(never)]
fn note_store(object: Obj<'_>, written: Range<usize>) {
    let note = |thread: &Thread| vm().heap.gc.note_store(&thread.shared().mutator, object.into(), written);
    // SAFETY: whoever has an `Obj` is running, and the log is no part of the thread's local state.
    unsafe { Thread::peek_current(note) }.expect("only an attached thread stores");
}

/// To be called before the frames in a `StackChunk` are changed in any way. It holds until the next safepoint.
pub(crate) fn before_changing_frames(thread: &Thread, chunk: Obj<'_>) {
    vm().heap.gc.claim_frames(&thread.shared().mutator, chunk.into());
}
