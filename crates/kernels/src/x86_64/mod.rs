//! What the kernels need of x86-64, and those that only it has.

pub(crate) mod base64;
mod crc;
pub(crate) mod keccak;
mod lanes;
pub(crate) mod montgomery;
pub(crate) mod poly1305;
pub(crate) mod sha512;
pub(crate) mod sorting;
mod streaming;
mod table;
mod vector;

pub(crate) use crc::{crc32, crc32c};
pub(crate) use lanes::{Xmm as OneLane, Ymm, Zmm};
pub(crate) use streaming::{MIN_STREAMED_SIZE, stream};
pub(crate) use vector::{Avx, Narrow};

/// Each level has all that those before it have.
#[derive(Copy, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Sse2,
    /// SSE4.2 and PCLMULQDQ.
    Sse4,
    /// AVX2, BMI1, BMI2 and POPCNT.
    Avx2,
    /// VAES and VPCLMULQDQ.
    Vaes,
    Avx512,
}

/// The address of a kernel that is built for a level, if the actual one reaches that.
///
/// The features include AES-NI, which is in no level. It is used only where it is asked for, and those kernels test for it.
macro_rules! at_level {
    (Sse2, $($rest:tt)+) => { at_level!(@ Sse2, OneLane, "sse2", $($rest)+) };
    (Sse4, $($rest:tt)+) => { at_level!(@ Sse4, OneLane, "sse4.2,pclmulqdq,aes", $($rest)+) };
    (Avx2, $($rest:tt)+) => { at_level!(@ Avx2, Ymm, "avx2,bmi1,bmi2,popcnt,pclmulqdq,aes", $($rest)+) };
    (Vaes, $($rest:tt)+) => { at_level!(@ Vaes, Ymm, "avx2,bmi1,bmi2,popcnt,vpclmulqdq,vaes", $($rest)+) };
    (Avx512, $($rest:tt)+) => {
        at_level!(@ Avx512, Zmm, "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512ifma,bmi1,bmi2,popcnt,vpclmulqdq,vaes", $($rest)+)
    };
    ($other:ident, $($rest:tt)+) => { None };
    (@ $level:ident, $vector:ident, $features:literal, $actual:ident, $($kernel:tt)+) => {
        ($actual >= $crate::Level::$level).then_some(entry!($crate::arch::$vector, $features, $($kernel)+))
    };
}

/// The x87 instruction is exact, and many times faster than the library's long division.
#[inline]
pub(crate) fn remainder(mut dividend: f64, divisor: f64) -> f64 {
    const UNFINISHED: u16 = 1 << 10;
    // SAFETY: it touches only the two numbers, and leaves the x87 stack empty as it found it.
    unsafe {
        std::arch::asm!(
            "fld qword ptr [{divisor}]",
            "fld qword ptr [{dividend}]",
            "2:",
            "fprem",
            "fnstsw ax",
            "test ax, {unfinished}",
            "jnz 2b",
            "fstp qword ptr [{dividend}]",
            "fstp st(0)",
            divisor = in(reg) &divisor,
            dividend = in(reg) &mut dividend,
            unfinished = const UNFINISHED,
            out("ax") _,
            out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
            out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
            options(nostack),
        );
    }
    dividend
}
