//! Puts other code in the place of a call.

use crate::edit::{Builder, Editor, Test};
use crate::interface::{ProfileContext, Resume, Trap, TrapReason};
use crate::ir::{Definition, FramePoint, Graph, InternalOp, Invoke, NodeId, Op, Probability, Repr};
use crate::parse::{CallSite, Exits};
use crate::types::Type;
use smallvec::SmallVec;

/// An `Invoke` node, taken apart.
pub(super) struct Call {
    pub node: NodeId,
    pub invoke: Invoke,
    pub arguments: SmallVec<[NodeId; 8]>,
    pub state: NodeId,
}

impl Call {
    pub fn at(graph: &Graph, node: NodeId) -> Self {
        let (Op::Internal(InternalOp::Invoke(invoke)), Some(state)) = (graph.op(node), graph.state(node)) else {
            panic!("{node:?} is no call");
        };
        Self { node, invoke, arguments: SmallVec::from_slice(graph.operands(node)), state }
    }

    /// Replaces the call by what `build` makes, and returns the calls in that.
    pub fn replace(&self, editor: &mut Editor, build: impl FnOnce(&mut Builder, &mut Exits)) -> Vec<CallSite> {
        let (mut builder, mut exits) = (Builder::instead_of(editor, self.node), Exits::default());
        build(&mut builder, &mut exits);
        let mut dead = Vec::new();
        // The value and the place at which a set of paths arrives, or a stub whose users are then removed.
        let mut arrive = |builder: &mut Builder, join, replaced: NodeId| match builder.merge(join) {
            Some(value) => {
                let (ty, has_value) = (builder.ty(replaced), builder.repr(replaced) != Repr::None);
                (value.filter(|_| has_value).map(|value| builder.cast(value, ty)), builder.place)
            }
            None => {
                let stub = builder.add(Definition::new(InternalOp::Start, Repr::None, &[]), Type::Void);
                dead.push(stub);
                (Some(stub), stub)
            }
        };
        let (result, after) = arrive(&mut builder, exits.returns, self.node);
        if builder.op(self.node).is_branch() {
            let successors = builder.successors(self.node);
            let caught = builder.next(successors[1]);
            let (exception, handler) = arrive(&mut builder, exits.throws, caught);
            builder.replace_fixed(caught, exception, handler);
            builder.replace_fixed(successors[1], None, handler);
            builder.replace_fixed(successors[0], None, after);
        }
        editor.replace_fixed(self.node, result, after);
        if !dead.is_empty() {
            editor.remove_code(dead);
        }
        exits.calls
    }

    /// Ends the current path with a call like this one, and returns it.
    pub fn emit(&self, builder: &mut Builder, exits: &mut Exits, invoke: Invoke, arguments: &[NodeId]) -> NodeId {
        let (call, exception) = builder.invoke(invoke, arguments, self.state);
        exception.inspect(|&exception| exits.throws.add(exception, Some(exception)));
        exits.returns.add(builder.place, Some(call).filter(|&call| builder.repr(call) != Repr::None));
        call
    }

    pub fn callee_context(&self, editor: &Editor) -> ProfileContext {
        let point = editor.frame(self.state).point;
        editor.vm.context(self.invoke.method, Some((point.context, point.position)))
    }

    pub fn has_trapped(&self, editor: &Editor, reason: TrapReason) -> bool {
        let point = editor.frame(self.state).point;
        editor.vm.has_trapped(point.context, point.position, reason)
    }

    /// The state from which tier 0 makes the call, for a site that `can_reexecute`.
    pub fn state_before(&self, editor: &mut Editor) -> NodeId {
        let point = FramePoint { resume: Resume::Reexecute, ..editor.frame(self.state).point };
        let mut definition = Definition { op: Op::FrameState(point), ..editor.definition(self.state).clone() };
        let method_lock = definition.operands.pop();
        for &argument in &self.arguments {
            definition.operands.push(editor.uncast(argument));
            if matches!(editor.repr(argument), Repr::Long | Repr::Double) {
                definition.operands.push(editor.unused());
            }
        }
        definition.operands.extend(method_lock);
        editor.add(definition, Type::Void)
    }

    /// Leaves the call to tier 0.
    pub fn trap(&self, builder: &mut Builder, reason: TrapReason) {
        let (state, invalidates) = (self.state_before(builder), !self.has_trapped(builder, reason));
        builder.trap(Trap { reason, invalidates }, state);
    }

    /// Goes on where `test` holds, and traps elsewhere.
    pub fn trap_unless(&self, builder: &mut Builder, test: Test, reason: TrapReason) -> Option<()> {
        let [holds, fails] = builder.branch(test, 1.0 - Probability::NEVER);
        if builder.enter(fails).is_some() {
            self.trap(builder, reason);
        }
        builder.enter(holds)
    }
}
