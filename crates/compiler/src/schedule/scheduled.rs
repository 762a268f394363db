//! The optimizer's result, from which a back end makes code.

use crate::interface::{Assumption, Diagnostics, Remark};
use crate::ir::{Graph, NodeId, Repr};
use smallvec::SmallVec;

/// The index of a block in [`Scheduled::blocks`].
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct BlockId(pub u32);

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A basic block.
#[derive(Clone, Debug, Default)]
pub struct Block {
    /// In the order of the phis' operands. A block with several is the only successor of each.
    pub predecessors: SmallVec<[BlockId; 2]>,
    /// In the order that the terminator defines, all different. Each of several has no other predecessor.
    pub successors: SmallVec<[BlockId; 2]>,
    /// A phi's operand may be a constant.
    pub phis: Vec<NodeId>,
    /// In the order of execution, without phis, constants, frame states and the terminator. A load may be moved down
    /// to its user only across pure nodes and other loads.
    pub nodes: Vec<NodeId>,
    /// Absent if the block just goes on to its only successor.
    pub terminator: Option<NodeId>,
    /// The expected executions for each entry of the code.
    pub frequency: f64,
    pub loop_depth: u32,
    /// Whether a back edge leads here.
    pub is_loop_header: bool,
    /// Whether it is expected never or hardly ever to run, and so belongs out of line.
    pub is_cold: bool,
}

impl Block {
    /// The phis, the nodes and the terminator.
    pub fn all_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.phis.iter().chain(&self.nodes).copied().chain(self.terminator)
    }
}

/// An optimized, lowered and scheduled method.
#[derive(Clone, Debug)]
pub struct Scheduled {
    pub graph: Graph,
    /// In reverse postorder, with each natural loop contiguous and the likelier successor first where there is a
    /// choice, so leaving out the cold ones gives a good layout. The first is the entry and has no predecessor. No edge
    /// is critical, so many blocks are empty. Loops may be irreducible, and may have no exit.
    pub blocks: Vec<Block>,
    /// What the code is called with. For an on-stack replacement this is one `Long`, the address of the buffer, which
    /// only `Op::OsrValue` reads.
    pub parameters: Vec<Repr>,
    /// Each `Fence::Acquire` or `Release` that is needed for one node alone, and that node.
    pub one_sided_fences: Vec<(NodeId, NodeId)>,
    pub assumptions: Vec<Assumption>,
    pub remarks: Vec<Remark>,
    pub diagnostics: Diagnostics,
}
