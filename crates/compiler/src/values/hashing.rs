//! The identity hash of a reference. That of a value of known class is worked out from its fields, so it needs no object.

use crate::edit::{Builder, Join};
use crate::interface::ClassId;
use crate::ir::{Access, Alias, BinaryOp, Condition, NodeId, Repr, Storage};
use crate::types::{Objects, Type};
use longship_abi::{header, value_hash};

/// Values are taken apart down to this depth, if they have at most this many bytes.
const MAX_DEPTH: u8 = 2;
const MAX_SIZE: u32 = header::SIZE + 64;

const WORD: u32 = i32::BITS / u8::BITS;

impl Builder<'_, '_> {
    /// The paths on which an object has yet to be given its hash go to `unassigned`.
    pub(crate) fn identity_hash(&mut self, reference: NodeId, depth: u8, unassigned: &mut Join) -> Option<NodeId> {
        let (mut hashes, is_not_null, zero) = (Join::default(), self.is_not_null(reference), self.int(0));
        if self.require(is_not_null, 0.99, &mut hashes, Some(zero)).is_some() {
            let object = self.cast(reference, Type::non_null(Objects::ANY));
            let is_small = |&class: &ClassId| depth < MAX_DEPTH && self.vm.class(class).size <= MAX_SIZE;
            let hash = match self.value_class(object).filter(is_small) {
                Some(class) => self.hash_of_fields(object, class, depth, unassigned),
                None => self.hash_in_header(object, unassigned),
            };
            hash.inspect(|&hash| hashes.add(self.place, Some(hash)));
        }
        self.merge(hashes)?
    }

    fn hash_in_header(&mut self, object: NodeId, unassigned: &mut Join) -> Option<NodeId> {
        let word = self.fixed_load(Access::at(Storage::I64, Alias::Runtime, 0), &[object], Type::full(Repr::Long));
        let shifted = self.binary_by(BinaryOp::UnsignedShiftRight, word, header::HASH_SHIFT.into());
        let low_half = self.resized(shifted, Repr::Int);
        let hash = self.binary_by(BinaryOp::And, low_half, header::HASH_MASK as i64);
        let is_assigned = self.compare_with(Condition::NotEqual, hash, 0);
        self.require(is_assigned, 0.99, unassigned, None).map(|()| hash)
    }

    /// See [`value_hash`].
    fn hash_of_fields(&mut self, value: NodeId, class: ClassId, depth: u8, unassigned: &mut Join) -> Option<NodeId> {
        let mut words = vec![self.int(0); ((self.vm.class(class).size - header::SIZE) / WORD) as usize];
        for field in self.value_fields(class) {
            let (storage, start) = (Storage::of(field.declared.kind), field.offset - header::SIZE);
            let (index, mut part) = ((start / WORD) as usize, self.load_field(value, &field));
            if storage == Storage::Compressed {
                part = self.identity_hash(part, depth + 1, unassigned)?;
            } else if storage.size() > WORD {
                let bits = self.raw_bits(part);
                let high_half = self.binary_by(BinaryOp::UnsignedShiftRight, bits, i32::BITS.into());
                words[index + 1] = self.resized(high_half, Repr::Int);
            }
            let bits = self.as_bits(part, storage, Repr::Int);
            let placed = self.binary_by(BinaryOp::ShiftLeft, bits, (u8::BITS * (start % WORD)).into());
            words[index] = self.binary(BinaryOp::Or, words[index], placed);
        }
        let seed = value_hash::seed(self.vm.class(class).name_hash);
        let hash = words.into_iter().fold(self.int(seed), |hash, word| {
            let joined = self.binary(BinaryOp::Xor, hash, word);
            let spread = self.binary_by(BinaryOp::Multiply, joined, value_hash::FACTOR.into());
            self.binary_by(BinaryOp::RotateLeft, spread, value_hash::ROTATION.into())
        });
        let kept = self.binary_by(BinaryOp::And, hash, header::HASH_MASK as i64);
        Some(self.binary_by(BinaryOp::Or, kept, value_hash::ALWAYS_SET as i64))
    }
}
