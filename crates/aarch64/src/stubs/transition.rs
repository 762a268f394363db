//! The stubs through which generated code enters the VM.

use crate::Buffer;
use crate::convention::{ARGUMENTS, CALLEE, FRAME_POINTER, LINK, Registers, THREAD, VALUE_SCRATCH};
use crate::cpu::Cpu;
use crate::encoder::integer::Arithmetic;
use crate::encoder::{Access, B, BLR, BR, Branch, DMB_ISH, ISB, Memory, SP, ZR};
use longship_abi::{StubCall, thread};
use longship_codegen::Width::W64;
use longship_codegen::convention::CallingConvention;
use longship_codegen::stubs::{Endings, Handlers, StubFrame};

type Frame = StubFrame<Registers>;

const FRAME_SIZE: i64 = size_of::<Frame>() as i64;

/// The registers that a stub saves or restores.
#[derive(Copy, Clone)]
enum Kept {
    All,
    /// Those of a Java call, on its way in and on its way out.
    Arguments,
    Result,
}

/// For a `StubFrame` at the stack pointer. Leaves the flags alone.
fn transfer(code: &mut Buffer, access: Access, kept: Kept) {
    let (integers, floats) = match kept {
        Kept::All => (Registers::REGISTERS, Registers::REGISTERS),
        Kept::Arguments => (CALLEE + 1, ARGUMENTS),
        Kept::Result => (1, 1),
    };
    let integers = (0..integers).filter(|register| !Registers::RESERVED.contains(register));
    code.access_all(access, integers, SP, Frame::integer_offset);
    code.access_all(access.vector(), 0..floats, SP, Frame::float_offset);
}

/// Makes the frame, for the call whose number is in `VALUE_SCRATCH`.
fn save(code: &mut Buffer, kept: Kept) {
    const _: () = assert!(Frame::CALL + 8 == Frame::RETURN_ADDRESS);
    code.push_pair([VALUE_SCRATCH, LINK]);
    code.add_constant(W64, SP, SP, -i64::from(Frame::CALL));
    transfer(code, Access::store(W64), kept);
    code.mov(W64, 1, SP);
    code.access(Access::store(W64), 1, Memory::thread(thread::ANCHOR));
}

fn call(code: &mut Buffer, function: usize) {
    code.mov(W64, 0, THREAD);
    code.mov_constant(VALUE_SCRATCH, function as u64);
    code.emit(BLR, [0, VALUE_SCRATCH]);
}

/// For the frame whose address is in `x1`. Returns the branch that is taken unless the handler's outcome is `Outcome::Return`.
fn call_handler(code: &mut Buffer, handler: usize) -> u32 {
    call(code, handler);
    // The VM may have made objects, which Java code is then free to publish. And its volatile stores, which are `stlr`s, would not
    // stay before a volatile load that is no `ldar`.
    code.word(DMB_ISH);
    Branch::if_clear(0, 0).negated().0
}

fn restore_and_leave(code: &mut Buffer, kept: Kept) {
    transfer(code, Access::load(W64), kept);
    code.pop_frame(Frame::RETURN_ADDRESS, false);
    code.ret();
}

/// Carries out `StubFrame::resume_at`. The image may overwrite the stub's own frame, so that is read first.
///
/// A stack pointer that is no multiple of 16 is a return slot, whose address goes back to the link register. At any other the code is
/// as if it had been returned to.
fn resume(code: &mut Buffer, link: Option<usize>) {
    // No code is resumed with anything in these.
    let [pc, sp, image, count, end] = [14, 15, 25, 26, 27];
    transfer(code, Access::load(W64), Kept::All);
    for (register, offset) in
        [(pc, Frame::NEXT_PC), (sp, Frame::NEXT_SP), (image, Frame::IMAGE), (count, Frame::IMAGE_WORDS)]
    {
        code.access(Access::load(W64), register, Memory::based(SP, offset));
    }
    code.compute_address(end, Memory::indexed(sp, count, 3));
    code.with_constant(Arithmetic::And, W64, SP, sp, -16);
    code.copy_words(image, sp, count);
    if let Some(handler) = link {
        link_frames(code, handler, [pc, sp, end]);
    }
    code.mov(W64, LINK, pc);
    code.unless(Branch::if_clear(3, sp), |code| code.pop_pair([ZR, LINK]));
    code.emit(BR, [0, pc]);
}

/// For `resume`. It changes no register but the frame pointer.
fn link_frames(code: &mut Buffer, handler: usize, [pc, sp, end]: [u8; 3]) {
    // In a frame, which goes on at `pc`, the word below the stack pointer has to say so.
    code.push_pair([ZR, pc]);
    code.add_constant(W64, SP, SP, -FRAME_SIZE);
    transfer(code, Access::store(W64), Kept::All);
    code.add_constant(W64, 1, sp, -8);
    code.unless(Branch::if_clear(3, sp), |code| code.mov(W64, 1, sp));
    code.mov(W64, 2, end);
    call(code, handler);
    code.access(Access::store(W64), 0, Memory::based(SP, Frame::integer_offset(FRAME_POINTER)));
    transfer(code, Access::load(W64), Kept::All);
    code.add_constant(W64, SP, SP, FRAME_SIZE + 16);
}

/// Copies the first vector registers, in which a `Convention` may pass vectors, to `thread::VECTORS`.
fn save_vectors(code: &mut Buffer, count: u8) {
    let offset = |register| thread::VECTORS + thread::VECTOR_SIZE * u32::from(register);
    code.access_all(Access::store(W64).vector(), 0..count, THREAD, offset);
}

/// Emits a stub for each `StubCall`, and returns their offsets by number.
pub(super) fn emit<T>(
    code: &mut Buffer,
    handlers: &Handlers<T, Registers>,
    cpu: Cpu,
) -> ([u32; StubCall::COUNT], Endings) {
    let resumption = code.offset();
    resume(code, cpu.frame_pointer.then_some(handlers.link as usize));

    let common = code.offset();
    save(code, Kept::All);
    let must_resume = call_handler(code, handlers.general as usize);
    // While the thread has waited at a safepoint, new code may have taken the place of old.
    code.word(ISB);
    code.refer(must_resume, resumption);
    let restore_and_return = code.offset();
    restore_and_leave(code, Kept::All);
    let endings = Endings { restore_and_return, only_return: code.offset() - 4 };

    let entries = std::array::from_fn(|number| {
        let (start, call) = (code.offset(), StubCall::from_number(number));
        match call {
            StubCall::BufferArguments => save_vectors(code, ARGUMENTS),
            StubCall::DeoptimizeOnReturn => save_vectors(code, 1),
            _ => {}
        }
        code.mov_constant(VALUE_SCRATCH, number as u64);
        let must_resume = match call {
            StubCall::Native => {
                save(code, Kept::Arguments);
                call_handler(code, handlers.native as usize)
            }
            StubCall::Wrapper => {
                // The cells below the frame are in use until the handler returns.
                const FRAME: u8 = 19;
                code.access(Access::load(W64), FRAME, Memory::thread(thread::ANCHOR));
                code.mov(W64, 1, FRAME);
                let must_resume = call_handler(code, handlers.wrapper as usize);
                code.mov(W64, SP, FRAME);
                must_resume
            }
            _ => {
                code.refer(B, common);
                return start;
            }
        };
        code.refer(must_resume, resumption);
        restore_and_leave(code, Kept::Result);
        start
    });
    (entries, endings)
}
