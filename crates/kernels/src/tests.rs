//! The kernels that trust their caller. `tests/conformance/jit/Kernels.java` compares the others with HotSpot.

use super::arch::Narrow;
use super::bytes;
use super::vector::Vector;

fn every_size_and_overlap<V: Vector>() {
    let original: Vec<u8> = (0..=255).collect();
    for size in 0..140 {
        for (from, to) in (0..70).flat_map(|offset| [(35, offset), (offset, 35)]) {
            let (mut expected, mut actual) = (original.clone(), original.clone());
            expected.copy_within(from..from + size, to);
            let base = actual.as_mut_ptr();
            // SAFETY: both ranges end below 256.
            unsafe { bytes::copy::<V>(base.add(from), base.add(to), size) };
            assert_eq!(actual, expected, "{size} bytes from {from} to {to}");

            expected[to..to + size].fill(7);
            // SAFETY: as above.
            unsafe { bytes::fill::<V>(actual.as_mut_ptr().add(to), size, u64::from_le_bytes([7; 8])) };
            assert_eq!(actual, expected, "{size} bytes at {to}");

            let mut other = original.clone();
            other[2 * to] ^= 0x80;
            assert_eq!(bytes::mismatch::<V>(&original[..size], &other), Some(2 * to).filter(|&at| at < size));
        }
    }
}

#[test]
fn copies_fills_and_comparisons_touch_just_their_range() {
    every_size_and_overlap::<Narrow<16>>();
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        every_size_and_overlap::<super::arch::Avx>();
    }
}

#[test]
fn remainders_are_those_of_long_division() {
    let magnitudes = [0.0, 5e-324, 1e-300, 0.1, 1.0, 2.5, 7.0, 1001.0, 4294967295.0, 4294967296.0, 1e17, 1e308];
    let numbers = magnitudes.into_iter().chain([f64::INFINITY, f64::NAN]).flat_map(|it| [it, -it]);
    let bits = |number: f64| (!number.is_nan()).then_some(number.to_bits());
    for (a, b) in numbers.clone().flat_map(|a| numbers.clone().map(move |b| (a, b))) {
        assert_eq!(bits(super::math::remainder_double(a, b)), bits(a % b), "{a} % {b}");
        let (a, b) = (a as f32, b as f32);
        assert_eq!(bits(super::math::remainder_float(a, b).into()), bits((a % b).into()), "{a} % {b}");
    }
}
