//! Base64 (RFC 4648) for whole groups: three bytes, or four letters. Padding, line ends and errors stay with the library.

use super::table::table;
use crate::hints::opaque;
use crate::{Array, steps};
use std::arch::x86_64::*;

/// What stands for a letter that is not in the alphabet.
const INVALID: u8 = 0x80;

/// The two alphabets differ in their last two letters.
#[derive(Copy, Clone)]
struct Alphabet([u8; 2]);

const BASIC: Alphabet = Alphabet(*b"+/");
const URL: Alphabet = Alphabet(*b"-_");

impl Alphabet {
    #[inline(always)]
    const fn letter(self, value: u8) -> u8 {
        let mut letter = value.wrapping_add(b'A');
        letter = if value >= 26 { value.wrapping_add(b'a' - 26) } else { letter };
        letter = if value >= 52 { value.wrapping_sub(52 - b'0') } else { letter };
        letter = if value == 62 { self.0[0] } else { letter };
        if value == 63 { self.0[1] } else { letter }
    }

    #[inline(always)]
    const fn value(self, letter: u8) -> u8 {
        let mut value = if letter.wrapping_sub(b'A') < 26 { letter.wrapping_sub(b'A') } else { INVALID };
        value = if letter.wrapping_sub(b'a') < 26 { letter.wrapping_sub(b'a' - 26) } else { value };
        value = if letter.wrapping_sub(b'0') < 10 { letter.wrapping_add(52 - b'0') } else { value };
        value = if letter == self.0[0] { 62 } else { value };
        if letter == self.0[1] { 63 } else { value }
    }
}

#[inline(always)]
fn encode_groups(alphabet: Alphabet, bytes: &[[u8; 3]], text: &mut [[u8; 4]]) {
    for (&[a, b, c], letters) in bytes.iter().zip(text) {
        *letters = [
            alphabet.letter(a >> 2),
            alphabet.letter((a << 4 | b >> 4) & 63),
            alphabet.letter((b << 2 | c >> 6) & 63),
            alphabet.letter(c & 63),
        ];
    }
}

/// Counts the groups before the first invalid one, and writes no others.
#[inline(always)]
fn decode_groups(alphabet: Alphabet, text: &[[u8; 4]], bytes: &mut [[u8; 3]]) -> usize {
    let mut done = 0;
    for (letters, group) in text.iter().zip(bytes) {
        let [a, b, c, d] = letters.map(|letter| alphabet.value(letter));
        if (a | b | c | d) & INVALID != 0 {
            break;
        }
        *group = [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d];
        done += 1;
    }
    done
}

/// The groups that an AVX2 vector of letters holds.
const AVX2_GROUPS: usize = 8;

/// For `vpshufb`: both halves have the value of a constant expression at each of their indices.
macro_rules! lookup {
    (|$index:ident| $value:expr) => {
        const {
            let table = table!(|place| {
                let $index = place % 16;
                $value
            });
            // SAFETY: both are any 64 bytes.
            (unsafe { std::mem::transmute::<__m512i, [__m256i; 2]>(table) })[0]
        }
    };
}

impl Alphabet {
    /// What to add to the values of a class: capitals, small letters, and then each value from 52 on.
    const fn letter_offset(self, class: u8) -> u8 {
        let value = if class < 2 { 26 * class } else { 50 + class };
        self.letter(value).wrapping_sub(value)
    }

    /// A bit for each high half of a byte that makes a letter with this low half.
    const fn rows_with(self, low: u8) -> u8 {
        let mut rows = 0;
        let mut row = 0;
        while row < 8 {
            rows |= ((self.value(row << 4 | low) != INVALID) as u8) << row;
            row += 1;
        }
        rows
    }

