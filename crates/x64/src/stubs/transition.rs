//! The stubs through which generated code enters the VM.

use crate::buffer::Buffer;
use crate::convention::{FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, Registers, THREAD};
use crate::cpu::Cpu;
use crate::encoder::vector::{LOAD, STORE};
use crate::encoder::{Flag, Operand, R10, R11, R12, R13, RAX, RBP, RBX, RDI, RDX, RSI, RSP, XMM0, field, thread_field};
use longship_abi::{StubCall, thread};
use longship_codegen::Width::{W8, W32, W64};
use longship_codegen::stubs::{Endings, Handlers};
use longship_codegen::stubs::{StubAssembler, StubFrame};

type Frame = StubFrame<Registers>;

/// The part of a `StubFrame` below the call's number.
const SAVE_AREA: i32 = Frame::CALL as i32;

/// These two are for a `StubFrame` at the stack pointer.
fn saved_integer(register: u8) -> Operand {
    field(RSP, Frame::integer_offset(register))
}

fn saved_float(register: u8) -> Operand {
    field(RSP, Frame::float_offset(register))
}

fn all_integers() -> impl Iterator<Item = u8> {
    (0..16).filter(|&register| register != RSP && register != THREAD)
}

fn save_and_call(code: &mut Buffer, integers: impl Iterator<Item = u8>, floats: u8, handler: usize) {
    code.sub(W64, RSP, SAVE_AREA);
    integers.for_each(|register| code.mov(W64, saved_integer(register), register));
    (0..floats).for_each(|register| code.movq_from_xmm(saved_float(register), register));
    code.mov(W64, thread_field(thread::ANCHOR), RSP);
    call_handler(code, RSP, handler);
}

/// Leaves the zero flag set if the handler's outcome is `Outcome::Return`.
fn call_handler(code: &mut Buffer, frame: u8, handler: usize) {
    code.mov(W64, RDI, THREAD);
    code.mov(W64, RSI, frame);
    code.mov_constant(RAX, handler as i64);
    code.call_indirect(RAX);
    code.test(W8, RAX, RAX);
}

/// Leaves the flags alone.
fn restore(code: &mut Buffer, integers: impl Iterator<Item = u8>, floats: u8) {
    integers.for_each(|register| code.mov(W64, register, saved_integer(register)));
    (0..floats).for_each(|register| code.movq_to_xmm(register, saved_float(register)));
}

fn leave(code: &mut Buffer) {
    code.add(W64, RSP, Frame::RETURN_ADDRESS as i32);
    code.ret();
}

/// Carries out `StubFrame::resume_at`. The image may overwrite the stub's own frame, so that is read first.
fn resume(code: &mut Buffer, link: Option<usize>) {
    restore(code, all_integers(), FLOAT_ARGUMENTS);
    code.mov(W64, R11, field(RSP, Frame::NEXT_PC));
    code.mov(W64, R12, field(RSP, Frame::IMAGE));
    code.mov(W64, R13, field(RSP, Frame::IMAGE_WORDS));
    code.mov(W64, RSP, field(RSP, Frame::NEXT_SP));
    link.inspect(|_| code.lea(W64, RBP, Operand::indexed(RSP, R13, 3, 0)));
    code.copy_to_stack(R12, R13, R10);
    link.inspect(|&handler| link_frames(code, handler));
    code.jmp_indirect(R11);
}

/// For `resume`, with the end of the image in `rbp`. It changes no other register.
fn link_frames(code: &mut Buffer, handler: usize) {
    let others = || all_integers().filter(|&register| register != RBP);
    // The stack is aligned in a frame, which goes on at `r11`, and otherwise has a return address on top.
    code.push(R11);
    code.sub(W64, RSP, SAVE_AREA);
    others().for_each(|register| code.mov(W64, saved_integer(register), register));
    (0..FLOAT_ARGUMENTS).for_each(|register| code.movq_from_xmm(saved_float(register), register));
    code.lea(W64, RSI, field(RSP, SAVE_AREA as u32));
    code.or(W64, RSI, 8);
    code.mov(W64, RBX, RSP);
    code.and(W64, RSP, -16);
    code.mov(W64, RDI, THREAD);
    code.mov(W64, RDX, RBP);
    code.mov_constant(RAX, handler as i64);
    code.call_indirect(RAX);
    code.mov(W64, RBP, RAX);
    code.mov(W64, RSP, RBX);
    restore(code, others(), FLOAT_ARGUMENTS);
    code.add(W64, RSP, SAVE_AREA + 8);
}

