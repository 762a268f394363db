//! Taking the heap's memory from the system, and giving it back.

use crate::{MIB, Mapping, page_size};
use std::io;
use std::ops::Range;

/// Memory is committed and given back in units of a huge page.
pub(crate) const GRANULE_SIZE: usize = 2 * MIB;

#[derive(Copy, Clone, PartialEq, Eq)]
enum State {
    Reserved,
    /// Writable, all zeros, and taking no memory.
    Discarded,
    /// With the tick at which a part of it was last taken or freed.
    Committed(u32),
}

pub(crate) struct Granules {
    mapping: Mapping,
    /// The end of the heap proper. The rest of its granule is never committed, so that no huge page reaches past `-Xmx`.
    limit: usize,
    states: Vec<State>,
    committed: usize,
    tick: u32,
    pretouches: bool,
}

impl Granules {
    pub fn new(mapping: Mapping, limit: usize, pretouches: bool) -> Self {
        Mapping::prefer_huge_pages(mapping.start()..mapping.end());
        let states = vec![State::Reserved; (mapping.end() - mapping.start()) / GRANULE_SIZE];
        Self { mapping, limit, states, committed: 0, tick: 0, pretouches }
    }

    pub fn committed_bytes(&self) -> usize {
        self.committed
    }

    fn overlapping(&self, range: &Range<usize>) -> Range<usize> {
        (range.start - self.mapping.start()) / GRANULE_SIZE..(range.end - self.mapping.start()).div_ceil(GRANULE_SIZE)
    }

    fn range_of(&self, index: usize) -> Range<usize> {
        let start = self.mapping.start() + index * GRANULE_SIZE;
        start..if start < self.limit { self.limit.min(start + GRANULE_SIZE) } else { start + GRANULE_SIZE }
    }

    /// Makes a range usable, and shows `is_dirty` each part of it that may hold something other than zeros.
    pub fn commit(&mut self, range: Range<usize>, mut is_dirty: impl FnMut(Range<usize>)) -> io::Result<()> {
        let indices = self.overlapping(&range);
        if self.states[indices.clone()].contains(&State::Reserved) {
            self.mapping.commit(self.range_of(indices.start).start..self.range_of(indices.end - 1).end)?;
        }
        for index in indices {
            let granule = self.range_of(index);
            if let State::Committed(_) = std::mem::replace(&mut self.states[index], State::Committed(self.tick)) {
                is_dirty(granule.start.max(range.start)..granule.end.min(range.end));
                continue;
            }
            self.committed += granule.len();
            if self.pretouches {
                // SAFETY: the granule is writable, and nothing uses it yet.
                granule.step_by(page_size()).for_each(|page| unsafe { (page as *mut u8).write_volatile(0) });
            }
        }
        Ok(())
    }

    pub fn last_uncommitted(&self, range: Range<usize>) -> Option<Range<usize>> {
        let is_uncommitted = |&index: &usize| !matches!(self.states[index], State::Committed(_));
        self.overlapping(&range).rfind(is_uncommitted).map(|index| self.range_of(index))
    }

    /// Notes that a range has just been freed.
    pub fn note_use(&mut self, range: Range<usize>) {
        let indices = self.overlapping(&range);
        self.states[indices].fill(State::Committed(self.tick));
    }

    pub fn advance_tick(&mut self) {
        self.tick += 1;
    }

    /// The granules inside a free range that are committed and have not been used for this many ticks, the highest first.
    pub fn idle_in(&self, free: Range<usize>, ticks: u32) -> impl Iterator<Item = Range<usize>> {
        let is_idle =
            move |&index: &usize| matches!(self.states[index], State::Committed(used) if self.tick - used >= ticks);
        let granules = self.overlapping(&free).rev().filter(is_idle).map(|index| self.range_of(index));
        granules.filter(move |granule| free.start <= granule.start && granule.end <= free.end)
    }

    /// # Safety
    /// The granule must be committed and free.
    pub unsafe fn discard(&mut self, granule: Range<usize>) {
        let index = self.overlapping(&granule).start;
        self.states[index] = State::Discarded;
        self.committed -= granule.len();
        // SAFETY: the caller's contract.
        unsafe { self.mapping.discard(granule) };
    }
}
