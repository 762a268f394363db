//! The expression stack, and the templates that only move values.

use super::{Link, Translator};
use crate::buffer::{R10, R11, RAX, RCX, RDX, asm};
use dynasmrt::DynasmApi;
use longship_classfile::{Kind, StackOp};

/// The registers of the cached values, the deeper first.
const CACHE: [u8; 2] = [RAX, RCX];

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

impl Translator<'_> {
    /// The frame offset of the value that starts `slots` below the top.
    pub(super) fn below_top(&self, slots: u32) -> u32 {
        self.frame.operand(self.operands.depth - slots)
    }

    /// Moves the deepest cached value to its slot, and the other one, if any, to the first register.
    fn spill_one(&mut self) {
        let [first, second] = self.operands.cached;
        self.code.store(self.below_top(u32::from(first + second)), RAX);
        if second > 0 {
            asm!(self.code; mov rax, rcx);
        }
        self.operands.cached = [second, 0];
    }

    /// Puts every value in its slot. Leaves the flags alone.
    pub(super) fn flush(&mut self) {
        let [first, second] = std::mem::take(&mut self.operands.cached);
        for (register, width, below_top) in [(RAX, first, first + second), (RCX, second, second)] {
            if width > 0 {
                self.code.store(self.below_top(below_top.into()), register);
            }
        }
    }

    /// Pushes a value, and returns the register that the caller must put it in.
    pub(super) fn push(&mut self, kind: Kind) -> u8 {
        if self.operands.cached_count() == CACHE.len() {
            self.spill_one();
        }
        let index = self.operands.cached_count();
        self.operands.cached[index] = kind.slots() as u8;
        self.operands.depth += u32::from(kind.slots());
        CACHE[index]
    }

    /// Pushes what a template has left in `rax`, after it has popped with one of the functions that flush the rest.
    pub(super) fn push_result(&mut self, kind: Kind) {
        debug_assert!(self.operands.is_flushed());
        if kind != Kind::Void {
            self.push(kind);
        }
    }

    /// Pops a value into the register that is returned. A deeper value may stay in `rax`.
    pub(super) fn pop_in_place(&mut self, kind: Kind) -> u8 {
        let register = match self.operands.cached_count() {
            0 => {
                self.code.load(RAX, self.below_top(kind.slots().into()));
                RAX
            }
            count => {
                self.operands.cached[count - 1] = 0;
                CACHE[count - 1]
            }
        };
        self.operands.depth -= u32::from(kind.slots());
        register
    }

    /// Pops a value into `rax`, and flushes the rest.
    pub(super) fn pop(&mut self, kind: Kind) {
        if self.operands.cached_count() == CACHE.len() {
            self.spill_one();
        }
        self.pop_in_place(kind);
    }

    /// Pops the top value into `rcx` and the next into `rax`.
    pub(super) fn pop_two(&mut self, deeper: Kind, top: Kind) {
        if self.pop_in_place(top) == RAX {
            asm!(self.code; mov rcx, rax);
        }
        self.pop_in_place(deeper);
    }

    /// Pops an array store's value into `rdx`, its index into `rcx` and its array into `rax`.
    pub(super) fn pop_three(&mut self, value: Kind) {
        let register = self.pop_in_place(value);
        asm!(self.code; mov Rq(RDX), Rq(register));
        self.pop_two(Kind::Reference, Kind::Int);
    }

    pub(super) fn push_bits(&mut self, kind: Kind, bits: u64) {
        let register = self.push(kind);
        match u32::try_from(bits) {
            Ok(short) => asm!(self.code; mov Rd(register), short as i32),
            Err(_) => asm!(self.code; mov Rq(register), QWORD bits as i64),
        }
    }

    pub(super) fn load_constant(&mut self, kind: Kind) {
        match self.linker.link(self.position) {
            Link::Known(link) => {
                let register = self.push(kind);
                asm!(self.code; mov Rq(register), [link.value as i32]);
            }
            Link::Later(record) => {
                self.await_link(record);
                asm!(self.code; mov rax, [rax]);
                self.push_result(kind);
            }
        }
    }

    pub(super) fn load_local(&mut self, kind: Kind, local: u16) {
        let register = self.push(kind);
        self.code.load(register, self.frame.slot(local.into()));
    }

    pub(super) fn store_local(&mut self, kind: Kind, local: u16) {
        let register = self.pop_in_place(kind);
        self.code.store(self.frame.slot(local.into()), register);
    }

    /// Writes the whole slot, as a later load of it could not be forwarded from half a store.
    pub(super) fn increment_local(&mut self, local: u16, amount: i16) {
        asm!(self.code; add QWORD [rsp + self.frame.slot(local.into()) as i32], amount.into());
    }

    pub(super) fn shuffle(&mut self, operation: StackOp) {
        let top_width = self.operands.cached_count().checked_sub(1).map(|top| self.operands.cached[top]);
        match (operation, top_width) {
            (StackOp::Pop, Some(1)) => _ = self.pop_in_place(Kind::Int),
            (StackOp::Dup, Some(1)) => {
                self.pop(Kind::Int);
                self.push(Kind::Int);
                self.push(Kind::Int);
                asm!(self.code; mov rcx, rax);
            }
            _ => {
                const SCRATCH: [u8; 4] = [8, 9, R10, R11];
                self.flush();
                let (consumed, pushed) = operation.shuffle();
                let base = self.operands.depth - u32::from(consumed);
                let moves = || (0..).zip(pushed).filter(|&(to, &from)| to != u32::from(from));
                for from in (0..consumed as u8).filter(|from| moves().any(|(_, source)| source == from)) {
                    self.code.load(SCRATCH[usize::from(from)], self.frame.operand(base + u32::from(from)));
                }
                for (to, &from) in moves() {
                    self.code.store(self.frame.operand(base + to), SCRATCH[usize::from(from)]);
                }
            }
        }
    }
}
