//! The expression stack, and the templates that only move values.

use super::{Link, MacroAssembler, Translator};
use crate::Width::W64;
use crate::assembler::Register::{Class, First, Record, Second, Spare, Supertype, Third};
use crate::assembler::{Address, Operations, Register};
use longship_classfile::{BinaryOp, Kind, StackOp};

/// The registers of the cached values, the deeper first.
const CACHE: [Register; 2] = [First, Second];

/// Where the expression stack is at the point that is being translated.
#[derive(Default)]
pub(super) struct Operands {
    /// In slots, the cached values included.
    pub depth: u32,
    /// The widths of the values in `CACHE`; 0 for a free register. If one is in use, it is the first.
    cached: [u8; 2],
}

impl Operands {
    pub fn is_flushed(&self) -> bool {
        self.cached[0] == 0
    }

    pub fn cached_widths(&self) -> [u8; 2] {
        self.cached
    }

    fn cached_count(&self) -> usize {
        self.cached.iter().filter(|&&width| width > 0).count()
    }
}

impl<M: MacroAssembler> Translator<'_, M> {
    /// The frame offset of the value that starts `slots` below the top.
    pub(super) fn below_top(&self, slots: u32) -> u32 {
        self.frame.operand(self.operands.depth - slots)
    }

    /// Moves the deepest cached value to its slot, and the other one, if any, to the first register.
    fn spill_one(&mut self) {
        let [first, second] = self.operands.cached;
        self.store_slot(self.below_top(u32::from(first + second)), First);
        if second > 0 {
            self.code.load(W64, First, Second);
        }
        self.operands.cached = [second, 0];
    }

    /// Puts every value in its slot.
    pub(super) fn flush(&mut self) {
        let [first, second] = std::mem::take(&mut self.operands.cached);
        for (register, width, below_top) in [(First, first, first + second), (Second, second, second)] {
            if width > 0 {
                self.store_slot(self.below_top(below_top.into()), register);
            }
        }
    }

    /// Pushes a value, and returns the register that the caller must put it in.
    pub(super) fn push(&mut self, kind: Kind) -> Register {
        if self.operands.cached_count() == CACHE.len() {
            self.spill_one();
        }
        let index = self.operands.cached_count();
        self.operands.cached[index] = kind.slots() as u8;
        self.operands.depth += u32::from(kind.slots());
        CACHE[index]
    }

    /// Pushes what a template has left in `First`, after it has popped with one of the functions that flush the rest.
    pub(super) fn push_result(&mut self, kind: Kind) {
        debug_assert!(self.operands.is_flushed());
        if kind != Kind::Void {
            self.push(kind);
        }
    }

    /// Pops a value into the register that is returned. A deeper value may stay in `First`.
    pub(super) fn pop_in_place(&mut self, kind: Kind) -> Register {
        let register = match self.operands.cached_count() {
            0 => {
                self.load_slot(First, self.below_top(kind.slots().into()));
                First
            }
            count => {
                self.operands.cached[count - 1] = 0;
                CACHE[count - 1]
            }
        };
        self.operands.depth -= u32::from(kind.slots());
        register
    }

    /// Pops a value into `First`, and flushes the rest.
    pub(super) fn pop(&mut self, kind: Kind) {
        if self.operands.cached_count() == CACHE.len() {
            self.spill_one();
        }
        self.pop_in_place(kind);
    }

    /// Pops the top value into `Second` and the next into `First`.
    pub(super) fn pop_two(&mut self, deeper: Kind, top: Kind) {
        if self.pop_in_place(top) == First {
            self.code.load(W64, Second, First);
        }
        self.pop_in_place(deeper);
    }

    /// Pops an array store's value into `Third`, its index into `Second` and its array into `First`.
    pub(super) fn pop_three(&mut self, value: Kind) {
        let register = self.pop_in_place(value);
        self.code.load(W64, Third, register);
        self.pop_two(Kind::Reference, Kind::Int);
    }

    pub(super) fn push_bits(&mut self, kind: Kind, bits: u64) {
        let register = self.push(kind);
        self.code.load_constant(register, bits);
    }

    pub(super) fn load_constant(&mut self, kind: Kind) {
        match self.linker.link(self.position) {
            Link::Known(link) => {
                let register = self.push(kind);
                self.code.load_from_window(W64, register, link.value);
            }
            Link::Later(record) => {
                self.await_link(record);
                self.code.add_window_base(First);
                self.code.load(W64, First, Address::based(First, 0));
                self.push_result(kind);
            }
        }
    }

    pub(super) fn load_local(&mut self, kind: Kind, local: u16) {
        let register = self.push(kind);
        self.load_slot(register, self.frame.slot(local.into()));
    }

    pub(super) fn store_local(&mut self, kind: Kind, local: u16) {
        let register = self.pop_in_place(kind);
        self.store_slot(self.frame.slot(local.into()), register);
    }

    /// Writes the whole slot, as a later load of it could not be forwarded from half a store.
    pub(super) fn increment_local(&mut self, local: u16, amount: i16) {
        self.code.integer(BinaryOp::Add, W64, Address::stack(self.frame.slot(local.into())), i32::from(amount));
    }

    pub(super) fn shuffle(&mut self, operation: StackOp) {
        let top_width = self.operands.cached_count().checked_sub(1).map(|top| self.operands.cached[top]);
        match (operation, top_width) {
            (StackOp::Pop, Some(1)) => _ = self.pop_in_place(Kind::Int),
            (StackOp::Dup, Some(1)) => {
                self.pop(Kind::Int);
                self.push(Kind::Int);
                self.push(Kind::Int);
                self.code.load(W64, Second, First);
            }
            _ => {
                const SCRATCH: [Register; 4] = [Spare, Supertype, Record, Class];
                self.flush();
                let (consumed, pushed) = operation.shuffle();
                let base = self.operands.depth - u32::from(consumed);
                let moves = || (0..).zip(pushed).filter(|&(to, &from)| to != u32::from(from));
                for from in (0..consumed as u8).filter(|from| moves().any(|(_, source)| source == from)) {
                    self.load_slot(SCRATCH[usize::from(from)], self.frame.operand(base + u32::from(from)));
                }
                for (to, &from) in moves() {
                    self.store_slot(self.frame.operand(base + to), SCRATCH[usize::from(from)]);
                }
            }
        }
    }
}
