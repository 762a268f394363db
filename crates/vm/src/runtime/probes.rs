//! What tier 0 and the unwinder tell a debugger, and how a thread carries out its orders.

use super::stub::Stub;
use super::unwind;
use crate::arch::stubs::Outcome;
use crate::code::{Baseline, Breakpoints, CodeKind, FieldUse, Operand};
use crate::events::{Event, Location};
use crate::frames::{Activation, Frame};
use crate::memory::window;
use crate::thread::orders::{Exit, Saved};
use crate::{Field, Handle, JavaFrame, Method, Obj, Result, Thread, Trace, Value, Watches, vm};
use longship_abi::SiteState;
use longship_classfile::{Instruction, Kind, Position, SlotKinds};
use longship_compiler::interface::Location as Place;

/// The youngest frame, which is tier 0's. It stays where it is while listeners run.
struct Probed {
    stub: Stub,
    frame: Frame,
    code: &'static Baseline,
    position: Position,
}

fn is_hidden(thread: &Thread, method: &Method) -> bool {
    let is_half_mounted =
        thread.java_id().is_virtual && thread.local().continuations.virtual_thread_segment().is_none();
    is_half_mounted || method.moves_continuations()
}

impl Probed {
    fn new(thread: &Thread, stub: Stub) -> Self {
        let frame = stub.caller(thread);
        let code = frame.code.as_baseline();
        Self { stub, frame, code, position: code.site(frame.offset()).position }
    }

