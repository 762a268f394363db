//! The nodes and their edges.

use super::{Address, Op, Repr, SwitchId, SwitchTable};
use crate::interface::Constant;

/// A node of one [`Graph`]. Ids are not reused during a compilation.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(u32);

impl NodeId {
    /// A number below [`Graph::node_count`], for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
struct Node {
    op: Op,
    repr: Repr,
    state: Option<NodeId>,
    operands: Vec<NodeId>,
    uses: Vec<NodeId>,
}

/// The graph of one compilation.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    switches: Vec<SwitchTable>,
}

impl Graph {
    /// The number of ids given out, removed nodes included.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn op(&self, node: NodeId) -> Op {
        self.nodes[node.index()].op
    }

    pub fn repr(&self, node: NodeId) -> Repr {
        self.nodes[node.index()].repr
    }

    /// The values that the node takes, as its [`Op`] lists them.
    pub fn operands(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node.index()].operands
    }

    /// The frame state of a safepoint, or the caller's state of a frame state.
    pub fn state(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node.index()].state
    }

    /// The nodes that have this one as an input, once for each edge and in no order. In a schedule the only edges are
    /// operands and states, and every user is live.
    pub fn uses(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node.index()].uses
    }

    /// The value of an `Int` or `Long` constant, sign-extended.
    pub fn integer_constant(&self, node: NodeId) -> Option<i64> {
        match self.op(node) {
            Op::Constant(Constant::Int(value)) => Some(value.into()),
            Op::Constant(Constant::Long(value)) => Some(value),
            _ => None,
        }
    }

    /// The address of a load, a store, an atomic update or a write barrier.
    pub fn address(&self, node: NodeId) -> Address {
        let (Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::WriteBarrier(access)) = self.op(node)
        else {
            panic!("{node:?} is no access");
        };
        let operands = self.operands(node);
        let index = access.index_shift.map(|shift| (operands[operands.len() - 1], shift));
        Address { base: operands[0], index, offset: access.offset }
    }

    /// The operands of an access that are no part of its address.
    pub fn accessed_values(&self, node: NodeId) -> &[NodeId] {
        let operands = self.operands(node);
        &operands[1..operands.len() - usize::from(self.address(node).index.is_some())]
    }

    pub fn switch_table(&self, switch: SwitchId) -> &SwitchTable {
        &self.switches[switch.0 as usize]
    }
}
