//! The machine that tier 0's templates are written for. Each processor's crate implements it.

use crate::Width::{self, W32, W64};
use crate::arguments::ArgumentRegisters;
use longship_abi::{Encoding, header, hub, thread};
use longship_classfile::{BinaryOp, Kind};
/// Tier 0 uses only those for integers. The bytecode's own `Condition` has no unsigned ones.
pub use longship_compiler::ir::Condition as Relation;

/// A general register, by its use. All are different, but those for arguments may be any of the first six.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Register {
    /// An instruction's first operand and its result. In a call it is the callee's method cell, and then its result.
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
    /// The helper that has just been called has given this answer.
    Answer(bool),
}

#[inline]
pub fn compare(width: Width, left: impl Into<Operand>, relation: Relation, right: impl Into<Operand>) -> Test {
    Test::Compare(width, left.into(), relation, right.into())
}

/// A forward jump over a few instructions, whose target is yet to come.
#[must_use]
pub struct Skip(pub u32);

/// A jump whose target can be changed.
#[derive(Copy, Clone)]
pub struct Jump(pub u32);

/// Code that is assembled for address 0.
pub struct Assembled {
    pub bytes: Vec<u8>,
    /// The offsets of the fields that have to change when the code moves.
    pub relocations: Vec<u32>,
}

/// Assembles in one pass. An *offset* is a place in the code that is being made, and an *address* one outside it.
///
/// Writing 32 bits of a register clears its upper half. A `float` or a `double` travels as raw bits in a general register.
pub trait MacroAssembler: Sized {
    type Arguments: ArgumentRegisters;

    /// The size of the code of [`Self::load_profile_base`]. A caller that has another profile for the method enters there.
    const ENTRY_WITH_PROFILE: u32;
    /// The most bytes that an [`Self::increment`] and a [`Self::jump`] take together.
    const SWITCH_ARM_SIZE: u32;

    fn with_capacity(bytes: usize) -> Self;
    fn here(&self) -> u32;
    fn finish(self) -> Assembled;

    // Frames and calls.

    fn load_profile_base(&mut self, base: u32);
    /// Goes on at `overflow` in place of the method unless a frame of this size fits the stack.
    fn check_stack(&mut self, frame_size: u32, overflow: u32);
    fn push_frame(&mut self, size: u32);
    fn pop_frame_and_return(&mut self, size: u32);
    fn call_address(&mut self, address: u32);
    /// Calls the address that the 64-bit word holds.
    fn call_through(&mut self, word: Address);

    // Moves.

    /// Moves 32 or 64 bits.
    fn load(&mut self, width: Width, to: Register, from: impl Into<Operand>);
    fn load_constant(&mut self, to: Register, bits: u64);
    /// Reads a `byte`, a `char`, a `short` or a `boolean`, and extends it to an `int`.
    fn load_narrow(&mut self, kind: Kind, to: Register, from: impl Into<Operand>);
    fn load_address(&mut self, to: Register, address: Address);
    fn store(&mut self, width: Width, to: Address, from: Register);
    /// These two move 64 bits between a floating-point register and another place.
    fn load_float(&mut self, number: u8, from: impl Into<Operand>);
    fn store_float(&mut self, to: impl Into<Operand>, number: u8);
    /// Faults if the reference is null.
    fn check_null(&mut self, reference: Register);
    /// Orders earlier stores before later loads.
    fn full_fence(&mut self);

    // Arithmetic.

    /// `target = target op source`, for all but division. The count of a shift is `Second` or an immediate.
    fn integer(&mut self, op: BinaryOp, width: Width, target: impl Into<Operand>, source: impl Into<Operand>);
    /// Adds one to a 32-bit count.
    fn increment(&mut self, count: Address);
    /// `First = First op Second`, for `Div` and `Rem`. The divisor is not 0. Destroys `Third`.
    fn divide(&mut self, op: BinaryOp, width: Width);
    /// `First = First op Second`, for all but `Rem`.
    fn float(&mut self, op: BinaryOp, kind: Kind);
    /// Of `First`.
    fn negate(&mut self, kind: Kind);
    /// Converts `First` among `int`, `long`, `float` and `double`. Destroys `Second` and `Third`.
    fn convert(&mut self, from: Kind, to: Kind);
    /// These two leave -1, 0 or 1 in `First`, as it is less than `Second`, equal or greater.
    fn compare_longs(&mut self);
    fn compare_floats(&mut self, kind: Kind, if_unordered: i8);

    // Jumps.

    fn skip(&mut self) -> Skip;
    fn skip_if(&mut self, test: Test) -> Skip;
    /// Makes the current place the skip's target.
    fn land(&mut self, skip: Skip);
    fn jump(&mut self, offset: u32) -> Jump;
    fn jump_if(&mut self, test: Test, offset: u32) -> Jump;
    fn retarget(&mut self, jump: Jump, offset: u32);
    /// Jumps to `first_arm + First * SWITCH_ARM_SIZE`. Destroys `Second`.
    fn jump_to_arm(&mut self, first_arm: u32);
    /// Adds bytes that are never executed.
    fn pad_to(&mut self, offset: u32);
    /// Puts 1 in the register if the test holds, and else 0.
    fn set_if(&mut self, test: Test, register: Register);

    // Objects.

    /// Faults if the object is null.
    fn load_hub(&mut self, to: Register, object: Register) {
        self.load(W32, to, Address::based(object, 4));
        self.integer(BinaryOp::Ushr, W32, to, (header::CLASS_SHIFT - 32) as i32);
        self.integer(BinaryOp::Shl, W32, to, hub::ALIGN_SHIFT as i32);
    }

    /// Turns a compressed reference, which is zero-extended, into an address.
    fn decompress(&mut self, reference: Register, encoding: Encoding) {
        self.integer(BinaryOp::Shl, W64, reference, encoding.shift as i32);
        if encoding.base != 0 {
            let is_null = self.skip_if(compare(W64, reference, Relation::Equal, 0));
            self.integer(BinaryOp::Or, W64, reference, Address::thread(thread::HEAP_BASE));
            self.land(is_null);
        }
    }
}
