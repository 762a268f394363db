//! Following references, depth first.
//!
//! Objects that were made together mostly point at each other. Going depth first reads them in nearly the order of their
//! addresses, and leaves their copies side by side. A reference that leads elsewhere waits in a short queue while its object
//! is fetched.

use super::passes::{Pass, Survivor};
use super::{Obj, Slot, scan};
use crate::class::Shape;
use crate::memory::prefetch;
use crate::vm;
use longship_abi::header;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

/// An object at most this far from the last one is taken to be in the cache, or on its way.
const NEAR: usize = 512;
/// A walk through neighbours fetches what lies this far away on either side. The processor does not see it coming.
const STRIDE: usize = 1024;
/// How many objects are fetched at a time.
const AHEAD: usize = 16;
/// An array is scanned in slices of at most this many bytes, which bounds the stack and lets workers share the array.
const SLICE: usize = 2048;

/// Slots that have yet to be listed. They lie in an object that does not move.
pub(super) enum Part {
    /// All those of an old object that the barrier has remembered.
    Remembered(usize),
    /// The elements of an array that lie at these addresses.
    Elements { array: usize, within: Range<usize> },
}

/// What one worker has left to do: two stacks.
#[derive(Default)]
pub(super) struct Work {
    pub slots: Vec<Slot>,
    pub parts: Vec<Part>,
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.parts.is_empty()
    }

    /// Takes about half, for another worker.
    pub fn split(&mut self) -> Self {
        Self { slots: split(&mut self.slots), parts: split(&mut self.parts) }
    }
}

/// Most of the work hangs off the bottom of a short stack, so the two take turns. A long one is dealt out in stretches,
/// as neighbours on it are often neighbours in memory.
fn split<T>(stack: &mut Vec<T>) -> Vec<T> {
    let stretch = (stack.len() / 32).max(1);
    let mut turns = (0..).map(|index: usize| (index / stretch).is_multiple_of(2));
    stack.extract_if(.., |_| turns.next() == Some(true)).collect()
}

/// What tracing has kept.
#[derive(Default)]
pub(super) struct Survivors {
    pub bytes: usize,
    /// The addresses of the large objects.
    pub large: Vec<usize>,
}

pub(super) struct Tracer<P> {
    pub pass: P,
    pub work: Work,
    pub survivors: Survivors,
}

fn object_at(address: usize) -> Obj<'static> {
    // SAFETY: tracing passes only what it has found in slots, and keeps no object beyond the collection.
    unsafe { Obj::from_address(address) }.expect("null is not followed")
}

/// An object is made either before its parts or after them. Starting with the part that lies next to it keeps the walk going
/// in one direction.
#[inline(always)]
fn put_nearer_end_on_top(slots: &mut [Slot], holder: usize) {
    if let [bottom, .., top] = slots
        && bottom.get().abs_diff(holder) < top.get().abs_diff(holder)
    {
        slots.reverse();
    }
}

impl<P: Pass> Tracer<P> {
    /// Works until nothing is left, or until about `steps` slots have been followed.
    #[inline(never)]
    pub fn run(&mut self, steps: usize) {
        // A ring of the slots whose objects are being fetched. The two counts only grow.
        let (mut fetching, mut started, mut finished) = ([Slot::NONE; AHEAD], 0, 0);
        let (mut last, mut steps_left) = (0, steps);
        while steps_left > 0 {
            let slot = match self.work.slots.pop() {
                Some(slot) if slot.get().abs_diff(last) <= NEAR => {
                    prefetch(slot.get() + STRIDE);
                    prefetch(slot.get() - STRIDE);
                    slot
                }
                Some(slot) => {
                    self.pass.prefetch(slot.get());
                    let oldest = std::mem::replace(&mut fetching[started % AHEAD], slot);
                    started += 1;
                    if started - finished <= AHEAD {
                        continue;
                    }
                    finished += 1;
                    oldest
                }
                None if self.list_next_part() => continue,
                None if finished < started => {
                    finished += 1;
                    fetching[(finished - 1) % AHEAD]
                }
                None => return,
            };
            steps_left -= 1;
            last = slot.get();
            if let Some(survivor) = self.pass.reach(slot, object_at(last)) {
                let height = self.work.slots.len();
                self.scan(survivor);
                put_nearer_end_on_top(&mut self.work.slots[height..], last);
            }
        }
        self.work.slots.extend((finished..started).map(|index| fetching[index % AHEAD]));
    }

    /// A visitor that puts slots on the stack.
    #[inline(always)]
    fn lister(&mut self) -> impl FnMut(Slot) {
        #[inline(always)]
        |slot| {
            if self.pass.follows(slot.get()) {
                self.work.slots.push(slot);
            }
        }
    }

    #[inline(always)]
    fn scan(&mut self, survivor: Survivor) {
        let Survivor { object, hub, size } = survivor;
        self.survivors.bytes += size;
        if survivor.is_large() {
            self.survivors.large.push(object.address());
        }
        match hub.shape {
            Shape::Instance if !(P::IS_FULL && hub.keeps_owners) => scan::field_slots(object, hub, &mut self.lister()),
            Shape::PrimitiveArray => {}
            _ => self.scan_any(object, size),
        }
    }

    #[inline(never)]
    fn scan_any(&mut self, object: Obj<'_>, size: usize) {
        if size > SLICE && object.hub().is_array() {
            let array = object.address();
            self.work.parts.push(Part::Elements { array, within: array..array + size });
        } else {
            scan::strong_slots(object, &mut self.lister());
        }
        vm().classes.owners.scan(object, &mut self.lister());
        vm().heap.references.scan(object, &mut self.lister());
    }

    /// Returns false if there is none.
    #[inline(never)]
    fn list_next_part(&mut self) -> bool {
        let Some(part) = self.work.parts.pop() else { return false };
        match self.work.parts.iter().nth_back(AHEAD / 2) {
            Some(&Part::Remembered(address)) => prefetch(address),
            Some(Part::Elements { within, .. }) => prefetch(within.start),
            None => {}
        }
        match part {
            Part::Remembered(address) => {
                let object = object_at(address);
                // Another worker may set this bit too, and no other.
                object.header().store(object.header().load(Relaxed) | header::NEEDS_BARRIER, Relaxed);
                scan::slots(object, &mut self.lister());
            }
            Part::Elements { array, mut within } => {
                while within.len() > SLICE {
                    let middle = (within.start + within.len() / 2).next_multiple_of(SLICE / 4);
                    self.work.parts.push(Part::Elements { array, within: middle..within.end });
                    within.end = middle;
                }
                scan::element_slots(object_at(array), within, &mut self.lister());
            }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_deals_out_every_entry_once() {
        let mut short = vec![0, 1, 2, 3, 4];
        assert_eq!((split(&mut short), short), (vec![0, 2, 4], vec![1, 3]));
        let mut long: Vec<usize> = (0..3200).collect();
        let given = split(&mut long);
        assert_eq!((given.len(), given[99], given[100], long.len(), long[0]), (1600, 99, 200, 1600, 100));
    }
}
