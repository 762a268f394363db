//! Floating point, in AVX forms if the processor has them and in SSE2 otherwise.

use super::Emitter;
use crate::encoder::vector::*;
use crate::encoder::{Operand, thread_field};
use crate::optimized::machine::{Flag, FloatOp, FloatUnaryOp, Source, Value, Width};
use longship_abi::thread;
use longship_codegen::optimized::emit::{Emit, LabelAssembler};

impl Emitter {
    /// `first` is the input that SSE takes from `register`, or `None` if the instruction has no such input.
    fn vector(&mut self, opcode: Code, wide: bool, register: u8, first: Option<u8>, operand: Operand) {
        if self.cpu.avx {
            self.assembler.vex(opcode, wide, register, first.unwrap_or(0), operand);
        } else {
            debug_assert!(first.is_none_or(|first| first == register));
            self.assembler.sse(opcode, wide, register, operand);
        }
    }

    pub(super) fn load_float(&mut self, width: Width, register: u8, source: Operand) {
        match source {
            Operand::Register(source) if source == register => {}
            // Unlike the scalar move, `movaps` does not depend on its destination.
            Operand::Register(_) => self.vector(MOVAPS, false, register, None, source),
            _ => self.vector(LOAD.scalar(width), false, register, None, source),
        }
    }

    pub(super) fn store_float(&mut self, width: Width, destination: Operand, register: u8) {
        self.vector(STORE.scalar(width), false, register, None, destination);
    }

    pub(super) fn clear_float(&mut self, register: u8) {
        self.vector(XORPS, false, register, Some(register), Operand::Register(register));
    }

    /// `result` holds the addend.
    pub(super) fn fused_multiply_add(&mut self, width: Width, result: Value, left: Value, right: Source) {
        let right = self.operand(right);
        self.assembler.vex(VFMADD231SS, width == Width::W64, result.register(), left.register(), right);
    }

    pub(super) fn float_arithmetic(&mut self, op: FloatOp, width: Width, result: Value, left: Value, right: Source) {
        let opcode = match op {
            FloatOp::And => ANDPS,
            FloatOp::Xor => XORPS,
            FloatOp::Add => FLOAT_ADD.scalar(width),
            FloatOp::Multiply => FLOAT_MUL.scalar(width),
            FloatOp::Subtract => FLOAT_SUB.scalar(width),
            FloatOp::Divide => FLOAT_DIV.scalar(width),
        };
        let right = self.operand(right);
        self.vector(opcode, false, result.register(), Some(left.register()), right);
    }

    /// These instructions keep the upper part of a register. Taking it from the input adds no dependency.
    pub(super) fn float_unary(&mut self, op: FloatUnaryOp, width: Width, result: u8, mut input: u8) {
        const WITHOUT_INEXACT_EXCEPTION: u8 = 8;
        if !self.cpu.avx {
            self.load_float(width, result, Operand::Register(input));
            input = result;
        }
        let (opcode, rounding) = match op {
            FloatUnaryOp::SquareRoot => (SQRT.scalar(width), None),
            FloatUnaryOp::ChangeWidth => (CHANGE_WIDTH.scalar(width), None),
            FloatUnaryOp::RoundToEven => (ROUNDSD, Some(0)),
            FloatUnaryOp::Floor => (ROUNDSD, Some(1)),
            FloatUnaryOp::Ceiling => (ROUNDSD, Some(2)),
        };
        self.vector(opcode, false, result, Some(input), Operand::Register(input));
        if let Some(mode) = rounding {
            self.assembler.data(&[mode | WITHOUT_INEXACT_EXCEPTION]);
        }
    }

    pub(super) fn integer_to_float(&mut self, from: Width, to: Width, result: u8, input: Source) {
        // The conversion keeps the upper part of its destination, and would wait for whatever wrote that last.
        self.clear_float(result);
        let input = self.operand(input);
        self.vector(CVTSI2S.scalar(to), from == Width::W64, result, Some(result), input);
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
            emitter.assembler.not(to, result);
            emitter.assembler.jump(done);
            emitter.assembler.bind(is_nan);
            emitter.load_immediate(result, 0);
            emitter.assembler.jump(done);
        });
        self.vector(CVTTS2SI.scalar(from), to == Width::W64, result, None, Operand::Register(input));
        // Only `MIN - 1` overflows.
        self.assembler.cmp(to, result, 1);
        self.assembler.jump_if(Flag::Overflow, correct);
        self.assembler.bind(done);
    }

    pub(super) fn transfer(&mut self, width: Width, result: Value, input: Value) {
        let (opcode, float, general) = if result.class.takes_float_register() {
            (MOVD_TO_XMM, result, input)
        } else {
            (MOVD_FROM_XMM, input, result)
        };
        let general = Operand::Register(general.register());
        self.vector(opcode, width == Width::W64, float.register(), None, general);
    }

    /// A processor with AVX makes `vmovdqa` atomic.
    pub(super) fn load_pair(&mut self, result: Value, source: Operand, scratch: Value) {
        let second = thread_field(thread::RESULT);
        self.vector(MOVDQA_LOAD, false, scratch.register(), None, source);
        self.vector(MOVHPS_STORE, false, scratch.register(), None, second);
        self.transfer(Width::W64, result, scratch);
    }

    pub(super) fn store_pair(&mut self, destination: Operand, [first, second]: [Value; 2], scratch: Value) {
        let (pair, second) = (scratch.register(), Operand::Register(second.register()));
        self.transfer(Width::W64, scratch, first);
        self.vector(PINSRD, true, pair, Some(pair), second);
        self.assembler.data(&[1]);
        self.vector(MOVDQA_STORE, false, pair, None, destination);
    }

    pub(super) fn compare_floats(&mut self, width: Width, left: u8, right: Operand) {
        self.vector(ucomis(width), false, left, None, right);
    }
}
