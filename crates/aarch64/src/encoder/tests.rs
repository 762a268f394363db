//! Encodings whose fields are computed, against the architecture's definitions of what they mean.

use super::integer::Arithmetic;
use super::{Encoder, float};
use longship_codegen::Width::{W32, W64};

/// The value of the fields `N`, `immr` and `imms` of a logical instruction.
fn pattern(word: u32) -> u64 {
    let (rotation, ones) = (word >> 16 & 63, word >> 10 & 63);
    let period = 1 << ((word >> 22 & 1) << 6 | !ones & 63).ilog2();
    (0..64).filter(|bit| (bit + rotation) % period <= ones % period).fold(0, |value, bit| value | 1 << bit)
}

#[test]
fn exactly_the_repeated_runs_of_ones_are_logical_immediates() {
    let mut count = 0;
    for period in [2, 4, 8, 16, 32, 64] {
        for (ones, rotation) in (1..period).flat_map(|ones| (0..period).map(move |rotation| (ones, rotation))) {
            let value = (0..64)
                .filter(|bit| bit % period < ones)
                .fold(0u64, |value, bit| value | 1 << bit)
                .rotate_right(rotation);
            assert_eq!(Arithmetic::And.immediate(W64, value as i64).map(pattern), Some(value));
            for changed in (0..64).map(|bit| value ^ 1 << bit) {
                assert!(Arithmetic::And.immediate(W64, changed as i64).is_none_or(|word| pattern(word) == changed));
            }
            count += 1;
        }
    }
    assert_eq!(count, 5334);
    assert_eq!([0, -1, 0xffff_ffff].map(|value| Arithmetic::And.immediate(W32, value)), [None; 3]);
}

#[test]
fn a_constant_takes_at_most_an_instruction_for_each_quarter_that_differs() {
    let quarters = [0, 0xffff, 0x1234, 0x00ff];
    for choice in 0..256 {
        let value = (0..4).fold(0u64, |value, index| value << 16 | quarters[choice >> (2 * index) & 3]);
        let mut code = Encoder::default();
        code.mov_constant(0, value);
        let result = code.words.iter().fold(0, |old: u64, &word| {
            let place = 16 * (word >> 21 & 3);
            let bits = u64::from((word >> 5) as u16) << place;
            let new = match word >> 23 & 0xff {
                0x25 => !bits,
                0xa5 => bits,
                0xe5 => old & !(0xffff << place) | bits,
                _ => pattern(word),
            };
            if word >> 31 == 1 { new } else { new & 0xffff_ffff }
        });
        assert_eq!(result, value);
        assert!(code.words.len() <= (0..4).filter(|index| (value >> (16 * index)) as u16 != 0).count().max(1));
    }
}

#[test]
fn short_fractions_are_immediates() {
    let field = |bits| float::immediate(bits).map(|word| word >> 13 & 0xff);
    for (number, expected) in
        [(2.0, Some(0)), (1.0, Some(0x70)), (-0.125, Some(0xc0)), (31.0, Some(0x3f)), (32.0, None), (0.1, None)]
    {
        assert_eq!(
            (field(f64::to_bits(number)), field((number as f32).to_bits().into())),
            (expected, expected),
            "{number}"
        );
    }
}
