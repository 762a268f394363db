//! Emission: the blocks in their final order, and then the slow paths. A processor adds its constants behind them.

mod runtime;
mod switch;

use crate::Width;
use crate::assembler::{self, Operations, Skip};
use crate::assembler::{Assembler, Label, Test};
use crate::machine::{Common, Function, Instruction, Read, Safepoint, Source, Value};
use crate::optimized::Placed;
use longship_abi::Encoding;
use longship_compiler::interface::{
    ClassId, CompiledCode, Diagnostics, ExceptionAction, ImplicitNullCheck, Kernel, Location, Metadata, MethodId,
    Origin, Relocation, Stub,
};
use std::ops::DerefMut;

/// An assembler whose jumps get their sizes when all the code is known.
pub trait LabelAssembler: DerefMut<Target: Operations> {
    fn label(&mut self) -> Label;
    fn bind(&mut self, label: Label);
    fn is_bound(&self, label: Label) -> bool;
    fn jump(&mut self, target: Label);
    /// Makes the test, and jumps if it holds.
    fn jump_on(&mut self, test: Test, target: Label);
    /// Pads with instructions that do nothing.
    fn align(&mut self, alignment: u32);
    fn call_stub(&mut self, stub: Stub);
    fn jump_to_stub(&mut self, stub: Stub);

    /// A new label, bound to the current place.
    fn here(&mut self) -> Label {
        let label = self.label();
        self.bind(label);
        label
    }
}

impl<A: LabelAssembler> Assembler for A {
    fn skip(&mut self) -> Skip {
        let target = self.label();
        self.jump(target);
        Skip(target.0)
    }

    fn skip_if(&mut self, test: Test) -> Skip {
        let target = self.label();
        self.jump_on(test, target);
        Skip(target.0)
    }

    fn land(&mut self, Skip(target): Skip) {
        self.bind(Label(target));
    }
}

