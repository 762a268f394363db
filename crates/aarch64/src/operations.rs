//! The abstract machine's straight-line instructions. An operand that is not in a register goes through `VALUE_SCRATCH`.

use crate::convention::{ADDRESS_SCRATCH, VALUE_SCRATCH, number};
use crate::encoder::integer::{Arithmetic, Shift};
use crate::encoder::{Access, Branch, DMB_ISH, DMB_ISHLD, DMB_ISHST, Encoder, Flag, YIELD, ZR, integer};
use longship_classfile::{BinaryOp, Kind};
use longship_codegen::Width;
use longship_codegen::Width::{W8, W16, W32, W64};
use longship_codegen::assembler::Register::{First, Numbered, Second};
use longship_codegen::assembler::{Address, Operand, Operations, Register, Relation, Test};
use longship_compiler::ir::Fence;

/// A register has at least 32 bits.
#[inline(always)]
fn of_register(width: Width) -> Width {
    if width == W64 { W64 } else { W32 }
}

impl Encoder {
    /// A register that has the operand: its own, or else `scratch`.
    #[inline(always)]
    pub(crate) fn fetch(&mut self, width: Width, operand: Operand, scratch: u8) -> u8 {
        match operand {
            Operand::Register(register) => return number(register),
            Operand::Immediate(0) => return ZR,
            _ => self.load(width, Numbered(scratch), operand),
        }
        scratch
    }

    /// `to = left op right`.
    #[inline(always)]
    fn arithmetic(&mut self, op: Arithmetic, width: Width, to: u8, left: u8, right: Operand) {
        if let Operand::Immediate(value) = right {
            return self.with_constant(op, of_register(width), to, left, value.into());
        }
        let right = self.fetch(width, right, VALUE_SCRATCH);
        self.with_register(op, of_register(width), to, left, right);
    }

    /// Returns the flag that then says whether the test holds. A helper answers yes with the zero flag.
    #[inline(always)]
    pub(crate) fn set_flags(&mut self, test: Test) -> Flag {
        match test {
            Test::Compare(width, left, relation, right) => {
                let left = self.fetch(width, left, ADDRESS_SCRATCH);
                self.arithmetic(Arithmetic::Compare, width, ZR, left, right);
                Flag::of(relation)
            }
            Test::BitsClear(width, operand, mask) | Test::BitsSet(width, operand, mask) => {
                let bits = self.fetch(width, operand, VALUE_SCRATCH);
                self.with_constant(Arithmetic::Test, W32, ZR, bits, mask.into());
                if let Test::BitsClear(..) = test { Flag::EQUAL } else { Flag::NOT_EQUAL }
            }
            Test::Answer(true) => Flag::EQUAL,
            Test::Answer(false) => Flag::NOT_EQUAL,
        }
    }

    /// Returns the branch that is then taken if the test holds.
    #[inline(always)]
    pub(crate) fn prepare(&mut self, test: Test) -> Branch {
        match test {
            Test::Compare(width, left, relation @ (Relation::Equal | Relation::NotEqual), Operand::Immediate(0)) => {
                Branch::if_zero(width, self.fetch(width, left, VALUE_SCRATCH))
                    .negated_if(relation == Relation::NotEqual)
            }
            Test::BitsClear(width, operand, mask) | Test::BitsSet(width, operand, mask) if mask.is_power_of_two() => {
                Branch::if_clear(mask.ilog2(), self.fetch(width, operand, VALUE_SCRATCH))
                    .negated_if(matches!(test, Test::BitsSet(..)))
            }
            _ => Branch::on(self.set_flags(test)),
        }
    }

