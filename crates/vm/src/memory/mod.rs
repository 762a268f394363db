//! Memory outside the Java heap. All that generated code names lies at fixed addresses below 2 GiB.

pub(crate) mod metadata;
mod region;

pub(crate) use longship_x64::cpu::prefetch;
pub(crate) use region::{Region, give_back};

use longship_abi::NULL_GUARD_SIZE;
use region::prefer_huge_pages;
use std::ops::Range;

/// Hubs: a header has room for the index of any address in here.
pub(crate) const HUB_SPACE: Range<usize> = 0x0100_0000..0x1000_0000;
/// Method cells, link records, profiles and root cells.
pub(crate) const METADATA_SPACE: Range<usize> = 0x1000_0000..0x6000_0000;
pub(crate) const CODE_SPACE: Range<usize> = 0x6000_0000..0x8000_0000;

const _: () = assert!(HUB_SPACE.start >= NULL_GUARD_SIZE as usize);

/// Page faults are a third of the time that booting takes. Code and metadata are packed tightly, and so is what the allocator
/// hands out first; later it leaves gaps, which huge pages would fill with memory.
pub(crate) fn prepare_for_boot(first_allocation: usize) {
    const BOOT_ALLOCATIONS: usize = 24 << 20;
    prefer_huge_pages(CODE_SPACE);
    prefer_huge_pages(METADATA_SPACE);
    prefer_huge_pages(first_allocation..first_allocation + BOOT_ALLOCATIONS);
}
