//! Prefixes, ModRM and SIB bytes.
//!
//! The `dynasm!` macro fixes an instruction's length when Rust is compiled, so with registers chosen at run time it
//! takes the longest form. These functions take the shortest, and treat operation, width and address as data.

use super::{Assembler, Field, Label};
use crate::optimized::machine::Width;
use dynasmrt::DynasmApi;

/// The register-or-memory operand of an instruction.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(u8),
    Memory(Memory),
    /// The memory at a label. No immediate may follow, since the distance counts from the instruction's end.
    At(Label),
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
    pub fn based(base: u8, displacement: i32) -> Self {
        Self::Memory(Memory { base: Some(base), index: None, shift: 0, displacement })
    }

    pub fn indexed(base: u8, index: u8, shift: u8) -> Self {
        Self::Memory(Memory { base: Some(base), index: Some(index), shift, displacement: 0 })
    }

    /// The X and B bits of a REX prefix.
    fn extension_bits(self) -> u8 {
        match self {
            Self::Register(register) => register >> 3,
            Self::Memory(Memory { base, index, .. }) => (index.unwrap_or(0) >> 3) << 1 | base.unwrap_or(0) >> 3,
            Self::At(_) => 0,
        }
    }
}

/// A prefix that is part of the opcode, numbered as in VEX.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Prefix {
    None,
    X66,
    XF3,
    XF2,
}

/// An opcode table, named by its escape bytes and numbered as in VEX.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Map {
    Primary,
    X0F,
    X0F38,
    X0F3A,
}

/// Whether the low byte of a register can only be named with a REX prefix.
fn needs_rex_as_byte(register: u8) -> bool {
    (4..8).contains(&register)
}

impl Assembler {
    /// An instruction of the primary table. `register` is a register, or the digit that extends the opcode.
    pub fn primary(&mut self, width: Width, opcode: u8, register: u8, operand: Operand) {
        self.integer(width, Map::Primary, opcode, register, operand);
    }

    /// An instruction of the `0F` table.
    pub fn secondary(&mut self, width: Width, opcode: u8, register: u8, operand: Operand) {
        self.integer(width, Map::X0F, opcode, register, operand);
    }

    /// An instruction of the primary table whose byte form has the opcode before that of its wider forms.
    pub fn sized(&mut self, width: Width, opcode: u8, register: u8, operand: Operand) {
        self.primary(width, opcode - u8::from(width == Width::W8), register, operand);
    }

    /// The same for an instruction whose opcode a digit extends.
    pub fn sized_with_digit(&mut self, width: Width, opcode: u8, digit: u8, operand: Operand) {
        if width == Width::W8 {
            self.with_byte_operand(Map::Primary, opcode - 1, digit, operand);
        } else {
            self.primary(width, opcode, digit, operand);
        }
    }

    /// An instruction whose register-or-memory operand alone is a byte.
    pub fn with_byte_operand(&mut self, map: Map, opcode: u8, register: u8, operand: Operand) {
        self.rex(false, register, operand, matches!(operand, Operand::Register(byte) if needs_rex_as_byte(byte)));
        self.opcode_and_operands(map, opcode, register, operand);
    }

    fn integer(&mut self, width: Width, map: Map, opcode: u8, register: u8, operand: Operand) {
        if width == Width::W16 {
            self.code.push(0x66);
        }
        let names_new_byte = width == Width::W8
            && (needs_rex_as_byte(register) || matches!(operand, Operand::Register(byte) if needs_rex_as_byte(byte)));
        self.rex(width == Width::W64, register, operand, names_new_byte);
        self.opcode_and_operands(map, opcode, register, operand);
    }

    /// An instruction in the SSE style, with its prefix.
    pub fn prefixed(&mut self, (prefix, map, opcode): (Prefix, Map, u8), wide: bool, register: u8, operand: Operand) {
        match prefix {
            Prefix::None => {}
            Prefix::X66 => self.code.push(0x66),
            Prefix::XF3 => self.code.push(0xf3),
            Prefix::XF2 => self.code.push(0xf2),
        }
        self.rex(wide, register, operand, false);
        self.opcode_and_operands(map, opcode, register, operand);
    }

    /// A scalar or 128-bit VEX instruction. `second` is 0 where the instruction has no second register.
    pub fn vex(&mut self, opcode: (Prefix, Map, u8), wide: bool, register: u8, second: u8, operand: Operand) {
        self.vex_of_length(opcode, (wide, false), register, second, operand);
    }

