//! The queue from signal handlers, which may neither wait nor allocate, to one reader. `tests/protocols.rs` checks it with `loom`.

use super::atomic::Ordering::{Acquire, Relaxed, Release};
use super::atomic::{AtomicU32, AtomicUsize};

/// Each entry is its length, counting itself, and its words. A word that is free is 0.
pub(super) struct Ring<const WORDS: usize> {
    words: Box<[AtomicU32]>,
    written: AtomicUsize,
    read: AtomicUsize,
}

impl<const WORDS: usize> Ring<WORDS> {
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
            let length = self.words[start % WORDS].load(Acquire) as usize;
            if length == 0 {
                return;
            }
            self.words[start % WORDS].store(0, Relaxed);
            take((start + 1..start + length).map(|index| self.words[index % WORDS].swap(0, Relaxed)).collect());
            self.read.store(start + length, Release);
        }
    }
}
