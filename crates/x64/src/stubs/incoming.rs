//! Calls from C to functions that the VM makes at run time.

use super::outgoing::Registers;
use crate::buffer::Buffer;
use crate::convention::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS};
use crate::encoder::{R10, R11, RAX, RDI, RDX, RSI, RSP, XMM0, XMM1, field};
use longship_codegen::Width::W64;
use longship_codegen::arguments::ArgumentPlace;
use std::mem::offset_of;

/// Where a value travels in a C call, which is where it would in a Java call.
pub type CPlace = ArgumentPlace;

/// A call from C that is being served.
#[repr(transparent)]
pub struct IncomingCall(Registers);

impl IncomingCall {
    /// The raw bits of an argument.
    ///
    /// # Safety
    /// The call must have an argument at this place.
    #[inline]
    pub unsafe fn argument(&mut self, place: CPlace) -> u64 {
        match place {
            // SAFETY: the caller's contract.
            CPlace::Stack(index) => unsafe { (self.0.stack as *const u64).add(index as usize).read() },
            register => *self.0.at(register),
        }
    }

    /// Sets a register that carries the result, or a part of it.
    pub fn set_result(&mut self, register: CPlace, bits: u64) {
        *self.0.at(register) = bits;
    }
}

/// Serves a call, given the word that its function was made with.
pub type IncomingHandler = unsafe extern "C" fn(usize, &mut IncomingCall);

/// The code that all functions made by [`incoming_function`] go on in. It is never freed, and they may be while it runs.
pub fn incoming_stub(handler: IncomingHandler) -> Vec<u8> {
    // With the return address, a multiple of 16.
    const SIZE: u32 = size_of::<Registers>().next_multiple_of(16) as u32 + 8;
    let mut code = Buffer::new(0);
    code.sub(W64, RSP, SIZE as i32);
    for register in INTEGER_ARGUMENTS {
        code.mov(W64, Registers::integer_in(RSP, register), register);
    }
    for register in 0..FLOAT_ARGUMENTS {
        code.movq_from_xmm(Registers::float_in(RSP, register), register);
    }
    code.lea(W64, RAX, field(RSP, SIZE + 8));
    code.mov(W64, field(RSP, offset_of!(Registers, stack) as u32), RAX);
    code.mov(W64, RDI, R10);
    code.mov(W64, RSI, RSP);
    code.mov_constant(RAX, handler as usize as i64);
    code.call_indirect(RAX);

    code.mov(W64, RAX, Registers::rax_in(RSP));
    code.mov(W64, RDX, Registers::integer_in(RSP, RDX));
    for register in [XMM0, XMM1] {
        code.movq_to_xmm(register, Registers::float_in(RSP, register));
    }
    code.add(W64, RSP, SIZE as i32);
    code.ret();
    code.into_bytes()
}

/// A C function that has the [`incoming_stub`] at `stub` serve its calls with `word`.
pub fn incoming_function(stub: usize, word: usize) -> Vec<u8> {
    let mut code = Buffer::new(0);
    code.mov_constant(R10, word as i64);
    code.mov_constant(R11, stub as i64);
    code.jmp_indirect(R11);
    code.into_bytes()
}
