//! Addresses, loads and the write barrier.

use super::{Selectable, Selection};
use crate::Width;
use crate::machine::{Address, Common, Read, Source};
use longship_compiler::ir;
use longship_compiler::ir::{BinaryOp, Conversion, NodeId, Op, Repr, Storage};

pub fn storage_width(storage: Storage) -> Width {
    match storage.size() {
        1 => Width::W8,
        2 => Width::W16,
        4 => Width::W32,
        _ => Width::W64,
    }
}

impl<I: Selectable> Selection<'_, I> {
    /// The address of an access.
    pub fn address(&mut self, access: NodeId) -> Address {
        let address = self.graph.address(access);
        self.select_address(address)
    }

    pub fn select_address(&mut self, address: ir::Address) -> Address {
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

    pub fn load(&mut self, node: NodeId, storage: Storage) {
        let width = storage_width(storage);
        let read =
            if matches!(storage, Storage::I8 | Storage::I16) { Read::Signed(width) } else { Read::Unsigned(width) };
        let (result, source) = (self.result(node), Source::Memory(self.address(node)));
        self.push(Common::Move { read, result, source });
    }

    /// Looks through a cast that changes only bits which a store of this width drops.
    pub fn without_narrowing(&self, node: NodeId, width: Width) -> NodeId {
        let kept_bits = match (self.graph.op(node), self.graph.operands(node)) {
            (Op::Convert(Conversion::ToByte), _) => 8,
            (Op::Convert(Conversion::ToShort), _) => 16,
            (Op::Binary(BinaryOp::And), &[_, mask]) => self.immediate(mask).map_or(0, i32::trailing_ones),
            _ => 0,
        };
        if kept_bits >= u32::from(width.bits()) && self.is_foldable(node) { self.graph.operands(node)[0] } else { node }
    }

    pub fn write_barrier(&mut self, node: NodeId) {
        let slot = self.address(node);
        let base = self.graph.address(node).base;
        // The slot's address has the object either as its base or, compressed, as its index.
        let object = match slot.base {
            Some(object) if object.class.is_reference() => Address::based(object, 0),
            _ => self.select_address(ir::Address { base, index: None, offset: 0 }),
        };
        self.push(Common::WriteBarrier { object, slot });
    }

    /// Extends the low bits of `input`, straight from memory if it is a load of at least that many.
    pub fn extend(&mut self, node: NodeId, read: Read, input: NodeId) {
        let (Read::Signed(width) | Read::Unsigned(width)) = read;
        // As in `number & 0xffffffffL`: the bits that widening adds are not read.
        if self.graph.op(input) == Op::Convert(Conversion::Numeric)
            && let [narrow] = self.operands(input)
            && (self.graph.repr(narrow), self.graph.repr(input)) == (Repr::Int, Repr::Long)
            && self.is_foldable(input)
        {
            return self.extend(node, read, narrow);
        }
        let source = match self.movable_load(input) {
            // Reading fewer bytes than the load would is right because every processor is little-endian.
            Some(storage) if storage.size() * 8 >= u32::from(width.bits()) => Source::Memory(self.address(input)),
            _ => Source::Anywhere(self.value(input)),
        };
        let result = self.result(node);
        self.push(Common::Move { read, result, source });
    }
}
