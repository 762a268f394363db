//! Poly1305's polynomial, modulo 2^130 - 5.

use crate::{Array, steps};

pub(crate) const BLOCK: usize = 16;

/// Limbs of 44, 44 and 42 bits, the low one first. Each may be a few bits longer between two carries.
pub(crate) type Limbs = [u64; 3];
/// The library's limbs of 26 bits, which may be negative.
type LibraryLimbs = [i64; 5];

pub(crate) const LOW_44: u64 = (1 << 44) - 1;
pub(crate) const LOW_42: u64 = (1 << 42) - 1;
const LOW_26: u64 = (1 << 26) - 1;
/// What 2^132, the weight of a fourth limb, comes to.
pub(crate) const WRAP: u64 = 20;
/// Bit 128, which every whole block has set, in the last limb.
pub(crate) const BLOCK_END: u64 = 1 << 40;

#[inline(always)]
pub(crate) fn carry([low, middle, high]: [u128; 3]) -> Limbs {
    let middle = middle + u128::from((low >> 44) as u64);
    let high = high + u128::from((middle >> 44) as u64);
    let low = (low as u64 & LOW_44) + 5 * (high >> 42) as u64;
    [low & LOW_44, (middle as u64 & LOW_44) + (low >> 44), high as u64 & LOW_42]
}

#[inline(always)]
fn from_library(limbs: &LibraryLimbs) -> Limbs {
    // A multiple of the modulus makes every limb positive.
    let limb = |index: usize| (limbs[index] + 32 * ((1 << 26) - if index == 0 { 5 } else { 1 })) as u64 as u128;
    carry([limb(0) + (limb(1) << 26), (limb(2) << 8) + (limb(3) << 34), limb(4) << 16])
}

#[inline(always)]
fn to_library([low, middle, high]: Limbs) -> LibraryLimbs {
    let from_26 = (low >> 26) + (middle << 18);
    let from_78 = (from_26 >> 52) + (high << 10);
    [low & LOW_26, from_26 & LOW_26, from_26 >> 26 & LOW_26, from_78 & LOW_26, from_78 >> 26].map(u64::cast_signed)
}

#[inline(always)]
pub(crate) fn multiply([a0, a1, a2]: Limbs, [b0, b1, b2]: Limbs) -> Limbs {
    let times = |a: u64, b: u64| u128::from(a) * u128::from(b);
    carry([
        times(a0, b0) + times(a1, WRAP * b2) + times(a2, WRAP * b1),
        times(a0, b1) + times(a1, b0) + times(a2, WRAP * b2),
        times(a0, b2) + times(a1, b1) + times(a2, b0),
    ])
}

#[inline(always)]
pub(crate) fn absorb(mut sum: Limbs, key: Limbs, blocks: &[[u8; BLOCK]]) -> Limbs {
    for &block in blocks {
        let bits = u128::from_le_bytes(block);
        sum[0] += bits as u64 & LOW_44;
        sum[1] += (bits >> 44) as u64 & LOW_44;
        sum[2] += (bits >> 88) as u64 | BLOCK_END;
        sum = multiply(sum, key);
    }
    sum
}

#[inline(always)]
pub(crate) fn update(
    input: Array,
    from: i32,
    count: i32,
    mut sum: Array,
    key: Array,
    absorb: impl Fn(Limbs, Limbs, &[[u8; BLOCK]]) -> Limbs,
) -> Option<i32> {
    const BLOCKS_PER_STEP: usize = 1 << 14;
    let blocks = input.read::<u8>(from, count)?.as_chunks().0;
    let sum = sum.first_mut(&[key])?;
    let key = from_library(key.first()?);
    *sum = to_library(steps::fold(blocks, BLOCKS_PER_STEP, from_library(sum), |sum, blocks| absorb(sum, key, blocks))?);
    Some(0)
}

#[inline(always)]
pub(crate) fn scalar(input: Array, from: i32, count: i32, sum: Array, key: Array) -> Option<i32> {
    update(input, from, count, sum, key, absorb)
}
