//! The field of X25519 and Ed25519, modulo 2^255 - 19.
//!
//! The library has ten signed limbs of 26 bits, the low one first. Here each two are one limb, which leaves a quarter of the products.

use crate::Array;
use crate::hints::unrolled;

const LIMBS: usize = 5;
const HALF_BITS: u32 = 26;
const LIMB_BITS: u32 = 2 * HALF_BITS;
/// What 2^260, the weight of a sixth limb, comes to.
const WRAP: i128 = 19 << 5;

#[inline(always)]
fn joined(halves: &[i64; 2 * LIMBS]) -> [i64; LIMBS] {
    let mut limbs = [0; LIMBS];
    for (limb, &[low, high]) in limbs.iter_mut().zip(halves.as_chunks().0) {
        *limb = low + (high << HALF_BITS);
    }
    limbs
}

/// The library expects each limb of a product to be about 2^25 at most, on either side of zero. So every limb is computed with half
/// its range added, which makes the carries round to the nearest.
#[inline(always)]
fn reduced(columns: [i128; 2 * LIMBS]) -> [i64; 2 * LIMBS] {
    const HALF_RANGE: i64 = 1 << (HALF_BITS - 1);
    const BIAS: i128 = (HALF_RANGE + (HALF_RANGE << HALF_BITS)) as i128;
    const LIMB_MASK: i64 = (1 << LIMB_BITS) - 1;
    let mut limbs = [0; LIMBS];
    let mut carry = 0;
    unrolled!(for index in [0, 1, 2, 3, 4] {
        carry += columns[index] + WRAP * columns[LIMBS + index] + BIAS;
        limbs[index] = carry as i64 & LIMB_MASK;
        carry >>= LIMB_BITS;
    });
    let lowest = i128::from(limbs[0]) + WRAP * i128::from(carry as i64);
    limbs[0] = lowest as i64 & LIMB_MASK;
    limbs[1] += (lowest >> LIMB_BITS) as i64;
    let mut halves = [0; 2 * LIMBS];
    for (pair, limb) in halves.as_chunks_mut().0.iter_mut().zip(limbs) {
        *pair = [(limb & ((1 << HALF_BITS) - 1)) - HALF_RANGE, (limb >> HALF_BITS) - HALF_RANGE];
    }
    halves
}

#[inline(always)]
pub(crate) fn multiply(a: Array, b: Array, mut product: Array) -> Option<i32> {
    let a = joined(a.first()?);
    let b = joined(b.first()?);
    let mut columns = [0; 2 * LIMBS];
    unrolled!(for row in [0, 1, 2, 3, 4] {
        for index in 0..LIMBS {
            columns[row + index] += i128::from(a[row]) * i128::from(b[index]);
        }
    });
    *product.first_mut(&[])? = reduced(columns);
    Some(0)
}

#[inline(always)]
pub(crate) fn square(a: Array, mut square: Array) -> Option<i32> {
    let a = joined(a.first()?);
    let mut columns = [0; 2 * LIMBS];
    unrolled!(for row in [0, 1, 2, 3, 4] {
        columns[2 * row] += i128::from(a[row]) * i128::from(a[row]);
        for index in row + 1..LIMBS {
            columns[row + index] += i128::from(2 * a[row]) * i128::from(a[index]);
        }
    });
    *square.first_mut(&[])? = reduced(columns);
    Some(0)
}
