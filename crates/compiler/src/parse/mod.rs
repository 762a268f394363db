//! From bytecode to nodes, for the root method and for each inlined one.
//!
//! Calls become [`InternalOp::Invoke`] nodes and are reported as [`CallSite`]s; the parser inlines nothing. An
//! instruction leaves its operands on the stack until its last guard, so all its traps share one frame state.

mod arithmetic;
mod block_map;
mod branches;
mod calls;
mod exceptions;
mod flat;
mod frame;
mod layouts;
mod live_locals;
mod memory;
mod merges;
mod side_entries;
mod type_checks;

pub(crate) use branches::share;
pub(crate) use calls::{CallSite, Exits};

use crate::edit::{Builder, Editor, Join};
use crate::findings::Findings;
use crate::interface::{
    Constant, DeclaredType, Entry, ImplicitException, MethodId, MethodInfo, Origin, Profile, ProfileContext, Resume,
    Trap, TrapReason,
};
use crate::ir::{Definition, Fence, Graph, InternalOp, NodeId, OnException, Op, Repr};
use crate::types::{Objects, Type};
use block_map::BlockMap;
use layouts::Specialization;
use live_locals::LiveLocals;
use longship_classfile::{AccessFlags, Body, Instruction, Kind, Position, SlotKinds};
use merges::Merges;

/// One activation of a method in the graph.
pub(crate) struct Scope {
    pub method: MethodId,
    pub context: ProfileContext,
    /// The state of the call that this activation replaces.
    pub caller: Option<NodeId>,
    /// What becomes of an exception that leaves the method.
    pub on_exception: OnException,
    /// How often it is expected to run for each entry of the compiled code.
    pub frequency: f64,
}

/// Builds the root method. Returns its calls and what its code is called with. `prologue` may add code in front of the
/// bytecode, given the arguments and the state at the entry.
pub(crate) fn parse_root(
    editor: &mut Editor,
    findings: &mut Findings,
    method: MethodId,
    entry: Entry,
    prologue: impl FnOnce(&mut Builder, &[NodeId], NodeId) -> Option<()>,
) -> (Vec<CallSite>, Vec<Repr>) {
    let (info, context) = (editor.vm.method(method), editor.vm.context(method, None));
    let scope = Scope { method, context, caller: None, on_exception: OnException::Unwind, frequency: 1.0 };
    let (mut builder, mut exits) = (Builder::at(editor, Graph::START), Exits::default());
    let mut parser = Parser::new(&mut builder, findings, &mut exits, &scope, &info, entry);
    let (parameters, begins) = match entry {
        Entry::Method | Entry::Scalarized => {
            (parser.receive_parameters(entry == Entry::Scalarized), parser.enter_by_call(prologue))
        }
        Entry::OnStackReplacement(position) => (parser.enter_from_buffer(position), Some(())),
    };
    if begins.is_some() {
        parser.run();
    }
    (exits.calls, parameters)
}

/// Builds an inlined method at the builder's place, and adds the ways out of it to `exits`.
pub(crate) fn parse_inlined(
    builder: &mut Builder,
    findings: &mut Findings,
    exits: &mut Exits,
    scope: &Scope,
    arguments: &[NodeId],
) {
    let info = builder.vm.method(scope.method);
    let mut parser = Parser::new(builder, findings, exits, scope, &info, Entry::Method);
    parser.set_parameters(arguments);
    parser.receiver = arguments.first().copied();
    parser.lock_method();
    parser.run();
}

struct Parser<'p, 'e, 'a> {
    builder: &'p mut Builder<'e, 'a>,
    findings: &'p mut Findings,
    exits: &'p mut Exits,
    scope: &'p Scope,
    info: &'p MethodInfo,
    body: &'p Body,
    entry: Entry,
    specialization: Specialization,
    /// The part of the scope's that falls to this copy of the method.
    frequency: f64,
    live_locals: LiveLocals<'p>,
    blocks: BlockMap,
    merges: Merges,
    /// How often tier 0 entered the method, if its profile is to be trusted.
    invocations: Option<u32>,
    /// The exceptions that no handler of the method catches.
    uncaught: Join,
    method_lock: Option<NodeId>,
    /// The first argument of an inlined method.
    receiver: Option<NodeId>,

    block: usize,
    position: Position,
    /// The locals and then the stack.
    slots: Vec<NodeId>,
    /// The state from which the current instruction is executed again, once something has needed it.
    state: Option<NodeId>,
}

