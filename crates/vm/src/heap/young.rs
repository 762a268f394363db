//! Which parts of the heap hold objects that were made since the last collection.

use super::binding::{CHUNK_SHIFT, CHUNKS};
use crate::memory::give_back;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// What a chunk holds. MMTk never gives one chunk to two spaces.
#[derive(Copy, Clone, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Age {
    /// Old objects, or none. Null lies in such a chunk.
    Old,
    Nursery,
    /// Large objects, some of which are new. The others have `NEEDS_BARRIER`, or are remembered.
    Mixed,
}

/// A table that is small enough to stay in the cache, so that tracing need not touch an object to see that it is old.
pub(super) struct YoungChunks(Box<[AtomicU8; CHUNKS]>);

impl Default for YoungChunks {
    fn default() -> Self {
        Self(Box::new([const { AtomicU8::new(Age::Old as u8) }; CHUNKS]))
    }
}

impl YoungChunks {
    #[inline]
    fn entry(&self, address: usize) -> &AtomicU8 {
        &self.0[(address >> CHUNK_SHIFT) % CHUNKS]
    }

    #[inline]
    pub fn is(&self, address: usize, age: Age) -> bool {
        self.entry(address).load(Relaxed) == age as u8
    }

    /// For each buffer and each large object that MMTk hands out.
    pub fn note(&self, address: usize, age: Age) {
        if address != 0 && !self.is(address, age) {
            self.entry(address).store(age as u8, Relaxed);
        }
    }

    /// For the end of a collection, when the nursery is empty. What it had beyond `needed` bytes goes back to the system.
    pub fn reset(&self, needed: usize) {
        let starts = (0..CHUNKS).map(|chunk| chunk << CHUNK_SHIFT);
        for start in starts.filter(|&start| self.is(start, Age::Nursery)).skip((needed >> CHUNK_SHIFT) + 1) {
            // SAFETY: the chunk has no object any more, and MMTk keeps nothing of its own in it.
            unsafe { give_back(start..start + (1 << CHUNK_SHIFT)) };
        }
        self.0.iter().for_each(|entry| entry.store(Age::Old as u8, Relaxed));
    }
}
