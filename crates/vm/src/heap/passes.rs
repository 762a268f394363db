//! What each kind of collection does to an object that it reaches.

use super::binding::{Binding, alloc_copy};
use super::marks::Marks;
use super::slot::{address_of, reference_at};
use super::young::{Age, YoungChunks};
use super::{Obj, Slot};
use crate::class::Hub;
use crate::memory::prefetch;
use longship_abi::{header, object};
use mmtk::util::copy::GCWorkerCopyContext;
use mmtk::vm::ObjectTracer;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The forwarding bits of an object that a worker is copying. With both bits, the rest of the header is the copy's address.
/// MMTk uses the same states.
const BEING_COPIED: u64 = 0b10;

/// An object that has just been reached for the first time, in the place where it stays.
pub(super) struct Survivor {
    pub object: Obj<'static>,
    pub hub: &'static Hub,
    pub size: usize,
}

impl Survivor {
    /// Makes an object old without copying it.
    #[inline]
    fn in_place(object: Obj<'static>) -> Self {
        if object.header().load(Relaxed) & header::NEEDS_BARRIER == 0 {
            object.header().fetch_or(header::NEEDS_BARRIER, Relaxed);
        }
        let hub = object.hub();
        Self { object, hub, size: object.size_by(hub) }
    }

    pub fn is_large(&self) -> bool {
        self.size > object::MAX_INLINE_SIZE as usize
    }
}

pub(super) trait Pass {
    const IS_FULL: bool;
    /// The pass reaches no more objects than this before MMTk's own packets get a turn.
    const TURN: usize = usize::MAX;

    /// Whether a slot with this address in it must be followed.
    #[inline]
    fn follows(&self, address: usize) -> bool {
        address != 0
    }

    /// Starts to load what [`Pass::reach`] will read.
    #[inline]
    fn prefetch(&self, address: usize) {
        prefetch(address);
    }

    /// Keeps the object that `slot` names, and updates the slot. Returns each object to one caller, who must scan it.
    fn reach(&mut self, slot: Slot, object: Obj<'static>) -> Option<Survivor>;
}

/// Where an object has been copied to, if it has. No worker may be at work.
pub(super) fn forwarded(object: Obj<'_>) -> Option<usize> {
    let word = object.header().load(Relaxed);
    (word & header::FORWARDING != 0).then_some((word & !header::FORWARDING) as usize)
}

/// Copies `size` bytes. Most objects are so small that a call would cost more than the copy.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
unsafe fn copy_bytes(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller's contract, and `part` is at most `size`.
    let both_ends = |part: usize| unsafe {
        from.copy_to_nonoverlapping(to, part);
        from.add(size - part).copy_to_nonoverlapping(to.add(size - part), part);
    };
    match size {
        16..=32 => both_ends(16),
        33..=64 => both_ends(32),
        // SAFETY: the caller's contract.
        _ => unsafe { from.copy_to_nonoverlapping(to, size) },
    }
}

/// Moves an object out of the nursery, unless another call has.
#[inline(always)]
fn promote(space: &mut GCWorkerCopyContext<Binding>, slot: Slot, object: Obj<'static>) -> Option<Survivor> {
    let word = loop {
        let word = object.header().load(Acquire);
        if word & header::FORWARDING == 0 {
            if object.header().compare_exchange(word, word | BEING_COPIED, Relaxed, Relaxed).is_ok() {
                break word;
            }
        } else if word & header::FORWARDING == header::FORWARDING {
            slot.set((word & !header::FORWARDING) as usize);
            return None;
        } else {
            std::hint::spin_loop();
        }
    };
    let hub = object.hub();
    let size = object.size_by(hub);
    let address = hub.align(alloc_copy(space, object, size + hub.slack()));
    // SAFETY: the place is fresh and as large as the object, which this worker has claimed. The copy does not move again.
    let copy = unsafe {
        copy_bytes(object.address() as *const u8, address as *mut u8, size);
        Obj::from_address(address).expect("the copy reserve holds every survivor")
    };
    copy.header().store(word | header::NEEDS_BARRIER, Relaxed);
    object.header().store(address as u64 | header::FORWARDING, Release);
    slot.set(address);
    Some(Survivor { object: copy, hub, size })
}

/// A young collection: it empties the nursery, and leaves old objects alone.
pub(super) struct Promote<'a> {
    pub young: &'a YoungChunks,
    pub space: &'a mut GCWorkerCopyContext<Binding>,
}

impl Pass for Promote<'_> {
    const IS_FULL: bool = false;

    #[inline]
    fn follows(&self, address: usize) -> bool {
        !self.young.is(address, Age::Old)
    }

    #[inline(always)]
    fn reach(&mut self, slot: Slot, object: Obj<'static>) -> Option<Survivor> {
        if self.young.is(object.address(), Age::Nursery) {
            return promote(self.space, slot, object);
        }
        let is_old = |word| word & header::NEEDS_BARRIER != 0;
        let was_old = self.young.is(object.address(), Age::Old)
            || is_old(object.header().load(Relaxed))
            || is_old(object.header().fetch_or(header::NEEDS_BARRIER, Relaxed));
        (!was_old).then(|| Survivor::in_place(object))
    }
}

/// A full collection in which old objects stay where they are.
pub(super) struct Mark<'a> {
    pub young: &'a YoungChunks,
    pub marks: &'a Marks,
    pub space: &'a mut GCWorkerCopyContext<Binding>,
}

impl Pass for Mark<'_> {
    const IS_FULL: bool = true;

    #[inline]
    fn prefetch(&self, address: usize) {
        prefetch(address);
        prefetch(self.marks.word_of(address).as_ptr().addr());
    }

    #[inline(always)]
    fn reach(&mut self, slot: Slot, object: Obj<'static>) -> Option<Survivor> {
        let survivor = if self.young.is(object.address(), Age::Nursery) {
            let copy = promote(self.space, slot, object)?;
            self.marks.claim(copy.object.address()).then_some(copy)?
        } else if !self.marks.has(object.address()) && self.marks.claim(object.address()) {
            Survivor::in_place(object)
        } else {
            return None;
        };
        if !survivor.is_large() {
            self.marks.mark_lines(survivor.object.address(), survivor.size);
        }
        Some(survivor)
    }
}

/// A full collection in which MMTk empties fragmented blocks. Only it knows which, so it is shown every object.
pub(super) struct Defragment<'a, T> {
    pub marks: &'a Marks,
    pub tracer: &'a mut T,
}

impl<T: ObjectTracer> Pass for Defragment<'_, T> {
    const IS_FULL: bool = true;
    /// MMTk queues each object, to mark its lines later.
    const TURN: usize = 4096;

    #[inline(always)]
    fn reach(&mut self, slot: Slot, object: Obj<'static>) -> Option<Survivor> {
        if self.marks.has(object.address()) {
            return None;
        }
        let address = address_of(self.tracer.trace_object(reference_at(object.address())?));
        if address != object.address() {
            slot.set(address);
        }
        // SAFETY: MMTk moves an object at most once in a collection.
        let object = unsafe { Obj::from_address(address) }?;
        self.marks.claim(address).then(|| Survivor::in_place(object))
    }
}
