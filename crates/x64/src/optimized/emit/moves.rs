//! Constants, and references where the heap has a base.

use super::Emitter;
use crate::encoder::thread_field;
use crate::optimized::machine::{Flag, ShiftOp, Width};
use longship_abi::thread;
use longship_codegen::optimized::emit::LabelAssembler;

impl Emitter {
    /// May change the flags.
    pub(super) fn load_immediate(&mut self, register: u8, value: i64) {
        if value == 0 {
            self.assembler.xor(Width::W32, register, register);
        } else {
            self.assembler.mov_constant(register, value);
        }
    }

    /// The base is a multiple of all that a compressed reference can reach, so it need not be subtracted.
    pub(super) fn compress_with_base(&mut self, register: u8) {
        self.assembler.shift(ShiftOp::UnsignedRight, Width::W64, register, self.emission.encoding.shift as u8);
        self.assembler.mov(Width::W32, register, register);
    }

    pub(super) fn decompress_with_base(&mut self, register: u8) {
        let is_null = self.assembler.label();
        self.assembler.shift(ShiftOp::Left, Width::W64, register, self.emission.encoding.shift as u8);
        self.assembler.jump_if(Flag::Equal, is_null);
        self.assembler.or(Width::W64, register, thread_field(thread::HEAP_BASE));
        self.assembler.bind(is_null);
    }
}