pub(super) fn emit_endings(code: &mut Buffer) -> Endings {
    let restore_and_return = code.offset();
    restore_all_and_leave(code);
    let only_return = code.offset();
    code.ret();
    Endings { restore_and_return, only_return }
}

fn restore_all_and_leave(code: &mut Buffer) {
    restore(code, all_integers(), 16);
    leave(code);
}

/// Copies the first vector registers, in which a `Convention` may pass vectors, to `thread::VECTORS`.
fn save_vectors(code: &mut Buffer, cpu: Cpu, count: u8) {
    let is_long = cpu.vector_bytes > 16;
    for register in 0..count {
        let place = thread_field(thread::VECTORS + thread::VECTOR_SIZE * u32::from(register));
        match is_long {
            true => code.vex_of_length(STORE.packed(W32), (false, true), register, 0, place),
            false => code.sse(STORE.packed(W32), false, register, place),
        }
    }
    if is_long {
        code.vzeroupper();
    }
}

/// An upper half of zeros is left as `vzeroupper` has made it, which keeps code without vectors fast.
fn restore_result_vector(code: &mut Buffer, cpu: Cpu) {
    let place = thread_field(thread::VECTORS);
    code.sse(LOAD.packed(W32), false, XMM0, place);
    if cpu.vector_bytes > 16 {
        code.mov(W64, RAX, thread_field(thread::VECTORS + 16));
        code.or(W64, RAX, thread_field(thread::VECTORS + 24));
        let is_zero = code.skip_if(Flag::Equal);
        code.vex_of_length(LOAD.packed(W32), (false, true), XMM0, 0, place);
        code.land(is_zero);
    }
}

/// Emits a stub for each `StubCall`, and returns their offsets by number.
pub(super) fn emit<T>(code: &mut Buffer, handlers: &Handlers<T, Registers>, cpu: Cpu) -> [u32; StubCall::COUNT] {
    let resumption = code.offset();
    resume(code, cpu.frame_pointer.then_some(handlers.link as usize));
    let common = code.offset();
    save_and_call(code, all_integers(), 16, handlers.general as usize);
    code.jump_if(Flag::NotEqual, resumption);
    restore_all_and_leave(code);
    std::array::from_fn(|number| {
        let start = code.begin_stub();
        let call = StubCall::from_number(number);
        if matches!(call, StubCall::DeoptimizeOnReturn | StubCall::Thaw) {
            // The return has popped the address, so its slot is taken back.
            code.sub(W64, RSP, 8);
        }
        if call != StubCall::Wrapper {
            code.push_immediate(number as i32);
        }
        match call {
            StubCall::BufferArguments | StubCall::DeoptimizeOnReturn => {
                save_vectors(code, cpu, if call == StubCall::BufferArguments { FLOAT_ARGUMENTS } else { 1 });
                code.jump(common);
                return start;
            }
            StubCall::Thaw => {
                save_vectors(code, cpu, 1);
                save_and_call(code, all_integers(), 16, handlers.general as usize);
                code.jump_if(Flag::NotEqual, resumption);
                restore_result_vector(code, cpu);
                restore(code, all_integers(), 0);
                (1..16).for_each(|register| code.movq_to_xmm(register, saved_float(register)));
                leave(code);
                return start;
            }
            // These are Java calls, so only the arguments and the result matter.
            StubCall::Native => {
                let integers = INTEGER_ARGUMENTS.into_iter().chain([RAX]);
                save_and_call(code, integers, FLOAT_ARGUMENTS, handlers.native as usize);
            }
            StubCall::Wrapper => {
                // The cells below the frame are in use until the handler returns.
                code.mov(W64, RBX, thread_field(thread::ANCHOR));
                call_handler(code, RBX, handlers.wrapper as usize);
                code.mov(W64, RSP, RBX);
            }
            _ => {
                code.jump(common);
                return start;
            }
        }
        code.jump_if(Flag::NotEqual, resumption);
        restore(code, [RAX].into_iter(), 1);
        leave(code);
        start
    })
}
