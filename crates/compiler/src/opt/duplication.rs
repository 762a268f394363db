//! Tail duplication: the store that follows a merge moves into each path that leads there, so that the merge comes closer to a
//! test which those paths decide.

use crate::edit::Editor;
use crate::ir::{Alias, Definition, Edge, Graph, InternalOp, NodeId, Op};
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};

/// The most stores that one merge's paths get together,
const MAX_COPIES: usize = 8;
/// and the most floating nodes that may depend on the merge.
const MAX_DEPENDENTS: usize = 100;

pub(super) fn is_duplicable(graph: &Graph, node: NodeId) -> bool {
    matches!(graph.op(node), Op::Store(access) if matches!(access.alias, Alias::Field(_) | Alias::Element(_)))
        || graph.is(node, InternalOp::Publish)
}

/// The node that would follow the merge if as much as may be were duplicated.
pub(super) fn first_unduplicable(graph: &Graph, merge: NodeId) -> NodeId {
    let mut node = graph.next(merge);
    for _ in 0..MAX_COPIES / graph.operands(merge).len().max(1) {
        if is_duplicable(graph, node) {
            node = graph.next(node);
        }
    }
    node
}

/// Tells whether it could be done.
pub(super) fn duplicate_next(editor: &mut Editor, merge: NodeId) -> bool {
    let node = editor.next(merge);
    let duplicate = |editor: &mut Editor| {
        let dependents = dependents(editor, merge).filter(|it| leaves_no_load_behind(editor, it, node))?;
        for (index, end) in editor.operands(merge).to_vec().into_iter().enumerate() {
            let mut path = Path { dependents: &dependents, index, copies: FxHashMap::from_iter([(merge, end)]) };
            let definition = path.copy_inputs(editor, node);
            let copy = editor.add(definition, Type::Void);
            editor.set_input(merge, Edge::Operand(index), Some(copy));
        }
        editor.bypass(node);
        // What only the original has used would now see the copies.
        super::split_branches::remove_unused(editor, &dependents);
        Some(())
    };
    editor.with_fuel("duplicating a store", duplicate).is_some()
}

/// The merge's phis, the floating nodes that are pinned at it, and all but phis that floats and uses those.
fn dependents(graph: &Graph, merge: NodeId) -> Option<FxHashSet<NodeId>> {
    let mut pending: Vec<_> = graph.uses(merge).iter().copied().filter(|&it| !graph.op(it).is_fixed()).collect();
    let mut found: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let floats =
            |&user: &NodeId| !graph.op(user).is_fixed() && !graph.op(user).is_state() && graph.op(user) != Op::Phi;
        pending.extend(graph.uses(value).iter().copied().filter(floats).filter(|&user| found.insert(user)));
        (found.len() <= MAX_DEPENDENTS).then_some(())?;
    }
    Some(found)
}

/// A load that needs the merge and must come before the store has no place left, unless it serves only the store and so moves with it.
fn leaves_no_load_behind(graph: &Graph, dependents: &FxHashSet<NodeId>, store: NodeId) -> bool {
    let Some(written) = graph.op(store).killed_memory() else { return true };
    let may_be_earlier = |&&load: &&NodeId| {
        matches!(graph.op(load), Op::Load(access) if access.alias == written)
            && graph.definition(load).memory != Some(store)
    };
    let mut pending: Vec<_> = dependents.iter().filter(may_be_earlier).copied().collect();
    let mut seen = FxHashSet::default();
    while let Some(node) = pending.pop() {
        if !dependents.contains(&node) || graph.op(node) == Op::Phi {
            return false;
        }
        pending.extend(graph.uses(node).iter().filter(|&&user| user != store && seen.insert(user)));
    }
    true
}

/// One way into the merge.
struct Path<'p> {
    dependents: &'p FxHashSet<NodeId>,
    index: usize,
    copies: FxHashMap<NodeId, NodeId>,
}

impl Path<'_> {
    fn copy_inputs(&mut self, editor: &mut Editor, node: NodeId) -> Definition {
        let mut definition = editor.definition(node).clone();
        let Definition { control, memory, operands, .. } = &mut definition;
        control.iter_mut().chain(memory).chain(operands).for_each(|input| *input = self.copy(editor, *input));
        editor.work_for(node);
        definition
    }

    fn copy(&mut self, editor: &mut Editor, node: NodeId) -> NodeId {
        let copy = match self.copies.get(&node) {
            Some(&copy) => return copy,
            None if !self.dependents.contains(&node) => return node,
            None if editor.op(node) == Op::Phi => editor.operands(node)[self.index],
            None => {
                let definition = self.copy_inputs(editor, node);
                editor.make_typed(definition, editor.ty(node))
            }
        };
        self.copies.insert(node, copy);
        copy
    }
}
