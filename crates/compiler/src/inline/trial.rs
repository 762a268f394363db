//! Finds out what a method would cost and gain at one call, by parsing it into a graph of its own. The calls that it passes the
//! caller's knowledge on to are explored in turn.

use super::policy::size;
use super::replacement::Call;
use crate::edit::{Builder, Editor};
use crate::findings::Findings;
use crate::interface::Dispatch;
use crate::ir::{Definition, Graph, InternalOp, NodeId, OnException, Op};
use crate::opt;
use crate::parse::{self, CallSite, Exits, Scope};

/// Below the first call, the tree is explored this deep, at calls that are made this often for each entry of their method, and into
/// methods of at most this many instructions.
const MAX_DEPTH: u32 = 3;
const MIN_EXPLORED_FREQUENCY: f64 = 0.2;
const MAX_EXPLORED_SIZE: usize = 200;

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

pub(super) struct Trial {
    /// The cost of what is left of the callee once its profile has pruned it and the arguments' types have folded it.
    pub size: usize,
    /// For each time that the call is made, how many calls in it and below it only the arguments' types bind.
    pub bound_calls: f64,
}

/// Whether the caller knows the class of this argument, and the callee by itself would not.
fn is_news(editor: &Editor, call: &Call, index: usize) -> bool {
    let class = editor.ty(call.arguments[index]).objects().and_then(|objects| objects.exact_class());
    let declared = editor.vm.method(call.invoke.method).parameters.get(index).and_then(|parameter| parameter.class);
    class.is_some() && class != declared
}

pub(super) fn passes_news(editor: &Editor, call: &Call) -> bool {
    (0..call.arguments.len()).any(|index| is_news(editor, call, index))
}

/// `budget` is the instructions that may still be parsed.
pub(super) fn explore(caller: &Editor, call: &Call, depth: u32, budget: &mut usize) -> Trial {
    *budget = budget.saturating_sub(size(&caller.vm.method(call.invoke.method)));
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
    let mut exits = Exits::default();
    parse::parse_inlined(&mut builder, &mut Findings::default(), &mut exits, &scope, &arguments);
    opt::simplify(&mut editor);
    let frequent =
        exits.calls.iter().filter(|site| site.frequency >= MIN_EXPLORED_FREQUENCY && !editor.is_removed(site.node));
    let bound_calls = frequent.map(|site| site.frequency * calls_bound_at(&editor, site, depth, budget)).sum();
    Trial { size: editor.ids().map(|node| cost(editor.op(node))).sum(), bound_calls }
}

/// For a call in a trial's graph.
fn calls_bound_at(editor: &Editor, site: &CallSite, depth: u32, budget: &mut usize) -> f64 {
    let call = Call::at(editor, site.node);
    let is_from_caller = |index: usize| {
        matches!(editor.op(editor.uncast(call.arguments[index])), Op::Parameter(_) | Op::Constant(_))
            && is_news(editor, &call, index)
    };
    if call.invoke.dispatch != Dispatch::Direct {
        let is_mixed = site.receivers.as_ref().is_none_or(|profile| profile.sole_class().is_none());
        return f64::from(is_mixed && is_from_caller(0));
    }
    let is_explored = depth < MAX_DEPTH
        && (0..call.arguments.len()).any(is_from_caller)
        && (1..=MAX_EXPLORED_SIZE.min(*budget)).contains(&size(&editor.vm.method(call.invoke.method)));
    if is_explored { explore(editor, &call, depth + 1, budget).bound_calls } else { 0.0 }
}
