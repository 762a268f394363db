//! Stores, atomic updates and fences. A fence that is there for one access becomes a part of that.

use super::Selector;
use crate::convention::THREAD;
use crate::encoder::{Access, Update, float, integer};
use crate::optimized::machine::Instruction;
use longship_abi::thread;
use longship_codegen::Width::W64;
use longship_codegen::machine::{Address, Class, Common, Value};
use longship_codegen::optimized::select::storage_width;
use longship_compiler::ir;
use longship_compiler::ir::{AtomicOp, Fence, NodeId, Op, Storage};

impl Selector<'_> {
    /// Locking acquires and unlocking releases by themselves.
    pub(super) fn fence(&mut self, node: NodeId, fence: Fence) {
        match self.partners.get(&node) {
            // It is then made even if nothing uses it, and no user folds it.
            Some(&load) if matches!(self.graph.op(load), Op::Load(_)) => _ = self.result(load),
            Some(_) => {}
            None => self.push(Common::Fence(fence)),
        }
    }

    /// The instruction loads only into a general register, and extends only with zeros.
    pub(super) fn load_acquire(&mut self, node: NodeId, storage: Storage) {
        let (width, address) = (storage_width(storage), self.address(node));
        let conversion = match storage {
            Storage::I8 | Storage::I16 => Some(integer::extend(true, width)),
            Storage::F32 | Storage::F64 => Some(float::from_general(width)),
            _ => None,
        };
        let value = if conversion.is_some() { self.function.new_value(Class::Integer) } else { self.result(node) };
        self.push(Instruction::Ordered { is_load: true, width, value, address });
        conversion.inspect(|&template| self.define(node, template, &[value]));
    }

    pub(super) fn store(&mut self, node: NodeId, storage: Storage) {
        let width = storage_width(storage);
        let stored = self.without_narrowing(self.graph.accessed_values(node)[0], width);
        let (address, value) = (self.address(node), self.value_or_zero(stored));
        let is_float = value.class.takes_float_register();
        if self.partners.contains_key(&node) {
            let value =
                if is_float { self.temporary(Class::Integer, float::to_general(width), &[value]) } else { value };
            return self.push(Instruction::Ordered { is_load: false, width, value, address });
        }
        self.push(Instruction::Access { access: Access { is_float, ..Access::store(width) }, value, address });
    }

    pub(super) fn atomic(&mut self, node: NodeId, op: AtomicOp, storage: Storage) {
        let (width, result, address) = (storage_width(storage), self.result(node), self.address(node));
        let values = self.graph.accessed_values(node);
        let operand = self.value_or_zero(values[0]);
        let instruction = match op {
            AtomicOp::CompareExchange => Instruction::CompareExchange {
                width,
                result,
                address,
                expected: operand,
                new: self.value_or_zero(values[1]),
            },
            AtomicOp::Exchange => Instruction::Update { update: Update::Exchange, width, result, address, operand },
            AtomicOp::Add => Instruction::Update { update: Update::Add, width, result, address, operand },
        };
        self.push(instruction);
    }

    /// A load has its second word go to `thread::RESULT`.
    pub(super) fn access_pair(&mut self, node: NodeId) {
        let operands = self.graph.operands(node);
        let address = self.select_address(ir::Address { base: operands[0], index: Some((operands[1], 0)), offset: 0 });
        if let [first, second] = operands[2..] {
            let values = [first, second].map(|word| self.value_or_zero(word));
            return self.push(Instruction::AccessPair { access: Access::store(W64), values, address });
        }
        let values = [self.result(node), self.function.new_value(Class::Integer)];
        self.push(Instruction::AccessPair { access: Access::load(W64), values, address });
        let address = Address::based(Value::reserved(THREAD), thread::RESULT as i32);
        self.push(Instruction::Access { access: Access::store(W64), value: values[1], address });
    }
}
