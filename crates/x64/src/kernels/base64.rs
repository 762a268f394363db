//! Base64 (RFC 4648) for whole groups: three bytes, or four letters. Padding, line ends and errors stay with the library.

use super::table::table;
use super::{Array, steps};
use std::arch::x86_64::*;

/// What stands for a letter that is not in the alphabet.
const INVALID: u8 = 0x80;

/// The two alphabets differ in their last two letters.
#[derive(Copy, Clone)]
struct Alphabet([u8; 2]);

const BASIC: Alphabet = Alphabet(*b"+/");
const URL: Alphabet = Alphabet(*b"-_");

impl Alphabet {
    /// Each case is a selection and none a branch, so that loops over this and its inverse become vector code.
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
    const RUN: usize = 16;
    let mut done = 0;
    for run in text.chunks(RUN) {
        let mut values = [[0; 4]; RUN];
        let mut all = 0;
        for (value, &letter) in values.as_flattened_mut().iter_mut().zip(run.as_flattened()) {
            *value = alphabet.value(letter);
            all |= *value;
        }
        let is_valid = |group: &&[u8; 4]| !group.contains(&INVALID);
        let valid = if all & INVALID == 0 { run.len() } else { values.iter().take_while(is_valid).count() };
        for (group, &[a, b, c, d]) in bytes[done..done + valid].iter_mut().zip(&values) {
            *group = [a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d];
        }
        done += valid;
        if valid < RUN {
            break;
        }
    }
    done
}

/// The groups that a vector of letters holds.
const VECTOR_GROUPS: usize = 16;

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
fn encode_vectors(is_url: bool, bytes: &[[u8; 3]], text: &mut [[u8; 4]]) {
    let letters = if is_url { table!(|value| URL.letter(value)) } else { table!(|value| BASIC.letter(value)) };
    // Each group becomes a 32-bit number, from which each letter picks its six bits.
    let spread = table!(|index| index / 4 * 3 + 2u8.saturating_sub(index % 4));
    let first_bits = table!(|index| index / 4 % 2 * 32 + 18 - index % 4 * 6);
    let encode = |bytes: &[[u8; 3]], text: &mut [[u8; 4]]| {
        let numbers = _mm512_permutexvar_epi8(spread, load_up_to_vector(bytes.as_flattened()));
        let values = _mm512_multishift_epi64_epi8(first_bits, numbers);
        store_up_to_vector(_mm512_permutexvar_epi8(values, letters), text.as_flattened_mut());
    };
    let (whole_bytes, last_bytes) = bytes.as_chunks::<VECTOR_GROUPS>();
    let (whole_text, last_text) = text.as_chunks_mut::<VECTOR_GROUPS>();
    for (bytes, text) in whole_bytes.iter().zip(whole_text) {
        encode(bytes, text);
    }
    encode(last_bytes, last_text);
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
fn decode_vectors(is_url: bool, text: &[[u8; 4]], bytes: &mut [[u8; 3]]) -> usize {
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
    for (text, bytes) in text.as_chunks::<VECTOR_GROUPS>().0.iter().zip(bytes.as_chunks_mut::<VECTOR_GROUPS>().0) {
        let (decoded, 0) = decode(text) else { break };
        store_up_to_vector(decoded, bytes.as_flattened_mut());
        done += VECTOR_GROUPS;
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

#[inline(always)]
fn alphabet(is_url: i32) -> Alphabet {
    if is_url == 0 { BASIC } else { URL }
}

#[inline(always)]
pub(super) fn encode_plainly(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    encode(
        input,
        from,
        to,
        output,
        at,
        #[inline(always)]
        |bytes, text| encode_groups(alphabet(is_url), bytes, text),
    )
}

#[inline(always)]
pub(super) fn decode_plainly(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    decode(
        input,
        from,
        to,
        output,
        at,
        #[inline(always)]
        |text, bytes| decode_groups(alphabet(is_url), text, bytes),
    )
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
pub(super) fn encode_with_vbmi(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    encode(input, from, to, output, at, |bytes, text| encode_vectors(is_url != 0, bytes, text))
}

#[inline]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,bmi2")]
pub(super) fn decode_with_vbmi(input: Array, from: i32, to: i32, output: Array, at: i32, is_url: i32) -> Option<i32> {
    decode(input, from, to, output, at, |text, bytes| decode_vectors(is_url != 0, text, bytes))
}
