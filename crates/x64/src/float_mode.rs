//! The floating-point mode. Java rounds to nearest and keeps subnormal numbers, and native code may have chosen otherwise.

use std::arch::asm;

/// `MXCSR` with every exception masked.
const STANDARD: u32 = 0x1F80;
/// The rest of the register only records exceptions.
const MODE_BITS: u32 = !0x3F;

#[inline]
fn read() -> u32 {
    let mut register = 0;
    // SAFETY: it writes only the variable.
    unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut register, options(nostack, preserves_flags)) };
    register
}

#[inline]
fn write(register: u32) {
    // SAFETY: the value is the standard mode, which Rust assumes, or what the native caller had before.
    unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const register, options(nostack)) };
}

/// Sets Java's mode, and returns whether the thread had another.
#[inline]
pub fn restore() -> bool {
    let has_changed = read() & MODE_BITS != STANDARD;
    if has_changed {
        write(STANDARD);
    }
    has_changed
}

/// Runs `body` in Java's mode, and then puts back any other that the thread had.
#[inline]
pub fn with_standard<R>(body: impl FnOnce() -> R) -> R {
    let own = Some(read()).filter(|register| register & MODE_BITS != STANDARD);
    own.inspect(|_| write(STANDARD));
    let result = body();
    own.inspect(|&own| write(own));
    result
}
