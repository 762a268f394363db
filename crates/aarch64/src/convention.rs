//! The registers of the calling convention that [`longship_codegen::convention`] describes. Arguments go as in AAPCS64.
//!
//! The stack pointer is always a multiple of 16. So on entry it points just above the return slot, which is the top of the new frame.

use crate::encoder::{ADR, Access, Encoder, Memory, SP, ZR};
use longship_codegen::Width::W64;
use longship_codegen::assembler::Register;
use longship_codegen::convention::CallingConvention;
use longship_compiler::interface::{Convention, Location};

pub const THREAD: u8 = 28;
pub const FRAME_POINTER: u8 = 29;
pub const LINK: u8 = 30;
/// It also has the address of a large result of a C function.
pub const CALLEE: u8 = 8;
/// These three live only within one step of the abstract machine, or one instruction of the machine IR. A far call destroys the first.
pub const VALUE_SCRATCH: u8 = 16;
pub const ADDRESS_SCRATCH: u8 = 17;
pub const CONSTANT_SCRATCH: u8 = 18;
/// The general registers for arguments, and equally the floating-point ones.
pub const ARGUMENTS: u8 = 8;
/// The `type` that the JDK's linker gives a `VMStorage` on the stack. The next is for what only the VM has a place for.
pub const STACK_STORAGE: i8 = 2;

#[derive(Clone, Debug)]
pub struct Registers;

impl CallingConvention for Registers {
    const REGISTERS: u8 = 32;
    const RESERVED: &'static [u8] = &[VALUE_SCRATCH, ADDRESS_SCRATCH, CONSTANT_SCRATCH, THREAD, LINK, SP];
    const INTEGERS: &'static [u8] = &[0, 1, 2, 3, 4, 5, 6, 7];
    const FLOATS: u8 = ARGUMENTS;
    const CAUGHT_EXCEPTION: u8 = 1;
    const RESULT_FIELDS: [u8; Convention::MAX_FIELDS] = [2, 3, 4, 5, 6, 7, 8, 9];
    const FRAME_POINTER: u8 = FRAME_POINTER;
    const PUSHED_BY_CALL: u32 = 0;

    /// A stub keeps whole vectors.
    type SavedRegisters = [u64; 32 + 2 * 32];

    #[inline(always)]
    fn number(register: Register) -> u8 {
        match register {
            Register::First => 0,
            Register::Second => 1,
            Register::Third => 2,
            Register::Fourth => 3,
            Register::Callee => CALLEE,
            Register::Spare => 9,
            Register::Supertype => 10,
            Register::Record => 11,
            Register::Class => 12,
            Register::Profile => 13,
            Register::Preserved(index) => 19 + index,
            Register::Thread => THREAD,
            Register::StackPointer => SP,
            Register::Numbered(number) => number,
        }
    }

    /// Of the floating-point registers that C preserves, it keeps only the low halves.
    fn is_preserved_by_c(register: Location) -> bool {
        matches!(register, Location::Register(19..))
    }
}

#[inline(always)]
pub(crate) fn number(register: Register) -> u8 {
    Registers::number(register)
}

impl Encoder {
    /// Makes a frame of this size, and stores the return address above it.
    pub(crate) fn push_frame(&mut self, size: u32, is_linked: bool) {
        self.add_constant(W64, SP, SP, -i64::from(size + 8));
        if is_linked {
            self.access_pair(Access::store(W64), [FRAME_POINTER, LINK], SP, size as i32 - 8);
            self.add_constant(W64, FRAME_POINTER, SP, i64::from(size - 8));
        } else {
            self.access(Access::store(W64), LINK, Memory::based(SP, size));
        }
    }

    pub(crate) fn pop_frame(&mut self, size: u32, is_linked: bool) {
        if is_linked {
            self.access_pair(Access::load(W64), [FRAME_POINTER, LINK], SP, size as i32 - 8);
        } else {
            self.access(Access::load(W64), LINK, Memory::based(SP, size));
        }
        self.add_constant(W64, SP, SP, i64::from(size + 8));
    }
}

/// An `adr` into the zero register, which does nothing, may follow a call. It has the address of the call's handler, so that an
/// exception gets there without the VM. These are the bits that tell it from other instructions, and their values.
pub(crate) const HANDLER_MARK: (u32, u32) = (0xff00_001f, ADR | ZR as u32 & 31);
