//! The registers of the calling convention that [`longship_codegen::convention`] describes. Arguments go as in System V.

use crate::encoder::{Encoder, R8, R9, R10, R11, R12, R15, RAX, RBP, RCX, RDI, RDX, RSI, RSP, field};
use crate::operations::number;
use longship_codegen::Width::W64;
use longship_codegen::assembler::Register;
use longship_codegen::convention::CallingConvention;
use longship_compiler::interface::{Convention, Location};

/// The thread register.
pub const THREAD: u8 = R15;
pub const INTEGER_ARGUMENTS: [u8; 6] = [RDI, RSI, RDX, RCX, R8, R9];
/// The general registers that a kernel destroys. It destroys every `xmm` register too.
pub const KERNEL_SCRATCH: [u8; 9] = [RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11];
/// The number of `xmm` registers that carry arguments.
pub const FLOAT_ARGUMENTS: u8 = 8;
/// The `type` that the JDK's linker gives a `VMStorage` on the stack. The next is for what only the VM has a place for.
pub const STACK_STORAGE: i8 = 3;

#[derive(Clone, Debug)]
pub struct Registers;

impl CallingConvention for Registers {
    const REGISTERS: u8 = 16;
    const RESERVED: &'static [u8] = &[RSP, THREAD];
    const INTEGERS: &'static [u8] = &INTEGER_ARGUMENTS;
    const FLOATS: u8 = FLOAT_ARGUMENTS;
    const CAUGHT_EXCEPTION: u8 = RDX;
    const RESULT_FIELDS: [u8; Convention::MAX_FIELDS] = [RDI, RSI, RCX, R8, R9, R10, R11, R12];
    const FRAME_POINTER: u8 = RBP;
    const PUSHED_BY_CALL: u32 = 8;

    /// Of an `xmm` register a stub keeps the low word.
    type SavedRegisters = [u64; 32];

    #[inline(always)]
    fn number(register: Register) -> u8 {
        number(register)
    }

    fn is_preserved_by_c(register: Location) -> bool {
        matches!(register, Location::Register(number) if !KERNEL_SCRATCH.contains(&number))
    }
}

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
