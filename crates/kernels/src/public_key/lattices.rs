//! The polynomials of ML-KEM (FIPS 203) and ML-DSA (FIPS 204), in loops that Rust's vectorizer turns into vector code.
//!
//! A coefficient is not fully reduced, and the library relies on its range. So each step gives the very number that the library's does.

use crate::Array;
use crate::array::Element;

const DEGREE: usize = 256;
const HALF: usize = DEGREE / 2;
const MOST_LAYERS: usize = 8;

type Polynomial = [i32; DEGREE];

/// The numbers modulo a prime, with the parameters of its transform.
pub(crate) trait Ring: Sized {
    type Stored: Element + Into<i32>;
    const MODULUS: i32;
    /// A primitive root of unity of order 2^(`LAYERS` + 1).
    const ROOT: i64;
    const LAYERS: usize;
    /// Montgomery's product divides by 2 to this power.
    const RADIX_BITS: u32;

    /// The inverse of the modulus, modulo 2^32.
    const INVERSE: i32 = power(Self::MODULUS as i64, (1 << 31) - 1, 1 << 32) as i32;
    /// Multiplying by this takes a number into Montgomery's form.
    const RADIX_SQUARE: i32 = power(2, 2 * Self::RADIX_BITS, Self::MODULUS as i64) as i32;
    const FORWARD_FACTORS: [[i32; HALF]; MOST_LAYERS] = factors::<Self>(Direction::Forward);
    const INVERSE_FACTORS: [[i32; HALF]; MOST_LAYERS] = factors::<Self>(Direction::Inverse);

    /// Montgomery's product.
    fn multiply(a: i32, b: i32) -> i32;
    fn stored(coefficient: i32) -> Self::Stored;
    /// The last step of the inverse transform.
    fn rescale(coefficient: i32) -> i32;
}

const fn power(mut base: i64, mut exponent: u32, modulus: i64) -> i64 {
    let mut result = 1;
    while exponent > 0 {
        if exponent % 2 == 1 {
            result = (result as i128 * base as i128 % modulus as i128) as i64;
        }
        base = (base as i128 * base as i128 % modulus as i128) as i64;
        exponent /= 2;
    }
    result
}

/// A power of the root in Montgomery's form, as the representative that is nearest to zero.
const fn root_power<R: Ring>(exponent: u32) -> i32 {
    let modulus = R::MODULUS as i64;
    let value = (power(R::ROOT, exponent, modulus) << R::RADIX_BITS) % modulus;
    (if value > modulus / 2 { value - modulus } else { value }) as i32
}

const fn reversed<R: Ring>(index: usize) -> u32 {
    (index as u32).reverse_bits() >> (32 - R::LAYERS)
}

enum Direction {
    Forward,
    Inverse,
}

/// For each layer, the factor of each butterfly.
const fn factors<R: Ring>(direction: Direction) -> [[i32; HALF]; MOST_LAYERS] {
    let mut factors = [[0; HALF]; MOST_LAYERS];
    let mut entry = 0;
    while entry < R::LAYERS * HALF {
        let layer = entry / HALF;
        let groups = 1 << layer;
        let group = entry % groups;
        factors[layer][entry % HALF] = match direction {
            Direction::Forward => root_power::<R>(reversed::<R>(groups + group)),
            Direction::Inverse => -root_power::<R>(reversed::<R>(2 * groups - 1 - group)),
        };
        entry += 1;
    }
    factors
}

/// Makes pairs of the two halves. This rotates the bits of each index, so every layer finds its operands in the two halves, and
/// eight times bring the first order back.
#[inline(always)]
fn interleave(input: &Polynomial, output: &mut Polynomial, butterfly: impl Fn(usize, i32, i32) -> [i32; 2]) {
    for (index, pair) in output.as_chunks_mut().0.iter_mut().enumerate() {
        *pair = butterfly(index, input[index], input[HALF + index]);
    }
}

/// The reverse.
#[inline(always)]
fn deinterleave(input: &Polynomial, output: &mut Polynomial, butterfly: impl Fn(usize, i32, i32) -> [i32; 2]) {
    for (index, &[a, b]) in input.as_chunks().0.iter().enumerate() {
        [output[index], output[HALF + index]] = butterfly(index, a, b);
    }
}

#[inline(always)]
fn forward_layer<R: Ring>(layer: usize, input: &Polynomial, output: &mut Polynomial) {
    if layer >= R::LAYERS {
        return interleave(input, output, |_, a, b| [a, b]);
    }
    let factors = &const { &R::FORWARD_FACTORS }[layer];
    interleave(input, output, |index, a, b| {
        let product = R::multiply(factors[index], b);
        [a.wrapping_add(product), a.wrapping_sub(product)]
    });
}