    fn location(&self) -> Location<'static> {
        JavaFrame { method: self.code.method(), position: Some(self.position) }.location()
    }

    /// The value of this kind that starts so many slots below the top of the expression stack.
    fn operand(&self, thread: &Thread, below_top: u16, kind: Kind) -> Value {
        let depth = self.code.version.body.stack_depth(self.position).expect("the instruction is running");
        let offset = self.code.tables.frame.operand((depth - below_top).into());
        // SAFETY: the instruction's own operands are of the kinds that it says, and the collector keeps them current.
        unsafe { Value::from_bits(thread, kind, self.frame.read(Place::Stack(offset))) }
    }

    fn report_field_access(&self, thread: &mut Thread) -> Result<()> {
        let (version, instruction) = (self.code.version, self.code.version.body[self.position]);
        let usage = match instruction {
            Instruction::GetField { .. } | Instruction::GetStatic { .. } => FieldUse::Read,
            Instruction::PutField { .. } | Instruction::PutStatic { .. } => FieldUse::Write,
            _ => return Ok(()),
        };
        let Operand::Field(field) = thread.without_steps(|thread| version.resolve(thread, self.position))? else {
            unreachable!("the instruction names a field")
        };
        if field.is_static() {
            field.class().initialize(thread)?;
        }
        let receiver = || self.operand(thread, instruction.stack_effect().0, Kind::Reference).reference();
        let object = (!field.is_static()).then(receiver).flatten();
        if Breakpoints::is_watched(field, usage) && (field.is_static() || object.is_some()) {
            let value = (usage == FieldUse::Write).then(|| self.operand(thread, field.kind().slots(), field.kind()));
            thread.post(Event::FieldAccess { at: self.location(), field, object, value });
        }
        Ok(())
    }

    /// Does what a debugger has asked for, if that is for this frame. `has_reported_exit` keeps a return from being told twice.
    fn obey(&self, thread: &mut Thread, has_reported_exit: bool) -> Result<Option<Outcome>> {
        thread.heed_suspension();
        if !thread.is_watched(Watches::ORDERS) {
            return Ok(None);
        }
        if let Some(arguments) = thread.own_orders(|orders| orders.repeated_call.take()) {
            return Ok(Some(self.repeat_call(thread, &arguments)));
        }
        thread.throw_ordered_exception()?;
        let height = thread.java_frames().count();
        let Some((_, exit)) = thread.own_orders(|orders| orders.exit.take_if(|exit| exit.0 >= height)) else {
            return Ok(None);
        };
        let kind = self.code.method().descriptor().result().kind();
        let result = match exit {
            Exit::Pop => {
                let arguments = self.arguments(thread);
                thread.own_orders(|orders| {
                    orders.frame_pops.retain(|pop| pop.0 < height);
                    orders.repeated_call = Some(arguments);
                });
                Saved::Bits(0)
            }
            Exit::Return(result) if has_reported_exit => result,
            Exit::Return(result) => {
                report_exit(thread, self.code.method(), Some(result.value(thread, kind)));
                result
            }
        };
        Ok(Some(self.leave(thread, kind, &result)))
    }

    /// The parameters as they are now, slot by slot. One whose slot has been given another use is zero.
    fn arguments(&self, thread: &Thread) -> Vec<Saved> {
        let body = &self.code.version.body;
        let kinds = SlotKinds::new(body).at(self.position).locals;
        let slots = body.entry_kinds.iter().flat_map(|&kind| [Some(kind), None].into_iter().take(kind.slots().into()));
        let save = |(slot, kind): (usize, Option<Kind>)| {
            let bits = self.frame.read(Place::Stack(self.code.tables.frame.slot(slot as u32)));
            // SAFETY: the slot has a value of that kind.
            let value =
                kind.filter(|_| kinds[slot] == kind).map(|kind| unsafe { Value::from_bits(thread, kind, bits) });
            value.map_or(Saved::Bits(0), |value| Saved::new(thread, value))
        };
        slots.enumerate().map(save).collect()
    }

    fn leave(&self, thread: &Thread, kind: Kind, result: &Saved) -> Outcome {
        for address in Activation::Generated(self.frame).frames_with_locks().flat_map(|(_, locks)| locks) {
            // SAFETY: the frame's map says that it is a reference, and no safepoint has passed.
            unsafe { Obj::from_address(address) }.inspect(|&object| _ = thread.unlock(object));
        }
        self.stub.set_result(kind, result.bits(thread));
        let only_return = window::address(vm().stubs().endings.only_return);
        // SAFETY: the slot has the frame's return address, and the result is in its register.
        unsafe { self.stub.resume_at(thread, only_return, self.frame.return_slot(), &[]) }
    }

    /// For the instruction after the call that a popped frame has returned from.
    fn repeat_call(&self, thread: &Thread, arguments: &[Saved]) -> Outcome {
        let (call, tables) = (Position(self.position.0 - 1), &self.code.tables);
        let depth = self.code.version.body.stack_depth(call).expect("the call has been made");
        for (slot, argument) in (u32::from(depth) - arguments.len() as u32..).zip(arguments) {
            let address = self.frame.address_of(Place::Stack(tables.frame.operand(slot)));
            // SAFETY: the slot is this frame's, and the call takes just what its callee had as parameters.
            unsafe { (address as *mut u64).write(argument.bits(thread)) };
        }
        let pc = self.frame.code.start() + tables.resumption(call).offset as usize;
        // SAFETY: the frame is as it was before the call, and code with probes keeps no operand in a register.
        unsafe { self.stub.resume_at(thread, pc, self.frame.sp, &[]) }
    }
}

/// Serves `StubCall::Probe`.
pub(super) fn at_instruction(thread: &mut Thread, stub: Stub) -> Result<Outcome> {
    let probed = Probed::new(thread, stub);
    let (version, at) = (probed.code.version, probed.location());
    if is_hidden(thread, version.method) {
        return Ok(Outcome::Return);
    }
    // After each event a debugger may have given new orders.
    macro_rules! obey {
        ($has_reported_exit:expr) => {
            if let Some(outcome) = probed.obey(thread, $has_reported_exit)? {
                return Ok(outcome);
            }
        };
    }
    obey!(false);
    if thread.is_watched(Watches::STEPS) && !thread.local().hides_steps.get() {
        thread.post(Event::Step(at));
        obey!(false);
    }
    if version.has_probe_at(probed.position) {
        if Breakpoints::current().has(version.method, version.body.bci(probed.position)) {
            thread.post(Event::Breakpoint(at));
            obey!(false);
        }
        probed.report_field_access(thread)?;
        obey!(false);
    }
    if let Instruction::Return(kind) = version.body[probed.position]
        && thread.is_watched(Watches::CALLS | Watches::EXITS)
    {
        let result = probed.operand(thread, kind.slots(), version.method.descriptor().result().kind());
        report_exit(thread, version.method, Some(result));
        obey!(true);
    }
    Ok(Outcome::Return)
}

