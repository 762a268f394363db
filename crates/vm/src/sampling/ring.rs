//! The queue from signal handlers, which may neither wait nor allocate, to one reader.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// At 30 frames a sample, this is about four minutes of one processor between two collections.
const WORDS: usize = 1 << 21;

/// Each entry is its length, counting itself, and its words. A word that is free is 0.
pub(super) struct Ring {
    words: Box<[AtomicU32]>,
    written: AtomicUsize,
    read: AtomicUsize,
}

impl Ring {
    pub fn new() -> Self {
        Self {
            words: std::iter::repeat_with(AtomicU32::default).take(WORDS).collect(),
            written: AtomicUsize::new(0),
            read: AtomicUsize::new(0),
        }
    }

    /// Tells whether there was room.
    pub fn push(&self, entry: &[u32]) -> bool {
        let length = entry.len() + 1;
        let reserve = |start: usize| (start + length <= self.read.load(Acquire) + WORDS).then_some(start + length);
        let Ok(start) = self.written.fetch_update(Relaxed, Relaxed, reserve) else { return false };
        (start + 1..).zip(entry).for_each(|(index, &word)| self.words[index % WORDS].store(word, Relaxed));
        self.words[start % WORDS].store(length as u32, Release);
        true
    }

    /// Takes the entries up to the first that is not finished.
    pub fn drain(&self, mut take: impl FnMut(Vec<u32>)) {
        loop {
            let start = self.read.load(Relaxed);
            let length = self.words[start % WORDS].swap(0, Acquire) as usize;
            if length == 0 {
                return;
            }
            take((start + 1..start + length).map(|index| self.words[index % WORDS].swap(0, Relaxed)).collect());
            self.read.store(start + length, Release);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Ring, WORDS};

    #[test]
    fn a_full_ring_refuses_entries_until_it_is_read() {
        let (ring, entry) = (Ring::new(), [7; 999]);
        for _ in 0..2 {
            let pushed = std::iter::repeat_with(|| ring.push(&entry)).take_while(|&has_room| has_room).count();
            let mut taken = 0;
            ring.drain(|words| taken += usize::from(words == entry));
            assert_eq!((pushed, taken), (WORDS / 1000, WORDS / 1000));
        }
    }
}
