//! What can be saved on the allocations that escape analysis leaves.

use crate::edit::{Builder, Editor};
use crate::interface::{Trap, TrapReason};
use crate::ir::{Condition, Graph, InternalOp, NodeId, Op, Probability};
use longship_abi::{object, storage_shift};

/// How far back an allocation looks for another that it can follow, and how large it may be.
const MAX_STEPS: usize = 64;
const MAX_FOLLOWER_SIZE: u32 = 256;

/// Takes the state from each small allocation that directly follows another. A back end can then make them as a group, and the
/// earlier object stays new, so stores into it need no barrier.
pub(crate) fn join_allocations(editor: &mut Editor) {
    for node in editor.find_all(|op| matches!(op, Op::NewInstance { .. } | Op::NewArray(_))) {
        let is_small = editor.allocated_size(node).is_some_and(|size| size <= MAX_FOLLOWER_SIZE);
        if is_small && editor.state(node).is_some() && follows_allocation(editor, node) {
            editor.work_for(node);
            editor.with_fuel("joining allocations", |editor| {
                editor.set_input(node, crate::ir::Edge::State, None);
                Some(())
            });
        }
    }
}

fn follows_allocation(graph: &Graph, node: NodeId) -> bool {
    let is_passed = |&node: &NodeId| matches!(graph.op(node), Op::Store(_) | Op::Internal(InternalOp::Publish));
    let mut earlier = std::iter::successors(graph.control(node), |&node| graph.control(node)).take(MAX_STEPS);
    earlier.find(|node| !is_passed(node)).is_some_and(|other| graph.allocated_size(other).is_some())
}

/// Removes the arrays that nothing reads, whatever their length.
pub(crate) fn remove_unread_arrays(editor: &mut Editor) {
    // The youngest go first, as their states may be all that mentions an older one.
    for array in editor.find_all(|op| matches!(op, Op::NewArray(_))).into_iter().rev() {
        if !editor.is_removed(array) {
            editor.work_for(array);
            editor.with_fuel("removing an array", |editor| remove_if_unread(editor, array));
        }
    }
}

/// A length that would throw, or that takes much memory, is left to tier 0.
fn remove_if_unread(editor: &mut Editor, array: NodeId) -> Option<()> {
    let (Op::NewArray(kind), state) = (editor.op(array), editor.state(array)?) else { return None };
    let point = editor.frame(state).point;
    (!editor.vm.has_trapped(point.context, point.position, TrapReason::RangeCheck)).then_some(())?;
    let (length, most) = (editor.operands(array)[1], i64::from(object::MAX_INLINE_SIZE >> storage_shift(kind)));
    let lengths = editor.integers(length);
    (lengths.min() <= most && lengths.max() >= 0).then_some(())?;
    stores_into(editor, array)?.into_iter().for_each(|store| editor.bypass(store));

    let mut builder = Builder::instead_of(editor, array);
    let is_small = builder.compare_with(Condition::BelowOrEqual, length, most);
    let [small, other] = builder.fork(is_small, 1.0 - Probability::NEVER);
    builder.place = other;
    builder.trap(Trap { reason: TrapReason::RangeCheck, invalidates: true }, state);
    builder.place = small;
    builder.finish(array, None);
    super::simplify(editor);
    Some(())
}

/// `None` if the array is used in any other way than as the place of a store.
fn stores_into(graph: &Graph, array: NodeId) -> Option<Vec<NodeId>> {
    let mut stores = Vec::new();
    for &user in graph.uses(array) {
        match graph.op(user) {
            op if op.is_region() || !graph.operands(user).contains(&array) => {}
            Op::Store(_) if !graph.accessed_values(user).contains(&array) => {
                if !stores.contains(&user) {
                    stores.push(user);
                }
            }
            _ => return None,
        }
    }
    Some(stores)
}
