//! Virtual registers, and how instructions use them.

use longship_compiler::interface::Location;

/// Which registers can hold a value, and what the collector makes of it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Integer,
    Reference,
    /// Always zero-extended, so it can serve as an index.
    Compressed,
    Float,
    /// In a floating-point register, or in `Function::vector_bytes` of the frame.
    Vector,
}

impl Class {
    pub fn is_reference(self) -> bool {
        matches!(self, Self::Reference | Self::Compressed)
    }

    pub fn takes_float_register(self) -> bool {
        matches!(self, Self::Float | Self::Vector)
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
    /// A register that the allocator never sees, such as the thread's.
    pub const fn reserved(register: u8) -> Self {
        Self { id: u32::MAX, class: Class::Integer, location: Some(Location::Register(register)) }
    }

    pub fn is_reserved(self) -> bool {
        self.id == u32::MAX
    }

    pub fn allocated(self) -> Location {
        self.location.expect("registers are allocated")
    }

    /// Its general register, for the [abstract machine](crate::assembler).
    pub fn numbered(self) -> crate::assembler::Register {
        crate::assembler::Register::Numbered(self.register())
    }

    /// The number of the general or floating-point register that it was allocated to.
    pub fn register(self) -> u8 {
        match self.allocated() {
            Location::Register(register) | Location::FloatRegister(register) => register,
            Location::Stack(_) => panic!("{self:?} was asked for in a register"),
        }
    }
}

/// What an instruction does with a value.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads it before writing anything, so a result may take its place.
    Read(Place),
    /// Needs it to the end: it shares no place with a result, and survives the instruction's call.
    ReadLate(Place),
    Write(Place),
    /// Writes it before all inputs are read.
    WriteEarly,
    /// Writes it over the first value visited.
    Overwrite,
}

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Register,
    Anywhere,
    Fixed(Location),
}

impl Role {
    pub fn is_write(self) -> bool {
        !matches!(self, Self::Read(_) | Self::ReadLate(_))
    }
}
