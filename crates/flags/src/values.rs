//! The setters that the table names: each reads one kind of value and checks its range.

use std::ops::RangeInclusive;

use crate::FlagError;
use crate::declaration::{Given, Outcome};

const KIB: u64 = 1 << 10;
pub(crate) const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const SIZE_SUFFIXES: [(char, u64); 4] = [('t', 1 << 40), ('g', GIB), ('m', MIB), ('k', KIB)];

pub(crate) const DEFAULT_THREAD_STACK_SIZE: u64 = MIB;

pub(crate) fn set<T>(field: &mut T, value: T) -> Outcome {
    *field = value;
    Ok(())
}

pub(crate) fn switch(field: &mut bool, given: Given<'_>) -> Outcome {
    set(field, given.value == "+")
}

pub(crate) fn property(properties: &mut Vec<(String, String)>, given: Given<'_>) -> Outcome {
    let (name, value) = given.value.split_once('=').unwrap_or((given.value, ""));
    properties.push((name.to_owned(), value.to_owned()));
    Ok(())
}

pub(crate) fn count(field: &mut usize, given: Given<'_>) -> Outcome {
    let count = parse_size(given.value).and_then(|count| i32::try_from(count).ok());
    let count = count.ok_or_else(|| bad_value(given, "Expected a whole number from 0 to 2147483647."))?;
    set(field, count as usize)
}

pub(crate) fn count_up_to<const MAX: usize>(field: &mut usize, given: Given<'_>) -> Outcome {
    let count = parse_size(given.value).map(|count| count as usize).filter(|&count| count <= MAX);
    set(field, count.ok_or_else(|| bad_value(given, &format!("Expected a whole number from 0 to {MAX}.")))?)
}

pub(crate) fn profile_level(field: &mut usize, given: Given<'_>) -> Outcome {
    let is_level = given.value.len() <= 3 && given.value.bytes().all(|digit| matches!(digit, b'0'..=b'2'));
    let level = given.value.parse().ok().filter(|_| is_level);
    set(field, level.ok_or_else(|| bad_value(given, "Expected up to three digits, each from 0 to 2."))?)
}

pub(crate) fn positive_count(field: &mut usize, given: Given<'_>) -> Outcome {
    let number = given.value.parse().ok().filter(|&number| number > 0);
    set(field, number.ok_or_else(|| bad_value(given, "Expected a whole number above 0."))?)
}

pub(crate) fn reference_shift(field: &mut usize, given: Given<'_>) -> Outcome {
    let shift = given.value.parse().ok().filter(|shift| (3..=5).contains(shift));
    set(field, shift.ok_or_else(|| bad_value(given, "Expected 3, 4 or 5."))?)
}

pub(crate) fn names(field: &mut Vec<String>, given: Given<'_>) -> Outcome {
    field.extend(given.value.split(',').map(str::trim).filter(|name| !name.is_empty()).map(String::from));
    Ok(())
}

pub(crate) fn optional_count(field: &mut Option<usize>, given: Given<'_>) -> Outcome {
    count(field.insert(0), given)
}

pub(crate) fn text(field: &mut Option<String>, given: Given<'_>) -> Outcome {
    if given.value.is_empty() {
        Err(bad_value(given, "Expected a name."))
    } else {
        set(field, Some(given.value.into()))
    }
}

pub(crate) fn text_unless_empty(field: &mut Option<String>, given: Given<'_>) -> Outcome {
    set(field, Some(given.value.to_owned()).filter(|text| !text.is_empty()))
}

pub(crate) fn repeated(field: &mut Vec<String>, given: Given<'_>) -> Outcome {
    field.push(given.value.to_owned());
    Ok(())
}

/// Takes any text, the empty one too.
pub(crate) fn path(field: &mut Option<String>, given: Given<'_>) -> Outcome {
    set(field, Some(given.value.into()))
}

/// HotSpot has -1 for "not set".
pub(crate) fn thread_count(field: &mut Option<usize>, given: Given<'_>) -> Outcome {
    if matches!(given.value, "-1" | "0") { set(field, None) } else { optional_count(field, given) }
}

pub(crate) fn percentage(field: &mut f64, given: Given<'_>) -> Outcome {
    let share = given.value.parse().ok().filter(|share| (0.0..=100.0).contains(share));
    set(field, share.ok_or_else(|| bad_value(given, "Expected a number from 0 to 100."))?)
}

pub(crate) fn optional_size(field: &mut Option<u64>, given: Given<'_>) -> Outcome {
    size(field.insert(0), given)
}

