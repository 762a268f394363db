//! The places that instructions read and write.

use crate::convention::THREAD;
use crate::encoder::RSP;
use longship_codegen::machine::Value;
use longship_compiler::interface::{Metadata, ObjectId};

pub const THREAD_POINTER: Value = Value::reserved(THREAD);
pub const STACK_POINTER: Value = Value::reserved(RSP);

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

    /// A field of the thread.
    pub fn thread(offset: u32) -> Self {
        Self::based(THREAD_POINTER, offset as i32)
    }

    pub fn displaced(self, by: i32) -> Self {
        Self { displacement: self.displacement + by, ..self }
    }
}

/// An input that x86 can take from more than one kind of place.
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
