//! Partitions in place, a vector at a time.
//!
//! The elements at both ends are set aside, which leaves two gaps. Elements are read next to the smaller gap, and written into both.

use super::keys::{Key, Keys, MOST_KEYS};
use super::must_make_way;

/// The vectors that are read at a time.
const BATCH: usize = 4;

/// The places that are yet to be written. Lesser elements come before them, and the others after.
struct Open {
    start: usize,
    end: usize,
}

impl Open {
    /// There must be a vector's room at each end.
    #[inline(always)]
    fn place<V: Keys, const IS_FLOAT: bool>(&mut self, elements: &mut [V::Key], vector: V, pivot: V) {
        let lesser = vector.split(pivot.greater(vector.ordered::<IS_FLOAT>()), &mut elements[self.start..self.end]);
        self.start += lesser;
        self.end -= V::COUNT - lesser;
    }
}

/// Moves the elements that are less than the pivot, an ordered key, to the front, and counts them. There are at least two batches.
#[inline(always)]
pub(crate) fn partition<V: Keys, const IS_FLOAT: bool>(elements: &mut [V::Key], pivot: V::Key) -> Option<usize> {
    let length = elements.len();
    let batch = BATCH * V::COUNT;
    let pivots = V::repeat(pivot);
    let mut aside = [V::Key::MAX; 2 * BATCH * MOST_KEYS];
    let aside = &mut aside[..2 * batch];
    aside[..batch].copy_from_slice(&elements[..batch]);
    aside[batch..].copy_from_slice(&elements[length - batch..]);
    let mut open = Open { start: 0, end: length };
    let mut unread = batch..length - batch;

    // What is less than a vector goes first, one by one.
    for _ in 0..length % V::COUNT {
        let element = elements[unread.start];
        unread.start += 1;
        elements[open.start] = element;
        elements[open.end - 1] = element;
        let is_lesser = element.ordered::<IS_FLOAT>() < pivot;
        open.start += usize::from(is_lesser);
        open.end -= usize::from(!is_lesser);
    }
    macro_rules! read_vectors {
        ($count:expr) => {{
            let size = $count * V::COUNT;
            let is_left = unread.start - open.start <= open.end - unread.end;
            let from = if is_left { unread.start } else { unread.end - size };
            unread = if is_left { from + size..unread.end } else { unread.start..from };
            let source = &elements[from..from + size];
            let mut vectors = [pivots; $count];
            for (index, vector) in vectors.iter_mut().enumerate() {
                *vector = V::load(&source[index * V::COUNT..]);
            }
            for &vector in &vectors {
                open.place::<V, IS_FLOAT>(elements, vector, pivots);
            }
        }};
    }
    while unread.len() >= batch {
        if must_make_way(unread.len()) {
            let (left, right) = aside.split_at(unread.start - open.start);
            elements[open.start..unread.start].copy_from_slice(left);
            elements[unread.end..open.end].copy_from_slice(right);
            return None;
        }
        read_vectors!(BATCH);
    }
    while !unread.is_empty() {
        read_vectors!(1);
    }
    for index in 0..2 * BATCH {
        open.place::<V, IS_FLOAT>(elements, V::load(&aside[index * V::COUNT..]), pivots);
    }
    Some(open.start)
}
