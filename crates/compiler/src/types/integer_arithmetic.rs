//! What arithmetic does to sets of integers. Bounds are computed in `i128`, where nothing overflows, and every
//! function takes the width, so that tests can try every case of a small one.

use super::Integers;
use super::integers::sign_extend;
use crate::ir::{BinaryOp, UnaryOp};

fn low_mask(bits: u32) -> u64 {
    !u64::MAX.checked_shl(bits).unwrap_or(0)
}

/// The rank and the position of each one bit.
fn mask_bits(mask: u64) -> impl Iterator<Item = (usize, u32)> {
    (0..u64::BITS).filter(move |position| mask >> position & 1 != 0).enumerate()
}

impl BinaryOp {
    /// The result for two sign-extended integers of this width; `None` for a division by zero.
    pub(crate) fn evaluate(self, a: i64, b: i64, bits: u32) -> Option<i64> {
        let count = b as u32 & (bits - 1);
        let unsigned = |value: i64| value as u64 & low_mask(bits);
        let result = match self {
            Self::Add => a.wrapping_add(b),
            Self::Subtract => a.wrapping_sub(b),
            Self::Multiply => a.wrapping_mul(b),
            Self::Divide | Self::Remainder | Self::UnsignedDivide if b == 0 => return None,
            Self::UnsignedDivide => (unsigned(a) / unsigned(b)) as i64,
            Self::Divide => a.wrapping_div(b),
            Self::Remainder => a.wrapping_rem(b),
            Self::MultiplyHigh => ((i128::from(a) * i128::from(b)) >> bits) as i64,
            Self::UnsignedMultiplyHigh => ((u128::from(unsigned(a)) * u128::from(unsigned(b))) >> bits) as i64,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::ExtractBits => {
                mask_bits(unsigned(b)).fold(0, |all, (packed, spread)| all | (a >> spread & 1) << packed)
            }
            Self::DepositBits => {
                mask_bits(unsigned(b)).fold(0, |all, (packed, spread)| all | (a >> packed & 1) << spread)
            }
            Self::ShiftLeft => a << count,
            Self::ShiftRight => a >> count,
            Self::UnsignedShiftRight => (unsigned(a) >> count) as i64,
            Self::RotateLeft => ((unsigned(a) << count) | (unsigned(a) >> ((bits - count) % bits))) as i64,
        };
        Some(sign_extend(result, bits))
    }
}

impl Integers {
    /// What is left in `bits` bits of the exact results `min..=max`, whose low bits are known as given.
    fn wrapped(min: i128, max: i128, zeros: u64, ones: u64, bits: u32) -> Self {
        let (low, high) = (sign_extend(min as i64, bits), sign_extend(max as i64, bits));
        let is_contiguous = max.abs_diff(min) >> bits == 0 && low <= high;
        let (low, high) = if is_contiguous { (low, high) } else { (Self::full(bits).min(), Self::full(bits).max()) };
        let extend = |mask: u64| sign_extend(mask as i64, bits) as u64;
        Self::new(low, high, extend(zeros), extend(ones)).expect("an operation on members has a result")
    }

    fn with_bits(zeros: u64, ones: u64, bits: u32) -> Self {
        Self::wrapped(i64::MIN.into(), i64::MAX.into(), zeros, ones, bits)
    }

    fn bounds(self) -> (i128, i128) {
        (self.min().into(), self.max().into())
    }

    /// The extremes of `f`, which is monotonic in each argument.
    fn corners(self, other: Self, f: impl Fn(i128, i128) -> i128) -> (i128, i128) {
        let ((a, b), (c, d)) = (self.bounds(), other.bounds());
        let corners = [f(a, c), f(a, d), f(b, c), f(b, d)];
        corners.iter().fold((corners[0], corners[0]), |(min, max), &corner| (min.min(corner), max.max(corner)))
    }

    /// The results of `op` on members of this width. A shift count may have any width.
    pub fn binary(self, op: BinaryOp, other: Self, bits: u32) -> Self {
        if let (Some(a), Some(b)) = (self.as_constant(), other.as_constant()) {
            return op.evaluate(a, b, bits).map_or(Self::full(bits), Self::constant);
        }
        match op {
            BinaryOp::Add => self.ring_operation(other, bits, |a, b| a + b, 0),
            BinaryOp::Subtract => self.ring_operation(other, bits, |a, b| a - b, 0),
            BinaryOp::Multiply => {
                let zeros = low_mask(self.zeros().trailing_ones() + other.zeros().trailing_ones());
                self.ring_operation(other, bits, |a, b| a * b, zeros)
            }
            BinaryOp::Divide => self.quotient(other, bits),
            BinaryOp::Remainder => self.remainder(other, bits),
            BinaryOp::MultiplyHigh => {
                let (min, max) = self.corners(other, |a, b| (a * b) >> bits);
                Self::wrapped(min, max, 0, 0, bits)
            }
            BinaryOp::And => {
                let masked = Self::with_bits(self.zeros() | other.zeros(), self.ones() & other.ones(), bits);
                let limit = |set: Self| if set.min() >= 0 { set.max() } else { i64::MAX };
                masked.clamped(i64::MIN, limit(self).min(limit(other))).expect("a conjunction has a result")
            }
            BinaryOp::Or => Self::with_bits(self.zeros() & other.zeros(), self.ones() | other.ones(), bits),
            BinaryOp::Xor => {
                let known = (self.zeros() | self.ones()) & (other.zeros() | other.ones());
                let value = self.ones() ^ other.ones();
                Self::with_bits(known & !value, known & value, bits)
            }
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight | BinaryOp::UnsignedShiftRight => self.shift(op, other, bits),
            BinaryOp::UnsignedDivide
            | BinaryOp::UnsignedMultiplyHigh
            | BinaryOp::Min
            | BinaryOp::Max
            | BinaryOp::RotateLeft
            | BinaryOp::ExtractBits
            | BinaryOp::DepositBits => Self::full(bits),
        }
    }

