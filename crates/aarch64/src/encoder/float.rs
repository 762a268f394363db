//! Scalar floating point. A template is for a `float`, and takes [`precision`].

use super::integer;
use longship_codegen::Width;
use longship_codegen::Width::{W32, W64};

pub const FMUL: u32 = 0x1e20_0800;
pub const FDIV: u32 = 0x1e20_1800;
pub const FADD: u32 = 0x1e20_2800;
pub const FSUB: u32 = 0x1e20_3800;
/// These two do what `Math.max` and `min` do.
pub const FMAX: u32 = 0x1e20_4800;
pub const FMIN: u32 = 0x1e20_5800;
pub const FMADD: u32 = 0x1f00_0000;
pub const FABS: u32 = 0x1e20_c000;
pub const FNEG: u32 = 0x1e21_4000;
pub const FSQRT: u32 = 0x1e21_c000;
pub const FRINTN: u32 = 0x1e24_4000;
pub const FRINTP: u32 = 0x1e24_c000;
pub const FRINTM: u32 = 0x1e25_4000;
/// These two have their operands from `Rn` on.
pub const FCMP: u32 = 0x1e20_2000;
pub const FCMP_WITH_ZERO: u32 = 0x1e20_2008;

// These are complete.
pub const TO_HALF: u32 = 0x1e23_c000;
pub const FROM_HALF: u32 = 0x1ee2_4000;

pub const fn precision(width: Width) -> u32 {
    integer::wide(width) >> 9
}

/// Java's cast between two different ones of `int`, `long`, `float` and `double`, each given by whether it is floating point.
pub fn cast(from: (bool, Width), to: (bool, Width)) -> u32 {
    match (from, to) {
        ((true, W64), (true, _)) => 0x1e62_4000,
        ((true, _), (true, _)) => 0x1e22_c000,
        ((true, from), (false, to)) => 0x1e38_0000 | precision(from) | integer::wide(to),
        ((false, from), (true, to)) => 0x1e22_0000 | precision(to) | integer::wide(from),
        ((false, from), (false, _)) => integer::extend(from == W32, W32),
    }
}

/// These two move bits between a general and a floating-point register.
pub const fn to_general(width: Width) -> u32 {
    0x1e26_0000 | precision(width) | integer::wide(width)
}

pub const fn from_general(width: Width) -> u32 {
    to_general(width) | 1 << 16
}

/// `fmov` of a `double` or a `float` with these bits, if it has four bits of fraction and three of exponent.
pub fn immediate(bits: u64) -> Option<u32> {
    let (width, fraction_end, exponents) =
        if bits >> 32 == 0 { (W32, 19, [0x20, 0x1f]) } else { (W64, 48, [0x100, 0xff]) };
    let (top, sign_place) = (bits >> fraction_end, u32::from(width.bits()) - 1 - fraction_end);
    let fits = top << fraction_end == bits && exponents.contains(&((top & !(1 << sign_place)) >> 6));
    fits.then(|| 0x1e20_1000 | precision(width) | ((top >> sign_place << 7 | top & 0x7f) as u32) << 13)
}
