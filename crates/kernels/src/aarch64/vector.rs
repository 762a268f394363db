//! The [`Vector`] of NEON, which every AArch64 processor has. Every `unsafe` block that only computes relies on that.

use crate::vector::Vector;
use std::arch::aarch64::*;

/// The low `N` bytes of a register.
#[derive(Copy, Clone)]
pub(crate) struct Narrow<const N: usize>(uint8x16_t);

impl<const N: usize> Vector for Narrow<N> {
    const BYTES: usize = N;

    #[inline(always)]
    unsafe fn read(address: *const u8) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            Self::repeat(match N {
                16 => return Self(vld1q_u8(address)),
                8 => address.cast::<u64>().read_unaligned(),
                4 => address.cast::<u32>().read_unaligned().into(),
                2 => address.cast::<u16>().read_unaligned().into(),
                _ => address.read().into(),
            })
        }
    }

    #[inline(always)]
    unsafe fn write(self, address: *mut u8) {
        // SAFETY: the caller's contract.
        unsafe {
            let low = vgetq_lane_u64::<0>(vreinterpretq_u64_u8(self.0));
            match N {
                16 => vst1q_u8(address, self.0),
                8 => address.cast::<u64>().write_unaligned(low),
                4 => address.cast::<u32>().write_unaligned(low as u32),
                2 => address.cast::<u16>().write_unaligned(low as u16),
                _ => address.write(low as u8),
            }
        }
    }

    #[inline(always)]
    fn repeat(pattern: u64) -> Self {
        // SAFETY: it only computes.
        Self(unsafe { vreinterpretq_u8_u64(vdupq_n_u64(pattern)) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: it only computes.
        Self(unsafe { vandq_u8(self.0, other.0) })
    }

    #[inline(always)]
    fn equal<const UNIT: usize>(self, other: Self) -> Self {
        // SAFETY: it only computes.
        Self(unsafe {
            match UNIT {
                1 => vceqq_u8(self.0, other.0),
                _ => vreinterpretq_u8_u16(vceqq_u16(vreinterpretq_u16_u8(self.0), vreinterpretq_u16_u8(other.0))),
            }
        })
    }

    /// No instruction gathers the bits, so each byte gives its weight to a sum.
    #[inline(always)]
    fn signs(self) -> u32 {
        // SAFETY: it only computes.
        unsafe {
            let weights = vandq_u8(vcltzq_s8(vreinterpretq_s8_u8(self.0)), Self::repeat(0x8040_2010_0804_0201).0);
            let halves_in_turn = vzip1q_u8(weights, vextq_u8::<8>(weights, weights));
            u32::from(vaddvq_u16(vreinterpretq_u16_u8(halves_in_turn))) & ((1 << N) - 1)
        }
    }
}
