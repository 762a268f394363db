//! Integer arithmetic.

use super::Emitter;
use crate::optimized::assembler::{Map, Memory, Operand, Prefix};
use crate::optimized::machine::{ArithmeticOp, BitsOp, Flag, RAX, RDX, ShiftOp, Source, UnaryOp, Value, Width};

impl Emitter<'_> {
    /// `target = target op source`.
    pub(super) fn arithmetic(&mut self, op: ArithmeticOp, width: Width, target: Operand, source: Source) {
        if let Source::Immediate(value) = source {
            if width != Width::W8 && i8::try_from(value).is_ok() {
                self.assembler.primary(width, 0x83, op as u8, target);
                self.assembler.immediate(Width::W8, value);
            } else {
                self.assembler.sized_with_digit(width, 0x81, op as u8, target);
                self.assembler.immediate(width, value);
            }
        } else {
            let source = self.operand(source);
            self.arithmetic_on_operands(op, width, target, source);
        }
    }

    pub(super) fn arithmetic_on_operands(&mut self, op: ArithmeticOp, width: Width, target: Operand, source: Operand) {
        let opcodes = (op as u8) << 3;
        match (target, source) {
            (Operand::Register(target), _) => self.assembler.sized(width, opcodes | 3, target, source),
            (_, Operand::Register(source)) => self.assembler.sized(width, opcodes | 1, source, target),
            _ => unreachable!("only one operand can be in memory"),
        }
    }

    /// `lea`, or `add` if the allocator has put the result over an input: more execution ports can do that.
    pub(super) fn sum(&mut self, width: Width, result: u8, address: Operand) {
        let target = Operand::Register(result);
        match address {
            Operand::Memory(Memory { base: Some(base), index: None, displacement, .. }) if base == result => {
                self.arithmetic(ArithmeticOp::Add, width, target, Source::Immediate(displacement));
            }
            Operand::Memory(Memory { base: Some(base), index: Some(index), shift: 0, displacement: 0 })
                if base == result || index == result =>
            {
                let other = if base == result { index } else { base };
                self.arithmetic_on_operands(ArithmeticOp::Add, width, target, Operand::Register(other));
            }
            _ => self.lea(width, result, address),
        }
    }

    pub(super) fn multiply(&mut self, width: Width, result: Value, right: Source) {
        let right = self.operand(right);
        self.assembler.secondary(width, 0xaf, result.register(), right);
    }

    pub(super) fn multiply_by_immediate(&mut self, width: Width, result: Value, left: Source, right: i32) {
        let (opcode, immediate) = if i8::try_from(right).is_ok() { (0x6b, Width::W8) } else { (0x69, Width::W32) };
        let left = self.operand(left);
        self.assembler.primary(width, opcode, result.register(), left);
        self.assembler.immediate(immediate, right);
    }

    pub(super) fn multiply_high(&mut self, is_signed: bool, right: Source) {
        let right = self.operand(right);
        self.assembler.primary(Width::W64, 0xf7, if is_signed { 5 } else { 4 }, right); // imul, mul
    }

    /// Leaves the quotient of `rax` in `rax` and the remainder in `rdx`.
    pub(super) fn divide(&mut self, width: Width, divisor: u8, may_overflow: bool) {
        let done = self.assembler.label();
        if may_overflow {
            // `idiv` faults on `MIN / -1`.
            let by_minus_one = self.out_of_line(move |emitter| {
                emitter.unary(UnaryOp::Negate, width, RAX);
                emitter.load_immediate(RDX, 0);
                emitter.assembler.jump(done);
            });
            self.arithmetic(ArithmeticOp::Compare, width, Operand::Register(divisor), Source::Immediate(-1));
            self.assembler.jump_if(Flag::Equal, by_minus_one);
        }
        self.assembler.bytes(if width == Width::W64 { &[0x48, 0x99] } else { &[0x99] }); // cqo, cdq
        self.assembler.primary(width, 0xf7, 7, Operand::Register(divisor)); // idiv
        self.assembler.bind(done);
    }

    pub(super) fn divide_unsigned(&mut self, width: Width, divisor: u8) {
        self.load_immediate(RDX, 0);
        self.assembler.primary(width, 0xf7, 6, Operand::Register(divisor)); // div
    }

    pub(super) fn unary(&mut self, op: UnaryOp, width: Width, register: u8) {
        match op {
            UnaryOp::Not => self.assembler.primary(width, 0xf7, 2, Operand::Register(register)),
            UnaryOp::Negate => self.assembler.primary(width, 0xf7, 3, Operand::Register(register)),
            UnaryOp::ReverseBytes => self.assembler.with_register_in_opcode(width, Map::X0F, 0xc8, register),
        }
    }

    pub(super) fn bits(&mut self, op: BitsOp, width: Width, result: u8, input: u8) {
        const LOWEST_BIT_GROUP: (Prefix, Map, u8) = (Prefix::None, Map::X0F38, 0xf3);
        let (wide, source) = (width == Width::W64, Operand::Register(input));
        let opcode = match op {
            BitsOp::ClearLowest => return self.assembler.vex(LOWEST_BIT_GROUP, wide, 1, result, source), // blsr
            BitsOp::IsolateLowest => return self.assembler.vex(LOWEST_BIT_GROUP, wide, 3, result, source), // blsi
            BitsOp::Count => 0xb8,
            BitsOp::TrailingZeros => 0xbc,
            BitsOp::LeadingZeros => 0xbd,
        };
        // Many Intel processors make these three wait for the old content of their destination.
        if result != input {
            self.load_immediate(result, 0);
        }
        self.assembler.prefixed((Prefix::XF3, Map::X0F, opcode), wide, result, source);
    }

    pub(super) fn and_not(&mut self, width: Width, result: Value, inverted: Value, other: Source) {
        let (wide, other) = (width == Width::W64, self.operand(other));
        self.assembler.vex((Prefix::None, Map::X0F38, 0xf2), wide, result.register(), inverted.register(), other);
    }

    pub(super) fn gather_bits(&mut self, deposits: bool, width: Width, result: Value, input: Value, mask: Source) {
        let (opcode, mask) = ((if deposits { Prefix::XF2 } else { Prefix::XF3 }, Map::X0F38, 0xf5), self.operand(mask));
        self.assembler.vex(opcode, width == Width::W64, result.register(), input.register(), mask);
    }

    pub(super) fn shift_by_immediate(&mut self, op: ShiftOp, width: Width, result: u8, input: u8, count: u8) {
        if op == ShiftOp::RotateLeft && self.cpu.bmi2 {
            let rorx = (Prefix::XF2, Map::X0F3A, 0xf0);
            self.assembler.vex(rorx, width == Width::W64, result, 0, Operand::Register(input));
            self.assembler.bytes(&[(width.bits() - count) % width.bits()]);
        } else {
            self.assembler.primary(width, 0xc1, op as u8, Operand::Register(result));
            self.assembler.bytes(&[count]);
        }
    }

    pub(super) fn shift(&mut self, op: ShiftOp, width: Width, result: Value, input: Value, count: Value) {
        let prefix = match op {
            ShiftOp::Left if self.cpu.bmi2 => Prefix::X66,
            ShiftOp::Right if self.cpu.bmi2 => Prefix::XF3,
            ShiftOp::UnsignedRight if self.cpu.bmi2 => Prefix::XF2,
            _ => return self.assembler.primary(width, 0xd3, op as u8, Operand::Register(result.register())),
        };
        let input = Operand::Register(input.register());
        self.assembler.vex((prefix, Map::X0F38, 0xf7), width == Width::W64, result.register(), count.register(), input);
    }
}
