//! Finds out what a method would cost at one call, by parsing it into a graph of its own.

use super::replacement::Call;
use crate::edit::{Builder, Editor};
use crate::findings::Findings;
use crate::ir::{Definition, Graph, InternalOp, NodeId, OnException, Op};
use crate::opt;
use crate::parse::{self, Exits, Scope};

/// About how many machine instructions a node puts on the paths that run.
fn cost(op: Op) -> usize {
    use InternalOp::*;
    match op {
        Op::Internal(Invoke(_) | IfSubtype) => 3,
        Op::NewInstance { .. } | Op::NewArray(_) | Op::Switch(_) => 5,
        Op::Internal(Publish) => 0,
        Op::Internal(MonitorEnter | MonitorExit) => 12,
        Op::FrameState(_) | Op::Trap(_) | Op::Phi | Op::Parameter(_) | Op::Return | Op::Unreachable => 0,
        Op::Internal(Start | Merge | Loop | Successor(..) | Cast | Expect(_) | Removed) => 0,
        _ => usize::from(!op.is_leaf()),
    }
}

/// The cost of what is left of the callee once its profile has pruned it and the arguments' types have folded it.
pub(super) fn optimized_size(caller: &Editor, call: &Call) -> usize {
    let mut editor = Editor::new(caller.vm, caller.target);
    editor.limits = caller.limits;
    let mut builder = Builder::at(&mut editor, Graph::START);
    let stand_in = |(index, &argument): (u32, &NodeId)| match caller.op(argument) {
        Op::Constant(constant) => builder.constant(constant),
        _ => {
            builder.append_typed(Definition::new(Op::Parameter(index), caller.repr(argument), &[]), caller.ty(argument))
        }
    };
    let arguments: Vec<_> = (0..).zip(&call.arguments).map(stand_in).collect();
    let scope = Scope {
        method: call.invoke.method,
        context: call.callee_context(caller),
        caller: None,
        on_exception: OnException::Unwind,
        frequency: 1.0,
    };
    parse::parse_inlined(&mut builder, &mut Findings::default(), &mut Exits::default(), &scope, &arguments);
    opt::simplify(&mut editor);
    editor.ids().map(|node| cost(editor.op(node))).sum()
}
