//! The places that instructions read and write.

use super::Value;
use crate::assembler;
use longship_abi::NULL_GUARD_SIZE;
use longship_compiler::interface::{Metadata, ObjectId};

/// `base + (index << shift) + displacement`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Option<Value>,
    pub index: Option<Value>,
    pub shift: u8,
    pub displacement: i32,
}

impl Address {
    pub fn based(base: Value, displacement: i32) -> Self {
        Self { base: Some(base), index: None, shift: 0, displacement }
    }

    /// The same once registers are allocated.
    pub fn allocated(self) -> assembler::Address {
        let (base, index) = (self.base.map(Value::numbered), self.index.map(Value::numbered));
        assembler::Address { base, index, shift: self.shift, offset: self.displacement }
    }

    /// Whether an access here hits the guard area if the reference is null.
    pub fn faults_on_null(self, reference: Value) -> bool {
        let is_through_reference = match (self.base, self.index) {
            (Some(only), None) | (None, Some(only)) => only.id == reference.id,
            _ => false,
        };
        is_through_reference && (0..NULL_GUARD_SIZE as i32).contains(&self.displacement)
    }

    pub fn displaced(self, by: i32) -> Self {
        Self { displacement: self.displacement + by, ..self }
    }
}

/// An input that may be in more than one kind of place.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Register(Value),
    /// In a register or in its spill slot.
    Anywhere(Value),
    Memory(Address),
    Immediate(i32),
    /// These bits, zero-extended to an aligned 16 bytes, in the constant pool.
    Pooled(u64),
    /// An immediate that is filled in later. Only a comparison, a store, a call and an allocation take it.
    Metadata(Metadata),
    /// The word that holds the object's address. As for `Pooled`, no immediate may follow.
    RootCell(ObjectId),
}

impl From<Value> for Source {
    fn from(value: Value) -> Self {
        Self::Register(value)
    }
}
