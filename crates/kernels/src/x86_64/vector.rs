//! The [`Vector`]s of SSE2 and AVX2.

use crate::vector::Vector;
use std::arch::x86_64::*;

/// The low `N` bytes of an SSE2 register, which every x86-64 processor has.
#[derive(Copy, Clone)]
pub(crate) struct Narrow<const N: usize>(__m128i);

impl<const N: usize> Vector for Narrow<N> {
    const BYTES: usize = N;

    #[inline(always)]
    unsafe fn read(address: *const u8) -> Self {
        // SAFETY: the caller's contract.
        Self(unsafe {
            match N {
                16 => _mm_loadu_si128(address.cast()),
                8 => _mm_cvtsi64_si128(address.cast::<i64>().read_unaligned()),
                4 => _mm_cvtsi32_si128(address.cast::<i32>().read_unaligned()),
                2 => _mm_cvtsi32_si128(address.cast::<u16>().read_unaligned().into()),
                _ => _mm_cvtsi32_si128(address.read().into()),
            }
        })
    }

    #[inline(always)]
    unsafe fn write(self, address: *mut u8) {
        // SAFETY: the caller's contract.
        unsafe {
            let low = _mm_cvtsi128_si64(self.0);
            match N {
                16 => _mm_storeu_si128(address.cast(), self.0),
                8 => address.cast::<i64>().write_unaligned(low),
                4 => address.cast::<i32>().write_unaligned(low as i32),
                2 => address.cast::<i16>().write_unaligned(low as i16),
                _ => address.write(low as u8),
            }
        }
    }

    #[inline(always)]
    fn repeat(pattern: u64) -> Self {
        // SAFETY: it needs only SSE2.
        Self(unsafe { _mm_set1_epi64x(pattern as i64) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: it needs only SSE2.
        Self(unsafe { _mm_and_si128(self.0, other.0) })
    }

    #[inline(always)]
    fn equal<const UNIT: usize>(self, other: Self) -> Self {
        // SAFETY: they need only SSE2.
        Self(unsafe { if UNIT == 1 { _mm_cmpeq_epi8(self.0, other.0) } else { _mm_cmpeq_epi16(self.0, other.0) } })
    }

    #[inline(always)]
    fn signs(self) -> u32 {
        // SAFETY: it needs only SSE2.
        unsafe { _mm_movemask_epi8(self.0) as u32 & ((1 << N) - 1) }
    }
}

/// An AVX2 register. Only the kernels that are chosen for a processor with AVX2 name this type.
#[derive(Copy, Clone)]
pub(crate) struct Avx(__m256i);

impl Vector for Avx {
    const BYTES: usize = 32;

    #[inline(always)]
    unsafe fn read(address: *const u8) -> Self {
        // SAFETY: the caller's contract, and the type's.
        Self(unsafe { _mm256_loadu_si256(address.cast()) })
    }

    #[inline(always)]
    unsafe fn write(self, address: *mut u8) {
        // SAFETY: the caller's contract, and the type's.
        unsafe { _mm256_storeu_si256(address.cast(), self.0) }
    }

    #[inline(always)]
    fn repeat(pattern: u64) -> Self {
        // SAFETY: the type is used only with AVX2.
        Self(unsafe { _mm256_set1_epi64x(pattern as i64) })
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        // SAFETY: the type is used only with AVX2.
        Self(unsafe { _mm256_and_si256(self.0, other.0) })
    }

    #[inline(always)]
    fn equal<const UNIT: usize>(self, other: Self) -> Self {
        let (a, b) = (self.0, other.0);
        // SAFETY: the type is used only with AVX2.
        Self(unsafe { if UNIT == 1 { _mm256_cmpeq_epi8(a, b) } else { _mm256_cmpeq_epi16(a, b) } })
    }

    #[inline(always)]
    fn signs(self) -> u32 {
        // SAFETY: the type is used only with AVX2.
        unsafe { _mm256_movemask_epi8(self.0) as u32 }
    }
}
