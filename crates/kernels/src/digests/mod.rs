//! The compression functions of message digests. Padding and buffering stay with the library.

pub(crate) mod keccak;
mod md5;

use super::array::Element;
use super::{Array, steps};

/// The slowest digest takes well under a millisecond for this many bytes.
const BYTES_PER_STEP: usize = 128 << 10;

/// Gives `compress` the blocks that start from `from` up to `limit`, and gives the index after them.
#[inline(always)]
pub(crate) fn compress_blocks<W: Element, const WORDS: usize>(
    mut state: Array,
    input: Array,
    from: i32,
    limit: i32,
    block_size: i32,
    compress: impl Fn(&mut [W; WORDS], &[u8]),
) -> Option<i32> {
    let distance = limit.checked_sub(from).filter(|&distance| distance >= 0)?;
    let size = (distance / block_size + 1).checked_mul(block_size)?;
    let bytes = input.read::<u8>(from, size)?;
    let state = state.first_mut(&[input])?;
    if bytes.len() <= BYTES_PER_STEP {
        compress(state, bytes);
    } else {
        let per_step = BYTES_PER_STEP.next_multiple_of(block_size as usize);
        *state = steps::fold(
            bytes,
            per_step,
            *state,
            #[inline(always)]
            |mut state, bytes| {
                compress(&mut state, bytes);
                state
            },
        )?;
    }
    Some(from + size)
}

macro_rules! digests {
    ($($name:ident: $block_size:literal, $compress:path;)+) => {$(
        #[inline(always)]
        pub(crate) fn $name(state: Array, input: Array, from: i32, limit: i32) -> Option<i32> {
            compress_blocks(state, input, from, limit, $block_size, |state, bytes| {
                $compress(state, bytes.as_chunks::<$block_size>().0)
            })
        }
    )+};
}

digests! {
    md5: 64, md5::compress;
    sha1: 64, sha1::block_api::compress;
    sha256: 64, sha2::block_api::compress256;
    sha512: 128, sha2::block_api::compress512;
}
