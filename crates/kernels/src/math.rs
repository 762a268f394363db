//! The remainder, and the elementary functions for which the C library keeps within the one unit in the last place that `Math`
//! allows.

/// From about here on glibc reduces an angle with too few bits of pi, and is off by many units near the functions' zeros.
const LARGE_ANGLE: f64 = 1e8;

pub(crate) extern "C" fn sin(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.sin() } else { libm::sin(x) }
}

pub(crate) extern "C" fn cos(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.cos() } else { libm::cos(x) }
}

pub(crate) extern "C" fn tan(x: f64) -> f64 {
    if x.abs() < LARGE_ANGLE { x.tan() } else { libm::tan(x) }
}

pub(crate) extern "C" fn exp(x: f64) -> f64 {
    x.exp()
}

pub(crate) extern "C" fn log(x: f64) -> f64 {
    x.ln()
}

/// Where C gives 1 for a base of magnitude 1, Java gives NaN.
pub(crate) extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    match exponent {
        0.0 => 1.0,
        2.0 => base * base,
        0.5 if base > 0.0 => base.sqrt(),
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}

pub(crate) extern "C" fn fma_float(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

pub(crate) extern "C" fn fma_double(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}

pub(crate) extern "C" fn remainder_double(dividend: f64, divisor: f64) -> f64 {
    // Languages with one type of number mostly divide integers, which is faster still.
    let (whole, whole_divisor) = (dividend as u32, divisor as u32);
    if whole != 0 && whole_divisor != 0 && f64::from(whole) == dividend && f64::from(whole_divisor) == divisor {
        return (whole % whole_divisor).into();
    }
    crate::arch::remainder(dividend, divisor)
}

/// A remainder is never rounded, so the wider type gives the same one.
pub(crate) extern "C" fn remainder_float(dividend: f32, divisor: f32) -> f32 {
    remainder_double(dividend.into(), divisor.into()) as f32
}
