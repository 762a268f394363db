//! Finding the references in an object.

use super::{Obj, Slot};
use crate::class::{Hub, Shape};
use crate::lang::mirror;
use crate::{Engine, Execution};
use longship_abi::REFERENCE_SIZE;
use std::ops::Range;

/// The slot at `offset`, which the object's class says is a reference.
#[inline]
pub(super) fn slot_at(object: Obj<'_>, offset: usize) -> Slot {
    // SAFETY: only the collector uses the slot, while the object stays in place, and the offset is a reference field's.
    unsafe { Slot::compressed(object.address() + offset) }
}

/// Visits the slots of `object`, whose hub this is, but for the referent of a `Reference`.
#[inline(always)]
pub(super) fn strong_slots(object: Obj<'_>, hub: &Hub, mut visit: impl FnMut(Slot)) {
    if hub.shape == Shape::Instance {
        field_slots(object, hub, &mut visit)
    } else {
        slots_by_shape(object, hub, &mut visit)
    }
}

/// Out of line, so that a plain instance costs no jump through a table.
#[inline(never)]
fn slots_by_shape(object: Obj<'_>, hub: &Hub, visit: &mut impl FnMut(Slot)) {
    match hub.shape {
        Shape::PrimitiveArray => {}
        Shape::ReferenceArray => element_slots(object, 0..usize::MAX, visit),
        Shape::Instance | Shape::Reference(_) => field_slots(object, hub, visit),
        Shape::StackChunk => {
            field_slots(object, hub, visit);
            Engine::visit_frozen_frames(object, visit);
        }
        Shape::Mirror => {
            field_slots(object, hub, visit);
            mirror::static_references(object).step_by(REFERENCE_SIZE).for_each(|offset| visit(slot_at(object, offset)));
        }
    }
}

/// Visits the reference fields of an object whose hub this is.
#[inline(always)]
fn field_slots(object: Obj<'_>, hub: &Hub, visit: &mut impl FnMut(Slot)) {
    if hub.size as usize > u64::BITS as usize * REFERENCE_SIZE {
        return slots_of_large_instance(object, visit);
    }
    let mut bits = hub.reference_bits;
    while bits != 0 {
        visit(slot_at(object, bits.trailing_zeros() as usize * REFERENCE_SIZE));
        bits &= bits - 1;
    }
}

#[inline(never)]
fn slots_of_large_instance(object: Obj<'_>, visit: &mut impl FnMut(Slot)) {
    object.class().reference_offsets().iter().for_each(|&offset| visit(slot_at(object, offset as usize)));
}

/// Visits the slots of a reference array that lie at addresses in `within`.
pub(super) fn element_slots(array: Obj<'_>, within: Range<usize>, visit: &mut impl FnMut(Slot)) {
    if array.hub().reference_bits != 0 {
        return flat_element_slots(array, within, visit);
    }
    let first = array.address() + array.hub().size as usize;
    let end = first + array.length_unchecked() * REFERENCE_SIZE;
    for address in (first.max(within.start)..end.min(within.end)).step_by(REFERENCE_SIZE) {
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
            let slot = element + bits.trailing_zeros() as usize * REFERENCE_SIZE;
            if within.contains(&slot) {
                visit(slot_at(array, slot - address));
            }
            bits &= bits - 1;
        }
    }
}
