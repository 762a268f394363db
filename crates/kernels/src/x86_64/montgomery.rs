//! Montgomery's product for `BigInteger.modPow` with AVX-512 IFMA, in limbs of 52 bits, the low one first.

use super::table::table;
use crate::{Array, big_integers};
use std::arch::x86_64::*;

const LIMB_BITS: usize = 52;
const LIMB_MASK: i64 = (1 << LIMB_BITS) - 1;
const LANES: usize = 8;
/// The limbs of a vector are this many of the library's words.
const WORDS_PER_VECTOR: usize = LANES * LIMB_BITS / 32;

type Number<const N: usize> = [__m512i; N];

/// Where the words of a vector start, and which of them exist. A magnitude has its high word first, so any that lack come before it.
#[inline(always)]
fn window(length: usize, vector: usize) -> (isize, __mmask16) {
    let start = length as isize - ((vector + 1) * WORDS_PER_VECTOR) as isize;
    let missing = (-start).clamp(0, WORDS_PER_VECTOR as isize);
    (start, ((1 << WORDS_PER_VECTOR) - 1) >> missing << missing)
}

/// From the place of a byte in a little-endian number to its place in a window, or back.
const fn flipped(byte: u8) -> u8 {
    (WORDS_PER_VECTOR as u8 - 1).saturating_sub(byte / 4) * 4 + byte % 4
}

#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn low_bits(vector: __m512i) -> __m512i {
    _mm512_and_si512(vector, _mm512_set1_epi64(LIMB_MASK))
}

#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn load<const N: usize>(magnitude: &[u32]) -> Number<N> {
    // Two limbs are 13 bytes, and the second starts in the middle of one.
    let spread = table!(|index| flipped(index / 8 * 13 / 2 + index % 8));
    let mut number = [_mm512_setzero_si512(); N];
    for (index, vector) in number.iter_mut().enumerate() {
        let (start, mask) = window(magnitude.len(), index);
        // SAFETY: the mask leaves out all that is outside the magnitude.
        let words = unsafe { _mm512_maskz_loadu_epi32(mask, magnitude.as_ptr().wrapping_offset(start).cast()) };
        let limbs = _mm512_permutexvar_epi8(spread, words);
        *vector = low_bits(_mm512_mask_srli_epi64::<4>(limbs, 0b1010_1010, limbs));
    }
    number
}

#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn store<const N: usize>(number: &Number<N>, magnitude: &mut [u32]) {
    let gather = table!(|index| flipped(index) / 13 * 16 + flipped(index) % 13);
    for (index, &limbs) in number.iter().enumerate() {
        // Each pair of limbs becomes the low 104 bits of its 128.
        let second = _mm512_slli_epi64::<52>(_mm512_unpackhi_epi64(limbs, limbs));
        let pairs = _mm512_mask_srli_epi64::<12>(_mm512_or_si512(limbs, second), 0b1010_1010, limbs);
        let words = _mm512_permutexvar_epi8(gather, pairs);
        let (start, mask) = window(magnitude.len(), index);
        // SAFETY: the mask leaves out all that is outside the magnitude.
        unsafe { _mm512_mask_storeu_epi32(magnitude.as_mut_ptr().wrapping_offset(start).cast(), mask, words) };
    }
}

/// Shifts each limb by `count` bits, from 0 to 52, and adds those that leave it to the next.
#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn shifted_and_carried<const N: usize>(mut number: Number<N>, count: usize) -> Number<N> {
    let mut below = _mm512_setzero_si512();
    for vector in &mut number {
        let leaving = _mm512_srlv_epi64(*vector, _mm512_set1_epi64((LIMB_BITS - count) as i64));
        let staying = low_bits(_mm512_sllv_epi64(*vector, _mm512_set1_epi64(count as i64)));
        *vector = _mm512_add_epi64(staying, _mm512_alignr_epi64::<7>(leaving, below));
        below = leaving;
    }
    number
}

/// A bit for each limb of `a` that is greater than that of `b`, and one for each that is equal.
#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn compare<const N: usize>(a: &Number<N>, b: &Number<N>) -> (u128, u128) {
    let mut greater = 0;
    let mut equal = 0;
    for index in 0..N {
        greater |= u128::from(_mm512_cmpgt_epu64_mask(a[index], b[index])) << (LANES * index);
        equal |= u128::from(_mm512_cmpeq_epu64_mask(a[index], b[index])) << (LANES * index);
    }
    (greater, equal)
}

/// The limbs that a carry or a borrow enters, given those that make one and those that pass one on. An addition finds them all.
#[inline(always)]
fn entered((making, passing): (u128, u128)) -> u128 {
    ((making << 1) + passing) ^ passing
}

#[inline(always)]
fn lanes_of(bits: u128, vector: usize) -> __mmask8 {
    (bits >> (LANES * vector)) as u8
}

