//! The *window*: 2 GiB of address space with all code and metadata in it.
//!
//! Metadata is named by its *offset* in the window, which fits a signed 32-bit immediate. The window starts at a multiple of
//! [`ALIGNMENT`], so the low half of an address is its offset. It starts at 0 where that is free, and then offsets are addresses.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

pub const ALIGNMENT: usize = 1 << u32::BITS;

/// A header has room for the index of any offset in here.
pub const HUBS: Range<u32> = 0x0100_0000..0x1000_0000;
pub const CODE: Range<u32> = 0x1000_0000..0x3000_0000;
/// Method cells, link records, profiles and root cells. Native code gets memory in the second gigabyte with `MAP_32BIT`, so
/// the space that may lie there is the one that can step over it.
pub const METADATA: Range<u32> = 0x3000_0000..0x8000_0000;

const _: () = assert!(HUBS.start >= super::NULL_GUARD_SIZE);

static BASE: AtomicUsize = AtomicUsize::new(0);

/// For the VM, before it puts anything in the window.
pub fn set_base(base: usize) {
    assert!(base.is_multiple_of(ALIGNMENT));
    BASE.store(base, Relaxed);
}

#[inline(always)]
pub fn base() -> usize {
    BASE.load(Relaxed)
}

/// The address at an offset in the window.
#[inline(always)]
pub fn address(offset: u32) -> usize {
    base() + offset as usize
}
