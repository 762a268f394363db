//! Floating-point arithmetic and conversions.

use super::Selector;
use crate::encoder::float;
use longship_codegen::Width::W32;
use longship_codegen::machine::Class;
use longship_compiler::ir::{BinaryOp, Conversion, NodeId, UnaryOp};

impl Selector<'_> {
    pub(super) fn float_unary(&mut self, node: NodeId, op: UnaryOp) {
        let template = match op {
            UnaryOp::Negate => float::FNEG,
            UnaryOp::Abs => float::FABS,
            UnaryOp::SquareRoot => float::FSQRT,
            UnaryOp::Floor => float::FRINTM,
            UnaryOp::Ceiling => float::FRINTP,
            UnaryOp::RoundToEven => float::FRINTN,
            _ => unreachable!("{op:?} is no floating-point operation"),
        };
        self.of_operands(node, template | float::precision(self.width(node)));
    }

    pub(super) fn float_binary(&mut self, node: NodeId, op: BinaryOp) {
        let template = match op {
            BinaryOp::Add => float::FADD,
            BinaryOp::Subtract => float::FSUB,
            BinaryOp::Multiply => float::FMUL,
            BinaryOp::Divide => float::FDIV,
            BinaryOp::Min => float::FMIN,
            BinaryOp::Max => float::FMAX,
            _ => unreachable!("{op:?} is no floating-point operation"),
        };
        self.of_operands(node, template | float::precision(self.width(node)));
    }

    /// From or to floating point.
    pub(super) fn convert(&mut self, node: NodeId, conversion: Conversion) {
        let [input] = self.operands(node);
        let [from, to] = [input, node].map(|it| (self.graph.repr(it).is_float(), self.width(it)));
        let (first, last) = match (conversion, to) {
            (Conversion::Bits, (true, width)) => (None, float::from_general(width)),
            (Conversion::Bits, (false, width)) => (None, float::to_general(width)),
            (Conversion::FromFloat16, _) => (Some(float::from_general(W32)), float::FROM_HALF),
            (Conversion::ToFloat16, _) => (Some(float::TO_HALF), float::to_general(W32)),
            _ => (None, float::cast(from, to)),
        };
        let input = self.value(input);
        let input = first.map_or(input, |template| self.temporary(Class::Float, template, &[input]));
        self.define(node, last, &[input]);
    }
}
