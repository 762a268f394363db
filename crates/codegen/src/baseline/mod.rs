//! Tier 0: one template for each instruction, in one pass, with counters and profiles.
//!
//! Locals and the expression stack have fixed slots in the frame ([`FrameLayout`]). Inside a block, the top one or two values are
//! kept in registers instead. A null reference is found by the fault that it causes. The templates are written once for all
//! processors, over [`MacroAssembler`].

mod arithmetic;
mod calls;
mod control;
mod macro_assembler;
mod objects;
mod operands;
mod output;
mod places;
mod values;

pub use macro_assembler::*;
pub use output::{BaselineCode, FrameLayout, Resumption};

use crate::Width::{W32, W64};
use crate::arguments::{ArgumentPlace, ArgumentPlaces};
use crate::assembler::{Address, Operations, Register, Relation, Test, compare};
use crate::convention::CallingConvention;
use crate::stubs::Stubs;
use Register::{Callee, First, Numbered, Profile, StackPointer};
use longship_abi::{
    ImplicitException, LinkRecord, LinkValue, RuntimeCall, Site, SiteState, StubCall, profile, thread, watch,
};
use longship_classfile::{BinaryOp, Body, Instruction, Kind, MethodDescriptor, Position};
use operands::Operands;
use std::mem::offset_of;

const LINK_EXTRA: u32 = offset_of!(LinkRecord, extra) as u32;
const LINK_DISPATCHER: u32 = offset_of!(LinkRecord, dispatcher) as u32;

/// An instruction's link at the time of translation.
#[derive(Copy, Clone, Debug)]
pub enum Link {
    Known(LinkValue),
    /// The offset of a [`LinkRecord`].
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
    pub is_constructor: bool,
    /// Whether an object may be a value object.
    pub has_values: bool,
    pub finalizer_check: Option<FinalizerCheck>,
    pub profile_base: u32,
    /// Whether the frame is linked to its caller's through the frame pointer.
    pub links_frame: bool,
    /// For a debugger: the offset of a `u32` for each instruction, which has `watch::STEPS` if that is to call `StubCall::Probe`.
    pub probes: Option<u32>,
}

/// Has a constructor end by telling the VM of its receiver, unless the word at `offset` in its hub is `inherited`.
#[derive(Copy, Clone)]
pub struct FinalizerCheck {
    pub offset: u32,
    pub inherited: u32,
}

/// Translates a method. Returns its description and its code.
pub fn translate<M: MacroAssembler>(
    source: &Source<'_>,
    linker: &mut dyn Linker,
    stubs: &Stubs,
) -> (BaselineCode, Assembled) {
    let body = source.body;
    let frame = FrameLayout::new(body, M::Convention::INTEGERS.len(), source.links_frame);
    let mut translator = Translator {
        code: M::new(64 + 24 * body.instructions.len(), stubs.window_base),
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
    for (jump, target) in forward_jumps {
        code.retarget(jump, labels[target.index()]);
    }
    // A call that ends the method still has its return address inside the code.
    code.pad_to(code.here() + 1);
    (output.finish(&labels, body), code.finish())
}

struct Translator<'a, M> {
    code: M,
    operands: Operands,
    position: Position,
    /// Where jumps to each position so far go.
    labels: Vec<u32>,
    forward_jumps: Vec<(Jump, Position)>,
    output: BaselineCode,
    frame: FrameLayout,
    source: &'a Source<'a>,
    linker: &'a mut dyn Linker,
    stubs: &'a Stubs,
}

