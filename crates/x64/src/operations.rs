//! The abstract machine's straight-line instructions. The common ones are inlined, as `encoder/formats.rs` explains.

use crate::convention::THREAD;
use crate::encoder::{self, ArithmeticOp, Encoder, Flag, Input, Memory, ShiftOp};
use crate::encoder::{R8, R9, R10, R11, RAX, RBX, RCX, RDX, RSI, RSP};
use crate::encoder::{R12, R13, R14, RBP};
use longship_classfile::{BinaryOp, Kind};
use longship_codegen::Width::{self, W8, W16, W64};
use longship_codegen::assembler::{Address, Operand, Operations, Register, Test};
use longship_compiler::ir::Fence;

#[inline(always)]
pub(crate) fn number(register: Register) -> u8 {
    match register {
        Register::First | Register::Callee => RAX,
        Register::Second => RCX,
        Register::Third => RDX,
        Register::Fourth => RSI,
        Register::Spare => R8,
        Register::Supertype => R9,
        Register::Record => R10,
        Register::Class => R11,
        Register::Profile => RBX,
        Register::Thread => THREAD,
        Register::StackPointer => RSP,
        Register::Preserved(index) => [R12, R13, R14, RBX, RBP][index as usize],
        Register::Numbered(number) => number,
    }
}

#[inline(always)]
pub(crate) fn memory(Address { base, index, shift, offset }: Address) -> encoder::Operand {
    encoder::Operand::address(Memory { base: base.map(number), index: index.map(number), shift, displacement: offset })
}

#[inline(always)]
pub(crate) fn input(operand: impl Into<Operand>) -> Input {
    match operand.into() {
        Operand::Register(register) => number(register).into(),
        Operand::Memory(address) => memory(address).into(),
        Operand::Immediate(value) => value.into(),
    }
}

#[inline(always)]
pub(crate) fn place(operand: impl Into<Operand>) -> encoder::Operand {
    let Input::Operand(operand) = input(operand) else { unreachable!("this operand cannot be an immediate") };
    operand
}

impl Encoder {
    /// Returns the flag that then says whether the test holds. A helper answers yes with the zero flag.
    #[inline(always)]
    pub(crate) fn set_flags(&mut self, test: Test) -> Flag {
        match test {
            Test::Compare(width, Operand::Register(left), relation, Operand::Immediate(0)) => {
                self.test(width, number(left), number(left));
                Flag::for_integers(relation)
            }
            Test::Compare(width, left, relation, right) => {
                self.cmp(width, place(left), input(right));
                Flag::for_integers(relation)
            }
            Test::BitsClear(width, operand, mask) => {
                self.test(width, place(operand), mask as i32);
                Flag::Equal
            }
            Test::BitsSet(width, operand, mask) => {
                self.test(width, place(operand), mask as i32);
                Flag::NotEqual
            }
            Test::Answer(true) => Flag::Equal,
            Test::Answer(false) => Flag::NotEqual,
        }
    }

    #[inline(always)]
    fn shift_by(&mut self, op: ShiftOp, width: Width, target: encoder::Operand, count: Input) {
        match count {
            Input::Immediate(count) => self.shift(op, width, target, count as u8),
            Input::Operand(_) => self.shift_by_cl(op, width, target),
        }
    }
}

impl Operations for Encoder {
    #[inline(always)]
    fn load(&mut self, width: Width, to: Register, from: impl Into<Operand>) {
        self.mov(width, number(to), input(from));
    }

    #[inline(always)]
    fn load_constant(&mut self, to: Register, bits: u64) {
        self.mov_constant(number(to), bits as i64);
    }

    fn load_narrow(&mut self, kind: Kind, to: Register, from: impl Into<Operand>) {
        match kind {
            Kind::Boolean => self.movzx(W8, number(to), place(from)),
            Kind::Byte => self.movsx(W8, number(to), place(from)),
            Kind::Char => self.movzx(W16, number(to), place(from)),
            Kind::Short => self.movsx(W16, number(to), place(from)),
            _ => unreachable!("a {kind:?} is not narrow"),
        }
    }

    #[inline(always)]
    fn load_address(&mut self, to: Register, address: Address) {
        self.lea(W64, number(to), memory(address));
    }

    fn load_sum(&mut self, to: Register, from: Register, addend: i32) {
        self.lea(Width::W32, number(to), encoder::Operand::based(number(from), addend));
    }

    #[inline(always)]
    fn store(&mut self, width: Width, to: Address, from: impl Into<Operand>) {
        self.mov(width, memory(to), input(from));
    }

    #[inline(always)]
    fn integer(&mut self, op: BinaryOp, width: Width, target: impl Into<Operand>, source: impl Into<Operand>) {
        let target = place(target);
        let source = input(source);
        match op {
            BinaryOp::Shl => self.shift_by(ShiftOp::Left, width, target, source),
            BinaryOp::Shr => self.shift_by(ShiftOp::Right, width, target, source),
            BinaryOp::Ushr => self.shift_by(ShiftOp::UnsignedRight, width, target, source),
            BinaryOp::Add => self.arithmetic(ArithmeticOp::Add, width, target, source),
            BinaryOp::Sub => self.arithmetic(ArithmeticOp::Subtract, width, target, source),
            BinaryOp::And => self.arithmetic(ArithmeticOp::And, width, target, source),
            BinaryOp::Or => self.arithmetic(ArithmeticOp::Or, width, target, source),
            BinaryOp::Xor => self.arithmetic(ArithmeticOp::Xor, width, target, source),
            BinaryOp::Mul => match (target, source) {
                (encoder::Operand::Register(product), Input::Operand(factor)) => self.imul(width, product, factor),
                (encoder::Operand::Register(product), Input::Immediate(factor)) => {
                    self.imul_immediate(width, product, product, factor)
                }
                _ => unreachable!("a product goes to a register"),
            },
            BinaryOp::Div | BinaryOp::Rem => unreachable!("`divide` does that"),
        }
    }

    fn compare_exchange(&mut self, word: Address, new: Register) {
        self.lock();
        self.cmpxchg(W64, memory(word), number(new));
    }

    /// Only a store and a later load may change places by themselves.
    #[inline]
    fn fence(&mut self, fence: Fence) {
        match fence {
            Fence::Full | Fence::StoreLoad => self.full_fence(),
            Fence::SpinWait => self.pause(),
            _ => {}
        }
    }
}
