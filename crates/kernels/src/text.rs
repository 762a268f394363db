//! Searching strings, and converting between their two encodings. `UNIT` is the bytes of a character.

use super::vector::Probe;
use super::{Array, Vector, bytes};

/// A word with the character in each of its lanes.
#[inline(always)]
fn repeated<const UNIT: usize>(character: u16) -> u64 {
    if UNIT == 1 { u64::from(character as u8) * (u64::MAX / 0xff) } else { u64::from(character) * (u64::MAX / 0xffff) }
}

/// The bytes of some characters.
#[inline(always)]
fn characters<const UNIT: usize>(array: &Array, start: i32, count: i32) -> Option<&[u8]> {
    array.read(start.checked_mul(UNIT as i32)?, count.checked_mul(UNIT as i32)?)
}

#[inline(always)]
fn character<const UNIT: usize>(text: &[u8], index: usize) -> u16 {
    if UNIT == 1 { text[index].into() } else { u16::from_le_bytes([text[2 * index], text[2 * index + 1]]) }
}

/// Finds the characters whose bits under the mask are `wanted`, or else are not.
struct Masked<'a, const UNIT: usize, const IS_EQUAL: bool> {
    text: &'a [u8],
    mask: u64,
    wanted: u64,
}

impl<const UNIT: usize, const IS_EQUAL: bool> Probe for Masked<'_, UNIT, IS_EQUAL> {
    #[inline(always)]
    fn hits<V: Vector>(&self, offset: usize) -> u32 {
        let equal = V::at(self.text, offset).and(V::repeat(self.mask)).equal::<UNIT>(V::repeat(self.wanted));
        if IS_EQUAL { equal.signs() } else { equal.clear_signs() }
    }
}

#[inline(always)]
fn index_of<V: Vector, const UNIT: usize>(array: Array, value: u16, from: i32, to: i32) -> Option<i32> {
    if from >= to {
        return Some(-1);
    }
    let text = characters::<UNIT>(&array, from, to.wrapping_sub(from))?;
    let hit = Masked::<UNIT, true> { text, mask: u64::MAX, wanted: repeated::<UNIT>(value) }.first_hit::<V>(text.len());
    Some(hit.map_or(-1, |offset| from + (offset / UNIT) as i32))
}

#[inline(always)]
pub(crate) fn index_of_byte<V: Vector>(array: Array, value: i32, from: i32, to: i32) -> Option<i32> {
    index_of::<V, 1>(array, value as u16, from, to)
}

#[inline(always)]
pub(crate) fn index_of_char<V: Vector>(array: Array, value: i32, from: i32, to: i32) -> Option<i32> {
    index_of::<V, 2>(array, value.try_into().ok()?, from, to)
}

/// Finds the places at which both ends of a pattern match, which rules out nearly all others.
struct Ends<'a, const UNIT: usize> {
    texts: [&'a [u8]; 2],
    wanted: [u64; 2],
}

impl<const UNIT: usize> Probe for Ends<'_, UNIT> {
    #[inline(always)]
    fn hits<V: Vector>(&self, offset: usize) -> u32 {
        let first = V::at(self.texts[0], offset).equal::<UNIT>(V::repeat(self.wanted[0]));
        first.and(V::at(self.texts[1], offset).equal::<UNIT>(V::repeat(self.wanted[1]))).signs()
    }
}

#[inline(always)]
fn search<V: Vector, const UNIT: usize, const PATTERN_UNIT: usize>(
    (text, count): (Array, i32),
    (pattern, length): (Array, i32),
    from: i32,
) -> Option<i32> {
    let (text, pattern) = (characters::<UNIT>(&text, 0, count)?, characters::<PATTERN_UNIT>(&pattern, 0, length)?);
    let (last, mut start) = ((length as usize).checked_sub(1)?, usize::try_from(from).ok()? * UNIT);
    let end = |index| repeated::<UNIT>(character::<PATTERN_UNIT>(pattern, index));
    let wanted = [end(0), end(last)];
    while let Some(ends) = text.get(start + last * UNIT..) {
        let probe = Ends::<UNIT> { texts: [&text[start..][..ends.len()], ends], wanted };
        let Some(offset) = probe.first_hit::<V>(ends.len()) else { break };
        let candidate = &text[start + offset..];
        let matches = if UNIT == PATTERN_UNIT {
            bytes::mismatch::<V>(pattern, candidate).is_none()
        } else {
            (1..last).all(|index| character::<UNIT>(candidate, index) == character::<PATTERN_UNIT>(pattern, index))
        };
        if matches {
            return Some(((start + offset) / UNIT) as i32);
        }
        start += offset + UNIT;
    }
    Some(-1)
}

