//! The frame in which a stub saves the registers while the VM runs.

use crate::buffer::{RAX, RBX, RCX};
use crate::convention::{ArgumentPlace, INTEGER_ARGUMENTS};
use longship_classfile::Kind;
use longship_compiler::interface::{ImplicitException, Location, RuntimeCall};
use std::mem::offset_of;

/// Why generated code has entered the VM.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum StubCall {
    Runtime(RuntimeCall),
    /// Makes and throws an exception, with its details in the thread's arguments.
    Throw(ImplicitException),
    /// In place of a native method.
    Native,
    /// In place of a method that has no code yet.
    FirstCall,
    /// In place of an interface method whose table has no entry for it.
    SelectMethod,
    /// In place of a method whose receiver is no instance of the class in the thread's first argument.
    WrongReceiver,
    /// In place of a method whose frame does not fit the stack.
    StackOverflow,
    /// Throws the exception in the result register.
    Unwind,
    /// A call has returned to a marked frame. The return address is for the VM to fill in.
    DeoptimizeOnReturn,
    /// Tier 0 needs the link of the current instruction, and takes its value as the result.
    Link,
    /// Tier 0 has counted a method's invocations up to their limit.
    InvocationLimit,
    /// Tier 0 has counted a method's loop iterations up to their limit.
    IterationLimit,
    /// Tier 0's `multianewarray`: the hub is the thread's first argument, and the lengths are on the expression stack.
    NewMultiArray,
    /// Tier 0 is about to lock, unlock or return in a method that is not known to pair its locks.
    CheckLocks,
    /// Tier 0 has constructed the object in the thread's first argument, which may have a finalizer.
    RegisterFinalizer,
    /// In place of the frames of a continuation, which the VM has called.
    EnterContinuation,
    /// In place of a method that is called by its `Convention`, and has no code for that or is yet to be selected.
    BufferArguments,
    /// In place of a method that a traced profile has no edge to from this call.
    AddEdge,
}

impl StubCall {
    const OTHERS: [Self; 16] = [
        Self::Native,
        Self::FirstCall,
        Self::SelectMethod,
        Self::WrongReceiver,
        Self::StackOverflow,
        Self::Unwind,
        Self::DeoptimizeOnReturn,
        Self::Link,
        Self::InvocationLimit,
        Self::IterationLimit,
        Self::NewMultiArray,
        Self::CheckLocks,
        Self::RegisterFinalizer,
        Self::EnterContinuation,
        Self::BufferArguments,
        Self::AddEdge,
    ];
    const FIRST_THROW: usize = RuntimeCall::ALL.len();
    const FIRST_OTHER: usize = Self::FIRST_THROW + ImplicitException::ALL.len();
    pub(super) const COUNT: usize = Self::FIRST_OTHER + Self::OTHERS.len();

    pub(super) fn from_number(number: usize) -> Self {
        match number {
            ..Self::FIRST_THROW => Self::Runtime(RuntimeCall::ALL[number]),
            Self::FIRST_THROW..Self::FIRST_OTHER => Self::Throw(ImplicitException::ALL[number - Self::FIRST_THROW]),
            _ => Self::OTHERS[number - Self::FIRST_OTHER],
        }
    }

    pub(super) fn number(self) -> usize {
        match self {
            Self::Runtime(call) => call as usize,
            Self::Throw(exception) => Self::FIRST_THROW + exception as usize,
            _ => {
                Self::FIRST_OTHER + Self::OTHERS.iter().position(|&other| other == self).expect("the list is complete")
            }
        }
    }
}

/// The saved registers, right below the caller's frame. The stub restores them from here when the VM returns.
#[repr(C)]
pub struct StubFrame {
    pub(super) floats: [u64; 16],
    pub(super) integers: [u64; 16],
    pub(super) next_pc: usize,
    pub(super) next_sp: usize,
    pub(super) image: *const u64,
    pub(super) image_words: usize,
    pub(super) call: usize,
    pub(super) return_address: usize,
}

const _: () = assert!(size_of::<StubFrame>().is_multiple_of(16));

/// What a stub does when the VM returns to it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
#[repr(u8)]
#[must_use]
pub enum Outcome {
    Return,
    /// Goes where [`StubFrame::resume_at`] has said.
    Resume,
}

impl StubFrame {
    #[inline]
    pub fn call(&self) -> StubCall {
        StubCall::from_number(self.call)
    }