    /// What to add to the letters with this high half. The last letter of the alphabet is an exception.
    const fn value_offset(self, row: u8) -> u8 {
        let letter = if row == self.0[0] >> 4 { self.0[0] } else { row << 4 | 1 };
        self.value(letter).wrapping_sub(letter)
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn encode_avx2(is_url: bool, bytes: &[[u8; 3]], text: &mut [[u8; 4]]) {
    let (alphabet, offsets) = match is_url {
        true => (URL, lookup!(|class| URL.letter_offset(class))),
        false => (BASIC, lookup!(|class| BASIC.letter_offset(class))),
    };
    // Each group becomes two big-endian pairs of its bytes. The high half is loaded four bytes early, so as to end with the groups.
    let spread = lookup!(|index| index / 4 * 3 + [1, 0, 2, 1][index as usize % 4]);
    let spread = _mm256_add_epi8(spread, _mm256_set_m128i(_mm_set1_epi8(4), _mm_setzero_si128()));
    let (whole_bytes, last_bytes) = bytes.as_chunks::<AVX2_GROUPS>();
    let (whole_text, last_text) = text.as_chunks_mut::<AVX2_GROUPS>();
    for (bytes, text) in whole_bytes.iter().zip(whole_text) {
        let bytes = bytes.as_flattened();
        // SAFETY: there are 24 bytes.
        let halves = unsafe { _mm256_loadu2_m128i(bytes[8..].as_ptr().cast(), bytes.as_ptr().cast()) };
        let pairs = _mm256_shuffle_epi8(halves, spread);
        // The multiplications are shifts, by a different count for each pair. The optimizer would spell them out.
        let upper = _mm256_and_si256(pairs, _mm256_set1_epi32(0x0fc0_fc00));
        let lower = _mm256_and_si256(pairs, _mm256_set1_epi32(0x003f_03f0));
        let values = _mm256_or_si256(
            _mm256_mulhi_epu16(upper, _mm256_set1_epi32(opaque(0x0400_0040) as i32)),
            _mm256_mullo_epi16(lower, _mm256_set1_epi32(opaque(0x0100_0010) as i32)),
        );
        let is_past_capitals = _mm256_cmpgt_epi8(values, _mm256_set1_epi8(25));
        let classes = _mm256_sub_epi8(_mm256_subs_epu8(values, _mm256_set1_epi8(51)), is_past_capitals);
        let letters = _mm256_add_epi8(values, _mm256_shuffle_epi8(offsets, classes));
        // SAFETY: there are 32 letters.
        unsafe { _mm256_storeu_si256(text.as_mut_ptr().cast(), letters) };
    }
    encode_groups(alphabet, last_bytes, last_text);
}

#[inline]
#[target_feature(enable = "avx2")]
fn decode_avx2(is_url: bool, text: &[[u8; 4]], bytes: &mut [[u8; 3]]) -> usize {
    let (alphabet, valid_rows, offsets) = match is_url {
        true => (URL, lookup!(|low| URL.rows_with(low)), lookup!(|row| URL.value_offset(row))),
        false => (BASIC, lookup!(|low| BASIC.rows_with(low)), lookup!(|row| BASIC.value_offset(row))),
    };
    let row_bits = lookup!(|row| (1u16 << row) as u8);
    let gather = lookup!(|index| (index / 3 * 4 + 2 - index % 3) % 16);
    let mut done = 0;
    for (text, bytes) in text.as_chunks::<AVX2_GROUPS>().0.iter().zip(bytes.as_chunks_mut::<AVX2_GROUPS>().0) {
        // SAFETY: there are 32 letters.
        let letters = unsafe { _mm256_loadu_si256(text.as_ptr().cast()) };
        let rows = _mm256_and_si256(_mm256_srli_epi16::<4>(letters), _mm256_set1_epi8(15));
        let matches = _mm256_and_si256(_mm256_shuffle_epi8(valid_rows, letters), _mm256_shuffle_epi8(row_bits, rows));
        if _mm256_movemask_epi8(_mm256_cmpeq_epi8(matches, _mm256_setzero_si256())) != 0 {
            break;
        }
        let is_last = _mm256_cmpeq_epi8(letters, _mm256_set1_epi8(alphabet.0[1] as i8));
        let values = _mm256_or_si256(_mm256_add_epi8(letters, _mm256_shuffle_epi8(offsets, rows)), is_last);
        let values = _mm256_and_si256(values, _mm256_set1_epi8(63));
        let pairs = _mm256_maddubs_epi16(values, _mm256_set1_epi16(1 << 8 | 1 << 6));
        let numbers = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 1 << 12));
        let halves = _mm256_shuffle_epi8(numbers, gather);
        let joined = _mm256_permutevar8x32_epi32(halves, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7));
        // SAFETY: both are any 32 bytes.
        let decoded = unsafe { std::mem::transmute::<__m256i, [u8; 32]>(joined) };
        bytes.as_flattened_mut().copy_from_slice(&decoded[..3 * AVX2_GROUPS]);
        done += AVX2_GROUPS;
    }
    done + decode_groups(alphabet, &text[done..], &mut bytes[done..])
}

/// The same for AVX-512.
const VBMI_GROUPS: usize = 16;

