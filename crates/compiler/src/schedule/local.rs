//! The order within a block. Fixed nodes keep theirs, and a floating node comes just before the first that needs it,
//! which keeps values short-lived. A load is also needed by the next node that kills its memory.

use super::placement::Placement;
use crate::analysis::{Cfg, MemoryDefinitions, Point};
use crate::instruments::Instruments;
use crate::ir::{Graph, NodeId, NodeTable, Op};
use rustc_hash::FxHashMap;

/// For each block, its nodes but phis and frame states.
pub(super) fn order_blocks(
    graph: &Graph,
    cfg: &Cfg,
    memory: &MemoryDefinitions,
    placement: &Placement,
    instruments: &mut Instruments,
) -> Vec<Vec<NodeId>> {
    let mut members = vec![Vec::new(); cfg.nodes.len()];
    let mut is_pending = NodeTable::new(graph, false);
    for &node in &placement.floating {
        members[placement.blocks[node]].push(node);
        is_pending[node] = true;
    }
    let mut orderer =
        Orderer { graph, placement, instruments, is_pending, stack: Vec::new(), block: 0, order: Vec::new() };
    members.iter().enumerate().map(|(block, members)| orderer.order_block(cfg, memory, block, members)).collect()
}

struct Orderer<'o> {
    graph: &'o Graph,
    placement: &'o Placement,
    instruments: &'o mut Instruments,
    is_pending: NodeTable<bool>,
    stack: Vec<(NodeId, bool)>,
    block: usize,
    order: Vec<NodeId>,
}

impl Orderer<'_> {
    fn order_block(&mut self, cfg: &Cfg, memory: &MemoryDefinitions, block: usize, members: &[NodeId]) -> Vec<NodeId> {
        let graph = self.graph;
        self.block = block;
        let deadline = |&load: &NodeId| {
            let (Op::Load(access), Some(definition)) = (graph.op(load), graph.definition(load).memory) else {
                return None;
            };
            let from = cfg.point(definition).max(Point { block, index: 0 });
            Some((memory.next_killer(from, access.alias)?, load))
        };
        let mut deadlines: Vec<_> = members.iter().filter_map(deadline).collect();
        if self.instruments.stress.lcm {
            deadlines.extend(self.random_deadlines(cfg, members));
        }
        deadlines.sort_unstable_by(|a, b| b.cmp(a));

        let last = cfg.last(block);
        let terminator = Some(last).filter(|&last| graph.op(last).is_branch() || graph.op(last).is_exit());
        for (index, &node) in cfg.nodes[block].iter().enumerate().filter(|&(_, &node)| Some(node) != terminator) {
            graph.definition(node).inputs().for_each(|input| self.emit(input));
            while let Some((_, load)) = deadlines.pop_if(|(deadline, _)| *deadline == index) {
                self.emit(load);
            }
            self.order.push(node);
        }
        // What the terminator alone needs goes last, so that a back end can fold it in. What a phi alone needs goes
        // after the other uses of the value that it replaces, so that both can share a register.
        let rank = |node| match *graph.uses(node) {
            [user] if Some(user) == terminator => 2,
            [user] if graph.op(user) == Op::Phi => 1,
            _ => 0,
        };
        let is_needed_later = |node| {
            graph.uses(node).iter().any(|&user| graph.op(user) == Op::Phi || self.placement.blocks[user] != block)
        };
        let mut rest: Vec<_> =
            members.iter().copied().filter(|&node| is_needed_later(node) || rank(node) == 2).collect();
        rest.sort_by_key(|&node| rank(node));
        if self.instruments.stress.lcm {
            self.instruments.shuffle(&mut rest);
        }
        rest.into_iter().chain(members.iter().copied()).for_each(|node| self.emit(node));
        self.order.extend(terminator);
        std::mem::take(&mut self.order)
    }

    /// For each member, a fixed node of the block that comes after all that the member needs, or the block's end.
    fn random_deadlines(&mut self, cfg: &Cfg, members: &[NodeId]) -> Vec<(usize, NodeId)> {
        let (graph, fixed) = (self.graph, &cfg.nodes[self.block]);
        let is_leading =
            |&node: &NodeId| matches!(graph.op(node), Op::Parameter(_) | Op::OsrValue(_) | Op::CaughtException);
        let first_free = fixed.iter().rposition(is_leading).unwrap_or(0) + 1;
        let mut earliest: FxHashMap<NodeId, usize> =
            fixed.iter().zip(1..).map(|(&node, after)| (node, after)).collect();
        let deadline = |&node: &NodeId| {
            let inputs = graph.definition(node).inputs().filter_map(|input| earliest.get(&input).copied());
            let from = inputs.fold(first_free, usize::max);
            earliest.insert(node, from);
            (from + self.instruments.below(fixed.len() + 1 - from), node)
        };
        members.iter().map(deadline).collect()
    }

    /// Adds a floating node of this block, after the inputs that it still lacks.
    fn emit(&mut self, root: NodeId) {
        self.stack.push((root, false));
        while let Some((node, has_its_inputs)) = self.stack.pop() {
            if has_its_inputs {
                self.order.extend(Some(node).filter(|&node| !self.graph.op(node).is_state()));
            } else if self.is_pending[node] && self.placement.blocks[node] == self.block {
                self.is_pending[node] = false;
                self.stack.push((node, true));
                let definition = self.graph.definition(node);
                self.stack
                    .extend(definition.operands.iter().rev().chain(&definition.state).map(|&input| (input, false)));
            }
        }
    }
}
