//! Tests, branches and conditional moves.

use super::Emitter;
use crate::encoder::Operand;
use crate::optimized::machine::{ArithmeticOp, Comparison, Flag, Outcome, RSP, Source, Test, Width};
use longship_codegen::optimized::emit::Emit;

impl Emitter {
    pub(super) fn move_stack_pointer(&mut self, op: ArithmeticOp) {
        if self.emission.frame_size != 0 {
            self.arithmetic(op, Width::W64, Operand::Register(RSP), Source::Immediate(self.emission.frame_size as i32));
        }
    }

    pub(super) fn set_flags(&mut self, Test { comparison, width, left, right, .. }: Test) {
        let left = self.operand(left);
        match (comparison, left, right) {
            (Comparison::Integer, Operand::Register(register), Source::Immediate(0)) => {
                self.assembler.test(width, register, register);
            }
            (Comparison::Integer, ..) => self.arithmetic(ArithmeticOp::Compare, width, left, right),
            (Comparison::Bits, _, Source::Immediate(mask)) => {
                // With the byte's sign bit clear, the narrow form sets the same flags.
                self.assembler.test(if (0..0x80).contains(&mask) { Width::W8 } else { width }, left, mask);
            }
            (Comparison::Bits, _, Source::Register(mask)) => self.assembler.test(width, left, mask.register()),
            (Comparison::Float, Operand::Register(left), _) => {
                let right = self.operand(right);
                self.compare_floats(width, left, right);
            }
            _ => unreachable!("no instruction compares {left:?} with {right:?}"),
        }
    }

    pub(super) fn branch(&mut self, test: Test) {
        self.set_flags(test);
        let (is_negated, taken, otherwise) = self.branch_targets();
        let outcome = if is_negated { test.outcome.negated() } else { test.outcome };
        match outcome {
            Outcome::Flag(flag) => self.assembler.jump_if(flag, taken),
            Outcome::FloatEqual => {
                self.assembler.jump_if(Flag::Parity, otherwise);
                self.assembler.jump_if(Flag::Equal, taken);
            }
            Outcome::FloatNotEqual => {
                self.assembler.jump_if(Flag::NotEqual, taken);
                self.assembler.jump_if(Flag::Parity, taken);
            }
        }
        self.go_to(otherwise);
    }

    pub(super) fn set(&mut self, result: u8, test: Test) {
        let Outcome::Flag(flag) = test.outcome else { unreachable!("`setcc` reads one condition") };
        self.load_immediate(result, 0);
        self.set_flags(test);
        self.assembler.set(flag, result);
    }

    pub(super) fn conditional_move(&mut self, width: Width, result: u8, test: Test, if_true: Source) {
        self.set_flags(test);
        let if_true = self.operand(if_true);
        let mut move_if = |flag: Flag| self.assembler.cmov(flag, width, result, if_true);
        match test.outcome {
            Outcome::Flag(flag) => move_if(flag),
            Outcome::FloatNotEqual => [Flag::NotEqual, Flag::Parity].into_iter().for_each(move_if),
            Outcome::FloatEqual => unreachable!("selection exchanges the arms"),
        }
    }
}
