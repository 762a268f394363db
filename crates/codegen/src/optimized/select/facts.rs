//! What selection needs to know about a node before it has seen the node's users.

use longship_compiler::Scheduled;
use longship_compiler::interface::Constant;
use longship_compiler::ir::{Conversion, NodeId, Op};

/// Whether the operation must be executed even if nothing uses its value. No load moves across one.
pub fn has_effect(op: Op) -> bool {
    if let Op::Vector(op, _) = op {
        return op.has_effect();
    }
    !matches!(
        op,
        Op::Parameter(_)
            | Op::OsrValue(_)
            | Op::CaughtException
            | Op::ResultField(_)
            | Op::Unary(_)
            | Op::Binary(_)
            | Op::Convert(_)
            | Op::Select(_)
            | Op::FusedMultiplyAdd
            | Op::Load(_)
    )
}

#[derive(Copy, Clone, Default)]
struct NodeFacts {
    block: Option<u32>,
    epoch: u32,
    stays_compressed: bool,
}

pub struct Facts(Vec<NodeFacts>);

impl Facts {
    pub fn new(scheduled: &Scheduled, scales_compressed: bool) -> Self {
        let graph = &scheduled.graph;
        let mut facts = Self(vec![NodeFacts::default(); graph.node_count()]);
        let mut epoch = 0;
        for (block, id) in scheduled.blocks.iter().zip(0..) {
            epoch += 1;
            for &node in block.phis.iter().chain(&block.nodes).chain(&block.terminator) {
                facts.0[node.index()] = NodeFacts { block: Some(id), epoch, stays_compressed: false };
                epoch += u32::from(has_effect(graph.op(node)));
            }
        }
        if !scales_compressed {
            return facts;
        }
        for &node in scheduled.blocks.iter().flat_map(|block| &block.nodes) {
            facts.0[node.index()].stays_compressed = graph.op(node) == Op::Convert(Conversion::Decompress)
                && graph.uses(node).iter().all(|&user| facts.accepts_compressed(scheduled, user, node));
        }
        facts
    }

    pub fn block(&self, node: NodeId) -> Option<usize> {
        self.0[node.index()].block.map(|id| id as usize)
    }

    /// Two nodes have the same epoch if they are in one block and no effect lies between their starts.
    pub fn epoch(&self, node: NodeId) -> u32 {
        self.0[node.index()].epoch
    }

    /// Whether the node is a decompression that only cold code carries out. It is all or nothing, so that one object
    /// does not take up two registers.
    pub fn stays_compressed(&self, node: NodeId) -> bool {
        self.0[node.index()].stays_compressed
    }

    fn accepts_compressed(&self, scheduled: &Scheduled, user: NodeId, reference: NodeId) -> bool {
        let graph = &scheduled.graph;
        let is_cold = |node| self.block(node).is_some_and(|id| scheduled.blocks[id].is_cold);
        let folds = match graph.op(user) {
            op if op.is_state() => true,
            Op::If(_) => graph.op(graph.operands(user)[1]) == Op::Constant(Constant::Null),
            // An address can scale only one of its registers.
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::WriteBarrier(access) => {
                access.index_shift.unwrap_or(0) == 0 && !graph.accessed_values(user).contains(&reference)
            }
            _ => false,
        };
        folds || is_cold(user) && !is_cold(reference)
    }
}
