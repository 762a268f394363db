//! GHASH, computed as POLYVAL of byte-reversed blocks (RFC 8452, appendix A), which needs no reversal of bits.
//!
//! A vector holds one running sum for each lane. Each is multiplied by the key's power of the number of lanes as more blocks come,
//! and the lanes are joined at the end.

use crate::lanes::{Instructions, LANE, Lanes, OneLane};
use crate::{Array, steps};

/// The field's polynomial, without x^128.
const POLYNOMIAL: u128 = 0xc2000000_00000000_00000000_00000001;
/// How many vectors share one reduction.
const GROUP: usize = 4;

/// A sum of products of 256 bits, in three parts that overlap by half.
struct Products<V> {
    low: V,
    middle: V,
    high: V,
}

impl<V: Lanes> Products<V> {
    #[inline(always)]
    fn of(a: V, b: V) -> Self {
        Self {
            low: a.carryless_multiply::<0x00>(b),
            middle: a.carryless_multiply::<0x01>(b).xor(a.carryless_multiply::<0x10>(b)),
            high: a.carryless_multiply::<0x11>(b),
        }
    }

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        Self { low: self.low.xor(other.low), middle: self.middle.xor(other.middle), high: self.high.xor(other.high) }
    }

    /// Montgomery's reduction, which divides by x^128.
    #[inline(always)]
    fn reduce(self) -> V {
        self.high.xor(divide_by_x64(self.middle.xor(divide_by_x64(self.low))))
    }
}

#[inline(always)]
fn divide_by_x64<V: Lanes>(value: V) -> V {
    value.shuffle_words::<0b01_00_11_10>().xor(value.carryless_multiply::<0x10>(V::repeat(POLYNOMIAL)))
}

#[inline(always)]
fn multiply<V: Lanes>(a: V, b: V) -> V {
    Products::of(a, b).reduce()
}

/// The library has a block as two `long`s, the high one first.
#[inline(always)]
pub(super) fn load(&[high, low]: &[u64; 2]) -> OneLane {
    (u128::from(high) << 64 | u128::from(low)).into()
}

#[inline(always)]
pub(super) fn words(block: OneLane) -> [u64; 2] {
    let bits = u128::from(block);
    [(bits >> 64) as u64, bits as u64]
}

/// GHASH's key times x is POLYVAL's.
#[inline(always)]
fn polyval_key(key: &[u64; 2]) -> OneLane {
    let bits = u128::from(load(key));
    let overflow = (bits as i128 >> 127) as u128;
    (bits << 1 ^ overflow & POLYNOMIAL).into()
}

/// The sums for a hash so far and the first vector of bytes.
#[inline(always)]
pub(super) fn begin<V: Lanes>(hash: OneLane, bytes: &[u8]) -> V {
    V::from_first(hash).xor(V::load(bytes).reverse_bytes())
}

/// Powers of the key. They take a few multiplications, and the library makes a new `GHASH` for each message, so they are not kept.
pub(super) struct Key<V> {
    /// What moves a sum ahead by one vector, by two, and so on.
    strides: [V; GROUP],
    /// For each lane, the power of its distance from the end of the vector.
    descending: V,
}

impl<V: Lanes> Key<V> {
    #[inline(always)]
    pub fn new(key: &[u64; 2]) -> Self {
        let key = polyval_key(key);
        let square = multiply(key, key);
        let descending = V::from_lanes(match V::LANES {
            1 => [key; 4],
            2 => [square, key, key, key],
            _ => [multiply(square, square), multiply(square, key), square, key],
        });
        let one = V::broadcast(descending.lane(0));
        let two = multiply(one, one);
        Self { strides: [one, two, multiply(two, one), multiply(two, two)], descending }
    }

    /// Takes whole vectors.
    #[inline(always)]
    pub fn absorb(&self, mut sums: V, mut bytes: &[u8]) -> V {
        while bytes.len() >= GROUP * V::BYTES {
            let mut products = Products::of(sums, self.strides[GROUP - 1]);
            for index in 0..GROUP - 1 {
                let blocks = V::load(&bytes[index * V::BYTES..]).reverse_bytes();
                products = products.plus(Products::of(blocks, self.strides[GROUP - 2 - index]));
            }
            sums = products.reduce().xor(V::load(&bytes[(GROUP - 1) * V::BYTES..]).reverse_bytes());
            bytes = &bytes[GROUP * V::BYTES..];
        }
        while bytes.len() >= V::BYTES {
            sums = multiply(sums, self.strides[0]).xor(V::load(bytes).reverse_bytes());
            bytes = &bytes[V::BYTES..];
        }
        sums
    }

    #[inline(always)]
    pub fn finish(&self, sums: V) -> OneLane {
        let terms = multiply(sums, self.descending);
        let mut hash = terms.lane(0);
        for index in 1..V::LANES {
            hash = hash.xor(terms.lane(index));
        }
        hash
    }
}

#[inline(always)]
fn update<V: Lanes>(mut hash: OneLane, key: &[u64; 2], mut bytes: &[u8]) -> OneLane {
    /// Less than this does not pay for the powers.
    const LEAST_FOR_VECTORS: usize = 8 * LANE;
    if bytes.len() >= LEAST_FOR_VECTORS {
        let vectors;
        (vectors, bytes) = bytes.split_at(bytes.len() - bytes.len() % V::BYTES);
        let key = Key::<V>::new(key);
        hash = key.finish(key.absorb(begin(hash, vectors), &vectors[V::BYTES..]));
    }
    let key = polyval_key(key);
    for block in bytes.as_chunks::<LANE>().0 {
        hash = multiply(begin(hash, block), key);
    }
    hash
}

#[inline(always)]
pub(crate) fn ghash<V: Lanes>(input: Array, from: i32, blocks: i32, mut state: Array, key: Array) -> Option<i32> {
    let bytes = input.read::<u8>(from, blocks.checked_mul(LANE as i32)?)?;
    let state = state.first_mut(&[key])?;
    let key = key.first()?;
    *state = words(steps::fold(
        bytes,
        steps::STEP as usize,
        load(state),
        #[inline(always)]
        |hash, bytes| update::<V>(hash, key, bytes),
    )?);
    Some(0)
}
