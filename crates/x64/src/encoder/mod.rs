//! Turns instructions into bytes, each in its shortest form. Both tiers and the stubs use it.
//!
//! Jumps to labels are not here: [`Buffer`](crate::buffer::Buffer) has them for code that is made in one pass, and the optimizing
//! compiler's assembler for code whose jumps are sized afterwards.

mod flag;
mod formats;
mod integer;
pub mod vector;

pub use flag::Flag;
pub use formats::{Map, Prefix};
pub use integer::{ArithmeticOp, ShiftOp};
pub use longship_codegen::assembler::Label;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RBX: u8 = 3;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
pub const RSI: u8 = 6;
pub const RDI: u8 = 7;
pub const R8: u8 = 8;
pub const R9: u8 = 9;
pub const R10: u8 = 10;
pub const R11: u8 = 11;
pub const R12: u8 = 12;
pub const R13: u8 = 13;
pub const R14: u8 = 14;
pub const R15: u8 = 15;
pub const XMM0: u8 = 0;
pub const XMM1: u8 = 1;

#[derive(Default)]
pub struct Encoder {
    pub bytes: Vec<u8>,
    /// The offset of each 32-bit field that is to hold the distance from its end to a label.
    pub label_fields: Vec<(u32, Label)>,
}

impl Encoder {
    #[inline]
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    #[inline(always)]
    pub fn data(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Adds one of the `label_fields`.
    pub fn distance_to(&mut self, label: Label) {
        self.label_fields.push((self.offset(), label));
        self.data(&[0; 4]);
    }
}

/// The register-or-memory operand of an instruction.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(u8),
    Memory(Memory),
    /// The memory at a label. No immediate may follow, since the distance counts from the instruction's end.
    At(Label),
    /// The memory at this distance from the instruction's end.
    Relative(i32),
}

/// `base + (index << shift) + displacement`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Memory {
    pub base: Option<u8>,
    pub index: Option<u8>,
    pub shift: u8,
    pub displacement: i32,
}

impl Operand {
    #[inline]
    pub const fn based(base: u8, displacement: i32) -> Self {
        Self::Memory(Memory { base: Some(base), index: None, shift: 0, displacement })
    }

    pub const fn indexed(base: u8, index: u8, shift: u8, displacement: i32) -> Self {
        Self::Memory(Memory { base: Some(base), index: Some(index), shift, displacement })
    }

    /// Any address, in the form that is shortest.
    #[inline(always)]
    pub fn address(memory: Memory) -> Self {
        match memory {
            // As a base the register needs no 32-bit displacement.
            Memory { base: None, index: Some(index), shift: 0, displacement } => Self::based(index, displacement),
            _ => Self::Memory(memory),
        }
    }
}

/// A field of the structure that a register points at.
pub const fn field(base: u8, offset: u32) -> Operand {
    Operand::based(base, offset as i32)
}

pub const fn thread_field(offset: u32) -> Operand {
    field(crate::convention::THREAD, offset)
}

/// The second operand of an instruction that also has a form with an immediate.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Operand(Operand),
    Immediate(i32),
}

impl From<u8> for Operand {
    #[inline]
    fn from(register: u8) -> Self {
        Self::Register(register)
    }
}

impl From<u8> for Input {
    #[inline]
    fn from(register: u8) -> Self {
        Self::Operand(register.into())
    }
}

impl From<Operand> for Input {
    #[inline]
    fn from(operand: Operand) -> Self {
        Self::Operand(operand)
    }
}

impl From<i32> for Input {
    #[inline]
    fn from(value: i32) -> Self {
        Self::Immediate(value)
    }
}

#[cfg(test)]
mod tests;
