//! Comparisons and what uses them: branches and conditional selects.

use super::Selector;
use crate::encoder::integer::Arithmetic;
use crate::encoder::vector;
use crate::encoder::{Flag, ZR, float, integer, with_registers};
use crate::optimized::VECTOR_BYTES;
use crate::optimized::machine::{Comparison, Instruction, Test, UNUSED, ZERO};
use longship_codegen::Width::W64;
use longship_codegen::machine::Class;
use longship_compiler::ir::{BinaryOp, Condition, NodeId};
use longship_compiler::ir::{Op, VectorOp};

impl Selector<'_> {
    pub(super) fn branch(&mut self, node: NodeId, condition: Condition) {
        let [left, right] = self.operands(node);
        let against_zero =
            (!condition.is_float() && self.immediate(right) == Some(0)).then(|| self.test_of_zero(condition, left));
        let test = against_zero.flatten().unwrap_or_else(|| Test::Flags(self.comparison(condition, left, right)));
        self.push(Instruction::Branch(test));
    }

    /// A branch that needs no comparison with zero before it.
    fn test_of_zero(&mut self, condition: Condition, node: NodeId) -> Option<Test> {
        let width = self.width(node);
        let is_negated = matches!(condition, Condition::NotEqual | Condition::Less);
        match (condition, self.foldable_binary(node, BinaryOp::And)) {
            // Whether any lane is set takes less than a bit for each.
            (Condition::Equal | Condition::NotEqual, None)
                if matches!(self.graph.op(node), Op::Vector(VectorOp::MaskBits, lanes) if lanes.bytes() == VECTOR_BYTES)
                    && self.is_foldable(node) =>
            {
                let [mask] = self.operands(node).map(|mask| self.value(mask));
                let halved = self.temporary(Class::Float, vector::UMAXP, &[mask, mask]);
                Some(Test::Zero {
                    width: W64,
                    value: self.temporary(Class::Integer, float::to_general(W64), &[halved]),
                    is_negated,
                })
            }
            (Condition::Equal | Condition::NotEqual, None) => {
                Some(Test::Zero { width, value: self.value(node), is_negated })
            }
            (Condition::Equal | Condition::NotEqual, Some([bits, mask])) => {
                let mask = self.graph.integer_constant(mask).filter(|mask| mask.count_ones() == 1)?;
                Some(Test::BitClear { bit: mask.trailing_zeros(), value: self.value(bits), is_negated })
            }
            (Condition::Less | Condition::GreaterOrEqual, _) => {
                Some(Test::BitClear { bit: u32::from(width.bits()) - 1, value: self.value(node), is_negated })
            }
            _ => None,
        }
    }

    fn comparison(&mut self, condition: Condition, left: NodeId, right: NodeId) -> Comparison {
        let (width, flag) = (self.width(left), Flag::of(condition));
        let is_against_zero = self.immediate(right) == Some(0);
        let (template, operands) = match condition {
            _ if condition.is_float() && is_against_zero => {
                (float::FCMP_WITH_ZERO | float::precision(width), [self.value(left), UNUSED])
            }
            _ if condition.is_float() => (float::FCMP | float::precision(width), [self.value(left), self.value(right)]),
            Condition::Equal | Condition::NotEqual
                if is_against_zero && let Some(masked) = self.foldable_binary(left, BinaryOp::And) =>
            {
                self.arithmetic(Arithmetic::Test, width, masked)
            }
            // Only the second operand can be shifted on the way, as a header is in the test of a class.
            Condition::Equal | Condition::NotEqual
                if self.graph.integer_constant(right).is_none() && self.shifted(left).is_some() =>
            {
                self.arithmetic(Arithmetic::Compare, width, [right, left])
            }
            _ => self.arithmetic(Arithmetic::Compare, width, [left, right]),
        };
        Comparison {
            template: if condition.is_float() { template } else { with_registers(template, &[ZR]) },
            operands,
            flag,
        }
    }

    pub(super) fn conditional_select(&mut self, node: NodeId, condition: Condition) {
        let [left, right, mut if_true, mut if_false] = self.operands(node);
        let (width, result, mut comparison) =
            (self.width(node), self.result(node), self.comparison(condition, left, right));
        // `csinc` adds one to its second operand.
        if self.incremented(if_true).is_some() {
            (if_true, if_false, comparison.flag) = (if_false, if_true, comparison.flag.negated());
        }
        let (template, if_false) = match self.incremented(if_false) {
            Some(base) => (integer::CSINC, base.map_or(ZERO, |base| self.value(base))),
            None => (integer::CSEL, self.value_or_zero(if_false)),
        };
        let operands = [self.value_or_zero(if_true), if_false];
        self.push(Instruction::Select { template: template | integer::wide(width), result, comparison, operands });
    }

    /// If the node is one more than another, or than zero.
    fn incremented(&self, node: NodeId) -> Option<Option<NodeId>> {
        match self.foldable_binary(node, BinaryOp::Add) {
            Some([base, addend]) => (self.immediate(addend) == Some(1)).then_some(Some(base)),
            None => (self.immediate(node) == Some(1)).then_some(None),
        }
    }
}
