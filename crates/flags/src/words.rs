//! The system passes options and paths as bytes, in whatever encoding the locale has. Here they are text all the same: each
//! byte that is not part of UTF-8 stands as one of the last 256 characters, which are for private use.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const FIRST_STAND_IN: u32 = 0x10_FF00;

fn stand_in(byte: u8) -> char {
    char::from_u32(FIRST_STAND_IN + u32::from(byte)).expect("these are characters")
}

fn byte_behind(character: char) -> Option<u8> {
    u32::from(character).checked_sub(FIRST_STAND_IN).map(|byte| byte as u8)
}

/// Text from which [`bytes_of_word`] gets the same bytes back.
pub fn word_from_bytes(bytes: impl AsRef<OsStr>) -> String {
    let mut word = String::new();
    for chunk in bytes.as_ref().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            match byte_behind(character) {
                Some(_) => word.extend(character.encode_utf8(&mut [0; 4]).bytes().map(stand_in)),
                None => word.push(character),
            }
        }
        word.extend(chunk.invalid().iter().copied().map(stand_in));
    }
    word
}

/// What the system is to get for an option's text, as a path or a command.
pub fn bytes_of_word(word: &str) -> OsString {
    let mut bytes = Vec::with_capacity(word.len());
    for character in word.chars() {
        match byte_behind(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back() {
        for bytes in [&b"caf\xe9=\xff"[..], "café".as_bytes(), "\u{10ffe9}".as_bytes(), b"\xf4\x8f"] {
            let bytes = OsStr::from_bytes(bytes);
            assert_eq!(bytes_of_word(&word_from_bytes(bytes)), bytes);
        }
        assert_eq!(word_from_bytes("café"), "café");
    }
}
