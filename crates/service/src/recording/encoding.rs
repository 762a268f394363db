//! The numbers, strings and records of a recording's file.

use std::borrow::Cow;

/// The value of a field. Its type in the schema says how it is written.
#[derive(Clone)]
pub(super) enum Datum<'a> {
    /// Also a truth value, or the id of a constant.
    Number(i64),
    Ratio(f32),
    /// For a field that holds a constant, the only field of that constant.
    Text(Cow<'a, str>),
    Struct(Fields<'a>),
    List(Vec<Datum<'a>>),
}

/// By name, in any order. A field that is left out is zero or null.
pub(super) type Fields<'a> = Vec<(&'static str, Datum<'a>)>;

macro_rules! fields {
    ($($name:literal => $value:expr),* $(,)?) => {
        vec![$(($name, $crate::recording::encoding::Datum::from($value))),*]
    };
}
pub(super) use fields;

macro_rules! numbers {
    ($($type:ty),+) => {$(
        impl From<$type> for Datum<'_> {
            fn from(number: $type) -> Self {
                Self::Number(number as i64)
            }
        }
    )+};
}
numbers!(bool, u16, i32, u32, i64, u64, usize);

impl From<f32> for Datum<'_> {
    fn from(ratio: f32) -> Self {
        Self::Ratio(ratio)
    }
}

impl<'a> From<&'a str> for Datum<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Datum<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a, T: Into<Datum<'a>>> From<Option<T>> for Datum<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Number(0), Into::into)
    }
}

/// Seven bits to a byte, lowest first, but all eight in the ninth.
pub(super) fn put_number(out: &mut Vec<u8>, mut number: u64) {
    for _ in 0..8 {
        if number < 0x80 {
            break;
        }
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

pub(super) fn put_text(out: &mut Vec<u8>, text: &str) {
    const UTF_8: u8 = 3;
    out.push(UTF_8);
    put_number(out, text.len() as u64);
    out.extend(text.bytes());
}

/// It keeps unpaired surrogates.
pub(super) fn put_utf16(out: &mut Vec<u8>, units: &[u16]) {
    const CHARS: u8 = 4;
    out.push(CHARS);
    put_number(out, units.len() as u64);
    units.iter().for_each(|&unit| put_number(out, unit.into()));
}

/// Appends a record, which starts with its own size. That is padded to four bytes, so that it can be filled in afterwards.
pub(super) fn put_record(out: &mut Vec<u8>, numbers: &[u64], rest: &[u8]) {
    let start = out.len();
    out.extend([0; 4]);
    numbers.iter().for_each(|&number| put_number(out, number));
    out.extend(rest);
    let size = out.len() - start;
    let padded = [size as u8 | 0x80, (size >> 7) as u8 | 0x80, (size >> 14) as u8 | 0x80, (size >> 21) as u8];
    out[start..start + 4].copy_from_slice(&padded);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_takes_nine_bytes_at_most() {
        let encoded = |number| {
            let mut out = Vec::new();
            put_number(&mut out, number);
            out
        };
        assert_eq!(encoded(127), [127]);
        assert_eq!(encoded(300), [0xAC, 2]);
        assert_eq!(encoded(u64::MAX), [0xFF; 9]);
    }
}