#[inline(always)]
fn inverse_layer<R: Ring>(layer: usize, input: &Polynomial, output: &mut Polynomial) {
    if layer >= R::LAYERS {
        return deinterleave(input, output, |_, a, b| [a, b]);
    }
    let factors = &const { &R::INVERSE_FACTORS }[layer];
    deinterleave(input, output, |index, a, b| [a.wrapping_add(b), R::multiply(a.wrapping_sub(b), factors[index])]);
}

#[inline(always)]
fn widened<R: Ring>(stored: &[R::Stored; DEGREE]) -> Polynomial {
    let mut polynomial = [0; DEGREE];
    for (wide, &narrow) in polynomial.iter_mut().zip(stored) {
        *wide = narrow.into();
    }
    polynomial
}

#[inline(always)]
pub(crate) fn transform<R: Ring>(mut coefficients: Array) -> Option<i32> {
    let stored = coefficients.first_mut(&[])?;
    let mut even = widened::<R>(stored);
    let mut odd = [0; DEGREE];
    for layer in (0..MOST_LAYERS).step_by(2) {
        forward_layer::<R>(layer, &even, &mut odd);
        forward_layer::<R>(layer + 1, &odd, &mut even);
    }
    for (narrow, &wide) in stored.iter_mut().zip(&even) {
        *narrow = R::stored(wide);
    }
    Some(1)
}

#[inline(always)]
pub(crate) fn inverse_transform<R: Ring>(mut coefficients: Array) -> Option<i32> {
    let stored = coefficients.first_mut(&[])?;
    let mut even = widened::<R>(stored);
    let mut odd = [0; DEGREE];
    for layer in (0..MOST_LAYERS).step_by(2).rev() {
        inverse_layer::<R>(layer + 1, &even, &mut odd);
        inverse_layer::<R>(layer, &odd, &mut even);
    }
    for (narrow, &wide) in stored.iter_mut().zip(&even) {
        *narrow = R::stored(R::rescale(wide));
    }
    Some(1)
}

pub(crate) struct MlKem;

impl Ring for MlKem {
    type Stored = i16;
    const MODULUS: i32 = 3329;
    const ROOT: i64 = 17;
    const LAYERS: usize = 7;
    const RADIX_BITS: u32 = 20;

    #[inline(always)]
    fn multiply(a: i32, b: i32) -> i32 {
        const SPARE_BITS: u32 = 32 - MlKem::RADIX_BITS;
        let product = a.wrapping_mul(b);
        let multiple = product.wrapping_mul(Self::INVERSE << SPARE_BITS) >> SPARE_BITS;
        (product >> Self::RADIX_BITS) - ((multiple * Self::MODULUS) >> Self::RADIX_BITS)
    }

    #[inline(always)]
    fn stored(coefficient: i32) -> i16 {
        coefficient as i16
    }

    #[inline(always)]
    fn rescale(coefficient: i32) -> i32 {
        Self::multiply(
            coefficient,
            const { power(2, Self::RADIX_BITS - Self::LAYERS as u32, Self::MODULUS as i64) as i32 },
        )
    }
}

/// A transformed polynomial is 128 of degree 1, each modulo x^2 less an odd power of the root.
#[inline(always)]
pub(crate) fn ml_kem_multiply(mut product: Array, a: Array, b: Array) -> Option<i32> {
    const SQUARES_OF_X: [i32; HALF] = {
        let mut squares = [0; HALF];
        let mut index = 0;
        while index < HALF {
            squares[index] = root_power::<MlKem>(2 * reversed::<MlKem>(index) + 1);
            index += 1;
        }
        squares
    };
    let times = MlKem::multiply;
    let a = a.first::<i16, DEGREE>()?.as_chunks::<2>().0;
    let b = b.first::<i16, DEGREE>()?.as_chunks::<2>().0;
    let mut result = [0; DEGREE];
    for (index, pair) in result.as_chunks_mut().0.iter_mut().enumerate() {
        let [a0, a1] = [a[index][0].into(), a[index][1].into()];
        let [b0, b1] = [b[index][0].into(), b[index][1].into()];
        let constant = times(a0, b0) + times(times(a1, b1), SQUARES_OF_X[index]);
        let linear = times(a0, b1) + times(a1, b0);
        *pair = [times(constant, MlKem::RADIX_SQUARE) as i16, times(linear, MlKem::RADIX_SQUARE) as i16];
    }
    *product.first_mut(&[])? = result;
    Some(1)
}