pub(crate) fn size_unless_zero(field: &mut Option<u64>, given: Given<'_>) -> Outcome {
    optional_size(field, given)?;
    set(field, field.filter(|&bytes| bytes != 0))
}

/// A hyphen stands for a space, which a shell would need quoted.
fn phase_name(word: &str) -> String {
    word.trim().replace('-', " ")
}

pub(crate) fn phase(field: &mut Option<String>, given: Given<'_>) -> Outcome {
    set(field, Some(phase_name(given.value)))
}

pub(crate) fn phases(field: &mut Vec<String>, given: Given<'_>) -> Outcome {
    field.extend(given.value.split(',').map(phase_name).filter(|name| !name.is_empty()));
    Ok(())
}

pub(crate) fn factor(field: &mut f64, given: Given<'_>) -> Outcome {
    let factor = given.value.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor >= 0.0);
    set(field, factor.ok_or_else(|| bad_value(given, "Expected a number that is not negative."))?)
}

pub(crate) fn size(field: &mut u64, given: Given<'_>) -> Outcome {
    set(field, parse_size(given.value).ok_or_else(|| bad_value(given, EXPECTED_SIZE))?)
}

pub(crate) fn max_heap_size(field: &mut Option<u64>, given: Given<'_>) -> Outcome {
    set(field, Some(size_within(given, "maximum heap size", 1, 2 * MIB..=u64::MAX)?))
}

pub(crate) fn initial_heap_size(field: &mut Option<u64>, given: Given<'_>) -> Outcome {
    let bytes = size_within(given, "initial heap size", 1, 0..=u64::MAX)?;
    set(field, (bytes != 0).then_some(bytes))
}

pub(crate) fn code_cache_size(field: &mut u64, given: Given<'_>) -> Outcome {
    set(field, size_within(given, "code cache size", 1, 64 * KIB..=2 * GIB)?)
}

pub(crate) fn stack_size(field: &mut u64, given: Given<'_>) -> Outcome {
    set(field, stack_bytes(given, 1)?)
}

pub(crate) fn stack_size_in_kib(field: &mut u64, given: Given<'_>) -> Outcome {
    set(field, stack_bytes(given, KIB)?)
}

fn stack_bytes(given: Given<'_>, unit: u64) -> Result<u64, FlagError> {
    if parse_size(given.value) == Some(0) {
        return Ok(DEFAULT_THREAD_STACK_SIZE);
    }
    size_within(given, "thread stack size", unit, 144 * KIB..=GIB)
}

const EXPECTED_SIZE: &str = "Expected a whole number, which k, m, g or t may follow.";

/// Reads a number of `unit`s and returns it in bytes.
fn size_within(given: Given<'_>, what: &'static str, unit: u64, bytes: RangeInclusive<u64>) -> Result<u64, FlagError> {
    let reason = match parse_size(given.value).and_then(|size| size.checked_mul(unit)) {
        Some(size) if bytes.contains(&size) => return Ok(size),
        Some(size) if size < *bytes.start() => format!("Too small. Specify at least {}.", format_size(*bytes.start())),
        Some(_) => format!("Too large. Specify at most {}.", format_size(*bytes.end())),
        None => EXPECTED_SIZE.to_owned(),
    };
    Err(FlagError::BadSize { what, option: given.option.to_owned(), reason })
}

pub(crate) fn bad_value(given: Given<'_>, reason: &str) -> FlagError {
    let option = given.option.strip_prefix("-XX:").unwrap_or(given.option);
    FlagError::BadValue { option: option.to_owned(), reason: reason.to_owned() }
}

/// Reads a decimal or `0x` number with an optional binary suffix, in either case.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_lowercase();
    let suffixed = SIZE_SUFFIXES.iter().find_map(|&(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
    let (number, unit) = suffixed.unwrap_or((&text, 1));
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    // `from_str_radix` takes a sign, which HotSpot does not.
    if digits.starts_with('+') {
        return None;
    }
    u64::from_str_radix(digits, radix).ok()?.checked_mul(unit)
}

/// Writes a size with the largest suffix that keeps it exact.
pub(crate) fn format_size(bytes: u64) -> String {
    match SIZE_SUFFIXES.iter().find(|&&(_, unit)| bytes != 0 && bytes.is_multiple_of(unit)) {
        Some((suffix, unit)) => format!("{}{suffix}", bytes / unit),
        None => bytes.to_string(),
    }
}