/// Serves `StubCall::EntryProbe`.
pub(super) fn at_entry(thread: &mut Thread, stub: Stub) -> Result<Outcome> {
    let probed = Probed::new(thread, stub);
    if is_hidden(thread, probed.code.method()) {
        return Ok(Outcome::Return);
    }
    if let Some(outcome) = probed.obey(thread, false)? {
        return Ok(outcome);
    }
    if thread.is_watched(Watches::CALLS) {
        thread.post(Event::MethodEntry(probed.code.method()));
    }
    Ok(Outcome::Return)
}

/// For the youngest frame. It has no result if an exception ends it.
pub(super) fn report_exit(thread: &mut Thread, method: &Method, result: Option<Value>) {
    if thread.is_watched(Watches::CALLS) && !is_hidden(thread, method) {
        thread.post(Event::MethodExit { method, result });
    }
    let may_be_awaited = |pops: &[(usize, u32, usize)]| pops.iter().any(|pop| pop.1 == method.offset());
    if thread.is_watched(Watches::EXITS) && thread.own_orders(|orders| may_be_awaited(&orders.frame_pops)) {
        let height = thread.java_frames().count();
        let pops: Vec<_> = thread.own_orders(|orders| orders.frame_pops.extract_if(.., |it| it.0 >= height).collect());
        for (_, _, requester) in pops.into_iter().filter(|pop| pop.0 == height) {
            thread.post(Event::FramePop { method, is_by_exception: result.is_none(), requester });
        }
    }
}

/// Whether the youngest frame, which is tier 0's, must not be replaced by optimized code.
pub(super) fn needs_tier_0(thread: &Thread) -> bool {
    let is_awaited = || {
        let height = thread.java_frames().count();
        thread.own_orders(|orders| orders.frame_pops.iter().any(|pop| pop.0 == height))
    };
    thread.is_watched(Watches::IN_TIER_0) || thread.is_watched(Watches::EXITS) && is_awaited()
}

/// For a poll of a thread that may have orders.
pub(super) fn at_poll(thread: &mut Thread, stub: Stub) -> Result<()> {
    thread.heed_suspension();
    if thread.is_watched(Watches::IN_TIER_0) {
        let frame = stub.caller(thread);
        match &frame.code.kind {
            CodeKind::Baseline(code) if !is_hidden(thread, code.method()) => return thread.throw_ordered_exception(),
            CodeKind::Optimized(_) => frame.mark(thread.local()),
            _ => {}
        }
    }
    Ok(())
}

/// Tells of an exception that the unwinder has not seen before. A debugger may then have the frame end in another way.
pub(super) fn report_throw(thread: &mut Thread, stub: Stub, exception: &mut Handle) -> Option<Outcome> {
    let trace: Trace = thread.java_frames().collect();
    let at = trace.frames().first().filter(|frame| !is_hidden(thread, frame.method))?.location();
    let handler = trace.frames().iter().find_map(|&frame| unwind::handler_in(thread, frame, *exception));
    thread.post(Event::Throw { exception: *exception, at, handler });
    let frame = stub.try_caller(thread).filter(|_| at.bci.is_some())?;
    let CodeKind::Baseline(code) = &frame.code.kind else { return None };
    (code.site(frame.offset()).state != SiteState::Entry).then_some(())?;
    Probed::new(thread, stub).obey(thread, false).map_err(|thrown| *exception = thread.catch(thrown)).ok()?
}

impl Thread {
    /// For JNI, before it reads a field or writes this value.
    #[inline]
    pub fn report_field_access(&mut self, field: &Field, holder: Handle, value: Option<Value>) {
        if Breakpoints::is_watched(field, if value.is_some() { FieldUse::Write } else { FieldUse::Read }) {
            let youngest: Trace = self.java_frames().take(1).collect();
            for frame in youngest.frames() {
                let (at, object) =
                    (Location { bci: Some(0), ..frame.location() }, (!field.is_static()).then_some(holder));
                self.post(Event::FieldAccess { at, field, object, value });
            }
        }
    }
}
