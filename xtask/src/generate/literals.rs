//! Constants, most of them at an edge, and values that change from round to round.

use super::{Generator, ROUNDS};
use crate::program::{Expr, Type};

const FLOATING_EDGES: [&str; 6] =
    ["NaN", "POSITIVE_INFINITY", "NEGATIVE_INFINITY", "MIN_VALUE", "MAX_VALUE", "MIN_NORMAL"];

impl Generator {
    /// A number that fits a signed integer of `bits` bits.
    pub(super) fn integer(&mut self, bits: u32) -> i64 {
        let value = match self.random.u8(..10) {
            0..2 => self.random.i64(-1..=2),
            2..4 => self.random.i64(-10..=17),
            4..8 => {
                let exponent = if self.percent(60) {
                    self.pick(&[7, 8, 15, 16, 31, 32, bits - 1, bits - 1])
                } else {
                    self.random.u32(..bits)
                };
                let near_power = (1i64 << exponent).wrapping_add(self.pick(&[-1, -1, 0, 0, 0, 1]));
                if self.percent(30) { near_power.wrapping_neg() } else { near_power }
            }
            8 => self.random.i64(-1000..=1000),
            _ => self.random.i64(..),
        };
        value << (64 - bits) >> (64 - bits)
    }

    pub(super) fn literal(&mut self, ty: Type) -> Expr {
        let source = match ty {
            Type::Boolean => self.random.bool().to_string(),
            Type::Byte => format!("(byte) {}", self.integer(8)),
            Type::Short => format!("(short) {}", self.integer(16)),
            Type::Char => format!("(char) {}", self.integer(16) as u16),
            Type::Int => self.integer(32).to_string(),
            Type::Long => format!("{}L", self.integer(64)),
            Type::Float if self.percent(15) => format!("Float.{}", self.pick(&FLOATING_EDGES)),
            Type::Double if self.percent(15) => format!("Double.{}", self.pick(&FLOATING_EDGES)),
            Type::Float => format!("{:?}f", self.finite_number() as f32),
            Type::Double => format!("{:?}", self.finite_number()),
            _ => unreachable!("{ty} has no literals"),
        };
        Expr::leaf(ty, source)
    }

    fn finite_number(&mut self) -> f64 {
        match self.random.u8(..4) {
            0 | 1 => self.pick(&[0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -0.5, 0.1, 2.5, 3.0]),
            2 => self.integer(64) as f64,
            _ => (self.random.f64() - 0.5) * 1000.0,
        }
    }

    pub(super) fn shift_count(&mut self) -> Expr {
        let count = if self.percent(50) {
            self.pick(&[0, 1, 8, 16, 24, 31, 32, 33, 63, 64, -1])
        } else {
            self.random.i32(1..64)
        };
        Expr::leaf(Type::Int, count.to_string())
    }

    /// A condition that is false while the program warms up.
    pub(super) fn rare_condition(&mut self) -> Expr {
        let round = self.random.u32(ROUNDS / 3..ROUNDS);
        let source = match self.random.u8(..4) {
            0 => format!("round > {}", round.max(ROUNDS * 2 / 3)),
            1 => format!("round == {round}"),
            2 => format!("round % {} == {}", round / 2 + 1, round / 2),
            _ => format!("round > {round} && round % 3 == 0"),
        };
        Expr::leaf(Type::Boolean, source)
    }

    /// A primitive value that depends only on the round.
    pub(super) fn varying(&mut self, ty: Type) -> Expr {
        if ty == Type::Boolean {
            return if self.percent(40) { self.rare_condition() } else { Expr::leaf(ty, "round % 3 == 1") };
        }
        match self.random.u8(..10) {
            0..6 => {
                let count = self.pick(&[3, 5, 7, 8, 11]);
                let values: Vec<_> = (0..count).map(|_| self.literal(ty)).collect();
                Expr::new(ty, format!("(new {ty}[] {{{}}})[round % {count}]", vec!["@"; count].join(", ")), values)
            }
            6 | 7 => {
                Expr::leaf(Type::Int, format!("round % {} - {}", self.random.u8(5..40), self.random.u8(..9))).cast(ty)
            }
            _ => Expr::leaf(Type::Long, format!("round * {}L >> round", self.random.i64(..))).cast(ty),
        }
    }
}
