//! Calls from the VM to Java methods and C functions.

use super::{CPlace, Stubs};
use crate::buffer::{Buffer, Flag, RAX, asm};
use crate::convention::SharedStubs;
use crate::convention::{ArgumentPlace, ArgumentPlaces, FLOAT_ARGUMENTS, INTEGER_ARGUMENTS};
use dynasmrt::DynasmApi;
use longship_classfile::Kind;
use longship_compiler::interface::Kernel;
use std::mem::offset_of;

/// The stub's frame has one size, as no register survives a Java call to restore the stack pointer from. This is room
/// for the 255 arguments of a method and the two that JNI adds.
const MAX_STACK_ARGUMENTS: usize = 258;

#[derive(Default)]
#[repr(C)]
pub(super) struct Registers {
    target: usize,
    /// On the way in the method cell, or a variadic function's count of float registers. On the way out the result.
    pub rax: u64,
    pub integers: [u64; INTEGER_ARGUMENTS.len()],
    pub floats: [u64; FLOAT_ARGUMENTS as usize],
    /// The address of the stack arguments.
    pub stack: usize,
    stack_count: usize,
}

impl Registers {
    /// The offset of the third argument's register, in which C returns the second half of a structure.
    pub const RDX: usize = offset_of!(Self, integers) + 2 * size_of::<u64>();

    /// Panics for a place that is no register of a C call.
    pub fn at(&mut self, register: CPlace) -> &mut u64 {
        match register {
            CPlace::Register(RAX) => &mut self.rax,
            CPlace::Register(number) => {
                let index = INTEGER_ARGUMENTS.iter().position(|&argument| argument == number);
                &mut self.integers[index.expect("the register carries arguments")]
            }
            CPlace::FloatRegister(number) => &mut self.floats[usize::from(number)],
            CPlace::Stack(_) => panic!("a stack slot is no register"),
        }
    }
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

    /// A call of the C function at `target`, with the place and the raw bits of each argument.
    pub fn placed(target: usize, arguments: impl Iterator<Item = (CPlace, u64)>) -> Self {
        let mut call = Self { registers: Registers { target, ..Registers::default() }, stack: Vec::new() };
        for (place, bits) in arguments {
            if let CPlace::Stack(index) = place {
                call.stack.resize(call.stack.len().max(index as usize + 1), 0);
                call.stack[index as usize] = bits;
            } else {
                *call.registers.at(place) = bits;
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

    /// The raw bits of one of the four registers in which C returns a result.
    pub fn result_in(&mut self, register: CPlace) -> u64 {
        *self.registers.at(register)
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
        ; mov [rdi + Registers::RDX as i32], rdx
        ; movq QWORD [rdi + FLOATS], xmm0
        ; movq QWORD [rdi + FLOATS + 8], xmm1
        ; pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
        ; ret
    );
}

/// Emits `SharedStubs::kernels`.
pub(super) fn kernel_slots(code: &mut Buffer, address: impl Fn(Kernel) -> usize) -> u32 {
    code.align(SharedStubs::KERNEL_SLOT as usize, 0xCC);
    let start = code.here();
    for &kernel in Kernel::ALL {
        asm!(code; jmp QWORD [rip + 2]; ud2);
        code.push_u64(address(kernel) as u64);
    }
    start
}
