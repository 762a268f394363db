//! Tier 0: one template for each instruction, in one pass, with counters and profiles.
//!
//! Locals and the expression stack have fixed slots in the frame ([`FrameLayout`]). Inside a block, the top one or two
//! values are kept in `rax` and `rcx` instead. `rbx` holds the profile base. A null reference is found by the fault that
//! it causes.

mod arithmetic;
mod calls;
mod control;
mod objects;
mod operands;
mod output;
mod values;

pub use output::{BaselineCode, FrameLayout, Resumption, Site, SiteState};

use crate::buffer::{Buffer, Flag, RAX, RBX, asm};
use crate::convention::{ArgumentPlace, ArgumentPlaces};
use crate::stubs::{StubCall, Stubs};
use dynasmrt::DynasmApi;
use longship_abi::{profile, thread};
use longship_classfile::{Body, Instruction, Kind, MethodDescriptor, Position};
use longship_compiler::interface::{Dispatch, ImplicitException, RuntimeCall};
use operands::Operands;
use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, AtomicU64};

/// What an instruction's constant has resolved to.
#[derive(Copy, Clone, Debug)]
pub struct LinkValue {
    /// Never 0. A hub, a method cell, the address of a constant's 8 bytes, or a field's offset with [`VOLATILE_FIELD`]
    /// and `object::VALUE_FIELD`.
    pub value: u32,
    /// For a static field, the root cell of its mirror. For a call, the root cell of its appendix if it takes one, and
    /// else the hub of an interface that the receiver must implement, or 0.
    pub extra: u32,
    pub dispatch: Dispatch,
}

/// The offset in a method's code at which it takes the profile base that is in `rbx`, in place of its own.
pub const ENTRY_WITH_PROFILE: u32 = 5;

/// Set in the link value of a volatile field.
pub const VOLATILE_FIELD: u32 = 1 << 31;

/// The place of a [`LinkValue`] that is not known yet. While `value` is 0 the code makes a `StubCall::Link`, which fills
/// in the other fields and returns the value, and stores it too if no further call is needed.
#[derive(Default)]
#[repr(C)]
pub struct LinkRecord {
    pub value: AtomicU32,
    pub extra: AtomicU32,
    /// One of the `Dispatchers`.
    pub dispatcher: AtomicU64,
}

const LINK_EXTRA: i32 = offset_of!(LinkRecord, extra) as i32;
const LINK_DISPATCHER: i32 = offset_of!(LinkRecord, dispatcher) as i32;

/// An instruction's link at the time of translation.
#[derive(Copy, Clone, Debug)]
pub enum Link {
    Known(LinkValue),
    /// The address of a [`LinkRecord`].
    Later(u32),
}

/// What the templates ask the VM about the method's instructions.
pub trait Linker {
    /// Asked once for each instruction that has a constant. An array allocation links to the array's class.
    fn link(&mut self, at: Position) -> Link;
    /// The descriptor of the invoke instruction's constant at `index`.
    fn descriptor(&self, index: u16) -> MethodDescriptor<'static>;
    fn takes_appendix(&self, at: Position) -> bool;
    /// The offset of the instruction's record from the profile base; see `abi::profile`.
    fn profile_record(&self, at: Position) -> u32;
    /// The class records of a call, or else of the method's entry.
    fn class_records(&self, at: Option<Position>) -> &[ClassRecord];
    fn boolean_array_hub(&self) -> u32;
}

/// A record of the class of one value; see `abi::profile::MANY_CLASSES`.
#[derive(Copy, Clone, Debug)]
pub struct ClassRecord {
    /// The slot of an argument, counted from the first argument's. Absent for the result.
    pub slot: Option<u16>,
    /// From the profile base.
    pub offset: u32,
}

/// What a synchronized method locks.
#[derive(Copy, Clone, Debug)]
pub enum MethodLock {
    Receiver,
    /// The object in this root cell.
    Mirror(u32),
}

/// The method to translate.
pub struct Source<'a> {
    pub body: &'a Body,
    pub result: Kind,
    pub lock: Option<MethodLock>,
    pub pairs_its_locks: bool,
    /// Whether an object may be a value object.
    pub has_values: bool,
    pub finalizer_check: Option<FinalizerCheck>,
    pub profile_base: u32,
}

/// Has a constructor end by telling the VM of its receiver, unless the word at `offset` in its hub is `inherited`.
#[derive(Copy, Clone)]
pub struct FinalizerCheck {
    pub offset: u32,
    pub inherited: u32,
}

