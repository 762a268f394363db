//! The instructions that only stubs need.

use crate::Buffer;
use crate::convention::{FRAME_POINTER, LINK, VALUE_SCRATCH, number};
use crate::encoder::{BL, BLR, BR, Branch, Update};
use longship_codegen::Width;
use longship_codegen::Width::{W32, W64};
use longship_codegen::assembler::Register::{Class, Record};
use longship_codegen::assembler::{Address, Operand, Register, Relation, Skip, compare};
use longship_codegen::baseline::MacroAssembler;
use longship_codegen::stubs::StubAssembler;

impl StubAssembler for Buffer {
    fn for_stubs(window_base: usize) -> Self {
        Self::empty(window_base, true)
    }

    fn begin_stub(&mut self) -> u32 {
        self.pad_to(self.offset().next_multiple_of(16));
        self.offset()
    }

    fn leave(&mut self) {
        self.ret();
    }

    fn jump_through(&mut self, target: impl Into<Operand>) {
        let target = self.fetch(W64, target.into(), VALUE_SCRATCH);
        self.emit(BR, [0, target]);
    }

    fn call_function(&mut self, target: Register) {
        self.emit(BLR, [0, number(target)]);
    }

    fn call_leaf(&mut self, offset: u32) {
        self.push_pair([FRAME_POINTER, LINK]);
        self.refer(BL, offset);
        self.pop_pair([FRAME_POINTER, LINK]);
    }

    fn load_return_address(&mut self, to: Register) {
        self.mov(W32, number(to), LINK);
    }

    fn push_all(&mut self, registers: &[Register]) {
        registers.as_chunks::<2>().0.iter().for_each(|pair| self.push_pair(pair.map(number)));
    }

    fn pop_all(&mut self, registers: &[Register]) {
        registers.as_chunks::<2>().0.iter().rev().for_each(|pair| self.pop_pair(pair.map(number)));
    }

    fn answer(&mut self, width: Width, left: impl Into<Operand>, right: impl Into<Operand>) {
        self.set_flags(compare(width, left, Relation::Equal, right));
    }

    /// The update needs one more register than are free.
    fn clear_bit_or_skip(&mut self, word: Address, bit: u32) -> Skip {
        let [mask, old] = [number(Record), number(Class)];
        self.push_pair([mask, old]);
        self.mov_constant(mask, 1 << bit);
        self.update(Update::ClearBits, W32, word.into(), mask, old);
        self.mov(W32, VALUE_SCRATCH, old);
        self.pop_pair([mask, old]);
        self.skip_by(Branch::if_clear(bit, VALUE_SCRATCH).0)
    }
}
