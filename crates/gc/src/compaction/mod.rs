//! The last resort: marking the whole heap and compacting it in place, in one pause. Every object is old afterwards.
//!
//! Ordinary objects slide down, and keep their order. Large ones slide up, if the holes between them matter.

mod forwarding;
mod plan;

pub(crate) use forwarding::Blocks;

use crate::bitmap::WORD;
use crate::candidates::Share;
use crate::marking::{Coverage, Marking};
use crate::object::as_old;
use crate::regions::{Kind, REGION_SIZE, Region};
use crate::workers::{Backoff, Workers};
use crate::{Heap, Host, Object, RootScope, Shape, Slot};
use forwarding::Forwarding;
use plan::Plan;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

pub(crate) struct Outcome {
    pub live_bytes: usize,
    pub has_kept_soft: bool,
    /// What is left of the last region that was filled.
    pub rest: Range<usize>,
}

pub(crate) struct Compaction<'a, H> {
    pub heap: &'a Heap<H>,
    pub workers: &'a mut Workers,
    pub crew_size: usize,
    pub blocks: &'a Blocks,
    /// The size of the object that must fit afterwards.
    pub needed: usize,
}

impl<H: Host> Compaction<'_, H> {
    /// The bitmap must be clear, and no region a candidate.
    pub fn run(mut self, coverage: Coverage) -> Outcome {
        let heap = self.heap;
        heap.logged.lock().drain(..).for_each(|object| heap.unlog(object));
        let mut marking = Marking::begin(heap, coverage, self.crew_size);
        marking.drain(heap, self.workers, self.crew_size, || false);
        marking.end(heap, self.workers);

        let large = self.sweep_large();
        let regions = heap.regions.matching(Kind::is_ordinary);
        let regions: Vec<_> = regions.into_iter().map(|region| (region, marking.liveness(heap, region))).collect();
        let live_bytes =
            regions.iter().map(|(_, it)| it.bytes as usize).chain(large.iter().map(|&(_, size)| size)).sum();
        let plan = Plan::new(&mut self, &regions, &large, live_bytes);

        self.update_roots(&plan.forwarding);
        let marked_large = || large.iter().map(|&(object, _)| object).filter(|&object| heap.bitmap.is_marked(object));
        marked_large().for_each(|object| _ = make_old(heap, object));
        let inhabited: Vec<_> = regions.iter().filter(|(_, it)| it.bytes > 0).map(|&(region, _)| region).collect();
        self.move_and_update(&heap.shares(inhabited.iter().copied(), marked_large()), &plan.forwarding);
        for &(from, to, size) in &plan.large_moves {
            // SAFETY: the plan has found the place free, once the ordinary objects and the earlier large ones have moved.
            unsafe { (from.address() as *const u8).copy_to(to as *mut u8, size) };
        }
        large.iter().for_each(|&(object, _)| heap.bitmap.unmark_large(object));
        self.workers.for_each(self.crew_size, &inhabited, |region| heap.bitmap.clear(region.range()));
        self.blocks.discard();
        self.hand_over(&plan, large);
        Outcome { live_bytes, has_kept_soft: marking.has_kept_soft(), rest: plan.rest }
    }

    /// Frees the dead large objects, and takes the others out of the space's books.
    fn sweep_large(&self) -> Vec<(Object, usize)> {
        let mut space = self.heap.space.lock();
        let (_, mut large) = space.take_young();
        large.extend(std::mem::take(&mut space.old_large));
        for (object, size) in large.extract_if(.., |&mut (object, _)| self.heap.is_large_dead(object)) {
            space.free_range(object.address()..object.address() + size);
        }
        large
    }

    fn update_roots(&self, forwarding: &Forwarding<'_, H>) {
        let mut slots = self.heap.host.weak_roots(RootScope::All);
        self.heap.visit_roots(RootScope::All, &mut |slot| slots.push(slot));
        update_each_once(slots, forwarding);
    }

    /// A region's objects are updated right after they have moved, while they are in the cache. Shares are begun in order and objects
    /// only move down, so the regions that a share waits for are under way.
    fn move_and_update(&mut self, shares: &[Share], forwarding: &Forwarding<'_, H>) {
        let heap = self.heap;
        let is_occupied: Vec<_> = std::iter::repeat_with(AtomicBool::default).take(heap.regions.count()).collect();
        let flag_of = |region| &is_occupied[heap.regions.index(region)];
        for share in shares {
            if let &Share::Region(region) = share {
                flag_of(region).store(true, Relaxed);
            }
        }
        self.workers.for_each(self.crew_size, shares, |share| match *share {
            Share::Region(region) if forwarding.stays(region) => {
                heap.for_each_marked(region, |object| _ = update(heap, object, forwarding));
            }
            Share::Region(region) => {
                let destinations = forwarding.destinations(region).map(|range| Region::containing(range.start));
                for destination in destinations.filter(|&destination| destination != region) {
                    let mut backoff = Backoff::default();
                    while flag_of(destination).load(Acquire) {
                        backoff.wait();
                    }
                }
                // SAFETY: the destinations have been vacated, and this is the only worker with the region.
                unsafe { forwarding.move_region(region) };
                flag_of(region).store(false, Release);
                for Range { mut start, end } in forwarding.destinations(region) {
                    while start < end {
                        start +=
                            Forwarding::<H>::object_at(start).map_or(WORD, |object| update(heap, object, forwarding));
                    }
                }
            }
            Share::Object(object) => _ = update(heap, object, forwarding),
            Share::Elements(array, ref within) => {
                heap.host
                    .visit_elements(array, heap.host.class(array), within.clone(), &mut |slot| forwarding.update(slot));
            }
        });
    }

    fn hand_over(&self, plan: &Plan<'_, H>, large: Vec<(Object, usize)>) {
        let mut space = self.heap.space.lock();
        let mut used: Vec<_> = plan.used.iter().map(|region| (region.range(), Kind::Old)).collect();
        used.extend(space.unfinished.iter().map(|room| (room.clone(), Kind::Large)));
        (space.old_bytes, space.old_slack) = (plan.used.len() * REGION_SIZE, plan.rest.len());
        for (object, size) in large {
            let place = plan.forwarding.place_of(object);
            // SAFETY: the object has been moved there.
            space.add_old_large(unsafe { Object::at_unchecked(place) }, size);
            used.push((place..place + size, Kind::Large));
        }
        space.free_all_but(used);
    }
}

