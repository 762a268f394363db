//! Finding the references in an object.

use super::{Obj, Slot};
use crate::class::{Hub, Shape};
use crate::lang::mirror;
use std::ops::Range;

const SLOT_SIZE: usize = size_of::<u32>();

/// The slot at `offset`, which the object's class says is a reference.
#[inline]
pub(super) fn slot_at(object: Obj<'_>, offset: usize) -> Slot {
    // SAFETY: slots are made and used only while the world is stopped, and the offset is a reference field's.
    unsafe { Slot::compressed(object.address() + offset) }
}

/// Visits every slot of `object`, the referent of a `Reference` included.
pub(super) fn slots(object: Obj<'_>, visit: &mut impl FnMut(Slot)) {
    strong_slots(object, visit);
    if let Shape::Reference(_) = object.hub().shape {
        visit(super::references::referent_slot(object));
    }
}

/// Visits the slots of `object` that keep their referents alive.
#[inline]
pub(super) fn strong_slots(object: Obj<'_>, visit: &mut impl FnMut(Slot)) {
    let hub = object.hub();
    match hub.shape {
        Shape::PrimitiveArray => {}
        Shape::ReferenceArray => element_slots(object, 0..usize::MAX, visit),
        Shape::Instance | Shape::Reference(_) => field_slots(object, hub, visit),
        Shape::StackChunk => {
            field_slots(object, hub, visit);
            crate::runtime::StackChunk::of(object).visit_references(visit);
        }
        Shape::Mirror => {
            field_slots(object, hub, visit);
            mirror::static_references(object).step_by(SLOT_SIZE).for_each(|offset| visit(slot_at(object, offset)));
        }
    }
}

/// Visits the reference fields of an object whose hub this is.
#[inline(always)]
pub(super) fn field_slots(object: Obj<'_>, hub: &Hub, visit: &mut impl FnMut(Slot)) {
    if hub.size as usize > u64::BITS as usize * SLOT_SIZE {
        hub.class().reference_offsets().iter().for_each(|&offset| visit(slot_at(object, offset as usize)));
        return;
    }
    let mut bits = hub.reference_bits;
    while bits != 0 {
        visit(slot_at(object, bits.trailing_zeros() as usize * SLOT_SIZE));
        bits &= bits - 1;
    }
}

/// Visits the slots of a reference array that lie at addresses in `within`.
pub(super) fn element_slots(array: Obj<'_>, within: Range<usize>, visit: &mut impl FnMut(Slot)) {
    if array.hub().reference_bits != 0 {
        return flat_element_slots(array, within, visit);
    }
    let first = array.address() + array.hub().size as usize;
    let end = first + array.length_unchecked() * SLOT_SIZE;
    for address in (first.max(within.start)..end.min(within.end)).step_by(SLOT_SIZE) {
        visit(slot_at(array, address - array.address()));
    }
}

/// The range may begin or end inside an element.
#[inline(never)]
fn flat_element_slots(array: Obj<'_>, within: Range<usize>, visit: &mut impl FnMut(Slot)) {
    let (hub, address) = (array.hub(), array.address());
    let (first, stride) = (address + hub.size as usize, 1 << hub.element_shift);
    let end = (first + array.length_unchecked() * stride).min(within.end);
    for element in (first + within.start.saturating_sub(first) / stride * stride..end).step_by(stride) {
        let mut bits = hub.reference_bits;
        while bits != 0 {
            let slot = element + bits.trailing_zeros() as usize * SLOT_SIZE;
            if within.contains(&slot) {
                visit(slot_at(array, slot - address));
            }
            bits &= bits - 1;
        }
    }
}
