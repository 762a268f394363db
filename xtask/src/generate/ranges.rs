//! Tests at the very edge of what an integer expression can be. Only there does a range that is off by one show.

use super::Generator;
use super::expressions::Request;
use super::operators::COMPARISONS;
use crate::program::{Expr, Type};

/// An expression whose values are few, so that inputs often reach `least` and `most`. The bounds only aim the test:
/// the program is sound even where they are loose.
struct Bounded {
    value: Expr,
    least: i64,
    most: i64,
}

/// A pattern, and what it computes.
type Operation = (&'static str, fn(i64, i64) -> i64);

impl Generator {
    pub(super) fn edge_test(&mut self, (ty, _): Request) -> Option<Expr> {
        (ty == Type::Boolean).then_some(())?;
        let (tested, steps) = (self.pick(&[Type::Int, Type::Int, Type::Long]), self.pick(&[0, 0, 1, 1, 2]));
        let Bounded { value, least, most } = self.bounded(tested, steps);
        let edge = self.pick(&[least, least, least + 1, most - 1, most, most]);
        Some(Expr::new(ty, format!("@ {} {edge}", self.pick(COMPARISONS)), [value]))
    }

    fn bounded(&mut self, ty: Type, steps: u32) -> Bounded {
        self.spend(3);
        if steps == 0 {
            return self.narrowed(ty);
        }
        let left = self.bounded(ty, steps - 1);
        let operations: [Operation; 10] = [
            ("@ + @", |a, b| a + b),
            ("@ - @", |a, b| a - b),
            ("@ * @", |a, b| a * b),
            ("@ / (@ | 1)", |a, b| a / (b | 1)),
            ("@ % (@ | 1)", |a, b| a % (b | 1)),
            ("@ & @", |a, b| a & b),
            ("@ | @", |a, b| a | b),
            ("@ ^ @", |a, b| a ^ b),
            ("@ << (@ & 3)", |a, b| a << (b & 3)),
            ("@ >> (@ & 3)", |a, b| a >> (b & 3)),
        ];
        let (pattern, apply) = self.pick(&operations);
        let constant = self.random.i64(-5..=5);
        let right = match self.percent(50) {
            true => self.narrowed(ty),
            false => Bounded { value: Expr::leaf(Type::Int, constant.to_string()), least: constant, most: constant },
        };
        let results = (left.least..=left.most).flat_map(|a| (right.least..=right.most).map(move |b| apply(a, b)));
        let (least, most) = results.fold((i64::MAX, i64::MIN), |(least, most), it| (least.min(it), most.max(it)));
        Bounded { value: Expr::new(ty, pattern, [left.value, right.value]), least, most }
    }

    /// Any value, squeezed into a few.
    fn narrowed(&mut self, ty: Type) -> Bounded {
        let (bits, class) = if ty == Type::Long { (64, "Long") } else { (32, "Integer") };
        let (small, kept) = (self.random.i64(2..=7), self.random.i64(1..=3));
        let (pattern, least, most) = match self.random.u8(..10) {
            0 | 1 => (format!("@ & {small}"), 0, small),
            2 => (format!("@ | -{small}"), -small, -1),
            3 | 4 => (format!("@ % {}", self.pick(&[small, small, -small])), 1 - small, small - 1),
            5 => (format!("@ >>> {}", bits - kept), 0, (1 << kept) - 1),
            6 => (format!("@ >> {}", bits - kept), -(1 << (kept - 1)), (1 << (kept - 1)) - 1),
            7 => (format!("Math.max(Math.min(@, {small}), -{kept})"), -kept, small),
            8 => (format!("({ty}) (byte) @ / 32"), -4, 3),
            _ => {
                let count = self.pick(&["bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros"]);
                (format!("({ty}) {class}.{count}(@)"), 0, bits)
            }
        };
        Bounded { value: Expr::new(ty, pattern, [self.leaf(ty)]), least, most }
    }
}
