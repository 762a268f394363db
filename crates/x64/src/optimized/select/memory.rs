//! Stores and atomic updates.

use super::Selector;
use super::integer::arithmetic_op;
use crate::optimized::machine::{Class, Common, Instruction};
use longship_codegen::optimized::select::storage_width;
use longship_compiler::ir;
use longship_compiler::ir::{AtomicOp, NodeId, Op, Storage};

impl Selector<'_> {
    pub(super) fn access_pair(&mut self, node: NodeId) {
        let (operands, scratch) = (self.graph.operands(node), self.function.new_value(Class::Float));
        let address = self.select_address(ir::Address { base: operands[0], index: Some((operands[1], 0)), offset: 0 });
        let instruction = match operands[2..] {
            [first, second] => {
                Instruction::StorePair { address, words: [first, second].map(|it| self.value(it)), scratch }
            }
            _ => Instruction::LoadPair { result: self.result(node), address, scratch },
        };
        self.push(instruction);
    }

    pub(super) fn store(&mut self, node: NodeId, storage: Storage) {
        let width = storage_width(storage);
        let stored = self.without_narrowing(self.graph.accessed_values(node)[0], width);
        let address = self.address(node);
        if let Op::Binary(op) = self.graph.op(stored)
            && let Some(arithmetic) = arithmetic_op(op).filter(|_| self.graph.repr(stored).is_integer())
            && self.is_foldable(stored)
        {
            let [left, right] = self.operands(stored);
            let is_old_content = |load| {
                self.movable_load(load).is_some_and(|loaded| loaded.size() == storage.size())
                    && self.graph.address(load) == self.graph.address(node)
            };
            let operand = is_old_content(left).then_some(right);
            if let Some(operand) = operand.or((op.is_commutative() && is_old_content(right)).then_some(left)) {
                let source = self.register_or_immediate(operand);
                return self.push(Instruction::Update { op: arithmetic, width, address, source });
            }
        }
        let source = self.register_or_immediate(stored);
        self.push(Common::Store { width, address, source });
    }

    pub(super) fn atomic(&mut self, node: NodeId, op: AtomicOp, storage: Storage) {
        let (width, result, address) = (storage_width(storage), self.result(node), self.address(node));
        let values = self.graph.accessed_values(node);
        // A comparison that succeeds does not write `eax`, so the expected value becomes the result as it is.
        let first = self.zero_extended(values[0]);
        let instruction = match op {
            AtomicOp::CompareExchange => {
                Instruction::CompareExchange { width, result, address, expected: first, new: self.value(values[1]) }
            }
            AtomicOp::Exchange => Instruction::Exchange { adds: false, width, result, address, input: first },
            AtomicOp::Add => Instruction::Exchange { adds: true, width, result, address, input: first },
        };
        self.push(instruction);
    }
}
