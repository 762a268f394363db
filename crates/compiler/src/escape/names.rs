//! The nodes that may stand for a virtual object, and where each is still needed.

use crate::analysis::{Cfg, Earliest};
use crate::ir::{Graph, InternalOp, NodeId, Op, Repr};
use crate::schedule::floating_postorder;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(super) struct Names {
    /// The allocations, and the phis and the loads that a reference may flow to from one. None is a cast.
    all: FxHashSet<NodeId>,
    /// The names that are used from the start of each block on, apart from its own phis. Sorted.
    pub live_in: Vec<Vec<NodeId>>,
    /// Every load, and each other floating user of a name, by the first place after which it can be computed.
    floating: FxHashMap<NodeId, Vec<NodeId>>,
    /// The names in each state, its parts and its callers.
    in_state: FxHashMap<NodeId, SmallVec<[NodeId; 2]>>,
}

fn flow_of(graph: &Graph, allocations: impl Iterator<Item = NodeId>) -> FxHashSet<NodeId> {
    let mut pending: Vec<_> = allocations.collect();
    let mut all: FxHashSet<_> = pending.iter().copied().collect();
    while let Some(node) = pending.pop() {
        for &user in graph.uses(node).iter().filter(|&&user| graph.repr(user) == Repr::Reference) {
            let is_name = matches!(graph.op(user), Op::Phi | Op::Load(_) | Op::Internal(InternalOp::FixedLoad(_)));
            if graph.operands(user).contains(&node) && (graph.is_cast(user) || is_name && all.insert(user)) {
                pending.push(user);
            }
        }
    }
    all
}

impl Names {
    pub fn new(graph: &Graph, cfg: &Cfg, allocations: impl Iterator<Item = NodeId>) -> Self {
        let mut names = Self {
            all: flow_of(graph, allocations),
            live_in: vec![Vec::new(); cfg.nodes.len()],
            floating: FxHashMap::default(),
            in_state: FxHashMap::default(),
        };
        let (earliest, mut uses) = (Earliest::new(cfg), Vec::new());
        for node in floating_postorder(graph).into_iter().filter(|&node| !graph.is_cast(node)) {
            let mut used = names.used_by(graph, node);
            if graph.op(node).is_state() {
                used.sort_unstable();
                used.dedup();
                names.in_state.extend((!used.is_empty()).then_some((node, used)));
            } else if !used.is_empty() || graph.definition(node).memory.is_some() {
                let point = earliest.of(graph, node);
                // Nothing may come between the start of a handler and its exception.
                let next =
                    cfg.nodes[point.block].get(point.index + 1).filter(|&&next| graph.op(next) == Op::CaughtException);
                names.floating.entry(*next.unwrap_or(&cfg.nodes[point.block][point.index])).or_default().push(node);
                uses.extend(used.into_iter().map(|name| (name, point.block)));
            }
        }
        for (block, nodes) in cfg.nodes.iter().enumerate() {
            for &node in nodes.iter().filter(|&&node| !graph.op(node).is_region()) {
                uses.extend(names.used_by(graph, node).into_iter().map(|name| (name, block)));
            }
            for phi in graph.phis(nodes[0]).into_iter().filter(|phi| names.all.contains(phi)) {
                let inputs = graph.operands(phi).iter().map(|&input| graph.uncast(input)).zip(graph.operands(nodes[0]));
                uses.extend(
                    inputs
                        .filter(|(input, _)| names.all.contains(input))
                        .map(|(name, &place)| (name, cfg.block(place))),
                );
            }
        }
        // One name after the other, so that it is the last of a block's list if it is there.
        uses.sort_unstable();
        for (name, block) in uses {
            let (home, mut pending) = (earliest.of(graph, name).block, vec![block]);
            while let Some(block) = pending.pop() {
                if block != home && names.live_in[block].last() != Some(&name) {
                    names.live_in[block].push(name);
                    pending.extend(&cfg.flow.predecessors[block]);
                }
            }
        }
        names
    }

    fn used_by(&self, graph: &Graph, node: NodeId) -> SmallVec<[NodeId; 2]> {
        let inputs = graph.operands(node).iter().copied().chain(graph.state(node));
        let direct = inputs.clone().map(|input| graph.uncast(input)).filter(|input| self.all.contains(input));
        direct.chain(inputs.flat_map(|input| self.in_state(input).iter().copied())).collect()
    }

    pub fn contains(&self, node: NodeId) -> bool {
        self.all.contains(&node)
    }

    pub fn floating_after(&self, place: NodeId) -> &[NodeId] {
        self.floating.get(&place).map_or(&[], Vec::as_slice)
    }

    pub fn in_state(&self, state: NodeId) -> &[NodeId] {
        self.in_state.get(&state).map_or(&[], SmallVec::as_slice)
    }
}
