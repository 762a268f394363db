//! The calling convention and the frame shape that both tiers share, on every processor.
//!
//! - One register holds the thread and one the stack. A Java call destroys every other.
//! - Arguments go as in C: in the general and the floating-point registers for them in order, and the rest in 8-byte slots at the
//!   bottom of the caller's frame. The callee reads those before its first safepoint and never writes them, so no reference map covers
//!   them. The result is in `Register::First` or in floating-point register 0.
//! - A `boolean`, `byte`, `char` or `short` is extended to 32 bits. The high half of a 32-bit value is undefined.
//! - A call has the address of the callee's method cell in `Register::Callee`, and goes to the cell's entry. The caller has checked that
//!   a receiver is not null.
//! - A call that follows a method's `Convention` for value objects has more arguments, and goes to the cell's other entry. The fields of
//!   its result are at [`result_field_places`].
//! - The word below the caller's frame is the *return slot*. Where a call leaves the return address in a register, the callee stores it
//!   there when it makes its frame.
//! - A frame lies right below its return slot, ends at a multiple of 16, and holds no stack address. Every call, to Java code or to a
//!   stub, is made with the stack pointer there.
//! - With frame pointers, a frame's last word has the caller's, and its own points to that word. Only profilers read these links, and the
//!   VM makes them anew wherever it has moved, built or dropped frames.
//! - A poll takes a slow path if the stack pointer is below `thread::POLL_LIMIT`. Every method that calls Java code polls at its entry,
//!   which is also the stack check.
//! - An exception reaches a handler in `Register::First`, with the stack pointer at the handler's frame.

use crate::assembler::Register;
use longship_compiler::interface::{Convention, Location};
use std::fmt::Debug;

/// A processor's registers, by their numbers.
pub trait CallingConvention: Clone + Debug + 'static {
    /// How many general registers there are, and equally floating-point ones. Those with low numbers are used first.
    const REGISTERS: u8;
    /// The general registers that are never allocated, such as the stack pointer.
    const RESERVED: &'static [u8];
    /// The general registers for arguments, in order.
    const INTEGERS: &'static [u8];
    /// How many floating-point registers carry arguments, starting from number 0.
    const FLOATS: u8;
    /// Where an exception is when its handler's block starts in optimized code. It cannot stay where the call has its result.
    const CAUGHT_EXCEPTION: u8;
    /// These leave out `CAUGHT_EXCEPTION`.
    const RESULT_FIELDS: [u8; Convention::MAX_FIELDS];
    const FRAME_POINTER: u8;
    /// The bytes that a call puts on the stack.
    const PUSHED_BY_CALL: u32;

    /// What a stub saves: a word for each general register, and then as many as it keeps of each floating-point one.
    type SavedRegisters: AsRef<[u64]> + AsMut<[u64]>;

    fn number(register: Register) -> u8;
    /// Whether a C function leaves all of the register as it is.
    fn is_preserved_by_c(register: Location) -> bool;
}

/// Gives out the register of each field of a result in turn, by whether it is a floating-point number.
pub fn result_field_places<C: CallingConvention>() -> impl FnMut(bool) -> Location {
    let (mut integers, mut floats) = (C::RESULT_FIELDS.into_iter(), 0..C::FLOATS);
    move |is_float| {
        let place =
            if is_float { floats.next().map(Location::FloatRegister) } else { integers.next().map(Location::Register) };
        place.expect("a larger value is not returned as fields")
    }
}
