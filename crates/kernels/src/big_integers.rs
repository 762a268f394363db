//! Multiplication in 64-bit limbs, least significant first. `BigInteger` has 32-bit ones in the opposite order.

use super::Array;
use smallvec::SmallVec;

/// Holds the operands and the product. It is on the stack up to the size from which the library multiplies in parts.
type Scratch = SmallVec<[u64; 256]>;

#[inline(always)]
fn load(magnitude: &[u32], limbs: &mut [u64]) {
    let (odd, pairs) = magnitude.as_rchunks::<2>();
    if let [word] = *odd {
        limbs[pairs.len()] = word.into();
    }
    for (limb, &[high, low]) in limbs.iter_mut().zip(pairs.iter().rev()) {
        *limb = u64::from(high) << 32 | u64::from(low);
    }
}

#[inline(always)]
fn store(limbs: &[u64], magnitude: &mut [u32]) {
    let (odd, pairs) = magnitude.as_rchunks_mut::<2>();
    if let [word] = odd {
        *word = limbs[pairs.len()] as u32;
    }
    for (pair, &limb) in pairs.iter_mut().rev().zip(limbs) {
        *pair = [(limb >> 32) as u32, limb as u32];
    }
}

/// Adds `row * factor` to the start of `sum`, and returns what is carried out of that many limbs.
#[inline(always)]
fn add_product(sum: &mut [u64], row: &[u64], factor: u64) -> u64 {
    let mut carry = 0;
    for (total, &limb) in sum.iter_mut().zip(row) {
        (*total, carry) = limb.carrying_mul_add(factor, *total, carry);
    }
    carry
}

#[inline(always)]
fn product(long: &[u64], short: &[u64], sum: &mut [u64]) {
    for (index, &factor) in short.iter().enumerate() {
        sum[index + long.len()] = add_product(&mut sum[index..], long, factor);
    }
}

/// Takes each product of two different limbs once, and doubles their sum.
#[inline(always)]
fn square(x: &[u64], sum: &mut [u64]) {
    for (index, &factor) in x.iter().enumerate() {
        sum[index + x.len()] = add_product(&mut sum[2 * index + 1..], &x[index + 1..], factor);
    }
    let (mut shifted_out, mut carry) = (0, false);
    for (pair, &limb) in sum.as_chunks_mut::<2>().0.iter_mut().zip(x) {
        let cross = u128::from(pair[1]) << 64 | u128::from(pair[0]);
        let total;
        (total, carry) = (cross << 1 | shifted_out).carrying_add(u128::from(limb) * u128::from(limb), carry);
        (*pair, shifted_out) = ([total as u64, (total >> 64) as u64], cross >> 127);
    }
}

/// Gives the limbs that held the operands, which are free again, and as many with the product.
#[inline(always)]
fn product_of<'s>(x: &[u32], y: &[u32], scratch: &'s mut Scratch) -> (&'s mut [u64], &'s mut [u64]) {
    let (long, short) = if x.len() >= y.len() { (x, y) } else { (y, x) };
    let length = long.len().div_ceil(2) + short.len().div_ceil(2);
    scratch.resize(2 * length, 0);
    let (operands, sum) = scratch.split_at_mut(length);
    let (long_limbs, short_limbs) = operands.split_at_mut(long.len().div_ceil(2));
    load(long, long_limbs);
    if std::ptr::eq(x, y) {
        square(long_limbs, sum);
    } else {
        load(short, short_limbs);
        product(long_limbs, short_limbs, sum);
    }
    (operands, sum)
}

#[inline(always)]
pub(crate) fn multiply(x: Array, x_length: i32, y: Array, y_length: i32, mut target: Array) -> Option<i32> {
    let mut scratch = Scratch::new();
    let (_, product) = product_of(x.read(0, x_length)?, y.read(0, y_length)?, &mut scratch);
    store(product, target.write(0, x_length.checked_add(y_length)?, &[])?);
    Some(0)
}

/// `a * b / 2^(32 * length)` modulo `modulus`, whose low limb times `inverse` is -1.
#[inline(always)]
pub(crate) fn montgomery(
    a: Array,
    b: Array,
    modulus: Array,
    length: i32,
    inverse: u64,
    mut target: Array,
) -> Option<i32> {
    let words = modulus.read(0, length).filter(|_| length % 2 == 0)?;
    let mut scratch = Scratch::new();
    let (free, sum) = product_of(a.read(0, length)?, b.read(0, length)?, &mut scratch);
    load(words, free);
    let modulus = &free[..words.len() / 2];
    let mut overflows = false;
    // Each step adds the multiple of the modulus that clears one more limb.
    for index in 0..modulus.len() {
        let factor = sum[index].wrapping_mul(inverse);
        let carry = add_product(&mut sum[index..], modulus, factor);
        let above = &mut sum[index + modulus.len()];
        (*above, overflows) = above.carrying_add(carry, overflows);
    }
    let result = &mut sum[modulus.len()..];
    if overflows || result.iter().rev().ge(modulus.iter().rev()) {
        let mut borrows = false;
        for (limb, &subtrahend) in result.iter_mut().zip(modulus) {
            (*limb, borrows) = limb.borrowing_sub(subtrahend, borrows);
        }
    }
    store(result, target.write(0, length, &[])?);
    Some(0)
}