impl<H> Heap<H> {
    /// For the end of a marking that has covered the object.
    pub(crate) fn is_large_dead(&self, object: Object) -> bool {
        !self.bitmap.is_marked(object) && !self.regions.is_pinned(Region::containing(object.address()))
    }
}

/// Returns the object's class and its size.
#[inline(always)]
fn make_old<H: Host>(heap: &Heap<H>, object: Object) -> (H::Class, usize) {
    let class = heap.host.class(object);
    let size = heap.size(object, class);
    object.header().store(as_old(object.header().load(Relaxed), heap.host.shape(class), size), Relaxed);
    (class, size)
}

/// Points an object's references at the new places, and returns its size.
#[inline(always)]
fn update<H: Host>(heap: &Heap<H>, object: Object, forwarding: &Forwarding<'_, H>) -> usize {
    let (class, size) = make_old(heap, object);
    if heap.host.shape(class) == Shape::Frames {
        let mut slots = Vec::new();
        heap.host.visit_slots(object, class, |slot| slots.push(slot));
        update_each_once(slots, forwarding);
    } else {
        heap.visit_all_slots(object, class, &mut |slot| forwarding.update(slot));
    }
    size
}

/// Nothing tells a new address from an old one, so a slot must not be updated twice.
fn update_each_once<H: Host>(mut slots: Vec<Slot>, forwarding: &Forwarding<'_, H>) {
    slots.sort_unstable();
    slots.dedup();
    slots.into_iter().for_each(|slot| forwarding.update(slot));
}
