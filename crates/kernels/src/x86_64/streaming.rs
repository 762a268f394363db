//! Copies that are too large for the cache.

use super::Narrow;
use crate::vector::Vector;
use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

/// From this size on a copy would only push everything else out of the cache.
pub(crate) const MIN_STREAMED_SIZE: usize = 3 << 20;

/// Copies with stores that go past the cache, and so do not read the target first.
///
/// # Safety
/// Both ranges must be accessible and apart, and have at least a vector.
#[cold]
#[inline(never)]
pub(crate) unsafe extern "C" fn stream(source: *const u8, target: *mut u8, size: usize) {
    const BYTES: usize = size_of::<__m128i>();
    // SAFETY: no offset is above the last vector's, and the streamed stores are aligned.
    unsafe {
        for offset in (target.align_offset(BYTES)..size - BYTES).step_by(BYTES) {
            _mm_stream_si128(target.add(offset).cast(), _mm_loadu_si128(source.add(offset).cast()));
        }
        _mm_sfence();
        for offset in [0, size - BYTES] {
            Narrow::<BYTES>::read(source.add(offset)).write(target.add(offset));
        }
    }
}
