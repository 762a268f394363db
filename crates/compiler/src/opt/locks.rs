//! Drops the lock of an object that is locked already, and an unlock that the next lock undoes.

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::escape::with_elided_locks;
use crate::interface::RuntimeCall;
use crate::ir::{Edge, Graph, InternalOp, NodeId, Op};

/// How far after an unlock its lock is looked for.
const MAX_DISTANCE: usize = 12;

pub(crate) fn merge_locks(editor: &mut Editor) {
    if editor.find_all(|op| op == InternalOp::MonitorEnter.into()).len() < 2 {
        return;
    }
    editor.with_fuel("merging nested locks", drop_nested_locks);
    super::simplify(editor);
    for exit in editor.find_all(|op| op == InternalOp::MonitorExit.into()) {
        editor.work_for(exit);
        editor.with_fuel("merging adjacent locks", |editor| join_with_next_lock(editor, exit));
    }
}

fn locked_object(graph: &Graph, node: NodeId) -> NodeId {
    graph.uncast(graph.operands(node)[0])
}

fn remove(editor: &mut Editor, node: NodeId) {
    let owned = editor.int(1);
    editor.replace_fixed(node, Some(owned), editor.previous(node));
}

/// Each safepoint under such a lock says so in its state. Nothing is done unless every path nests its locks alike.
fn drop_nested_locks(editor: &mut Editor) -> Option<()> {
    let cfg = Cfg::of(editor);
    let (mut at_start, mut nested, mut safepoints) = (vec![None; cfg.nodes.len()], Vec::new(), Vec::new());
    for block in cfg.flow.blocks() {
        // Each object, with whether that lock of it is dropped.
        let mut held: Vec<(NodeId, bool)> = at_start[block].clone().unwrap_or_default();
        for &node in &cfg.nodes[block] {
            let mut is_dropped = false;
            match editor.op(node) {
                op @ (Op::Internal(InternalOp::MonitorEnter) | Op::Runtime(RuntimeCall::LockNew)) => {
                    let object = locked_object(editor, node);
                    is_dropped = op.is_safepoint() && held.iter().any(|lock| lock.0 == object);
                    held.push((object, is_dropped));
                }
                // A loop may be entered with locks that tier 0 has taken.
                Op::Internal(InternalOp::MonitorExit) if !held.is_empty() => {
                    is_dropped = held.pop().filter(|lock| lock.0 == locked_object(editor, node))?.1;
                }
                _ => {}
            }
            let dropped: Vec<_> = held.iter().filter(|lock| lock.1).map(|lock| lock.0).collect();
            if is_dropped {
                nested.push(node);
            } else if !dropped.is_empty() {
                safepoints.extend(editor.state(node).map(|state| (node, state, dropped)));
            }
        }
        let agrees = |&successor: &usize| *at_start[successor].get_or_insert_with(|| held.clone()) == held;
        cfg.flow.successors[block].iter().all(agrees).then_some(())?;
    }
    for (safepoint, state, objects) in safepoints {
        let state = with_elided_locks(editor, state, &objects);
        editor.set_input(safepoint, Edge::State, Some(state));
    }
    nested.iter().for_each(|&node| remove(editor, node));
    (!nested.is_empty()).then_some(())
}

/// Only stores may lie in between, besides the unlock's own check, so no state ever lacks the lock. They may move under
/// it, and other threads cannot count on getting a turn.
fn join_with_next_lock(editor: &mut Editor, exit: NodeId) -> Option<()> {
    let step = |&place: &NodeId| match editor.op(editor.next(place)) {
        Op::Store(_) | Op::Internal(InternalOp::Publish) => Some(editor.next(place)),
        _ => editor
            .as_guard(editor.next(place))
            .filter(|_| editor.operands(editor.next(place))[0] == exit)
            .map(|guard| guard.0),
    };
    let enter = editor.next(std::iter::successors(Some(exit), step).take(MAX_DISTANCE).last()?);
    (editor.is(enter, InternalOp::MonitorEnter) && locked_object(editor, enter) == locked_object(editor, exit))
        .then_some(())?;
    [exit, enter].into_iter().for_each(|node| remove(editor, node));
    Some(())
}
