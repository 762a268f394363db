//! Places in the heap, and what they are known to hold.

use crate::analysis::{Cfg, MemoryDefinitions};
use crate::edit::Editor;
use crate::ir::{Access, Alias, Graph, NodeId, Op};

/// How many stores to other places are looked past.
const MAX_SKIPPED_STORES: usize = 16;

/// What an access touches: its base without casts, and its index.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub access: Access,
    pub base: NodeId,
    pub index: Option<NodeId>,
}

impl Location {
    pub fn of(graph: &Graph, node: NodeId, access: Access) -> Self {
        let address = graph.address(node);
        Self { access, base: graph.uncast(address.base), index: address.index.map(|(index, _)| graph.uncast(index)) }
    }

    fn cannot_overlap(self, other: Self, graph: &Graph) -> bool {
        if self.access.alias != other.access.alias {
            return other.access.alias != Alias::Any;
        }
        let is_fresh = |base| graph.is_allocation(base);
        let is_identified = |base| is_fresh(base) || matches!(graph.op(base), Op::Constant(_) | Op::Parameter(_));
        let are_other_objects = self.base != other.base
            && ((is_fresh(self.base) && is_identified(other.base))
                || (is_fresh(other.base) && is_identified(self.base)));
        are_other_objects
            || self.access == other.access
                && self.access.is_element()
                && self.index.zip(other.index).is_some_and(|(a, b)| are_different(graph, a, b))
    }
}

fn are_different(graph: &Graph, a: NodeId, b: NodeId) -> bool {
    let ((a_root, a_offset), (b_root, b_offset)) = (graph.as_offset(a), graph.as_offset(b));
    (a_root == b_root && a_offset != b_offset) || graph.integers(a).intersection(graph.integers(b)).is_none()
}

pub(super) struct Writes<'c> {
    pub cfg: &'c Cfg,
    pub definitions: MemoryDefinitions<'c>,
}

impl<'c> Writes<'c> {
    pub fn new(graph: &Graph, cfg: &'c Cfg) -> Self {
        Self { cfg, definitions: MemoryDefinitions::new(graph, cfg) }
    }

    /// The nearest definition, up to and including `place`, that may have changed the location.
    pub fn last(&self, graph: &Graph, location: Location, place: NodeId) -> NodeId {
        let mut definition = self.definitions.after(place, location.access.alias);
        for _ in 0..MAX_SKIPPED_STORES {
            let Op::Store(access) = graph.op(definition) else { break };
            if !location.cannot_overlap(Location::of(graph, definition, access), graph) {
                break;
            }
            definition = self.definitions.after(graph.previous(definition), location.access.alias);
        }
        definition
    }

    /// What a load of the location gives if `write` is its last write, and is a store to it or older than its object.
    pub fn value(&self, editor: &mut Editor, location: Location, write: NodeId) -> Option<NodeId> {
        if editor.is_allocation(location.base)
            && self.cfg.dominates(self.cfg.point(write), self.cfg.point(location.base))
        {
            return Some(editor.zero(location.access.storage.java_repr()));
        }
        let Op::Store(access) = editor.op(write) else { return None };
        (Location::of(editor, write, access) == location)
            .then(|| editor.as_stored(access.storage, editor.operands(write)[1]))
    }
}
