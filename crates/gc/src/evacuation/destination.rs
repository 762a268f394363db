//! The regions that one worker copies into.

use crate::PAIR_ALIGNMENT;
use crate::prefetch::prefetch_for_write;
use std::ops::Range;

/// Claiming an object waits for all earlier stores, so the places of later copies are fetched this far ahead.
const WRITE_AHEAD: usize = 1024;

/// What is left of each.
#[derive(Clone, Default)]
pub(super) struct Destinations {
    pub survivor: Range<usize>,
    /// It is kept for the next collection.
    pub old: Range<usize>,
}

/// Takes the place for a copy from the start of `rest`, if it fits.
#[inline(always)]
pub(super) fn bump(rest: &mut Range<usize>, size: usize, is_pair_aligned: bool) -> Option<usize> {
    let start = if is_pair_aligned { rest.start.next_multiple_of(PAIR_ALIGNMENT) } else { rest.start };
    if start + size > rest.end {
        return None;
    }
    rest.start = start + size;
    prefetch_for_write(rest.start + WRITE_AHEAD);
    Some(start)
}

/// Most objects are so small that a call would cost more than the copy.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(super) unsafe fn copy_bytes(from: *const u8, to: *mut u8, size: usize) {
    // SAFETY: the caller's contract, and `part` is at most `size`.
    let both_ends = |part: usize| unsafe {
        from.copy_to_nonoverlapping(to, part);
        from.add(size - part).copy_to_nonoverlapping(to.add(size - part), part);
    };
    match size {
        16..=32 => both_ends(16),
        33..=64 => both_ends(32),
        // SAFETY: the caller's contract.
        _ => unsafe { from.copy_to_nonoverlapping(to, size) },
    }
}
