//! Prefixes, ModRM and SIB bytes.
//!
//! Tier 0 spends much of a program's start here. Its operands are mostly constants, which leave little of these functions once they
//! are inlined.

use super::vector::Code;
use super::{Encoder, Memory, Operand};
use longship_codegen::Width;

impl Operand {
    /// The X and B bits of a REX prefix.
    #[inline(always)]
    fn extension_bits(self) -> u8 {
        match self {
            Self::Register(register) => register >> 3,
            Self::Memory(Memory { base, index, .. }) => (index.unwrap_or(0) >> 3) << 1 | base.unwrap_or(0) >> 3,
            Self::At(_) | Self::Relative(_) => 0,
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

impl Encoder {
    /// An instruction of the primary table. `register` is a register, or the digit that extends the opcode.
    #[inline(always)]
    pub(super) fn primary(&mut self, width: Width, opcode: u8, register: u8, operand: Operand) {
        self.with_width(width, Map::Primary, opcode, register, operand);
    }

    /// An instruction of the `0F` table.
    pub(super) fn secondary(&mut self, width: Width, opcode: u8, register: u8, operand: Operand) {
        self.with_width(width, Map::X0F, opcode, register, operand);
    }

    /// An instruction of the primary table whose byte form has the opcode before that of its wider forms.
    #[inline(always)]
    pub(super) fn sized(&mut self, width: Width, opcode: u8, register: u8, operand: Operand) {
        self.primary(width, opcode - u8::from(width == Width::W8), register, operand);
    }

    /// The same for an instruction whose opcode a digit extends.
    #[inline(always)]
    pub(super) fn sized_with_digit(&mut self, width: Width, opcode: u8, digit: u8, operand: Operand) {
        if width == Width::W8 {
            self.with_byte_operand(Map::Primary, opcode - 1, digit, operand);
        } else {
            self.primary(width, opcode, digit, operand);
        }
    }

    /// An instruction whose register-or-memory operand alone is a byte.
    pub(super) fn with_byte_operand(&mut self, map: Map, opcode: u8, register: u8, operand: Operand) {
        self.rex(false, register, operand, matches!(operand, Operand::Register(byte) if needs_rex_as_byte(byte)));
        self.opcode_and_operands(map, opcode, register, operand);
    }

    #[inline(always)]
    fn with_width(&mut self, width: Width, map: Map, opcode: u8, register: u8, operand: Operand) {
        if width == Width::W16 {
            self.bytes.push(0x66);
        }
        let names_new_byte = width == Width::W8
            && (needs_rex_as_byte(register) || matches!(operand, Operand::Register(byte) if needs_rex_as_byte(byte)));
        self.rex(width == Width::W64, register, operand, names_new_byte);
        self.opcode_and_operands(map, opcode, register, operand);
    }

    /// An instruction in the SSE style, with its prefix.
    pub fn sse(&mut self, (prefix, map, opcode): Code, wide: bool, register: u8, operand: Operand) {
        match prefix {
            Prefix::None => {}
            Prefix::X66 => self.bytes.push(0x66),
            Prefix::XF3 => self.bytes.push(0xf3),
            Prefix::XF2 => self.bytes.push(0xf2),
        }
        self.rex(wide, register, operand, false);
        self.opcode_and_operands(map, opcode, register, operand);
    }

    /// A scalar or 128-bit VEX instruction. `second` is 0 where the instruction has no second register.
    pub fn vex(&mut self, opcode: Code, wide: bool, register: u8, second: u8, operand: Operand) {
        self.vex_of_length(opcode, (wide, false), register, second, operand);
    }

    /// The same, or with `is_long` the 256-bit form.
    pub fn vex_of_length(
        &mut self,
        opcode: Code,
        (wide, is_long): (bool, bool),
        register: u8,
        second: u8,
        operand: Operand,
    ) {
        let (prefix, map, opcode) = opcode;
        let extensions = (register >> 3) << 2 | operand.extension_bits();
        let tail = (!second & 15) << 3 | u8::from(is_long) << 2 | prefix as u8;
        if map == Map::X0F && !wide && operand.extension_bits() == 0 {
            self.data(&[0xc5, (!extensions & 4) << 5 | tail]);
        } else {
            self.data(&[0xc4, (!extensions & 7) << 5 | map as u8, u8::from(wide) << 7 | tail]);
        }
        self.opcode_and_operands(Map::Primary, opcode, register, operand);
    }

    /// An instruction that has its register in the low bits of its last opcode byte.
    #[inline(always)]
    pub(super) fn with_register_in_opcode(&mut self, width: Width, map: Map, opcode: u8, register: u8) {
        self.rex(width == Width::W64, 0, Operand::Register(register), false);
        self.opcode(map, opcode | register & 7);
    }

    /// The immediate of an instruction of this width, which never has more than 32 bits.
    #[inline(always)]
    pub(super) fn immediate(&mut self, width: Width, value: i32) {
        match width {
            Width::W8 => self.bytes.push(value as u8),
            Width::W16 => self.data(&(value as i16).to_le_bytes()),
            Width::W32 | Width::W64 => self.data(&value.to_le_bytes()),
        }
    }

    #[inline(always)]
    fn rex(&mut self, wide: bool, register: u8, operand: Operand, always: bool) {
        let bits = u8::from(wide) << 3 | (register >> 3) << 2 | operand.extension_bits();
        if bits != 0 || always {
            self.bytes.push(0x40 | bits);
        }
    }

    #[inline(always)]
    fn opcode(&mut self, map: Map, opcode: u8) {
        match map {
            Map::Primary => self.bytes.push(opcode),
            Map::X0F => self.data(&[0x0f, opcode]),
            Map::X0F38 => self.data(&[0x0f, 0x38, opcode]),
            Map::X0F3A => self.data(&[0x0f, 0x3a, opcode]),
        }
    }

    #[inline(always)]
    fn opcode_and_operands(&mut self, map: Map, opcode: u8, register: u8, operand: Operand) {
        self.opcode(map, opcode);
        let register = (register & 7) << 3;
        match operand {
            Operand::Register(other) => self.bytes.push(0xc0 | register | other & 7),
            Operand::Memory(memory) => self.memory(register, memory),
            Operand::At(label) => {
                self.bytes.push(register | DISPLACEMENT_ONLY);
                self.distance_to(label);
            }
            Operand::Relative(distance) => {
                self.bytes.push(register | DISPLACEMENT_ONLY);
                self.data(&distance.to_le_bytes());
            }
        }
    }

    #[inline(always)]
    fn memory(&mut self, register: u8, Memory { base, index, shift, displacement }: Memory) {
        let scaled_index = shift << 6 | index.map_or(NO_INDEX, |index| index & 7) << 3;
        let Some(base) = base.map(|base| base & 7) else {
            self.data(&[register | SIB_FOLLOWS, scaled_index | DISPLACEMENT_ONLY]);
            return self.data(&displacement.to_le_bytes());
        };
        let mode = match displacement {
            0 if base != DISPLACEMENT_ONLY => NO_DISPLACEMENT,
            -128..128 => BYTE_DISPLACEMENT,
            _ => FULL_DISPLACEMENT,
        };
        if index.is_some() || base == SIB_FOLLOWS {
            self.data(&[mode | register | SIB_FOLLOWS, scaled_index | base]);
        } else {
            self.bytes.push(mode | register | base);
        }
        match mode {
            NO_DISPLACEMENT => {}
            BYTE_DISPLACEMENT => self.bytes.push(displacement as u8),
            _ => self.data(&displacement.to_le_bytes()),
        }
    }
}

// The modes of a ModRM byte that names memory.
const NO_DISPLACEMENT: u8 = 0x00;
const BYTE_DISPLACEMENT: u8 = 0x40;
const FULL_DISPLACEMENT: u8 = 0x80;

// Register numbers that mean something else in ModRM and SIB bytes.
const SIB_FOLLOWS: u8 = 4;
const NO_INDEX: u8 = 4;
const DISPLACEMENT_ONLY: u8 = 5;
