//! Gives each floating load its reaching definition as its memory input, which frees loop-invariant loads from their
//! loops, and replaces the loads whose value is known from a store, an allocation or another load.

use super::locations::{Location, Writes};
use crate::analysis::{Cfg, Point};
use crate::edit::Editor;
use crate::ir::{Edge, Graph, InternalOp, NodeId, Op};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// With how many loads of the same content, on other paths, a load is compared.
const MAX_REMEMBERED_LOADS: usize = 16;

/// Tells whether any load was removed.
///
/// A phi of references hides from escape analysis that they are one object, so `through_regions` is for after that.
pub(crate) fn forward_loads(editor: &mut Editor, through_regions: bool) -> bool {
    let loads = editor.find_all(|op| matches!(op, Op::Load(_) | Op::Internal(InternalOp::ArrayLength)));
    if loads.is_empty() {
        return false;
    }
    let cfg = Cfg::of(editor);
    let writes = Writes::new(editor, &cfg);
    let mut forwarder = Forwarder { editor, cfg: &cfg, writes, known: FxHashMap::default() };
    let progress = loads.iter().fold(false, |progress, &load| forwarder.visit_with_fuel(load) | progress);
    through_regions && forwarder.forward_through_regions(&loads) || progress
}

/// What a load reads: an object, and a location in it after its last write, unless it is an array's length.
type Content = (NodeId, Option<(Location, NodeId)>);

pub(super) struct Forwarder<'f, 'a> {
    pub editor: &'f mut Editor<'a>,
    pub cfg: &'f Cfg,
    pub writes: Writes<'f>,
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
                let definition = self.writes.definitions.after(place, access.alias);
                self.editor.set_input(load, Edge::Memory, Some(definition));
                let location = Location::of(self.editor, load, access);
                let last_write = self.writes.last(self.editor, location, definition);
                if let Some(value) = self.writes.value(self.editor, location, last_write) {
                    self.replace(load, value);
                    return true;
                }
                Some((location, last_write))
            }
            (Op::Load(_), None) => return false,
            _ => None,
        };
        self.share(load, (base, content))
    }

    pub fn replace(&mut self, load: NodeId, value: NodeId) {
        merge(self.editor, self.cfg, (load, self.valid_from(load)), value);
    }

    /// A load of the location since `write` that is valid at `place`.
    pub fn earlier_load(&self, location: Location, write: NodeId, place: NodeId) -> Option<NodeId> {
        let loads = self.known.get(&(location.base, Some((location, write))))?;
        let is_valid = |&&(load, from): &&(NodeId, Point)| {
            !self.editor.is_removed(load) && self.cfg.dominates(from, self.cfg.point(place))
        };
        loads.iter().find(is_valid).map(|&(load, _)| load)
    }

    /// The deepest of the places that a load needs to be behind, apart from the definitions of its location's parts.
    fn valid_from(&self, load: NodeId) -> Point {
        let graph: &Graph = self.editor;
        let casts = graph.operands(load).iter().flat_map(|&operand| graph.casts(operand));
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