impl<'p, 'e, 'a> Parser<'p, 'e, 'a> {
    fn new(
        builder: &'p mut Builder<'e, 'a>,
        findings: &'p mut Findings,
        exits: &'p mut Exits,
        scope: &'p Scope,
        info: &'p MethodInfo,
        entry: Entry,
    ) -> Self {
        let body = info.body.as_deref().expect("only a method with code is parsed");
        let blocks = BlockMap::new(body, entry);
        findings.parsed_bytes += u64::from(body.code_size);
        builder.set_origin(Origin { method: scope.method, position: blocks.start(0) });
        Self {
            live_locals: LiveLocals::new(body, builder.is_debuggable),
            merges: Merges::new(&blocks),
            invocations: builder.vm.invocations(scope.context),
            uncaught: Join::default(),
            method_lock: None,
            receiver: None,
            block: 0,
            position: blocks.start(0),
            slots: vec![builder.unused(); body.max_locals.into()],
            state: None,
            builder,
            findings,
            exits,
            scope,
            info,
            body,
            entry,
            specialization: Specialization::Except(Vec::new()),
            frequency: scope.frequency,
            blocks,
        }
    }

    /// What every caller guarantees of a parameter. It may pass any `int` for a narrower integer.
    fn parameter_type(&self, index: usize) -> Type {
        let (vm, declared) = (self.builder.vm, self.info.parameters[index]);
        if index == 0 && !self.info.access.contains(AccessFlags::STATIC) {
            return Type::non_null(Objects::declared(vm, self.info.holder));
        }
        if declared.kind == Kind::Reference {
            Type::declared(vm, declared)
        } else {
            Type::full(Repr::of(declared.kind))
        }
    }

