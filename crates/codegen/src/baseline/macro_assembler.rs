//! What tier 0's templates need of a processor beyond an [`Assembler`].

use crate::Width::{self, W32, W64};
use crate::assembler::{Address, Assembler, Operand, Operations, Register, Relation, Test, compare};
use crate::convention::CallingConvention;
use longship_abi::{Encoding, header, hub, thread};
use longship_classfile::{BinaryOp, Kind};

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
/// A `float` or a `double` travels as raw bits in a general register. A register that metadata is read through holds its address,
/// of which the low half is its offset in the window.
pub trait MacroAssembler: Assembler + Sized {
    type Convention: CallingConvention;
    /// Whether acquiring and releasing take an instruction.
    const IS_WEAKLY_ORDERED: bool;

    /// The size of the code of [`Self::load_profile_base`]. A caller that has another profile for the method enters there.
    const ENTRY_WITH_PROFILE: u32;
    /// The most bytes that an [`Self::increment`] and a [`Self::jump`] take together.
    const SWITCH_ARM_SIZE: u32;

    fn new(capacity: usize, window_base: usize) -> Self;
    fn window_base(&self) -> usize;
    fn here(&self) -> u32;
    fn finish(self) -> Assembled;

    // Frames and calls.

    /// Puts an offset in `Profile`.
    fn load_profile_base(&mut self, base: u32);
    /// Goes on at `overflow` in place of the method unless a frame of this size fits the stack.
    fn check_stack(&mut self, frame_size: u32, overflow: u32);
    /// The last word of a frame that `is_linked` is for the frame pointer.
    fn push_frame(&mut self, size: u32, is_linked: bool);
    fn pop_frame_and_return(&mut self, size: u32, is_linked: bool);
    fn call_address(&mut self, address: u32);
    /// Calls the address that the 64-bit word holds.
    fn call_through(&mut self, word: Address);

    // Moves.

    /// These two move 64 bits between a floating-point register and another place.
    fn load_float(&mut self, number: u8, from: impl Into<Operand>);
    fn store_float(&mut self, to: impl Into<Operand>, number: u8);
    /// Faults if the reference is null.
    fn check_null(&mut self, reference: Register);
    /// Reads 32 bits before any later access happens.
    fn load_acquire(&mut self, to: Register, from: Address);

    /// Moves 64 bits, unless both names are for one register.
    #[inline]
    fn copy(&mut self, to: Register, from: Register) {
        if Self::Convention::number(to) != Self::Convention::number(from) {
            self.load(W64, to, from);
        }
    }

    // Arithmetic.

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

    fn jump(&mut self, offset: u32) -> Jump;
    fn jump_if(&mut self, test: Test, offset: u32) -> Jump;
    fn retarget(&mut self, jump: Jump, offset: u32);
    /// Jumps to `first_arm + First * SWITCH_ARM_SIZE`. Destroys `Second`.
    fn jump_to_arm(&mut self, first_arm: u32);
    /// Adds bytes that are never executed.
    fn pad_to(&mut self, offset: u32);
    /// Puts 1 in the register if the test holds, and else 0.
    fn set_if(&mut self, test: Test, register: Register);

    // Metadata.

    /// Turns an offset in the window, which is zero-extended, into an address. An address stays as it is.
    #[inline]
    fn add_window_base(&mut self, register: Register) {
        if self.window_base() != 0 {
            self.integer(BinaryOp::Or, W64, register, Address::thread(thread::WINDOW_BASE));
        }
    }

    /// Loads the address of the metadata whose offset the operand holds.
    #[inline]
    fn load_metadata(&mut self, to: Register, offset: impl Into<Operand>) {
        self.load(W32, to, offset);
        self.add_window_base(to);
    }

    /// The same for a known offset.
    #[inline]
    fn load_known_metadata(&mut self, to: Register, offset: u32) {
        let address = self.window_base() + offset as usize;
        self.load_constant(to, address as u64);
    }

    /// The place at a known offset in the window. It may take `scratch` to get there.
    #[inline]
    fn place_in_window(&mut self, offset: u32, scratch: Register) -> Address {
        if self.window_base() == 0 {
            return Address::absolute(offset);
        }
        self.load_known_metadata(scratch, offset);
        Address::based(scratch, 0)
    }

    /// Reads from a known offset in the window.
    #[inline]
    fn load_from_window(&mut self, width: Width, to: Register, offset: u32) {
        let place = self.place_in_window(offset, to);
        self.load(width, to, place);
    }

    // Objects.

    /// Faults if the object is null.
    fn load_hub(&mut self, to: Register, object: Register) {
        self.load(W32, to, Address::based(object, 4));
        self.integer(BinaryOp::Ushr, W32, to, (header::CLASS_SHIFT - 32) as i32);
        self.integer(BinaryOp::Shl, W32, to, hub::ALIGN_SHIFT as i32);
        self.add_window_base(to);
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
