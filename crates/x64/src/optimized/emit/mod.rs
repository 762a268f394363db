//! Emission of this processor's own instructions, the jump tables and the constant pool.

mod control;
mod float;
mod integer;
mod moves;
mod packed;
mod shared;

use super::assembler::Assembler;
use super::machine::{Address, Function, Instruction, RSP, Source, StubGuard, Value};
use crate::cpu::Cpu;
use crate::encoder::{Input, Label, Memory, Operand};
use crate::relocation::PLACEHOLDER_32;
use longship_abi::Encoding;
use longship_codegen::optimized::Placed;
use longship_codegen::optimized::emit::{Emission, Emit, LabelAssembler};
use longship_compiler::interface::{CompiledCode, Location, Symbol};
use rustc_hash::FxHashMap;
use std::rc::Rc;

const POOL_ENTRY_SIZE: u32 = 16;

/// Returns the code with its frame size, sites and null checks.
pub fn emit(
    function: Function,
    order: &[Placed],
    frame_size: u32,
    encoding: Encoding,
    cpu: Cpu,
    wants_origins: bool,
) -> CompiledCode {
    let mut emitter = Emitter {
        assembler: Assembler::default(),
        emission: Emission::new(encoding, frame_size),
        cpu,
        pool: FxHashMap::default(),
        vector_pool: Vec::new(),
        vector_bytes: function.vector_bytes,
        row_tables: Vec::new(),
    };
    emitter.blocks(function, order, cpu, wants_origins);
    emitter.constants();
    let linked = emitter.assembler.finish();
    emitter.emission.finish(linked.bytes, linked.relocations, |label| linked.offsets.of(label))
}

struct Emitter {
    assembler: Assembler,
    emission: Emission<Self>,
    cpu: Cpu,
    pool: FxHashMap<u64, Label>,
    vector_pool: Vec<([u8; 32], Label)>,
    vector_bytes: u32,
    row_tables: Vec<(Rc<[u8]>, Label)>,
}

impl Emitter {
    fn encode_instruction(&mut self, instruction: Instruction) {
        use Instruction::*;
        match instruction {
            Common(common) => self.common(common),
            Lea { width, result, address } => self.sum(width, result.register(), memory(address)),

            Arithmetic { op, width, result, right, .. } => {
                self.arithmetic(op, width, Operand::Register(result.register()), right);
            }
            Update { op, width, address, source } => self.arithmetic(op, width, memory(address), source),
            Multiply { width, result, right, .. } => self.multiply(width, result, right),
            MultiplyByImmediate { width, result, left, right } => {
                self.multiply_by_immediate(width, result, left, right)
            }
            MultiplyHigh { is_signed, right, .. } => self.multiply_high(is_signed, right),
            Divide { is_signed: false, width, right, .. } => self.divide_unsigned(width, right.register()),
            Divide { may_overflow, width, right, .. } => self.divide(width, right.register(), may_overflow),
            Unary { op, width, result, .. } => self.unary(op, width, result.register()),
            Bits { op, width, result, input } => self.bits(op, width, result.register(), input.register()),
            AndNot { width, result, inverted, other } => self.and_not(width, result, inverted, other),
            GatherBits { deposits, width, result, input, mask } => {
                self.gather_bits(deposits, width, result, input, mask)
            }
            ShiftByImmediate { op, width, result, input, count } => {
                self.shift_by_immediate(op, width, result.register(), input.register(), count);
            }
            Recode { compresses: true, result, .. } => self.compress_with_base(result.register()),
            Recode { result, .. } => self.decompress_with_base(result.register()),
            Shift { op, width, result, input, count } => self.shift(op, width, result, input, count),
            Set { result, test } => self.set(result.register(), test),
            Select { width, result, test, if_true, .. } => {
                self.conditional_move(width, result.register(), test, if_true)
            }

            FloatArithmetic { op, width, result, left, right } => self.float_arithmetic(op, width, result, left, right),
            FusedMultiplyAdd { width, result, left, right, .. } => self.fused_multiply_add(width, result, left, right),
            FloatUnary { op, width, result, input } => self.float_unary(op, width, result.register(), input.register()),
            IntegerToFloat { from, to, result, input } => self.integer_to_float(from, to, result.register(), input),
            FloatToInteger { from, to, result, input } => {
                self.float_to_integer(from, to, result.register(), input.register());
            }
            Packed(packed) => return self.packed(*packed),
            Transfer { width, result, input } => self.transfer(width, result, input),

            LoadPair { result, address, scratch } => self.load_pair(result, memory(address), scratch),
            StorePair { address, words, scratch } => self.store_pair(memory(address), words, scratch),
            CompareExchange { width, address, new, .. } => {
                self.assembler.lock();
                self.assembler.cmpxchg(width, memory(address), new.register());
            }
            Exchange { adds: true, width, result, address, .. } => {
                self.assembler.lock();
                self.assembler.xadd(width, memory(address), result.register());
            }
            Exchange { width, result, address, .. } => self.assembler.xchg(width, memory(address), result.register()),
            Branch(test) => self.branch(test),
        }
        self.emission.context = StubGuard::default();
    }

    /// A source that is no immediate.
    fn operand(&mut self, source: Source) -> Operand {
        match source {
            Source::Register(value) | Source::Anywhere(value) => at(value.allocated()),
            Source::Memory(address) => memory(address),
            Source::Pooled(bits) => Operand::At(*self.pool.entry(bits).or_insert_with(|| self.assembler.label())),
            Source::RootCell(object) => self.assembler.word_at(Symbol::RootCell(object)),
            Source::Immediate(_) | Source::Metadata(_) => unreachable!("this instruction takes no immediate"),
        }
    }

    /// Has `emit` make one instruction, which ends with the source if that is an immediate.
    fn with_input(&mut self, source: Source, emit: impl FnOnce(&mut Assembler, Input)) {
        let input = match source {
            Source::Immediate(value) => value.into(),
            Source::Metadata(_) => PLACEHOLDER_32.into(),
            _ => self.operand(source).into(),
        };
        emit(&mut self.assembler, input);
        if let Source::Metadata(metadata) = source {
            self.assembler.relocate_immediate(Symbol::Metadata(metadata));
        }
    }

    fn constants(&mut self) {
        for (bytes, label) in &self.vector_pool {
            self.assembler.align(bytes.len() as u32);
            self.assembler.bind(*label);
            self.assembler.data(bytes);
        }
        for (bytes, label) in &self.row_tables {
            self.assembler.align(POOL_ENTRY_SIZE);
            self.assembler.bind(*label);
            self.assembler.data(bytes);
        }
        if !self.pool.is_empty() || !self.emission.tables.is_empty() {
            self.assembler.align(POOL_ENTRY_SIZE);
        }
        for (&bits, &label) in &self.pool {
            self.assembler.bind(label);
            self.assembler.data(&u128::from(bits).to_le_bytes());
        }
        for (table, targets) in &self.emission.tables {
            self.assembler.bind(*table);
            targets.iter().for_each(|&target| self.assembler.distance(*table, target));
        }
    }
}

fn at(location: Location) -> Operand {
    match location {
        Location::Register(register) | Location::FloatRegister(register) => Operand::Register(register),
        Location::Stack(offset) => Operand::based(RSP, offset as i32),
    }
}

fn memory(Address { base, index, shift, displacement }: Address) -> Operand {
    Operand::address(Memory { base: base.map(Value::register), index: index.map(Value::register), shift, displacement })
}
