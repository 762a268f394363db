//! Ways to get a certain shape of code from Rust's optimizer.

/// Repeats a block with each of the values. The optimizer leaves a large body in its loop, and then arrays that it indexes stay in
/// memory.
macro_rules! unrolled {
    (for $name:ident in [$($value:expr),+] $body:block) => {$({
        let $name: usize = $value;
        $body
    })+};
}
pub(crate) use unrolled;

/// The same value, in a register, of which the optimizer knows nothing.
#[inline(always)]
pub(crate) fn opaque(mut value: u32) -> u32 {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it has no instruction.
    unsafe {
        std::arch::asm!("/* {0:w} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it has no instruction.
    unsafe {
        std::arch::asm!("/* {0:e} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}
