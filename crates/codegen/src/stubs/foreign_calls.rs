//! Calls from the VM to Java methods and C functions, and from C to functions that the VM makes at run time.

use super::Stubs;
use crate::arguments::{ArgumentPlace, ArgumentPlaces};
use crate::assembler::Register;
use crate::convention::CallingConvention;
use longship_classfile::Kind;
use std::mem::offset_of;

/// Where a value travels in a C call, which is where it would in a Java call.
pub type CPlace = ArgumentPlace;

/// The registers of a call, on its way in and on its way out.
#[derive(Default)]
#[repr(C)]
pub struct CallRegisters {
    /// By number. No processor has an argument, a result or a method cell in a higher one.
    integers: [u64; 10],
    floats: [u64; 8],
    target: usize,
    /// The address of the stack arguments.
    stack: usize,
    stack_count: usize,
}

/// The offsets of the fields, for the code that fills and reads them.
impl CallRegisters {
    pub const TARGET: u32 = offset_of!(Self, target) as u32;
    pub const STACK: u32 = offset_of!(Self, stack) as u32;
    pub const STACK_COUNT: u32 = offset_of!(Self, stack_count) as u32;
    /// The outgoing stub's frame has one size, as no register survives a Java call to restore the stack pointer from. This is room for
    /// the 255 arguments of a method and the two that JNI adds.
    pub const MAX_STACK_ARGUMENTS: u32 = 258;

    pub const fn integer_offset(number: u8) -> u32 {
        offset_of!(Self, integers) as u32 + 8 * number as u32
    }

    pub const fn float_offset(number: u8) -> u32 {
        offset_of!(Self, floats) as u32 + 8 * number as u32
    }

    /// Panics for a place that is no register of a C call.
    #[inline]
    fn at(&mut self, register: CPlace) -> &mut u64 {
        match register {
            CPlace::Register(number) => &mut self.integers[usize::from(number)],
            CPlace::FloatRegister(number) => &mut self.floats[usize::from(number)],
            CPlace::Stack(_) => panic!("a stack slot is no register"),
        }
    }
}

/// A call with its arguments in place.
pub struct OutgoingCall<C> {
    registers: CallRegisters,
    stack: Vec<u64>,
    places: ArgumentPlaces<C>,
}

impl<C: CallingConvention> OutgoingCall<C> {
    /// A call of the code at `target`, as yet with no argument. The address of a `cell` matters only to a Java method.
    #[inline]
    pub fn new(target: usize, cell: usize) -> Self {
        let mut registers = CallRegisters { target, ..CallRegisters::default() };
        *registers.at(CPlace::Register(C::number(Register::Callee))) = cell as u64;
        Self { registers, stack: Vec::new(), places: ArgumentPlaces::default() }
    }

    /// Adds the raw bits of the next argument.
    #[inline]
    pub fn add(&mut self, kind: Kind, bits: u64) {
        match self.places.next(kind) {
            ArgumentPlace::Stack(index) => {
                assert!(index < CallRegisters::MAX_STACK_ARGUMENTS);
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
        // SAFETY: the processor's crate has written a function of this type there, and the caller vouches for what it calls.
        unsafe {
            let stub = std::mem::transmute::<usize, extern "C" fn(&mut CallRegisters, usize)>(
                stubs.window_base + stubs.outgoing_call as usize,
            );
            stub(&mut self.registers, thread);
        }
    }

    /// The raw bits of the result.
    #[inline]
    pub fn result(&self, kind: Kind) -> u64 {
        if kind.is_float() {
            self.registers.floats[0]
        } else {
            self.registers.integers[usize::from(C::number(Register::First))]
        }
    }
}

/// A call from C that is being served.
#[repr(transparent)]
pub struct IncomingCall(CallRegisters);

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
