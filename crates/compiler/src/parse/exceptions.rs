//! Traps and exceptions. An exception that has not happened at an instruction is left to tier 0; one that has is made
//! and dispatched in the graph.

use super::Parser;
use crate::edit::Test;
use crate::interface::{ImplicitException, KnownClass, RemarkSubject, Resume, RuntimeCall, Trap, TrapReason};
use crate::ir::{
    Access, Alias, BinaryOp, Condition, Definition, InternalOp, NodeId, OnException, Op, Probability, Repr, Storage,
};
use crate::types::{Objects, Type};
use longship_abi::{thread, watch};
use smallvec::SmallVec;

/// How likely an exception is where one has been seen.
pub(super) const EXCEPTION_PROBABILITY: f64 = 0.001;

impl Parser<'_, '_, '_> {
    /// Leaves the current instruction to tier 0.
    pub(super) fn trap(&mut self, reason: TrapReason) -> Option<()> {
        let (state, invalidates) = (self.state_before(), !self.has_trapped(reason));
        self.builder.trap(Trap { reason, invalidates }, state);
        None
    }

    /// Goes on where `test` holds, and traps elsewhere.
    pub(super) fn trap_unless(&mut self, test: Test, reason: TrapReason) -> Option<()> {
        let [holds, fails] = self.builder.branch(test, 1.0 - Probability::NEVER);
        self.builder.enter(fails).and_then(|()| self.trap(reason));
        self.builder.enter(holds)
    }

    /// The same for a speculation on the profile, unless it has failed before. Tells whether it was made.
    pub(super) fn speculate(&mut self, test: Test, reason: TrapReason) -> Option<bool> {
        let (state, is_new) = (self.state_before(), !self.has_trapped(reason));
        let why = if is_new { "the profile has no counterexample" } else { "it has failed before" };
        self.findings.remark(self.builder, state, RemarkSubject::Speculation(reason), is_new, why);
        if is_new {
            self.trap_unless(test, reason)?;
        }
        Some(is_new)
    }

    /// The instruction's constant, or a trap if it is not resolved.
    pub(super) fn resolved<T>(&mut self, constant: Option<T>) -> Option<T> {
        if constant.is_none() {
            self.trap(TrapReason::Unresolved);
        }
        constant
    }

    pub(super) fn throw_unless(&mut self, test: Test, exception: ImplicitException, details: &[NodeId]) -> Option<()> {
        let reason = TrapReason::from(exception);
        if !self.has_trapped(reason) {
            return self.trap_unless(test, reason);
        }
        let [holds, fails] = self.builder.branch(test, 1.0 - EXCEPTION_PROBABILITY);
        if self.builder.enter(fails).and_then(|()| self.trap_if_throws_are_watched()).is_some() {
            let mut arguments = SmallVec::<[NodeId; 3]>::from_slice(details);
            arguments.insert(0, self.builder.int(exception as i32));
            let call = Definition::new(Op::Runtime(RuntimeCall::CreateException), Repr::Reference, &arguments);
            let call = Definition { state: Some(self.state_before()), ..call };
            // With its class known the handler is too, and if that ignores it, it is never made.
            let exact = self.builder.vm.exception_class(exception).map(|class| Type::non_null(Objects::exactly(class)));
            let exception = self.builder.append_typed(call, exact.unwrap_or_else(|| self.builder.throwables()));
            self.throw(exception);
        }
        self.builder.enter(holds)
    }

    /// A debugger hears only of the exceptions that tier 0 throws.
    pub(super) fn trap_if_throws_are_watched(&mut self) -> Option<()> {
        if !self.builder.is_debuggable {
            return Some(());
        }
        let (base, word) = (self.builder.thread(), Access::at(Storage::I32, Alias::Runtime, thread::WATCHES));
        let watches = self.builder.fixed_load(word, &[base], Type::full(Repr::Int));
        let watches = self.builder.binary_by(BinaryOp::And, watches, watch::THROWS.into());
        let is_unwatched = self.builder.compare_with(Condition::Equal, watches, 0);
        let [goes_on, traps] = self.builder.branch(is_unwatched, 1.0 - Probability::NEVER);
        if self.builder.enter(traps).is_some() {
            let state = self.state_before();
            self.builder.trap(Trap { reason: TrapReason::Unreached, invalidates: false }, state);
        }
        self.builder.enter(goes_on)
    }

    /// `value` behind a null check.
    pub(super) fn non_null(&mut self, value: NodeId) -> Option<NodeId> {
        if !self.builder.ty(value).may_be_null() {
            return Some(value);
        }
        let test = self.builder.is_not_null(value);
        self.throw_unless(test, ImplicitException::NullPointer, &[])?;
        let object = self.builder.cast(value, Type::non_null(Objects::ANY));
        self.refine(value, object);
        Some(object)
    }

    /// What is to become of an exception from a call at the current instruction.
    pub(super) fn exception_route(&self) -> OnException {
        let passes_on = self.method_lock.is_none() && self.body.handlers_at(self.position).next().is_none();
        match (passes_on, self.has_trapped(TrapReason::UnexpectedException)) {
            // An exception leaves the frame faster through code of its own than by the tables.
            (true, true) if self.scope.on_exception == OnException::Unwind => OnException::Catch,
            (true, _) => self.scope.on_exception,
            (false, true) => OnException::Catch,
            (false, false) => OnException::Deoptimize,
        }
    }

    /// Sends `exception` from the current instruction to its handler. The frame is left as it was.
    pub(super) fn throw(&mut self, exception: NodeId) -> Option<()> {
        let body = self.body;
        for handler in body.handlers_at(self.position) {
            let Some(index) = handler.catch_type else { return self.enter_handler(handler.target, exception) };
            let Some(class) = self.builder.vm.catch_class(self.scope.method, index) else {
                // Only a call has had effects by now.
                let after_call =
                    self.state.filter(|&state| self.builder.frame(state).point.resume == Resume::AfterCall);
                return match after_call {
                    Some(state) => self.rethrow_in_tier_0(exception, state),
                    None => self.trap(TrapReason::Unresolved),
                };
            };
            let test = self.builder.is_instance(exception, class);
            let [matches, differs] = self.builder.branch(test, 0.5);
            if self.builder.enter(matches).is_some() {
                let objects = Objects::instances_of(self.builder.vm, class);
                let caught = self.builder.cast_nullable(exception, objects);
                self.enter_handler(handler.target, caught);
            }
            self.builder.enter(differs)?;
        }
        self.uncaught.add(self.builder.place, Some(exception));
        None
    }

    fn enter_handler(&mut self, target: longship_classfile::Position, exception: NodeId) -> Option<()> {
        let stack = self.slots.split_off(self.body.max_locals.into());
        self.slots.push(exception);
        self.jump(target);
        self.slots.pop();
        self.slots.extend(stack);
        None
    }

    fn rethrow_in_tier_0(&mut self, exception: NodeId, state: NodeId) -> Option<()> {
        self.builder.append(Op::Runtime(RuntimeCall::Rethrow), Repr::None, &[exception], Some(state));
        self.builder.append(Op::Unreachable, Repr::None, &[], None);
        None
    }

    /// Builds the one way by which exceptions leave the method.
    pub(super) fn throw_uncaught(&mut self) -> Option<()> {
        let exception = self.builder.merge(std::mem::take(&mut self.uncaught))??;
        if let Some(lock) = self.method_lock {
            self.builder.append(InternalOp::MonitorExit, Repr::Int, &[lock], None);
        }
        match (self.scope.on_exception, self.scope.caller) {
            (OnException::Catch, _) => self.exits.throws.add(self.builder.place, Some(exception)),
            (OnException::Deoptimize, Some(caller)) => self.rethrow_in_tier_0(exception, caller)?,
            _ => drop(self.builder.append(Op::Unwind, Repr::None, &[exception], None)),
        }
        None
    }
}

impl crate::edit::Editor<'_> {
    pub(crate) fn throwables(&self) -> Type {
        Type::non_null(Objects::instances_of(self.vm, self.vm.known_class(KnownClass::Throwable)))
    }
}
