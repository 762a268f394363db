//! One loop: its blocks, its exits, and what it changes.

use crate::analysis::{Cfg, Earliest, Point};
use crate::edit::Editor;
use crate::ir::{Graph, InternalOp, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// A value for each phi of a loop's header: what an iteration starts with.
pub(super) type Values = Vec<NodeId>;

/// Branches whose outcome is known, each with the successor that is taken.
pub(super) type Decisions = FxHashMap<NodeId, NodeId>;

/// A loop with one back edge and its poll. It answers for the nodes that the graph had when it was made, and for new ones
/// that float over those.
pub(super) struct Loop<'c> {
    pub cfg: &'c Cfg,
    pub frequencies: &'c [f64],
    pub header: NodeId,
    pub poll: NodeId,
    /// The state of the poll.
    pub state: NodeId,
    /// In reverse postorder.
    pub blocks: Vec<usize>,
    /// The successors that leave the loop.
    pub exits: Vec<NodeId>,
    pub phis: Values,
    /// What each iteration adds to each phi, if that is invariant.
    pub steps: Vec<Option<NodeId>>,
    pub is_innermost: bool,
    latch: usize,
    earliest: Earliest<'c>,
}

impl<'c> Loop<'c> {
    pub fn new(editor: &mut Editor, cfg: &'c Cfg, frequencies: &'c [f64], header: NodeId) -> Option<Self> {
        let (&[_, latch], poll) = (editor.operands(header), editor.next(header)) else { return None };
        let state = editor.state(poll).filter(|_| editor.op(poll) == Op::Poll)?;
        let (first, latch) = (cfg.block(header), cfg.block(latch));
        let (mut members, mut pending) = (FxHashSet::from_iter([first]), vec![latch]);
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend_from_slice(&cfg.flow.predecessors[block]);
            }
        }
        let mut blocks: Vec<_> = members.iter().copied().collect();
        blocks.sort_unstable();
        let successors = blocks.iter().flat_map(|&block| &cfg.flow.successors[block]);
        let mut phis = editor.phis(header).to_vec();
        phis.sort_unstable();
        let mut body = Self {
            cfg,
            frequencies,
            header,
            poll,
            state,
            exits: successors.filter(|block| !members.contains(block)).map(|&block| cfg.head(block)).collect(),
            is_innermost: blocks.iter().all(|&block| cfg.flow.loop_header[block] == Some(first)),
            blocks,
            phis,
            steps: Vec::new(),
            latch,
            earliest: Earliest::new(cfg),
        };
        body.steps = body.phis.iter().map(|&phi| body.increment(editor, phi)).collect();
        Some(body)
    }

    pub fn contains(&self, block: usize) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }

    pub fn earliest(&self, graph: &Graph, node: NodeId) -> Point {
        self.earliest.of(graph, node)
    }

    /// Whether a value that the loop uses can be had before it.
    pub fn is_invariant(&self, graph: &Graph, node: NodeId) -> bool {
        self.earliest(graph, node).block < self.blocks[0]
    }

    /// Whether every iteration that does not leave the loop passes the block.
    pub fn always_passes(&self, block: usize) -> bool {
        self.cfg.flow.dominates(block, self.latch)
    }

    /// The iterations for each entry of the code.
    pub fn frequency(&self) -> f64 {
        self.frequencies[self.blocks[0]]
    }

    /// The iterations for each entry of the loop.
    pub fn trips(&self) -> f64 {
        self.frequency() / self.frequencies[self.cfg.flow.dominator[self.blocks[0]]].max(f64::MIN_POSITIVE)
    }

    pub fn fixed_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.blocks.iter().flat_map(|&block| &self.cfg.nodes[block]).copied()
    }

    /// The loop's own, and those that are left from inner loops which never go round.
    pub fn polls(&self, graph: &Graph) -> Vec<NodeId> {
        self.fixed_nodes().filter(|&node| graph.op(node) == Op::Poll).collect()
    }

    /// The last nodes of the blocks, of which some are branches.
    pub fn block_ends(&self) -> impl Iterator<Item = NodeId> {
        self.blocks.iter().map(|&block| self.cfg.last(block))
    }

    /// The side of a two-way branch that stays in the loop, if the other leaves it.
    pub fn staying_side(&self, graph: &Graph, branch: NodeId) -> Option<NodeId> {
        let &[first, second] = &graph.successors(branch)[..] else { return None };
        let stays = [first, second].map(|side| self.contains(self.cfg.block(side)));
        (stays[0] != stays[1]).then_some(if stays[0] { first } else { second })
    }

    pub fn entry_values(&self, graph: &Graph) -> Values {
        self.phis.iter().map(|&phi| graph.operands(phi)[0]).collect()
    }

    /// Makes the loop start with these values.
    pub fn enter_with(&self, editor: &mut Editor, values: &[NodeId]) {
        self.phis.iter().zip(values).for_each(|(&phi, &value)| editor.set_operand(phi, 0, value));
    }

    /// The state of the poll in an iteration that starts with `values`.
    pub fn state_at(&self, editor: &mut Editor, values: &[NodeId]) -> Option<NodeId> {
        editor.state_with(self.state, &mut |editor, value| {
            let value = editor.uncast(value);
            let phi = self.phis.iter().position(|&phi| phi == value);
            phi.map(|index| values[index]).or(self.is_invariant(editor, value).then_some(value))
        })
    }

    /// The floating nodes that an iteration computes, unless only its frame states and the `decided` branches need them.
    pub fn computed_values(&self, graph: &Graph, decided: &Decisions) -> Vec<NodeId> {
        let is_user =
            |node: &NodeId| !decided.contains_key(node) && !graph.op(*node).is_region() && !is_assertion(graph, *node);
        let mut pending: Vec<_> =
            self.fixed_nodes().filter(is_user).flat_map(|node| graph.operands(node)).copied().collect();
        pending.extend(self.blocks.iter().flat_map(|&block| graph.phis(self.cfg.head(block))));
        let (mut seen, mut values) = (FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            if !graph.op(node).is_fixed() && seen.insert(node) && !self.is_invariant(graph, node) {
                values.push(node);
                pending.extend_from_slice(graph.operands(node));
            }
        }
        values
    }

    /// About how many instructions an iteration has without the `decided` branches.
    pub fn size(&self, graph: &Graph, decided: &Decisions) -> usize {
        let makes_code = |&node: &NodeId| match graph.op(node) {
            Op::Phi | Op::Poll => false,
            Op::Internal(InternalOp::Cast | InternalOp::Successor(..) | InternalOp::Assert(_)) => false,
            op => !op.is_region() && !decided.contains_key(&node),
        };
        let weight = |node| match graph.op(node) {
            op if op.makes_object() || op.is_safepoint() || matches!(op, Op::Kernel(..)) => 10,
            _ => 1,
        };
        self.fixed_nodes()
            .chain(self.computed_values(graph, decided))
            .filter(makes_code)
            .map(weight)
            .sum::<usize>()
            .max(1)
    }

    /// The exits that an iteration may still take.
    pub fn open_exits(&self, graph: &Graph, decided: &Decisions) -> Vec<NodeId> {
        self.exits.iter().copied().filter(|&exit| !decided.contains_key(&graph.previous(exit))).collect()
    }
}

pub(super) fn is_assertion(graph: &Graph, node: NodeId) -> bool {
    matches!(graph.op(node), Op::Internal(InternalOp::Assert(_)))
}
