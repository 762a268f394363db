//! A node apart from its place in a graph.

use super::{NodeId, Op, Repr};
use smallvec::SmallVec;

/// An operation with its inputs. Rules and type inference work on these, so they serve nodes that exist and nodes that
/// are about to be made alike. Floating nodes with equal definitions have the same value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Definition {
    pub op: Op,
    pub repr: Repr,
    pub control: Option<NodeId>,
    pub memory: Option<NodeId>,
    pub state: Option<NodeId>,
    pub operands: SmallVec<[NodeId; 4]>,
}

/// One input of a node.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Edge {
    Control,
    Memory,
    State,
    Operand(usize),
}

impl Definition {
    pub fn new(op: impl Into<Op>, repr: Repr, operands: &[NodeId]) -> Self {
        Self { op: op.into(), repr, control: None, memory: None, state: None, operands: SmallVec::from_slice(operands) }
    }

    /// The same with a control input.
    pub fn after(self, control: NodeId) -> Self {
        Self { control: Some(control), ..self }
    }

    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        [self.control, self.memory, self.state].into_iter().flatten().chain(self.operands.iter().copied())
    }
}
