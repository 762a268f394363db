//! Ways to get around in a graph, and to recognize shapes in it.

use super::{BinaryOp, Graph, InternalOp, NodeId, Op, Probability};
use crate::interface::{ClassId, Constant, ObjectId};
use crate::types::Integers;
use smallvec::SmallVec;

impl Graph {
    fn follows(&self, user: NodeId, node: NodeId) -> bool {
        let definition = self.definition(user);
        definition.op.is_region() || (definition.control == Some(node) && definition.op.is_fixed())
    }

    /// The fixed nodes that directly follow the fixed node `node`, in no order.
    pub(crate) fn followers(&self, node: NodeId) -> SmallVec<[NodeId; 2]> {
        let mut followers = SmallVec::new();
        self.uses(node).iter().filter(|&&it| self.follows(it, node)).for_each(|&it| followers.push(it));
        // One that also takes the node's value is listed twice.
        followers.sort_unstable();
        followers.dedup();
        followers
    }

    /// The fixed node after `node`, which is no branch or exit.
    pub(crate) fn next(&self, node: NodeId) -> NodeId {
        let follower = self.uses(node).iter().find(|&&user| self.follows(user, node));
        *follower.unwrap_or_else(|| panic!("control ends at {node:?}"))
    }

    /// The fixed node before `node`, which is no region and not the start.
    pub(crate) fn previous(&self, node: NodeId) -> NodeId {
        self.control(node).unwrap_or_else(|| panic!("{node:?} has no control input"))
    }

    /// The `Successor` nodes of a branch, by index.
    pub(crate) fn successors(&self, branch: NodeId) -> SmallVec<[NodeId; 2]> {
        let mut successors = self.followers(branch);
        successors.sort_unstable_by_key(|&successor| self.successor_edge(successor).map(|(index, _)| index));
        successors
    }

    /// The index and the probability, if the node is a `Successor`.
    pub(crate) fn successor_edge(&self, node: NodeId) -> Option<(u32, Probability)> {
        match self.op(node) {
            Op::Internal(InternalOp::Successor(index, probability)) => Some((index, probability)),
            _ => None,
        }
    }

    /// If the node is a two-way branch with a trap straight on one side, the other side and the trap.
    pub(crate) fn as_guard(&self, branch: NodeId) -> Option<(NodeId, NodeId)> {
        matches!(self.op(branch), Op::If(_) | Op::Internal(InternalOp::IfSubtype)).then_some(())?;
        let successors = self.successors(branch);
        let mut sides = [0, 1].into_iter().map(|side| (successors[side], self.next(successors[1 - side])));
        sides.find(|&(_, other)| matches!(self.op(other), Op::Trap(_)))
    }

    pub(crate) fn phis(&self, region: NodeId) -> SmallVec<[NodeId; 8]> {
        self.uses(region).iter().copied().filter(|&user| matches!(self.op(user), Op::Phi)).collect()
    }

    /// Whether the node only says more about its operand.
    pub(crate) fn is_cast(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::Internal(InternalOp::Cast | InternalOp::Expect(_)))
    }

    /// The casts from `node` up to its value.
    pub(crate) fn casts(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&cast| self.operands(cast).first().copied())
            .take_while(|&it| self.is_cast(it))
    }

    /// [`Self::as_offset`] for the index of an element. An unrolled loop adds to a valid index of its first copy in 64 bits.
    pub(crate) fn as_element_offset(&self, index: NodeId) -> (Option<NodeId>, i64) {
        let (root, offset) = self.as_offset(index);
        let first_copy = root.and_then(|root| self.operand_of(root, Op::Convert(super::Conversion::ZeroExtend)));
        let (root, first_offset) = first_copy.map_or((root, 0), |index| self.as_offset(index));
        (root, first_offset + offset)
    }

    /// An integer as a value without casts, unless it is constant, and a constant that is added to it.
    pub(crate) fn as_offset(&self, node: NodeId) -> (Option<NodeId>, i64) {
        let node = self.uncast(node);
        let (root, offset) = self.as_binary_by(node, BinaryOp::Add).unwrap_or((node, 0));
        self.integer_constant(node).map_or((Some(self.uncast(root)), offset), |constant| (None, constant))
    }

    /// The node that has the same value and is no cast.
    pub(crate) fn uncast(&self, mut node: NodeId) -> NodeId {
        while self.is_cast(node) {
            node = self.operands(node)[0];
        }
        node
    }

    /// The only operand, if the node has this operation.
    pub(crate) fn operand_of(&self, node: NodeId, op: impl Into<Op>) -> Option<NodeId> {
        (self.op(node) == op.into()).then(|| self.operands(node)[0])
    }

    /// The operands, if the node is this binary operation.
    pub(crate) fn as_binary(&self, node: NodeId, op: BinaryOp) -> Option<(NodeId, NodeId)> {
        (self.op(node) == Op::Binary(op)).then(|| (self.operands(node)[0], self.operands(node)[1]))
    }

    /// The operands, if the node is this binary operation with an integer constant on the right.
    pub(crate) fn as_binary_by(&self, node: NodeId, op: BinaryOp) -> Option<(NodeId, i64)> {
        let (left, right) = self.as_binary(node, op)?;
        Some((left, self.integer_constant(right)?))
    }

    /// The values of an integer node. For one that never runs any answer is true.
    pub(crate) fn integers(&self, node: NodeId) -> Integers {
        self.ty(node).integers().unwrap_or(Integers::full(self.repr(node).bits()))
    }

    pub(crate) fn object_constant(&self, node: NodeId) -> Option<ObjectId> {
        if let Op::Constant(Constant::Object(object)) = self.op(node) { Some(object) } else { None }
    }

    /// The class, if the node, which is a hub, is constant.
    pub(crate) fn hub_constant(&self, node: NodeId) -> Option<ClassId> {
        self.ty(node).hub_class()
    }

    pub(crate) fn is_null(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::Constant(Constant::Null))
    }

    pub(crate) fn is_allocation(&self, node: NodeId) -> bool {
        matches!(self.op(node), Op::NewInstance { .. } | Op::NewArray(_))
    }
}
