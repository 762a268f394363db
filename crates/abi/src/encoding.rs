//! Compressed references.

use std::ops::RangeInclusive;

/// How a reference in the heap stands for an address. It is chosen when the VM starts.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Encoding {
    /// One of [`Encoding::SHIFTS`].
    pub shift: u32,
    /// 0, or a multiple of [`Encoding::reach`], so that compressing need not subtract it. No object lies at the base itself.
    pub base: usize,
}

impl Encoding {
    pub const SHIFTS: RangeInclusive<u32> = 3..=5;

    /// Every object's address and size is a multiple of this.
    pub const fn alignment(self) -> u32 {
        1 << self.shift
    }

    /// The bytes that an object of this size takes.
    #[inline(always)]
    pub const fn align(self, size: usize) -> usize {
        let mask = self.alignment() as usize - 1;
        (size + mask) & !mask
    }

    /// How many bytes from the base on a reference can name.
    pub const fn reach(self) -> usize {
        1 << (u32::BITS + self.shift)
    }

    #[inline(always)]
    pub const fn compress(self, address: usize) -> u32 {
        (address >> self.shift) as u32
    }

    #[inline(always)]
    pub const fn decompress(self, reference: u32) -> usize {
        if reference == 0 { 0 } else { self.base | (reference as usize) << self.shift }
    }
}

impl Default for Encoding {
    fn default() -> Self {
        Self { shift: *Self::SHIFTS.start(), base: 0 }
    }
}
