//! The CRCs of up to eight bytes. Only CRC-32C has an instruction.

use crate::checksums::crc::{CRC32_POLYNOMIAL, times_power_of_x};
use crate::hints::opaque;
use std::arch::x86_64::{_mm_crc32_u8, _mm_crc32_u32, _mm_crc32_u64};

/// For each distance from the end of a word, the remainder of each byte there.
static REMAINDERS: [[u32; 256]; 8] = {
    let mut tables = [[0; 256]; 8];
    let mut entry = 0;
    while entry < 8 * 256 {
        let distance = entry / 256;
        let byte = entry % 256;
        tables[distance][byte] = times_power_of_x(byte as u32, 8 * (distance + 1), CRC32_POLYNOMIAL);
        entry += 1;
    }
    tables
};

#[inline(always)]
pub(crate) fn crc32(mut register: u32, bytes: &[u8]) -> u32 {
    let mut sum = 0;
    for (index, &byte) in bytes.iter().enumerate() {
        // The vectorizer would make this a gather, which is several times slower.
        sum ^= opaque(REMAINDERS[bytes.len() - 1 - index][usize::from(register as u8 ^ byte)]);
        register >>= 8;
    }
    sum ^ register
}

#[inline(always)]
pub(crate) fn crc32c(mut register: u32, mut bytes: &[u8]) -> u32 {
    // SAFETY: every level that a CRC is built for has SSE4.2.
    unsafe {
        if let Some(&word) = bytes.first_chunk() {
            return _mm_crc32_u64(register.into(), u64::from_le_bytes(word)) as u32;
        }
        if let Some((&half, rest)) = bytes.split_first_chunk() {
            register = _mm_crc32_u32(register, u32::from_le_bytes(half));
            bytes = rest;
        }
        bytes.iter().fold(
            register,
            #[inline(always)]
            |register, &byte| _mm_crc32_u8(register, byte),
        )
    }
}
