//! The heap's memory: who has which part of it.
//!
//! The reservation is as large as the maximum, so all kinds of object draw on one budget and the resident heap cannot pass it.

mod free_ranges;
mod granules;

pub(crate) use free_ranges::FreeRanges;
pub(crate) use granules::GRANULE_SIZE;

use crate::bitmap::BLOCK_SIZE;
use crate::regions::{Kind, REGION_SIZE, Region, Regions};
use crate::{MIB, Mapping, Object, Occupancy, Options};
use free_ranges::whole_regions;
use granules::Granules;
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

/// Address space after the heap, for code that must allocate where it cannot wait for a collection. It is used only between
/// there and the thread's next poll, when no region of the heap is free.
pub(crate) const OVERFLOW_SIZE: usize = 64 * MIB;

/// What an allocation may go past.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Leave {
    None,
    /// Eden's size, as a collection has just been made for it.
    PastEden,
    /// Even the heap's maximum, while less than this much of the overflow is in use.
    IntoOverflow(usize),
}

/// The memory for a large object.
pub(crate) struct LargeRoom {
    pub range: Range<usize>,
    /// The parts that are not zero yet.
    pub dirty: Vec<Range<usize>>,
}

pub(crate) struct Space {
    regions: Arc<Regions>,
    granules: Granules,
    /// The heap without the overflow.
    proper: Range<usize>,
    initial_size: usize,
    free: FreeRanges,
    overflow: FreeRanges,
    /// The regions of eden and of the survivors.
    pub young: Vec<Region>,
    /// What is left of eden's newest region.
    eden_rest: Range<usize>,
    /// The bytes handed out since the last collection, and how many bring about the next one.
    eden_bytes: usize,
    pub eden_limit: usize,
    large_eden_bytes: usize,
    /// Large ones included.
    pub survivor_bytes: usize,
    /// The old regions and the old large objects.
    pub old_bytes: usize,
    /// The part of that which later promotions will fill.
    pub old_slack: usize,
    /// The large objects of each generation, with the bytes that they take.
    pub old_large: BTreeMap<Object, usize>,
    pub young_large: Vec<(Object, usize)>,
    /// The rooms for large objects that are being zeroed, and have no header yet.
    pub unfinished: Vec<Range<usize>>,
    /// Why the system has last refused memory.
    pub refusal: Option<io::Error>,
}

impl Space {
    pub fn new(mapping: Mapping, regions: Arc<Regions>, options: &Options) -> io::Result<Self> {
        let proper = mapping.start()..mapping.start() + options.max_size;
        let mut granules = Granules::new(mapping, proper.end, options.pretouches);
        if options.pretouches && options.initial_size > 0 {
            granules.commit(proper.start..proper.start + options.initial_size, |_| ())?;
        }
        let mut space = Self {
            regions,
            granules,
            proper,
            initial_size: options.initial_size,
            free: FreeRanges::default(),
            overflow: FreeRanges::default(),
            young: Vec::new(),
            eden_rest: 0..0,
            eden_bytes: 0,
            eden_limit: 0,
            large_eden_bytes: 0,
            survivor_bytes: 0,
            old_bytes: 0,
            old_slack: 0,
            old_large: BTreeMap::new(),
            young_large: Vec::new(),
            unfinished: Vec::new(),
            refusal: None,
        };
        space.free_all_but(Vec::new());
        Ok(space)
    }

    pub fn proper(&self) -> Range<usize> {
        self.proper.clone()
    }

    pub fn overflow(&self) -> Range<usize> {
        self.proper.end.next_multiple_of(GRANULE_SIZE)..self.regions.range().end
    }

    /// The bytes of the free regions.
    pub fn room(&self) -> usize {
        self.free.regions() * REGION_SIZE
    }

    /// The same with the holes between large objects.
    pub fn free_bytes(&self) -> usize {
        self.free.bytes()
    }

