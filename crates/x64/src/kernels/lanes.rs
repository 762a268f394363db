//! Vectors as rows of 128-bit lanes, which is how the AES, carry-less and byte-shuffling instructions see them.
//!
//! An operation needs the processor features of its instruction at the vector's width. `optional.rs` builds a kernel only for
//! the levels that have all which it uses, and chooses it only on a processor of that level. Every `unsafe` block here relies on that.

use std::arch::asm;
use std::arch::x86_64::*;

/// The bytes of a lane.
pub(super) const LANE: usize = 16;
const MOST_LANES: usize = 4;

#[derive(Copy, Clone)]
pub(super) struct Xmm(__m128i);
#[derive(Copy, Clone)]
pub(super) struct Ymm(__m256i);
#[derive(Copy, Clone)]
pub(super) struct Zmm(__m512i);

/// Declares the operations that are one instruction, each with its intrinsic at the three widths.
macro_rules! instructions {
    ($($(#[$doc:meta])* $name:ident $(<$immediate:ident>)? ($($other:ident)?) = $xmm:ident, $ymm:ident, $zmm:ident;)+) => {
        pub(super) trait Instructions: Copy {
            $($(#[$doc])* fn $name $(<const $immediate: i32>)? (self $(, $other: Self)?) -> Self;)+
        }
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
    /// Two bits of `ORDER` choose each 32-bit word of a lane.
    shuffle_words<ORDER>() = _mm_shuffle_epi32, _mm256_shuffle_epi32, _mm512_shuffle_epi32;
    /// The sum of the bytes' distances, for each 64 bits.
    sum_distances(other) = _mm_sad_epu8, _mm256_sad_epu8, _mm512_sad_epu8;
    /// Multiplies unsigned bytes by signed ones, and adds the products in pairs.
    multiply_add_8(signed) = _mm_maddubs_epi16, _mm256_maddubs_epi16, _mm512_maddubs_epi16;
    multiply_add_16(other) = _mm_madd_epi16, _mm256_madd_epi16, _mm512_madd_epi16;
    /// Multiplies polynomials of 64 bits. Bit 0 of `HALVES` chooses the half of this lane, and bit 4 that of the other.
    carryless_multiply<HALVES>(other) = _mm_clmulepi64_si128, _mm256_clmulepi64_epi128, _mm512_clmulepi64_epi128;
    aes_encrypt(key) = _mm_aesenc_si128, _mm256_aesenc_epi128, _mm512_aesenc_epi128;
    aes_encrypt_last(key) = _mm_aesenclast_si128, _mm256_aesenclast_epi128, _mm512_aesenclast_epi128;
    aes_decrypt(key) = _mm_aesdec_si128, _mm256_aesdec_epi128, _mm512_aesdec_epi128;
    aes_decrypt_last(key) = _mm_aesdeclast_si128, _mm256_aesdeclast_epi128, _mm512_aesdeclast_epi128;
}

/// Every bit pattern is a value of such a type.
pub(super) trait Lanes: Instructions {
    const BYTES: usize = size_of::<Self>();
    const LANES: usize = Self::BYTES / LANE;

    fn broadcast(lane: Xmm) -> Self;
    /// Rotates each 32-bit word to the left.
    fn rotate_32(self, count: i32) -> Self;
    /// Zeroes all the vector registers that code for this width can have used.
    fn clear_registers();

    #[inline(always)]
    fn zero() -> Self {
        Self::repeat(0)
    }

    #[inline(always)]
    fn repeat(lane: u128) -> Self {
        Self::broadcast(lane.into())
    }

    /// Reads the start of the bytes.
    #[inline(always)]
    fn load(bytes: &[u8]) -> Self {
        // SAFETY: the slice is checked to be that long.
        unsafe { bytes[..Self::BYTES].as_ptr().cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    fn store(self, bytes: &mut [u8]) {
        // SAFETY: the slice is checked to be that long.
        unsafe { bytes[..Self::BYTES].as_mut_ptr().cast::<Self>().write_unaligned(self) }
    }

    /// Takes as many of the lanes as fit.
    #[inline(always)]
    fn from_lanes(lanes: [Xmm; MOST_LANES]) -> Self {
        // SAFETY: no vector is larger than the array.
        unsafe { std::mem::transmute_copy(&lanes) }
    }

    /// Zero but for the first lane.
    #[inline(always)]
    fn from_first(lane: Xmm) -> Self {
        Self::from_lanes([lane, Xmm::zero(), Xmm::zero(), Xmm::zero()])
    }

    /// Each lane holds its index.
    #[inline(always)]
    fn indices() -> Self {
        Self::from_lanes([0.into(), 1.into(), 2.into(), 3.into()])
    }

    #[inline(always)]
    fn lane(self, index: usize) -> Xmm {
        assert!(index < Self::LANES);
        // SAFETY: the vector has that lane.
        unsafe { (&raw const self).cast::<Xmm>().add(index).read() }
    }

    /// Turns each lane from big-endian to little-endian, or back.
    #[inline(always)]
    fn reverse_bytes(self) -> Self {
        self.shuffle_bytes(Self::repeat(0x00010203_04050607_08090a0b_0c0d0e0f))
    }
}

impl From<u128> for Xmm {
    #[inline(always)]
    fn from(bits: u128) -> Self {
        // SAFETY: both are any 128 bits.
        Self(unsafe { std::mem::transmute::<u128, __m128i>(bits) })
    }
}

impl From<Xmm> for u128 {
    #[inline(always)]
    fn from(lane: Xmm) -> Self {
        // SAFETY: both are any 128 bits.
        unsafe { std::mem::transmute::<__m128i, Self>(lane.0) }
    }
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
