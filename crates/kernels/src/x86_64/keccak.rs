//! Two states of Keccak in one vector.

use crate::digests::keccak::Word;
use std::arch::x86_64::*;

/// Only the kernels for AVX-512 name this type. Its 32 registers hold all the words, so it is the faster even for one state.
#[derive(Copy, Clone)]
pub(crate) struct Pair(__m128i);

impl Word for Pair {
    const STATES: usize = 2;

    #[inline(always)]
    fn new(first: u64, second: u64) -> Self {
        // SAFETY: it needs only SSE2.
        Self(unsafe { _mm_set_epi64x(second as i64, first as i64) })
    }

    #[inline(always)]
    fn of_state(self, index: usize) -> u64 {
        // SAFETY: both are any 128 bits.
        (unsafe { std::mem::transmute::<__m128i, [u64; 2]>(self.0) })[index]
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        // SAFETY: it needs only SSE2.
        Self(unsafe { _mm_xor_si128(self.0, other.0) })
    }

    #[inline(always)]
    fn xor_both(self, second: Self, third: Self) -> Self {
        // SAFETY: the type is used only with AVX-512.
        Self(unsafe { _mm_ternarylogic_epi64::<0x96>(self.0, second.0, third.0) })
    }

    #[inline(always)]
    fn chi(self, second: Self, third: Self) -> Self {
        // SAFETY: the type is used only with AVX-512.
        Self(unsafe { _mm_ternarylogic_epi64::<0xd2>(self.0, second.0, third.0) })
    }

    #[inline(always)]
    fn rotate(self, count: u32) -> Self {
        // SAFETY: the type is used only with AVX-512.
        Self(unsafe { _mm_rolv_epi64(self.0, _mm_set1_epi64x(count.into())) })
    }
}
