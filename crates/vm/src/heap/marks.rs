//! What a full collection has reached.

use super::binding::{CHUNK_SHIFT, CHUNKS, HEAP_END, LINE_SHIFT};
use crate::memory::Region;
use longship_abi::REFERENCE_SHIFT;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering::Relaxed};

/// One word of the bitmap stands for this many address bits.
const WORD_SHIFT: u32 = REFERENCE_SHIFT + u64::BITS.ilog2();

/// All marks are clear between collections.
pub(super) struct Marks {
    /// A bit for each place where an object can start.
    objects: Region,
    /// A byte for each line: 1 if a marked object lies in it.
    lines: Region,
    /// The chunks that have marks.
    chunks: Box<[AtomicBool; CHUNKS]>,
}

impl Marks {
    pub fn new() -> io::Result<Self> {
        Ok(Self {
            objects: Region::anywhere((HEAP_END >> WORD_SHIFT) * size_of::<u64>())?,
            lines: Region::anywhere(HEAP_END >> LINE_SHIFT)?,
            chunks: Box::new([const { AtomicBool::new(false) }; CHUNKS]),
        })
    }

    #[inline]
    fn words(&self) -> &[AtomicU64] {
        // SAFETY: the region has this size, starts out zeroed and is only accessed atomically.
        unsafe { std::slice::from_raw_parts(self.objects.start() as *const AtomicU64, HEAP_END >> WORD_SHIFT) }
    }

    #[inline]
    fn lines(&self) -> &[AtomicU8] {
        // SAFETY: as for `words`.
        unsafe { std::slice::from_raw_parts(self.lines.start() as *const AtomicU8, HEAP_END >> LINE_SHIFT) }
    }

    #[inline]
    pub fn word_of(&self, address: usize) -> &AtomicU64 {
        &self.words()[(address % HEAP_END) >> WORD_SHIFT]
    }

    #[inline]
    fn bit_of(address: usize) -> u64 {
        1 << ((address >> REFERENCE_SHIFT) % u64::BITS as usize)
    }

    #[inline]
    pub fn has(&self, address: usize) -> bool {
        self.word_of(address).load(Relaxed) & Self::bit_of(address) != 0
    }

    /// Marks an object. Of all who try, it returns true to one.
    #[inline]
    pub fn claim(&self, address: usize) -> bool {
        let chunk = &self.chunks[(address >> CHUNK_SHIFT) % CHUNKS];
        if !chunk.load(Relaxed) {
            chunk.store(true, Relaxed);
        }
        let bit = Self::bit_of(address);
        self.word_of(address).fetch_or(bit, Relaxed) & bit == 0
    }

    /// Marks the lines of an object that has been claimed, and that lies within one chunk.
    #[inline]
    pub fn mark_lines(&self, address: usize, size: usize) {
        let (first, last) = (address >> LINE_SHIFT, (address + size - 1) >> LINE_SHIFT);
        self.lines()[first].store(1, Relaxed);
        self.lines()[last].store(1, Relaxed);
        if size > 1 << LINE_SHIFT {
            self.lines()[first..last].iter().for_each(|line| line.store(1, Relaxed));
        }
    }

    fn marked_chunks(&self) -> impl Iterator<Item = Range<usize>> {
        let marked = (0..CHUNKS).filter(|&chunk| self.chunks[chunk].load(Relaxed));
        marked.map(|chunk| chunk << CHUNK_SHIFT..(chunk + 1) << CHUNK_SHIFT)
    }

    /// The start of each *run*: as many marked lines as follow each other in one chunk.
    pub fn for_each_run(&self, mut visit: impl FnMut(usize)) {
        for chunk in self.marked_chunks() {
            let mut previous = 0;
            for line in chunk.start >> LINE_SHIFT..chunk.end >> LINE_SHIFT {
                let mark = self.lines()[line].load(Relaxed);
                if mark > previous {
                    visit(line << LINE_SHIFT);
                }
                previous = mark;
            }
        }
    }

    /// The bytes of the run that starts at this address.
    pub fn run_size(&self, start: usize) -> usize {
        let chunk_end = (start + 1).next_multiple_of(1 << CHUNK_SHIFT);
        let rest = &self.lines()[start >> LINE_SHIFT..chunk_end >> LINE_SHIFT];
        rest.iter().take_while(|line| line.load(Relaxed) != 0).count() << LINE_SHIFT
    }

    pub fn clear(&self) {
        for Range { start, end } in self.marked_chunks() {
            self.words()[start >> WORD_SHIFT..end >> WORD_SHIFT].iter().for_each(|word| word.store(0, Relaxed));
            self.lines()[start >> LINE_SHIFT..end >> LINE_SHIFT].iter().for_each(|line| line.store(0, Relaxed));
            self.chunks[start >> CHUNK_SHIFT].store(false, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::heap::binding::HEAP_START;

    fn runs(marks: &Marks) -> Vec<(usize, usize)> {
        let mut runs = Vec::new();
        marks.for_each_run(|start| runs.push((start - HEAP_START, marks.run_size(start))));
        runs
    }

    #[test]
    fn runs_cover_the_lines_of_marked_objects_and_end_with_their_chunk() {
        const CHUNK: usize = 1 << CHUNK_SHIFT;
        let marks = Marks::new().unwrap();
        for (offset, size) in [(0, 256), (760, 16), (1024, 8), (2040, 1000), (CHUNK - 24, 24), (CHUNK, 8)] {
            assert!(marks.claim(HEAP_START + offset));
            assert!(!marks.claim(HEAP_START + offset));
            marks.mark_lines(HEAP_START + offset, size);
        }
        assert!(marks.has(HEAP_START + 760) && !marks.has(HEAP_START + 768));
        assert_eq!(runs(&marks), [(0, 256), (512, 768), (1792, 1280), (CHUNK - 256, 256), (CHUNK, 256)]);
        marks.clear();
        assert!(marks.claim(HEAP_START + 760));
        assert_eq!(runs(&marks), []);
    }
}