impl<M: MacroAssembler> Translator<'_, M> {
    fn prologue(&mut self) {
        self.code.load_profile_base(self.source.profile_base);
        debug_assert_eq!(self.code.here(), M::ENTRY_WITH_PROFILE);
        self.code.add_window_base(Profile);
        if self.frame.size > thread::MAX_UNCHECKED_FRAME {
            self.code.check_stack(self.frame.size, self.stubs.entry(StubCall::StackOverflow));
        }
        self.code.push_frame(self.frame.size, self.source.links_frame);
        self.receive_parameters();
        self.store_slot(self.frame.profile_base(), Profile);
        self.profile_arguments(None, self.frame.slot(0));

        self.output.entry_poll = self.code.here();
        self.poll(RuntimeCall::EntryPoll, SiteState::Entry);
        self.count(profile::INVOCATIONS, StubCall::InvocationLimit, SiteState::Entry);
        if let Some(lock) = self.source.lock {
            match lock {
                MethodLock::Receiver => self.load_slot(First, self.frame.slot(0)),
                MethodLock::Mirror(root) => self.code.load_from_window(W64, First, root),
            }
            self.store_slot(self.frame.lock(), First);
            self.pass_to_runtime(&[First]);
            self.call_with_site(StubCall::Runtime(RuntimeCall::MonitorEnter), SiteState::Before);
        }
        if self.source.probes.is_some() {
            let watches = Address::thread(thread::WATCHES).into();
            let is_unwatched = self.code.skip_if(Test::BitsClear(W32, watches, watch::CALLS | watch::ORDERS));
            self.call_with_site(StubCall::EntryProbe, SiteState::Before);
            self.code.land(is_unwatched);
        }
    }

    /// Calls the VM if the instruction's own word or the thread's asks for it.
    fn probe(&mut self, probes: u32) {
        let is_return = matches!(self.source.body[self.position], Instruction::Return(_));
        let reasons = watch::STEPS | watch::ORDERS | if is_return { watch::CALLS | watch::EXITS } else { 0 };
        self.code.load_from_window(W32, First, probes + self.position.0 * size_of::<u32>() as u32);
        self.code.integer(BinaryOp::Or, W32, First, Address::thread(thread::WATCHES));
        let is_unwatched = self.code.skip_if(Test::BitsClear(W32, First.into(), reasons));
        self.call_with_site(StubCall::Probe, SiteState::Before);
        self.code.land(is_unwatched);
    }

    fn receive_parameters(&mut self) {
        let mut places = ArgumentPlaces::<M::Convention>::default();
        let mut slot = 0;
        for &kind in &self.source.body.entry_kinds {
            let offset = self.frame.slot(slot);
            match places.next(kind) {
                ArgumentPlace::Register(number) => self.store_slot(offset, Numbered(number)),
                ArgumentPlace::FloatRegister(number) => self.code.store_float(Address::stack(offset), number),
                ArgumentPlace::Stack(index) => {
                    self.load_slot(Callee, self.frame.stack_parameter(index));
                    self.store_slot(offset, Callee);
                }
            }
            slot += u32::from(kind.slots());
        }
    }

    /// Reads the slot at this offset in the frame.
    fn load_slot(&mut self, to: Register, offset: u32) {
        self.code.load(W64, to, Address::stack(offset));
    }

    fn store_slot(&mut self, offset: u32, from: Register) {
        self.code.store(W64, Address::stack(offset), from);
    }

    fn poll(&mut self, call: RuntimeCall, state: SiteState) {
        let limit = Address::thread(thread::POLL_LIMIT);
        let passed = self.code.skip_if(compare(W64, StackPointer, Relation::AboveOrEqual, limit));
        self.call_with_site(StubCall::Runtime(call), state);
        self.code.land(passed);
    }

    fn count(&mut self, counter: u32, at_limit: StubCall, state: SiteState) {
        let count = Address::based(Profile, counter);
        let limit = Address::based(Profile, counter + profile::COUNTER_LIMIT);
        self.code.load(W32, First, count);
        self.code.integer(BinaryOp::Add, W32, First, 1);
        self.code.store(W32, count, First);
        let is_below = self.code.skip_if(compare(W32, First, Relation::Below, limit));
        self.call_with_site(at_limit, state);
        self.code.land(is_below);
    }

    /// Adds one to the count at this offset from the profile base.
    fn increment_record(&mut self, offset: u32) {
        self.code.increment(Address::based(Profile, offset));
    }

    /// Puts the arguments of a `RuntimeCall` in the thread.
    #[inline(always)]
    fn pass_to_runtime(&mut self, arguments: &[Register]) {
        for (index, &argument) in (0..).zip(arguments) {
            self.code.store(W64, Address::argument(index), argument);
        }
    }

    fn call_stub(&mut self, call: StubCall) {
        self.code.call_address(self.stubs.entry(call));
    }

    fn call_leaf(&mut self, call: RuntimeCall) {
        debug_assert!(call.is_leaf());
        self.call_stub(StubCall::Runtime(call));
    }

    fn call_with_site(&mut self, call: StubCall, state: SiteState) {
        self.call_stub(call);
        self.record_site(state);
    }

    fn record_site(&mut self, state: SiteState) {
        debug_assert!(self.operands.is_flushed(), "the collector sees only the frame");
        self.output.add_site(self.code.here(), Site { position: self.position, state });
    }

    /// Calls the stub `thrower` unless the test holds.
    #[inline(always)]
    fn throw_unless(&mut self, is_fine: Test, thrower: u32) {
        let fine = self.code.skip_if(is_fine);
        self.code.call_address(thrower);
        self.code.land(fine);
    }

    fn thrower(&self, exception: ImplicitException) -> u32 {
        self.stubs.entry(StubCall::Throw(exception))
    }

    /// Puts the value of a link that was not known in `First`, with the operands still on the stack.
    fn await_link(&mut self, record: u32) {
        self.flush();
        // The rest of the record, and the statics of a class that it has waited for, are written before the value.
        let value = self.code.place_in_window(record, First);
        self.code.load_acquire(First, value);
        let is_linked = self.code.skip_if(compare(W32, First, Relation::NotEqual, 0));
        self.call_with_site(StubCall::Link, SiteState::Before);
        self.code.land(is_linked);
    }

    fn translate(&mut self, position: Position) {
        let body = self.source.body;
        if body.is_block_start(position) || self.source.probes.is_some() {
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
        if let Some(probes) = self.source.probes {
            self.probe(probes);
        }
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
            Instruction::Wide(kind, index) => self.push_bits(kind, self.source.body.wide_constants[index as usize]),
            Instruction::Float(value) => self.push_bits(Kind::Float, value.to_bits().into()),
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
