//! Emission of this processor's own instructions, the veneers, the jump tables and the constant pool.

mod shared;

use crate::convention::VALUE_SCRATCH;
use crate::cpu::Cpu;
use crate::encoder::integer::{Arithmetic, Shift};
use crate::encoder::{ADR, Access, BLR, Branch, Flag, Memory, ZR, integer, vector};
use crate::optimized::assembler::{Assembler, Linked};
use crate::optimized::machine::{Comparison, Function, Instruction, Test};
use longship_abi::{Encoding, thread};
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Label;
use longship_codegen::machine::{Address, Value};
use longship_codegen::optimized::Placed;
use longship_codegen::optimized::emit::Emission;
use longship_codegen::optimized::emit::Emit;
use longship_codegen::optimized::emit::LabelAssembler;
use longship_compiler::interface::CompiledCode;
use rustc_hash::FxHashMap;
use std::rc::Rc;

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
        pool: Vec::new(),
        pooled: FxHashMap::default(),
    };
    emitter.assembler.has_lse = cpu.lse;
    emitter.blocks(function, order, cpu, wants_origins);
    emitter.assembler.emit_veneers();
    emitter.constants();
    let Linked { bytes, relocations, offsets } = emitter.assembler.finish();
    emitter.emission.finish(bytes, relocations, |label| offsets[label.0 as usize].expect("a label in use is bound"))
}

struct Emitter {
    assembler: Assembler,
    emission: Emission<Self>,
    cpu: Cpu,
    /// Each has a multiple of eight bytes.
    pool: Vec<(Rc<[u8]>, Label)>,
    pooled: FxHashMap<Rc<[u8]>, Label>,
}

fn memory(address: Address) -> Memory {
    address.allocated().into()
}

impl Emitter {
    fn encode_instruction(&mut self, instruction: Instruction) {
        match instruction {
            Instruction::Common(common) => self.common(common),
            Instruction::Compute { template, result, operands: [first, second, third], .. } => {
                self.assembler.emit(template, [result, first, second, third].map(Value::register));
            }
            Instruction::Decompress { result, input } => self.decompress(result.register(), input.register()),
            Instruction::AddressOf { result, address } => {
                self.assembler.compute_address(result.register(), memory(address))
            }
            Instruction::Select { template, result, comparison, operands: [if_true, if_false] } => {
                let flag = self.compare(comparison);
                self.assembler
                    .emit(template | integer::if_flag(flag), [result, if_true, if_false].map(Value::register));
            }
            Instruction::Access { access, value, address } => {
                self.assembler.access(access, value.register(), memory(address))
            }
            Instruction::AccessPair { access, values, address } => {
                self.assembler.access_pair_at(access, values.map(Value::register), memory(address));
            }
            Instruction::Ordered { is_load: true, width, value, address } => {
                self.assembler.load_acquire(width, value.register(), memory(address));
            }
            Instruction::Ordered { width, value, address, .. } => {
                self.assembler.store_release(width, value.register(), memory(address))
            }
            Instruction::CompareExchange { width, result, address, expected, new } => {
                self.assembler.compare_and_swap(width, memory(address), expected.register(), new.register());
                self.assembler.mov(width, result.register(), VALUE_SCRATCH);
            }
            Instruction::Update { update, width, result, address, operand } => {
                self.assembler.update(update, width, memory(address), operand.register(), result.register());
            }
            Instruction::VectorConstant { result, bytes } if bytes == [bytes[0]; 16] => {
                self.assembler.emit(vector::repeat_byte(bytes[0]), [result.register()]);
            }
            Instruction::VectorConstant { result, bytes } => {
                self.load_literal(Access::load(W64).vector(), result.register(), &bytes)
            }
            Instruction::Row { result, table, index } => {
                let table = self.label_of(&table);
                self.assembler.refer(ADR | u32::from(VALUE_SCRATCH), table);
                self.assembler.access(
                    Access::load(W64).float(),
                    result.register(),
                    Memory::indexed(VALUE_SCRATCH, index.register(), 3),
                );
            }
            Instruction::VectorCall { function, .. } => self.assembler.emit(BLR, [0, function.register()]),
            Instruction::Branch(test) => self.branch(test),
        }
    }

    fn compare(&mut self, Comparison { template, operands: [left, right], flag }: Comparison) -> Flag {
        self.assembler.emit(template, [0, left.register(), right.register()]);
        flag
    }

    fn branch(&mut self, test: Test) {
        let branch = match test {
            Test::Flags(comparison) => Branch::on(self.compare(comparison)),
            Test::Zero { width, value, is_negated } => Branch::if_zero(width, value.register()).negated_if(is_negated),
            Test::BitClear { bit, value, is_negated } => Branch::if_clear(bit, value.register()).negated_if(is_negated),
        };
        let (is_negated, taken, otherwise) = self.branch_targets();
        self.assembler.refer(branch.negated_if(is_negated).0, taken);
        self.go_to(otherwise);
    }

    fn decompress(&mut self, result: u8, input: u8) {
        let (code, shift) = (&mut self.assembler, self.emission.encoding.shift);
        code.access(Access::load(W64), VALUE_SCRATCH, Memory::thread(thread::HEAP_BASE));
        code.with_constant(Arithmetic::Compare, W32, ZR, input, 0);
        code.emit(Arithmetic::Or.shifted(W64, Shift::Left, shift), [result, VALUE_SCRATCH, input]);
        code.emit(integer::CSEL | integer::wide(W64) | integer::if_flag(Flag::NOT_EQUAL), [result, result, ZR]);
    }

    fn label_of(&mut self, bytes: &[u8]) -> Label {
        *self.pooled.entry(bytes.into()).or_insert_with_key(|bytes| {
            let label = self.assembler.label();
            self.pool.push((bytes.clone(), label));
            label
        })
    }

    fn load_literal(&mut self, access: Access, register: u8, bytes: &[u8]) {
        let literal = self.label_of(bytes);
        self.assembler.refer(access.literal() | u32::from(register), literal);
    }

    fn constants(&mut self) {
        for (bytes, label) in &self.pool {
            self.assembler.align(if bytes.len() > 8 { 16 } else { 8 });
            self.assembler.bind(*label);
            self.assembler.data(bytes);
        }
        for (table, targets) in &self.emission.tables {
            self.assembler.bind(*table);
            targets.iter().for_each(|&target| self.assembler.distance(*table, target));
        }
    }
}
