//! Addresses, loads, stores, atomic updates and the write barrier.

use super::Selector;
use super::integer::arithmetic_op;
use crate::optimized::machine::{Address, Class, Instruction, Read, Source, Width};
use longship_compiler::ir::{self, AtomicOp, BinaryOp, Conversion, NodeId, Op, Repr, Storage};

pub fn storage_width(storage: Storage) -> Width {
    match storage.size() {
        1 => Width::W8,
        2 => Width::W16,
        4 => Width::W32,
        _ => Width::W64,
    }
}

impl Selector<'_> {
    /// The address of an access.
    pub(super) fn address(&mut self, access: NodeId) -> Address {
        let address = self.graph.address(access);
        self.select_address(address)
    }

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

    fn select_address(&mut self, address: ir::Address) -> Address {
        let ir::Address { base, index, offset: displacement } = self.fold_index_constant(address);
        let (index, shift) = index.map_or((None, 0), |(index, shift)| (Some(self.zero_extended(index)), shift));
        if self.facts.stays_compressed(base) && shift == 0 {
            let compressed = self.value(self.graph.operands(base)[0]);
            return Address { base: index, index: Some(compressed), shift: self.encoding.shift as u8, displacement };
        }
        match self.immediate(base).and_then(|base| base.checked_add(displacement)) {
            Some(displacement) => Address { base: None, index, shift, displacement },
            None => Address { base: Some(self.value(base)), index, shift, displacement },
        }
    }

    /// Moves a constant index, or a constant that is added to the index, into the offset.
    fn fold_index_constant(&self, address: ir::Address) -> ir::Address {
        let Some((index, shift)) = address.index else { return address };
        let (rest, constant) = match self.foldable_binary(index, BinaryOp::Add) {
            // An `Int` sum is not negative, but with a positive addend its other operand may be.
            Some([rest, addend])
                if self.graph.repr(index) == Repr::Long || self.immediate(addend).is_some_and(i32::is_negative) =>
            {
                (Some((rest, shift)), addend)
            }
            _ => (None, index),
        };
        let offset =
            self.immediate(constant).map(|constant| (i64::from(constant) << shift) + i64::from(address.offset));
        match offset.and_then(|offset| offset.try_into().ok()) {
            Some(offset) => ir::Address { index: rest, offset, ..address },
            None => address,
        }
    }

    pub(super) fn load(&mut self, node: NodeId, storage: Storage) {
        let width = storage_width(storage);
        let read =
            if matches!(storage, Storage::I8 | Storage::I16) { Read::Signed(width) } else { Read::Unsigned(width) };
        let (result, source) = (self.result(node), Source::Memory(self.address(node)));
        self.push(Instruction::Move { read, result, source });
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
        self.push(Instruction::Store { width, address, source });
    }

    /// Looks through a cast that changes only bits which a store of this width drops.
    fn without_narrowing(&self, node: NodeId, width: Width) -> NodeId {
        let kept_bits = match (self.graph.op(node), self.graph.operands(node)) {
            (Op::Convert(Conversion::ToByte), _) => 8,
            (Op::Convert(Conversion::ToShort), _) => 16,
            (Op::Binary(BinaryOp::And), &[_, mask]) => self.immediate(mask).map_or(0, i32::trailing_ones),
            _ => 0,
        };
        if kept_bits >= u32::from(width.bits()) && self.is_foldable(node) { self.graph.operands(node)[0] } else { node }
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

    pub(super) fn write_barrier(&mut self, node: NodeId) {
        let slot = self.address(node);
        let base = self.graph.address(node).base;
        // The slot's address has the object either as its base or, compressed, as its index.
        let object = match slot.base {
            Some(object) if object.class.is_reference() => Address::based(object, 0),
            _ => self.select_address(ir::Address { base, index: None, offset: 0 }),
        };
        self.push(Instruction::WriteBarrier { object, slot });
    }
}
