//! Atomic access to 16 aligned bytes. Arm promises it of `ldp` and `stp` on a processor with LSE2.

use std::arch::asm;

/// # Safety
/// As for [`update`].
#[inline]
pub unsafe fn load(place: *const u128) -> u128 {
    let (low, high): (u64, u64);
    // SAFETY: the caller's contract.
    unsafe { asm!("ldp {}, {}, [{}]", out(reg) low, out(reg) high, in(reg) place, options(nostack, preserves_flags)) };
    u128::from(high) << 64 | u128::from(low)
}

/// Replaces the pair if `update` gives a new one, and returns what it was.
///
/// # Safety
/// The processor must have atomic pairs, and the place must be a pair's.
#[target_feature(enable = "lse")]
pub unsafe fn update(place: *mut u128, update: impl Fn(u128) -> Option<u128>) -> u128 {
    loop {
        // SAFETY: the caller's contract.
        let seen = unsafe { load(place) };
        let Some(new) = update(seen) else { return seen };
        let (mut low, mut high) = (seen as u64, (seen >> 64) as u64);
        // SAFETY: the caller's contract.
        unsafe {
            asm!(
                "caspal x0, x1, x2, x3, [{}]",
                in(reg) place,
                inout("x0") low, inout("x1") high, in("x2") new as u64, in("x3") (new >> 64) as u64,
                options(nostack, preserves_flags),
            );
        }
        if u128::from(high) << 64 | u128::from(low) == seen {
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
            "ldp {low}, {high}, [{}]", "stp {low}, {high}, [{}]",
            in(reg) from.add(index), in(reg) to.add(index), low = out(reg) _, high = out(reg) _,
            options(nostack, preserves_flags),
        )
    };
    if to.cast_const() < from { (0..count).for_each(copy) } else { (0..count).rev().for_each(copy) }
}
