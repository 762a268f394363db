//! What instructions read and write.

use crate::convention;
pub use crate::flag::Flag;
use longship_compiler::interface::Location;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;

/// Which registers can hold a value, and what the collector makes of it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    Reference,
    /// Always zero-extended, so it can serve as an index.
    Compressed,
    Float,
}

impl Class {
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Reference | Self::Compressed)
    }
}

/// One mention of a virtual register.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Value {
    pub id: u32,
    pub class: Class,
    /// Where the value is at this instruction, once that is known.
    pub location: Option<Location>,
}

impl Value {
    pub const THREAD: Self = Self::reserved(convention::THREAD);
    pub const STACK_POINTER: Self = Self::reserved(RSP);

    const fn reserved(register: u8) -> Self {
        Self { id: u32::MAX, class: Class::Integer, location: Some(Location::Register(register)) }
    }

    /// Whether it is a register that the allocator never sees.
    pub fn is_reserved(self) -> bool {
        self.id == u32::MAX
    }

    pub fn allocated(self) -> Location {
        self.location.expect("registers are allocated")
    }

    /// The number of the general or `xmm` register that it was allocated to.
    pub fn register(self) -> u8 {
        match self.allocated() {
            Location::Register(register) | Location::FloatRegister(register) => register,
            Location::Stack(_) => panic!("{self:?} was asked for in a register"),
        }
    }
}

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

    pub fn absolute(address: i32) -> Self {
        Self { base: None, index: None, shift: 0, displacement: address }
    }

    /// A field of the thread.
    pub fn thread(offset: u32) -> Self {
        Self::based(Value::THREAD, offset as i32)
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
}

/// The bits that an operation works on. Floating point is `W32` or `W64`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Width {
    W8,
    W16,
    W32,
    W64,
}

impl Width {
    pub fn bits(self) -> u8 {
        8 << self as u8
    }
}
