//! The stubs through which generated code enters the VM.

use super::{StubCall, StubFrame};
use crate::buffer::{Buffer, Flag, RAX, RSP, asm};
use crate::convention::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, THREAD};
use dynasmrt::DynasmApi;
use longship_abi::thread;
use std::mem::offset_of;

/// The part of a `StubFrame` below the call's number.
const SAVE_AREA: i32 = offset_of!(StubFrame, call) as i32;

fn integer_offset(register: u8) -> u32 {
    (offset_of!(StubFrame, integers) + 8 * usize::from(register)) as u32
}

fn float_offset(register: u8) -> i32 {
    (offset_of!(StubFrame, floats) + 8 * usize::from(register)) as i32
}

fn all_integers() -> impl Iterator<Item = u8> {
    (0..16).filter(|&register| register != RSP && register != THREAD)
}

fn save_and_call(code: &mut Buffer, integers: impl Iterator<Item = u8>, floats: u8, handler: usize) {
    asm!(code; sub rsp, SAVE_AREA);
    integers.for_each(|register| code.store(integer_offset(register), register));
    for register in 0..floats {
        asm!(code; movq QWORD [rsp + float_offset(register)], Rx(register));
    }
    asm!(code
        ; mov [r15 + thread::ANCHOR as i32], rsp
        ; mov rdi, r15
        ; mov rsi, rsp
        ; mov rax, QWORD handler as i64
        ; call rax
        ; test al, al
    );
}

/// Leaves the flags alone.
fn restore(code: &mut Buffer, integers: impl Iterator<Item = u8>, floats: u8) {
    integers.for_each(|register| code.load(register, integer_offset(register)));
    for register in 0..floats {
        asm!(code; movq Rx(register), QWORD [rsp + float_offset(register)]);
    }
}

fn leave(code: &mut Buffer) {
    asm!(code; add rsp, offset_of!(StubFrame, return_address) as i32; ret);
}

/// Carries out `StubFrame::resume_at`. The image may overwrite the stub's own frame, so that is read first.
fn resume(code: &mut Buffer) {
    restore(code, all_integers(), FLOAT_ARGUMENTS);
    asm!(code
        ; mov r11, [rsp + offset_of!(StubFrame, next_pc) as i32]
        ; mov r12, [rsp + offset_of!(StubFrame, image) as i32]
        ; mov r13, [rsp + offset_of!(StubFrame, image_words) as i32]
        ; mov rsp, [rsp + offset_of!(StubFrame, next_sp) as i32]
    );
    let copy = code.here();
    asm!(code; sub r13, 1);
    let copied = code.skip_if(Flag::Below);
    asm!(code; mov r10, [r12 + r13 * 8]; mov [rsp + r13 * 8], r10);
    code.jump(copy);
    code.land(copied);
    asm!(code; jmp r11);
}

/// The addresses at which a call of the VM can be made to end, on another stack than it began on.
#[derive(Copy, Clone, Debug)]
pub struct Endings {
    /// With the stack pointer at a `StubFrame`.
    pub restore_and_return: u32,
    /// With the stack pointer at a return address.
    pub only_return: u32,
}

/// Emits the `Endings` of code that is for the address `base`.
pub(super) fn emit_endings(code: &mut Buffer, base: u32) -> Endings {
    let restore_and_return = base + code.here();
    restore_all_and_leave(code);
    let only_return = base + code.here();
    asm!(code; ret);
    Endings { restore_and_return, only_return }
}

fn restore_all_and_leave(code: &mut Buffer) {
    restore(code, all_integers(), 16);
    leave(code);
}

/// Emits a stub for each `StubCall`, and returns their offsets by number.
pub(super) fn emit(code: &mut Buffer, handler: usize, native_handler: usize) -> [u32; StubCall::COUNT] {
    let resumption = code.here();
    resume(code);
    let common = code.here();
    save_and_call(code, all_integers(), 16, handler);
    code.jump_if(Flag::NotEqual, resumption);
    restore_all_and_leave(code);
    std::array::from_fn(|number| {
        code.align(16, 0xCC);
        let (start, call) = (code.here(), StubCall::from_number(number));
        if call == StubCall::DeoptimizeOnReturn {
            // The return has popped the address, so its slot is taken back.
            asm!(code; sub rsp, 8);
        }
        asm!(code; push number as i32);
        if call == StubCall::Native {
            // A Java call, so only the arguments and the result matter.
            save_and_call(code, INTEGER_ARGUMENTS.into_iter().chain([RAX]), FLOAT_ARGUMENTS, native_handler);
            code.jump_if(Flag::NotEqual, resumption);
            restore(code, [RAX].into_iter(), 1);
            leave(code);
        } else {
            code.jump(common);
        }
        start
    })
}