#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn normalized<const N: usize>(number: Number<N>) -> Number<N> {
    let mut number = shifted_and_carried(number, 0);
    let carries = entered(compare(&number, &[_mm512_set1_epi64(LIMB_MASK); N]));
    for (index, vector) in number.iter_mut().enumerate() {
        *vector = low_bits(_mm512_mask_add_epi64(*vector, lanes_of(carries, index), *vector, _mm512_set1_epi64(1)));
    }
    number
}

#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn subtract_if_possible<const N: usize>(mut number: Number<N>, modulus: &Number<N>) -> Number<N> {
    let borrows = entered(compare(modulus, &number));
    let is_possible = lanes_of(borrows, N).wrapping_sub(1);
    for (index, vector) in number.iter_mut().enumerate() {
        let difference = _mm512_mask_sub_epi64(*vector, is_possible, *vector, modulus[index]);
        let borrowing = is_possible & lanes_of(borrows, index);
        *vector = low_bits(_mm512_mask_sub_epi64(difference, borrowing, difference, _mm512_set1_epi64(1)));
    }
    number
}

/// `a * b / 2^(52 * b.len())`, before its carries. Each step adds the multiple of the modulus that clears the low limb, and drops that.
#[inline]
#[target_feature(enable = "avx512f,avx512vbmi,avx512ifma")]
fn reduced_product<const N: usize>(a: &Number<N>, b: &[i64], modulus: &Number<N>, inverse: u64) -> Number<N> {
    let zero = _mm512_setzero_si512();
    let inverse = _mm512_set1_epi64(inverse as i64);
    let mut sum = [zero; N];
    for index in 0..N {
        sum[index] = _mm512_madd52lo_epu64(zero, a[index], _mm512_set1_epi64(b[0]));
    }
    for (step, &limb) in b.iter().enumerate() {
        let limb = _mm512_set1_epi64(limb);
        let next_limb = _mm512_set1_epi64(b.get(step + 1).copied().unwrap_or(0));
        let factor = _mm512_madd52lo_epu64(zero, _mm512_broadcastq_epi64(_mm512_castsi512_si128(sum[0])), inverse);
        let carry = _mm512_maskz_srli_epi64::<52>(1, _mm512_add_epi64(sum[0], _mm512_set1_epi64(LIMB_MASK)));
        for index in 0..N {
            sum[index] = _mm512_madd52lo_epu64(sum[index], modulus[index], factor);
        }
        for index in 0..N {
            // These do not wait for the factor, whose computation is the longest chain of a step.
            let products = _mm512_madd52lo_epu64(_mm512_madd52hi_epu64(zero, a[index], limb), a[index], next_limb);
            let products = if index == 0 { _mm512_add_epi64(products, carry) } else { products };
            let dropped = _mm512_alignr_epi64::<1>(if index + 1 < N { sum[index + 1] } else { zero }, sum[index]);
            sum[index] = _mm512_add_epi64(dropped, _mm512_madd52hi_epu64(products, modulus[index], factor));
        }
    }
    sum
}

/// `N` vectors must have room for one bit more than the operands have.
#[inline(never)]
#[target_feature(enable = "avx512f,avx512vbmi,avx512ifma")]
fn multiply_in<const N: usize>(
    [a, b, modulus]: [Array; 3],
    length: i32,
    inverse: u64,
    mut target: Array,
) -> Option<i32> {
    let bits = 32 * length as usize;
    let steps = bits.div_ceil(LIMB_BITS);
    let modulus = load::<N>(modulus.read(0, length)?);
    // The steps divide by a little more than the library's radix, which this makes up for.
    let b = shifted_and_carried(load::<N>(b.read(0, length)?), LIMB_BITS * steps - bits);
    // SAFETY: a vector is that many limbs.
    let b = unsafe { std::slice::from_raw_parts(b.as_ptr().cast::<i64>(), N * LANES) };
    let product = reduced_product(&load(a.read(0, length)?), &b[..steps], &modulus, inverse);
    store(&subtract_if_possible(normalized(product), &modulus), target.write(0, length, &[])?);
    Some(0)
}

#[inline]
#[target_feature(enable = "avx512f,avx512vbmi,avx512ifma,bmi2")]
pub(crate) fn multiply(a: Array, b: Array, modulus: Array, length: i32, inverse: u64, target: Array) -> Option<i32> {
    if length <= 0 || length % 2 != 0 {
        return None;
    }
    let operands = [a, b, modulus];
    match length as usize / WORDS_PER_VECTOR + 1 {
        1 => multiply_in::<1>(operands, length, inverse, target),
        2 => multiply_in::<2>(operands, length, inverse, target),
        3 => multiply_in::<3>(operands, length, inverse, target),
        4 => multiply_in::<4>(operands, length, inverse, target),
        5 => multiply_in::<5>(operands, length, inverse, target),
        6..=8 => multiply_in::<8>(operands, length, inverse, target),
        9..=10 => multiply_in::<10>(operands, length, inverse, target),
        _ => big_integers::montgomery(a, b, modulus, length, inverse, target),
    }
}
