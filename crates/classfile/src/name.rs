//! Strings in the class file's encoding, modified UTF-8.

use std::fmt::{self, Write};

/// A string in modified UTF-8. Comparing with, or converting from, a `str` goes byte by byte, which is right
/// unless the text holds NUL or a character beyond U+FFFF.
#[derive(Copy, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Name<'a>(pub &'a [u8]);

impl<'a> Name<'a> {
    /// The UTF-16 code units. Each malformed byte gives U+FFFD.
    pub fn utf16(self) -> impl Iterator<Item = u16> + Clone + use<'a> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            rest.first()?;
            let (unit, length) = first_unit(rest).unwrap_or((0xFFFD, 1));
            rest = &rest[length..];
            Some(unit)
        })
    }

    /// The name as Java source spells it: `java.lang.String` for `java/lang/String`.
    pub fn dotted(self) -> String {
        self.chars().map(|c| if c == '/' { '.' } else { c }).collect()
    }

    /// Whether this is well-formed. Early compilers used more bytes than needed, hence `allow_overlong`.
    pub fn is_well_formed(self, allow_overlong: bool) -> bool {
        let mut rest = self.0;
        if rest.is_ascii() {
            return !rest.contains(&0);
        }
        while !rest.is_empty() {
            match first_unit(rest) {
                Some((unit, length)) if allow_overlong || length == encoded_length(unit) => rest = &rest[length..],
                _ => return false,
            }
        }
        true
    }

    /// Whether this can name a field or a local variable (JVMS 4.2.2).
    pub fn is_field_name(self) -> bool {
        !self.0.is_empty() && !self.0.iter().any(|byte| matches!(byte, b'.' | b';' | b'[' | b'/'))
    }

    /// Whether this can name a method or an initializer (JVMS 4.2.2).
    pub fn is_method_name(self) -> bool {
        let has_brackets = self.0.iter().any(|byte| matches!(byte, b'<' | b'>'));
        if has_brackets { self == "<init>" || self == "<clinit>" } else { self.is_field_name() }
    }

    /// Whether this is the internal name of a class or interface that is not an array (JVMS 4.2.1).
    pub fn is_class_name(self) -> bool {
        self.0.split(|&byte| byte == b'/').all(|part| Name(part).is_field_name())
    }

    fn chars(self) -> impl Iterator<Item = char> {
        char::decode_utf16(self.utf16()).map(|c| c.unwrap_or(char::REPLACEMENT_CHARACTER))
    }
}

/// The code unit that `bytes` starts with, and the length of its encoding.
fn first_unit(bytes: &[u8]) -> Option<(u16, usize)> {
    let low_six = |byte: u8| u16::from(byte & 0x3F);
    match *bytes {
        [a @ 0x01..=0x7F, ..] => Some((a.into(), 1)),
        [a @ 0xC0..=0xDF, b @ 0x80..=0xBF, ..] => Some((low_six(a) << 6 | low_six(b), 2)),
        [a @ 0xE0..=0xEF, b @ 0x80..=0xBF, c @ 0x80..=0xBF, ..] => {
            Some((u16::from(a & 0x0F) << 12 | low_six(b) << 6 | low_six(c), 3))
        }
        _ => None,
    }
}

fn encoded_length(unit: u16) -> usize {
    match unit {
        0x01..=0x7F => 1,
        0 | 0x80..=0x7FF => 2,
        _ => 3,
    }
}

/// Encodes UTF-16 code units, lone surrogates included.
pub fn encode_modified_utf8(units: impl Iterator<Item = u16>) -> Vec<u8> {
    let continuation = |bits: u16| 0x80 | (bits & 0x3F) as u8;
    let mut bytes = Vec::with_capacity(units.size_hint().0);
    for unit in units {
        match encoded_length(unit) {
            1 => bytes.push(unit as u8),
            2 => bytes.extend([0xC0 | (unit >> 6) as u8, continuation(unit)]),
            _ => bytes.extend([0xE0 | (unit >> 12) as u8, continuation(unit >> 6), continuation(unit)]),
        }
    }
    bytes
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match str::from_utf8(self.0) {
            Ok(text) => f.pad(text),
            Err(_) => self.chars().try_for_each(|c| f.write_char(c)),
        }
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}

impl PartialEq<str> for Name<'_> {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl PartialEq<&str> for Name<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        self.0 == other.as_bytes()
    }
}

impl<'a> From<&'a str> for Name<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        Name(text.as_bytes())
    }
}
