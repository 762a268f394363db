//! Floating-point arithmetic and conversions.

use super::Selector;
use crate::optimized::machine::{FloatOp, FloatUnaryOp, Instruction, Source};
use longship_compiler::ir::{BinaryOp, Conversion, NodeId, UnaryOp};

impl Selector<'_> {
    pub(super) fn float_unary(&mut self, node: NodeId, op: UnaryOp) {
        let [input] = self.operands(node);
        let (width, result, input) = (self.width(node), self.result(node), self.value(input));
        let sign = 1 << (width.bits() - 1);
        let masked =
            |op, mask| Instruction::FloatArithmetic { op, width, result, left: input, right: Source::Pooled(mask) };
        let unary = |op| Instruction::FloatUnary { op, width, result, input };
        self.push(match op {
            UnaryOp::Negate => masked(FloatOp::Xor, sign),
            UnaryOp::Abs => masked(FloatOp::And, sign - 1),
            UnaryOp::SquareRoot => unary(FloatUnaryOp::SquareRoot),
            UnaryOp::Floor => unary(FloatUnaryOp::Floor),
            UnaryOp::Ceiling => unary(FloatUnaryOp::Ceiling),
            UnaryOp::RoundToEven => unary(FloatUnaryOp::RoundToEven),
            _ => unreachable!("{op:?} is no floating-point operation"),
        });
    }

    pub(super) fn float_binary(&mut self, node: NodeId, op: BinaryOp) {
        if matches!(op, BinaryOp::Min | BinaryOp::Max) {
            return self.scalar_extreme(node, op);
        }
        let operands = self.operands(node);
        let [left, right] = if op.is_commutative() { self.commuted(operands) } else { operands };
        let op = match op {
            BinaryOp::Add => FloatOp::Add,
            BinaryOp::Subtract => FloatOp::Subtract,
            BinaryOp::Multiply => FloatOp::Multiply,
            BinaryOp::Divide => FloatOp::Divide,
            _ => unreachable!("{op:?} is no floating-point operation"),
        };
        let (width, result) = (self.width(node), self.result(node));
        let (left, right) = (self.value(left), self.register_or_memory(right));
        self.push(Instruction::FloatArithmetic { op, width, result, left, right });
    }

    pub(super) fn fused_multiply_add(&mut self, node: NodeId) {
        let [left, right, addend] = self.operands(node);
        let (width, result, addend) = (self.width(node), self.result(node), self.value(addend));
        let (left, right) = (self.value(left), self.register_or_memory(right));
        self.push(Instruction::FusedMultiplyAdd { width, result, left, right, addend });
    }

    /// From or to floating point.
    pub(super) fn convert(&mut self, node: NodeId, conversion: Conversion) {
        let ([input], result) = (self.operands(node), self.result(node));
        match conversion {
            Conversion::Bits => {
                let (width, input) = (self.width(node), self.value(input));
                self.push(Instruction::Transfer { width, result, input });
            }
            Conversion::FromFloat16 => self.scalar_from_float16(node, input),
            Conversion::ToFloat16 => self.scalar_to_float16(result, input),
            _ => self.cast(node, input),
        }
    }

    fn cast(&mut self, node: NodeId, input: NodeId) {
        let (from, to, result) = (self.width(input), self.width(node), self.result(node));
        let instruction = if self.graph.repr(input).is_integer() {
            Instruction::IntegerToFloat { from, to, result, input: self.register_or_memory(input) }
        } else if self.graph.repr(node).is_integer() {
            Instruction::FloatToInteger { from, to, result, input: self.value(input) }
        } else {
            Instruction::FloatUnary { op: FloatUnaryOp::ChangeWidth, width: from, result, input: self.value(input) }
        };
        self.push(instruction);
    }
}