    pub fn free_ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.free.iter()
    }

    pub fn has_young(&self) -> bool {
        !self.young.is_empty() || !self.young_large.is_empty()
    }

    /// What has been allocated since the last collection, without the large objects.
    pub fn ordinary_eden_bytes(&self) -> usize {
        self.eden_bytes - self.large_eden_bytes
    }

    pub fn is_eden_full(&self) -> bool {
        self.eden_bytes >= self.eden_limit || self.overflow.bytes() < OVERFLOW_SIZE && self.room() == 0
    }

    pub fn occupancy(&self) -> Occupancy {
        let max = self.proper.len();
        let old = self.old_bytes.saturating_sub(self.old_slack).min(max);
        let survivors = self.survivor_bytes.min(max - old);
        let eden = self.eden_bytes.min(max - old - survivors);
        let committed = self.granules.committed_bytes().max(self.initial_size).clamp(eden + survivors + old, max);
        Occupancy { eden, survivors, old, committed }
    }

    fn ranges_of(&mut self, address: usize) -> &mut FreeRanges {
        if address < self.proper.end { &mut self.free } else { &mut self.overflow }
    }

    /// Returns false if the system refuses the memory.
    pub fn commit(&mut self, range: Range<usize>, is_dirty: impl FnMut(Range<usize>)) -> bool {
        self.granules.commit(range, is_dirty).map_err(|error| self.refusal = Some(error)).is_ok()
    }

    /// Commits a range that was free, or else frees it again.
    fn occupy(&mut self, range: Range<usize>, kind: Kind, is_dirty: impl FnMut(Range<usize>)) -> Option<Range<usize>> {
        if !self.commit(range.clone(), is_dirty) {
            self.ranges_of(range.start).add(range);
            return None;
        }
        Region::overlapping(range.clone()).for_each(|region| self.regions.set_kind(region, kind));
        Some(range)
    }

    /// A region for a pause to copy into.
    pub fn take_region(&mut self, kind: Kind) -> Option<Range<usize>> {
        let range = self.free.take_region()?;
        let range = self.occupy(range, kind, |_| ())?;
        match kind {
            Kind::Old => self.old_bytes += REGION_SIZE,
            _ => self.young.push(Region::containing(range.start)),
        }
        Some(range)
    }

    /// A part of eden with `wanted` bytes if that is convenient, and at least `needed`. It is not zeroed.
    pub fn take_eden(&mut self, needed: usize, wanted: usize, leave: Leave) -> Option<Range<usize>> {
        if leave == Leave::None && self.eden_bytes >= self.eden_limit {
            return None;
        }
        if self.eden_rest.len() < needed {
            self.eden_rest = match (self.take_region(Kind::Young), leave) {
                (Some(range), _) => range,
                (None, Leave::IntoOverflow(most)) if OVERFLOW_SIZE - self.overflow.bytes() < most => {
                    self.take_overflow()?
                }
                (None, _) => return None,
            };
        }
        let taken = self.eden_rest.start..self.eden_rest.end.min(self.eden_rest.start + wanted);
        self.eden_rest.start = taken.end;
        self.eden_bytes += taken.len();
        Some(taken)
    }

    fn take_overflow(&mut self) -> Option<Range<usize>> {
        let range = self.overflow.take_region()?;
        let range = self.occupy(range, Kind::Young, |_| ())?;
        self.young.push(Region::containing(range.start));
        Some(range)
    }

    /// Room for a large object, which stays among the `unfinished` until [`Space::finish_large`].
    pub fn take_large(&mut self, size: usize, leave: Leave) -> Option<LargeRoom> {
        if leave == Leave::None && self.eden_bytes > 0 && self.eden_bytes + size > self.eden_limit {
            return None;
        }
        let range = self.free.take_bytes(size.next_multiple_of(BLOCK_SIZE))?;
        let mut dirty: Vec<Range<usize>> = Vec::new();
        let range = self.occupy(range, Kind::Large, |part| match dirty.last_mut() {
            Some(last) if last.end == part.start => last.end = part.end,
            _ => dirty.push(part),
        })?;
        self.unfinished.push(range.clone());
        Some(LargeRoom { range, dirty })
    }

    pub fn finish_large(&mut self, object: Object, room: Range<usize>) {
        self.unfinished.retain(|other| *other != room);
        self.young_large.push((object, room.len()));
        self.eden_bytes += room.len();
        self.large_eden_bytes += room.len();
    }

    /// For the start of a collection: takes the young regions and the young large objects.
    pub fn take_young(&mut self) -> (Vec<Region>, Vec<(Object, usize)>) {
        (self.eden_rest, self.eden_bytes, self.large_eden_bytes, self.survivor_bytes) = (0..0, 0, 0, 0);
        (std::mem::take(&mut self.young), std::mem::take(&mut self.young_large))
    }

    pub fn add_old_large(&mut self, object: Object, size: usize) {
        self.old_large.insert(object, size);
        self.old_bytes += size;
    }

    pub fn free_range(&mut self, range: Range<usize>) {
        self.granules.note_use(range.clone());
        let joined = self.ranges_of(range.start).add(range.clone());
        let whole = whole_regions(&joined);
        let emptied = Region::overlapping(range).filter(|region| whole.contains(&region.start()));
        emptied.for_each(|region| self.regions.set_kind(region, Kind::Free));
    }

    pub fn free_regions(&mut self, mut regions: Vec<Region>) {
        regions.sort_unstable();
        let limit = self.proper.end;
        for run in regions.chunk_by(|low, high| low.range().end == high.start() && high.start() != limit) {
            self.free_range(run[0].start()..run[run.len() - 1].range().end);
        }
    }

    /// Starts afresh after a compaction, with these ranges in use, each with the kind of its regions.
    pub fn free_all_but(&mut self, used: Vec<(Range<usize>, Kind)>) {
        for region in self.regions.matching(|kind| kind != Kind::Free) {
            self.granules.note_use(region.range());
            self.regions.set_kind(region, Kind::Free);
        }
        for (range, kind) in &used {
            Region::overlapping(range.clone()).for_each(|region| self.regions.set_kind(region, *kind));
        }
        let mut taken: Vec<_> = used.into_iter().map(|(range, _)| range).collect();
        self.free = FreeRanges::around(self.proper(), &mut taken);
        self.overflow = FreeRanges::around(self.overflow(), &mut taken);
    }

    /// The last granule that is not committed among the free regions that the next `wanted` bytes will come from, counting what
    /// eden has taken already. The first ones are for eden, whose threads can take their own faults. There
    /// is none once so much is committed.
    pub fn next_ahead(&self, wanted: usize, most_committed: usize) -> Option<Range<usize>> {
        let mut left =
            if self.granules.committed_bytes() < most_committed { wanted.saturating_sub(self.eden_bytes) } else { 0 };
        let wanted_part = |free: Range<usize>| {
            let regions = whole_regions(&free);
            let size = regions.len().min(left);
            left -= size;
            (size > 0).then_some(regions.start..regions.start + size)
        };
        let parts: Vec<_> = self.free.with_regions().map_while(wanted_part).collect();
        parts.into_iter().rev().find_map(|range| self.granules.last_uncommitted(range))
    }

    /// Commits that granule.
    pub fn commit_ahead(&mut self, wanted: usize, most_committed: usize) -> Option<Range<usize>> {
        self.next_ahead(wanted, most_committed).filter(|granule| self.granules.commit(granule.clone(), |_| ()).is_ok())
    }

    pub fn advance_tick(&mut self) {
        self.granules.advance_tick();
    }

    /// Gives back a few granules that have been free for this many ticks, while more than `keep` bytes are committed. Returns
    /// them, so none when there is nothing more to do.
    pub fn trim(&mut self, ticks: u32, keep: usize) -> Vec<Range<usize>> {
        /// Allocation waits meanwhile.
        const MOST: usize = 8;
        let spare = self.granules.committed_bytes().saturating_sub(keep.max(self.initial_size)) / GRANULE_SIZE;
        let of_overflow = self.overflow.iter().flat_map(|free| self.granules.idle_in(free, 0));
        let of_heap = self.free.iter().rev().flat_map(|free| self.granules.idle_in(free, ticks));
        let idle: Vec<_> = of_overflow.chain(of_heap.take(spare)).take(MOST).collect();
        // SAFETY: they are committed and free.
        idle.iter().for_each(|granule| unsafe { self.granules.discard(granule.clone()) });
        idle
    }
}
