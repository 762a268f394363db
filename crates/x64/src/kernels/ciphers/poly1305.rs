//! Poly1305's polynomial, modulo 2^130 - 5.

use crate::kernels::{Array, steps};
use std::arch::x86_64::*;

const BLOCK: usize = 16;

/// Limbs of 44, 44 and 42 bits, the low one first. Each may be a few bits longer between two carries.
type Limbs = [u64; 3];
/// The library's limbs of 26 bits, which may be negative.
type LibraryLimbs = [i64; 5];

const LOW_44: u64 = (1 << 44) - 1;
const LOW_42: u64 = (1 << 42) - 1;
const LOW_26: u64 = (1 << 26) - 1;
/// What 2^132, the weight of a fourth limb, comes to.
const WRAP: u64 = 20;
/// Bit 128, which every whole block has set, in the last limb.
const BLOCK_END: u64 = 1 << 40;

#[inline(always)]
fn carry([low, middle, high]: [u128; 3]) -> Limbs {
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
fn multiply([a0, a1, a2]: Limbs, [b0, b1, b2]: Limbs) -> Limbs {
    let times = |a: u64, b: u64| u128::from(a) * u128::from(b);
    carry([
        times(a0, b0) + times(a1, WRAP * b2) + times(a2, WRAP * b1),
        times(a0, b1) + times(a1, b0) + times(a2, WRAP * b2),
        times(a0, b2) + times(a1, b1) + times(a2, b0),
    ])
}

#[inline(always)]
fn absorb(mut sum: Limbs, key: Limbs, blocks: &[[u8; BLOCK]]) -> Limbs {
    for &block in blocks {
        let bits = u128::from_le_bytes(block);
        sum[0] += bits as u64 & LOW_44;
        sum[1] += (bits >> 44) as u64 & LOW_44;
        sum[2] += (bits >> 88) as u64 | BLOCK_END;
        sum = multiply(sum, key);
    }
    sum
}

/// Eight numbers, with a vector for each limb.
type Wide = [__m512i; 3];
const WIDTH: usize = 8;

#[inline]
#[target_feature(enable = "avx512f")]
fn wide(numbers: [Limbs; WIDTH]) -> Wide {
    let limb = |index: usize| {
        let at = |lane: usize| numbers[lane][index] as i64;
        _mm512_setr_epi64(at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7))
    };
    [limb(0), limb(1), limb(2)]
}

#[inline]
#[target_feature(enable = "avx512f")]
fn wide_add(a: Wide, b: Wide) -> Wide {
    [_mm512_add_epi64(a[0], b[0]), _mm512_add_epi64(a[1], b[1]), _mm512_add_epi64(a[2], b[2])]
}

/// The lanes get the blocks in the order 0, 4, 1, 5, 2, 6, 3, 7.
#[inline]
#[target_feature(enable = "avx512f")]
fn wide_blocks(blocks: &[[u8; BLOCK]; WIDTH]) -> Wide {
    // SAFETY: the blocks are 128 bytes, and any bits make a vector.
    let [first, second] = unsafe { blocks.as_ptr().cast::<[__m512i; 2]>().read_unaligned() };
    let low = _mm512_unpacklo_epi64(first, second);
    let high = _mm512_unpackhi_epi64(first, second);
    let low_44 = _mm512_set1_epi64(LOW_44 as i64);
    [
        _mm512_and_si512(low, low_44),
        _mm512_and_si512(_mm512_or_si512(_mm512_srli_epi64::<44>(low), _mm512_slli_epi64::<20>(high)), low_44),
        _mm512_or_si512(_mm512_srli_epi64::<24>(high), _mm512_set1_epi64(BLOCK_END as i64)),
    ]
}

/// A sum of products before its carries. IFMA gives the low 52 bits of a product apart from the rest.
#[derive(Copy, Clone)]
struct Columns {
    low: Wide,
    high: Wide,
}

impl Columns {
    #[inline]
    #[target_feature(enable = "avx512f")]
    fn new(low: Wide) -> Self {
        Self { low, high: [_mm512_setzero_si512(); 3] }
    }