/// Barrett's reduction, to between 0 and the modulus inclusive.
#[inline(always)]
pub(crate) fn ml_kem_reduce(mut coefficients: Array) -> Option<i32> {
    const SHIFT: u32 = 26;
    const RECIPROCAL: i32 = (1 << SHIFT) / MlKem::MODULUS + 1;
    for coefficient in coefficients.first_mut::<i16, DEGREE>(&[])? {
        // In two shifts the product stays in lanes of 16 bits.
        let quotient = ((i32::from(*coefficient) * RECIPROCAL) >> 16) as i16 >> (SHIFT - 16);
        *coefficient = coefficient.wrapping_sub(quotient.wrapping_mul(MlKem::MODULUS as i16));
    }
    Some(1)
}

/// Reads `count` numbers of 12 bits, two from each three bytes.
#[inline(always)]
pub(crate) fn ml_kem_unpack(packed: Array, from: i32, mut coefficients: Array, count: i32) -> Option<i32> {
    let (pairs, []) = coefficients.write::<u16>(0, count, &[packed])?.as_chunks_mut::<2>() else { return None };
    let triples = packed.read::<u8>(from, (count / 2).checked_mul(3)?)?.as_chunks::<3>().0;
    for (pair, &[low, middle, high]) in pairs.iter_mut().zip(triples) {
        *pair = [u16::from_le_bytes([low, middle]) & 0xfff, u16::from_le_bytes([middle, high]) >> 4];
    }
    Some(1)
}

pub(crate) struct MlDsa;

impl Ring for MlDsa {
    type Stored = i32;
    const MODULUS: i32 = 8380417;
    const ROOT: i64 = 1753;
    const LAYERS: usize = 8;
    const RADIX_BITS: u32 = 32;

    #[inline(always)]
    fn multiply(a: i32, b: i32) -> i32 {
        let product = i64::from(a) * i64::from(b);
        let multiple = (product as i32).wrapping_mul(Self::INVERSE);
        ((product - i64::from(multiple) * i64::from(Self::MODULUS)) >> Self::RADIX_BITS) as i32
    }

    #[inline(always)]
    fn stored(coefficient: i32) -> i32 {
        coefficient
    }

    /// The library does that in a call of its own.
    #[inline(always)]
    fn rescale(coefficient: i32) -> i32 {
        coefficient
    }
}

#[inline(always)]
pub(crate) fn ml_dsa_multiply(mut product: Array, a: Array, b: Array) -> Option<i32> {
    let mut result: Polynomial = *a.first()?;
    for (coefficient, &factor) in result.iter_mut().zip(b.first::<i32, DEGREE>()?) {
        *coefficient = MlDsa::multiply(*coefficient, MlDsa::multiply(factor, MlDsa::RADIX_SQUARE));
    }
    *product.first_mut(&[])? = result;
    Some(1)
}

#[inline(always)]
pub(crate) fn ml_dsa_scale(mut coefficients: Array, factor: i32) -> Option<i32> {
    for coefficient in coefficients.first_mut::<i32, DEGREE>(&[])? {
        *coefficient = MlDsa::multiply(*coefficient, factor);
    }
    Some(1)
}

/// Algorithm 36 of the standard: each coefficient as a multiple of `step` and a remainder on either side of zero. There are two
/// such steps, which split the modulus less one into 16 parts or 44.
#[inline(always)]
pub(crate) fn ml_dsa_decompose(input: Array, mut low: Array, mut high: Array, step: i32) -> Option<i32> {
    const MODULUS: i32 = MlDsa::MODULUS;
    /// Both steps are multiples of 2^9. What is left of a dividend after that, times the reciprocal of the rest, fits in 31 bits.
    const RECIPROCAL_BITS: u32 = 25;
    let parts = [16, 44].into_iter().find(|&parts| step == (MODULUS - 1) / parts)?;
    let reciprocal = (1 << RECIPROCAL_BITS) / (step >> 9) + 1;
    let coefficients = input.first::<i32, DEGREE>()?;
    let remainders = low.first_mut::<i32, DEGREE>(&[input, high])?;
    let multiples = high.first_mut::<i32, DEGREE>(&[input])?;
    for index in 0..DEGREE {
        let coefficient = coefficients[index];
        let centered = coefficient.wrapping_sub((coefficient.wrapping_add(1 << 22) >> 23).wrapping_mul(MODULUS));
        let positive = centered + ((centered >> 31) & MODULUS);
        let multiple = ((positive + step / 2 - 1) >> 9).wrapping_mul(reciprocal) >> RECIPROCAL_BITS;
        // The last multiple is -1, and so counts as none.
        let is_last = (parts - 1 - multiple) >> 31;
        remainders[index] = positive - multiple * step + is_last;
        multiples[index] = multiple & !is_last;
    }
    Some(1)
}
