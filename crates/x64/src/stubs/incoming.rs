//! Calls from C to functions that the VM makes at run time.

use super::outgoing::Registers;
use crate::buffer::{Buffer, asm};
use crate::convention::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS};
use dynasmrt::DynasmApi;
use std::mem::offset_of;

/// Where a value travels in a C call.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum CPlace {
    /// A general register, by its number in the instruction set.
    Register(u8),
    FloatRegister(u8),
    /// The index of an 8-byte slot at the bottom of the caller's frame.
    Stack(u32),
}

/// A call from C that is being served.
#[repr(transparent)]
pub struct IncomingCall(Registers);

impl IncomingCall {
    /// The raw bits of an argument.
    ///
    /// # Safety
    /// The call must have an argument at this place.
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
    const FLOATS: i32 = offset_of!(Registers, floats) as i32;
    let mut code = Buffer::default();
    asm!(code; sub rsp, SIZE as i32);
    for (index, register) in INTEGER_ARGUMENTS.into_iter().enumerate() {
        code.store((offset_of!(Registers, integers) + 8 * index) as u32, register);
    }
    for register in 0..FLOAT_ARGUMENTS {
        asm!(code; movq QWORD [rsp + FLOATS + 8 * i32::from(register)], Rx(register));
    }
    asm!(code
        ; lea rax, [rsp + SIZE as i32 + 8]
        ; mov [rsp + offset_of!(Registers, stack) as i32], rax
        ; mov rdi, r10
        ; mov rsi, rsp
        ; mov rax, QWORD handler as usize as i64
        ; call rax
        ; mov rax, [rsp + offset_of!(Registers, rax) as i32]
        ; mov rdx, [rsp + Registers::RDX as i32]
        ; movq xmm0, QWORD [rsp + FLOATS]
        ; movq xmm1, QWORD [rsp + FLOATS + 8]
        ; add rsp, SIZE as i32
        ; ret
    );
    code.bytes
}

/// A C function that has the [`incoming_stub`] at `stub` serve its calls with `word`.
pub fn incoming_function(stub: u32, word: usize) -> Vec<u8> {
    let mut code = Buffer::default();
    asm!(code; mov r10, QWORD word as i64; mov r11d, stub as i32; jmp r11);
    code.bytes
}