    /// The same, or with `is_long` the 256-bit form.
    pub fn vex_of_length(
        &mut self,
        opcode: (Prefix, Map, u8),
        (wide, is_long): (bool, bool),
        register: u8,
        second: u8,
        operand: Operand,
    ) {
        let (prefix, map, opcode) = opcode;
        let extensions = (register >> 3) << 2 | operand.extension_bits();
        let tail = (!second & 15) << 3 | u8::from(is_long) << 2 | prefix as u8;
        if map == Map::X0F && !wide && operand.extension_bits() == 0 {
            self.bytes(&[0xc5, (!extensions & 4) << 5 | tail]);
        } else {
            self.bytes(&[0xc4, (!extensions & 7) << 5 | map as u8, u8::from(wide) << 7 | tail]);
        }
        self.opcode_and_operands(Map::Primary, opcode, register, operand);
    }

    /// An instruction that has its register in the low bits of its last opcode byte.
    pub fn with_register_in_opcode(&mut self, width: Width, map: Map, opcode: u8, register: u8) {
        self.rex(width == Width::W64, 0, Operand::Register(register), false);
        self.opcode(map, opcode | register & 7);
    }

    /// The immediate of an instruction of this width, which never has more than 32 bits.
    pub fn immediate(&mut self, width: Width, value: i32) {
        match width {
            Width::W8 => self.code.push(value as u8),
            Width::W16 => self.code.push_i16(value as i16),
            Width::W32 | Width::W64 => self.code.push_i32(value),
        }
    }

    fn rex(&mut self, wide: bool, register: u8, operand: Operand, always: bool) {
        let bits = u8::from(wide) << 3 | (register >> 3) << 2 | operand.extension_bits();
        if bits != 0 || always {
            self.code.push(0x40 | bits);
        }
    }

    fn opcode(&mut self, map: Map, opcode: u8) {
        match map {
            Map::Primary => self.code.push(opcode),
            Map::X0F => self.bytes(&[0x0f, opcode]),
            Map::X0F38 => self.bytes(&[0x0f, 0x38, opcode]),
            Map::X0F3A => self.bytes(&[0x0f, 0x3a, opcode]),
        }
    }

    fn opcode_and_operands(&mut self, map: Map, opcode: u8, register: u8, operand: Operand) {
        self.opcode(map, opcode);
        let register = (register & 7) << 3;
        match operand {
            Operand::Register(other) => self.code.push(0xc0 | register | other & 7),
            Operand::Memory(memory) => self.memory(register, memory),
            Operand::At(label) => {
                self.code.push(register | DISPLACEMENT_ONLY);
                self.field(Field::Relative(label));
            }
        }
    }

    fn memory(&mut self, register: u8, Memory { base, index, shift, displacement }: Memory) {
        let scaled_index = shift << 6 | index.map_or(NO_INDEX, |index| index & 7) << 3;
        let Some(base) = base.map(|base| base & 7) else {
            self.bytes(&[register | SIB_FOLLOWS, scaled_index | DISPLACEMENT_ONLY]);
            return self.code.push_i32(displacement);
        };
        let (mode, displacement_size) = match displacement {
            0 if base != DISPLACEMENT_ONLY => (0x00, 0),
            -128..128 => (0x40, 1),
            _ => (0x80, 4),
        };
        if index.is_some() || base == SIB_FOLLOWS {
            self.bytes(&[mode | register | SIB_FOLLOWS, scaled_index | base]);
        } else {
            self.code.push(mode | register | base);
        }
        self.bytes(&displacement.to_le_bytes()[..displacement_size]);
    }
}

// Register numbers that mean something else in ModRM and SIB bytes.
const SIB_FOLLOWS: u8 = 4;
const NO_INDEX: u8 = 4;
const DISPLACEMENT_ONLY: u8 = 5;

#[cfg(test)]
mod tests {
    use super::*;
    use iced_x86::{Decoder, DecoderOptions, Register};

    fn number(register: Register) -> Option<u8> {
        (register != Register::None).then(|| register as u8 - Register::RAX as u8)
    }

    #[test]
    fn every_address_decodes_to_itself() {
        let registers = || (0..16).map(Some).chain([None]);
        for base in registers() {
            for index in registers().filter(|&index| index != Some(4)) {
                for displacement in [0, 127, -128, 128, i32::MIN] {
                    let memory = Memory { base, index, shift: index.unwrap_or(0) & 3, displacement };
                    let mut assembler = Assembler::new();
                    assembler.primary(Width::W64, 0x8b, 9, Operand::Memory(memory));
                    assembler.vex((Prefix::XF2, Map::X0F, 0x58), false, 9, 3, Operand::Memory(memory));
                    let bytes = assembler.finish().bytes;
                    let decoded = Decoder::new(64, &bytes, DecoderOptions::NONE).into_iter().map(|instruction| {
                        let memory = Memory {
                            base: number(instruction.memory_base()),
                            index: number(instruction.memory_index()),
                            shift: instruction.memory_index_scale().ilog2() as u8,
                            displacement: instruction.memory_displacement32() as i32,
                        };
                        (instruction.op0_register(), memory)
                    });
                    assert_eq!(decoded.collect::<Vec<_>>(), [(Register::R9, memory), (Register::XMM9, memory)]);
                }
            }
        }
    }
}
