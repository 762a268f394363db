//! Atomic access to 16 aligned bytes. Intel and AMD promise it of `vmovdqa` on every processor with AVX.

use std::arch::asm;
use std::arch::x86_64::{__m128i, cmpxchg16b};
use std::sync::atomic::Ordering::SeqCst;

/// # Safety
/// As for [`update`].
#[inline]
pub unsafe fn load(place: *const u128) -> u128 {
    let pair: __m128i;
    // SAFETY: the caller's contract.
    unsafe { asm!("vmovdqa {}, [{}]", out(xmm_reg) pair, in(reg) place, options(nostack, preserves_flags)) };
    // SAFETY: both types are 16 plain bytes.
    unsafe { std::mem::transmute::<__m128i, u128>(pair) }
}

/// Replaces the pair if `update` gives a new one, and returns what it was.
///
/// # Safety
/// The processor must have AVX, and the place must be a pair's.
#[target_feature(enable = "avx,cmpxchg16b")]
pub unsafe fn update(place: *mut u128, update: impl Fn(u128) -> Option<u128>) -> u128 {
    loop {
        // SAFETY: the caller's contract.
        let seen = unsafe { load(place) };
        // SAFETY: the caller's contract.
        if update(seen).is_none_or(|new| unsafe { cmpxchg16b(place, seen, new, SeqCst, SeqCst) } == seen) {
            return seen;
        }
    }
}

/// Copies pairs one at a time. The ranges may overlap.
///
/// # Safety
/// As for [`update`], with `count` pairs at both places.
#[inline]
pub unsafe fn copy(from: *const u128, to: *mut u128, count: usize) {
    // SAFETY: the caller's contract.
    let copy = |index: usize| unsafe {
        asm!(
            "vmovdqa {pair}, [{}]", "vmovdqa [{}], {pair}",
            in(reg) from.add(index), in(reg) to.add(index), pair = out(xmm_reg) _, options(nostack, preserves_flags),
        )
    };
    if to.cast_const() < from { (0..count).for_each(copy) } else { (0..count).rev().for_each(copy) }
}
