//! Bump allocation of metadata in the window.

use super::window::Part;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

/// A part of the window from which arenas take chunks.
pub(crate) struct Space {
    memory: Part,
    top: Mutex<usize>,
    /// The starts of the chunks that arenas have given back, by size. They are zeroed.
    free: Mutex<FxHashMap<usize, Vec<usize>>>,
    used: AtomicUsize,
}

impl Space {
    const CHUNK_ALIGNMENT: usize = 64;

    pub fn reserve(name: &'static str, offsets: Range<u32>) -> io::Result<Self> {
        let memory = Part::new(name, offsets, false)?;
        let top = Mutex::new(memory.range().start);
        Ok(Self { memory, top, free: Mutex::default(), used: AtomicUsize::new(0) })
    }

    /// Whether `address` can be read.
    pub fn contains(&self, address: usize) -> bool {
        self.memory.mapped().contains(&address)
    }

    pub fn used(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    /// Whether what is left must be kept for the classes that there are.
    pub fn is_short(&self) -> bool {
        self.used() > self.memory.range().len() / 16 * 15
    }

    /// Chunks come in four sizes for each power of two, so that one which is given back soon fits another request.
    fn take(&self, size: usize) -> Range<usize> {
        let size = size.next_multiple_of((size.next_power_of_two() / 8).max(Self::CHUNK_ALIGNMENT));
        self.used.fetch_add(size, Ordering::Relaxed);
        if let Some(start) = self.free.lock().get_mut(&size).and_then(Vec::pop) {
            return start..start + size;
        }
        let mut top = self.top.lock();
        let start = self.memory.map_from(*top, size);
        *top = start + size;
        start..*top
    }
}

/// The metadata of one owner, such as a class loader. Values in it never move, and are dropped with it. They are lent as
/// `&'static`, so an arena may be dropped only once nothing can reach them.
pub(crate) struct Arena {
    space: &'static Space,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    free: Range<usize>,
    chunk_size: usize,
    chunks: Vec<Range<usize>>,
    to_drop: Vec<Values>,
}

/// A slice whose type has been erased.
struct Values {
    start: usize,
    count: usize,
    drop: unsafe fn(usize, usize),
}

/// # Safety
/// There must be `count` values of type `T` at `start`, which nothing uses again.
unsafe fn drop_values<T>(start: usize, count: usize) {
    // SAFETY: the caller's contract.
    unsafe { std::ptr::slice_from_raw_parts_mut(start as *mut T, count).drop_in_place() }
}

impl Drop for Arena {
    fn drop(&mut self) {
        let State { chunks, to_drop, .. } = std::mem::take(self.state.get_mut());
        // SAFETY: `put_all` has written these values, and whoever drops the arena has seen that they are out of reach.
        to_drop.into_iter().rev().for_each(|values| unsafe { (values.drop)(values.start, values.count) });
        for chunk in chunks {
            // SAFETY: the chunk is this arena's own.
            unsafe { (chunk.start as *mut u8).write_bytes(0, chunk.len()) };
            self.space.used.fetch_sub(chunk.len(), Ordering::Relaxed);
            self.space.free.lock().entry(chunk.len()).or_default().push(chunk.start);
        }
    }
}

impl Arena {
    /// Chunks double from the first size to the last, so that a loader with one class stays small.
    const CHUNK_SIZES: Range<usize> = 256..64 << 10;

    pub fn new(space: &'static Space) -> Self {
        Self { space, state: Mutex::new(State { chunk_size: Self::CHUNK_SIZES.start, ..State::default() }) }
    }

    /// The address of `size` zeroed bytes that nothing else uses.
    pub fn reserve(&self, size: usize, alignment: usize) -> usize {
        assert!(alignment <= Space::CHUNK_ALIGNMENT);
        let State { free, chunk_size, chunks, .. } = &mut *self.state.lock();
        let mut start = free.start.next_multiple_of(alignment);
        if start == 0 || start + size > free.end {
            let chunk = self.space.take(size.max(*chunk_size));
            chunks.push(chunk.clone());
            if size >= *chunk_size {
                return chunk.start;
            }
            *free = chunk;
            *chunk_size = (*chunk_size * 2).min(Self::CHUNK_SIZES.end);
            start = free.start;
        }
        free.start = start + size;
        start
    }

