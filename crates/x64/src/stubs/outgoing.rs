//! Calls from the VM to Java methods and C functions.

use super::CPlace;
use crate::buffer::Buffer;
use crate::convention::{ArgumentPlaces, FLOAT_ARGUMENTS, INTEGER_ARGUMENTS, THREAD};
use crate::encoder::{Operand, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RSI, RSP, XMM0, field};
use longship_classfile::Kind;
use longship_codegen::Width::W64;
use longship_codegen::arguments::ArgumentPlace;
use longship_codegen::stubs::Stubs;
use longship_compiler::interface::Kernel;
use std::mem::offset_of;

/// The stub's frame has one size, as no register survives a Java call to restore the stack pointer from. This is room
/// for the 255 arguments of a method and the two that JNI adds.
const MAX_STACK_ARGUMENTS: usize = 258;

#[derive(Default)]
#[repr(C)]
pub(super) struct Registers {
    target: usize,
    /// On the way in the method cell, and on the way out the result.
    pub rax: u64,
    pub integers: [u64; INTEGER_ARGUMENTS.len()],
    pub floats: [u64; FLOAT_ARGUMENTS as usize],
    /// The address of the stack arguments.
    pub stack: usize,
    stack_count: usize,
}

impl Registers {
    /// These three give the fields of the structure that `base` points at.
    pub fn rax_in(base: u8) -> Operand {
        field(base, offset_of!(Self, rax) as u32)
    }

    pub fn integer_in(base: u8, register: u8) -> Operand {
        field(base, (offset_of!(Self, integers) + 8 * Self::index_of(register)) as u32)
    }

    pub fn float_in(base: u8, register: u8) -> Operand {
        field(base, (offset_of!(Self, floats) + 8 * usize::from(register)) as u32)
    }

    #[inline]
    fn index_of(register: u8) -> usize {
        INTEGER_ARGUMENTS.iter().position(|&argument| argument == register).expect("the register carries arguments")
    }

    /// Panics for a place that is no register of a C call.
    #[inline]
    pub fn at(&mut self, register: CPlace) -> &mut u64 {
        match register {
            CPlace::Register(RAX) => &mut self.rax,
            CPlace::Register(number) => &mut self.integers[Self::index_of(number)],
            CPlace::FloatRegister(number) => &mut self.floats[usize::from(number)],
            CPlace::Stack(_) => panic!("a stack slot is no register"),
        }
    }
}

/// A call with its arguments in place.
pub struct OutgoingCall {
    registers: Registers,
    stack: Vec<u64>,
    places: ArgumentPlaces,
}

impl OutgoingCall {
    /// A call of the code at `target`, as yet with no argument. The address of a `cell` matters only to a Java method.
    #[inline]
    pub fn new(target: usize, cell: usize) -> Self {
        let registers = Registers { target, rax: cell as u64, ..Registers::default() };
        Self { registers, stack: Vec::new(), places: ArgumentPlaces::default() }
    }

    /// Adds the raw bits of the next argument.
    #[inline]
    pub fn add(&mut self, kind: Kind, bits: u64) {
        match self.places.next(kind) {
            ArgumentPlace::Stack(index) => {
                assert!((index as usize) < MAX_STACK_ARGUMENTS);
                self.stack.push(bits);
            }
            register => *self.registers.at(register) = bits,
        }
    }

    /// Makes the call, with `thread` in the thread register. An exception ends it like a return.
    ///
    /// # Safety
    /// The target must be sound to call with these arguments.
    #[inline]
    pub unsafe fn run(&mut self, stubs: &Stubs, thread: usize) {
        (self.registers.stack, self.registers.stack_count) = (self.stack.as_ptr().addr(), self.stack.len());
        // SAFETY: `emit` wrote a function of this type there, and the caller vouches for what it calls.
        unsafe {
            let stub = std::mem::transmute::<usize, extern "C" fn(&mut Registers, usize)>(
                stubs.window_base + stubs.outgoing_call as usize,
            );
            stub(&mut self.registers, thread);
        }
    }

    /// The raw bits of the result.
    pub fn result(&self, kind: Kind) -> u64 {
        if kind.is_float() { self.registers.floats[0] } else { self.registers.rax }
    }
}

pub(super) fn emit(code: &mut Buffer) {
    const CALLEE_SAVED: [u8; 6] = [RBX, RBP, R12, R13, R14, R15];
    const AREA: i32 = (MAX_STACK_ARGUMENTS * size_of::<u64>()) as i32;
    code.push_all(&CALLEE_SAVED);
    code.push(RDI);
    code.sub(W64, RSP, AREA);
    code.mov(W64, THREAD, RSI);
    code.mov(W64, RBX, RDI);
    code.mov(W64, RSI, field(RBX, offset_of!(Registers, stack) as u32));
    code.mov(W64, RCX, field(RBX, offset_of!(Registers, stack_count) as u32));
    code.copy_to_stack(RSI, RCX, RAX);
    for register in INTEGER_ARGUMENTS {
        code.mov(W64, register, Registers::integer_in(RBX, register));
    }
    for register in 0..FLOAT_ARGUMENTS {
        code.movq_to_xmm(register, Registers::float_in(RBX, register));
    }
    code.mov(W64, RAX, Registers::rax_in(RBX));
    code.call_indirect(field(RBX, offset_of!(Registers, target) as u32));

    code.add(W64, RSP, AREA);
    code.pop(RDI);
    code.mov(W64, Registers::rax_in(RDI), RAX);
    code.movq_from_xmm(Registers::float_in(RDI, XMM0), XMM0);
    code.pop_all(&CALLEE_SAVED);
    code.ret();
}

/// Emits `Stubs::kernels`.
pub(super) fn kernel_slots(code: &mut Buffer, address: impl Fn(Kernel) -> usize) -> u32 {
    let start = code.begin_stub();
    for (index, &kernel) in (0..).zip(Kernel::ALL) {
        let word = start + index * Stubs::KERNEL_SLOT_SIZE + Stubs::KERNEL_ADDRESS;
        code.jmp_indirect(Operand::Relative(0));
        code.aim_at(word);
        code.pad_to(word);
        code.data(&address(kernel).to_le_bytes());
    }
    start
}
