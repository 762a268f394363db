//! The write barrier: which old objects may point at young ones.
//!
//! An object gets `NEEDS_BARRIER` when it survives a collection. The first reference store into it clears the bit and
//! remembers the whole object, whose slots are then roots of the next nursery collection. A long array keeps the bit
//! and is remembered by cards, so that one store does not cost a scan of it all.
//!
//! Generated code gathers whole objects in a buffer of its thread, and enters the VM only when that is full.

use super::trace::Part;
use super::{Obj, Slot};
use crate::memory::Region;
use crate::{SharedThread, vm};
use longship_abi::{card, header};
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Reference arrays from this length on are card-marked. They are large objects, which start on a page of their own, so
/// no card is shared by two of them.
pub(super) const MIN_CARD_MARKED_LENGTH: usize = 4096;

pub(super) struct RememberedSet {
    entries: Mutex<Vec<Part>>,
    /// A byte for each card of the heap's address range: 1 while the card is in `entries`.
    cards: Region,
}

impl RememberedSet {
    pub fn new() -> io::Result<Self> {
        Ok(Self { entries: Mutex::default(), cards: Region::anywhere(super::binding::HEAP_END >> card::SHIFT)? })
    }

    fn card_mark(&self, card: usize) -> &AtomicU8 {
        assert!(self.cards.start() + card < self.cards.end());
        // SAFETY: the byte is inside the table, which is only accessed atomically.
        unsafe { &*((self.cards.start() + card) as *const AtomicU8) }
    }

    fn remember(&self, object: Obj<'_>, written: Range<usize>) {
        if object.header().load(Relaxed) & header::CARD_MARKED == 0 {
            if object.header().fetch_and(!header::NEEDS_BARRIER, Relaxed) & header::NEEDS_BARRIER != 0 {
                self.entries.lock().push(Part::Remembered(object.address()));
            }
            return;
        }
        for card in written.start >> card::SHIFT..written.end.div_ceil(1 << card::SHIFT) {
            let mark = self.card_mark(card);
            if mark.load(Relaxed) == 0 && mark.swap(1, Relaxed) == 0 {
                let within = card << card::SHIFT..(card + 1) << card::SHIFT;
                self.entries.lock().push(Part::Elements { array: object.address(), within });
            }
        }
    }

    /// The addresses of the objects that are remembered as a whole.
    pub fn objects(&self) -> FxHashSet<usize> {
        let entries = self.entries.lock();
        entries
            .iter()
            .filter_map(|entry| if let &Part::Remembered(address) = entry { Some(address) } else { None })
            .collect()
    }

    /// Whether `slot` is remembered by a card of `holder`.
    pub fn has_card_of(&self, holder: Obj<'_>, slot: Slot) -> bool {
        holder.header().load(Relaxed) & header::CARD_MARKED != 0
            && self.card_mark(slot.address() >> card::SHIFT).load(Relaxed) != 0
    }

    /// Forgets everything, at the start of a collection, and returns it. Tracing gives the objects their bit back.
    pub fn take(&self) -> Vec<Part> {
        let entries = std::mem::take(&mut *self.entries.lock());
        for entry in &entries {
            if let Part::Elements { within, .. } = entry {
                self.card_mark(within.start >> card::SHIFT).store(0, Relaxed);
            }
        }
        entries
    }
}

impl SharedThread {
    /// Empties the buffer that the barrier's stub fills. For the thread itself, or for whoever has stopped it.
    pub(crate) fn flush_remembered(&self) {
        let filled = &self.remembered[..self.remembered_count.load(Relaxed)];
        if !filled.is_empty() {
            let objects = filled.iter().map(|address| Part::Remembered(address.load(Relaxed)));
            vm().heap.remembered.entries.lock().extend(objects);
            self.remembered_count.store(0, Relaxed);
        }
    }
}

/// The address of the card table, for the barrier's stub.
pub(crate) fn card_table() -> usize {
    vm().heap.remembered.cards.start()
}

/// To be called after references were stored at the addresses `written` inside `object`.
#[inline]
pub(crate) fn after_store(object: Obj<'_>, written: Range<usize>) {
    if object.header().load(Relaxed) & header::NEEDS_BARRIER != 0 {
        vm().heap.remembered.remember(object, written);
    }
}
