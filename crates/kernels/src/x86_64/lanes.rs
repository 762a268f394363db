//! [`Lanes`] at the three widths. Every `unsafe` block relies on the contract of that module.

use crate::lanes::{Instructions, Lanes};
use std::arch::asm;
use std::arch::x86_64::*;

#[derive(Copy, Clone)]
pub(crate) struct Xmm(__m128i);
#[derive(Copy, Clone)]
pub(crate) struct Ymm(__m256i);
#[derive(Copy, Clone)]
pub(crate) struct Zmm(__m512i);

/// Implements the operations, each with its intrinsic at the three widths.
macro_rules! instructions {
    ($($name:ident $(<$immediate:ident>)? ($($other:ident)?) = $xmm:ident, $ymm:ident, $zmm:ident;)+) => {
        instructions!(@for Xmm, $($name $(<$immediate>)? ($($other)?) = $xmm;)+);
        instructions!(@for Ymm, $($name $(<$immediate>)? ($($other)?) = $ymm;)+);
        instructions!(@for Zmm, $($name $(<$immediate>)? ($($other)?) = $zmm;)+);
    };
    (@for $vector:ident, $($name:ident $(<$immediate:ident>)? ($($other:ident)?) = $intrinsic:ident;)+) => {
        impl Instructions for $vector {
            $(#[inline(always)]
            fn $name $(<const $immediate: i32>)? (self $(, $other: Self)?) -> Self {
                // SAFETY: the module's contract.
                Self(unsafe { $intrinsic $(::<$immediate>)? (self.0 $(, $other.0)?) })
            })+
        }
    };
}

instructions! {
    xor(other) = _mm_xor_si128, _mm256_xor_si256, _mm512_xor_si512;
    add_32(other) = _mm_add_epi32, _mm256_add_epi32, _mm512_add_epi32;
    add_64(other) = _mm_add_epi64, _mm256_add_epi64, _mm512_add_epi64;
    shuffle_bytes(indices) = _mm_shuffle_epi8, _mm256_shuffle_epi8, _mm512_shuffle_epi8;
    shuffle_words<ORDER>() = _mm_shuffle_epi32, _mm256_shuffle_epi32, _mm512_shuffle_epi32;
    sum_distances(other) = _mm_sad_epu8, _mm256_sad_epu8, _mm512_sad_epu8;
    multiply_add_8(signed) = _mm_maddubs_epi16, _mm256_maddubs_epi16, _mm512_maddubs_epi16;
    multiply_add_16(other) = _mm_madd_epi16, _mm256_madd_epi16, _mm512_madd_epi16;
    carryless_multiply<HALVES>(other) = _mm_clmulepi64_si128, _mm256_clmulepi64_epi128, _mm512_clmulepi64_epi128;
    aes_encrypt(key) = _mm_aesenc_si128, _mm256_aesenc_epi128, _mm512_aesenc_epi128;
    aes_encrypt_last(key) = _mm_aesenclast_si128, _mm256_aesenclast_epi128, _mm512_aesenclast_epi128;
    aes_decrypt(key) = _mm_aesdec_si128, _mm256_aesdec_epi128, _mm512_aesdec_epi128;
    aes_decrypt_last(key) = _mm_aesdeclast_si128, _mm256_aesdeclast_epi128, _mm512_aesdeclast_epi128;
}

impl Lanes for Xmm {
    #[inline(always)]
    fn broadcast(lane: Xmm) -> Self {
        lane
    }

    #[inline(always)]
    fn rotate_32(self, count: i32) -> Self {
        // SAFETY: the module's contract.
        Self(unsafe {
            let left = _mm_sll_epi32(self.0, _mm_cvtsi32_si128(count));
            _mm_or_si128(left, _mm_srl_epi32(self.0, _mm_cvtsi32_si128(32 - count)))
        })
    }

    #[inline(always)]
    fn clear_registers() {
        // SAFETY: it changes only registers that a call destroys.
        unsafe {
            asm!(".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", r"xorps xmm\n, xmm\n", ".endr", clobber_abi("C"));
        }
    }
}

impl Lanes for Ymm {
    #[inline(always)]
    fn broadcast(lane: Xmm) -> Self {
        // SAFETY: the module's contract.
        Self(unsafe { _mm256_broadcastsi128_si256(lane.0) })
    }

    #[inline(always)]
    fn rotate_32(self, count: i32) -> Self {
        // SAFETY: the module's contract.
        Self(unsafe {
            let left = _mm256_sll_epi32(self.0, _mm_cvtsi32_si128(count));
            _mm256_or_si256(left, _mm256_srl_epi32(self.0, _mm_cvtsi32_si128(32 - count)))
        })
    }

    #[inline(always)]
    fn clear_registers() {
        // SAFETY: the module's contract, and it changes only registers that a call destroys.
        unsafe {
            asm!(
                "vzeroupper",
                ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
                r"vpxor xmm\n, xmm\n, xmm\n",
                ".endr",
                clobber_abi("C"),
            );
        }
    }
}

impl Lanes for Zmm {
    #[inline(always)]
    fn broadcast(lane: Xmm) -> Self {
        // SAFETY: the module's contract.
        Self(unsafe { _mm512_broadcast_i32x4(lane.0) })
    }

    #[inline(always)]
    fn rotate_32(self, count: i32) -> Self {
        // SAFETY: the module's contract.
        Self(unsafe { _mm512_rolv_epi32(self.0, _mm512_set1_epi32(count)) })
    }

    #[inline(always)]
    fn clear_registers() {
        Ymm::clear_registers();
        // SAFETY: the module's contract, and it changes only registers that a call destroys.
        unsafe {
            asm!(
                ".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
                r"vpxord xmm\n, xmm\n, xmm\n",
                ".endr",
                clobber_abi("C"),
            );
        }
    }
}