    #[inline]
    #[target_feature(enable = "avx512f,avx512ifma")]
    fn plus_product(mut self, a: Wide, b: Wide) -> Self {
        let wrapped = |limb| _mm512_add_epi64(_mm512_slli_epi64::<4>(limb), _mm512_slli_epi64::<2>(limb));
        let factors = [wrapped(b[1]), wrapped(b[2]), b[0], b[1], b[2]];
        for column in 0..3 {
            for (index, &limb) in a.iter().enumerate() {
                let factor = factors[2 + column - index];
                self.low[column] = _mm512_madd52lo_epu64(self.low[column], limb, factor);
                self.high[column] = _mm512_madd52hi_epu64(self.high[column], limb, factor);
            }
        }
        self
    }

    #[inline]
    #[target_feature(enable = "avx512f")]
    fn carry(self) -> Wide {
        let Self { low, high } = self;
        let add = |a, b| _mm512_add_epi64(a, b);
        let keep = |limb, mask: u64| _mm512_and_si512(limb, _mm512_set1_epi64(mask as i64));
        let middle = add(add(low[1], _mm512_slli_epi64::<8>(high[0])), _mm512_srli_epi64::<44>(low[0]));
        let top = add(add(low[2], _mm512_slli_epi64::<8>(high[1])), _mm512_srli_epi64::<44>(middle));
        let over = add(_mm512_slli_epi64::<10>(high[2]), _mm512_srli_epi64::<42>(top));
        let bottom = add(add(keep(low[0], LOW_44), over), _mm512_slli_epi64::<2>(over));
        [keep(bottom, LOW_44), add(keep(middle, LOW_44), _mm512_srli_epi64::<44>(bottom)), keep(top, LOW_42)]
    }
}

/// Each lane sums every eighth block, and the lanes are joined at the end.
#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
fn absorb_wide(sum: Limbs, key: Limbs, blocks: &[[u8; BLOCK]]) -> Limbs {
    let ([first, later @ ..], rest) = blocks.as_chunks::<WIDTH>() else { return absorb(sum, key, blocks) };
    if later.is_empty() {
        return absorb(sum, key, blocks);
    }
    let square = multiply(key, key);
    let cube = multiply(square, key);
    let fourth = multiply(square, square);
    let eighth = multiply(fourth, fourth);
    let descending = wide([
        eighth,
        fourth,
        multiply(fourth, cube),
        cube,
        multiply(fourth, square),
        square,
        multiply(fourth, key),
        key,
    ]);
    let stride = wide([eighth; WIDTH]);
    let double_stride = wide([multiply(eighth, eighth); WIDTH]);

    let mut start = [[0; 3]; WIDTH];
    start[0] = sum;
    let mut sums = wide_add(wide(start), wide_blocks(first));
    let (pairs, odd) = later.as_chunks();
    for [near, far] in pairs {
        let columns = Columns::new(wide_blocks(far)).plus_product(wide_blocks(near), stride);
        sums = columns.plus_product(sums, double_stride).carry();
    }
    if let [last] = odd {
        sums = Columns::new(wide_blocks(last)).plus_product(sums, stride).carry();
    }
    let terms = Columns::new(wide([[0; 3]; WIDTH])).plus_product(sums, descending).carry();
    let total = |index: usize| u128::from(_mm512_reduce_add_epi64(terms[index]) as u64);
    absorb(carry([total(0), total(1), total(2)]), key, rest)
}

#[inline(always)]
fn update(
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
pub(in crate::kernels) fn scalar(input: Array, from: i32, count: i32, sum: Array, key: Array) -> Option<i32> {
    update(input, from, count, sum, key, absorb)
}

#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
pub(in crate::kernels) fn with_ifma(input: Array, from: i32, count: i32, sum: Array, key: Array) -> Option<i32> {
    update(input, from, count, sum, key, |sum, key, blocks| absorb_wide(sum, key, blocks))
}
