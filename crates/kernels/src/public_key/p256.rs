//! The field of the curve P-256, in the library's five limbs of 52 bits, the low one first.

use crate::Array;
use crate::hints::unrolled;
use std::hint::black_box;

const LIMBS: usize = 5;
const LIMB_BITS: u32 = 52;
const LIMB_MASK: u64 = (1 << LIMB_BITS) - 1;
/// 2^256 - 2^224 + 2^192 + 2^96 - 1.
const MODULUS: [u64; LIMBS] = [LIMB_MASK, (1 << 44) - 1, 0, 1 << 36, (1 << 48) - (1 << 16)];

/// `a * b / 2^260`, less than twice the modulus.
#[inline(always)]
fn montgomery_product(a: &[u64; LIMBS], b: &[u64; LIMBS]) -> [u64; LIMBS] {
    let times = |a: u64, b: u64| u128::from(a) * u128::from(b);
    // The modulus is -1 in its low limb, so the multiple of it that clears a column is that column's own limb.
    let mut limbs = [0; 2 * LIMBS];
    let mut sum = 0u128;
    unrolled!(for column in [0, 1, 2, 3, 4, 5, 6, 7, 8] {
        for index in column.saturating_sub(LIMBS - 1)..LIMBS.min(column + 1) {
            let other = column - index;
            sum += times(a[index], b[other]);
            // What the modulus's two low limbs carry and borrow cancels, which leaves 2^96.
            sum += times(limbs[index], [0, MODULUS[1] + 1, 0, MODULUS[3], MODULUS[4]][other]);
        }
        limbs[column] = sum as u64 & LIMB_MASK;
        sum >>= LIMB_BITS;
    });
    [limbs[5], limbs[6], limbs[7], limbs[8], sum as u64]
}

#[inline(always)]
fn subtract_modulus_if_possible(number: [u64; LIMBS]) -> [u64; LIMBS] {
    let mut difference = [0; LIMBS];
    let mut borrow = 0;
    for index in 0..LIMBS {
        let limb = number[index].wrapping_sub(MODULUS[index]).wrapping_add_signed(borrow);
        difference[index] = if index < LIMBS - 1 { limb & LIMB_MASK } else { limb };
        borrow = limb as i64 >> LIMB_BITS;
    }
    // The optimizer must not see that this is one of two values, or it might branch on it.
    let is_negative = black_box((borrow >> 63) as u64);
    std::array::from_fn(|index| (number[index] & is_negative) | (difference[index] & !is_negative))
}

#[inline(always)]
pub(crate) fn multiply(a: Array, b: Array, mut product: Array) -> Option<i32> {
    let result = subtract_modulus_if_possible(montgomery_product(a.first()?, b.first()?));
    *product.first_mut(&[])? = result;
    Some(0)
}
