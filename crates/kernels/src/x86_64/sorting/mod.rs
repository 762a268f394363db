//! Quicksort of `int`, `long`, `float` and `double` in vectors: partitions without branches, and a sorting network for short ranges.
//!
//! A floating-point number is sorted as an integer with the same order. The library has taken out NaN and -0.0 beforehand.
//! A sort that makes way for a safepoint leaves the elements in some order, and the library's own code goes on from there.

mod keys;
mod network;
mod partition;

pub(crate) use keys::{Avx2Keys, Avx512Keys};

use crate::Array;
use crate::steps::{IS_STOP_WANTED, STEP};
use keys::{Key, Keys};
use std::sync::atomic::Ordering::Relaxed;

/// Ranges up to this length take so little time that they do not look for a safepoint.
const BRIEF: usize = 1 << 12;

/// The median of evenly spaced elements, as an ordered key.
#[inline(always)]
fn pivot<V: Keys, const IS_FLOAT: bool>(elements: &[V::Key]) -> V::Key {
    let mut samples = [V::Key::MAX; keys::MOST_KEYS];
    let stride = elements.len() / V::COUNT;
    for (index, sample) in samples[..V::COUNT].iter_mut().enumerate() {
        *sample = elements[index * stride + stride / 2];
    }
    network::sort_in::<V, IS_FLOAT, 1>(&mut samples[..V::COUNT]);
    samples[V::COUNT / 2].ordered::<IS_FLOAT>()
}

#[inline(always)]
fn quicksort<V: Keys, const IS_FLOAT: bool>(elements: &mut [V::Key]) -> Option<i32> {
    // The shorter part is sorted first, so few wait. Each has the number of partitions after which its pivots count as hopeless.
    let mut waiting = [const { (0..0, 0) }; 32];
    waiting[0] = (0..elements.len(), 2 * (usize::BITS - elements.len().leading_zeros()) + 8);
    let mut count = 1;
    while count > 0 {
        count -= 1;
        let (mut range, mut patience) = waiting[count].clone();
        while range.len() > network::MOST_VECTORS * V::COUNT {
            patience = patience.checked_sub(1)?;
            let part = &mut elements[range.clone()];
            let pivot = pivot::<V, IS_FLOAT>(part);
            let middle = range.start + partition::partition::<V, IS_FLOAT>(part, pivot)?;
            if middle == range.start {
                // The pivot is the least, and may be most of the elements. All that equal it are done once they are in front.
                range.start = match pivot.successor() {
                    Some(next) => range.start + partition::partition::<V, IS_FLOAT>(part, next)?,
                    None => range.end,
                };
                continue;
            }
            let (left, right) = (range.start..middle, middle..range.end);
            let (shorter, longer) = if left.len() < right.len() { (left, right) } else { (right, left) };
            waiting[count] = (longer, patience);
            count += 1;
            range = shorter;
        }
        network::sort::<V, IS_FLOAT>(&mut elements[range]);
    }
    Some(0)
}

#[inline(always)]
fn must_make_way(length: usize) -> bool {
    length > BRIEF && IS_STOP_WANTED.load(Relaxed)
}

/// Whether each element and the next are in this relation. There are more than a network sorts, and so more than a run.
#[inline(always)]
fn is_monotonic<K: Key, const IS_FLOAT: bool>(elements: &[K], is_in_order: impl Fn(K, K) -> bool) -> bool {
    const RUN: usize = 32;
    // A run has no branch, so it becomes vector code. The last one overlaps the one before.
    for start in (0..elements.len() - 1).step_by(RUN) {
        let run = &elements[start.min(elements.len() - 1 - RUN)..][..=RUN];
        let mut all = true;
        for index in 0..RUN {
            all &= is_in_order(run[index].ordered::<IS_FLOAT>(), run[index + 1].ordered::<IS_FLOAT>());
        }
        if !all {
            return false;
        }
    }
    true
}

#[inline(always)]
pub(crate) fn sort<V: Keys, const IS_FLOAT: bool>(mut array: Array, from: i32, to: i32) -> Option<i32> {
    let elements = array.write::<V::Key>(from, to.checked_sub(from)?, &[])?;
    if elements.len() <= network::MOST_VECTORS * V::COUNT {
        network::sort::<V, IS_FLOAT>(elements);
        return Some(0);
    }
    // Sorted input is common, and the library takes linear time for it. One that is longer than a step is left to the library.
    let start = &elements[..elements.len().min(STEP as usize)];
    let is_whole = start.len() == elements.len();
    if is_monotonic::<_, IS_FLOAT>(start, |a, b| a <= b) {
        is_whole.then_some(0)
    } else if is_whole && is_monotonic::<_, IS_FLOAT>(start, |a, b| a >= b) {
        elements.reverse();
        Some(0)
    } else {
        quicksort::<V, IS_FLOAT>(elements)
    }
}
