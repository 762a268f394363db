//! The frame in which a stub saves the registers while the VM runs.

use crate::arguments::ArgumentPlace;
use crate::assembler::Register;
use crate::convention::CallingConvention;
use longship_abi::StubCall;
use longship_classfile::Kind;
use longship_compiler::interface::Location;
use std::mem::offset_of;

/// The saved registers, right below the caller's frame. The stub restores them from here when the VM returns.
#[repr(C)]
pub struct StubFrame<C: CallingConvention> {
    registers: C::SavedRegisters,
    next_pc: usize,
    next_sp: usize,
    image: *const u64,
    /// While a wrapper's function runs, the number of its cells instead.
    image_words: usize,
    call: usize,
    return_address: usize,
}

/// A function of the VM that a stub calls with the thread and its own frame.
pub type Handler<Thread, C> = unsafe extern "C" fn(*const Thread, *mut StubFrame<C>) -> Outcome;

pub struct Handlers<Thread, C: CallingConvention> {
    /// For `StubCall::Native`.
    pub native: Handler<Thread, C>,
    /// For `StubCall::Wrapper`.
    pub wrapper: Handler<Thread, C>,
    pub general: Handler<Thread, C>,
    /// Links the frames from the one that returns through `return_slot` up to the address `end`, and gives the frame pointer.
    pub link: unsafe extern "C" fn(*const Thread, return_slot: usize, end: usize) -> usize,
}

/// What a stub does when the VM returns to it.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
#[repr(u8)]
#[must_use]
pub enum Outcome {
    Return,
    /// Goes where [`StubFrame::resume_at`] has said.
    Resume,
}

/// The offsets of the fields, for the code that fills and reads them.
impl<C: CallingConvention> StubFrame<C> {
    pub const NEXT_PC: u32 = offset_of!(Self, next_pc) as u32;
    pub const NEXT_SP: u32 = offset_of!(Self, next_sp) as u32;
    pub const IMAGE: u32 = offset_of!(Self, image) as u32;
    pub const IMAGE_WORDS: u32 = offset_of!(Self, image_words) as u32;
    pub const CALL: u32 = offset_of!(Self, call) as u32;
    pub const RETURN_ADDRESS: u32 = {
        assert!(size_of::<Self>().is_multiple_of(16));
        offset_of!(Self, return_address) as u32
    };

    #[inline]
    pub const fn integer_offset(number: u8) -> u32 {
        8 * number as u32
    }

    #[inline]
    pub const fn float_offset(number: u8) -> u32 {
        let first = Self::integer_offset(C::REGISTERS);
        first + (size_of::<C::SavedRegisters>() as u32 - first) / C::REGISTERS as u32 * number as u32
    }
}

impl<C: CallingConvention> StubFrame<C> {
    #[inline]
    fn offset_of(register: Location) -> usize {
        match register {
            Location::Register(number) => Self::integer_offset(number) as usize,
            Location::FloatRegister(number) => Self::float_offset(number) as usize,
            Location::Stack(_) => panic!("a stack slot is not saved by a stub"),
        }
    }

    #[inline]
    fn saved(&mut self, register: Location) -> &mut u64 {
        &mut self.registers.as_mut()[Self::offset_of(register) / size_of::<u64>()]
    }

    #[inline]
    fn named(&mut self, register: Register) -> &mut u64 {
        self.saved(Location::Register(C::number(register)))
    }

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
    pub fn wrapper_cells(&self) -> impl Iterator<Item = usize> + use<C> {
        let (end, count) =
            (std::ptr::from_ref(self).addr(), if self.call() == StubCall::Wrapper { self.image_words } else { 0 });
        (1..=count).map(move |index| end - index * size_of::<u64>())
    }

    pub fn set_return_address(&mut self, address: usize) {
        self.return_address = address;
    }

    /// Where the register is saved. Panics for a stack location.
    pub fn register_address(frame: *const Self, register: Location) -> usize {
        frame.addr() + Self::offset_of(register)
    }

    /// The offset of the callee's cell, in a stub that stands in for a method.
    pub fn method_cell(&self) -> u32 {
        self.register(Location::Register(C::number(Register::Callee))) as u32
    }

    pub fn set_method_cell(&mut self, address: usize) {
        *self.named(Register::Callee) = address as u64;
    }

    /// The raw bits of an argument, in a stub that stands in for a method.
    ///
    /// # Safety
    /// The call must have an argument at this place.
    #[inline]
    pub unsafe fn argument(&self, place: ArgumentPlace) -> u64 {
        match place {
            ArgumentPlace::Register(number) => self.register(Location::Register(number)),
            ArgumentPlace::FloatRegister(number) => self.register(Location::FloatRegister(number)),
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
            ArgumentPlace::Register(number) => *self.saved(Location::Register(number)) = bits,
            ArgumentPlace::FloatRegister(number) => *self.saved(Location::FloatRegister(number)) = bits,
            // SAFETY: the caller's contract.
            ArgumentPlace::Stack(index) => unsafe { Self::stack_argument(return_slot, index).write(bits) },
        }
    }

    /// The first argument of a method: a receiver, or the slots of an on-stack replacement.
    pub fn first_argument(&mut self) -> &mut u64 {
        self.saved(Location::Register(C::INTEGERS[0]))
    }

    /// The register in which a result of this kind travels. An exception travels as a reference.
    #[inline]
    pub fn result(&mut self, kind: Kind) -> &mut u64 {
        if kind.is_float() { self.saved(Location::FloatRegister(0)) } else { self.named(Register::First) }
    }

    /// What a register held. Panics for a stack location.
    #[inline]
    pub fn register(&self, register: Location) -> u64 {
        self.registers.as_ref()[Self::offset_of(register) / size_of::<u64>()]
    }

    pub fn set_frame_pointer(&mut self, address: usize) {
        *self.saved(Location::Register(C::FRAME_POINTER)) = address as u64;
    }

    /// Sets the register with a tier-0 frame's profile base.
    pub fn set_profile_base(&mut self, address: usize) {
        *self.named(Register::Profile) = address as u64;
    }

    /// Sets the registers in which tier 0 keeps the top of the expression stack, the deeper value first.
    pub fn set_cached_operands(&mut self, values: impl Iterator<Item = u64>) {
        for (register, value) in [Register::First, Register::Second].into_iter().zip(values) {
            *self.named(register) = value;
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
