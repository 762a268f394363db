//! Integer arithmetic.

use super::Emitter;
use crate::encoder::{Memory, Operand};
use crate::optimized::machine::{ArithmeticOp, BitsOp, Flag, RAX, RDX, ShiftOp, Source, UnaryOp, Value, Width};
use longship_codegen::optimized::emit::{Emit, LabelAssembler};

impl Emitter {
    /// `target = target op source`.
    pub(super) fn arithmetic(&mut self, op: ArithmeticOp, width: Width, target: Operand, source: Source) {
        self.with_input(source, |assembler, source| assembler.arithmetic(op, width, target, source));
    }

    /// `lea`, or `add` if the allocator has put the result over an input: more execution ports can do that.
    pub(super) fn sum(&mut self, width: Width, result: u8, address: Operand) {
        match address {
            Operand::Memory(Memory { base: Some(base), index: None, displacement, .. }) if base == result => {
                self.assembler.add(width, result, displacement);
            }
            Operand::Memory(Memory { base: Some(base), index: Some(index), shift: 0, displacement: 0 })
                if base == result || index == result =>
            {
                let other = if base == result { index } else { base };
                self.assembler.add(width, result, other);
            }
            _ => self.assembler.lea(width, result, address),
        }
    }

    pub(super) fn multiply(&mut self, width: Width, result: Value, right: Source) {
        let right = self.operand(right);
        self.assembler.imul(width, result.register(), right);
    }

    pub(super) fn multiply_by_immediate(&mut self, width: Width, result: Value, left: Source, right: i32) {
        let left = self.operand(left);
        self.assembler.imul_immediate(width, result.register(), left, right);
    }

    pub(super) fn multiply_high(&mut self, is_signed: bool, right: Source) {
        let right = self.operand(right);
        if is_signed { self.assembler.imul_wide(Width::W64, right) } else { self.assembler.mul_wide(Width::W64, right) }
    }

    /// Leaves the quotient of `rax` in `rax` and the remainder in `rdx`.
    pub(super) fn divide(&mut self, width: Width, divisor: u8, may_overflow: bool) {
        let done = self.assembler.label();
        if may_overflow {
            // `idiv` faults on `MIN / -1`.
            let by_minus_one = self.out_of_line(move |emitter| {
                emitter.assembler.neg(width, RAX);
                emitter.load_immediate(RDX, 0);
                emitter.assembler.jump(done);
            });
            self.assembler.cmp(width, divisor, -1);
            self.assembler.jump_if(Flag::Equal, by_minus_one);
        }
        self.assembler.cdq(width);
        self.assembler.idiv(width, divisor);
        self.assembler.bind(done);
    }

    pub(super) fn divide_unsigned(&mut self, width: Width, divisor: u8) {
        self.load_immediate(RDX, 0);
        self.assembler.div(width, divisor);
    }

    pub(super) fn unary(&mut self, op: UnaryOp, width: Width, register: u8) {
        match op {
            UnaryOp::Not => self.assembler.not(width, register),
            UnaryOp::Negate => self.assembler.neg(width, register),
            UnaryOp::ReverseBytes => self.assembler.bswap(width, register),
        }
    }

    pub(super) fn bits(&mut self, op: BitsOp, width: Width, result: u8, input: u8) {
        // Many Intel processors make the three counts wait for the old content of their destination.
        if result != input && matches!(op, BitsOp::Count | BitsOp::TrailingZeros | BitsOp::LeadingZeros) {
            self.load_immediate(result, 0);
        }
        match op {
            BitsOp::ClearLowest => self.assembler.blsr(width, result, input),
            BitsOp::IsolateLowest => self.assembler.blsi(width, result, input),
            BitsOp::Count => self.assembler.popcnt(width, result, input),
            BitsOp::TrailingZeros => self.assembler.tzcnt(width, result, input),
            BitsOp::LeadingZeros => self.assembler.lzcnt(width, result, input),
        }
    }

    pub(super) fn and_not(&mut self, width: Width, result: Value, inverted: Value, other: Source) {
        let other = self.operand(other);
        self.assembler.andn(width, result.register(), inverted.register(), other);
    }

    pub(super) fn gather_bits(&mut self, deposits: bool, width: Width, result: Value, input: Value, mask: Source) {
        let mask = self.operand(mask);
        if deposits {
            self.assembler.pdep(width, result.register(), input.register(), mask);
        } else {
            self.assembler.pext(width, result.register(), input.register(), mask);
        }
    }

    pub(super) fn shift_by_immediate(&mut self, op: ShiftOp, width: Width, result: u8, input: u8, count: u8) {
        if op == ShiftOp::RotateLeft && self.cpu.bmi2 {
            self.assembler.rorx(width, result, input, (width.bits() - count) % width.bits());
        } else {
            self.assembler.shift(op, width, result, count);
        }
    }

    pub(super) fn shift(&mut self, op: ShiftOp, width: Width, result: Value, input: Value, count: Value) {
        if self.cpu.bmi2 && op != ShiftOp::RotateLeft {
            self.assembler.shiftx(op, width, result.register(), input.register(), count.register());
        } else {
            self.assembler.shift_by_cl(op, width, result.register());
        }
    }
}
