//! Memory from the system.

use std::io;
use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64};

/// The smallest and the largest page of any supported system.
const SMALLEST_PAGE_SIZE: usize = 4 << 10;
const LARGEST_PAGE_SIZE: usize = 64 << 10;
const DATA: i32 = libc::PROT_READ | libc::PROT_WRITE;

pub fn page_size() -> usize {
    // SAFETY: the call only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// Address space that reads as zeros at first, and takes memory only where it is touched.
pub struct Mapping {
    start: usize,
    size: usize,
}

impl Mapping {
    /// Writable, at any address.
    pub fn anywhere(size: usize) -> io::Result<Self> {
        // Where the system gives huge pages unasked, a table that is touched here and there would fill them.
        Self::map(0, size, DATA, 0).inspect(|mapping| Self::avoid_huge_pages(mapping.start..mapping.end()))
    }

    /// The same at a given place, and for code if it `is_executable`. Fails with `AlreadyExists` if something else lies there.
    pub fn at(range: Range<usize>, is_executable: bool) -> io::Result<Self> {
        let protection = if is_executable { DATA | libc::PROT_EXEC } else { DATA };
        Self::map(range.start, range.len(), protection, libc::MAP_FIXED_NOREPLACE)
    }

    /// At a given place, and unusable until it is committed.
    pub fn reserve_at(range: Range<usize>) -> io::Result<Self> {
        Self::map(range.start, range.len(), libc::PROT_NONE, libc::MAP_FIXED_NOREPLACE)
    }

    /// The same at any multiple of `alignment`.
    pub fn reserve_aligned(size: usize, alignment: usize) -> io::Result<Self> {
        loop {
            let start = Self::map(0, size + alignment, libc::PROT_NONE, 0)?.start.next_multiple_of(alignment);
            match Self::reserve_at(start..start + size) {
                // Another thread has taken the place since it was found.
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                outcome => return outcome,
            }
        }
    }

    fn map(address: usize, size: usize, protection: i32, placement: i32) -> io::Result<Self> {
        debug_assert!(address.is_multiple_of(LARGEST_PAGE_SIZE), "{address:#x} starts a page on every system");
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | placement;
        // SAFETY: an anonymous mapping that never replaces another one cannot affect memory in use.
        let start = unsafe { libc::mmap(address as *mut _, size, protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self { start: start as usize, size })
        }
    }

    pub fn start(&self) -> usize {
        self.start
    }

    pub fn end(&self) -> usize {
        self.start + self.size
    }

    fn assert_contains(&self, range: &Range<usize>) {
        assert!(self.start <= range.start && range.end <= self.end(), "{range:x?} is outside the mapping");
    }

    /// Makes whole pages writable. From now on they count against the process's limit on data.
    pub fn commit(&self, pages: Range<usize>) -> io::Result<()> {
        self.allow(pages, DATA)
    }

    /// The same for code.
    pub fn commit_executable(&self, pages: Range<usize>) -> io::Result<()> {
        self.allow(pages, DATA | libc::PROT_EXEC)
    }

    fn allow(&self, pages: Range<usize>, protection: i32) -> io::Result<()> {
        self.assert_contains(&pages);
        debug_assert!(pages.start.is_multiple_of(LARGEST_PAGE_SIZE), "{pages:x?} starts a page on every system");
        // SAFETY: the pages are this mapping's, and they only gain rights.
        let status = unsafe { libc::mprotect(pages.start as *mut _, pages.len(), protection) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    /// Lets the system have the memory of the pages that lie wholly inside the range. They read as zeros from now on.
    ///
    /// # Safety
    /// Nothing may need what they hold.
    pub(crate) unsafe fn discard(&self, range: Range<usize>) {
        self.assert_contains(&range);
        let pages = range.start.next_multiple_of(LARGEST_PAGE_SIZE)..range.end & !(LARGEST_PAGE_SIZE - 1);
        if !pages.is_empty() {
            // SAFETY: the caller's contract.
            unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) };
        }
    }

    /// Takes the page faults of a range, which may be any, in advance. Older systems ignore that.
    pub(crate) fn populate(pages: Range<usize>) {
        // SAFETY: the advice changes the contents of no page, and fails where there is none.
        unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_POPULATE_WRITE) };
    }

    /// Asks for huge pages wherever the range, which may be any, is not touched yet. Each saves 511 faults, and entries of
    /// the TLB. But where a page has 16 or 64 kB, a huge one has 32 or 512 MB, which is too much to fill at one touch.
    pub fn prefer_huge_pages(range: Range<usize>) {
        let is_worthwhile = page_size() == SMALLEST_PAGE_SIZE;
        Self::advise_page_size(range, if is_worthwhile { libc::MADV_HUGEPAGE } else { libc::MADV_NOHUGEPAGE });
    }

    /// The opposite, for memory of which little is used.
    pub fn avoid_huge_pages(range: Range<usize>) {
        Self::advise_page_size(range, libc::MADV_NOHUGEPAGE);
    }

    fn advise_page_size(range: Range<usize>, advice: i32) {
        let start = range.start & !(page_size() - 1);
        // SAFETY: the advice changes the contents of no page, and fails where there is none.
        unsafe { libc::madvise(start as *mut _, range.end - start, advice) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and its users keep the value as long as any pointer into it.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

/// # Safety
/// Zero bytes must be a value of the type, and it must tolerate becoming that value at any time.
pub(crate) unsafe trait Cell {}

macro_rules! cells {
    // SAFETY: these are atomic, and 0 is valid for each.
    ($($type:ty),*) => {$(unsafe impl Cell for $type {})*};
}

cells!(AtomicBool, AtomicU8, AtomicU16, AtomicU32, AtomicU64);

/// A side table: a slice that starts as zeros, and costs nothing where it is not used.
pub(crate) struct Table<T> {
    mapping: Mapping,
    length: usize,
    cells: PhantomData<T>,
}

impl<T: Cell> Table<T> {
    pub fn new(length: usize) -> io::Result<Self> {
        Ok(Self { mapping: Mapping::anywhere(length * size_of::<T>())?, length, cells: PhantomData })
    }

    /// Gives back the memory of these entries, but for those near the ends. They become 0.
    pub fn discard(&self, entries: Range<usize>) {
        let cells = self[entries].as_ptr_range();
        // SAFETY: a `Cell` may become 0.
        unsafe { self.mapping.discard(cells.start.addr()..cells.end.addr()) };
    }
}

impl<T: Cell> Deref for Table<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: the mapping is aligned, has this many values, and zeros are valid ones.
        unsafe { std::slice::from_raw_parts(self.mapping.start as *const T, self.length) }
    }
}
