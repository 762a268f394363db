//! Soft, weak, final and phantom references, and weak roots.
//!
//! Tracing *discovers* a reference instead of following it. When tracing has ended, soft and weak references to what it has
//! not reached are cleared. Objects that await finalization are then traced, and only after that are phantom references
//! and weak roots cleared.

use super::{Heap, Obj, RootCell, Slot, scan};
use crate::class::{Shape, Strength};
use crate::lang::reference::{DISCOVERED, NEXT, REFERENT, SOFT_CLOCK, SOFT_REFERENCE, SOFT_TIMESTAMP};
use crate::thread::{Handle, Thread};
use crate::vm;
use parking_lot::{Condvar, Mutex};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

#[derive(Default)]
pub(super) struct References {
    /// The `Reference` objects that this collection has reached and not dealt with, at their new addresses.
    discovered: Mutex<Vec<usize>>,
    /// The references that the library has yet to enqueue, linked by their `discovered` fields.
    pub pending: RootCell,
    pending_lock: Mutex<()>,
    pending_changed: Condvar,
    /// When `SoftReference.clock` stood at 0.
    clock_origin: Mutex<Option<Instant>>,
    /// A soft reference that was last used before this time no longer holds its referent.
    oldest_kept: AtomicI64,
}

pub(super) fn referent_slot(reference: Obj<'_>) -> Slot {
    scan::slot_at(reference, REFERENT.offset())
}

/// Not null once the reference has been dealt with.
fn next_slot(reference: Obj<'_>) -> Slot {
    scan::slot_at(reference, NEXT.offset())
}

/// Where the object that was at an address is now, if tracing has reached it.
pub(super) trait Fate: Fn(usize) -> Option<usize> {}

impl<F: Fn(usize) -> Option<usize>> Fate for F {}

/// Follows the referent in `slot` to its new place. Returns true, and leaves the slot alone, if tracing has not reached it.
fn update(slot: Slot, fate: &impl Fate) -> bool {
    slot.get() != 0 && fate(slot.get()).map(|address| slot.set(address)).is_none()
}

impl References {
    /// Called for each object that is scanned.
    #[inline]
    pub fn scan(&self, object: Obj<'_>, visit: &mut impl FnMut(Slot)) {
        let Shape::Reference(strength) = object.hub().shape else { return };
        let holds_on = match strength {
            Strength::Soft => {
                SOFT_TIMESTAMP.get(object) >= self.oldest_kept.load(Relaxed)
                    && !vm().heap.mmtk().is_emergency_collection()
            }
            Strength::Final => next_slot(object).get() != 0,
            Strength::Weak | Strength::Phantom => false,
        };
        if holds_on {
            visit(referent_slot(object));
        } else if referent_slot(object).get() != 0 {
            self.discovered.lock().push(object.address());
        }
    }

    /// Takes the discovered references of these strengths, and returns those whose referents tracing has not reached.
    fn take_dead<'a>(&self, strengths: &[Strength], fate: &impl Fate) -> Vec<Obj<'a>> {
        // SAFETY: the object was scanned at this address, so it stays here for the rest of the collection.
        let object_at = |address| unsafe { Obj::from_address(address) }.expect("a discovered reference is not null");
        let is_wanted = |address: &mut usize| matches!(object_at(*address).hub().shape, Shape::Reference(strength) if strengths.contains(&strength));
        let mut discovered = self.discovered.lock();
        let taken = discovered.extract_if(.., is_wanted).map(object_at);
        taken.filter(|&reference| update(referent_slot(reference), fate)).collect()
    }

    /// Everything is old after a collection, so its stores need no barrier.
    fn make_pending(&self, reference: Obj<'_>) {
        scan::slot_at(reference, DISCOVERED.offset()).set(self.pending.slot().get());
        self.pending.set(Some(reference));
    }

    fn clear_dead(&self, strengths: &[Strength], fate: &impl Fate) {
        for reference in self.take_dead(strengths, fate) {
            referent_slot(reference).set(0);
            self.make_pending(reference);
        }
    }

    /// Runs whenever tracing has ended. Returns the slots of the objects that must live on to be finalized. If there are
    /// none, it is time for [`References::finish`].
    pub fn find_finalizable(&self, fate: &impl Fate) -> Vec<Slot> {
        self.clear_dead(&[Strength::Soft, Strength::Weak], fate);
        let finalizable = self.take_dead(&[Strength::Final], fate).into_iter().map(|reference| {
            next_slot(reference).set(reference.address());
            self.make_pending(reference);
            referent_slot(reference)
        });
        finalizable.collect()
    }

    /// Runs once nothing more can be reached.
    pub fn finish(&self, weak_roots: Vec<Slot>, fate: &impl Fate) {
        self.clear_dead(&[Strength::Phantom], fate);
        weak_roots.into_iter().filter(|&slot| update(slot, fate)).for_each(|slot| slot.set(0));
        if !self.pending.is_null() {
            let _guard = self.pending_lock.lock();
            self.pending_changed.notify_all();
        }
    }

    /// For the end of a collection. The more of the heap is free, the longer unused soft references are kept.
    pub fn advance_soft_clock(&self, free_bytes: usize) {
        let Some(class) = SOFT_REFERENCE.if_loaded() else { return };
        // SAFETY: the cell holds the mirror, and nothing moves any more.
        let Some(statics) = (unsafe { Obj::from_address(class.hub().mirror.slot().get()) }) else { return };
        let now = self.clock_origin.lock().get_or_insert_with(Instant::now).elapsed().as_millis() as i64;
        SOFT_CLOCK.set(statics, now);
        self.oldest_kept.store(now - ((free_bytes >> 20) * vm().flags.soft_ref_lru_policy_ms_per_mb) as i64, Relaxed);
    }
}

impl Heap {
    pub fn has_pending_references(&self) -> bool {
        !self.references.pending.is_null()
    }

    /// Blocks until a collection has cleared a reference.
    pub fn wait_for_pending_references(&self, thread: &mut Thread) {
        thread.blocking(|| {
            let mut guard = self.references.pending_lock.lock();
            while !self.has_pending_references() {
                self.references.pending_changed.wait(&mut guard);
            }
        });
    }

    /// Takes the list of cleared references. Only the library's one reference handler thread may call this.
    pub fn take_pending_references(&self, thread: &Thread) -> Option<Handle> {
        let head = self.references.pending.get(thread).map(|head| thread.handle(head));
        self.references.pending.set(None);
        head
    }
}
