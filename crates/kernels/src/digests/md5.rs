//! MD5 (RFC 1321). Each step waits for the one before, so its speed is the length of that chain.

use crate::hints::{opaque, unrolled};

/// The integer part of 2^32 times the absolute sine of 1, 2, and so on.
#[rustfmt::skip]
const SINES: [u32; 64] = [
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
];
const ROTATIONS: [[u32; 4]; 4] = [[7, 12, 17, 22], [5, 9, 14, 20], [4, 11, 16, 23], [6, 10, 15, 21]];

/// Only `b` comes from the step just before. What needs no `b` is opaque, so that the optimizer does not regroup it behind that.
#[inline(always)]
fn step([a, b, c, d]: [u32; 4], words: &[[u8; 4]], round: usize, index: usize) -> [u32; 4] {
    let word = [index, 5 * index + 1, 3 * index + 5, 7 * index][round] % 16;
    let sum = opaque(a.wrapping_add(SINES[16 * round + index]).wrapping_add(u32::from_le_bytes(words[word])));
    let sum = match round {
        0 => sum.wrapping_add((opaque(c ^ d) & b) ^ d),
        // The two parts of the selection share no bit, so they can be added one by one.
        1 => opaque(sum.wrapping_add(c & !d)).wrapping_add(b & d),
        2 => sum.wrapping_add(opaque(c ^ d) ^ b),
        _ => sum.wrapping_add((opaque(!d) | b) ^ c),
    };
    [d, b.wrapping_add(sum.rotate_left(ROTATIONS[round][index % 4])), b, c]
}

#[inline(always)]
pub(super) fn compress(state: &mut [u32; 4], blocks: &[[u8; 64]]) {
    let mut sums = *state;
    for block in blocks {
        let mut mixed = sums;
        unrolled!(for round in [0, 1, 2, 3] {
            unrolled!(for index in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15] {
                mixed = step(mixed, block.as_chunks().0, round, index);
            });
        });
        for (sum, word) in sums.iter_mut().zip(mixed) {
            *sum = sum.wrapping_add(word);
        }
    }
    *state = sums;
}
