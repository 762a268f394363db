//! Bump allocation of metadata at addresses that fit 31 bits.

use super::Region;
use parking_lot::Mutex;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

/// The address of something that an [`Arena`] holds.
pub(crate) fn low_address<T: ?Sized>(value: &T) -> u32 {
    u32::try_from(std::ptr::from_ref(value).addr()).expect("metadata lies in low memory")
}

/// One of the fixed spaces, from which arenas take chunks.
pub(crate) struct Space {
    name: &'static str,
    region: Region,
    top: AtomicUsize,
}

impl Space {
    const CHUNK_ALIGNMENT: usize = 64;

    pub fn reserve(name: &'static str, range: Range<usize>) -> io::Result<Self> {
        Ok(Self { name, top: AtomicUsize::new(range.start), region: Region::at(range)? })
    }

    /// Whether `address` is in the part that has been given out.
    pub fn contains(&self, address: usize) -> bool {
        (self.region.start()..self.top.load(Ordering::Relaxed).min(self.region.end())).contains(&address)
    }

    fn take(&self, size: usize) -> Range<usize> {
        let size = size.next_multiple_of(Self::CHUNK_ALIGNMENT);
        let start = self.top.fetch_add(size, Ordering::Relaxed);
        if start + size > self.region.end() {
            crate::fatal(format_args!("the {} is full", self.name));
        }
        start..start + size
    }
}

/// The metadata of one owner, such as a class loader. Values in it are never dropped or moved.
pub(crate) struct Arena {
    space: &'static Space,
    free: Mutex<(Range<usize>, usize)>,
}

impl Arena {
    /// Chunks double from the first size to the last, so that a loader with one class stays small.
    const CHUNK_SIZES: Range<usize> = 1 << 10..64 << 10;

    pub fn new(space: &'static Space) -> Self {
        Self { space, free: Mutex::new((0..0, Self::CHUNK_SIZES.start)) }
    }

    /// The address of `size` zeroed bytes that nothing else uses.
    pub fn reserve(&self, size: usize, alignment: usize) -> usize {
        assert!(alignment <= Space::CHUNK_ALIGNMENT);
        let (free, chunk_size) = &mut *self.free.lock();
        let mut start = free.start.next_multiple_of(alignment);
        if start == 0 || start + size > free.end {
            if size >= *chunk_size {
                return self.space.take(size).start;
            }
            *free = self.space.take(*chunk_size);
            *chunk_size = (*chunk_size * 2).min(Self::CHUNK_SIZES.end);
            start = free.start;
        }
        free.start = start + size;
        start
    }

    pub fn put<T>(&self, value: T) -> &'static T {
        &self.put_all(std::iter::once(value))[0]
    }

    pub fn put_all<T>(&self, values: impl ExactSizeIterator<Item = T>) -> &'static [T] {
        let capacity = values.len();
        let start = self.reserve(capacity * size_of::<T>(), align_of::<T>()) as *mut T;
        let mut written = 0;
        for value in values.take(capacity) {
            // SAFETY: the reservation is aligned, unshared and has room for `capacity` values.
            unsafe { start.add(written).write(value) };
            written += 1;
        }
        // SAFETY: exactly these values were written, and the space is never unmapped.
        unsafe { std::slice::from_raw_parts(start, written) }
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
}
