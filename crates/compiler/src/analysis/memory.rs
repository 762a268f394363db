//! Memory in SSA form, for each alias class.
//!
//! A definition is a fixed node: the start, a node that kills the class, or a region between whose dominator and itself
//! some path kills it. Two places with the same reaching definition see the same contents.

use super::{Cfg, Point};
use crate::interface::RuntimeCall;
use crate::ir::{Alias, Effects, Fence, Graph, InternalOp, Invoke, NodeId, Op, Storage};

/// Classes share a bit of a `u128` if there are more than that, which only makes them seem to overlap.
const CLASS_LIMIT: usize = u128::BITS as usize;
/// The forms of array elements, each a class. The current thread's class follows them, and then the fields'.
const ELEMENTS: [Storage; 8] = {
    use Storage::*;
    [I8, I16, U16, I32, I64, F32, F64, Compressed]
};
const ELEMENT_CLASSES: usize = ELEMENTS.len() + 1;

pub(crate) struct MemoryDefinitions<'c> {
    cfg: &'c Cfg,
    class_count: usize,
    /// For each block, the nodes that kill memory, by index and with the classes that they kill.
    killers: Vec<Vec<(usize, u128)>>,
    /// For each block and class, the definition that reaches the block's first node or is that node.
    at_entry: Vec<NodeId>,
}

fn class_of(alias: Alias) -> Option<usize> {
    match alias {
        Alias::Element(storage) => {
            Some(ELEMENTS.iter().position(|&it| it == storage).expect("arrays have such elements"))
        }
        Alias::CurrentThread => Some(ELEMENTS.len()),
        Alias::Field(number) => Some(ELEMENT_CLASSES + number as usize % (CLASS_LIMIT - ELEMENT_CLASSES)),
        Alias::Immutable | Alias::Runtime | Alias::OffHeap | Alias::Any => None,
    }
}

fn classes_of(alias: Alias) -> u128 {
    if alias == Alias::Any { u128::MAX } else { class_of(alias).map_or(0, |class| 1 << class) }
}

/// All but those that have only unchanging fields.
fn mutable_classes(graph: &Graph) -> u128 {
    let fields = (0..graph.field_count() as u32).filter(|&number| !graph.field(number).is_unchanging);
    fields.fold((1 << ELEMENT_CLASSES) - 1, |union, number| union | classes_of(Alias::Field(number)))
}

/// `Any` stands for what `Op::killed_memory` says.
fn effects_of(op: Op) -> Effects {
    match op {
        Op::Call(.., effects) | Op::Internal(InternalOp::Invoke(Invoke { effects, .. })) => effects,
        Op::Fence(Fence::StoreStore) => Effects::Any,
        Op::Fence(_)
        | Op::Internal(InternalOp::MonitorEnter | InternalOp::MonitorExit)
        | Op::Runtime(RuntimeCall::MonitorEnter | RuntimeCall::MonitorExit) => Effects::Mutable,
        _ => Effects::Any,
    }
}

impl<'c> MemoryDefinitions<'c> {
    pub fn new(graph: &Graph, cfg: &'c Cfg) -> Self {
        let mutable = mutable_classes(graph);
        let killed_by = |node| {
            // What a call that ends its block has done is seen from its successors on.
            let edge = graph.successor_edge(node);
            let op = graph.op(if edge.is_some() { graph.previous(node) } else { node });
            match effects_of(op) {
                Effects::Mutable => mutable,
                Effects::Listed(_) if matches!(edge, Some((1, _))) => mutable,
                Effects::Listed(list) => {
                    graph.written_classes[list as usize].iter().fold(0, |union, &alias| union | classes_of(alias))
                }
                Effects::Any => op.killed_memory().map_or(0, classes_of),
            }
        };
        let killers_in = |nodes: &[NodeId]| {
            nodes.iter().map(|&node| killed_by(node)).enumerate().filter(|&(_, classes)| classes != 0).collect()
        };
        let mut definitions = Self {
            cfg,
            class_count: CLASS_LIMIT.min(ELEMENT_CLASSES + graph.field_count()),
            killers: cfg.nodes.iter().map(|nodes| killers_in(nodes)).collect(),
            at_entry: Vec::new(),
        };
        definitions.add_regions();
        definitions.propagate();
        definitions
    }

    /// Makes each region a killer of what is killed on the way from its dominator.
    fn add_regions(&mut self) {
        let flow = &self.cfg.flow;
        let union = |killers: &Vec<(usize, u128)>| killers.iter().fold(0, |union, (_, classes)| union | classes);
        let in_block: Vec<u128> = self.killers.iter().map(union).collect();
        let regions: Vec<_> = flow.blocks().filter(|&block| flow.predecessors[block].len() > 1).collect();
        let mut merged = vec![0; in_block.len()];
        let (mut visited_in, mut walk) = (vec![0; in_block.len()], 0);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &region in &regions {
                walk += 1;
                let before = merged[region];
                for &(mut block) in &flow.predecessors[region] {
                    while block != flow.dominator[region] && std::mem::replace(&mut visited_in[block], walk) != walk {
                        merged[region] |= in_block[block] | merged[block];
                        block = flow.dominator[block];
                    }
                }
                changed |= merged[region] != before;
            }
        }
        for region in regions.into_iter().filter(|&region| merged[region] != 0) {
            self.killers[region].insert(0, (0, merged[region]));
        }
    }

    fn propagate(&mut self) {
        let (cfg, count) = (self.cfg, self.class_count);
        self.at_entry = vec![Graph::START; count * cfg.nodes.len()];
        for block in cfg.flow.blocks().skip(1) {
            let dominator = cfg.flow.dominator[block];
            self.at_entry.copy_within(dominator * count..(dominator + 1) * count, block * count);
            let inherited =
                self.killers[dominator].iter().map(|&(index, classes)| (cfg.nodes[dominator][index], classes));
            let own =
                self.killers[block].first().filter(|killer| killer.0 == 0).map(|killer| (cfg.head(block), killer.1));
            let mut undecided = u128::MAX >> (CLASS_LIMIT - count);
            for (killer, classes) in own.into_iter().chain(inherited.rev()) {
                let mut decided = classes & undecided;
                undecided &= !classes;
                while decided != 0 {
                    self.at_entry[block * count + decided.trailing_zeros() as usize] = killer;
                    decided &= decided - 1;
                }
            }
        }
    }

    /// The definition of a floating load's class that holds at the start of a block.
    pub fn at_entry(&self, block: usize, alias: Alias) -> NodeId {
        self.at_entry[block * self.class_count + class_of(alias).expect("only fields and elements have definitions")]
    }

    /// The definition that holds just after the fixed node `place`.
    pub fn after(&self, place: NodeId, alias: Alias) -> NodeId {
        let Point { block, index } = self.cfg.point(place);
        let killers = &self.killers[block];
        let earlier = &killers[..killers.partition_point(|killer| killer.0 <= index)];
        let last = earlier.iter().rfind(|killer| killer.1 & classes_of(alias) != 0);
        last.map_or_else(|| self.at_entry(block, alias), |killer| self.cfg.nodes[block][killer.0])
    }

    /// The index of the first node of `point`'s block after `point` that kills the class.
    pub fn next_killer(&self, point: Point, alias: Alias) -> Option<usize> {
        let killers = &self.killers[point.block];
        let later = &killers[killers.partition_point(|killer| killer.0 <= point.index)..];
        later.iter().find(|killer| killer.1 & classes_of(alias) != 0).map(|killer| killer.0)
    }
}
