//! Strings. Native code always gets a copy of the characters, since most strings are not stored as UTF-16.

use super::boundary::{Env, Out, Ref, Text, allocate_buffer, release_buffer};
use super::checks;
use longship_classfile::{Name, encode_modified_utf8};
use longship_vm::Obj;
use longship_vm::lang::string;

/// # Safety
/// `units` must point to `length` characters.
pub(super) unsafe extern "C" fn new(env: Env, units: *const u16, length: i32) -> Ref {
    // SAFETY: the caller's contract.
    let units = if length > 0 { unsafe { std::slice::from_raw_parts(units, length as usize) } } else { &[] };
    env.enter_for_value(|thread| thread.new_string_utf16(units))
}

pub(super) extern "C" fn new_from_utf8(env: Env, text: Text) -> Ref {
    env.enter_for_value(|thread| {
        let Some(text) = text.as_name() else { return Ok(None) };
        if text.is_well_formed(true) {
            return thread.new_string_from_name(text).map(Some);
        }
        checks::warn_if(thread, "NewStringUTF received bytes that are not modified UTF-8", || true);
        thread.new_string_utf16(&decode_leniently(text.0)).map(Some)
    })
}

/// As on HotSpot, a byte that begins no sequence is Latin-1, and there is a character for each byte but those that could
/// continue one.
fn decode_leniently(mut bytes: &[u8]) -> Vec<u16> {
    let length = bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
    let next = || {
        let sequence = (1..=3).map_while(|size| bytes.get(..size)).find(|&start| Name(start).is_well_formed(true));
        let unit = sequence.map_or(bytes.first().copied().map(u16::from), |sequence| Name(sequence).utf16().next())?;
        bytes = &bytes[sequence.map_or(1, <[u8]>::len)..];
        Some(unit)
    };
    std::iter::from_fn(next).take(length).collect()
}

pub(super) extern "C" fn length(env: Env, text: Ref) -> i32 {
    env.enter(|thread| Ok(string::length(text.handle(thread)?.get(thread)) as i32))
}

pub(super) extern "C" fn utf8_length_as_long(env: Env, text: Ref) -> i64 {
    env.enter(|thread| Ok(string::to_modified_utf8(text.handle(thread)?.get(thread)).len() as i64))
}

/// A length that is too great is cut to leave room for a terminator.
pub(super) extern "C" fn utf8_length(env: Env, text: Ref) -> i32 {
    utf8_length_as_long(env, text).min(i64::from(i32::MAX) - 1) as i32
}

/// A buffer with what `read` gives, and a zero after it.
fn terminated_copy<T: Copy + Default>(env: &Env, text: Ref, is_copy: Out<bool>, read: fn(Obj<'_>) -> Vec<T>) -> *mut T {
    // `GetStringCritical` may be called inside a critical region.
    let copy = env.enter_any_time(|thread| {
        let text = text.handle(thread)?.get(thread);
        if !string::is_constructed(text) {
            return Ok(std::ptr::null_mut());
        }
        let mut values = read(text);
        values.push(T::default());
        let buffer = allocate_buffer(thread, size_of_val(&values[..]))?.cast::<T>();
        // SAFETY: the buffer is new, and has this size.
        unsafe { buffer.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        is_copy.set(true);
        Ok(buffer)
    });
    copy.unwrap_or_default()
}

/// Both `GetStringChars` and `GetStringCritical`.
pub(super) extern "C" fn chars(env: Env, text: Ref, is_copy: Out<bool>) -> *mut u16 {
    terminated_copy(&env, text, is_copy, string::to_utf16)
}

pub(super) extern "C" fn utf8_chars(env: Env, text: Ref, is_copy: Out<bool>) -> *mut u8 {
    terminated_copy(&env, text, is_copy, string::to_modified_utf8)
}

/// # Safety
/// `buffer` must come from [`chars`] or [`utf8_chars`], and not be used again.
pub(super) unsafe extern "C" fn release_chars(_: Env, _text: Ref, buffer: *mut u8) {
    // SAFETY: the caller's contract.
    unsafe { release_buffer(buffer) }
}

fn units_in(env: &Env, text: Ref, start: i32, count: i32) -> Option<Vec<u16>> {
    env.try_enter(|thread| {
        let text = text.handle(thread)?.get(thread);
        if (start | count) < 0 || start as usize + count as usize > string::length(text) {
            return Err(thread.throw_plain("java/lang/StringIndexOutOfBoundsException"));
        }
        Ok(string::utf16_region(text, start as usize, count as usize))
    })
}

/// # Safety
/// `buffer` must have room for `count` characters.
pub(super) unsafe extern "C" fn region(env: Env, text: Ref, start: i32, count: i32, buffer: *mut u16) {
    if let Some(units) = units_in(&env, text, start, count).filter(|units| !units.is_empty()) {
        // SAFETY: the caller's contract.
        unsafe { buffer.copy_from_nonoverlapping(units.as_ptr(), units.len()) };
    }
}

/// # Safety
/// `buffer` must have room for the encoded characters and a terminator, which the JDK's own code relies on.
pub(super) unsafe extern "C" fn utf8_region(env: Env, text: Ref, start: i32, count: i32, buffer: *mut u8) {
    if let Some(units) = units_in(&env, text, start, count).filter(|_| !buffer.is_null()) {
        let mut bytes = encode_modified_utf8(units.into_iter());
        bytes.push(0);
        // SAFETY: the caller's contract.
        unsafe { buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
}