#[inline(always)]
pub(crate) fn search_bytes<V: Vector>(text: Array, count: i32, pattern: Array, length: i32, from: i32) -> Option<i32> {
    search::<V, 1, 1>((text, count), (pattern, length), from)
}

#[inline(always)]
pub(crate) fn search_chars<V: Vector>(text: Array, count: i32, pattern: Array, length: i32, from: i32) -> Option<i32> {
    search::<V, 2, 2>((text, count), (pattern, length), from)
}

#[inline(always)]
pub(crate) fn search_mixed<V: Vector>(text: Array, count: i32, pattern: Array, length: i32, from: i32) -> Option<i32> {
    search::<V, 2, 1>((text, count), (pattern, length), from)
}

/// How many characters come before the first with a bit outside `mask`.
#[inline(always)]
fn fitting<V: Vector, const UNIT: usize>(text: &[u8], mask: u16) -> usize {
    let misfit = Masked::<UNIT, false> { text, mask: repeated::<UNIT>(!mask), wanted: 0 }.first_hit::<V>(text.len());
    misfit.unwrap_or(text.len()) / UNIT
}

#[inline(always)]
pub(crate) fn count_positives<V: Vector>(array: Array, from: i32, count: i32) -> Option<i32> {
    Some(fitting::<V, 1>(array.read(from, count)?, 0x7f) as i32)
}

/// Converts in pieces of `N`, of which there is at least one. The last may overlap the one before it.
#[inline(always)]
fn convert_pieces<const N: usize, A: Copy, B>(source: &[A], target: &mut [B], convert: impl Fn(A) -> B) {
    for (to, from) in target.as_chunks_mut::<N>().0.iter_mut().zip(source.as_chunks::<N>().0) {
        *to = std::array::from_fn(|index| convert(from[index]));
    }
    if let (Some(to), Some(from)) = (target.last_chunk_mut::<N>(), source.last_chunk::<N>()) {
        *to = std::array::from_fn(|index| convert(from[index]));
    }
}

/// Rust's vectorizer makes one operation of a piece. Left to itself, it would take short strings one character at a time.
#[inline(always)]
fn convert_all<A: Copy, B>(source: &[A], target: &mut [B], convert: impl Fn(A) -> B) {
    match source.len() {
        16.. => convert_pieces::<16, A, B>(source, target, convert),
        8.. => convert_pieces::<8, A, B>(source, target, convert),
        4.. => convert_pieces::<4, A, B>(source, target, convert),
        2.. => convert_pieces::<2, A, B>(source, target, convert),
        _ => convert_pieces::<1, A, B>(source, target, convert),
    }
}

#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "every kernel is instantiated in the same way")]
pub(crate) fn inflate<V>(source: Array, from: i32, mut target: Array, to: i32, count: i32) -> Option<i32> {
    let (bytes, chars) = (source.read::<u8>(from, count)?, target.write::<u16>(to, count, &[source])?);
    convert_all(bytes, chars, u16::from);
    Some(0)
}

#[inline(always)]
pub(crate) fn compress<V: Vector>(
    source: Array,
    from: i32,
    mut target: Array,
    to: i32,
    count: i32,
    mask: i32,
) -> Option<i32> {
    let count = fitting::<V, 2>(characters::<2>(&source, from, count)?, mask as u16) as i32;
    let (chars, bytes) = (source.read::<u16>(from, count)?, target.write::<u8>(to, count, &[source])?);
    convert_all(chars, bytes, |char| char as u8);
    Some(count)
}

/// The first index at which a byte is not the char. Rust's vectorizer compares each run at once.
#[inline(always)]
pub(crate) fn mixed_mismatch(bytes: &[u8], chars: &[u16]) -> Option<usize> {
    const RUN: usize = 16;
    let mut start = 0;
    for (bytes, chars) in bytes.as_chunks::<RUN>().0.iter().zip(chars.as_chunks::<RUN>().0) {
        if (0..RUN).fold(0, |differences, index| differences | (u16::from(bytes[index]) ^ chars[index])) != 0 {
            break;
        }
        start += RUN;
    }
    (start..bytes.len()).find(|&index| u16::from(bytes[index]) != chars[index])
}
