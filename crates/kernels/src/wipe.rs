//! Removes what a kernel has left of a key in vector registers and on the stack, where a crash report or a core file would show it.

use super::lanes::Lanes;
use std::hint::black_box;

/// Runs `work`, which uses vectors up to `V` and spills to at most `STACK` bytes, and then zeroes both.
#[inline(always)]
pub(crate) fn wiping<V: Lanes, const STACK: usize>(work: impl FnOnce() -> i64) -> i64 {
    let result = in_own_frame(work);
    if STACK > 0 {
        zero_stack::<STACK>();
    }
    V::clear_registers();
    result
}

#[inline(never)]
fn in_own_frame(work: impl FnOnce() -> i64) -> i64 {
    work()
}

/// Its frame lies where that of the caller's last callee did.
#[inline(never)]
fn zero_stack<const SIZE: usize>() {
    black_box(&mut [0u8; SIZE]);
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::wiping;
    use crate::lanes::OneLane;
    use std::arch::asm;
    use std::hint::black_box;

    const SECRET: u64 = 0x5ec2_e75e_c2e7_5ec2;

    /// Whether the secret is left in a register, and how often in the memory that held it.
    fn traces<const STACK: usize>() -> (bool, usize) {
        let mut place = 0;
        wiping::<OneLane, STACK>(|| {
            place = black_box(&[black_box(SECRET); 32]).as_ptr() as usize;
            // SAFETY: it writes only the register that it names.
            unsafe { asm!("movq xmm13, {}", in(reg) SECRET, out("xmm13") _) };
            0
        });
        let (register, count): (u64, usize);
        // SAFETY: it only reads, and the place is in this thread's stack. A call here would overwrite that.
        unsafe {
            asm!(
                "movq {register}, xmm13",
                "xor {count}, {count}",
                ".irp word, 0,4,8,12",
                r"cmp [{place} + 8 * \word], {secret}",
                "jne 2f",
                "inc {count}",
                "2:",
                ".endr",
                register = out(reg) register,
                count = out(reg) count,
                place = in(reg) place,
                secret = in(reg) SECRET,
                options(nostack, readonly),
            );
        }
        (register == SECRET, count)
    }

    #[test]
    fn a_secret_is_gone_from_registers_and_from_as_much_stack_as_is_asked() {
        assert_eq!(traces::<0>(), (false, 4));
        assert_eq!(traces::<1024>(), (false, 0));
    }
}