    /// The local in which each parameter arrives.
    fn parameter_slots(&self) -> impl Iterator<Item = usize> + use<'p> {
        let sizes = self.body.entry_kinds.iter().map(|kind| usize::from(kind.slots()));
        sizes.scan(0, |next, size| Some(std::mem::replace(next, *next + size)))
    }

    /// The casts matter where a method handle or an interface has hidden a class from the caller.
    fn set_parameters(&mut self, arguments: &[NodeId]) {
        for (index, slot) in self.parameter_slots().enumerate() {
            let ty = self.parameter_type(index);
            self.slots[slot] = self.builder.cast(arguments[index], ty);
        }
    }

    /// Returns what the code is called with.
    fn receive_parameters(&mut self, is_scalarized: bool) -> Vec<Repr> {
        let kinds = self.body.entry_kinds.iter().enumerate();
        let mut parameters: Vec<_> = kinds.map(|(index, &kind)| (Repr::of(kind), self.parameter_type(index))).collect();
        let arguments = match is_scalarized {
            true => self.receive_by_convention(&mut parameters),
            false => self.builder.receive(&parameters),
        };
        self.parameter_slots().zip(arguments).for_each(|(slot, argument)| self.slots[slot] = argument);
        parameters.into_iter().map(|(repr, _)| repr).collect()
    }

    /// Returns the arguments. A vector that comes as an object is speculated to be of the species that could have come in a register.
    fn receive_by_convention(&mut self, parameters: &mut Vec<(Repr, Type)>) -> Vec<NodeId> {
        let (ordinary, received) = self.builder.receive_scalarized(self.scope.method, parameters);
        let arguments = |builder: &mut Builder, is_exact| {
            let mut arguments = ordinary.clone();
            received.iter().for_each(|(index, it)| arguments[*index] = builder.argument_for(it, is_exact));
            arguments
        };
        let (is_exact, mut others) = (!self.has_trapped(TrapReason::Species), Join::default());
        if is_exact {
            received.iter().for_each(|(_, it)| self.builder.require_own_species(it, &mut others));
        }
        let place = self.builder.place;
        if self.builder.merge(others).is_some() {
            self.parameter_slots().zip(arguments(self.builder, false)).for_each(|(slot, it)| self.slots[slot] = it);
            let state = self.capture(Resume::Entry);
            self.builder.trap(Trap { reason: TrapReason::Species, invalidates: true }, state);
        }
        self.builder.place = place;
        arguments(self.builder, is_exact)
    }

    fn enter_by_call(&mut self, prologue: impl FnOnce(&mut Builder, &[NodeId], NodeId) -> Option<()>) -> Option<()> {
        // An inlined method goes by its own call instead, whose record no other caller has added to.
        for (index, class) in self.builder.vm.parameter_classes(self.scope.context) {
            let slot = self.parameter_slots().nth(index.into()).expect("only a parameter has a record");
            self.slots[slot] = self.builder.expect(self.slots[slot], class);
        }
        let state = self.capture(Resume::Entry);
        self.builder.append(Op::EntryPoll, Repr::None, &[], Some(state));
        let arguments: Vec<_> = self.parameter_slots().map(|slot| self.slots[slot]).collect();
        prologue(self.builder, &arguments, state)?;
        self.lock_method();
        Some(())
    }

    /// No stack check is needed: the frame takes the place of one that has passed its own.
    fn enter_from_buffer(&mut self, position: Position) -> Vec<Repr> {
        let (kinds, live) = (SlotKinds::new(self.body).at(position), self.live_locals.at(position));
        let is_assigned =
            |slot| self.body.instructions.iter().any(|&it| block_map::assigned_locals(it).contains(&slot));
        let constant_parameters: Vec<_> = self.parameter_slots().enumerate().filter(|it| !is_assigned(it.1)).collect();
        let locals = kinds.locals.iter().enumerate().map(|(slot, kind)| kind.filter(|_| live.contains(slot)));
        let (vm, has_values) = (self.builder.vm, self.builder.has_values);
        let values = if has_values { vm.value_locals(self.scope.method, position) } else { Vec::new() };
        self.slots.clear();
        for (slot, kind) in locals.chain(kinds.stack.iter().copied()).enumerate() {
            let parameter = constant_parameters.iter().find(|parameter| parameter.1 == slot);
            let value = kind.map(|kind| {
                let class = values.iter().find(|local| usize::from(local.0) == slot).map(|local| local.1);
                let ty = class
                    .map_or(Type::of_kind(kind), |class| Type::declared(vm, DeclaredType { kind, class: Some(class) }));
                let ty = parameter.map_or(ty, |&(index, _)| self.parameter_type(index));
                self.builder.append_typed(Definition::new(Op::OsrValue(slot as u32), Repr::of(kind), &[]), ty)
            });
            self.slots.push(value.unwrap_or(self.builder.unused()));
        }
        if self.info.access.contains(AccessFlags::SYNCHRONIZED) {
            let lock = Definition::new(Op::OsrValue(self.slots.len() as u32), Repr::Reference, &[]);
            self.method_lock = Some(self.builder.append_typed(lock, Type::non_null(Objects::ANY)));
        }
        vec![Repr::Long]
    }

    fn lock_method(&mut self) {
        if self.info.access.contains(AccessFlags::SYNCHRONIZED) {
            let lock = if self.info.access.contains(AccessFlags::STATIC) {
                self.mirror(self.info.holder)
            } else {
                self.slots[0]
            };
            self.method_lock = Some(lock);
            let state = self.capture(Resume::Reexecute);
            self.builder.append(InternalOp::MonitorEnter, Repr::None, &[lock], Some(state));
        }
    }

    fn run(mut self) {
        self.parse_specializations();
        self.parse_blocks();
    }

    fn parse_blocks(mut self) {
        if self.blocks.flow.is_irreducible {
            self.builder.note_irreducible_loop();
        }
        self.arrive(0);
        while self.begin_next_block().is_some() {
            self.parse_block();
        }
        self.throw_uncaught();
    }

    fn parse_block(&mut self) -> Option<()> {
        loop {
            self.state = None;
            self.builder.set_origin(Origin { method: self.scope.method, position: self.position });
            // States can take memory quadratic in a method's size, so the budget cannot wait for the end of the phase.
            if self.builder.check_budget().is_err() {
                self.builder.append(Op::Unreachable, Repr::None, &[], None);
                return None;
            }
            self.parse_instruction()?;
            let next = self.position.next();
            if self.body.is_block_start(next) {
                return self.jump(next);
            }
            self.position = next;
        }
    }

    /// `None` if control does not go on to the next instruction in the same block.
    fn parse_instruction(&mut self) -> Option<()> {
        match self.body[self.position] {
            Instruction::Nop => {}
            Instruction::Null => self.push_constant(Constant::Null),
            Instruction::Int(value) => self.push_constant(Constant::Int(value)),
            Instruction::Wide(kind, index) => {
                let bits = self.body.wide_constants[index as usize];
                self.push_constant(if kind == Kind::Long {
                    Constant::Long(bits as i64)
                } else {
                    Constant::Double(bits)
                })
            }
            Instruction::Float(value) => self.push_constant(Constant::Float(value.to_bits())),
            Instruction::Constant { .. } => {
                let constant = self.resolved(self.builder.vm.constant_at(self.scope.method, self.position))?;
                self.push_constant(constant);
            }
            Instruction::Load(_, slot) => self.push(self.slots[usize::from(slot)]),
            Instruction::Store(kind, slot) => self.store_local(kind, slot),
            Instruction::Increment(slot, amount) => self.increment(slot, amount),
            Instruction::Stack(op) => self.shuffle(op),
            Instruction::Binary(op, kind) => self.binary(op, kind)?,
            Instruction::Negate(_) => self.negate(),
            Instruction::Convert(_, to) => self.convert(to),
            Instruction::CompareLong => self.compare(0),
            Instruction::CompareFloat { unordered, .. } => self.compare(unordered),
            Instruction::If(condition, operands, target) => self.branch(condition, operands, target)?,
            Instruction::Goto(target) => self.jump(target)?,
            Instruction::Switch(index) => self.switch(&self.body.switches[index as usize])?,
            Instruction::Return(_) => self.leave()?,
            Instruction::ArrayLoad(kind) => self.load_element(kind)?,
            Instruction::ArrayStore(kind) => self.store_element(kind)?,
            Instruction::ArrayLength => self.array_length()?,
            Instruction::GetField { .. } | Instruction::GetStatic { .. } => self.load_field()?,
            Instruction::PutField { .. } | Instruction::PutStatic { .. } => self.store_field()?,
            Instruction::Invoke { kind, result, .. } => self.invoke(kind, result)?,
            Instruction::New(_) => self.new_instance()?,
            Instruction::NewArray(kind) => self.new_array(kind)?,
            Instruction::NewReferenceArray(_) => self.new_array(Kind::Reference)?,
            Instruction::NewMultiArray { .. } => self.new_multi_array()?,
            Instruction::CheckCast(_) => self.check_cast()?,
            Instruction::InstanceOf(_) => self.instance_of()?,
            Instruction::Throw => {
                let exception = self.non_null(self.operand(0))?;
                self.trap_if_throws_are_watched()?;
                self.throw(exception)?;
            }
            Instruction::MonitorEnter => {
                let object = self.non_null(self.operand(0))?;
                if self.builder.may_be_value(object) {
                    let (has_identity, hub) = (self.builder.has_identity(object), self.builder.hub_of(object));
                    self.throw_unless(has_identity, ImplicitException::Identity, &[hub])?;
                }
                self.finish(None);
                let state = self.capture(Resume::AfterLock);
                self.builder.append(InternalOp::MonitorEnter, Repr::None, &[object], Some(state));
            }
            Instruction::MonitorExit => {
                let object = self.non_null(self.operand(0))?;
                self.unlock(object)?;
                self.finish(None);
            }
        }
        Some(())
    }

    fn unlock(&mut self, object: NodeId) -> Option<()> {
        let owned = self
            .builder
            .append_typed(Definition::new(InternalOp::MonitorExit, Repr::Int, &[object]), Type::range(0, 1));
        let test = self.builder.compare_with(crate::ir::Condition::NotEqual, owned, 0);
        self.trap_unless(test, TrapReason::IllegalMonitorState)
    }

    fn leave(&mut self) -> Option<()> {
        let kind = self.info.result.kind;
        let result = (kind != Kind::Void).then(|| self.operand(0)).map(|value| self.builder.narrowed_to(kind, value));
        if let Some(lock) = self.method_lock {
            self.unlock(lock)?;
        }
        if self.info.needs_constructor_fence {
            match self.receiver {
                Some(object) => drop(self.builder.append(InternalOp::Publish, Repr::None, &[object], None)),
                None => self.builder.fence(Fence::StoreStore),
            }
        }
        match self.scope.caller {
            Some(_) => self.exits.returns.add(self.builder.place, result),
            None => drop(self.builder.append(Op::Return, Repr::None, result.as_slice(), None)),
        }
        None
    }

    /// The record of the current instruction, if there is one to trust.
    fn profile(&self) -> Option<Profile> {
        self.invocations.and_then(|_| self.builder.vm.profile(self.scope.context, self.position))
    }

    fn has_trapped(&self, reason: TrapReason) -> bool {
        self.builder.vm.has_trapped(self.scope.context, self.position, reason)
    }

    fn mirror(&mut self, class: crate::interface::ClassId) -> NodeId {
        let mirror = self.builder.vm.mirror(class);
        self.builder.constant(Constant::Object(mirror))
    }
}
