//! Poly1305 with AVX-512's multiplication of 52 bits.

use crate::Array;
use crate::ciphers::poly1305::*;
use std::arch::x86_64::*;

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

#[inline]
#[target_feature(enable = "avx512f,avx512ifma")]
pub(crate) fn with_ifma(input: Array, from: i32, count: i32, sum: Array, key: Array) -> Option<i32> {
    update(input, from, count, sum, key, |sum, key, blocks| absorb_wide(sum, key, blocks))
}
