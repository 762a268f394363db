//! Integers as text, for fused concatenations.

pub(crate) extern "C" fn length(value: i64) -> i32 {
    value.unsigned_abs().checked_ilog10().unwrap_or(0) as i32 + 1 + i32::from(value < 0)
}

/// # Safety
/// [`length`] bytes before the place must be writable.
pub(crate) unsafe extern "C" fn write(base: usize, end: usize, value: i64) {
    let mut place = (base + end) as *mut u8;
    let mut prepend = |byte| {
        // SAFETY: the caller vouches for a byte for each digit and for the sign.
        unsafe {
            place = place.sub(1);
            place.write(byte);
        }
    };
    let mut rest = value.unsigned_abs();
    while rest >= 100 {
        let pair = (rest % 100) as u8;
        prepend(b'0' + pair % 10);
        prepend(b'0' + pair / 10);
        rest /= 100;
    }
    prepend(b'0' + rest as u8 % 10);
    if rest >= 10 {
        prepend(b'0' + rest as u8 / 10);
    }
    if value < 0 {
        prepend(b'-');
    }
}
