//! The library's polynomial hash, in lanes that Rust's vectorizer turns into registers.

use super::Array;

const LANES: usize = 32;

/// Descending powers of 31, down to 1.
const POWERS: [u32; LANES + 1] = {
    let (mut powers, mut index) = ([1u32; LANES + 1], LANES);
    while index > 0 {
        powers[index - 1] = powers[index].wrapping_mul(31);
        index -= 1;
    }
    powers
};

/// Continues `hash` over `N` values at once.
#[inline(always)]
fn step<const N: usize>(hash: u32, values: [u32; N]) -> u32 {
    let powers = &POWERS[LANES - N..];
    let sum = (0..N).fold(0u32, |sum, index| sum.wrapping_add(values[index].wrapping_mul(powers[index + 1])));
    hash.wrapping_mul(powers[0]).wrapping_add(sum)
}

#[inline(always)]
fn polynomial<T: Copy + Into<i64>>(mut hash: u32, elements: &[T]) -> u32 {
    let widen = |element: T| element.into() as u32;
    let (rows, rest) = elements.as_chunks::<LANES>();
    if !rows.is_empty() {
        let mut lanes = [0; LANES];
        lanes[LANES - 1] = hash;
        for row in rows {
            for lane in 0..LANES {
                lanes[lane] = lanes[lane].wrapping_mul(POWERS[0]).wrapping_add(widen(row[lane]));
            }
        }
        hash = step(0, lanes);
    }
    let (groups, rest) = rest.as_chunks::<4>();
    for &[a, b, c, d] in groups {
        hash = step(hash, [widen(a), widen(b), widen(c), widen(d)]);
    }
    rest.iter().fold(hash, |hash, &element| step(hash, [widen(element)]))
}

/// `element` is a type code of `newarray`, in which `boolean` stands for unsigned bytes.
#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "every kernel is instantiated in the same way")]
pub(crate) fn hash<V>(array: Array, from: i32, count: i32, initial: i32, element: i32) -> Option<i32> {
    let initial = initial as u32;
    Some(match element {
        4 => polynomial(initial, array.read::<u8>(from, count)?),
        5 => polynomial(initial, array.read::<u16>(from, count)?),
        8 => polynomial(initial, array.read::<i8>(from, count)?),
        9 => polynomial(initial, array.read::<i16>(from, count)?),
        10 => polynomial(initial, array.read::<u32>(from, count)?),
        _ => return None,
    } as i32)
}
