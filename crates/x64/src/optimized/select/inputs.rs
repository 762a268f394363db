//! The forms in which only x86's instructions can ask for a node.

use super::Selector;
use crate::optimized::machine::Source;
use longship_codegen::optimized::select::bits_of;
use longship_compiler::interface::Constant;
use longship_compiler::ir::{NodeId, Op};

impl Selector<'_> {
    fn constant_in_memory(&mut self, constant: Constant) -> Option<Source> {
        match constant {
            Constant::Object(object) => Some(self.root_cell(object)),
            Constant::Long(_) | Constant::Float(_) | Constant::Double(_) => {
                bits_of(constant).map(|bits| Source::Pooled(bits as u64))
            }
            Constant::Int(_) | Constant::Null | Constant::Metadata(_) => None,
        }
    }

    pub(super) fn register_or_memory(&mut self, node: NodeId) -> Source {
        if self.is_foldable_load(node) {
            return Source::Memory(self.address(node));
        }
        if let Op::Constant(constant) = self.graph.op(node)
            && let Some(source) = self.constant_in_memory(constant)
        {
            return source;
        }
        Source::Anywhere(self.value(node))
    }

    /// The node as the right operand of an integer instruction.
    pub(super) fn source(&mut self, node: NodeId) -> Source {
        self.immediate(node).map_or_else(|| self.register_or_memory(node), Source::Immediate)
    }

    /// Whether the node is a movable load that does not extend what it reads.
    pub(super) fn is_foldable_load(&self, node: NodeId) -> bool {
        self.movable_load(node).is_some_and(|storage| storage.size() * 8 == u32::from(self.width(node).bits()))
    }

    /// Whether this looks like the node's last use, so that overwriting it costs no copy.
    pub(super) fn dies_here(&self, node: NodeId) -> bool {
        let depth = |block: usize| self.scheduled.blocks[block].loop_depth;
        self.values[node.index()].is_none()
            && self.facts.block(node).is_none_or(|block| depth(block) >= depth(self.block))
    }

    /// Orders the operands of a commutative operation: the left is overwritten, and the right may be in memory.
    pub(super) fn commuted(&self, [left, right]: [NodeId; 2]) -> [NodeId; 2] {
        let fitness_as_left = |node| match self.graph.op(node) {
            Op::Constant(_) => 0,
            _ if self.is_foldable_load(node) => 1,
            _ if !self.dies_here(node) => 2,
            // The result probably flows back into the phi, and then all three can share a register.
            Op::Phi => 4,
            _ => 3,
        };
        if fitness_as_left(right) > fitness_as_left(left) { [right, left] } else { [left, right] }
    }
}
