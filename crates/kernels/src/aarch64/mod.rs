//! What the kernels need of AArch64.

mod lanes;
mod vector;

pub(crate) use lanes::OneLane;
pub(crate) use vector::Narrow;

use std::arch::aarch64::{__crc32b, __crc32cb, __crc32cd, __crc32d};

/// Each level has all that those before it have.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Neon,
    /// The instructions for AES, carry-less multiplication and CRCs.
    Crypto,
}

/// The address of a kernel that is built for a level, if the actual one reaches that.
macro_rules! at_level {
    (Neon, $($rest:tt)+) => { at_level!(@ Neon, "neon", $($rest)+) };
    (Crypto, $($rest:tt)+) => { at_level!(@ Crypto, "aes,crc", $($rest)+) };
    ($other:ident, $($rest:tt)+) => { None };
    (@ $level:ident, $features:literal, $actual:ident, $($kernel:tt)+) => {
        ($actual >= $crate::Level::$level).then_some(entry!($crate::arch::OneLane, $features, $($kernel)+))
    };
}

#[inline]
pub(crate) fn remainder(dividend: f64, divisor: f64) -> f64 {
    dividend % divisor
}

macro_rules! crcs {
    ($($name:ident: $of_word:ident, $of_byte:ident;)+) => {$(
        /// Takes up to eight bytes.
        #[inline(always)]
        pub(crate) fn $name(register: u32, bytes: &[u8]) -> u32 {
            #[inline]
            #[target_feature(enable = "crc")]
            fn by_instructions(register: u32, bytes: &[u8]) -> u32 {
                match bytes.first_chunk() {
                    Some(&word) => $of_word(register, u64::from_le_bytes(word)),
                    None => bytes.iter().fold(register, |register, &byte| $of_byte(register, byte)),
                }
            }
            // SAFETY: the level that a CRC is built for has the instructions.
            unsafe { by_instructions(register, bytes) }
        }
    )+};
}

crcs! {
    crc32: __crc32d, __crc32b;
    crc32c: __crc32cd, __crc32cb;
}
