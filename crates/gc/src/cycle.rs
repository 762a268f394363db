//! The old generation's cycle: marking, freeing what is empty, finding the referrers of the candidates, and evacuating those.

use crate::candidates::{Candidates, Rebuilding, Selection};
use crate::marking::Marking;
use crate::regions::{Kind, REGION_SIZE};
use crate::{Heap, Host};
use std::time::Instant;

#[derive(Default)]
pub(crate) enum Phase {
    /// The bitmap is clear.
    #[default]
    Idle,
    Marking {
        marking: Marking,
        began: Instant,
        /// The pauses that have tried to end it, and found too much left to do.
        attempts: u32,
        /// Whether the marker has run out of work since the last of those.
        is_ready: bool,
    },
    Rebuilding(Rebuilding, Candidates),
    /// The bitmap is clear, and there is at least one batch.
    Evacuating(Candidates),
}

impl Phase {
    pub fn is_idle(&self) -> bool {
        matches!(self, Self::Idle)
    }

    /// For a marking that has ended: frees the regions and large objects that have nothing alive, and chooses the candidates by
    /// what `select` says for the number of live bytes.
    pub fn after_marking<H: Host>(heap: &Heap<H>, marking: &Marking, select: impl FnOnce(usize) -> Selection) -> Self {
        let regions = heap.regions.matching(|kind| kind == Kind::Old);
        let mut regions: Vec<_> = regions.into_iter().map(|region| (region, marking.liveness(heap, region))).collect();
        let empty =
            regions.extract_if(.., |(region, liveness)| liveness.bytes == 0 && !heap.regions.is_pinned(*region));
        let empty: Vec<_> = empty.map(|(region, _)| region).collect();

        let mut space = heap.space.lock();
        space.old_bytes -= empty.len() * REGION_SIZE;
        space.old_slack = 0;
        space.free_regions(empty);
        let dead: Vec<_> = space.old_large.extract_if(.., |&object, _| heap.is_large_dead(object)).collect();
        for (object, size) in dead {
            space.old_bytes -= size;
            space.free_range(object.address()..object.address() + size);
        }
        let live = regions.iter().map(|(_, it)| it.bytes as usize).chain(space.old_large.values().copied()).sum();
        let large = space.old_large.keys().copied().filter(|&object| heap.bitmap.is_marked(object));
        let shares = heap.shares(regions.iter().map(|&(region, _)| region), large);
        drop(space);
        Self::Rebuilding(Rebuilding::new(shares), Candidates::choose(heap, regions, select(live)))
    }

    /// Gives the cycle up, whatever it has done.
    pub fn abandon<H>(&mut self, heap: &Heap<H>) {
        if matches!(self, Self::Marking { .. } | Self::Rebuilding(..)) {
            heap.regions
                .matching(|kind| kind != Kind::Free)
                .into_iter()
                .for_each(|region| heap.bitmap.clear(region.range()));
        }
        if let Self::Rebuilding(_, mut candidates) | Self::Evacuating(mut candidates) = std::mem::take(self) {
            while candidates.give_up_last(heap).is_some() {}
        }
    }
}
