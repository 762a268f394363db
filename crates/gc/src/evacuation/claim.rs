//! How workers agree on who copies an object. `tests/protocols.rs` checks this file with `loom`.

use super::atomic::AtomicU64;
use super::atomic::Ordering::{Acquire, Relaxed, Release};
use super::{BEING_COPIED, FORWARDED, STATE};

pub(super) enum Claim {
    /// With the header as it was. The winner must replace it.
    Won(u64),
    /// To this address, where the copy is complete.
    Forwarded(usize),
    Stays,
}

/// `stays` tells from a header whether the object is not to be copied.
#[inline(always)]
pub(super) fn claim(word: &AtomicU64, stays: impl Fn(u64) -> bool, mut wait: impl FnMut()) -> Claim {
    loop {
        let header = word.load(Acquire);
        match header & STATE {
            FORWARDED => return Claim::Forwarded((header & !STATE) as usize),
            BEING_COPIED => wait(),
            _ if stays(header) => return Claim::Stays,
            _ if word.compare_exchange(header, header | BEING_COPIED, Relaxed, Relaxed).is_ok() => {
                return Claim::Won(header);
            }
            _ => {}
        }
    }
}

/// For the winner, once it has made the copy.
#[inline(always)]
pub(super) fn forward(word: &AtomicU64, copy: usize) {
    word.store(copy as u64 | FORWARDED, Release);
}
