//! Deciding what a compaction moves, and where to.

use super::Compaction;
use super::forwarding::{Forwarding, Route};
use crate::marking::Liveness;
use crate::regions::{Kind, MAX_ORDINARY_SIZE, REGION_SIZE, Region};
use crate::space::{FreeRanges, Space};
use crate::{Heap, Host, Object, PAIR_ALIGNMENT};
use std::ops::Range;

/// A region that has no more garbage than this may stay as it is, which also saves computing addresses in it.
const MOST_TOLERATED: usize = REGION_SIZE / 16;
/// All such regions together waste at most this share of what could be free.
const TOLERATED_SHARE: usize = 8;

pub(super) struct Plan<'a, H> {
    heap: &'a Heap<H>,
    pub forwarding: Forwarding<'a, H>,
    /// The regions that have ordinary objects afterwards, and what is left of the last one that is filled.
    pub used: Vec<Region>,
    pub rest: Range<usize>,
    /// Each with its new address and its size, in the order in which they must be made.
    pub large_moves: Vec<(Object, usize, usize)>,
}

impl<'a, H: Host> Plan<'a, H> {
    /// `regions` are all that hold ordinary objects, in the order of their addresses.
    pub fn new(
        compaction: &mut Compaction<'a, H>,
        regions: &[(Region, Liveness)],
        large: &[(Object, usize)],
        live: usize,
    ) -> Self {
        let Compaction { heap, crew_size, blocks, needed, .. } = *compaction;
        let mut space = heap.space.lock();
        let spare = heap.options.max_size.saturating_sub(live) / TOLERATED_SHARE / regions.len().max(1);
        let is_dense = |region: Region, liveness: Liveness| {
            let is_nearly_full = REGION_SIZE - liveness.bytes as usize <= spare.min(MOST_TOLERATED);
            is_nearly_full && needed <= MAX_ORDINARY_SIZE && space.proper().contains(&region.start())
        };
        let (staying, mut moving): (Vec<_>, Vec<_>) = regions
            .iter()
            .partition(|&&(region, liveness)| heap.regions.is_pinned(region) || is_dense(region, liveness));
        moving.retain(|(_, liveness)| liveness.bytes > 0);

        let forwarding = Forwarding::new(heap, blocks);
        compaction.workers.for_each(crew_size, &moving, |&(region, _)| forwarding.summarize(region));
        let used = staying.into_iter().map(|(region, _)| region).collect();
        let mut plan = Self { heap, forwarding, used, rest: 0..0, large_moves: Vec::new() };
        plan.route_ordinary(&mut space, &moving);
        plan.route_large(&mut space, large, needed);
        plan
    }

    /// Each region is among its own possible destinations, so no object moves up.
    fn route_ordinary(&mut self, space: &mut Space, moving: &[(Region, Liveness)]) {
        let (regions, proper) = (&self.heap.regions, space.proper());
        let staying = self.used.clone();
        let is_usable =
            |region: &Region| regions.kind(*region) != Kind::Large && staying.binary_search(region).is_err();
        let overflowed = moving.iter().map(|&(region, _)| region).filter(|region| !proper.contains(&region.start()));
        let mut destinations = Region::overlapping(proper.clone()).filter(is_usable).chain(overflowed);
        for &(region, Liveness { has_pairs, .. }) in moving {
            let alignment = if has_pairs { PAIR_ALIGNMENT } else { 1 };
            let (start, live) = (self.rest.start.next_multiple_of(alignment), self.forwarding.live_bytes(region));
            let mut route = Route { first: start, split: usize::MAX, second: start };
            if start + live > self.rest.end {
                let next = destinations.find(|next| space.commit(next.range(), |_| ())).expect("a region can stay");
                self.used.push(next);
                route.split = self.forwarding.first_beyond(region, self.rest.end - start);
                let offset = self.forwarding.offset_of(route.split);
                route.second = next.start() + offset % alignment - offset;
                route.first = if offset == 0 { route.second } else { start };
                self.rest.end = next.range().end;
            }
            self.rest.start = route.second + live;
            self.forwarding.routes[regions.index(region)] = route;
        }
        if !proper.contains(&self.rest.start) {
            self.rest = 0..0;
        }
    }

    /// Moves the large objects up as far as they go, unless the room is good enough as it is.
    fn route_large(&mut self, space: &mut Space, large: &[(Object, usize)], needed: usize) {
        let mut taken: Vec<_> = self.used.iter().map(|region| region.range()).collect();
        taken.extend(large.iter().map(|&(object, size)| object.address()..object.address() + size));
        taken.extend(space.unfinished.iter().cloned());
        let mut free = FreeRanges::around(space.proper(), &mut taken);
        let room = free.regions() * REGION_SIZE;
        let fits = if needed > MAX_ORDINARY_SIZE { free.iter().any(|range| range.len() >= needed) } else { room > 0 };
        if fits && free.bytes() <= 2 * room || free.bytes() < needed {
            return;
        }
        let mut movable = large.to_vec();
        movable.retain(|&(object, _)| !self.heap.regions.is_pinned(Region::containing(object.address())));
        movable.sort_unstable();
        for (object, size) in movable.into_iter().rev() {
            let own = object.address()..object.address() + size;
            free.add(own.clone());
            let place = free.take_highest(size).expect("its own place is free");
            if place == own {
                continue;
            } else if space.commit(place.clone(), |_| ()) {
                self.forwarding.large.insert(object, place.start);
                self.large_moves.push((object, place.start, size));
            } else {
                // The books no longer show its own place as taken, so nothing else may move.
                return;
            }
        }
    }
}