    pub fn put<T: Send>(&self, value: T) -> &'static T {
        &self.put_all(std::iter::once(value))[0]
    }

    pub fn put_all<T: Send>(&self, values: impl ExactSizeIterator<Item = T>) -> &'static [T] {
        let capacity = values.len();
        let start = self.reserve(capacity * size_of::<T>(), align_of::<T>()) as *mut T;
        let mut written = 0;
        for value in values.take(capacity) {
            // SAFETY: the reservation is aligned, unshared and has room for `capacity` values.
            unsafe { start.add(written).write(value) };
            written += 1;
        }
        if std::mem::needs_drop::<T>() && written > 0 {
            self.state.lock().to_drop.push(Values { start: start.addr(), count: written, drop: drop_values::<T> });
        }
        // SAFETY: exactly these values were written, and the space is never unmapped.
        unsafe { std::slice::from_raw_parts(start, written) }
    }

    /// Takes over bytes that generated code does not read.
    pub fn keep(&self, bytes: Vec<u8>) -> &'static [u8] {
        self.put(bytes).as_slice()
    }

    /// Zeroed bytes.
    pub fn bytes(&self, count: usize) -> &'static mut [u8] {
        // SAFETY: the reservation is unshared and never unmapped.
        unsafe { std::slice::from_raw_parts_mut(self.reserve(count, 1) as *mut u8, count) }
    }

    /// Zeroed words, aligned to 8 bytes.
    pub fn words(&self, count: usize) -> &'static [AtomicU32] {
        let start = self.reserve(count * size_of::<u32>(), 8);
        // SAFETY: the reservation is aligned, unshared and never unmapped, and zero is a valid word.
        unsafe { std::slice::from_raw_parts(start as *const AtomicU32, count) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::window;

    #[test]
    fn reservations_are_aligned_and_disjoint() {
        let space = Box::leak(Box::new(Space::reserve("test space", 0x1000_0000..0x1100_0000).unwrap()));
        let arena = Arena::new(space);
        let mut taken: Vec<Range<usize>> = Vec::new();
        for step in 0..500 {
            let (size, alignment) = (1 + step * 37 % 3000, 1 << (step % 7));
            let start = arena.reserve(size, alignment);
            assert_eq!(start % alignment, 0);
            assert!(taken.iter().all(|other| other.end <= start || start + size <= other.start));
            taken.push(start..start + size);
        }
    }

    #[test]
    fn a_space_steps_over_what_others_have_mapped() {
        let foreign = 0x1230_0000..0x1250_0000;
        let _mapping = longship_gc::Mapping::at(foreign.clone(), false).unwrap();
        let space = Space::reserve("test space", 0x1200_0000..0x1300_0000).unwrap();
        for chunk in (0..10).map(|_| space.take(1 << 20)) {
            assert!(chunk.end <= foreign.start || foreign.end <= chunk.start, "{chunk:x?}");
        }
    }

    #[test]
    fn a_dropped_arena_drops_its_values_and_gives_back_zeroed_memory() {
        let space = Box::leak(Box::new(Space::reserve("test space", 0x1100_0000..0x1200_0000).unwrap()));
        let (arena, shared) = (Arena::new(space), std::sync::Arc::new(()));
        let address = window::offset_of(arena.put(shared.clone()));
        drop(arena);
        assert_eq!(std::sync::Arc::strong_count(&shared), 1);
        let arena = Arena::new(space);
        let words = arena.words(2);
        assert_eq!((window::offset_of(words), words[0].load(Ordering::Relaxed)), (address, 0));
    }
}
