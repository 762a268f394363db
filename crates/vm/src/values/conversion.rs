//! Copying between arrays of different layouts.

use super::places::Located;
use crate::heap::barrier;
use crate::{Obj, Storable, Thread, vm};
use longship_abi::{REFERENCE_SIZE, object};
use longship_classfile::Kind;
use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicU32, compiler_fence, fence};

/// The values that are allocated in one step. The largest packed one takes 32 bytes.
const BATCH: usize = object::MAX_INLINE_SIZE as usize / 32;

thread_local! {
    static IS_CONVERTING: Cell<bool> = const { Cell::new(false) };
}

/// For the profiler's signal handler, to which no stub or instruction tells such a copy from any other.
pub(crate) fn is_converting() -> bool {
    IS_CONVERTING.get()
}

fn while_converting<T>(copy: impl FnOnce() -> T) -> T {
    IS_CONVERTING.set(true);
    compiler_fence(SeqCst);
    let result = copy();
    compiler_fence(SeqCst);
    IS_CONVERTING.set(false);
    result
}

/// The packed elements of an array, from one on.
fn packed_elements(array: Obj<'_>, start: usize) -> Option<impl Iterator<Item = Located> + use<>> {
    let first = array.value_element(start)?.locate(array)?;
    let stride = first.flat.packed.and(Some(first.room as usize))?;
    Some(
        (0..array.length() - start)
            .map(move |index| Located { address: first.address.wrapping_add(index * stride), ..first }),
    )
}

/// The references in an array that is neither flat nor null-restricted.
fn references(array: Obj<'_>, start: usize, count: usize) -> Option<&[AtomicU32]> {
    assert!(array.hub().element == Kind::Reference && start + count <= array.length());
    let first = array.address() + object::array_base(Kind::Reference) as usize + start * REFERENCE_SIZE;
    // SAFETY: the range is inside the array, which stays in place while it is borrowed.
    (!array.has_value_places()).then(|| unsafe { std::slice::from_raw_parts(first as *const AtomicU32, count) })
}

impl Thread {
    /// Copies elements between arrays of which one is flat or null-restricted, without a safepoint, and counts them. It stops at one that
    /// does not fit the target, and when the heap is nearly full. The ranges must exist.
    pub fn convert_elements(&self, source: Obj<'_>, from: usize, target: Obj<'_>, to: usize, count: usize) -> usize {
        let component = target.class().component().expect("an array has a component");
        let convert = |index: usize| {
            let element = match source.value_element(from + index) {
                Some(place) => place.try_load_at_once(self, source)?,
                None => source.reference_element(from + index),
            };
            let fits = element.map_or(!target.class().is_null_restricted_array(), |it| it.is_instance_of(component));
            fits.then(|| target.set_element(to + index, element))
        };
        let in_bulk = || {
            self.buffer_all(source, from, target, to, count).or_else(|| flatten_all(source, from, target, to, count))
        };
        while_converting(|| {
            (count > 0).then(in_bulk).flatten().unwrap_or_else(|| (0..count).map_while(convert).count())
        })
    }

    /// From packed values to references.
    fn buffer_all(&self, source: Obj<'_>, from: usize, target: Obj<'_>, to: usize, count: usize) -> Option<usize> {
        let (mut places, slots) = (packed_elements(source, from)?, references(target, to, count)?);
        let class = source.class().component()?;
        (source.hub().is_subtype_of(target.hub()) && !vm().heap.is_nearly_full()).then_some(())?;
        let mut made = [0; BATCH];
        for slots in slots.chunks(BATCH) {
            for ((value, reference), place) in
                self.new_instances_at_once(class, slots.len()).zip(&mut made).zip(&mut places)
            {
                let bits = place.read();
                *reference =
                    Some(value).filter(|_| !place.is_null(bits)).inspect(|&it| place.fill_in(bits, it)).to_stored()
                        as u32;
            }
            fence(Release);
            slots.iter().zip(made).for_each(|(slot, reference)| slot.store(reference, Relaxed));
        }
        let written = slots.as_ptr_range();
        barrier::after_store(target, written.start.addr()..written.end.addr());
        Some(count)
    }
}

/// From references to packed values.
fn flatten_all(source: Obj<'_>, from: usize, target: Obj<'_>, to: usize, count: usize) -> Option<usize> {
    let (slots, places) = (references(source, from, count)?, packed_elements(target, to)?);
    let hub = target.class().component()?.hub();
    let flatten = |(slot, place): (&AtomicU32, Located)| {
        // SAFETY: these are the bits of a reference in the heap, and no safepoint passes.
        let value: Option<Obj<'_>> = unsafe { Storable::from_stored(slot.load(Relaxed).into()) };
        value.map_or(place.flat.has_marker, |it| std::ptr::eq(it.hub(), hub)).then(|| {
            place.write_packed(place.pack(value));
            place.after_store(target);
        })
    };
    Some(slots.iter().zip(places).map_while(flatten).count())
}
