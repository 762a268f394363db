//! Moves, loads and stores.

use super::{Emitter, at};
use crate::encoder::Operand;
use crate::optimized::machine::{Class, Read, Source, Value, Width};
use crate::relocation::PLACEHOLDER_32;
use longship_compiler::interface::{Location, Metadata, Symbol};

impl Emitter {
    pub(super) fn copy(&mut self, to: Location, from: Location) {
        match (to, from) {
            (Location::FloatRegister(to), _) => self.load_float(Width::W64, to, at(from)),
            (_, Location::FloatRegister(from)) => self.store_float(Width::W64, at(to), from),
            _ => self.assembler.mov(Width::W64, at(to), at(from)),
        }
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
            self.assembler.xor(Width::W32, register, register);
        } else {
            self.assembler.mov_constant(register, value);
        }
    }

    pub(super) fn load_metadata(&mut self, register: u8, metadata: Metadata) {
        self.assembler.mov_constant(register, PLACEHOLDER_32.into());
        self.assembler.relocate_immediate(Symbol::Metadata(metadata));
    }

    pub(super) fn move_value(&mut self, read: Read, result: Value, source: Source) {
        if let (Class::Vector, Source::Anywhere(vector)) = (result.class, source) {
            return self.copy_vector(result.allocated(), vector.allocated());
        }
        let source = self.operand(source);
        match read {
            Read::Unsigned(width) if result.class == Class::Float => self.load_float(width, result.register(), source),
            Read::Unsigned(width) => self.assembler.movzx(width, result.register(), source),
            Read::Signed(width) => self.assembler.movsx(width, result.register(), source),
        }
    }

    pub(super) fn store(&mut self, width: Width, destination: Operand, source: Source) {
        match source {
            Source::Register(value) if value.class == Class::Float => {
                self.store_float(width, destination, value.register());
            }
            _ => self.with_input(source, |assembler, source| assembler.mov(width, destination, source)),
        }
    }
}