    #[inline(always)]
    fn operate(&mut self, op: BinaryOp, width: Width, target: u8, source: Operand) {
        let mut shift = |shift: Shift| match source {
            Operand::Immediate(count) => self.emit(shift.by(width, count as u32), [target, target]),
            _ => self.emit(shift.by_register(width), [target, target, number(Second)]),
        };
        match op {
            BinaryOp::Shl => shift(Shift::Left),
            BinaryOp::Shr => shift(Shift::Right),
            BinaryOp::Ushr => shift(Shift::UnsignedRight),
            BinaryOp::Add => self.arithmetic(Arithmetic::Add, width, target, target, source),
            BinaryOp::Sub => self.arithmetic(Arithmetic::Subtract, width, target, target, source),
            BinaryOp::And => self.arithmetic(Arithmetic::And, width, target, target, source),
            BinaryOp::Or => self.arithmetic(Arithmetic::Or, width, target, target, source),
            BinaryOp::Xor => self.arithmetic(Arithmetic::Xor, width, target, target, source),
            BinaryOp::Mul => {
                let factor = self.fetch(width, source, ADDRESS_SCRATCH);
                self.emit(integer::MUL | integer::wide(width), [target, target, factor]);
            }
            BinaryOp::Div | BinaryOp::Rem => unreachable!("`divide` does that"),
        }
    }
}

impl Operations for Encoder {
    #[inline(always)]
    fn load(&mut self, width: Width, to: Register, from: impl Into<Operand>) {
        match from.into() {
            Operand::Register(from) => self.mov(width, number(to), number(from)),
            Operand::Memory(address) => self.access(Access::load(width), number(to), address.into()),
            Operand::Immediate(value) if width == W64 => self.mov_constant(number(to), i64::from(value) as u64),
            Operand::Immediate(value) => self.mov_constant(number(to), (value as u32).into()),
        }
    }

    #[inline(always)]
    fn load_constant(&mut self, to: Register, bits: u64) {
        self.mov_constant(number(to), bits);
    }

    fn load_narrow(&mut self, kind: Kind, to: Register, from: impl Into<Operand>) {
        let (is_signed, width) = match kind {
            Kind::Boolean => (false, W8),
            Kind::Byte => (true, W8),
            Kind::Char => (false, W16),
            Kind::Short => (true, W16),
            _ => unreachable!("a {kind:?} is not narrow"),
        };
        match from.into() {
            Operand::Memory(address) => {
                self.access(Access { is_signed, ..Access::load(width) }, number(to), address.into())
            }
            other => {
                let from = self.fetch(W32, other, VALUE_SCRATCH);
                self.emit(integer::extend(is_signed, width), [number(to), from]);
            }
        }
    }

    #[inline(always)]
    fn load_address(&mut self, to: Register, address: Address) {
        self.compute_address(number(to), address.into());
    }

    fn load_sum(&mut self, to: Register, from: Register, addend: i32) {
        self.add_constant(W32, number(to), number(from), addend.into());
    }

    #[inline(always)]
    fn store(&mut self, width: Width, to: Address, from: impl Into<Operand>) {
        let from = self.fetch(width, from.into(), VALUE_SCRATCH);
        self.access(Access::store(width), from, to.into());
    }

    #[inline(always)]
    fn integer(&mut self, op: BinaryOp, width: Width, target: impl Into<Operand>, source: impl Into<Operand>) {
        let target = target.into();
        let register = self.fetch(width, target, VALUE_SCRATCH);
        self.operate(op, width, register, source.into());
        if let Operand::Memory(address) = target {
            self.access(Access::store(width), register, address.into());
        }
    }

    fn compare_exchange(&mut self, word: Address, new: Register) {
        self.compare_and_swap(W64, word.into(), number(First), number(new));
        self.with_register(Arithmetic::Compare, W64, ZR, VALUE_SCRATCH, number(First));
    }

    fn fence(&mut self, fence: Fence) {
        if fence == Fence::SpinWait {
            self.word(YIELD);
        }
        self.word(match fence {
            Fence::Loads | Fence::Acquire | Fence::SpinWait => DMB_ISHLD,
            Fence::StoreStore => DMB_ISHST,
            Fence::Stores | Fence::Release | Fence::StoreLoad | Fence::Full => DMB_ISH,
        });
    }
}
