//! Batcher's bitonic sort of a few vectors.
//!
//! Two sorted runs are merged by comparing each key with its mirror image, and then with the keys at half the distance, a quarter,
//! and so on. The index of a key's partner is always its own with some bits flipped.

use super::keys::Keys;
use crate::hints::unrolled;

pub(crate) const MOST_VECTORS: usize = 8;

/// Orders each key and the one whose index in the same vector has these bits flipped.
#[inline(always)]
fn order_within<V: Keys, const N: usize>(vectors: &mut [V; N], flipped: usize) {
    for vector in vectors {
        let (least, greatest) = vector.order(vector.partners(flipped));
        *vector = least.blend(greatest, 1 << flipped.ilog2());
    }
}

/// The steps of a merge that compare keys of one vector, at less than this distance.
#[inline(always)]
fn finish_merge<V: Keys, const N: usize>(vectors: &mut [V; N], below: usize) {
    unrolled!(for distance in [8, 4, 2, 1] {
        if distance < below {
            order_within(vectors, distance);
        }
    });
}

/// Merges pairs of runs into runs of `span` vectors.
#[inline(always)]
fn merge_vectors<V: Keys, const N: usize>(vectors: &mut [V; N], span: usize) {
    for index in 0..N {
        let mirror = index ^ (span - 1);
        if index < mirror {
            (vectors[index], vectors[mirror]) = vectors[index].order(vectors[mirror].partners(V::COUNT - 1));
        }
    }
    unrolled!(for distance in [2, 1] {
        for index in 0..N {
            if 2 * distance < span && index & distance == 0 {
                (vectors[index], vectors[index + distance]) = vectors[index].order(vectors[index + distance]);
            }
        }
    });
    finish_merge(vectors, V::COUNT);
}

/// Sorts elements that fit in `N` vectors.
#[inline(always)]
pub(crate) fn sort_in<V: Keys, const IS_FLOAT: bool, const N: usize>(elements: &mut [V::Key]) {
    let length = elements.len();
    let mut vectors = [V::load_padded(&[]); N];
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = V::load_padded(&elements[length.min(index * V::COUNT)..]).ordered::<IS_FLOAT>();
    }
    unrolled!(for span in [2, 4, 8, 16] {
        if span <= V::COUNT {
            order_within(&mut vectors, span - 1);
            finish_merge(&mut vectors, span / 2);
        }
    });
    unrolled!(for span in [2, 4, MOST_VECTORS] {
        if span <= N {
            merge_vectors(&mut vectors, span);
        }
    });
    for (index, vector) in vectors.iter().enumerate() {
        vector.ordered::<IS_FLOAT>().store_what_fits(&mut elements[length.min(index * V::COUNT)..]);
    }
}

#[inline(always)]
pub(crate) fn sort<V: Keys, const IS_FLOAT: bool>(elements: &mut [V::Key]) {
    match elements.len().div_ceil(V::COUNT) {
        0..=1 => sort_in::<V, IS_FLOAT, 1>(elements),
        2 => sort_in::<V, IS_FLOAT, 2>(elements),
        3..=4 => sort_in::<V, IS_FLOAT, 4>(elements),
        _ => sort_in::<V, IS_FLOAT, MOST_VECTORS>(elements),
    }
}
