//! Floating point, in AVX forms if the processor has them and in SSE2 otherwise.

use super::Emitter;
use crate::optimized::assembler::{Map, Operand, Prefix};
use crate::optimized::machine::{
    Address, ArithmeticOp, Class, Flag, FloatOp, FloatUnaryOp, Source, UnaryOp, Value, Width,
};
use longship_abi::thread;

/// The scalar form of an operation for `float` or `double`.
fn scalar(width: Width, opcode: u8) -> (Prefix, Map, u8) {
    (if width == Width::W64 { Prefix::XF2 } else { Prefix::XF3 }, Map::X0F, opcode)
}

/// The form that works on the whole register.
fn packed(opcode: u8) -> (Prefix, Map, u8) {
    (Prefix::None, Map::X0F, opcode)
}

impl Emitter<'_> {
    /// `first` is the input that SSE takes from `register`, or `None` if the instruction has no such input.
    fn vector(&mut self, opcode: (Prefix, Map, u8), wide: bool, register: u8, first: Option<u8>, operand: Operand) {
        if self.cpu.avx {
            self.assembler.vex(opcode, wide, register, first.unwrap_or(0), operand);
        } else {
            debug_assert!(first.is_none_or(|first| first == register));
            self.assembler.prefixed(opcode, wide, register, operand);
        }
    }

    pub(super) fn load_float(&mut self, width: Width, register: u8, source: Operand) {
        match source {
            Operand::Register(source) if source == register => {}
            // Unlike the scalar move, `movaps` does not depend on its destination.
            Operand::Register(_) => self.vector(packed(0x28), false, register, None, source),
            _ => self.vector(scalar(width, 0x10), false, register, None, source),
        }
    }

    pub(super) fn store_float(&mut self, width: Width, destination: Operand, register: u8) {
        self.vector(scalar(width, 0x11), false, register, None, destination);
    }

    pub(super) fn clear_float(&mut self, register: u8) {
        self.vector(packed(FloatOp::Xor as u8), false, register, Some(register), Operand::Register(register));
    }

    /// `result` holds the addend.
    pub(super) fn fused_multiply_add(&mut self, width: Width, result: Value, left: Value, right: Source) {
        let (vfmadd231, right) = ((Prefix::X66, Map::X0F38, 0xb9), self.operand(right));
        self.assembler.vex(vfmadd231, width == Width::W64, result.register(), left.register(), right);
    }

    pub(super) fn float_arithmetic(&mut self, op: FloatOp, width: Width, result: Value, left: Value, right: Source) {
        let opcode = if matches!(op, FloatOp::And | FloatOp::Xor) { packed(op as u8) } else { scalar(width, op as u8) };
        let right = self.operand(right);
        self.vector(opcode, false, result.register(), Some(left.register()), right);
    }

    /// These instructions keep the upper part of a register. Taking it from the input adds no dependency.
    pub(super) fn float_unary(&mut self, op: FloatUnaryOp, width: Width, result: u8, mut input: u8) {
        const ROUND_DOUBLE: (Prefix, Map, u8) = (Prefix::X66, Map::X0F3A, 0x0b);
        const WITHOUT_INEXACT_EXCEPTION: u8 = 8;
        if !self.cpu.avx {
            self.load_float(width, result, Operand::Register(input));
            input = result;
        }
        let (opcode, rounding) = match op {
            FloatUnaryOp::SquareRoot => (scalar(width, 0x51), None),
            FloatUnaryOp::ChangeWidth => (scalar(width, 0x5a), None),
            FloatUnaryOp::RoundToEven => (ROUND_DOUBLE, Some(0)),
            FloatUnaryOp::Floor => (ROUND_DOUBLE, Some(1)),
            FloatUnaryOp::Ceiling => (ROUND_DOUBLE, Some(2)),
        };
        self.vector(opcode, false, result, Some(input), Operand::Register(input));
        if let Some(mode) = rounding {
            self.assembler.bytes(&[mode | WITHOUT_INEXACT_EXCEPTION]);
        }
    }

    pub(super) fn integer_to_float(&mut self, from: Width, to: Width, result: u8, input: Source) {
        // The conversion keeps the upper part of its destination, and would wait for whatever wrote that last.
        self.clear_float(result);
        let input = self.operand(input);
        self.vector(scalar(to, 0x2a), from == Width::W64, result, Some(result), input);
    }

    /// The processor answers `MIN` for NaN and for all that is out of range, where Java wants 0, `MIN` or `MAX`.
    pub(super) fn float_to_integer(&mut self, from: Width, to: Width, result: u8, input: u8) {
        let done = self.assembler.label();
        let correct = self.out_of_line(move |emitter| {
            let is_nan = emitter.assembler.label();
            let zero = emitter.operand(Source::Pooled(0));
            emitter.compare_floats(from, input, zero);
            emitter.assembler.jump_if(Flag::Parity, is_nan);
            emitter.assembler.jump_if(Flag::Below, done);
            emitter.unary(UnaryOp::Not, to, result);
            emitter.assembler.jump(done);
            emitter.assembler.bind(is_nan);
            emitter.load_immediate(result, 0);
            emitter.assembler.jump(done);
        });
        self.vector(scalar(from, 0x2c), to == Width::W64, result, None, Operand::Register(input));
        // Only `MIN - 1` overflows.
        self.arithmetic(ArithmeticOp::Compare, to, Operand::Register(result), Source::Immediate(1));
        self.assembler.jump_if(Flag::Overflow, correct);
        self.assembler.bind(done);
    }

    pub(super) fn transfer(&mut self, width: Width, result: Value, input: Value) {
        let (opcode, float, general) =
            if result.class == Class::Float { (0x6e, result, input) } else { (0x7e, input, result) };
        let general = Operand::Register(general.register());
        self.vector((Prefix::X66, Map::X0F, opcode), width == Width::W64, float.register(), None, general);
    }

    /// A processor with AVX makes `vmovdqa` atomic.
    pub(super) fn load_pair(&mut self, result: Value, source: Operand, scratch: Value) {
        let second = super::memory(Address::thread(thread::RESULT));
        self.vector((Prefix::X66, Map::X0F, 0x6f), false, scratch.register(), None, source); // vmovdqa
        self.vector(packed(0x17), false, scratch.register(), None, second); // vmovhps
        self.transfer(Width::W64, result, scratch);
    }

    pub(super) fn store_pair(&mut self, destination: Operand, [first, second]: [Value; 2], scratch: Value) {
        let (pair, second) = (scratch.register(), Operand::Register(second.register()));
        self.transfer(Width::W64, scratch, first);
        self.vector((Prefix::X66, Map::X0F3A, 0x22), true, pair, Some(pair), second); // vpinsrq
        self.assembler.bytes(&[1]);
        self.vector((Prefix::X66, Map::X0F, 0x7f), false, pair, None, destination); // vmovdqa
    }

    pub(super) fn compare_floats(&mut self, width: Width, left: u8, right: Operand) {
        let prefix = if width == Width::W64 { Prefix::X66 } else { Prefix::None };
        self.vector((prefix, Map::X0F, 0x2e), false, left, None, right); // ucomisd, ucomiss
    }
}
