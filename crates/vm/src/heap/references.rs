//! Soft, weak and phantom references, and weak roots.

use super::slot::{address_of, reference_at};
use super::{Heap, Obj, RootCell, Slot, scan};
use crate::class::{Shape, Strength};
use crate::lang::reference::{DISCOVERED, REFERENT};
use crate::thread::{Handle, Thread};
use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub(super) struct References {
    /// The `Reference` objects that this collection has reached, at their new addresses.
    discovered: Mutex<Vec<usize>>,
    /// The cleared references that the library has yet to enqueue, linked by their `discovered` fields.
    pub pending: RootCell,
    pending_lock: Mutex<()>,
    pending_changed: Condvar,
}

pub(super) fn referent_slot(reference: Obj<'_>) -> Slot {
    scan::slot_at(reference, REFERENT.offset())
}

/// Follows the referent in `slot` to its new place. Clears the slot and returns true if it has died.
fn update_or_clear(slot: Slot) -> bool {
    let Some(referent) = reference_at(slot.get()) else { return false };
    let is_dead = !referent.is_live();
    slot.set(if is_dead { 0 } else { address_of(referent.get_forwarded_object().unwrap_or(referent)) });
    is_dead
}

impl References {
    /// Called for each object that is scanned. Soft references hold on until memory is short.
    #[inline]
    pub fn scan(&self, object: Obj<'_>, visit: &mut impl FnMut(Slot)) {
        let Shape::Reference(strength) = object.hub().shape else { return };
        if strength == Strength::Soft && !crate::vm().heap.mmtk().is_emergency_collection() {
            visit(referent_slot(object));
        } else if referent_slot(object).get() != 0 {
            self.discovered.lock().push(object.address());
        }
    }

    /// Runs once everything that is strongly reachable has been traced.
    pub fn process(&self, weak_roots: Vec<Slot>) {
        for slot in weak_roots {
            update_or_clear(slot);
        }
        let mut discovered = std::mem::take(&mut *self.discovered.lock());
        // Two workers may both scan one object.
        discovered.sort_unstable();
        discovered.dedup();
        for address in discovered {
            // SAFETY: the object was scanned at this address, so it stays here for the rest of the collection.
            let reference = unsafe { Obj::from_address(address) }.expect("a discovered reference is not null");
            if update_or_clear(referent_slot(reference)) {
                // Everything is old after a collection, so this store needs no barrier.
                scan::slot_at(reference, DISCOVERED.offset()).set(self.pending.slot().get());
                self.pending.set(Some(reference));
            }
        }
        let _guard = self.pending_lock.lock();
        self.pending_changed.notify_all();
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
