//! Moves, loads, stores and atomic updates.

use super::{Emitter, at};
use crate::optimized::assembler::{Map, Operand};
use crate::optimized::machine::{ArithmeticOp, Class, RSP, Read, Source, Value, Width};
use longship_compiler::interface::Location;

const LOCK: u8 = 0xf0;

impl Emitter<'_> {
    pub(super) fn copy(&mut self, to: Location, from: Location) {
        match (to, from) {
            (Location::FloatRegister(_), _) | (_, Location::FloatRegister(_)) if self.has_vectors => {
                self.copy_vector(to, from)
            }
            (Location::Register(to), _) => self.load(Width::W64, to, at(from)),
            (Location::FloatRegister(to), _) => self.load_float(Width::W64, to, at(from)),
            (Location::Stack(_), Location::Register(from)) => self.store_register(Width::W64, at(to), from),
            (Location::Stack(_), Location::FloatRegister(from)) => self.store_float(Width::W64, at(to), from),
            (Location::Stack(_), Location::Stack(_)) => unreachable!("the allocator goes through a register"),
        }
    }

    /// `mov` of 32 or 64 bits into a register.
    pub(super) fn load(&mut self, width: Width, register: u8, source: Operand) {
        if width != Width::W64 || source != Operand::Register(register) {
            self.assembler.primary(width, 0x8b, register, source);
        }
    }

    pub(super) fn store_register(&mut self, width: Width, destination: Operand, register: u8) {
        self.assembler.sized(width, 0x89, register, destination);
    }

    pub(super) fn lea(&mut self, width: Width, register: u8, address: Operand) {
        self.assembler.primary(width, 0x8d, register, address);
    }

    pub(super) fn constant(&mut self, result: Value, bits: i64) {
        match (result.class, bits) {
            (Class::Float, 0) => self.clear_float(result.register()),
            (Class::Float, _) => {
                let source = self.operand(Source::Pooled(bits as u64));
                self.load_float(Width::W64, result.register(), source);
            }
            _ => self.load_immediate(result.register(), bits),
        }
    }

    /// May change the flags.
    pub(super) fn load_immediate(&mut self, register: u8, value: i64) {
        if value == 0 {
            self.assembler.primary(Width::W32, 0x33, register, Operand::Register(register)); // xor
        } else if let Ok(value) = u32::try_from(value) {
            self.assembler.with_register_in_opcode(Width::W32, Map::Primary, 0xb8, register);
            self.assembler.bytes(&value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value) {
            self.store(Width::W64, Operand::Register(register), Source::Immediate(value));
        } else {
            self.assembler.with_register_in_opcode(Width::W64, Map::Primary, 0xb8, register);
            self.assembler.bytes(&value.to_le_bytes());
        }
    }

    pub(super) fn move_value(&mut self, read: Read, result: Value, source: Source) {
        let (register, source) = (result.register(), self.operand(source));
        match read {
            Read::Unsigned(width) if result.class == Class::Float => self.load_float(width, register, source),
            Read::Unsigned(Width::W8) => self.assembler.with_byte_operand(Map::X0F, 0xb6, register, source), // movzx
            Read::Signed(Width::W8) => self.assembler.with_byte_operand(Map::X0F, 0xbe, register, source),   // movsx
            Read::Unsigned(Width::W16) => self.assembler.secondary(Width::W32, 0xb7, register, source),      // movzx
            Read::Signed(Width::W16) => self.assembler.secondary(Width::W32, 0xbf, register, source),        // movsx
            Read::Signed(Width::W32) => self.assembler.primary(Width::W64, 0x63, register, source),          // movsxd
            Read::Unsigned(width) | Read::Signed(width) => self.load(width, register, source),
        }
    }

    pub(super) fn store(&mut self, width: Width, destination: Operand, source: Source) {
        match source {
            Source::Immediate(value) => {
                self.assembler.sized_with_digit(width, 0xc7, 0, destination);
                self.assembler.immediate(width, value);
            }
            Source::Register(value) if value.class == Class::Float => {
                self.store_float(width, destination, value.register());
            }
            Source::Register(value) => self.store_register(width, destination, value.register()),
            _ => unreachable!("x86 does not move from memory to memory"),
        }
    }

    pub(super) fn compare_exchange(&mut self, width: Width, address: Operand, new: u8) {
        self.assembler.bytes(&[LOCK]);
        self.assembler.secondary(width, 0xb1, new, address);
    }

    pub(super) fn exchange(&mut self, adds: bool, width: Width, address: Operand, register: u8) {
        if adds {
            self.assembler.bytes(&[LOCK]);
            self.assembler.secondary(width, 0xc1, register, address); // xadd
        } else {
            self.assembler.primary(width, 0x87, register, address); // xchg, which locks by itself
        }
    }

    /// A locked instruction is cheaper than `mfence`. Below the frame, it delays no load of a spill slot.
    pub(super) fn full_fence(&mut self) {
        self.assembler.bytes(&[LOCK]);
        self.arithmetic(ArithmeticOp::Add, Width::W32, Operand::based(RSP, -64), Source::Immediate(0));
    }
}
