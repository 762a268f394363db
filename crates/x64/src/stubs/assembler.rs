//! The instructions that only stubs need.

use crate::buffer::Buffer;
use crate::encoder::{Flag, RAX, RSP, field};
use crate::operations::{memory, number, place};
use longship_codegen::Width;
use longship_codegen::Width::W32;
use longship_codegen::assembler::{Address, Operand, Register, Relation, Skip, compare};
use longship_codegen::stubs::StubAssembler;

impl StubAssembler for Buffer {
    fn for_stubs(window_base: usize) -> Self {
        Self::new(window_base)
    }

    fn begin_stub(&mut self) -> u32 {
        self.pad_to(self.offset().next_multiple_of(16));
        self.offset()
    }

    fn leave(&mut self) {
        self.ret();
    }

    fn jump_through(&mut self, target: impl Into<Operand>) {
        self.jmp_indirect(place(target));
    }

    fn call_function(&mut self, target: Register) {
        self.call_indirect(number(target));
    }

    /// One more word aligns the stack.
    fn call_leaf(&mut self, offset: u32) {
        self.push(RAX);
        self.call(offset);
        self.pop(RAX);
    }

    fn load_return_address(&mut self, to: Register) {
        self.mov(W32, number(to), field(RSP, 0));
    }

    fn push_all(&mut self, registers: &[Register]) {
        registers.iter().for_each(|&register| self.push(number(register)));
    }

    fn pop_all(&mut self, registers: &[Register]) {
        registers.iter().rev().for_each(|&register| self.pop(number(register)));
    }

    fn answer(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        self.set_flags(compare(width, left, Relation::Equal, right));
    }

    fn clear_bit_or_skip(&mut self, word: Address, bit: u32) -> Skip {
        self.lock();
        self.btr(W32, memory(word), bit as u8);
        self.skip_if(Flag::AboveOrEqual)
    }
}
