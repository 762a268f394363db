//! Invoke instructions.

use super::Parser;
use super::exceptions::EXCEPTION_PROBABILITY;
use crate::edit::{Builder, Join};
use crate::interface::{ClassId, Constant, Profile, Resume, TypeProfile};
use crate::ir::{Definition, Effects, InternalOp, Invoke, NodeId, OnException, Op, Repr};
use crate::types::Type;
use longship_classfile::{InvokeKind, Kind};
use smallvec::SmallVec;

/// How often a call without a profile is taken to run for each entry of its method. Most calls are cold, and taking each
/// for a hot one fills the whole inlining budget in every method.
const UNPROFILED_FREQUENCY: f64 = 0.05;

/// A call that the inliner has yet to look at. Every call must pass through it, since it adds the receiver check.
#[derive(Clone, Debug)]
pub(crate) struct CallSite {
    pub node: NodeId,
    /// How often it is expected to run for each entry of the compiled code.
    pub frequency: f64,
    pub receivers: Option<TypeProfile>,
    /// As in `CallTarget`.
    pub receiver_check: Option<ClassId>,
    /// Whether the arguments are just what the instruction pops, so that tier 0 can execute it again.
    pub can_reexecute: bool,
    /// Whether it has been put off for a round already.
    pub has_waited: bool,
    /// Whether it comes behind the tests for its likely receivers.
    pub has_plan: bool,
}

/// What comes out of the code that replaces a call.
#[derive(Default)]
pub(crate) struct Exits {
    pub returns: Join,
    /// Only if the call catches exceptions.
    pub throws: Join,
    pub calls: Vec<CallSite>,
}

impl Builder<'_, '_> {
    /// Adds a call and goes on after it. Returns it and, if it catches, the place that has its exception.
    pub(crate) fn invoke(&mut self, invoke: Invoke, arguments: &[NodeId], state: NodeId) -> (NodeId, Option<NodeId>) {
        let result = self.vm.method(invoke.method).result;
        let definition = Definition::new(InternalOp::Invoke(invoke), Repr::of(result.kind), arguments);
        let call = self.append_typed(Definition { state: Some(state), ..definition }, Type::declared(self.vm, result));
        if invoke.on_exception != OnException::Catch {
            return (call, None);
        }
        let successors = self.add_successors(&[1.0 - EXCEPTION_PROBABILITY, EXCEPTION_PROBABILITY]);
        self.place = successors[1];
        let exception =
            self.append_typed(Definition::new(Op::CaughtException, Repr::Reference, &[]), self.throwables());
        self.place = successors[0];
        (call, Some(exception))
    }
}

impl Parser<'_, '_, '_> {
    pub(super) fn invoke(&mut self, kind: InvokeKind, result: Kind) -> Option<()> {
        let vm = self.builder.vm;
        let target = self.resolved(vm.call_at(self.scope.method, self.position))?;
        if kind.has_receiver() {
            self.non_null(self.operand(0))?;
        } else if kind == InvokeKind::Static {
            self.initialize(vm.method(target.method).holder)?;
        }
        let mut arguments: SmallVec<[NodeId; 8]> = self.operands().collect();
        let (count, receivers, classes, result_class) = match self.profile() {
            Some(Profile::Call { count, receivers, arguments, result }) => (Some(count), receivers, arguments, result),
            _ => Default::default(),
        };
        for (index, class) in classes {
            arguments[usize::from(index)] = self.builder.expect(arguments[usize::from(index)], class);
        }
        arguments.extend(target.appendix.map(|appendix| self.builder.constant(Constant::Object(appendix))));
        let invoke = Invoke {
            method: target.method,
            dispatch: target.dispatch,
            on_exception: self.exception_route(),
            is_scalarized: false,
            effects: Effects::Any,
        };
        self.finish(None);
        let state = self.capture(Resume::AfterCall);
        let (node, exception) = self.builder.invoke(invoke, &arguments, state);

        let per_entry = count
            .zip(self.invocations)
            .map_or(UNPROFILED_FREQUENCY, |(count, all)| f64::from(count) / f64::from(all.max(1)));
        self.exits.calls.push(CallSite {
            node,
            frequency: self.frequency * per_entry,
            receivers,
            receiver_check: target.receiver_check,
            can_reexecute: target.appendix.is_none(),
            has_waited: false,
            has_plan: false,
        });
        if let Some(exception) = exception {
            let normal = std::mem::replace(&mut self.builder.place, exception);
            self.state = Some(state);
            self.throw(exception);
            self.builder.place = normal;
        }
        if result != Kind::Void {
            let value = result_class.map_or(node, |class| self.builder.expect(node, class));
            self.push(value);
        }
        Some(())
    }

    /// The barrier before the first use of a class. A static method runs only once its class has passed it.
    pub(super) fn initialize(&mut self, class: ClassId) -> Option<()> {
        let is_own = class == self.info.holder && self.info.access.contains(longship_classfile::AccessFlags::STATIC);
        if is_own || self.builder.vm.class(class).is_initialized {
            return Some(());
        }
        let state = self.state_before();
        self.builder.initialize_class(class, state)
    }
}
