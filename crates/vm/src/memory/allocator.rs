//! The allocator of Rust's heap.
//!
//! The compiler makes and drops many small tables, and with glibc's allocator that took over a quarter of its time. mimalloc is
//! quick because each thread has pages of its own, which would double the memory of a thread that mostly waits. So a thread
//! starts with glibc's allocator, and changes over once it has been busy. Only a compiler thread does so for large blocks too, as
//! mimalloc sets aside up to 4 MB for each size of those.

use super::HUGE_PAGE_SIZE;
use longship_gc::Mapping;
use mimalloc::{MiMalloc, sys};
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

const ALLOCATIONS_UNTIL_BUSY: u32 = 2000;
const LARGEST_SMALL_BLOCK: usize = 4 << 10;

thread_local! {
    static ALLOCATIONS: Cell<u32> = const { Cell::new(0) };
    static LARGEST_BLOCK: Cell<usize> = const { Cell::new(LARGEST_SMALL_BLOCK) };
}

pub struct Allocator;

#[inline(always)]
fn is_for_mimalloc(size: usize) -> bool {
    let count = ALLOCATIONS.get();
    if count < ALLOCATIONS_UNTIL_BUSY {
        ALLOCATIONS.set(count + 1);
    }
    count == ALLOCATIONS_UNTIL_BUSY && size <= LARGEST_BLOCK.get()
}

// SAFETY: each call goes to one of two allocators with its own arguments, and a block goes back to the one that has made it.
// mimalloc can tell its own blocks from any other address.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        unsafe { if is_for_mimalloc(layout.size()) { MiMalloc.alloc(layout) } else { System.alloc(layout) } }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract.
        unsafe {
            if is_for_mimalloc(layout.size()) { MiMalloc.alloc_zeroed(layout) } else { System.alloc_zeroed(layout) }
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe {
            if !sys::mi_cfree(block.cast()) {
                System.dealloc(block, layout);
            }
        }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller's contract, by which the new size is valid with the old alignment.
        unsafe {
            if !sys::mi_any_heap_contains(block.cast()) {
                return System.realloc(block, layout, size);
            }
            if size <= LARGEST_BLOCK.get() {
                return MiMalloc.realloc(block, layout, size);
            }
            let moved = System.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                MiMalloc.dealloc(block, layout);
            }
            moved
        }
    }
}

/// For a thread that is going to allocate a lot.
pub fn expect_many_allocations() {
    ALLOCATIONS.set(ALLOCATIONS_UNTIL_BUSY);
}

/// For a thread that is also going to make and drop large tables.
pub(crate) fn expect_large_allocations() {
    expect_many_allocations();
    LARGEST_BLOCK.set(usize::MAX);
}

/// What mimalloc hands out first is packed tightly, and worth huge pages. Later it leaves gaps, which those would fill with memory.
/// This comes before the Java heap is mapped, whose own advice then counts if it lies nearby.
pub(crate) fn prepare_for_boot() {
    const BOOT_ALLOCATIONS: usize = 24 << 20;
    const FIRST_ARENA: usize = 1 << 30;
    expect_many_allocations();
    let start = std::ptr::from_ref::<u64>(std::hint::black_box(&*Box::new(0))).addr() & !(HUGE_PAGE_SIZE - 1);
    Mapping::avoid_huge_pages(start + BOOT_ALLOCATIONS..start + FIRST_ARENA);
    Mapping::prefer_huge_pages(start..start + BOOT_ALLOCATIONS);
}

/// Returns the pages that this thread has freed to the system. mimalloc by itself does that only as a thread goes on allocating.
pub(crate) fn give_back_free_memory() {
    mimalloc::collect(true);
}
