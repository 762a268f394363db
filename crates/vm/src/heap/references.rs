//! The library's side of soft, weak, final and phantom references: their fields, and the list of those that were cleared.

use super::{Heap, Obj, RootCell, Slot, SlotAccess, scan};
use crate::class::{Shape, Strength};
use crate::lang::reference::{DISCOVERED, NEXT, REFERENT, SOFT_CLOCK, SOFT_REFERENCE, SOFT_TIMESTAMP};
use crate::thread::{Handle, Thread};
use crate::vm;
use parking_lot::{Condvar, Mutex};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::time::Instant;

#[derive(Default)]
pub(super) struct References {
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

/// `None` for a final reference whose referent awaits its finalizer.
pub(super) fn strength_of(reference: Obj<'_>) -> Option<Strength> {
    let Shape::Reference(strength) = reference.hub().shape else { unreachable!("only a Reference has a referent") };
    (strength != Strength::Final || next_slot(reference).get() == 0).then_some(strength)
}

impl References {
    pub fn is_recently_used(&self, soft_reference: Obj<'_>) -> bool {
        SOFT_TIMESTAMP.get(soft_reference) >= self.oldest_kept.load(Relaxed)
    }

    /// For the collector, which sees to the barrier itself.
    pub fn enqueue(&self, reference: Obj<'_>, strength: Strength) {
        if strength == Strength::Final {
            next_slot(reference).set(Some(reference));
        }
        // SAFETY: the world is stopped, and the collector has updated the cell.
        scan::slot_at(reference, DISCOVERED.offset()).set(unsafe { Obj::from_address(self.pending.slot().get()) });
        self.pending.set(Some(reference));
    }

    /// The more of the heap is free, the longer unused soft references are kept.
    pub fn end_collection(&self, free_bytes: usize) {
        if !self.pending.is_null() {
            let _guard = self.pending_lock.lock();
            self.pending_changed.notify_all();
        }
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
