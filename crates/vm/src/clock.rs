//! The clocks that Java programs read. Optimized code calls these functions as kernels.

const NANOS_PER_SECOND: i64 = 1_000_000_000;
const NANOS_PER_MILLI: i64 = 1_000_000;

fn read(clock: libc::clockid_t) -> libc::timespec {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the function only writes `time`.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time
}

/// `System.nanoTime`. The JDK's native code compares it with the monotonic clock, so it has that clock's origin.
pub extern "C" fn nano_time() -> i64 {
    let time = read(libc::CLOCK_MONOTONIC);
    time.tv_sec * NANOS_PER_SECOND + time.tv_nsec
}

pub extern "C" fn current_time_millis() -> i64 {
    let time = read(libc::CLOCK_REALTIME);
    time.tv_sec * 1000 + time.tv_nsec / NANOS_PER_MILLI
}

/// The nanoseconds from a second of the epoch until now, or -1 if that second is 2^32 or more away.
pub extern "C" fn nanos_since(second: i64) -> i64 {
    let now = read(libc::CLOCK_REALTIME);
    let seconds = now.tv_sec.checked_sub(second).filter(|seconds| seconds.unsigned_abs() < 1 << 32);
    seconds.map_or(-1, |seconds| seconds * NANOS_PER_SECOND + now.tv_nsec)
}
