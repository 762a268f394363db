//! The abstract machine that tier 0's templates and the [fast paths](crate::fast_paths) are written for. Each processor's crate
//! implements it.

use crate::Width;
use longship_abi::thread;
use longship_classfile::{BinaryOp, Kind};
use longship_compiler::ir::Fence;
use std::ops::DerefMut;

/// Only those for integers are used. The bytecode's own `Condition` has no unsigned ones.
pub use longship_compiler::ir::Condition as Relation;

/// A general register, by its use. Those up to `StackPointer` are all different, and those for arguments may be any of the first six.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Register {
    /// An instruction's first operand and its result. Also the result of a call.
    First,
    Second,
    Third,
    Fourth,
    Spare,
    /// The helpers of [`BaselineHelpers`](crate::stubs::BaselineHelpers) take their operands in these three.
    Supertype,
    Record,
    Class,
    /// The base of the profile that the frame fills. A call destroys it.
    Profile,
    Thread,
    StackPointer,
    /// In a call, the callee's method cell. It carries no argument, and may be `First`.
    Callee,
    /// One of five that a C function leaves as they are. The last two may be `Profile` and the frame pointer.
    Preserved(u8),
    /// By the processor's own number.
    Numbered(u8),
}

/// `base + (index << shift) + offset`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub shift: u8,
    pub offset: i32,
}

impl Address {
    #[inline]
    pub const fn based(base: Register, offset: u32) -> Self {
        Self { base: Some(base), index: None, shift: 0, offset: offset as i32 }
    }

    #[inline]
    pub const fn sum(base: Register, index: Register) -> Self {
        Self { index: Some(index), ..Self::based(base, 0) }
    }

    #[inline]
    pub const fn absolute(address: u32) -> Self {
        Self { base: None, index: None, shift: 0, offset: address as i32 }
    }

    /// In the frame.
    #[inline]
    pub const fn stack(offset: u32) -> Self {
        Self::based(Register::StackPointer, offset)
    }

    /// So many bytes further on.
    #[inline]
    pub const fn displaced(self, by: i32) -> Self {
        Self { offset: self.offset + by, ..self }
    }

    /// A field of the thread.
    #[inline]
    pub const fn thread(offset: u32) -> Self {
        Self::based(Register::Thread, offset)
    }

    /// An argument of a `RuntimeCall`.
    #[inline]
    pub const fn argument(index: u32) -> Self {
        Self::thread(thread::ARGUMENTS + 8 * index)
    }

    /// The result of a `RuntimeCall`.
    pub const RESULT: Self = Self::thread(thread::RESULT);
}

/// At most one operand of an operation is in memory, and only its last may be an immediate.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Address),
    /// Sign-extended to the operation's width.
    Immediate(i32),
}

impl From<Register> for Operand {
    #[inline]
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Address> for Operand {
    #[inline]
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

impl From<i32> for Operand {
    #[inline]
    fn from(value: i32) -> Self {
        Self::Immediate(value)
    }
}

/// What a conditional jump depends on.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Test {
    Compare(Width, Operand, Relation, Operand),
    /// None of the mask's bits is set in the operand.
    BitsClear(Width, Operand, u32),
    /// Some of them is.
    BitsSet(Width, Operand, u32),
    /// The helper that has just been called, or [`Operations::compare_exchange`], has given this answer.
    Answer(bool),
}

impl Test {
    #[inline]
    pub fn negated(self) -> Self {
        match self {
            Self::Compare(width, left, relation, right) => Self::Compare(width, left, relation.negated(), right),
            Self::BitsClear(width, operand, mask) => Self::BitsSet(width, operand, mask),
            Self::BitsSet(width, operand, mask) => Self::BitsClear(width, operand, mask),
            Self::Answer(answer) => Self::Answer(!answer),
        }
    }
}

#[inline]
pub fn compare(width: Width, left: impl Into<Operand>, relation: Relation, right: impl Into<Operand>) -> Test {
    Test::Compare(width, left.into(), relation, right.into())
}

/// A forward jump over a few instructions, whose target is yet to come.
#[must_use]
pub struct Skip(pub u32);

/// A place in the code, by a number that an assembler has given out.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Label(pub u32);

/// The instructions that do not jump.
///
/// Writing 32 bits of a register clears its upper half.
pub trait Operations {
    /// Moves 32 or 64 bits.
    fn load(&mut self, width: Width, to: Register, from: impl Into<Operand>);
    fn load_constant(&mut self, to: Register, bits: u64);
    /// Reads a `byte`, a `char`, a `short` or a `boolean`, and extends it to an `int`.
    fn load_narrow(&mut self, kind: Kind, to: Register, from: impl Into<Operand>);
    fn load_address(&mut self, to: Register, address: Address);
    /// `to = from + addend`, in 32 bits.
    fn load_sum(&mut self, to: Register, from: Register, addend: i32);
    /// From a register or an immediate.
    fn store(&mut self, width: Width, to: Address, from: impl Into<Operand>);
    /// `target = target op source`, for all but division. The count of a shift is `Second` or an immediate.
    fn integer(&mut self, op: BinaryOp, width: Width, target: impl Into<Operand>, source: impl Into<Operand>);
    /// Atomically replaces a 64-bit word by `new` if it equals `First`, and answers whether it has. Destroys `First`, and orders
    /// all accesses before it and after it.
    fn compare_exchange(&mut self, word: Address, new: Register);
    /// It may destroy the answer of a helper.
    fn fence(&mut self, fence: Fence);
}

/// [`Operations`] with forward jumps. Tier 0 and the optimizing compiler each have their own kind of labels.
pub trait Assembler: DerefMut<Target: Operations> {
    fn skip(&mut self) -> Skip;
    fn skip_if(&mut self, test: Test) -> Skip;
    /// Makes the current place the skip's target.
    fn land(&mut self, skip: Skip);
}
