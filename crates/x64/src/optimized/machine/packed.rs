//! Instructions on whole `xmm` and `ymm` registers. They differ in little but their opcodes, which are data here.

use super::{Address, Instruction, Source, Value};
use crate::encoder::vector::Code;
use longship_compiler::interface::Location;
use std::rc::Rc;

#[derive(Copy, Clone, Debug)]
pub struct Opcode {
    pub code: Code,
    /// The W bit.
    pub is_wide: bool,
    /// The L bit: 32 bytes.
    pub is_long: bool,
}

#[derive(Clone, Debug)]
pub enum Packed {
    /// Without AVX the result takes the place of `left`.
    Operation {
        opcode: Opcode,
        result: Value,
        left: Option<Value>,
        right: Source,
        immediate: Option<u8>,
    },
    /// A digit extends the opcode.
    ShiftByImmediate {
        opcode: Opcode,
        digit: u8,
        result: Value,
        input: Value,
        count: u8,
    },
    /// Encoded as a store is, with the result in the place of the address.
    Narrow {
        opcode: Opcode,
        result: Value,
        input: Value,
        immediate: u8,
    },
    /// By the sign bits of the mask; AVX.
    Blend {
        opcode: Opcode,
        result: Value,
        mask: Value,
        if_set: Source,
        if_clear: Value,
    },
    FusedMultiplyAdd {
        opcode: Opcode,
        result: Value,
        left: Value,
        right: Source,
        addend: Value,
    },
    Store {
        opcode: Opcode,
        address: Address,
        value: Value,
        mask: Option<Value>,
    },
    Constant {
        result: Value,
        bytes: [u8; 32],
        is_long: bool,
    },
    /// The eight bytes with this index in a table of constants.
    Row {
        result: Value,
        table: Rc<[u8]>,
        index: Value,
        scratch: Value,
    },
    /// Of a C function that takes and gives vectors.
    Call {
        result: Value,
        function: Value,
        arguments: Vec<Value>,
    },
    /// Only after register allocation, as the next.
    ZeroUpperHalves,
    /// Applies to the next instruction.
    GuardStub(StubGuard),
}

impl Packed {
    /// Whether it may leave something in the upper half of a `ymm` register.
    pub fn is_long(&self) -> bool {
        match self {
            Self::Operation { opcode, .. }
            | Self::ShiftByImmediate { opcode, .. }
            | Self::Narrow { opcode, .. }
            | Self::Blend { opcode, .. }
            | Self::FusedMultiplyAdd { opcode, .. } => opcode.is_long,
            Self::Constant { is_long, .. } => *is_long,
            Self::Call { .. } => true,
            Self::Store { .. } | Self::Row { .. } | Self::ZeroUpperHalves | Self::GuardStub(_) => false,
        }
    }
}

impl From<Packed> for Instruction {
    fn from(packed: Packed) -> Self {
        Self::Packed(Box::new(packed))
    }
}

/// What is done around an instruction's call of a stub.
#[derive(Copy, Clone, Debug, Default)]
pub struct StubGuard {
    /// A bit for each register whose vector is kept in the frame meanwhile.
    pub saved: u16,
    /// Where the first of them is kept.
    pub offset: u32,
    /// Whether the upper half of a `ymm` register may be in use.
    pub is_dirty: bool,
}

impl StubGuard {
    /// Each saved register with its slot.
    pub fn places(self, vector_bytes: u32) -> impl Iterator<Item = (Location, Location)> {
        let registers = (0..16).filter(move |register| self.saved >> register & 1 != 0).map(Location::FloatRegister);
        registers.zip((self.offset..).step_by(vector_bytes as usize).map(Location::Stack))
    }
}
