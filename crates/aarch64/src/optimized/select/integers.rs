//! Integer arithmetic.

use super::Selector;
use crate::encoder::integer::{Arithmetic, INVERTED, Shift};
use crate::encoder::{float, integer, vector};
use crate::optimized::machine::{UNUSED, ZERO};
use longship_codegen::Width;
use longship_codegen::Width::{W8, W16, W32};
use longship_codegen::machine::{Class, Read, Value};
use longship_compiler::ir::{BinaryOp, Conversion, NodeId, Op, Repr, UnaryOp};

impl Selector<'_> {
    pub(super) fn integer_unary(&mut self, node: NodeId, op: UnaryOp) {
        let [input] = self.operands(node);
        let (width, input) = (self.width(input), self.value(input));
        match op {
            UnaryOp::Negate => self.define(node, Arithmetic::Subtract.registers(width), &[ZERO, input]),
            UnaryOp::ReverseBytes => self.define(node, integer::reverse_bytes(width), &[input]),
            UnaryOp::LeadingZeros => self.define(node, integer::CLZ | integer::wide(width), &[input]),
            UnaryOp::TrailingZeros => {
                let reversed = self.temporary(Class::Integer, integer::RBIT | integer::wide(width), &[input]);
                self.define(node, integer::CLZ | integer::wide(width), &[reversed]);
            }
            UnaryOp::BitCount => {
                let steps = [float::from_general(width), vector::CNT_8, vector::ADDV_8];
                let count = steps.into_iter().fold(input, |value, step| self.temporary(Class::Float, step, &[value]));
                self.define(node, float::to_general(W32), &[count]);
            }
            _ => unreachable!("{op:?} is no integer operation"),
        }
    }

    pub(super) fn integer_binary(&mut self, node: NodeId, op: BinaryOp) {
        let (width, [left, right]) = (self.width(node), self.operands(node));
        let wide = integer::wide(width);
        match op {
            BinaryOp::Add
                if let Some(([a, b], addend)) =
                    self.product(left).zip(Some(right)).or(self.product(right).zip(Some(left)))
                    && self.graph.integer_constant(addend).is_none() =>
            {
                self.define_from(node, integer::MADD | wide, &[a, b, addend])
            }
            BinaryOp::Subtract if let Some([a, b]) = self.product(right) => {
                self.define_from(node, integer::MSUB | wide, &[a, b, left])
            }
            BinaryOp::And if let Some((input, first, count)) = self.bit_field(width, left, right) => {
                self.define_from(node, integer::extract(false, width, first, count), &[input])
            }
            BinaryOp::And if self.graph.integer_constant(right) == Some(0xffff_ffff) => {
                self.extend(node, Read::Unsigned(W32), left)
            }
            BinaryOp::And if self.immediate(right) == Some(0xff) => self.extend(node, Read::Unsigned(W8), left),
            BinaryOp::And if self.immediate(right) == Some(0xffff) => self.extend(node, Read::Unsigned(W16), left),
            BinaryOp::Xor if self.immediate(right) == Some(-1) => {
                let input = self.value(left);
                self.define(node, Arithmetic::Or.registers(width) | INVERTED, &[ZERO, input]);
            }
            BinaryOp::Add => self.define_arithmetic(node, Arithmetic::Add),
            BinaryOp::Subtract => self.define_arithmetic(node, Arithmetic::Subtract),
            BinaryOp::And => self.define_arithmetic(node, Arithmetic::And),
            BinaryOp::Or => self.define_arithmetic(node, Arithmetic::Or),
            BinaryOp::Xor => self.define_arithmetic(node, Arithmetic::Xor),
            BinaryOp::Multiply if let Some(count) = self.shift_that_adds_up_to(right) => {
                self.define_from(node, Arithmetic::Add.shifted(width, Shift::Left, count), &[left, left])
            }
            BinaryOp::Multiply if let Some(factors) = self.narrow_factors(left, right) => {
                self.define_from(node, integer::SMULL, &factors)
            }
            BinaryOp::Multiply => self.of_operands(node, integer::MUL | wide),
            BinaryOp::MultiplyHigh => self.of_operands(node, integer::SMULH),
            BinaryOp::UnsignedMultiplyHigh => self.of_operands(node, integer::UMULH),
            BinaryOp::Divide => self.of_operands(node, integer::SDIV | wide),
            BinaryOp::UnsignedDivide => self.of_operands(node, integer::UDIV | wide),
            BinaryOp::Remainder => {
                let [dividend, divisor] = [left, right].map(|operand| self.value(operand));
                let quotient = self.temporary(Class::Integer, integer::SDIV | wide, &[dividend, divisor]);
                self.define(node, integer::MSUB | wide, &[quotient, divisor, dividend]);
            }
            _ if op.is_shift() => self.shift(node, op),
            _ => unreachable!("{op:?} is no integer operation of this processor"),
        }
    }

    /// The count for a factor that is one more than a power of two.
    fn shift_that_adds_up_to(&self, factor: NodeId) -> Option<u32> {
        self.immediate(factor).filter(|&factor| factor > 2 && (factor - 1).count_ones() == 1).map(i32::ilog2)
    }

    /// The factors of a foldable product that takes a multiplication.
    fn product(&self, node: NodeId) -> Option<[NodeId; 2]> {
        self.foldable_binary(node, BinaryOp::Multiply)
            .filter(|&[_, factor]| self.shift_that_adds_up_to(factor).is_none())
    }

    /// The nodes whose low halves give the same product, if an `int` is widened for it.
    fn narrow_factors(&self, left: NodeId, right: NodeId) -> Option<[NodeId; 2]> {
        let widened = |node| match (self.graph.op(node), self.graph.operands(node)) {
            (Op::Convert(Conversion::Numeric), &[input]) if self.graph.repr(input) == Repr::Int => Some(input),
            _ => None,
        };
        Some([widened(left)?, widened(right).or(self.immediate(right).map(|_| right))?])
    }

    /// For `input >> first & mask`: the input, the first bit and their count.
    fn bit_field(&self, width: Width, shifted: NodeId, mask: NodeId) -> Option<(NodeId, u32, u32)> {
        let (input, shift, first) = self.shifted(shifted)?;
        let mask = self.graph.integer_constant(mask).filter(|&mask| mask > 0 && mask & mask.wrapping_add(1) == 0)?;
        let fits = first + mask.count_ones() <= width.bits().into();
        (fits && matches!(shift, Shift::Right | Shift::UnsignedRight)).then_some((input, first, mask.count_ones()))
    }

    /// The operand, the kind and the count of a foldable shift by a constant.
    pub(super) fn shifted(&self, node: NodeId) -> Option<(NodeId, Shift, u32)> {
        let Op::Binary(op) = self.graph.op(node) else { return None };
        let [input, count] = self.foldable_binary(node, op).filter(|_| op.is_shift())?;
        let (shift, count) = constant_shift(op, self.width(node), self.immediate(count)?);
        Some((input, shift, count))
    }

    fn shift(&mut self, node: NodeId, op: BinaryOp) {
        let (width, [input, count]) = (self.width(node), self.operands(node));
        let input = self.value(input);
        if let Some(count) = self.immediate(count) {
            let (shift, count) = constant_shift(op, width, count);
            return self.define(
                node,
                shift.by(width, count),
                &[input, if shift == Shift::RotateRight { input } else { UNUSED }],
            );
        }
        let (shift, mut count) = (constant_shift(op, width, 0).0, self.value(count));
        if shift == Shift::RotateRight {
            count = self.temporary(Class::Integer, Arithmetic::Subtract.registers(W32), &[ZERO, count]);
        }
        self.define(node, shift.by_register(width), &[input, count]);
    }

    fn define_arithmetic(&mut self, node: NodeId, op: Arithmetic) {
        let (template, operands) = self.arithmetic(op, self.width(node), self.operands(node));
        self.define(node, template, &operands);
    }

    /// The template and the operands, with as much of the second folded in as can be.
    pub(super) fn arithmetic(&mut self, op: Arithmetic, width: Width, [left, right]: [NodeId; 2]) -> (u32, [Value; 2]) {
        let constant = self.graph.integer_constant(right).or(self.immediate(right).map(i64::from));
        if let Some(template) = constant.and_then(|value| op.immediate(width, value)) {
            return (template, [self.value(left), UNUSED]);
        }
        let commutes = !matches!(op, Arithmetic::Subtract | Arithmetic::Compare);
        let (left, (template, right)) = match (self.folded(op, width, right), self.folded(op, width, left)) {
            (None, Some(folded)) if commutes => (right, folded),
            (folded, _) => (left, folded.unwrap_or((op.registers(width), right))),
        };
        (template, [self.value(left), self.value(right)])
    }

    /// A template that does the node's work on its second operand, and that operand.
    fn folded(&self, op: Arithmetic, width: Width, node: NodeId) -> Option<(u32, NodeId)> {
        if let Some((input, shift, count)) = self.shifted(node) {
            return (op.is_logical() || shift != Shift::RotateRight).then(|| (op.shifted(width, shift, count), input));
        }
        match (self.graph.op(node), self.graph.operands(node)) {
            _ if !self.is_foldable(node) => None,
            (Op::Binary(BinaryOp::Xor), &[input, ones]) if op.is_logical() && self.immediate(ones) == Some(-1) => {
                Some((op.registers(width) | INVERTED, input))
            }
            (Op::Convert(Conversion::Numeric), &[input]) if !op.is_logical() && self.graph.repr(input) == Repr::Int => {
                Some((op.sign_extended(), input))
            }
            _ => None,
        }
    }
}

/// The processor rotates only to the right.
fn constant_shift(op: BinaryOp, width: Width, count: i32) -> (Shift, u32) {
    let (shift, count) = match op {
        BinaryOp::ShiftLeft => (Shift::Left, count),
        BinaryOp::ShiftRight => (Shift::Right, count),
        BinaryOp::UnsignedShiftRight => (Shift::UnsignedRight, count),
        _ => (Shift::RotateRight, count.wrapping_neg()),
    };
    (shift, count as u32 % u32::from(width.bits()))
}
