//! The frame in which a stub saves the registers while the VM runs.

use crate::convention::INTEGER_ARGUMENTS;
use crate::encoder::{RAX, RBX, RCX};
use longship_abi::StubCall;
use longship_classfile::Kind;
use longship_codegen::arguments::ArgumentPlace;
use longship_compiler::interface::Location;
use std::mem::offset_of;

/// The saved registers, right below the caller's frame. The stub restores them from here when the VM returns.
#[repr(C)]
pub struct StubFrame {
    pub(super) floats: [u64; 16],
    pub(super) integers: [u64; 16],
    pub(super) next_pc: usize,
    pub(super) next_sp: usize,
    pub(super) image: *const u64,
    /// While a wrapper's function runs, the number of its cells instead.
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

    /// What [`Self::call`] is made of, in a frame that may be half built.
    ///
    /// # Safety
    /// The frame's memory must be readable.
    pub unsafe fn call_number(frame: *const Self) -> usize {
        // SAFETY: the caller's contract.
        unsafe { (&raw const (*frame).call).read_volatile() }
    }

    /// The address of the return address, which the caller's frame follows.
    pub fn return_slot(frame: *const Self) -> usize {
        frame.addr() + offset_of!(Self, return_address)
    }

    /// The addresses of the cells with the references that a wrapper has passed; none for another stub.
    pub fn wrapper_cells(&self) -> impl Iterator<Item = usize> + use<> {
        let (end, count) =
            (std::ptr::from_ref(self).addr(), if self.call() == StubCall::Wrapper { self.image_words } else { 0 });
        (1..=count).map(move |index| end - index * size_of::<u64>())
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

    /// The offset of the callee's cell, in a stub that stands in for a method.
    pub fn method_cell(&self) -> u32 {
        self.integers[usize::from(RAX)] as u32
    }

    pub fn set_method_cell(&mut self, address: usize) {
        self.integers[usize::from(RAX)] = address as u64;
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

    pub fn set_frame_pointer(&mut self, address: usize) {
        self.integers[usize::from(crate::encoder::RBP)] = address as u64;
    }

    /// Sets the register with a tier-0 frame's profile base.
    pub fn set_profile_base(&mut self, address: usize) {
        self.integers[usize::from(RBX)] = address as u64;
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
