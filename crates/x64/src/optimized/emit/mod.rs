//! Emission: the blocks in their final order, then the slow paths, the jump tables and the constant pool.

mod control;
mod float;
mod integer;
mod moves;
mod packed;
mod runtime;
mod switch;

use super::assembler::Assembler;
use super::machine::{Address, Function, Instruction, RSP, Safepoint, Source, StubGuard, Value};
use crate::cpu::Cpu;
use crate::encoder::{Input, Label, Memory, Operand};
use crate::relocation::PLACEHOLDER_32;
use longship_abi::Encoding;
use longship_codegen::machine::Instruction as _;
use longship_codegen::optimized::Placed;
use longship_compiler::interface::Symbol;
use longship_compiler::interface::{CompiledCode, Diagnostics, ExceptionAction, ImplicitNullCheck, Location, Origin};
use longship_compiler::ir;
use rustc_hash::FxHashMap;
use std::rc::Rc;

const LOOP_ALIGNMENT: u32 = 32;
const POOL_ENTRY_SIZE: u32 = 16;

/// Returns the code with its frame size, sites and null checks.
pub fn emit(
    mut function: Function,
    order: &[Placed],
    frame_size: u32,
    encoding: Encoding,
    cpu: Cpu,
    wants_origins: bool,
) -> CompiledCode {
    let mut assembler = Assembler::default();
    let labels: Vec<Label> = function.blocks.iter().map(|_| assembler.label()).collect();
    let mut emitter = Emitter {
        assembler,
        cpu,
        encoding,
        frame_size,
        successors: Vec::new(),
        next: None,
        slow_paths: Vec::new(),
        tables: Vec::new(),
        pool: FxHashMap::default(),
        vector_pool: Vec::new(),
        vector_bytes: function.vector_bytes,
        stub_guard: StubGuard::default(),
        row_tables: Vec::new(),
        sites: Vec::new(),
        null_checks: Vec::new(),
        origins: Vec::new(),
    };
    emitter.push_frame();
    for (index, placed) in order.iter().enumerate() {
        let instructions = std::mem::take(&mut function.blocks[placed.block].instructions);
        let block = &function.blocks[placed.block];
        if placed.is_aligned {
            emitter.assembler.align(LOOP_ALIGNMENT);
        }
        emitter.assembler.bind(labels[placed.block]);
        emitter.successors.clear();
        emitter.successors.extend(block.successors.iter().map(|&successor| labels[successor]));
        emitter.next = order.get(index + 1).map(|next| labels[next.block]);
        let count = instructions.len();
        for (number, mut instruction) in (1..).zip(instructions) {
            if wants_origins {
                let origin =
                    origin_of(&mut instruction, &function, cpu).or(block.exit_origin.filter(|_| number == count));
                emitter.origins.extend(origin.map(|origin| (emitter.assembler.here(), origin)));
            }
            emitter.instruction(instruction);
        }
    }
    for slow_path in std::mem::take(&mut emitter.slow_paths) {
        slow_path(&mut emitter);
    }
    emitter.constants();
    emitter.finish()
}

fn origin_of(instruction: &mut Instruction, function: &Function, cpu: Cpu) -> Option<Origin> {
    let innermost = instruction.safepoint_mut().and_then(|safepoint| safepoint.site.frames.last());
    let mut origin = innermost.map(|frame| Origin { method: frame.method, position: frame.position });
    instruction.visit_operands(cpu, |value, role| {
        if role.is_write() {
            origin = origin.or(function.origins[value.id as usize]);
        }
    });
    origin
}

type SlowPath = Box<dyn FnOnce(&mut Emitter)>;

struct Emitter {
    assembler: Assembler,
    cpu: Cpu,
    encoding: Encoding,
    frame_size: u32,
    /// The successors of the current block, and the block that comes after it.
    successors: Vec<Label>,
    next: Option<Label>,
    slow_paths: Vec<SlowPath>,
    tables: Vec<(Label, Vec<Label>)>,
    pool: FxHashMap<u64, Label>,
    vector_pool: Vec<([u8; 32], Label)>,
    vector_bytes: u32,
    /// That of the current instruction.
    stub_guard: StubGuard,
    row_tables: Vec<(Rc<[u8]>, Label)>,
    /// In the order of their addresses.
    sites: Vec<PendingSite>,
    /// Each access with the place where null goes.
    null_checks: Vec<(Label, Label)>,
    origins: Vec<(Label, Origin)>,
}