/// Translates a method. Returns its description, its code and the code's relocations.
pub fn translate(source: &Source<'_>, linker: &mut dyn Linker, stubs: &Stubs) -> (BaselineCode, Vec<u8>, Vec<u32>) {
    let (body, frame) = (source.body, FrameLayout::new(source.body));
    let mut translator = Translator {
        code: Buffer { bytes: Vec::with_capacity(64 + 24 * body.instructions.len()), relocations: Vec::new() },
        operands: Operands::default(),
        position: Position(0),
        labels: Vec::with_capacity(body.instructions.len()),
        forward_jumps: Vec::new(),
        output: BaselineCode::new(frame, body.instructions.len()),
        frame,
        source,
        linker,
        stubs,
    };
    translator.prologue();
    body.positions().for_each(|position| translator.translate(position));
    let Translator { mut code, labels, forward_jumps, output, .. } = translator;
    for (displacement, target) in forward_jumps {
        code.retarget(displacement, labels[target.index()]);
    }
    // A call that ends the method still has its return address inside the code.
    asm!(code; int3);
    (output.finish(&labels, body), code.bytes, code.relocations)
}

struct Translator<'a> {
    code: Buffer,
    operands: Operands,
    position: Position,
    /// Where jumps to each position so far go.
    labels: Vec<u32>,
    forward_jumps: Vec<(u32, Position)>,
    output: BaselineCode,
    frame: FrameLayout,
    source: &'a Source<'a>,
    linker: &'a mut dyn Linker,
    stubs: &'a Stubs,
}

const FIRST_ARGUMENT: i8 = thread::ARGUMENTS as i8;
const SECOND_ARGUMENT: i8 = FIRST_ARGUMENT + 8;
const RESULT: i8 = thread::RESULT as i8;