    /// An operation whose low result bits depend only on the operands' low bits.
    fn ring_operation(self, other: Self, bits: u32, f: impl Fn(i128, i128) -> i128, zeros: u64) -> Self {
        let known = low_mask(((self.zeros() | self.ones()) & (other.zeros() | other.ones())).trailing_ones());
        let low = f(self.min().into(), other.min().into()) as u64;
        let (min, max) = self.corners(other, f);
        Self::wrapped(min, max, zeros | (known & !low), known & low, bits)
    }

    fn quotient(self, divisor: Self, bits: u32) -> Self {
        let parts = [divisor.clamped(i64::MIN, -1), divisor.clamped(1, i64::MAX)];
        let quotients = parts.into_iter().flatten().map(|part| {
            let (min, max) = self.corners(part, |a, b| a / b);
            Self::wrapped(min, max, 0, 0, bits)
        });
        quotients.reduce(Self::union).unwrap_or(Self::full(bits))
    }

    fn remainder(self, divisor: Self, bits: u32) -> Self {
        let ((min, max), (low, high)) = (self.bounds(), divisor.bounds());
        let largest = (low.abs().max(high.abs()) - 1).max(0);
        Self::wrapped(min.clamp(-largest, 0), max.clamp(0, largest), 0, 0, bits)
    }

    fn shift(self, op: BinaryOp, count: Self, bits: u32) -> Self {
        let count = count.binary(BinaryOp::And, Self::constant(i64::from(bits) - 1), 64);
        let (fewest, most) = (count.min() as u32, count.max() as u32);
        if fewest == most {
            return self.shift_by(op, fewest, bits);
        }
        if op == BinaryOp::ShiftLeft {
            let (min, max) = self.corners(count, |value, count| value << count);
            return Self::wrapped(min, max, low_mask(self.zeros().trailing_ones() + fewest), 0, bits);
        }
        // An unsigned shift of a negative number jumps between the counts 0 and 1, and is monotonic from there on.
        let extremes = [fewest, fewest + 1, most].map(|count| self.shift_by(op, count, bits));
        let all = extremes[0].union(extremes[1]).union(extremes[2]);
        Self::wrapped(all.min().into(), all.max().into(), 0, 0, bits)
    }

    fn shift_by(self, op: BinaryOp, count: u32, bits: u32) -> Self {
        let (min, max) = self.bounds();
        if op == BinaryOp::ShiftLeft {
            let zeros = (self.zeros() << count) | low_mask(count);
            return Self::wrapped(min << count, max << count, zeros, self.ones() << count, bits);
        }
        if op == BinaryOp::ShiftRight || count == 0 {
            let shifted = |mask: u64| (mask as i64 >> count) as u64;
            return Self::wrapped(min >> count, max >> count, shifted(self.zeros()), shifted(self.ones()), bits);
        }
        let (min, max) = self.unsigned_bounds(bits);
        let kept = low_mask(bits - count);
        Self::wrapped(min >> count, max >> count, (self.zeros() >> count) | !kept, (self.ones() >> count) & kept, bits)
    }

    fn unsigned_bounds(self, bits: u32) -> (i128, i128) {
        match self.bounds() {
            (min, max) if min >= 0 => (min, max),
            (min, max) if max < 0 => (min + (1 << bits), max + (1 << bits)),
            _ => (0, (1 << bits) - 1),
        }
    }

    /// The members' low `bits` bits, as signed numbers.
    pub fn truncated(self, bits: u32) -> Self {
        Self::wrapped(self.min().into(), self.max().into(), self.zeros(), self.ones(), bits)
    }

    /// The members, which have fewer than 64 bits, as unsigned numbers.
    pub fn zero_extended(self, bits: u32) -> Self {
        let (min, max) = self.unsigned_bounds(bits);
        Self::wrapped(min, max, self.zeros() | !low_mask(bits), self.ones() & low_mask(bits), 64)
    }

    /// The results of an integer operation on members of this width, a multiple of 8 for `ReverseBytes`.
    pub fn unary(self, op: UnaryOp, bits: u32) -> Self {
        let (surely, possibly) = (self.ones() & low_mask(bits), !self.zeros() & low_mask(bits));
        let between = |min: u32, max: u32| Self::wrapped(min.into(), max.into(), 0, 0, 64);
        match op {
            UnaryOp::Negate => Self::constant(0).binary(BinaryOp::Subtract, self, bits),
            UnaryOp::BitCount => between(surely.count_ones(), possibly.count_ones()),
            UnaryOp::LeadingZeros => between(possibly.leading_zeros() + bits - 64, surely.leading_zeros() + bits - 64),
            UnaryOp::TrailingZeros => between(possibly.trailing_zeros().min(bits), surely.trailing_zeros().min(bits)),
            UnaryOp::ReverseBytes => {
                let reversed = |mask: u64| mask.swap_bytes() >> (64 - bits);
                Self::with_bits(reversed(self.zeros()), reversed(self.ones()), bits)
            }
            _ => panic!("{op:?} is no operation on integers"),
        }
    }
}
