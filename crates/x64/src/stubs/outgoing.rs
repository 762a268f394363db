//! Calls from the VM to Java methods and C functions.

use super::Stubs;
use crate::buffer::{Buffer, Flag, asm};
use crate::convention::{ArgumentPlace, ArgumentPlaces, FLOAT_ARGUMENTS, INTEGER_ARGUMENTS};
use dynasmrt::DynasmApi;
use longship_classfile::Kind;
use std::mem::offset_of;

/// The stub's frame has one size, as no register survives a Java call to restore the stack pointer from. This is room
/// for the 255 arguments of a method and the two that JNI adds.
const MAX_STACK_ARGUMENTS: usize = 258;

#[derive(Default)]
#[repr(C)]
struct Registers {
    target: usize,
    /// The method cell on the way in, the result on the way out.
    rax: u64,
    integers: [u64; INTEGER_ARGUMENTS.len()],
    floats: [u64; FLOAT_ARGUMENTS as usize],
    stack: usize,
    stack_count: usize,
}

/// A call with its arguments in place.
pub struct OutgoingCall {
    registers: Registers,
    stack: Vec<u64>,
}

impl OutgoingCall {
    /// A call of the code at `target`, with the raw bits of each argument. `cell` matters only to a Java method.
    #[inline]
    pub fn new(target: usize, cell: u32, arguments: impl Iterator<Item = (Kind, u64)>) -> Self {
        let mut call =
            Self { registers: Registers { target, rax: cell.into(), ..Registers::default() }, stack: Vec::new() };
        let (mut places, mut integers) = (ArgumentPlaces::default(), call.registers.integers.iter_mut());
        for (kind, bits) in arguments {
            match places.next(kind) {
                ArgumentPlace::Register(_) => *integers.next().expect("there is a field for each register") = bits,
                ArgumentPlace::FloatRegister(number) => call.registers.floats[usize::from(number)] = bits,
                ArgumentPlace::Stack(_) => call.stack.push(bits),
            }
        }
        assert!(call.stack.len() <= MAX_STACK_ARGUMENTS);
        call
    }

    /// Makes the call, with `thread` in the thread register. An exception ends it like a return.
    ///
    /// # Safety
    /// The target must be sound to call with these arguments.
    pub unsafe fn run(&mut self, stubs: &Stubs, thread: usize) {
        (self.registers.stack, self.registers.stack_count) = (self.stack.as_ptr().addr(), self.stack.len());
        // SAFETY: `emit` wrote a function of this type there, and the caller vouches for what it calls.
        unsafe {
            let stub = std::mem::transmute::<usize, extern "C" fn(&mut Registers, usize)>(stubs.outgoing_call as usize);
            stub(&mut self.registers, thread);
        }
    }

    /// The raw bits of the result.
    pub fn result(&self, kind: Kind) -> u64 {
        if kind.is_float() { self.registers.floats[0] } else { self.registers.rax }
    }
}

pub(super) fn emit(code: &mut Buffer) {
    const AREA: i32 = (MAX_STACK_ARGUMENTS * size_of::<u64>()) as i32;
    const FLOATS: i32 = offset_of!(Registers, floats) as i32;
    asm!(code
        ; push rbx; push rbp; push r12; push r13; push r14; push r15; push rdi
        ; sub rsp, AREA
        ; mov r15, rsi
        ; mov rbx, rdi
        ; mov rsi, [rbx + offset_of!(Registers, stack) as i32]
        ; mov rcx, [rbx + offset_of!(Registers, stack_count) as i32]
    );
    let copy = code.here();
    asm!(code; sub rcx, 1);
    let copied = code.skip_if(Flag::Below);
    asm!(code; mov rax, [rsi + rcx * 8]; mov [rsp + rcx * 8], rax);
    code.jump(copy);
    code.land(copied);
    for (index, register) in INTEGER_ARGUMENTS.into_iter().enumerate() {
        asm!(code; mov Rq(register), [rbx + (offset_of!(Registers, integers) + 8 * index) as i32]);
    }
    for register in 0..FLOAT_ARGUMENTS {
        asm!(code; movq Rx(register), QWORD [rbx + FLOATS + 8 * i32::from(register)]);
    }
    asm!(code
        ; mov rax, [rbx + offset_of!(Registers, rax) as i32]
        ; call QWORD [rbx + offset_of!(Registers, target) as i32]
        ; add rsp, AREA
        ; pop rdi
        ; mov [rdi + offset_of!(Registers, rax) as i32], rax
        ; movq QWORD [rdi + FLOATS], xmm0
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
    );
}