impl Translator<'_> {
    fn prologue(&mut self) {
        asm!(self.code; mov ebx, self.source.profile_base as i32);
        debug_assert_eq!(self.code.here(), ENTRY_WITH_PROFILE);
        let size = self.frame.size;
        if size > thread::MAX_UNCHECKED_FRAME {
            asm!(self.code; lea r11, [rsp - size as i32]; cmp r11, [r15 + thread::STACK_LIMIT as i32]);
            self.code.jump_outside_if(Flag::Below, self.stubs.entry(StubCall::StackOverflow));
        }
        asm!(self.code; sub rsp, size as i32);
        let (mut places, mut slot) = (ArgumentPlaces::default(), 0);
        for &kind in &self.source.body.entry_kinds {
            let offset = self.frame.slot(slot);
            match places.next(kind) {
                ArgumentPlace::Register(register) => self.code.store(offset, register),
                ArgumentPlace::FloatRegister(register) => {
                    asm!(self.code; movq QWORD [rsp + offset as i32], Rx(register))
                }
                ArgumentPlace::Stack(index) => {
                    self.code.load(RAX, size + 8 + 8 * index);
                    self.code.store(offset, RAX);
                }
            }
            slot += u32::from(kind.slots());
        }
        self.code.store(self.frame.profile_base(), RBX);

        self.profile_arguments(None, self.frame.slot(0));

        self.output.entry_poll = self.code.here();
        self.poll(RuntimeCall::EntryPoll, SiteState::Entry);
        self.count(profile::INVOCATIONS, StubCall::InvocationLimit, SiteState::Entry);
        if let Some(lock) = self.source.lock {
            match lock {
                MethodLock::Receiver => self.code.load(RAX, self.frame.slot(0)),
                MethodLock::Mirror(cell) => asm!(self.code; mov rax, [cell as i32]),
            }
            self.code.store(self.frame.lock(), RAX);
            asm!(self.code; mov [BYTE r15 + FIRST_ARGUMENT], rax);
            self.call_with_site(StubCall::Runtime(RuntimeCall::MonitorEnter), SiteState::Before);
        }
    }

    fn poll(&mut self, call: RuntimeCall, state: SiteState) {
        const _: () = assert!(thread::POLL_LIMIT == 0);
        asm!(self.code; cmp rsp, [r15]);
        let passed = self.code.skip_if(Flag::AboveOrEqual);
        self.call_with_site(StubCall::Runtime(call), state);
        self.code.land(passed);
    }

    fn count(&mut self, counter: u32, at_limit: StubCall, state: SiteState) {
        asm!(self.code
            ; mov eax, [BYTE rbx + counter as i8]
            ; inc eax
            ; mov [BYTE rbx + counter as i8], eax
            ; cmp eax, [BYTE rbx + (counter + profile::COUNTER_LIMIT) as i8]
        );
        let is_below = self.code.skip_if(Flag::Below);
        self.call_with_site(at_limit, state);
        self.code.land(is_below);
    }

    /// Adds one to the count at this offset from the profile base.
    fn increment_record(&mut self, offset: u32) {
        asm!(self.code; inc DWORD [DWORD rbx + offset as i32]);
    }

    fn call_stub(&mut self, call: StubCall) {
        self.code.call_outside(self.stubs.entry(call));
    }

    fn call_with_site(&mut self, call: StubCall, state: SiteState) {
        self.call_stub(call);
        self.record_site(state);
    }

    fn record_site(&mut self, state: SiteState) {
        debug_assert!(self.operands.is_flushed(), "the collector sees only the frame");
        self.output.add_site(self.code.here(), Site { position: self.position, state });
    }

    /// Calls `thrower` unless the flags say `is_fine`.
    fn throw_unless(&mut self, is_fine: Flag, thrower: u32) {
        let fine = self.code.skip_if(is_fine);
        self.code.call_outside(thrower);
        self.code.land(fine);
    }

    fn thrower(&self, exception: ImplicitException) -> u32 {
        self.stubs.entry(StubCall::Throw(exception))
    }

    /// Puts the value of a link that was not known in `eax`, with the operands still on the stack.
    fn await_link(&mut self, record: u32) {
        self.flush();
        asm!(self.code; mov eax, [record as i32]; test eax, eax);
        let is_linked = self.code.skip_if(Flag::NotEqual);
        self.call_with_site(StubCall::Link, SiteState::Before);
        self.code.land(is_linked);
    }

    fn translate(&mut self, position: Position) {
        let body = self.source.body;
        if body.is_block_start(position) {
            self.flush();
        }
        self.position = position;
        self.labels.push(self.code.here());
        let Some(depth) = body.stack_depth(position) else {
            return self.output.add_position(self.code.here(), [0; 2]);
        };
        self.operands.depth = depth.into();
        if body.is_backward_target(position) {
            self.poll(RuntimeCall::Poll, SiteState::Before);
            self.count(profile::LOOP_ITERATIONS, StubCall::IterationLimit, SiteState::Before);
        }
        // Deoptimization resumes past the count, so that it always makes progress before the next replacement.
        self.output.add_position(self.code.here(), self.operands.cached_widths());
        if !self.source.pairs_its_locks
            && matches!(body[position], Instruction::MonitorEnter | Instruction::MonitorExit | Instruction::Return(_))
        {
            self.flush();
            self.call_with_site(StubCall::CheckLocks, SiteState::Before);
        }
        self.template(body[position]);
        debug_assert!(body[position].falls_through() || self.operands.is_flushed());
    }

    fn template(&mut self, instruction: Instruction) {
        match instruction {
            Instruction::Nop => {}
            Instruction::Null => self.push_bits(Kind::Reference, 0),
            Instruction::Int(value) => self.push_bits(Kind::Int, (value as u32).into()),
            Instruction::Long(value) => self.push_bits(Kind::Long, value as u64),
            Instruction::Float(value) => self.push_bits(Kind::Float, value.to_bits().into()),
            Instruction::Double(value) => self.push_bits(Kind::Double, value.to_bits()),
            Instruction::Constant { kind, .. } => self.load_constant(kind),
            Instruction::Load(kind, local) => self.load_local(kind, local),
            Instruction::Store(kind, local) => self.store_local(kind, local),
            Instruction::Increment(local, amount) => self.increment_local(local, amount),
            Instruction::Stack(operation) => self.shuffle(operation),
            Instruction::Binary(operation, kind) => self.binary(operation, kind),
            Instruction::Negate(kind) => self.negate(kind),
            Instruction::Convert(from, to) => self.convert(from, to),
            Instruction::CompareLong => self.compare_longs(),
            Instruction::CompareFloat { kind, unordered } => self.compare_floats(kind, unordered),
            Instruction::If(condition, operands, target) => self.branch(condition, operands, target),
            Instruction::Goto(target) => self.goto(target),
            Instruction::Switch(index) => self.switch(index),
            Instruction::Return(kind) => self.return_value(kind),
            Instruction::Throw => self.throw(),
            Instruction::Invoke { kind, index, argument_slots, result } => {
                self.invoke(kind, index, argument_slots, result)
            }
            Instruction::ArrayLoad(kind) => self.load_element(kind),
            Instruction::ArrayStore(kind) => self.store_element(kind),
            Instruction::ArrayLength => self.array_length(),
            Instruction::GetField { kind, .. } => self.get_field(kind, false),
            Instruction::GetStatic { kind, .. } => self.get_field(kind, true),
            Instruction::PutField { kind, .. } => self.put_field(kind, false),
            Instruction::PutStatic { kind, .. } => self.put_field(kind, true),
            Instruction::New(_) => self.new_instance(),
            Instruction::NewArray(kind) => self.new_array(kind),
            Instruction::NewReferenceArray(_) => self.new_array(Kind::Reference),
            Instruction::NewMultiArray { dimensions, .. } => self.new_multi_array(dimensions),
            Instruction::CheckCast(_) => self.check_cast(),
            Instruction::InstanceOf(_) => self.instance_of(),
            Instruction::MonitorEnter => self.monitor_enter(),
            Instruction::MonitorExit => self.monitor_exit(),
        }
    }
}
