//! A thread's allocation buffer, and the count of the bytes that it has allocated.

use crate::SharedThread;
use longship_abi::object;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

static BY_ENDED_THREADS: AtomicU64 = AtomicU64::new(0);

/// Generated code counts nothing: what it has taken from the current buffer is how far the cursor has moved.
#[derive(Default)]
pub(super) struct Tally {
    outside_buffer: usize,
    buffer_start: usize,
}

/// A thread that allocates alone gets one block after the other, each less the object that did not fit before. Otherwise the next
/// block is another thread's, which a prefetch would only disturb.
fn distance_to_next(last_end: usize, buffer: &Range<usize>) -> usize {
    let follows = (last_end..=last_end + object::MAX_INLINE_SIZE as usize).contains(&buffer.start);
    if follows { buffer.end - last_end } else { 0 }
}

impl SharedThread {
    /// For the thread itself, or for whoever has stopped it.
    pub(super) fn replace_buffer(&self, buffer: Range<usize>) {
        let mut tally = self.mutator.tally.lock();
        tally.outside_buffer += self.allocation_cursor.load(Relaxed) - tally.buffer_start;
        tally.buffer_start = buffer.start;
        self.prefetch_distance.store(distance_to_next(self.allocation_limit.load(Relaxed), &buffer), Relaxed);
        self.allocation_cursor.store(buffer.start, Relaxed);
        self.allocation_limit.store(buffer.end, Relaxed);
    }

    pub(super) fn count_allocation(&self, size: usize) {
        self.mutator.tally.lock().outside_buffer += size;
    }

    pub(super) fn close_tally(&self) {
        self.replace_buffer(0..0);
        BY_ENDED_THREADS.fetch_add(std::mem::take(&mut self.mutator.tally.lock().outside_buffer) as u64, Relaxed);
    }

    /// The bytes of all objects that the thread has made.
    pub fn allocated_bytes(&self) -> u64 {
        let tally = self.mutator.tally.lock();
        (tally.outside_buffer + self.allocation_cursor.load(Relaxed) - tally.buffer_start) as u64
    }
}

/// What the `living` threads and all that have ended have allocated. It never goes down, although a thread that is ending
/// may be missed.
pub(crate) fn allocated_by(living: &[Arc<SharedThread>]) -> u64 {
    static HIGHEST: AtomicU64 = AtomicU64::new(0);
    let total = BY_ENDED_THREADS.load(Relaxed) + living.iter().map(|thread| thread.allocated_bytes()).sum::<u64>();
    HIGHEST.fetch_max(total, Relaxed).max(total)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_of_blocks_is_prefetched() {
        assert_eq!(distance_to_next(0x10_0000, &(0x10_0018..0x10_8000)), 0x8000);
        assert_eq!(distance_to_next(0x10_0000, &(0x10_8018..0x11_0000)), 0);
        assert_eq!(distance_to_next(0x10_0000, &(0..0)), 0);
        assert_eq!(distance_to_next(0, &(0x10_0018..0x10_8000)), 0);
    }
}
