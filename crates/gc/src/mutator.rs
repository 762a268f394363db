//! The collector's part of a thread: its allocation buffer (TLAB) and the buffer of its write barrier.

use crate::regions::{MAX_ORDINARY_SIZE, REGION_SIZE};
use crate::{KIB, Object};
use longship_abi::{object, thread};
use parking_lot::Mutex;
use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A thread's buffers double in size from this up to a region, and halve at each collection.
const SMALLEST_BUFFER: usize = 2 * KIB;
/// A buffer is zeroed in steps of this size, so that its objects are still in the cache when they are made.
const ZEROING_STEP: usize = 32 * KIB;
const LOG_CAPACITY: usize = 256;

/// Generated code uses the first fields, at the offsets of `abi::thread`. Only the thread itself changes anything here, or
/// whoever has stopped it.
#[repr(C)]
pub struct Mutator {
    cursor: AtomicUsize,
    limit: AtomicUsize,
    prefetch_distance: AtomicUsize,
    log_cursor: AtomicUsize,
    log_limit: AtomicUsize,
    rest: Box<Rest>,
}

const _: () = {
    let start = thread::MUTATOR as usize;
    assert!(start + offset_of!(Mutator, cursor) == thread::ALLOCATION_CURSOR as usize);
    assert!(start + offset_of!(Mutator, limit) == thread::ALLOCATION_LIMIT as usize);
    assert!(start + offset_of!(Mutator, prefetch_distance) == thread::PREFETCH_DISTANCE as usize);
    assert!(start + offset_of!(Mutator, log_cursor) == thread::LOG_CURSOR as usize);
    assert!(start + offset_of!(Mutator, log_limit) == thread::LOG_LIMIT as usize);
    assert!(object::MAX_INLINE_SIZE as usize <= MAX_ORDINARY_SIZE);
};

struct Rest {
    /// Where the buffer ends. It is zeroed only up to `limit`.
    end: AtomicUsize,
    next_size: AtomicUsize,
    tally: Mutex<Tally>,
    log: [AtomicUsize; LOG_CAPACITY],
}

/// Generated code counts nothing: what it has taken from the current buffer is how far the cursor has moved.
#[derive(Default)]
struct Tally {
    outside_buffer: usize,
    buffer_start: usize,
}

impl Default for Mutator {
    fn default() -> Self {
        let rest = Box::new(Rest {
            end: AtomicUsize::new(0),
            next_size: AtomicUsize::new(SMALLEST_BUFFER),
            tally: Mutex::default(),
            log: [const { AtomicUsize::new(0) }; LOG_CAPACITY],
        });
        let log = rest.log.as_ptr_range();
        Self {
            cursor: AtomicUsize::new(0),
            limit: AtomicUsize::new(0),
            prefetch_distance: AtomicUsize::new(0),
            log_cursor: AtomicUsize::new(log.start.addr()),
            log_limit: AtomicUsize::new(log.end.addr()),
            rest,
        }
    }
}

/// # Safety
/// The range must be writable, and the caller's alone.
pub(crate) unsafe fn zero(range: Range<usize>) {
    // SAFETY: the caller's contract.
    unsafe { (range.start as *mut u8).write_bytes(0, range.len()) };
}

impl Mutator {
    /// Takes zeroed memory from the buffer, if it fits. `size` is a multiple of the heap's alignment.
    #[inline]
    pub fn bump(&self, size: usize) -> Option<usize> {
        let start = self.cursor.load(Relaxed);
        let end = start + size;
        if size > MAX_ORDINARY_SIZE || end > self.limit.load(Relaxed) && !self.zero_up_to(end) {
            return None;
        }
        self.cursor.store(end, Relaxed);
        Some(start)
    }

    /// Has generated code ask again once it has taken so many bytes, if it would not sooner.
    pub fn end_zeroed_part_after(&self, bytes: usize) {
        self.limit.store(self.limit.load(Relaxed).min(self.cursor.load(Relaxed).saturating_add(bytes)), Relaxed);
    }

    /// Returns false if the buffer ends before the address.
    fn zero_up_to(&self, address: usize) -> bool {
        let (limit, end) = (self.limit.load(Relaxed), self.rest.end.load(Relaxed));
        if address > end {
            return false;
        }
        let new_limit = address.next_multiple_of(ZEROING_STEP).min(end);
        // SAFETY: that part of the buffer has no object yet.
        unsafe { zero(limit..new_limit) };
        self.limit.store(new_limit, Relaxed);
        true
    }

    /// The size of the buffer to ask for when an object does not fit. `None` if too much of this one would be lost.
    pub(crate) fn next_buffer_size(&self) -> Option<usize> {
        let size = self.rest.next_size.load(Relaxed);
        (self.rest.end.load(Relaxed) - self.cursor.load(Relaxed) <= size / 32).then_some(size)
    }

    /// # Safety
    /// The range must be memory of eden that has been given to this thread alone.
    pub(crate) unsafe fn install_buffer(&self, buffer: Range<usize>) {
        let size = self.rest.next_size.load(Relaxed);
        self.rest.next_size.store((size * 2).min(REGION_SIZE), Relaxed);
        // What follows a small buffer is probably another thread's, which a prefetch would only disturb.
        self.prefetch_distance.store(if size > 2 * ZEROING_STEP { ZEROING_STEP } else { 0 }, Relaxed);
        self.replace_buffer(buffer);
    }

    pub(crate) fn retire_buffer(&self) {
        self.rest.next_size.store((self.rest.next_size.load(Relaxed) / 2).max(SMALLEST_BUFFER), Relaxed);
        self.replace_buffer(0..0);
    }

    fn replace_buffer(&self, buffer: Range<usize>) {
        let mut tally = self.rest.tally.lock();
        tally.outside_buffer += self.cursor.load(Relaxed) - tally.buffer_start;
        tally.buffer_start = buffer.start;
        self.cursor.store(buffer.start, Relaxed);
        self.limit.store(buffer.start, Relaxed);
        self.rest.end.store(buffer.end, Relaxed);
    }

    pub(crate) fn count_outside_buffer(&self, size: usize) {
        self.rest.tally.lock().outside_buffer += size;
    }

    /// The bytes of all objects that the thread has made.
    pub fn allocated_bytes(&self) -> u64 {
        let tally = self.rest.tally.lock();
        (tally.outside_buffer + self.cursor.load(Relaxed) - tally.buffer_start) as u64
    }

    /// The same, after which it counts from 0 again. The thread must have retired its buffer.
    pub fn take_allocated_bytes(&self) -> u64 {
        std::mem::take(&mut self.rest.tally.lock().outside_buffer) as u64
    }

    fn log_length(&self) -> usize {
        (self.log_cursor.load(Relaxed) - self.rest.log.as_ptr().addr()) / size_of::<usize>()
    }

    pub(crate) fn is_log_full(&self) -> bool {
        self.log_cursor.load(Relaxed) == self.log_limit.load(Relaxed)
    }

    pub(crate) fn log(&self, object: Object) {
        self.rest.log[self.log_length()].store(object.address(), Relaxed);
        self.log_cursor.store(self.log_cursor.load(Relaxed) + size_of::<usize>(), Relaxed);
    }

    pub(crate) fn move_log_to(&self, logged: &mut Vec<Object>) {
        // SAFETY: the barrier has logged objects, and every collection empties the buffer before anything moves.
        logged.extend(
            self.rest.log[..self.log_length()].iter().map(|it| unsafe { Object::at_unchecked(it.load(Relaxed)) }),
        );
        self.log_cursor.store(self.rest.log.as_ptr().addr(), Relaxed);
    }
}
