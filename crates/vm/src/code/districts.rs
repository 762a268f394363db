//! Where in the cache new code goes. Each kind fills chunks of its own, so that the little code which a program spends its time in
//! lies together, and not scattered among tier-0 code that ran once.

use super::CodeKind;
use std::collections::BTreeMap;
use std::ops::Range;

const CHUNK_SIZE: usize = 128 << 10;

#[derive(Copy, Clone)]
pub(super) enum District {
    Baseline,
    Optimized,
    /// What samples have had compiled again.
    Hot,
}

impl District {
    pub fn of(kind: &CodeKind) -> Self {
        match kind {
            CodeKind::Optimized(code) if code.task.is_replacement => Self::Hot,
            CodeKind::Optimized(_) => Self::Optimized,
            CodeKind::Stub(_) | CodeKind::Baseline(_) => Self::Baseline,
        }
    }
}

pub(super) struct Districts {
    common: FreeList,
    own: [FreeList; 3],
}

impl Districts {
    pub fn new(all: Range<usize>) -> Self {
        Self { common: FreeList([(all.start, all.end)].into()), own: Default::default() }
    }

    pub fn take(&mut self, district: District, size: usize) -> Option<Range<usize>> {
        let own = &mut self.own[district as usize];
        let taken = own.take(size).or_else(|| {
            own.give_back(self.common.take(size.max(CHUNK_SIZE))?);
            own.take(size)
        });
        taken.or_else(|| {
            // The cache is nearly full, so any place will do.
            let scraps = self.own.iter_mut().flat_map(|list| std::mem::take(&mut list.0));
            scraps.for_each(|(start, end)| self.common.give_back(start..end));
            self.common.take(size)
        })
    }

    pub fn give_back(&mut self, district: District, range: Range<usize>) {
        self.own[district as usize].give_back(range);
    }
}

/// Free ranges, by start. Adjacent ones are always joined.
#[derive(Default)]
struct FreeList(BTreeMap<usize, usize>);

impl FreeList {
    fn take(&mut self, size: usize) -> Option<Range<usize>> {
        let (&start, &end) = self.0.iter().find(|&(start, end)| end - start >= size)?;
        self.0.remove(&start);
        if start + size < end {
            self.0.insert(start + size, end);
        }
        Some(start..start + size)
    }

    fn give_back(&mut self, range: Range<usize>) {
        let end = self.0.remove(&range.end).unwrap_or(range.end);
        let before = self.0.range(..range.start).next_back().filter(|&(_, &end)| end == range.start);
        self.0.insert(before.map_or(range.start, |(&start, _)| start), end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn freed_neighbours_join_and_are_used_again() {
        let mut free = FreeList([(0, 400)].into());
        let [first, second, third] = [(); 3].map(|()| free.take(100).unwrap());
        assert_eq!(free.take(200), None);
        free.give_back(first);
        free.give_back(third);
        assert_eq!(free.take(300), None);
        free.give_back(second);
        assert_eq!(free.take(400), Some(0..400));
    }

    #[test]
    fn each_kind_lies_together_until_the_cache_is_full() {
        let mut districts = Districts::new(0..2 * CHUNK_SIZE);
        let [first, other, second] =
            [District::Hot, District::Baseline, District::Hot].map(|it| districts.take(it, 64).unwrap());
        assert_eq!((first.end, other.start), (second.start, CHUNK_SIZE));
        districts.give_back(District::Baseline, other);
        assert_eq!(districts.take(District::Optimized, 2 * CHUNK_SIZE - 128), Some(128..2 * CHUNK_SIZE));
    }
}
