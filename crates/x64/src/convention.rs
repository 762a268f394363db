//! The calling convention and the frame shape that both tiers share.
//!
//! - `r15` holds the thread and `rsp` the stack. A Java call destroys every other register.
//! - Arguments go as in System V: [`INTEGER_ARGUMENTS`] and `xmm0` to `xmm7` in order, and the rest in 8-byte slots at
//!   `[rsp]`, `[rsp + 8]`… of the caller. The callee reads those before its first safepoint and never writes them, so
//!   no reference map covers them. The result is in `rax` or `xmm0`.
//! - A `boolean`, `byte`, `char` or `short` is extended to 32 bits. The high half of a 32-bit value is undefined.
//! - A call has the address of the callee's method cell in `rax`, and goes to the cell's entry. The caller has checked
//!   that a receiver is not null.
//! - A call that follows a method's `Convention` for value objects has more arguments, and goes to the cell's other entry.
//!   The fields of its result are at [`result_field_places`].
//! - A frame is one `sub rsp, frame_size`, which leaves `rsp` a multiple of 16, and it holds no stack address. Every
//!   call, to Java code or to a stub, is made with `rsp` there.
//! - With `Cpu::frame_pointer` the frame's last word has the caller's `rbp`, and `rbp` points to it. Only profilers read these links,
//!   and the VM makes them anew wherever it has moved, built or dropped frames.
//! - A poll is `cmp rsp, [r15 + POLL_LIMIT]` and `jb` to a slow path. Every method that calls Java code polls at its
//!   entry, which is also the stack check.
//! - An exception reaches a handler in `rax`, with `rsp` at the handler's frame.

use crate::encoder::{Encoder, R8, R9, R10, R11, R12, R15, RAX, RBP, RCX, RDI, RDX, RSI, RSP, field};
use longship_codegen::Width::W64;
use longship_codegen::arguments::ArgumentRegisters;
use longship_compiler::interface::{Convention, Location};

/// The thread register.
pub const THREAD: u8 = R15;
pub const INTEGER_ARGUMENTS: [u8; 6] = [RDI, RSI, RDX, RCX, R8, R9];
/// The general registers that a kernel destroys. It destroys every `xmm` register too.
pub const KERNEL_SCRATCH: [u8; 9] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11];
/// The number of `xmm` registers that carry arguments.
pub const FLOAT_ARGUMENTS: u8 = 8;

/// `rdx` is left out, as a call that catches gets its exception there.
const INTEGER_RESULT_FIELDS: [u8; Convention::MAX_FIELDS] = [RDI, RSI, RCX, R8, R9, R10, R11, R12];

/// Gives out the register of each field of a result in turn, by whether it is a floating-point number.
pub fn result_field_places() -> impl FnMut(bool) -> Location {
    let (mut integers, mut floats) = (INTEGER_RESULT_FIELDS.into_iter(), 0..FLOAT_ARGUMENTS);
    move |is_float| {
        let place =
            if is_float { floats.next().map(Location::FloatRegister) } else { integers.next().map(Location::Register) };
        place.expect("a larger value is not returned as fields")
    }
}

/// The registers for arguments.
#[derive(Clone, Debug)]
pub struct SystemV;

impl ArgumentRegisters for SystemV {
    const INTEGERS: &'static [u8] = &INTEGER_ARGUMENTS;
    const FLOATS: u8 = FLOAT_ARGUMENTS;
}

pub type ArgumentPlaces = longship_codegen::arguments::ArgumentPlaces<SystemV>;

impl Encoder {
    /// For just after a frame of this size has been pushed.
    pub(crate) fn link_frame(&mut self, size: u32) {
        self.mov(W64, field(RSP, size - 8), RBP);
        self.lea(W64, RBP, field(RSP, size - 8));
    }

    pub(crate) fn unlink_frame(&mut self, size: u32) {
        self.mov(W64, RBP, field(RSP, size - 8));
    }
}

/// The start of a no-op that may follow a call, and that nothing else uses. Its other four bytes are the distance from its
/// end to the call's handler, so that an exception gets there without the VM.
pub(crate) const HANDLER_MARK: [u8; 4] = [0x41, 0x0f, 0x1f, 0x87];