    /// The address of the return address, which the caller's frame follows.
    pub fn return_slot(frame: *const Self) -> usize {
        frame.addr() + offset_of!(Self, return_address)
    }

    pub fn set_return_address(&mut self, address: usize) {
        self.return_address = address;
    }

    /// Where the register is saved. Panics for a stack location.
    pub fn register_address(frame: *const Self, register: Location) -> usize {
        frame.addr()
            + match register {
                Location::Register(number) => offset_of!(Self, integers) + usize::from(number) * size_of::<u64>(),
                Location::FloatRegister(number) => offset_of!(Self, floats) + usize::from(number) * size_of::<u64>(),
                Location::Stack(_) => panic!("a stack slot is not saved by a stub"),
            }
    }

    /// The callee's cell, in a stub that stands in for a method.
    pub fn method_cell(&self) -> u32 {
        self.integers[usize::from(RAX)] as u32
    }

    pub fn set_method_cell(&mut self, cell: u32) {
        self.integers[usize::from(RAX)] = cell.into();
    }

    /// The raw bits of an argument, in a stub that stands in for a method.
    ///
    /// # Safety
    /// The call must have an argument at this place.
    #[inline]
    pub unsafe fn argument(&self, place: ArgumentPlace) -> u64 {
        match place {
            ArgumentPlace::Register(number) => self.integers[usize::from(number)],
            ArgumentPlace::FloatRegister(number) => self.floats[usize::from(number)],
            // SAFETY: the caller's stack arguments follow this frame.
            ArgumentPlace::Stack(index) => unsafe { Self::stack_argument(Self::return_slot(self), index).read() },
        }
    }

    /// The address of a stack argument of the call whose return address is at `return_slot`.
    pub fn stack_argument(return_slot: usize, index: u32) -> *mut u64 {
        (return_slot + (1 + index as usize) * size_of::<u64>()) as *mut u64
    }

    /// Sets an argument of the call whose return address is at `return_slot`, for a method that is to be resumed at.
    ///
    /// # Safety
    /// That call must have an argument at this place.
    pub unsafe fn set_argument(&mut self, return_slot: usize, place: ArgumentPlace, bits: u64) {
        match place {
            ArgumentPlace::Register(number) => self.integers[usize::from(number)] = bits,
            ArgumentPlace::FloatRegister(number) => self.floats[usize::from(number)] = bits,
            // SAFETY: the caller's contract.
            ArgumentPlace::Stack(index) => unsafe { Self::stack_argument(return_slot, index).write(bits) },
        }
    }

    /// The first argument of a method: a receiver, or the slots of an on-stack replacement.
    pub fn first_argument(&mut self) -> &mut u64 {
        &mut self.integers[usize::from(INTEGER_ARGUMENTS[0])]
    }

    /// The register in which a result of this kind travels. An exception travels as a reference.
    #[inline]
    pub fn result(&mut self, kind: Kind) -> &mut u64 {
        if kind.is_float() { &mut self.floats[0] } else { &mut self.integers[usize::from(RAX)] }
    }

    /// What a register held. Panics for a stack location.
    pub fn register(&self, register: Location) -> u64 {
        match register {
            Location::Register(number) => self.integers[usize::from(number)],
            Location::FloatRegister(number) => self.floats[usize::from(number)],
            Location::Stack(_) => panic!("a stack slot is not saved by a stub"),
        }
    }

    /// Sets the register with a tier-0 frame's profile base.
    pub fn set_profile_base(&mut self, base: u64) {
        self.integers[usize::from(RBX)] = base;
    }

    /// Sets the registers in which tier 0 keeps the top of the expression stack, the deeper value first.
    pub fn set_cached_operands(&mut self, values: impl Iterator<Item = u64>) {
        for (register, value) in [RAX, RCX].into_iter().zip(values) {
            self.integers[usize::from(register)] = value;
        }
    }

    /// Has the stub restore the registers, move the stack pointer to `sp`, copy `image` there and jump to `pc`.
    ///
    /// # Safety
    /// That must be a state in which the code at `pc` can go on, and `image` must stay as it is until then.
    pub unsafe fn resume_at(&mut self, pc: usize, sp: usize, image: &[u64]) -> Outcome {
        (self.next_pc, self.next_sp, self.image, self.image_words) = (pc, sp, image.as_ptr(), image.len());
        Outcome::Resume
    }
}
