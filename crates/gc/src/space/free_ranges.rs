//! The free parts of the heap.

use crate::regions::{REGION_SIZE, Region};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

/// Adjacent ranges are always joined. Regions come from the low end and large objects from the top of the range that fits them
/// best, so the two kinds keep apart and the largest range stays whole.
#[derive(Default)]
pub(crate) struct FreeRanges {
    ends_by_start: BTreeMap<usize, usize>,
    /// The size and the start of each range.
    by_size: BTreeSet<(usize, usize)>,
    /// The starts of the ranges that have a whole region.
    with_regions: BTreeSet<usize>,
    bytes: usize,
    regions: usize,
}

/// The part of a range that is whole regions.
pub(crate) fn whole_regions(range: &Range<usize>) -> Range<usize> {
    let start = range.start.next_multiple_of(REGION_SIZE);
    start..Region::containing(range.end).start().max(start)
}

impl FreeRanges {
    /// All of `area` but the ranges that are `taken`, each of which lies wholly inside or outside it.
    pub fn around(area: Range<usize>, taken: &mut [Range<usize>]) -> Self {
        taken.sort_unstable_by_key(|range| range.start);
        let (mut free, mut start) = (Self::default(), area.start);
        for range in taken.iter().filter(|range| area.contains(&range.start)) {
            free.insert(start..range.start);
            start = range.end;
        }
        free.insert(start..area.end);
        free
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn regions(&self) -> usize {
        self.regions
    }

    fn insert(&mut self, range: Range<usize>) {
        if range.is_empty() {
            return;
        }
        let regions = whole_regions(&range).len() / REGION_SIZE;
        self.ends_by_start.insert(range.start, range.end);
        self.by_size.insert((range.len(), range.start));
        if regions > 0 {
            self.with_regions.insert(range.start);
        }
        self.bytes += range.len();
        self.regions += regions;
    }

    fn remove(&mut self, start: usize) -> Option<Range<usize>> {
        let range = start..self.ends_by_start.remove(&start)?;
        self.by_size.remove(&(range.len(), start));
        self.with_regions.remove(&start);
        self.bytes -= range.len();
        self.regions -= whole_regions(&range).len() / REGION_SIZE;
        Some(range)
    }

    /// Frees a range, and returns the free range that it is now part of.
    pub fn add(&mut self, range: Range<usize>) -> Range<usize> {
        let before = self.ends_by_start.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        let start =
            before.map(|(&start, _)| start).and_then(|start| self.remove(start)).map_or(range.start, |it| it.start);
        let end = self.remove(range.end).map_or(range.end, |after| after.end);
        self.insert(start..end);
        start..end
    }

    fn take(&mut self, start: usize, choose: impl FnOnce(&Range<usize>) -> Range<usize>) -> Option<Range<usize>> {
        let range = self.remove(start)?;
        let taken = choose(&range);
        self.insert(range.start..taken.start);
        self.insert(taken.end..range.end);
        Some(taken)
    }

    pub fn take_region(&mut self) -> Option<Range<usize>> {
        self.take(*self.with_regions.first()?, |range| Region::containing(whole_regions(range).start).range())
    }

    pub fn take_bytes(&mut self, size: usize) -> Option<Range<usize>> {
        let &(_, start) = self.by_size.range((size, 0)..).next()?;
        self.take(start, |range| range.end - size..range.end)
    }

    /// Takes the top of the highest range that fits.
    pub fn take_highest(&mut self, size: usize) -> Option<Range<usize>> {
        let start = self.iter().rev().find(|range| range.len() >= size)?.start;
        self.take(start, |range| range.end - size..range.end)
    }

    /// The ranges that regions are taken from, in that order.
    pub fn with_regions(&self) -> impl Iterator<Item = Range<usize>> {
        self.with_regions.iter().map(|&start| start..self.ends_by_start[&start])
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        self.ends_by_start.iter().map(|(&start, &end)| start..end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const R: usize = REGION_SIZE;

    #[test]
    fn regions_and_large_objects_come_from_opposite_ends_and_join_again() {
        let mut free = FreeRanges::default();
        free.add(R..9 * R);
        let taken =
            [free.take_region(), free.take_bytes(R + 512), free.take_bytes(R), free.take_region()].map(Option::unwrap);
        assert_eq!(taken, [R..2 * R, 8 * R - 512..9 * R, 7 * R - 512..8 * R - 512, 2 * R..3 * R]);
        assert_eq!((free.regions(), free.bytes()), (3, 4 * R - 512));
        free.add(taken[1].clone());
        assert_eq!(free.take_bytes(4 * R), None);
        assert_eq!(free.take_bytes(R), Some(8 * R..9 * R), "the smaller range fits");
        for range in [8 * R..9 * R, taken[0].clone(), taken[2].clone(), taken[3].clone()] {
            free.add(range);
        }
        assert!(free.iter().eq(std::iter::once(R..9 * R)) && free.regions() == 8);
    }
}
