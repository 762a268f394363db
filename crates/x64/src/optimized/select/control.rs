//! Comparisons and what uses them: branches, conditional moves and switches.

use super::Selector;
use super::memory::storage_width;
use crate::optimized::machine::{Class, Comparison, Flag, Instruction, KeyRange, Outcome, Source, Test, Width};
use longship_compiler::ir::{BinaryOp, Condition, NodeId, Op, Storage, SwitchId};

impl Selector<'_> {
    pub(super) fn jump(&mut self) {
        let successor = &self.scheduled.blocks[self.scheduled.blocks[self.block].successors[0].index()];
        let edge = successor.predecessors.iter().position(|predecessor| predecessor.index() == self.block);
        let edge = edge.expect("a block precedes its successor");
        let arguments = successor.phis.iter().map(|&phi| self.zero_extended(self.graph.operands(phi)[edge])).collect();
        self.push(Instruction::Jump { arguments });
    }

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
                (Source::Register(self.value(self.graph.operands(left)[0])), Source::Immediate(0))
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

    pub(super) fn switch(&mut self, node: NodeId, table: SwitchId) {
        let successors = &self.scheduled.blocks[self.block].successors;
        if successors.len() == 1 {
            return self.jump();
        }
        let mut ranges = key_ranges(&self.graph.switch_table(table).cases);
        let mut shares = vec![0.0; successors.len()];
        ranges.iter().for_each(|range| shares[range.successor as usize] += 1.0);
        for range in &mut ranges {
            let successor = range.successor as usize;
            range.frequency = self.scheduled.blocks[successors[successor].index()].frequency / shares[successor];
        }
        let key = self.value(self.graph.operands(node)[0]);
        let scratch = (ranges.len() >= KeyRange::MIN_FOR_TABLE)
            .then(|| [(); 2].map(|()| self.function.new_value(Class::Integer)));
        self.push(Instruction::Switch { key, ranges, scratch });
    }
}

/// Covers all keys with as few ranges as possible.
fn key_ranges(cases: &[(i32, u32)]) -> Vec<KeyRange> {
    let mut ranges = vec![KeyRange { low: i32::MIN, successor: 0, frequency: 0.0 }];
    let mut start = |low, successor| {
        ranges.pop_if(|last| last.low == low);
        if ranges.last().is_none_or(|last| last.successor != successor) {
            ranges.push(KeyRange { low, successor, frequency: 0.0 });
        }
    };
    for &(key, successor) in cases {
        start(key, successor);
        if key < i32::MAX {
            start(key + 1, 0);
        }
    }
    ranges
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
