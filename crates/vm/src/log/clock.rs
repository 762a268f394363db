//! The time, for people to read.

use std::ffi::CStr;
use std::time::{Duration, SystemTime};

pub(super) fn since_epoch() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// What `System.nanoTime` reads.
pub(super) fn monotonic() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the function only writes `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn format(time: Duration, is_utc: bool, pattern: &CStr) -> String {
    let (seconds, mut text) = (time.as_secs() as libc::time_t, [0u8; 64]);
    let split = if is_utc { libc::gmtime_r } else { libc::localtime_r };
    // SAFETY: all zeroes is a time, and each call writes only to what it is given, within its size.
    let length = unsafe {
        let mut parts: libc::tm = std::mem::zeroed();
        split(&seconds, &mut parts);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), pattern.as_ptr(), &parts)
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
}

/// The present time, by a pattern of `strftime`.
pub fn local_time(pattern: &CStr) -> String {
    format(since_epoch(), false, pattern)
}

/// The present time by ISO 8601, to the millisecond.
pub(super) fn timestamp(is_utc: bool) -> String {
    let now = since_epoch();
    format!("{}.{:03}{}", format(now, is_utc, c"%Y-%m-%dT%H:%M:%S"), now.subsec_millis(), format(now, is_utc, c"%z"))
}
