//! Adler-32: the sum of the bytes, and the sum of that sum after each byte.

use super::Checksum;
use crate::lanes::{LANE, Lanes, OneLane};

const MODULUS: u64 = 65521;
/// This many vectors overflow none of the 32-bit words that add them up.
const VECTORS_PER_RUN: usize = 1024;

/// Descending to 1: how often each byte of a vector counts in the second sum. A narrower vector takes the end.
const WEIGHTS: [u8; 64] = {
    let mut weights = [0; 64];
    let mut index = 0;
    while index < weights.len() {
        weights[index] = (weights.len() - index) as u8;
        index += 1;
    }
    weights
};

struct Sums {
    bytes: u64,
    running: u64,
}

#[inline(always)]
fn total<V: Lanes>(words: V) -> u64 {
    let mut bytes = [0; 64];
    words.store(&mut bytes);
    bytes[..V::BYTES].as_chunks().0.iter().map(|&word| u64::from(u32::from_le_bytes(word))).sum()
}

impl Sums {
    /// Takes up to one run of whole vectors, and gives the rest.
    #[inline(always)]
    fn absorb<'a, V: Lanes>(&mut self, bytes: &'a [u8]) -> &'a [u8] {
        let (run, rest) = bytes.split_at((bytes.len() / V::BYTES).min(VECTORS_PER_RUN) * V::BYTES);
        let weights = V::load(&WEIGHTS[WEIGHTS.len() - V::BYTES..]);
        let ones = V::repeat(u128::MAX / 0xffff);
        let [mut plain, mut earlier, mut weighted] = [V::zero(); 3];
        for vector in run.chunks_exact(V::BYTES) {
            let vector = V::load(vector);
            earlier = earlier.add_32(plain);
            plain = plain.add_32(vector.sum_distances(V::zero()));
            weighted = weighted.add_32(vector.multiply_add_8(weights).multiply_add_16(ones));
        }
        self.running += self.bytes * run.len() as u64 + total(earlier) * V::BYTES as u64 + total(weighted);
        self.bytes += total(plain);
        rest
    }
}

pub(crate) struct Adler32;

impl Checksum for Adler32 {
    /// The bytes of one step cannot overflow the sums, so they are reduced only at the end.
    #[inline(always)]
    fn update<V: Lanes>(value: u32, mut bytes: &[u8]) -> u32 {
        let mut sums = Sums { bytes: (value & 0xffff).into(), running: (value >> 16).into() };
        while bytes.len() >= V::BYTES {
            bytes = sums.absorb::<V>(bytes);
        }
        if bytes.len() >= LANE {
            bytes = sums.absorb::<OneLane>(bytes);
        }
        for &byte in bytes {
            sums.bytes += u64::from(byte);
            sums.running += sums.bytes;
        }
        (((sums.running % MODULUS) << 16) | (sums.bytes % MODULUS)) as u32
    }
}
