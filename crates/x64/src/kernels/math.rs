//! The elementary functions for which the C library keeps within the one unit in the last place that `Math` allows.

pub(super) extern "C" fn sin(x: f64) -> f64 {
    x.sin()
}

pub(super) extern "C" fn cos(x: f64) -> f64 {
    x.cos()
}

pub(super) extern "C" fn tan(x: f64) -> f64 {
    x.tan()
}

pub(super) extern "C" fn exp(x: f64) -> f64 {
    x.exp()
}

pub(super) extern "C" fn log(x: f64) -> f64 {
    x.ln()
}

/// Where C gives 1 for a base of magnitude 1, Java gives NaN.
pub(super) extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    match exponent {
        0.0 => 1.0,
        2.0 => base * base,
        _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
        _ => base.powf(exponent),
    }
}

pub(super) extern "C" fn fma_float(a: f32, b: f32, c: f32) -> f32 {
    a.mul_add(b, c)
}

pub(super) extern "C" fn fma_double(a: f64, b: f64, c: f64) -> f64 {
    a.mul_add(b, c)
}
