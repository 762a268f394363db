//! Atomic access to 16 aligned bytes. Intel and AMD promise it of `vmovdqa` on every processor with AVX.

use std::arch::asm;
use std::arch::x86_64::{__m128i, cmpxchg16b};
use std::sync::atomic::Ordering::SeqCst;

#[target_feature(enable = "avx")]
unsafe fn load(place: *const u128) -> __m128i {
    let pair;
    // SAFETY: the caller's contract.
    unsafe { asm!("vmovdqa {}, [{}]", out(xmm_reg) pair, in(reg) place, options(nostack, preserves_flags)) };
    pair
}

/// Replaces the pair if `update` gives a new one, and returns what it was.
///
/// # Safety
/// The processor must have AVX, and the place must be a pair's.
#[target_feature(enable = "avx,cmpxchg16b")]
pub(super) unsafe fn update(place: *mut u128, update: impl Fn(u128) -> Option<u128>) -> u128 {
    loop {
        // SAFETY: the caller's contract, and both types are 16 plain bytes.
        let seen = unsafe { std::mem::transmute::<__m128i, u128>(load(place)) };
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
#[target_feature(enable = "avx")]
pub(crate) unsafe fn copy(from: *const u128, to: *mut u128, count: usize) {
    for step in 0..count {
        let index = if to.cast_const() < from { step } else { count - 1 - step };
        // SAFETY: the caller's contract.
        unsafe {
            let (pair, place) = (load(from.add(index)), to.add(index));
            asm!("vmovdqa [{}], {}", in(reg) place, in(xmm_reg) pair, options(nostack, preserves_flags));
        }
    }
}
