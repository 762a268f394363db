//! Weakens the fence after a volatile store where no volatile load can tell: the object is not published yet, or another such
//! fence comes first.

use crate::edit::Editor;
use crate::ir::{Fence, Graph, InternalOp, NodeId, Op, Repr};

/// How many fixed nodes are looked at in either direction.
const MAX_DISTANCE: usize = 48;

pub(crate) fn weaken_fences(editor: &mut Editor) {
    let fences = editor.find_all(|op| op == Op::Fence(Fence::StoreLoad));
    // Those that go first cannot stand in for others.
    for is_needless in [follows_store_to_private_object, is_repeated] {
        for &fence in &fences {
            if editor.op(fence) == Op::Fence(Fence::StoreLoad) && is_needless(editor, fence) {
                editor.work_for(fence);
                editor.with_fuel("weakening a fence", |editor| {
                    editor.set_op(fence, Op::Fence(Fence::Release));
                    Some(())
                });
            }
        }
    }
}

fn follows_store_to_private_object(graph: &Graph, fence: NodeId) -> bool {
    let store = graph.previous(fence);
    let Op::Store(_) = graph.op(store) else { return false };
    let object = graph.uncast(graph.operands(store)[0]);
    let keeps_it_private = |&node: &NodeId| match graph.op(node) {
        Op::Store(_) => {
            let (base, value) = (graph.uncast(graph.operands(node)[0]), graph.uncast(graph.operands(node)[1]));
            let is_other = value != object && (graph.op(value).is_leaf() || graph.op(value).is_fixed());
            base == object || graph.repr(value) != Repr::Reference || is_other
        }
        Op::Fence(_) | Op::If(_) | Op::NewInstance { .. } | Op::NewArray(_) => true,
        op => matches!(op, Op::Internal(InternalOp::Successor(..) | InternalOp::IfSubtype | InternalOp::Publish)),
    };
    let earlier = std::iter::successors(Some(store), |&node| graph.control(node)).take(MAX_DISTANCE);
    graph.is_allocation(object) && earlier.take_while(keeps_it_private).any(|node| node == object)
}

/// Deoptimization has a fence of its own, so a trap may lie in between.
fn is_repeated(graph: &Graph, fence: NodeId) -> bool {
    let mut place = fence;
    for _ in 0..MAX_DISTANCE {
        let next = graph.next(place);
        place = match graph.op(next) {
            Op::Fence(Fence::StoreLoad | Fence::Full) | Op::Atomic(..) => return true,
            Op::Store(_)
            | Op::Fence(Fence::Release | Fence::Stores | Fence::StoreStore)
            | Op::Internal(InternalOp::Publish) => next,
            Op::NewInstance { .. } | Op::NewArray(_) => next,
            _ => match graph.as_guard(next) {
                Some((passed, _)) => passed,
                None => return false,
            },
        };
    }
    false
}
