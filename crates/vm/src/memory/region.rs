//! Reservations of address space.

use std::io;
use std::ops::Range;

const HUGE_PAGE_SIZE: usize = 2 << 20;

/// Zeroed, writable address space that takes memory only where it is touched.
pub(crate) struct Region {
    start: usize,
    size: usize,
}

impl Region {
    const DATA: i32 = libc::PROT_READ | libc::PROT_WRITE;

    pub fn anywhere(size: usize) -> io::Result<Self> {
        Self::map(0, size, Self::DATA, 0)
    }

    pub fn at(range: Range<usize>) -> io::Result<Self> {
        Self::map(range.start, range.len(), Self::DATA, libc::MAP_FIXED_NOREPLACE)
    }

    pub fn executable_at(range: Range<usize>) -> io::Result<Self> {
        Self::map(range.start, range.len(), Self::DATA | libc::PROT_EXEC, libc::MAP_FIXED_NOREPLACE)
    }

    fn map(address: usize, size: usize, protection: i32, placement: i32) -> io::Result<Self> {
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
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own, and its users keep the value as long as any pointer into it.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

/// Asks for huge pages where the range has memory that is not touched yet. Each saves 511 faults, and entries of the TLB.
pub(crate) fn prefer_huge_pages(range: Range<usize>) {
    let start = range.start & !(HUGE_PAGE_SIZE - 1);
    // SAFETY: the advice changes the contents of no page, and fails where there is none.
    unsafe { libc::madvise(start as *mut _, range.end - start, libc::MADV_HUGEPAGE) };
}

/// Lets the system have the memory of whole pages. They read as zeros from now on.
///
/// # Safety
/// The pages must be mapped, and nothing may need what they hold.
pub(crate) unsafe fn give_back(pages: Range<usize>) {
    // SAFETY: the caller's contract.
    unsafe { libc::madvise(pages.start as *mut _, pages.len(), libc::MADV_DONTNEED) };
}
