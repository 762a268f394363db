//! Removes what a kernel has left of a key in vector registers and on the stack, where a crash report or a core file would show it.

use super::lanes::Lanes;
use std::hint::black_box;

/// Runs `work`, which uses vectors up to `V` and spills to at most `STACK` bytes, and then zeroes both.
#[inline(always)]
pub(super) fn wiping<V: Lanes, const STACK: usize>(work: impl FnOnce() -> i64) -> i64 {
    let result = in_own_frame(work);
    if STACK > 0 {
        zero_stack::<STACK>();
    }
    V::clear_registers();
    result
}

#[inline(never)]
fn in_own_frame(work: impl FnOnce() -> i64) -> i64 {
    work()
}

/// Its frame lies where that of the caller's last callee did.
#[inline(never)]
fn zero_stack<const SIZE: usize>() {
    black_box(&mut [0u8; SIZE]);
}
