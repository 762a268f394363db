//! Flat values that are read and written at once, as one or two integers.
//!
//! The collector does not see a reference in an integer. So where a value has references, the access and the conversions are
//! fixed nodes with no safepoint between them, and the memory is of a class whose contents no optimization keeps.

use super::flat::FlatValue;
use crate::edit::{Builder, Editor};
use crate::interface::{ClassId, FieldInfo, RuntimeCall};
use crate::ir::{Access, Alias, BinaryOp, Conversion, Definition, NodeId, Op, Repr, Storage};
use crate::types::Type;
use longship_abi::{header, thread};
use longship_classfile::Kind;

#[derive(Copy, Clone)]
pub(super) enum PackedPlace {
    /// A field, or an element behind its range check.
    Word {
        access: Access,
        holder: NodeId,
        index: Option<NodeId>,
    },
    Pair {
        holder: NodeId,
        offset: NodeId,
    },
}

/// Which word of a packed value has the byte that is at this offset in an instance, and how far up.
fn place_of(offset: u32) -> (usize, i64) {
    let bit = u8::BITS * (offset - header::SIZE);
    ((bit / u64::BITS) as usize, (bit % u64::BITS).into())
}

impl Editor<'_> {
    pub(crate) fn has_references(&self, class: ClassId) -> bool {
        self.value_fields(class).iter().any(|field| field.declared.kind == Kind::Reference)
    }

    /// A primitive at the low end of a word of zeros.
    pub(super) fn as_bits(&mut self, part: NodeId, storage: Storage, repr: Repr) -> NodeId {
        let bits = match storage {
            Storage::I8 => self.as_stored(Storage::U8, part),
            Storage::I16 => self.as_stored(Storage::U16, part),
            _ => self.raw_bits(part),
        };
        self.resized(bits, repr)
    }

    /// Drops the high half of an integer, or adds one of zeros.
    pub(crate) fn resized(&mut self, bits: NodeId, repr: Repr) -> NodeId {
        match repr {
            _ if self.repr(bits) == repr => bits,
            Repr::Long => self.convert(Conversion::ZeroExtend, bits, repr),
            _ => self.convert(Conversion::Numeric, bits, repr),
        }
    }
}

impl Builder<'_, '_> {
    pub(super) fn read_packed(&mut self, place: PackedPlace, class: ClassId, has_marker: bool) -> FlatValue {
        let words = match place {
            PackedPlace::Word { access, holder, index } => {
                let (address, ty) = ([&[holder], index.as_slice()].concat(), Type::full(access.storage.repr()));
                vec![match self.has_references(class) {
                    true => self.fixed_load(Access { alias: Alias::Runtime, ..access }, &address, ty),
                    false => self.load(access, &address, ty, index.is_some()),
                }]
            }
            PackedPlace::Pair { holder, offset } => {
                let (first, thread) =
                    (self.call_leaf(RuntimeCall::LoadPair, Repr::Long, &[holder, offset]), self.thread());
                let second = Access::at(Storage::I64, Alias::Runtime, thread::RESULT);
                vec![first, self.fixed_load(second, &[thread], Type::full(Repr::Long))]
            }
        };
        let marker = has_marker.then(|| words[place_of(self.vm.class(class).null_marker).0]);
        let parts = self.value_fields(class).iter().map(|field| self.unpack_field(&words, field)).collect();
        FlatValue { class, parts, marker }
    }

    fn unpack_field(&mut self, words: &[NodeId], field: &FieldInfo) -> NodeId {
        let ((word, shift), kind) = (place_of(field.offset), field.declared.kind);
        let shifted = self.binary_by(BinaryOp::UnsignedShiftRight, words[word], shift);
        let bits = self.resized(shifted, if kind.slots() == 1 { Repr::Int } else { Repr::Long });
        match kind {
            Kind::Reference => {
                let (op, bits) = (Op::Runtime(RuntimeCall::ReferenceFromBits), self.resized(bits, Repr::Long));
                self.append_typed(
                    Definition::new(op, Repr::Reference, &[bits]),
                    Type::declared(self.vm, field.declared),
                )
            }
            Kind::Float | Kind::Double => self.convert(Conversion::Bits, bits, Repr::of(kind)),
            _ => self.narrowed_to(kind, bits),
        }
    }

    /// The words that hold `value`, which is null or of `class`. The second is zero unless it takes a pair.
    fn pack(&mut self, value: NodeId, class: ClassId, has_marker: bool, repr: Repr) -> [NodeId; 2] {
        let mut words = [self.zero(repr); 2];
        for (slot, mut part) in self.flatten(value, class, has_marker) {
            if slot.storage == Storage::Compressed {
                part = self.call_leaf(RuntimeCall::ReferenceToBits, Repr::Long, &[part]);
            }
            let ((word, shift), bits) = (place_of(slot.offset as u32), self.as_bits(part, slot.storage, repr));
            let placed = self.binary_by(BinaryOp::ShiftLeft, bits, shift);
            words[word] = self.binary(BinaryOp::Or, words[word], placed);
        }
        words
    }

    pub(super) fn write_packed(&mut self, place: PackedPlace, class: ClassId, has_marker: bool, value: NodeId) {
        let has_references = self.has_references(class);
        let (access, address) = match place {
            PackedPlace::Word { access, holder, index } => {
                let [bits, _] = self.pack(value, class, has_marker, access.storage.repr());
                let access = if has_references { Access { alias: Alias::Runtime, ..access } } else { access };
                self.store(access, &[&[holder, bits], index.as_slice()].concat());
                (access, [&[holder], index.as_slice()].concat())
            }
            PackedPlace::Pair { holder, offset } => {
                let [first, second] = self.pack(value, class, has_marker, Repr::Long);
                self.call_leaf(RuntimeCall::StorePair, Repr::None, &[holder, offset, first, second]);
                (Access::at(Storage::I64, Alias::Runtime, 0).indexed(0), vec![holder, offset])
            }
        };
        if has_references && !self.is_null(value) {
            // The place is aligned to its size, so one card covers it.
            self.append(
                Op::WriteBarrier(Access { storage: Storage::Compressed, ..access }),
                Repr::None,
                &address,
                None,
            );
        }
    }
}
