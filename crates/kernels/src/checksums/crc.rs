//! CRC-32 and CRC-32C by folding: a carry-less multiplication replaces 128 bits by others, further on, with the same remainder.
//!
//! Polynomials are reflected, so the lowest bit has the highest power.

use super::Checksum;
use crate::lanes::{Instructions, LANE, Lanes, OneLane};

/// This many vectors in flight hide the latency of a fold.
const BATCH: usize = 4;

pub(crate) const CRC32_POLYNOMIAL: u32 = 0xedb88320;

pub(crate) const fn times_power_of_x(mut remainder: u32, exponent: usize, polynomial: u32) -> u32 {
    let mut done = 0;
    while done < exponent {
        remainder = (remainder >> 1) ^ ((remainder & 1) * polynomial);
        done += 1;
    }
    remainder
}

/// The factors that move the two halves of a lane ahead by this many bytes. A reflected product has one more factor x by itself.
const fn fold_factors(distance: usize, polynomial: u32) -> u128 {
    const ONE: u32 = 1 << 31;
    let first = times_power_of_x(ONE, 8 * distance + 63, polynomial) as u128;
    let second = times_power_of_x(ONE, 8 * distance - 1, polynomial) as u128;
    first << 32 | second << 96
}

#[inline(always)]
fn fold<V: Lanes>(value: V, factors: u128) -> V {
    let factors = V::repeat(factors);
    value.carryless_multiply::<0x00>(factors).xor(value.carryless_multiply::<0x11>(factors))
}

trait Crc {
    const POLYNOMIAL: u32;
    /// Fewer bytes than this, which is at least a lane, are faster without folding.
    const LEAST_TO_FOLD: usize;

    /// Takes up to eight bytes.
    fn after_word(register: u32, bytes: &[u8]) -> u32;

    #[inline(always)]
    fn after_few(mut register: u32, bytes: &[u8]) -> u32 {
        let (words, rest) = bytes.as_chunks::<8>();
        for word in words {
            register = Self::after_word(register, word);
        }
        Self::after_word(register, rest)
    }

    /// Folds all whole vectors into one lane, and gives the rest. There is at least one.
    #[inline(always)]
    fn fold_vectors<V: Lanes>(register: u32, mut bytes: &[u8]) -> (OneLane, &[u8]) {
        let by_vector = const { fold_factors(V::BYTES, Self::POLYNOMIAL) };
        let mut folded = V::load(bytes).xor(V::from_first(u128::from(register).into()));
        if bytes.len() >= 2 * BATCH * V::BYTES {
            let mut batch = [folded; BATCH];
            for (index, vector) in batch.iter_mut().enumerate().skip(1) {
                *vector = V::load(&bytes[index * V::BYTES..]);
            }
            bytes = &bytes[BATCH * V::BYTES..];
            while bytes.len() >= BATCH * V::BYTES {
                for (index, vector) in batch.iter_mut().enumerate() {
                    let moved = fold(*vector, const { fold_factors(BATCH * V::BYTES, Self::POLYNOMIAL) });
                    *vector = moved.xor(V::load(&bytes[index * V::BYTES..]));
                }
                bytes = &bytes[BATCH * V::BYTES..];
            }
            folded = batch[0];
            for &vector in &batch[1..] {
                folded = fold(folded, by_vector).xor(vector);
            }
        } else {
            bytes = &bytes[V::BYTES..];
        }
        while bytes.len() >= V::BYTES {
            folded = fold(folded, by_vector).xor(V::load(bytes));
            bytes = &bytes[V::BYTES..];
        }
        let mut lane = folded.lane(0);
        for index in 1..V::LANES {
            lane = Self::append(lane, folded.lane(index));
        }
        (lane, bytes)
    }

    #[inline(always)]
    fn append(folded: OneLane, next: OneLane) -> OneLane {
        fold(folded, const { fold_factors(LANE, Self::POLYNOMIAL) }).xor(next)
    }

    #[inline(always)]
    fn after<V: Lanes>(register: u32, bytes: &[u8]) -> u32 {
        if bytes.len() < Self::LEAST_TO_FOLD {
            return Self::after_few(register, bytes);
        }
        let (mut folded, rest) = match bytes.len() >= V::BYTES {
            true => Self::fold_vectors::<V>(register, bytes),
            false => Self::fold_vectors::<OneLane>(register, bytes),
        };
        let (lanes, rest) = rest.as_chunks::<LANE>();
        for lane in lanes {
            folded = Self::append(folded, OneLane::load(lane));
        }
        Self::after_few(Self::after_few(0, &u128::from(folded).to_le_bytes()), rest)
    }
}

pub(crate) struct Crc32;

impl Crc for Crc32 {
    const POLYNOMIAL: u32 = CRC32_POLYNOMIAL;
    const LEAST_TO_FOLD: usize = 2 * LANE;

    #[inline(always)]
    fn after_word(register: u32, bytes: &[u8]) -> u32 {
        crate::arch::crc32(register, bytes)
    }
}

impl Checksum for Crc32 {
    #[inline(always)]
    fn update<V: Lanes>(value: u32, bytes: &[u8]) -> u32 {
        !Self::after::<V>(!value, bytes)
    }
}

pub(crate) struct Crc32c;

impl Crc for Crc32c {
    const POLYNOMIAL: u32 = 0x82f63b78;
    const LEAST_TO_FOLD: usize = 16 * LANE;

    #[inline(always)]
    fn after_word(register: u32, bytes: &[u8]) -> u32 {
        crate::arch::crc32c(register, bytes)
    }
}

impl Checksum for Crc32c {
    #[inline(always)]
    fn count(from: i32, to: i32) -> Option<i32> {
        to.checked_sub(from)
    }

    #[inline(always)]
    fn update<V: Lanes>(register: u32, bytes: &[u8]) -> u32 {
        Self::after::<V>(register, bytes)
    }
}
