//! For tests without a VM: [`FakeVm`], whose methods are written in a small assembly language, and a way to build a
//! [`Graph`] node by node.

mod assembler;
mod fake_vm;
mod view;

pub use fake_vm::FakeVm;

use crate::ir::{Definition, Graph, NodeId, Op, Repr, SwitchId, SwitchTable};
use crate::types::Type;

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

/// A graph in the form that it has in a schedule. Nothing is folded or shared.
impl Graph {
    pub fn append(&mut self, op: Op, repr: Repr, operands: &[NodeId], state: Option<NodeId>) -> NodeId {
        self.add(Definition { state, ..Definition::new(op, repr, operands) }, Type::full(repr))
    }

    pub fn append_operand(&mut self, phi: NodeId, operand: NodeId) {
        self.push_operand(phi, operand);
    }

    pub fn append_switch(&mut self, table: SwitchTable) -> SwitchId {
        self.add_switch(table)
    }
}