struct PendingSite {
    return_address: Label,
    safepoint: Box<Safepoint>,
    on_exception: Catcher,
}

/// An [`ExceptionAction`] before offsets are known.
#[derive(Copy, Clone)]
enum Catcher {
    Caller,
    TierZero,
    Handler(Label),
}

impl Emitter {
    fn instruction(&mut self, instruction: Instruction) {
        use Instruction::*;
        match instruction {
            Parameters(_) => {}
            StackParameter { result, slot } => {
                self.copy(result.allocated(), Location::Stack(self.frame_size + 8 + slot * 8));
            }
            Copy { to, from, is_vector: true } => self.copy_vector(to, from),
            Copy { to, from, .. } => self.copy(to, from),
            Constant { result, bits } => self.constant(result, bits),
            Metadata { result, metadata } => self.load_metadata(result.register(), metadata),
            Move { read, result, source } => self.move_value(read, result, source),
            Store { width, address, source } => self.store(width, memory(address), source),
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
            Fence(ir::Fence::Full | ir::Fence::StoreLoad) => self.assembler.full_fence(),
            Fence(ir::Fence::SpinWait) => self.assembler.pause(),
            Fence(_) | Consume(_) => {}
            WriteBarrier { object, slot } => self.write_barrier(object, slot),

            Poll { call, safepoint } => self.poll(call, safepoint),
            Allocate(allocation) => self.allocate(*allocation),
            Lock(lock) => self.lock(*lock),
            RuntimeCall { call, safepoint } => self.runtime_call(call, safepoint),
            Kernel { kernel, .. } => self.kernel(kernel),
            Call(call) => self.call(*call),

            Jump { .. } => self.go_to(self.successors[0]),
            Branch(test) => self.branch(test),
            ImplicitNullCheck => {
                self.null_checks.push((self.successors[0], self.successors[1]));
                self.go_to(self.successors[0]);
            }
            Switch { key, ranges, scratch } => self.switch(key, &ranges, scratch),
            Return(..) => self.return_to_caller(),
            Unwind(_) => self.unwind(),
            // After a trap this also keeps the return address inside the code.
            Unreachable => self.assembler.ud2(),
        }
        self.stub_guard = StubGuard::default();
    }

    /// Has `body` emitted after all blocks, and returns where it starts. It must end in a jump.
    fn out_of_line(&mut self, body: impl FnOnce(&mut Self) + 'static) -> Label {
        let (start, guard) = (self.assembler.label(), self.stub_guard);
        self.slow_paths.push(Box::new(move |emitter| {
            emitter.assembler.bind(start);
            emitter.stub_guard = guard;
            body(emitter);
        }));
        start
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
        if !self.pool.is_empty() || !self.tables.is_empty() {
            self.assembler.align(POOL_ENTRY_SIZE);
        }
        for (&bits, &label) in &self.pool {
            self.assembler.bind(label);
            self.assembler.data(&u128::from(bits).to_le_bytes());
        }
        for (table, targets) in &self.tables {
            self.assembler.bind(*table);
            targets.iter().for_each(|&target| self.assembler.distance(*table, target));
        }
    }

    fn finish(self) -> CompiledCode {
        let linked = self.assembler.finish();
        let offset = |label| linked.offsets.of(label);
        let sites = self.sites.into_iter().map(|site| {
            let on_exception = match site.on_exception {
                Catcher::Caller => ExceptionAction::Unwind,
                Catcher::TierZero => ExceptionAction::Deoptimize,
                Catcher::Handler(handler) => ExceptionAction::Jump(offset(handler)),
            };
            site.safepoint.into_site(offset(site.return_address), on_exception)
        });
        let mut null_checks: Vec<_> = (self.null_checks.into_iter())
            .map(|(access, null)| ImplicitNullCheck { access_offset: offset(access), null_offset: offset(null) })
            .collect();
        null_checks.sort_unstable_by_key(|check| check.access_offset);
        CompiledCode {
            diagnostics: Diagnostics {
                origins: self.origins.into_iter().map(|(at, origin)| (offset(at), origin)).collect(),
                ..Diagnostics::default()
            },
            sites: sites.collect(),
            null_checks,
            frame_size: self.frame_size,
            bytes: linked.bytes,
            relocations: linked.relocations,
            ..CompiledCode::default()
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