#[inline]
#[target_feature(enable = "avx512f,avx512bw,bmi2")]
fn load_up_to_vector(bytes: &[u8]) -> __m512i {
    // SAFETY: the mask leaves out all that is beyond the slice.
    unsafe { _mm512_maskz_loadu_epi8(_bzhi_u64(u64::MAX, bytes.len().min(64) as u32), bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,bmi2")]
fn store_up_to_vector(vector: __m512i, bytes: &mut [u8]) {
    let mask = _bzhi_u64(u64::MAX, bytes.len().min(64) as u32);
    // SAFETY: the mask leaves out all that is beyond the slice.
    unsafe { _mm512_mask_storeu_epi8(bytes.as_mut_ptr().cast(), mask, vector) }
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
fn encode_vbmi(is_url: bool, bytes: &[[u8; 3]], text: &mut [[u8; 4]]) {
    let letters = if is_url { table!(|value| URL.letter(value)) } else { table!(|value| BASIC.letter(value)) };
    // Each group becomes a 32-bit number, from which each letter picks its six bits.
    let spread = table!(|index| index / 4 * 3 + 2u8.saturating_sub(index % 4));
    let first_bits = table!(|index| index / 4 % 2 * 32 + 18 - index % 4 * 6);
    let encode = |bytes: &[[u8; 3]], text: &mut [[u8; 4]]| {
        let numbers = _mm512_permutexvar_epi8(spread, load_up_to_vector(bytes.as_flattened()));
        let values = _mm512_multishift_epi64_epi8(first_bits, numbers);
        store_up_to_vector(_mm512_permutexvar_epi8(values, letters), text.as_flattened_mut());
    };
    let (whole_bytes, last_bytes) = bytes.as_chunks::<VBMI_GROUPS>();
    let (whole_text, last_text) = text.as_chunks_mut::<VBMI_GROUPS>();
    for (bytes, text) in whole_bytes.iter().zip(whole_text) {
        encode(bytes, text);
    }
    encode(last_bytes, last_text);
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
fn decode_vbmi(is_url: bool, text: &[[u8; 4]], bytes: &mut [[u8; 3]]) -> usize {
    let [low, high] = match is_url {
        true => [table!(|letter| URL.value(letter)), table!(|letter| URL.value(letter + 64))],
        false => [table!(|letter| BASIC.value(letter)), table!(|letter| BASIC.value(letter + 64))],
    };
    let gather = table!(|index| (index / 3 * 4 + 2 - index % 3) % 64);
    // Gives the bytes, and a bit for each invalid letter. The zeros beyond the end of the text are invalid too.
    let decode = |text: &[[u8; 4]]| {
        let letters = load_up_to_vector(text.as_flattened());
        let values = _mm512_permutex2var_epi8(low, letters, high);
        let pairs = _mm512_maddubs_epi16(values, _mm512_set1_epi16(1 << 8 | 1 << 6));
        let numbers = _mm512_madd_epi16(pairs, _mm512_set1_epi32(1 << 16 | 1 << 12));
        (_mm512_permutexvar_epi8(gather, numbers), _mm512_movepi8_mask(_mm512_or_si512(letters, values)))
    };
    let mut done = 0;
    for (text, bytes) in text.as_chunks::<VBMI_GROUPS>().0.iter().zip(bytes.as_chunks_mut::<VBMI_GROUPS>().0) {
        let (decoded, 0) = decode(text) else { break };
        store_up_to_vector(decoded, bytes.as_flattened_mut());
        done += VBMI_GROUPS;
    }
    let (decoded, invalid) = decode(&text[done..]);
    let valid = invalid.trailing_zeros() as usize / 4;
    store_up_to_vector(decoded, bytes[done..done + valid].as_flattened_mut());
    done + valid
}

const GROUPS_PER_STEP: usize = steps::STEP as usize / 4;

#[inline(always)]
fn encode(
    input: Array,
    from: i32,
    to: i32,
    mut output: Array,
    at: i32,
    encode_step: impl Fn(&[[u8; 3]], &mut [[u8; 4]]),
) -> Option<i32> {
    let (groups, []) = input.read::<u8>(from, to.checked_sub(from)?)?.as_chunks::<3>() else { return None };
    let text = output.write::<u8>(at, i32::try_from(4 * groups.len()).ok()?, &[input])?.as_chunks_mut().0;
    steps::fold(
        groups,
        GROUPS_PER_STEP,
        0,
        #[inline(always)]
        |done, groups| {
            encode_step(groups, &mut text[done..done + groups.len()]);
            done + groups.len()
        },
    )?;
    Some(0)
}

/// Takes one step at most. The library decodes the next group itself, and then calls again.
#[inline(always)]
fn decode(
    input: Array,
    from: i32,
    to: i32,
    mut output: Array,
    at: i32,
    decode_step: impl Fn(&[[u8; 4]], &mut [[u8; 3]]) -> usize,
) -> Option<i32> {
    let text = input.read::<u8>(from, to.checked_sub(from)?)?.as_chunks::<4>().0;
    // The output need have no room for the text that is not valid.
    let room = output.length::<u8>().checked_sub(usize::try_from(at).ok()?)? / 3;
    let groups = text.len().min(room).min(GROUPS_PER_STEP);
    let bytes = output.write::<u8>(at, 3 * groups as i32, &[input])?.as_chunks_mut().0;
    Some(3 * decode_step(&text[..groups], bytes) as i32)
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn encode_with_avx2(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    encode(input, from, to, output, at, |bytes, text| encode_avx2(is_url != 0, bytes, text))
}

#[inline]
#[target_feature(enable = "avx2")]
pub(crate) fn decode_with_avx2(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    decode(input, from, to, output, at, |text, bytes| decode_avx2(is_url != 0, text, bytes))
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
pub(crate) fn encode_with_vbmi(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    encode(input, from, to, output, at, |bytes, text| encode_vbmi(is_url != 0, bytes, text))
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
pub(crate) fn decode_with_vbmi(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    decode(input, from, to, output, at, |text, bytes| decode_vbmi(is_url != 0, text, bytes))
}
