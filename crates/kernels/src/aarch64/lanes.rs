//! [`Lanes`] in a NEON register. Every `unsafe` block relies on the contract of that module.

use crate::lanes::{Instructions, Lanes};
use std::arch::aarch64::*;
use std::arch::asm;

#[derive(Copy, Clone)]
pub(crate) struct OneLane(uint8x16_t);

/// The same 128 bits as other lanes.
#[inline(always)]
fn cast<A: Copy, B: Copy>(vector: A) -> B {
    const { assert!(size_of::<A>() == 16 && size_of::<B>() == 16) };
    // SAFETY: this file casts only among vectors and arrays of integers, of which every bit pattern is a value.
    unsafe { std::mem::transmute_copy(&vector) }
}

/// Implements operations by expressions of their operands' registers.
macro_rules! operations {
    ($($name:ident $(<$immediate:ident>)? ($own:ident $(, $other:ident)?) = $value:expr;)+) => {$(
        #[inline(always)]
        fn $name $(<const $immediate: i32>)? (self $(, $other: Self)?) -> Self {
            let $own = self.0;
            $(let $other = $other.0;)?
            // SAFETY: the module's contract.
            Self(cast(unsafe { $value }))
        }
    )+};
}

/// Arm's rounds add their key first, and not last. The optimizer joins each addition to the next round.
#[inline]
#[target_feature(enable = "aes")]
fn aes_round<const ENCRYPTS: bool, const MIXES: bool>(state: uint8x16_t, key: uint8x16_t) -> uint8x16_t {
    let substituted = if ENCRYPTS { vaeseq_u8(state, vdupq_n_u8(0)) } else { vaesdq_u8(state, vdupq_n_u8(0)) };
    let mixed = if ENCRYPTS { vaesmcq_u8(substituted) } else { vaesimcq_u8(substituted) };
    veorq_u8(if MIXES { mixed } else { substituted }, key)
}

#[inline]
#[target_feature(enable = "aes")]
fn carryless_product(a: u64, b: u64) -> u128 {
    vmull_p64(a, b)
}

impl Instructions for OneLane {
    operations! {
        xor(a, b) = veorq_u8(a, b);
        add_32(a, b) = vaddq_u32(cast(a), cast(b));
        add_64(a, b) = vaddq_u64(cast(a), cast(b));
        shuffle_bytes(a, indices) = vqtbl1q_u8(a, indices);
        shuffle_words<ORDER>(a) = {
            let indices = |word: i32| 0x0302_0100 + 0x0404_0404 * (ORDER >> (2 * word) & 3);
            vqtbl1q_u8(a, cast([indices(0), indices(1), indices(2), indices(3)]))
        };
        sum_distances(a, b) = vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8(a, b))));
        multiply_add_8(a, b) = {
            let low = vmulq_s16(cast(vmovl_u8(vget_low_u8(a))), vmovl_s8(vget_low_s8(cast(b))));
            vpaddq_s16(low, vmulq_s16(cast(vmovl_high_u8(a)), vmovl_high_s8(cast(b))))
        };
        multiply_add_16(a, b) =
            vpaddq_s32(vmull_s16(vget_low_s16(cast(a)), vget_low_s16(cast(b))), vmull_high_s16(cast(a), cast(b)));
        carryless_multiply<HALVES>(a, b) =
            carryless_product(cast::<_, [u64; 2]>(a)[HALVES as usize & 1], cast::<_, [u64; 2]>(b)[HALVES as usize >> 4]);
        aes_encrypt(a, key) = aes_round::<true, true>(a, key);
        aes_encrypt_last(a, key) = aes_round::<true, false>(a, key);
        aes_decrypt(a, key) = aes_round::<false, true>(a, key);
        aes_decrypt_last(a, key) = aes_round::<false, false>(a, key);
    }
}

impl Lanes for OneLane {
    #[inline(always)]
    fn broadcast(lane: Self) -> Self {
        lane
    }

    #[inline(always)]
    fn rotate_32(self, count: i32) -> Self {
        let words = cast(self.0);
        // SAFETY: the module's contract.
        Self(cast(unsafe {
            vorrq_u32(vshlq_u32(words, vdupq_n_s32(count)), vshlq_u32(words, vdupq_n_s32(count - 32)))
        }))
    }

    /// A function puts its caller's values back in registers 8 to 15 by itself.
    #[inline(always)]
    fn clear_registers() {
        // SAFETY: it changes only registers that a call destroys.
        unsafe {
            asm!(
                ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                r"movi v\n\().2d, #0",
                ".endr",
                clobber_abi("C"),
            );
        }
    }
}
