//! `Math`, the bit operations of the box classes, and index checks.

use super::{Candidate, Expansion, Kind};
use crate::edit::Test;
use crate::ir::{BinaryOp, Condition, Conversion, Definition, NodeId, Op, Repr, UnaryOp};
use crate::types::Type;

#[derive(Copy, Clone)]
pub(super) enum Operation {
    Unary(UnaryOp),
    Binary(BinaryOp),
    RotateRight,
    IntegerAbs,
    /// The first argument if the condition holds between the two, else the second.
    Choose(Condition),
    Bits(Repr),
    FromFloat16,
    ToFloat16,
    /// Traps on overflow. The right operand is this constant, or else the second argument.
    Exact(BinaryOp, Option<i64>),
    NegateExact,
    UnsignedDivision {
        wants_remainder: bool,
    },
    FusedMultiplyAdd,
    CheckIndex,
}

/// `min` or `max`. For integers it is a choice, which the first argument wins if `first_wins` holds between the two.
pub(super) fn extreme(candidate: &Candidate, op: BinaryOp, first_wins: Condition) -> Option<Kind> {
    Some(if candidate.result().is_integer() { Operation::Choose(first_wins) } else { Operation::Binary(op) }.into())
}

impl Expansion<'_, '_, '_> {
    pub(super) fn number(&mut self, operation: Operation) -> Option<()> {
        let (first, last) = (self.argument(0), self.argument(self.call.arguments.len() - 1));
        let builder = &mut *self.builder;
        let result = match operation {
            Operation::Unary(op) => builder.unary(op, first),
            Operation::Binary(op) => builder.binary(op, first, last),
            Operation::RotateRight => {
                let count = builder.unary(UnaryOp::Negate, last);
                builder.binary(BinaryOp::RotateLeft, first, count)
            }
            Operation::IntegerAbs => {
                let repr = builder.repr(first);
                let (zero, negated) = (builder.zero(repr), builder.unary(UnaryOp::Negate, first));
                builder.select(Condition::Less, [first, zero], [negated, first])
            }
            Operation::Choose(condition) => builder.select(condition, [first, last], [first, last]),
            Operation::Bits(repr) => builder.convert(Conversion::Bits, first, repr),
            Operation::FromFloat16 => builder.convert(Conversion::FromFloat16, first, Repr::Float),
            Operation::ToFloat16 => {
                let bits = builder.convert(Conversion::ToFloat16, first, Repr::Int);
                builder.convert(Conversion::ToShort, bits, Repr::Int)
            }
            Operation::Exact(op, constant) => {
                let repr = builder.repr(first);
                let right = constant.map_or(last, |constant| builder.integer(repr, constant));
                self.exact(op, first, right)?
            }
            Operation::NegateExact => {
                let repr = builder.repr(first);
                let zero = builder.zero(repr);
                self.exact(BinaryOp::Subtract, zero, first)?
            }
            Operation::FusedMultiplyAdd => {
                let repr = builder.repr(first);
                builder.make(Definition::new(Op::FusedMultiplyAdd, repr, &self.call.arguments))
            }
            Operation::UnsignedDivision { wants_remainder } => {
                let is_divisor = builder.compare_with(Condition::NotEqual, last, 0);
                self.expect(is_divisor)?;
                let builder = &mut *self.builder;
                let division =
                    Definition::new(Op::Binary(BinaryOp::UnsignedDivide), builder.repr(first), &[first, last]);
                let division = division.after(builder.place);
                let quotient = builder.make(division);
                if wants_remainder { builder.remainder_from(quotient, first, last) } else { quotient }
            }
            Operation::CheckIndex => self.check_index(first, self.argument(1))?,
        };
        self.give(Some(result))
    }

    fn exact(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> Option<NodeId> {
        let builder = &mut *self.builder;
        let result = builder.binary(op, left, right);
        let fits = if op != BinaryOp::Multiply {
            // A sum overflows if its sign differs from that of both addends, and a minuend is such a sum turned around.
            let (pivot, others) = if op == BinaryOp::Add { (result, [left, right]) } else { (left, [right, result]) };
            let [first, second] = others.map(|other| builder.binary(BinaryOp::Xor, pivot, other));
            let both = builder.binary(BinaryOp::And, first, second);
            builder.compare_with(Condition::GreaterOrEqual, both, 0)
        } else if builder.repr(left) == Repr::Long {
            let high = builder.binary(BinaryOp::MultiplyHigh, left, right);
            Test::Compare(Condition::Equal, high, builder.binary_by(BinaryOp::ShiftRight, result, 63))
        } else {
            let [left, right, result] =
                [left, right, result].map(|it| builder.convert(Conversion::Numeric, it, Repr::Long));
            Test::Compare(Condition::Equal, builder.binary(BinaryOp::Multiply, left, right), result)
        };
        self.expect(fits)?;
        Some(result)
    }

    fn check_index(&mut self, index: NodeId, length: NodeId) -> Option<NodeId> {
        let is_length = self.builder.compare_with(Condition::GreaterOrEqual, length, 0);
        self.expect(is_length)?;
        self.expect(Test::Compare(Condition::Below, index, length))?;
        let range = Type::range(0, self.builder.integers(length).max().max(0) - 1);
        Some(self.builder.cast(index, range))
    }
}
