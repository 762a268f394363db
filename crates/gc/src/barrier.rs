//! The write barrier: which old objects have changed since the last pause.
//!
//! The first store of a reference into an old object *logs* it, and the next pause scans it. That one scan finds what points at
//! young objects, what points into candidates, and what the program has hidden from the marker. So the barrier is the same in
//! every phase, and neither a store of null nor a read of a weak reference needs one.

use crate::object::BEING_READ;
use crate::workers::Backoff;
use crate::{Heap, Host, Mutator, Object};
use longship_abi::card;
use longship_abi::header::{CARD_MARKED, HAS_DIRTY_CARDS, NEEDS_BARRIER};
use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Takes `NEEDS_BARRIER` from an object without cards. Of all who try, it returns true to the one who must log it.
pub(crate) fn disarm(object: Object) -> bool {
    object.header().fetch_and(!NEEDS_BARRIER, Acquire) & NEEDS_BARRIER != 0
}

/// Has the barrier log an object again. For a pause, in which no other bit of its header changes.
pub(crate) fn arm(object: Object) {
    object.header().store(object.header().load(Relaxed) & !HAS_DIRTY_CARDS | NEEDS_BARRIER, Relaxed);
}

pub(crate) fn has_cards(object: Object) -> bool {
    object.header().load(Relaxed) & CARD_MARKED != 0
}

/// Runs `read` on a frozen stack while the program runs, unless the stack is logged. A thread may be changing one that is, and
/// the next pause scans it.
pub(crate) fn read_frames(frames: Object, read: impl FnOnce()) {
    let lock = |header| (header & NEEDS_BARRIER != 0).then_some(header | BEING_READ);
    if frames.header().fetch_update(Acquire, Relaxed, lock).is_ok() {
        read();
        frames.header().fetch_and(!BEING_READ, Release);
    }
}

impl<H: Host> Heap<H> {
    /// The barrier's slow path, for an object with `NEEDS_BARRIER` that has had references stored at the addresses `written`.
    pub fn note_store(&self, mutator: &Mutator, object: Object, written: Range<usize>) {
        let must_log = if has_cards(object) {
            self.cards_of(object, written).iter().for_each(|card| card.store(1, Relaxed));
            object.header().load(Relaxed) & HAS_DIRTY_CARDS == 0
                && object.header().fetch_or(HAS_DIRTY_CARDS, Relaxed) & HAS_DIRTY_CARDS == 0
        } else {
            disarm(object)
        };
        if must_log {
            if mutator.is_log_full() {
                mutator.move_log_to(&mut self.logged.lock());
            }
            mutator.log(object);
        }
    }

    /// The barrier for a frozen stack, which comes *before* any change to it. Until the thread's next safepoint, the collector
    /// then leaves it alone.
    #[inline]
    pub fn claim_frames(&self, mutator: &Mutator, frames: Object) {
        if frames.header().load(Relaxed) & NEEDS_BARRIER != 0 {
            self.note_store(mutator, frames, 0..0);
        }
        let mut backoff = Backoff::default();
        while frames.header().load(Acquire) & BEING_READ != 0 {
            backoff.wait();
        }
    }

    /// What generated code adds `abi::card::index` to.
    pub fn card_table_origin(&self) -> usize {
        self.cards.as_ptr().addr().wrapping_sub(self.regions.range().start >> card::TABLE_SHIFT)
    }

    /// The marks for a part of an array, which is not empty.
    pub(crate) fn cards_of(&self, array: Object, part: Range<usize>) -> &[AtomicU8] {
        let first = self.regions.range().start >> card::TABLE_SHIFT;
        &self.cards
            [card::index(array.address(), part.start) - first..=card::index(array.address(), part.end - 1) - first]
    }

    /// Clears the marks of a logged array, and shows `visit` each run of addresses that has been written.
    pub(crate) fn take_dirty_cards(&self, array: Object, mut visit: impl FnMut(Range<usize>)) {
        const STRETCH: usize = 64;
        let cards = self.cards_of(array, self.extent(array));
        let address_of = |index: usize| array.address() + (index << card::SHIFT);
        let mut run = 0..0;
        for (first, stretch) in (0..).step_by(STRETCH).zip(cards.chunks(STRETCH)) {
            // SAFETY: the world is stopped, and no other worker has this array. Plain reads can be vectorized.
            let bytes = unsafe { std::slice::from_raw_parts(stretch.as_ptr().cast::<u8>(), stretch.len()) };
            if bytes.iter().fold(0, |any, byte| any | byte) == 0 {
                continue;
            }
            for (index, card) in (first..).zip(stretch).filter(|(_, card)| card.load(Relaxed) != 0) {
                card.store(0, Relaxed);
                if run.end != address_of(index) {
                    let ended = std::mem::replace(&mut run, address_of(index)..0);
                    if !ended.is_empty() {
                        visit(ended);
                    }
                }
                run.end = address_of(index + 1);
            }
        }
        if !run.is_empty() {
            visit(run);
        }
    }

    /// Forgets that an object was logged, as it is about to be scanned as a whole if it is alive.
    pub(crate) fn unlog(&self, object: Object) {
        if has_cards(object) {
            self.take_dirty_cards(object, |_| ());
        }
        arm(object);
    }
}
