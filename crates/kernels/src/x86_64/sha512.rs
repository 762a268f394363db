//! SHA-512 (FIPS 180-4) with AVX-512, whose rotations and three-way logic do a round in half the instructions.
//!
//! A round makes two words, `e` and `a`, in much the same way. So a vector has `e` in its low half, and in its high half the `a` of two
//! rounds earlier. That lag means that neither half needs the other's latest word.

use crate::Array;
use crate::digests::compress_blocks;
use crate::hints::{self, unrolled};
use std::arch::x86_64::*;

const ROUNDS: usize = 80;
const E: __mmask8 = 0b01;
const A: __mmask8 = 0b10;

// The truth tables of `vpternlog`.
const PARITY: i32 = 0x96;
/// The last operand chooses the second or the first.
const CHOICE: i32 = 0xd8;
const MAJORITY: i32 = 0xe8;

/// The first 64 bits of the fractions of the cube roots of the first primes.
#[rustfmt::skip]
const CONSTANTS: [u64; ROUNDS] = [
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817,
];

/// The last four vectors, the latest first.
type History = [__m128i; 4];

#[inline]
#[target_feature(enable = "avx512f,avx512vl")]
fn round([latest, second, third, fourth]: History, word: u64) -> History {
    // The optimizer would turn each operation under a constant mask into two.
    let (e, a) = (hints::opaque(E.into()) as u8, hints::opaque(A.into()) as u8);
    let rotated = |for_e, for_a| _mm_rorv_epi64(latest, _mm_set_epi64x(for_a, for_e));
    let sigma = _mm_ternarylogic_epi64::<PARITY>(rotated(14, 28), rotated(18, 34), rotated(41, 39));
    let choice = _mm_mask_ternarylogic_epi64::<CHOICE>(third, e, second, latest);
    let logic = _mm_mask_ternarylogic_epi64::<MAJORITY>(choice, a, second, latest);
    // The new `e` takes the word, `h` and `d`. The new `a` takes the `e` of its round, less the `d` that went into that.
    let negated = _mm_sub_epi64(_mm_setzero_si128(), fourth);
    let oldest = _mm_mask_add_epi64(negated, e, fourth, _mm_set1_epi64x(word as i64));
    let early = opaque(_mm_add_epi64(oldest, _mm_shuffle_epi32::<0b01_00_11_10>(second)));
    [_mm_add_epi64(opaque(_mm_add_epi64(early, logic)), sigma), latest, second, third]
}

/// Keeps the optimizer from regrouping a sum, whose terms are in the order in which they are ready.
#[inline]
#[target_feature(enable = "avx512f,avx512vl")]
fn opaque(mut vector: __m128i) -> __m128i {
    // SAFETY: it has no instruction.
    unsafe { std::arch::asm!("/* {0} */", inout(xmm_reg) vector, options(pure, nomem, nostack, preserves_flags)) };
    vector
}

/// The four words of the message schedule that follow the sixteen in a ring, which start at `group`.
#[inline]
#[target_feature(enable = "avx512f,avx512vl")]
fn next_words(ring: &[__m256i; 4], group: usize) -> __m256i {
    let [first, second, third, last] =
        [ring[group % 4], ring[(group + 1) % 4], ring[(group + 2) % 4], ring[(group + 3) % 4]];
    let sigma = |words, [one, other, shift]: [i64; 3]| {
        let rotated = |count| _mm256_rorv_epi64(words, _mm256_set1_epi64x(count));
        let shifted = _mm256_srlv_epi64(words, _mm256_set1_epi64x(shift));
        _mm256_ternarylogic_epi64::<PARITY>(rotated(one), rotated(other), shifted)
    };
    let sum = _mm256_add_epi64(first, sigma(_mm256_alignr_epi64::<1>(second, first), [1, 8, 7]));
    let sum = _mm256_add_epi64(sum, _mm256_alignr_epi64::<1>(last, third));
    // Each word needs the one two before it, so the high two wait for the low two. The sigma of zero is zero.
    let zero = _mm256_setzero_si256();
    let sum = _mm256_add_epi64(sum, sigma(_mm256_alignr_epi64::<2>(zero, last), [19, 61, 6]));
    _mm256_add_epi64(sum, sigma(_mm256_alignr_epi64::<2>(sum, zero), [19, 61, 6]))
}

/// The state is in pairs: `e` and `a`, `f` and `b`, and so on.
#[inline]
#[target_feature(enable = "avx512f,avx512vl")]
fn compress_block(state: &mut History, block: &[u8; 128]) {
    let with_a = |e, a| _mm_mask_blend_epi64(A, e, a);
    let byte_order = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x08090a0b_0c0d0e0f, 0x00010203_04050607));
    // SAFETY: both are any 128 bytes.
    let mut window = unsafe { std::mem::transmute::<[u8; 128], [__m256i; 4]>(*block) };
    for words in &mut window {
        *words = _mm256_shuffle_epi8(*words, byte_order);
    }
    let mut history = [with_a(state[0], state[2]), with_a(state[1], state[3]), state[2], state[3]];
    let mut sums = [0u64; 4];
    // All rounds in a row would not fit in the processor's cache of decoded instructions.
    for (pass, constants) in CONSTANTS.as_chunks::<4>().0.chunks_exact(4).enumerate() {
        unrolled!(for group in [0, 1, 2, 3] {
            // SAFETY: each is four words.
            unsafe {
                let constants = _mm256_loadu_si256(constants[group].as_ptr().cast());
                _mm256_storeu_si256(sums.as_mut_ptr().cast(), _mm256_add_epi64(window[group], constants));
            }
            // Loading a word from memory takes no vector unit, as moving it down within a register would.
            let sums = std::hint::black_box(&sums);
            if 16 * (pass + 1) < ROUNDS {
                window[group] = next_words(&window, group);
            }
            unrolled!(for index in [0, 1, 2, 3] {
                history = round(history, sums[index]);
                if pass == 0 && group == 0 && index < 2 {
                    history[0] = with_a(history[0], state[1 - index]);
                }
            });
        });
    }
    let caught_up = round(round(history, 0), 0);
    for index in 0..4 {
        state[index] = _mm_add_epi64(state[index], with_a(history[index], caught_up[index]));
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512vl")]
pub(crate) fn compress(state: &mut [u64; 8], blocks: &[[u8; 128]]) {
    let mut pairs = [_mm_setzero_si128(); 4];
    for (index, pair) in pairs.iter_mut().enumerate() {
        *pair = _mm_set_epi64x(state[index] as i64, state[4 + index] as i64);
    }
    for block in blocks {
        compress_block(&mut pairs, block);
    }
    for (index, &pair) in pairs.iter().enumerate() {
        state[index] = _mm_extract_epi64::<1>(pair) as u64;
        state[4 + index] = _mm_extract_epi64::<0>(pair) as u64;
    }
}

#[inline]
#[target_feature(enable = "avx512f,avx512vl")]
pub(crate) fn with_avx512(state: Array, input: Array, from: i32, limit: i32) -> Option<i32> {
    compress_blocks(state, input, from, limit, 128, |state, bytes| compress(state, bytes.as_chunks().0))
}
