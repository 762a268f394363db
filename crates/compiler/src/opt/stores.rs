//! Removes the stores that change nothing, such as a zero in a new object, and those that are overwritten unseen.

use super::locations::{Location, Writes};
use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::ir::{Alias, Graph, NodeId, Op};

/// How many stores further on an overwriting one is looked for.
const MAX_DISTANCE: usize = 16;

/// The location of a store that floating loads can see.
pub(super) fn stored_location(graph: &Graph, node: NodeId) -> Option<Location> {
    let Op::Store(access) = graph.op(node) else { return None };
    matches!(access.alias, Alias::Field(_) | Alias::Element(_)).then(|| Location::of(graph, node, access))
}

/// Whether a load reads this class of memory as it is just after `place`.
pub(super) fn is_read_after(graph: &Graph, place: NodeId, alias: Alias) -> bool {
    let is_reader = |&user: &NodeId| {
        matches!(graph.op(user), Op::Load(access) if access.alias == alias)
            && graph.definition(user).memory == Some(place)
    };
    graph.uses(place).iter().any(is_reader)
}

pub(crate) fn eliminate_stores(editor: &mut Editor) {
    let stores: Vec<_> = editor.ids().filter_map(|node| Some((node, stored_location(editor, node)?))).collect();
    if stores.is_empty() {
        return;
    }
    let cfg = Cfg::of(editor);
    let writes = Writes::new(editor, &cfg);
    // One kind goes before the other is looked for, or each of two equal stores would count on the other.
    let idle: Vec<_> =
        stores.iter().filter(|&&(store, location)| changes_nothing(editor, &writes, store, location)).collect();
    idle.into_iter().for_each(|&(store, _)| remove(editor, store));
    for (store, location) in stores {
        if !editor.is_removed(store) && is_overwritten(editor, store, location) {
            remove(editor, store);
        }
    }
}

fn remove(editor: &mut Editor, store: NodeId) {
    editor.work_for(store);
    editor.with_fuel("removing a store", |editor| {
        editor.bypass(store);
        Some(())
    });
}

fn changes_nothing(editor: &mut Editor, writes: &Writes, store: NodeId, location: Location) -> bool {
    let (value, write) =
        (editor.uncast(editor.operands(store)[1]), writes.last(editor, location, editor.previous(store)));
    if let (Op::Load(access), Some(place)) = (editor.op(value), editor.definition(value).memory)
        && Location::of(editor, value, access) == location
    {
        return writes.last(editor, location, place) == write;
    }
    writes.value(editor, location, write).is_some_and(|old| editor.uncast(old) == value)
}

/// Any other node than a store may let something see the first value: a call, a trap, another thread.
fn is_overwritten(graph: &Graph, store: NodeId, location: Location) -> bool {
    let followers = std::iter::successors(Some(store), |&place| {
        Some(graph.next(place)).filter(|&next| {
            matches!(graph.op(next), Op::Store(_)) && !is_read_after(graph, place, location.access.alias)
        })
    });
    followers.skip(1).take(MAX_DISTANCE).any(|later| stored_location(graph, later) == Some(location))
}
