//! Work that the optimizer computes in another way, or leaves out.

use super::Generator;
use crate::program::{Block, Catch, Expr, Jump, Statement, Type};

/// Each is in terms of `x`, `y` and `z`.
const IDENTITIES: [&str; 14] = [
    "(x - y) + (y - z)",
    "(x + y) - (z + x)",
    "x - (x - y)",
    "x - (y + x)",
    "(x - y) - x",
    "-(x - y) - -z",
    "-x * -y",
    "9 - (x + 4) + 20",
    "~x + 7",
    "((x | y) & x) + (z & y | z) + (x & y & y)",
    "(x << 5 >>> 5) + (y >> 3 << 3) + (z >>> 9 << 9)",
    "(x << 24 >> 24) + (y << 16 >> 16)",
    "Long.compareUnsigned(x, y) + Integer.compareUnsigned((int) z, -77)",
    "new short[(int) x % 9].length",
];

impl Generator {
    pub(super) fn identity(&mut self) -> Option<Block> {
        let (ty, identity) = (self.pick(&[Type::Int, Type::Long]), self.pick(&IDENTITIES));
        let (mut block, variables): (Block, Vec<_>) =
            (0..3).map(|_| self.leaf(ty)).collect::<Vec<_>>().into_iter().map(|it| self.declare(it)).unzip();
        let operands: Vec<_> =
            identity.chars().filter_map(|letter| "xyz".find(letter)).map(|it| variables[it].clone()).collect();
        let pattern = format!("({ty}) ({})", identity.replace(['x', 'y', 'z'], "@"));
        block.push(Statement::Observe(Expr::new(ty, pattern, operands)));
        Some(block)
    }

    /// A switch among constants that are evenly spaced, close together or neither.
    pub(super) fn case_values(&mut self) -> Option<Block> {
        let (ty, first_key) = (self.pick(&[Type::Int, Type::Long]), self.pick(&[0, 1, -3, i32::MAX - 8, i32::MIN]));
        let bits = if ty == Type::Int { 32 } else { 64 };
        let (start, step, spread) = (self.integer(bits), self.integer(bits), self.pick(&[0, 0, 4, 200, 1 << 20]));
        let mut cases = String::new();
        for number in 0..self.random.i32(3..8) {
            let distance = if spread == 0 { step.wrapping_mul(number.into()) } else { self.random.i64(0..spread) };
            cases += &format!("case {} -> ({ty}) {}L; ", first_key + number, start.wrapping_add(distance));
        }
        let pattern = format!("(switch ((@ & 7) + {first_key}) {{ {cases}default -> @; }})");
        Some(vec![Statement::Observe(Expr::new(ty, pattern, [self.value(Type::Int), self.leaf(ty)]))])
    }

    pub(super) fn caught_at_once(&mut self) -> Option<Block> {
        const CLASS: &str = "IllegalStateException";
        self.try_spend(super::statements::THROW_COST)?;
        let body = vec![Statement::JumpIf(self.value(Type::Boolean), Jump::Throw(CLASS))];
        let catch = Catch { class: CLASS, name: self.name("e"), body: vec![Statement::Observe(self.value(Type::Int))] };
        Some(vec![Statement::Try { body, catches: vec![catch], finally: Vec::new() }])
    }
}
