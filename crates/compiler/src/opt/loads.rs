//! Gives each floating load its reaching definition as its memory input, which frees loop-invariant loads from their
//! loops, and replaces the loads whose value is known from a store, an allocation or another load.

use crate::analysis::{Cfg, MemoryDefinitions, Point};
use crate::edit::Editor;
use crate::ir::{Access, Alias, Edge, Graph, InternalOp, NodeId, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many stores to other places a load looks past.
const MAX_SKIPPED_STORES: usize = 16;
/// With how many loads of the same content, on other paths, a load is compared.
const MAX_REMEMBERED_LOADS: usize = 16;

/// What an access touches: its base without casts, and its index.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
struct Location {
    access: Access,
    base: NodeId,
    index: Option<NodeId>,
}

impl Location {
    fn of(graph: &Graph, node: NodeId, access: Access) -> Self {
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
        are_other_objects || self.index.zip(other.index).is_some_and(|(a, b)| are_different(graph, a, b))
    }
}

fn are_different(graph: &Graph, a: NodeId, b: NodeId) -> bool {
    let split = |index| graph.as_binary_by(index, crate::ir::BinaryOp::Add).unwrap_or((index, 0));
    let ((a_root, a_offset), (b_root, b_offset)) = (split(a), split(b));
    (a_root == b_root && a_offset != b_offset) || graph.integers(a).intersection(graph.integers(b)).is_none()
}

/// Tells whether any load was removed.
pub(crate) fn forward_loads(editor: &mut Editor) -> bool {
    let loads = editor.find_all(|op| matches!(op, Op::Load(_) | Op::Internal(InternalOp::ArrayLength)));
    if loads.is_empty() {
        return false;
    }
    let cfg = Cfg::new(editor);
    let memory = MemoryDefinitions::new(editor, &cfg);
    let mut forwarder = Forwarder { editor, cfg: &cfg, memory, known: FxHashMap::default() };
    loads.into_iter().fold(false, |progress, load| forwarder.visit_with_fuel(load) | progress)
}

/// What a load reads: an object, and a location in it after its last write, unless it is an array's length.
type Content = (NodeId, Option<(Location, NodeId)>);

struct Forwarder<'f, 'a> {
    editor: &'f mut Editor<'a>,
    cfg: &'f Cfg,
    memory: MemoryDefinitions<'f>,
    /// The loads so far, each with the place from which it is valid.
    known: FxHashMap<Content, SmallVec<[(NodeId, Point); 1]>>,
}

impl Forwarder<'_, '_> {
    fn visit_with_fuel(&mut self, load: NodeId) -> bool {
        self.editor.work_for(load);
        let has_removed = self.editor.instruments.has_fuel() && self.visit(load);
        if has_removed {
            self.editor.burn_fuel("forwarding a load");
        }
        has_removed
    }

    fn visit(&mut self, load: NodeId) -> bool {
        let base = self.editor.uncast(self.editor.operands(load)[0]);
        let content = match (self.editor.op(load), self.editor.definition(load).memory) {
            (Op::Load(access), Some(place)) => {
                let definition = self.memory.after(place, access.alias);
                self.editor.set_input(load, Edge::Memory, Some(definition));
                let location = Location::of(self.editor, load, access);
                let last_write = self.last_write(location, definition);
                if let Some(value) = self.written_value(load, location, last_write) {
                    self.editor.replace(load, value);
                    return true;
                }
                Some((location, last_write))
            }
            (Op::Load(_), None) => return false,
            _ => None,
        };
        self.share(load, (base, content))
    }

    /// The nearest definition that may have changed the location.
    fn last_write(&self, location: Location, mut definition: NodeId) -> NodeId {
        for _ in 0..MAX_SKIPPED_STORES {
            let Op::Store(access) = self.editor.op(definition) else { break };
            if !location.cannot_overlap(Location::of(self.editor, definition, access), self.editor) {
                break;
            }
            definition = self.memory.after(self.editor.previous(definition), location.access.alias);
        }
        definition
    }

    fn written_value(&mut self, load: NodeId, location: Location, write: NodeId) -> Option<NodeId> {
        let editor = &mut *self.editor;
        if editor.is_allocation(location.base)
            && self.cfg.dominates(self.cfg.point(write), self.cfg.point(location.base))
        {
            return Some(editor.zero(editor.repr(load)));
        }
        let Op::Store(access) = editor.op(write) else { return None };
        if Location::of(editor, write, access) != location {
            return None;
        }
        let value = editor.as_stored(access.storage, editor.operands(write)[1]);
        if !editor.repr(load).is_reference() {
            return Some(value);
        }
        // The load's type may rest on guards that come after the store.
        let guard = self.valid_from(load);
        let editor = &mut *self.editor;
        Some(editor.cast_at(self.cfg.nodes[guard.block][guard.index], value, editor.ty(load)))
    }

    /// The deepest of the places that a load needs to be behind, apart from the definitions of its location's parts.
    fn valid_from(&self, load: NodeId) -> Point {
        let graph: &Graph = self.editor;
        let is_cast = |&node: &NodeId| graph.is(node, InternalOp::Cast);
        let casts = graph.operands(load).iter().flat_map(|&operand| {
            std::iter::successors(Some(operand), |&cast| graph.operands(cast).first().copied()).take_while(is_cast)
        });
        let places = casts.chain([load]).filter_map(|node| graph.control(node)).chain(graph.definition(load).memory);
        places.map(|place| self.cfg.point(place)).max().unwrap_or_default()
    }

    /// Of two loads of the same content, keeps the one that is valid wherever the other is.
    fn share(&mut self, load: NodeId, content: Content) -> bool {
        let (from, cfg) = (self.valid_from(load), self.cfg);
        let others = self.known.entry(content).or_default();
        if let Some(&(survivor, _)) = others.iter().find(|&&(_, other)| cfg.dominates(other, from)) {
            merge(self.editor, cfg, (load, from), survivor);
            return true;
        }
        let count = others.len();
        others.retain(|&mut other| {
            let is_dominated = cfg.dominates(from, other.1);
            if is_dominated {
                merge(self.editor, cfg, other, load);
            }
            !is_dominated
        });
        let has_merged = others.len() < count;
        if others.len() == MAX_REMEMBERED_LOADS {
            others.remove(0);
        }
        others.push((load, from));
        has_merged
    }
}

/// What the type of `load` says beyond that of `survivor` holds only behind its own guards.
fn merge(editor: &mut Editor, cfg: &Cfg, (load, guard): (NodeId, Point), survivor: NodeId) {
    let value = editor.cast_at(cfg.nodes[guard.block][guard.index], survivor, editor.ty(load));
    editor.replace(load, value);
}