/// A processor's part of emission.
pub trait Emit: Sized + 'static {
    type Instruction: Instruction;
    type Assembler: LabelAssembler;
    /// What an instruction's slow path has to know about the place that it is taken from.
    type Context: Copy + Default;
    const LOOP_ALIGNMENT: u32;

    fn assembler(&mut self) -> &mut Self::Assembler;
    fn emission(&mut self) -> &mut Emission<Self>;

    /// Emits it, or has [`Self::common`] do that.
    fn instruction(&mut self, instruction: Self::Instruction);
    fn push_frame(&mut self);
    fn pop_frame(&mut self);
    fn return_to_caller(&mut self);
    /// An instruction that is never executed.
    fn trap(&mut self);

    fn copy(&mut self, to: Location, from: Location, is_vector: bool);
    fn constant(&mut self, result: Value, bits: i64);
    fn load_metadata(&mut self, register: u8, metadata: Metadata);
    /// Loads the header of a new instance.
    fn load_header(&mut self, register: u8, class: ClassId);
    fn move_value(&mut self, read: Read, result: Value, source: Source);
    fn store(&mut self, width: Width, to: assembler::Address, source: Source);
    /// Starts to fetch memory that is about to be written.
    fn prefetch(&mut self, base: u8, index: u8);

    fn call_kernel(&mut self, kernel: Kernel);
    /// Calls the entry at this offset in the cell that is in `Register::Callee`.
    fn call_entry(&mut self, entry: u32);
    /// The same for what the receiver's interface cache has for the method, and else calls the stub. Unlike the stub's, this indirect
    /// call has a history of its own for the processor to predict it by. A cell is a constant only where the window starts at 0, so
    /// offsets are addresses here.
    fn call_through_interface_cache(&mut self, method: MethodId, entry: u32, stub: Stub);
    /// Follows a call with what leads the unwinding stub to its handler.
    fn mark_handler(&mut self, handler: Label);
    /// These two keep what a stub does not.
    fn before_stub(&mut self) {}
    fn after_stub(&mut self) {}

    /// Goes to the target with the index in the first register. It may destroy both.
    fn jump_through_table(&mut self, table: Label, registers: [u8; 2]);

    /// Has `body` emitted after all blocks, and returns where it starts. It must end in a jump.
    fn out_of_line(&mut self, body: impl FnOnce(&mut Self) + 'static) -> Label {
        let (start, context) = (self.assembler().label(), self.emission().context);
        self.emission().slow_paths.push(Box::new(move |emitter| {
            emitter.assembler().bind(start);
            emitter.emission().context = context;
            body(emitter);
        }));
        start
    }

    /// Ends a block by going to `target`.
    fn go_to(&mut self, target: Label) {
        if self.emission().next != Some(target) {
            self.assembler().jump(target);
        }
    }

    fn successor(&mut self, index: usize) -> Label {
        self.emission().successors[index]
    }

    /// For a branch: whether its conditional jump is taken when the test fails, that jump's target, and the other. If neither comes
    /// next, the jump goes to one that closes a loop, as the likelier.
    fn branch_targets(&mut self) -> (bool, Label, Label) {
        let (if_true, if_false, next) = (self.successor(0), self.successor(1), self.emission().next);
        let is_negated = next == Some(if_true) || next != Some(if_false) && self.assembler().is_bound(if_false);
        if is_negated { (true, if_false, if_true) } else { (false, if_true, if_false) }
    }

    fn common(&mut self, instruction: Common) {
        match instruction {
            Common::Parameters(_) | Common::Consume(_) => {}
            Common::StackParameter { result, slot } => {
                let offset = self.emission().frame_size + 8 + slot * 8;
                self.copy(result.allocated(), Location::Stack(offset), false);
            }
            Common::Copy { to, from, is_vector } => self.copy(to, from, is_vector),
            Common::Constant { result, bits } => self.constant(result, bits),
            Common::Metadata { result, metadata } => self.load_metadata(result.register(), metadata),
            Common::Move { read, result, source } => self.move_value(read, result, source),
            Common::Store { width, address, source } => self.store(width, address.allocated(), source),
            Common::Fence(fence) => self.assembler().fence(fence),
            Common::WriteBarrier { object, slot } => runtime::write_barrier(self, object.allocated(), slot.allocated()),
            Common::Poll { call, safepoint } => runtime::poll(self, call, safepoint),
            Common::Allocate(allocation) => runtime::allocate(self, *allocation),
            Common::Lock(lock) => runtime::lock(self, *lock),
            Common::RuntimeCall { call, safepoint } => runtime::call_runtime(self, call, safepoint),
            Common::Kernel { kernel, .. } => self.call_kernel(kernel),
            Common::Call(call) => runtime::call_method(self, *call),
            Common::Jump { .. } => {
                let target = self.successor(0);
                self.go_to(target);
            }
            Common::ImplicitNullCheck => {
                let (access, null) = (self.successor(0), self.successor(1));
                self.emission().null_checks.push((access, null));
                self.go_to(access);
            }
            Common::Switch { key, ranges, scratch } => switch::emit(self, key, &ranges, scratch),
            Common::Return(..) => {
                self.pop_frame();
                self.return_to_caller();
            }
            Common::Unwind(_) => {
                self.pop_frame();
                self.assembler().jump_to_stub(Stub::Unwind);
            }
            // After a trap this also keeps the return address inside the code.
            Common::Unreachable => self.trap(),
        }
    }

    fn blocks(
        &mut self,
        mut function: Function<Self::Instruction>,
        order: &[Placed],
        cpu: <Self::Instruction as Instruction>::Cpu,
        wants_origins: bool,
    ) {
        let labels: Vec<Label> = function.blocks.iter().map(|_| self.assembler().label()).collect();
        self.push_frame();
        for (index, placed) in order.iter().enumerate() {
            let instructions = std::mem::take(&mut function.blocks[placed.block].instructions);
            let block = &function.blocks[placed.block];
            if placed.is_aligned {
                self.assembler().align(Self::LOOP_ALIGNMENT);
            }
            self.assembler().bind(labels[placed.block]);
            let emission = self.emission();
            emission.successors.clear();
            emission.successors.extend(block.successors.iter().map(|&successor| labels[successor]));
            emission.next = order.get(index + 1).map(|next| labels[next.block]);
            let count = instructions.len();
            for (number, mut instruction) in (1..).zip(instructions) {
                if wants_origins {
                    let origin =
                        origin_of(&mut instruction, &function, cpu).or(block.exit_origin.filter(|_| number == count));
                    let place = origin.map(|origin| (self.assembler().here(), origin));
                    self.emission().origins.extend(place);
                }
                self.instruction(instruction);
            }
        }
        for slow_path in std::mem::take(&mut self.emission().slow_paths) {
            slow_path(self);
        }
    }
}

fn origin_of<I: Instruction>(instruction: &mut I, function: &Function<I>, cpu: I::Cpu) -> Option<Origin> {
    let innermost = instruction.safepoint_mut().and_then(|safepoint| safepoint.site.frames.last());
    let mut origin = innermost.map(|frame| Origin { method: frame.method, position: frame.position });
    instruction.visit_operands(cpu, |value, role| {
        if role.is_write() {
            origin = origin.or(function.origins[value.id as usize]);
        }
    });
    origin
}

type SlowPath<E> = Box<dyn FnOnce(&mut E)>;

/// What every processor's emitter keeps track of.
pub struct Emission<E: Emit> {
    pub encoding: Encoding,
    pub frame_size: u32,
    /// That of the current instruction.
    pub context: E::Context,
    /// Each jump table with its targets. An entry is the 32-bit distance from the table.
    pub tables: Vec<(Label, Vec<Label>)>,
    /// The successors of the current block, and the block that comes after it.
    successors: Vec<Label>,
    next: Option<Label>,
    slow_paths: Vec<SlowPath<E>>,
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

impl<E: Emit> Emission<E> {
    pub fn new(encoding: Encoding, frame_size: u32) -> Self {
        Self {
            encoding,
            frame_size,
            context: E::Context::default(),
            tables: Vec::new(),
            successors: Vec::new(),
            next: None,
            slow_paths: Vec::new(),
            sites: Vec::new(),
            null_checks: Vec::new(),
            origins: Vec::new(),
        }
    }

    /// `offset` says where a label has ended up.
    pub fn finish(self, bytes: Vec<u8>, relocations: Vec<Relocation>, offset: impl Fn(Label) -> u32) -> CompiledCode {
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
            bytes,
            relocations,
            ..CompiledCode::default()
        }
    }
}
