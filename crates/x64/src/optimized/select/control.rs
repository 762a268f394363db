//! Comparisons and what uses them: branches and conditional moves.

use super::Selector;
use crate::optimized::machine::{Comparison, Flag, Instruction, Outcome, Source, Test, Width};
use longship_codegen::optimized::select::storage_width;
use longship_compiler::ir::{BinaryOp, Condition, NodeId, Op, Storage};

impl Selector<'_> {
    pub(super) fn branch(&mut self, node: NodeId, condition: Condition) {
        let [left, right] = self.operands(node);
        let test = self.test(condition, left, right);
        self.push(Instruction::Branch(test));
    }

    pub(super) fn conditional_move(&mut self, node: NodeId, condition: Condition) {
        let [left, right, if_true, if_false] = self.operands(node);
        let (width, result) = (self.width(node), self.result(node));
        let overwrites_true = self.commuted([if_false, if_true])[0] == if_true;
        let test = self.test(condition, left, right);
        let negated = Test { outcome: test.outcome.negated(), ..test };
        let (test, if_true, if_false) = match (test.outcome, self.immediate(if_true), self.immediate(if_false)) {
            (Outcome::Flag(_), Some(1), Some(0)) => return self.push(Instruction::Set { result, test }),
            (Outcome::Flag(_), Some(0), Some(1)) => return self.push(Instruction::Set { result, test: negated }),
            (Outcome::Flag(_), ..) if overwrites_true => (negated, if_false, if_true),
            (Outcome::FloatEqual, ..) => (negated, if_false, if_true),
            _ => (test, if_true, if_false),
        };
        // Two moves read `if_true` for `FloatNotEqual`, and a load must happen only once.
        let (if_true, if_false) = (Source::Anywhere(self.value(if_true)), self.value(if_false));
        self.push(Instruction::Select { width, result, test, if_true, if_false });
    }

    fn test(&mut self, condition: Condition, left: NodeId, right: NodeId) -> Test {
        if condition.is_float() {
            return self.float_test(condition, left, right);
        }
        let is_memory = |node| matches!(self.graph.op(node), Op::Constant(_)) || self.is_foldable_load(node);
        let (condition, left, right) = if is_memory(left) && !is_memory(right) {
            (condition.swapped(), right, left)
        } else {
            (condition, left, right)
        };
        let (mut comparison, mut width) = (Comparison::Integer, self.width(left));
        let is_equality = matches!(condition, Condition::Equal | Condition::NotEqual);

        let (left, right) = if let Some(immediate) = self.immediate(right) {
            if let Some([bits, mask]) = self.foldable_binary(left, BinaryOp::And).filter(|_| immediate == 0) {
                comparison = Comparison::Bits;
                match self.register_or_immediate(mask) {
                    mask if self.is_foldable_load(bits) => (Source::Memory(self.address(bits)), mask),
                    mask => (Source::Register(self.value(bits)), mask),
                }
            } else if let Some(storage) = self.movable_load(left)
                && (self.is_foldable_load(left) || is_equality && can_hold(storage, immediate))
            {
                width = storage_width(storage);
                (Source::Memory(self.address(left)), Source::Immediate(immediate))
            } else if self.facts.stays_compressed(left) {
                (Source::Register(self.selection.value(self.selection.graph.operands(left)[0])), Source::Immediate(0))
            } else {
                (Source::Register(self.value(left)), Source::Immediate(immediate))
            }
        } else if let Some(metadata) = self.metadata(right) {
            if is_equality && self.movable_load(left) == Some(Storage::U32) {
                width = Width::W32;
                (Source::Memory(self.address(left)), metadata)
            } else {
                (Source::Register(self.value(left)), metadata)
            }
        } else {
            (Source::Register(self.value(left)), self.register_or_memory(right))
        };
        Test { comparison, width, left, right, outcome: Outcome::Flag(Flag::for_integers(condition)) }
    }

    /// NaN sets the flags as "below" and "equal" at once, so every ordering is asked as "above".
    fn float_test(&mut self, condition: Condition, left: NodeId, right: NodeId) -> Test {
        let outcome = match condition {
            Condition::FloatEqual => Outcome::FloatEqual,
            Condition::FloatNotEqual => Outcome::FloatNotEqual,
            Condition::FloatGreater => Outcome::Flag(Flag::Above),
            Condition::FloatGreaterOrEqual => Outcome::Flag(Flag::AboveOrEqual),
            Condition::FloatNotGreater => Outcome::Flag(Flag::BelowOrEqual),
            Condition::FloatNotGreaterOrEqual => Outcome::Flag(Flag::Below),
            _ => return self.float_test(condition.swapped(), right, left),
        };
        // A number differs from itself exactly if it is NaN.
        let is_reflexive = left == right;
        let outcome = match outcome {
            Outcome::FloatEqual if is_reflexive => Outcome::Flag(Flag::NoParity),
            Outcome::FloatNotEqual if is_reflexive => Outcome::Flag(Flag::Parity),
            _ => outcome,
        };
        let (width, left, right) =
            (self.width(left), Source::Register(self.value(left)), self.register_or_memory(right));
        Test { comparison: Comparison::Float, width, left, right, outcome }
    }
}

/// Whether an extending load can give this value.
fn can_hold(storage: Storage, value: i32) -> bool {
    let is_signed = matches!(storage, Storage::I8 | Storage::I16);
    match storage_width(storage) {
        Width::W8 if is_signed => i8::try_from(value).is_ok(),
        Width::W8 => u8::try_from(value).is_ok(),
        // A 16-bit immediate would stall the decoder.
        Width::W16 => i8::try_from(value).is_ok() && (is_signed || value >= 0),
        Width::W32 | Width::W64 => value >= 0,
    }
}
