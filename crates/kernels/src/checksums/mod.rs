//! The checksums of `java.util.zip`, over an array or over memory outside the heap.

mod adler32;
pub(crate) mod crc;

pub(crate) use adler32::Adler32;
pub(crate) use crc::{Crc32, Crc32c};

use super::lanes::Lanes;
use super::{Array, steps};

pub(crate) trait Checksum {
    /// How many bytes the library means by its last two arguments.
    #[inline(always)]
    fn count(_from: i32, count: i32) -> Option<i32> {
        Some(count)
    }

    fn update<V: Lanes>(value: u32, bytes: &[u8]) -> u32;
}

#[inline(always)]
fn of_bytes<V: Lanes, C: Checksum>(value: i32, bytes: &[u8]) -> Option<i32> {
    let value = steps::fold(
        bytes,
        steps::STEP as usize,
        value as u32,
        #[inline(always)]
        |value, bytes| C::update::<V>(value, bytes),
    )?;
    Some(value as i32)
}

#[inline(always)]
pub(crate) fn of_array<V: Lanes, C: Checksum>(value: i32, array: Array, from: i32, extent: i32) -> Option<i32> {
    of_bytes::<V, C>(value, array.read(from, C::count(from, extent)?)?)
}

/// The address of a direct buffer. Only generated code makes one, and the library keeps the buffer's memory during the call.
#[derive(Copy, Clone)]
#[repr(transparent)]
pub(crate) struct Buffer(*const u8);

#[inline(always)]
pub(crate) fn of_buffer<V: Lanes, C: Checksum>(value: i32, buffer: Buffer, from: i32, extent: i32) -> Option<i32> {
    let count = usize::try_from(C::count(from, extent)?).ok().filter(|_| !buffer.0.is_null())?;
    // SAFETY: the library passes the buffer's own position and limit.
    of_bytes::<V, C>(value, unsafe { std::slice::from_raw_parts(buffer.0.offset(from as isize), count) })
}

#[inline(always)]
pub(crate) fn of_byte<V: Lanes, C: Checksum>(value: i32, byte: i32) -> Option<i32> {
    Some(C::update::<V>(value as u32, &[byte as u8]) as i32)
}
