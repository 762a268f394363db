//! A bit for each word of the heap.

use crate::Object;
use crate::mapping::{Mapping, Table};
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub(crate) const WORD: usize = size_of::<u64>();
/// The bytes of heap whose bits lie in one word of the bitmap.
pub(crate) const BLOCK_SIZE: usize = WORD * u64::BITS as usize;

/// Marking sets the bit at which a live object starts. Nothing else can walk a region, so dead objects need no filler.
pub(crate) struct Bitmap {
    start: usize,
    words: Table<AtomicU64>,
}

#[inline(always)]
pub(crate) fn bit_of(address: usize) -> u64 {
    1 << (address % BLOCK_SIZE / WORD)
}

impl Bitmap {
    pub fn new(heap: Range<usize>) -> io::Result<Self> {
        Ok(Self { start: heap.start, words: Table::new(heap.len() / BLOCK_SIZE)? })
    }

    /// For a bitmap whose marks will lie close together. Marking is a random walk over it, which otherwise misses the TLB.
    pub fn prefer_huge_pages(&self) {
        let words = self.words.as_ptr_range();
        Mapping::prefer_huge_pages(words.start.addr()..words.end.addr());
    }

    #[inline(always)]
    pub fn block_index(&self, address: usize) -> usize {
        (address - self.start) / BLOCK_SIZE
    }

    #[inline(always)]
    pub fn word_of(&self, address: usize) -> &AtomicU64 {
        &self.words[self.block_index(address)]
    }

    /// The words of a range that starts and ends with a block.
    pub fn words_of(&self, range: Range<usize>) -> &[AtomicU64] {
        &self.words[self.block_index(range.start)..self.block_index(range.end)]
    }

    #[inline(always)]
    pub fn is_marked(&self, object: Object) -> bool {
        self.word_of(object.address()).load(Relaxed) & bit_of(object.address()) != 0
    }

    /// Marks an object. Of all who try, it returns true to one.
    #[inline(always)]
    pub fn claim(&self, object: Object) -> bool {
        let (word, bit) = (self.word_of(object.address()), bit_of(object.address()));
        word.load(Relaxed) & bit == 0 && word.fetch_or(bit, Relaxed) & bit == 0
    }

    /// The same when no other thread marks anything in the object's region.
    #[inline(always)]
    pub fn claim_alone(&self, object: Object) -> bool {
        let (word, bit) = (self.word_of(object.address()), bit_of(object.address()));
        let before = word.load(Relaxed);
        word.store(before | bit, Relaxed);
        before & bit == 0
    }

    /// Sets every bit of a range in a region that no other thread marks in.
    #[inline]
    pub fn fill(&self, range: Range<usize>) {
        let mut address = range.start;
        while address < range.end {
            let end = range.end.min((address + 1).next_multiple_of(BLOCK_SIZE));
            let bits = (u64::MAX >> (u64::BITS as usize - (end - address) / WORD)) * bit_of(address);
            let word = self.word_of(address);
            word.store(word.load(Relaxed) | bits, Relaxed);
            address = end;
        }
    }

    /// The first address in the range whose bit has this value. The range ends with a block.
    #[inline(always)]
    pub fn find(&self, is_set: bool, range: Range<usize>) -> Option<usize> {
        let mut address = range.start;
        while address < range.end {
            let word = self.word_of(address).load(Relaxed);
            let rest = (if is_set { word } else { !word }) >> (address % BLOCK_SIZE / WORD);
            if rest != 0 {
                return Some(address + rest.trailing_zeros() as usize * WORD);
            }
            address = (address + 1).next_multiple_of(BLOCK_SIZE);
        }
        None
    }

    /// The addresses whose bits are set, in a range that starts and ends with a block. Each word is read once.
    #[inline(always)]
    pub fn marks(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let (mut words, mut block, mut bits) = (self.words_of(range.clone()).iter(), range.start - BLOCK_SIZE, 0u64);
        std::iter::from_fn(move || {
            while bits == 0 {
                (block, bits) = (block + BLOCK_SIZE, words.next()?.load(Relaxed));
            }
            let address = block + bits.trailing_zeros() as usize * WORD;
            bits &= bits - 1;
            Some(address)
        })
    }

    /// The bytes before `address` in its block whose bits are set.
    #[inline(always)]
    pub fn filled_before(&self, address: usize) -> usize {
        (self.word_of(address).load(Relaxed) & (bit_of(address) - 1)).count_ones() as usize * WORD
    }

    /// Unmarks an object that has its block to itself, as a large one has.
    pub fn unmark_large(&self, object: Object) {
        self.clear(object.address()..object.address() + BLOCK_SIZE);
    }

    pub fn clear(&self, range: Range<usize>) {
        // Words that are only read take no memory.
        for words in self.words_of(range).chunks(64).filter(|words| words.iter().any(|word| word.load(Relaxed) != 0)) {
            words.iter().for_each(|word| word.store(0, Relaxed));
        }
    }

    /// Gives back the memory for a range of the heap that has no marks.
    pub fn discard(&self, range: Range<usize>) {
        self.words.discard(self.block_index(range.start)..self.block_index(range.end));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filled_ranges_are_found_across_words() {
        let heap = 0x10_0000..0x10_1000;
        let bitmap = Bitmap::new(heap.clone()).unwrap();
        let runs = [0x10_0000..0x10_0008, 0x10_01F8..0x10_0608, 0x10_0E00..0x10_1000];
        runs.iter().for_each(|run| bitmap.fill(run.clone()));
        let (mut found, mut from) = (Vec::new(), heap.start);
        while let Some(start) = bitmap.find(true, from..heap.end) {
            from = bitmap.find(false, start..heap.end).unwrap_or(heap.end);
            found.push(start..from);
        }
        assert_eq!(found, runs);
        bitmap.clear(heap.clone());
        assert_eq!(bitmap.find(true, heap), None);
    }
}
