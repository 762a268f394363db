//! The AES block cipher, on the round keys that the library has expanded.

use crate::Array;
use crate::lanes::{LANE, Lanes, OneLane};

pub(crate) const ENCRYPT: bool = true;
pub(crate) const DECRYPT: bool = false;

/// The keys in the order of their use. Each round reads its key from the library's array, so they need no copy on the stack.
#[derive(Copy, Clone)]
pub(super) struct RoundKeys<'a, const ENCRYPTS: bool> {
    first: &'a [u8; LANE],
    middle: &'a [[u8; LANE]; 9],
    /// For keys of more than 128 bits.
    extra: &'a [[u8; LANE]],
    last: &'a [u8; LANE],
}

impl<'a, const ENCRYPTS: bool> RoundKeys<'a, ENCRYPTS> {
    #[inline(always)]
    pub fn new(array: &'a Array) -> Option<Self> {
        let size = i32::try_from(array.length::<u8>()).ok()?;
        let keys = array.read::<u8>(0, size)?.as_chunks().0;
        let (first, between, last) = match (ENCRYPTS, keys) {
            (ENCRYPT, [first, between @ .., last]) => (first, between, last),
            // For decryption the library keeps the last key in front.
            (DECRYPT, [last, first, between @ ..]) => (first, between, last),
            _ => return None,
        };
        let (middle, extra) = between.split_first_chunk()?;
        Some(Self { first, middle, extra, last })
    }

    /// Encrypts or decrypts each lane.
    #[inline(always)]
    pub fn apply<V: Lanes, const N: usize>(self, blocks: [V; N]) -> [V; N] {
        self.apply_around(blocks, || {})
    }

    #[inline(always)]
    fn rounds<V: Lanes, const N: usize>(keys: &[[u8; LANE]], blocks: &mut [V; N]) {
        for key in keys {
            let key = round_key::<V>(key);
            for block in &mut *blocks {
                *block = if ENCRYPTS { block.aes_encrypt(key) } else { block.aes_decrypt(key) };
            }
        }
    }

    /// The same, and does other work twice between the rounds. The processor overlaps only what is close together in the code.
    #[inline(always)]
    pub fn apply_around<V: Lanes, const N: usize>(self, mut blocks: [V; N], mut other_work: impl FnMut()) -> [V; N] {
        let first = round_key::<V>(self.first);
        for block in &mut blocks {
            *block = block.xor(first);
        }
        Self::rounds(&self.middle[..3], &mut blocks);
        other_work();
        Self::rounds(&self.middle[3..], &mut blocks);
        other_work();
        Self::rounds(self.extra, &mut blocks);
        let last = round_key::<V>(self.last);
        for block in &mut blocks {
            *block = if ENCRYPTS { block.aes_encrypt_last(last) } else { block.aes_decrypt_last(last) };
        }
        blocks
    }
}

/// The library has a key as four `int`s, each with its first byte on top.
#[inline(always)]
fn round_key<V: Lanes>(words: &[u8; LANE]) -> V {
    V::broadcast(OneLane::load(words)).shuffle_bytes(V::repeat(0x0c0d0e0f_08090a0b_04050607_00010203))
}

#[inline(always)]
pub(crate) fn block<const ENCRYPTS: bool>(
    keys: Array,
    input: Array,
    from: i32,
    mut output: Array,
    to: i32,
) -> Option<i32> {
    let [block] = RoundKeys::<ENCRYPTS>::new(&keys)?.apply([OneLane::load(input.read(from, LANE as i32)?)]);
    block.store(output.write(to, LANE as i32, &[])?);
    Some(0)
}
