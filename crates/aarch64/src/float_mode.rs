//! The floating-point mode. Java rounds to nearest and keeps subnormal numbers, and native code may have chosen otherwise.

use std::arch::asm;

/// `FPCR` has nothing but the mode.
const STANDARD: u64 = 0;

#[inline]
fn read() -> u64 {
    let register;
    // SAFETY: it writes only the variable.
    unsafe { asm!("mrs {}, fpcr", out(reg) register, options(nomem, nostack, preserves_flags)) };
    register
}

#[inline]
fn write(register: u64) {
    // SAFETY: the value is the standard mode, which Rust assumes, or what the native caller had before.
    unsafe { asm!("msr fpcr, {}", in(reg) register, options(nostack, preserves_flags)) };
}

/// Sets Java's mode, and returns whether the thread had another.
#[inline]
pub fn restore() -> bool {
    let has_changed = read() != STANDARD;
    if has_changed {
        write(STANDARD);
    }
    has_changed
}

/// Runs `body` in Java's mode, and then puts back any other that the thread had.
#[inline]
pub fn with_standard<R>(body: impl FnOnce() -> R) -> R {
    let own = Some(read()).filter(|&register| register != STANDARD);
    own.inspect(|_| write(STANDARD));
    let result = body();
    own.inspect(|&own| write(own));
    result
}
