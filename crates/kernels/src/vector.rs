//! The few vector operations that the kernels need, and the loop that all searches share.

pub(crate) trait Vector: Copy {
    const BYTES: usize;

    /// # Safety
    /// `BYTES` bytes must be readable there.
    unsafe fn read(address: *const u8) -> Self;
    /// # Safety
    /// `BYTES` bytes must be writable there.
    unsafe fn write(self, address: *mut u8);
    fn repeat(pattern: u64) -> Self;
    fn and(self, other: Self) -> Self;
    /// All ones in the lanes, of `UNIT` bytes, that are equal.
    fn equal<const UNIT: usize>(self, other: Self) -> Self;
    /// The top bit of each byte.
    fn signs(self) -> u32;

    #[inline(always)]
    fn at(bytes: &[u8], offset: usize) -> Self {
        // SAFETY: the slice has been checked to be that long.
        unsafe { Self::read(bytes[offset..offset + Self::BYTES].as_ptr()) }
    }

    /// A bit for each byte whose top bit is clear.
    #[inline(always)]
    fn clear_signs(self) -> u32 {
        self.signs() ^ (u32::MAX >> (32 - Self::BYTES))
    }
}

/// Calls a method with `$size` and the widest vector, up to `$widest`, that fits in it; for no bytes gives `$empty`.
/// With a last step that overlaps the one before, short inputs take two steps and no loop over single elements.
macro_rules! with_fitting_vector {
    ($widest:ty, $size:expr, $empty:expr, $job:ident.$method:ident) => {
        with_fitting_vector!(@ $size, $empty, $method, $job, $widest, $crate::arch::Narrow<16>, $crate::arch::Narrow<8>, $crate::arch::Narrow<4>, $crate::arch::Narrow<2>, $crate::arch::Narrow<1>)
    };
    (@ $size:expr, $empty:expr, $method:ident, $job:ident, $($vector:ty),+) => {
        $(if $size >= <$vector>::BYTES { $job.$method::<$vector>($size) } else)+ { $empty }
    };
}
pub(crate) use with_fitting_vector;

/// A question about the bytes at some offset.
pub(crate) trait Probe: Sized {
    /// A bit for each of the vector's bytes, set where the answer is yes.
    fn hits<V: Vector>(&self, offset: usize) -> u32;

    /// The first offset below `size` with a hit.
    #[inline(always)]
    fn first_hit<V: Vector>(&self, size: usize) -> Option<usize> {
        with_fitting_vector!(V, size, None, self.scan)
    }

    /// The same if the vector fits.
    #[inline(always)]
    fn scan<V: Vector>(&self, size: usize) -> Option<usize> {
        let (mut offset, last) = (0, size - V::BYTES);
        while offset < last {
            match self.hits::<V>(offset) {
                0 => offset += V::BYTES,
                hits => return Some(offset + hits.trailing_zeros() as usize),
            }
        }
        let hits = self.hits::<V>(last);
        (hits != 0).then_some(last + hits.trailing_zeros() as usize)
    }
}
