//! Wrappers: Java methods, as their callers see them, that call a C function.
//!
//! A wrapper's frame is a `StubFrame`, of which it fills only what a stack walk reads. Below that lie the cells of the
//! references that it passes, and then the function's stack arguments.

use super::locks::LockRegisters;
use super::transition::{saved_float, saved_integer};
use super::{CPlace, StubFrame};
use crate::buffer::Buffer;
use crate::convention::ArgumentPlaces;
use crate::convention::INTEGER_ARGUMENTS;
use crate::encoder::{
    Flag, Operand, R10, R11, R12, R13, R14, RAX, RBP, RBX, RCX, RSP, XMM0, field, runtime_argument, thread_field,
};
use longship_abi::thread::{self, State};
use longship_abi::{StubCall, hub, jobject, method_cell};
use longship_classfile::{AccessFlags, Kind};
use longship_codegen::Width::{W8, W16, W32, W64};
use longship_codegen::arguments::ArgumentPlace;
use longship_codegen::baseline::Jump;
use longship_codegen::stubs::Stubs;
use std::mem::offset_of;

// C preserves these, and a Java caller expects nothing of them.
const FUNCTION: u8 = R13;
const RESULT_BUFFER: u8 = RBX;
const ERRNO_COPY: u8 = RBP;
const ERRNO: u8 = R12;
/// The class of a static method, and the object to lock.
const OWN_OBJECT: u8 = R14;
/// Keeps `rax` while locking destroys that.
const SAVED_RAX: u8 = R12;

const LOCKING: LockRegisters = LockRegisters { object: OWN_OBJECT, count: R10, index: R11 };

/// Where a word for the C function comes from. A number is the index of an argument of the method.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Argument(usize),
    /// The address of an array, or null, plus the offset in the next argument.
    Interior(usize),
    /// A `jobject` for the argument.
    LocalReference(usize),
    /// A `jobject` for the method's class.
    Holder,
    Env,
}

/// What a word is for.
#[derive(Copy, Clone, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Argument(CPlace),
    /// The function to call. Without one the wrapper calls the function that the method is bound to.
    Function,
    /// The address of the memory for a result that takes several registers.
    ResultBuffer,
    /// The address at which to save `errno`.
    ErrnoCopy,
}

/// All that the code of a wrapper depends on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NativeCall {
    pub arguments: Box<[Kind]>,
    /// The function returns a reference as a `jobject`.
    pub result: Kind,
    pub moves: Box<[(Source, Role)]>,
    /// The registers that go into the result buffer, each with its offset there.
    pub buffered_results: Box<[(CPlace, usize)]>,
    /// A critical function is short and never calls back. It holds up safepoints, so it may be given arrays.
    pub is_critical: bool,
    /// Whether the call holds the lock of its first reference, which is the receiver or the class.
    pub is_synchronized: bool,
}

impl NativeCall {
    /// The call of a JNI function by a method with these arguments, the receiver included.
    pub fn jni(arguments: Box<[Kind]>, result: Kind, access: AccessFlags) -> Self {
        let (is_static, is_synchronized) =
            (access.contains(AccessFlags::STATIC), access.contains(AccessFlags::SYNCHRONIZED));
        let own = arguments.iter().enumerate().map(|(index, &kind)| match kind {
            Kind::Reference => (Source::LocalReference(index), kind),
            _ => (Source::Argument(index), kind),
        });
        let added = [Source::Env].into_iter().chain(is_static.then_some(Source::Holder)).map(|it| (it, Kind::Long));
        let mut places = ArgumentPlaces::default();
        let moves = added.chain(own).map(|(source, kind)| (source, Role::Argument(places.next(kind)))).collect();
        Self { arguments, result, moves, buffered_results: Box::default(), is_critical: false, is_synchronized }
    }

    fn has(&self, wanted: Role) -> bool {
        self.moves.iter().any(|&(_, role)| role == wanted)
    }

    /// The code of the wrapper, which can lie anywhere. Unless `needs_fence`, whoever stops threads runs one for them.
    pub fn wrapper(&self, stubs: &Stubs, needs_fence: bool) -> Vec<u8> {
        let is_reference = |source| matches!(source, Source::LocalReference(_) | Source::Holder);
        let cells = self.moves.iter().filter(|&&(source, _)| is_reference(source)).count() as u32;
        let stack_slots = self.moves.iter().map(|&(_, role)| match role {
            Role::Argument(CPlace::Stack(index)) => index + 1,
            _ => 0,
        });
        let mut places = ArgumentPlaces::default();
        let mut wrapper = Wrapper {
            call: self,
            stubs,
            code: Buffer::new(stubs.window_base),
            places: self.arguments.iter().map(|&kind| places.next(kind)).collect(),
            stub_frame: 8 * (cells + stack_slots.max().unwrap_or(0)).next_multiple_of(2),
        };
        if !self.has(Role::Function) {
            wrapper.find_bound_function();
        }
        wrapper.load_own_object();
        let lock_failures = if self.is_synchronized { wrapper.lock() } else { Vec::new() };
        wrapper.enter(cells);
        wrapper.pass_arguments();
        if !self.is_critical {
            wrapper.code.mov(W8, thread_field(thread::STATE), State::CalledByWrapper as i32);
        }
        wrapper.code.call_indirect(FUNCTION);
        wrapper.take_results();
        if self.is_critical {
            wrapper.leave()
        } else {
            wrapper.resume_running(needs_fence)
        }
        if self.is_synchronized {
            // The VM makes a call that has to wait for its lock.
            wrapper.code.land_all(lock_failures);
            wrapper.code.mov(W64, RAX, SAVED_RAX);
            wrapper.go_to(StubCall::Native);
        }
        wrapper.code.into_bytes()
    }
}

struct Wrapper<'a> {
    call: &'a NativeCall,
    stubs: &'a Stubs,
    code: Buffer,
    /// Where the method's arguments come in.
    places: Vec<ArgumentPlace>,
    /// The distance from the stack pointer up to the `StubFrame`.
    stub_frame: u32,
}

impl Wrapper<'_> {
    fn in_frame(&self, offset: usize) -> Operand {
        field(RSP, self.stub_frame + offset as u32)
    }

    fn frame_size(&self) -> i32 {
        self.stub_frame as i32 + offset_of!(StubFrame, return_address) as i32
    }

    fn go_to(&mut self, call: StubCall) {
        self.code.mov_constant(R11, (self.stubs.window_base + self.stubs.entry(call) as usize) as i64);
        self.code.jmp_indirect(R11);
    }

    /// Leaves the call to the VM if native code has changed the method's binding to one that no wrapper serves.
    fn find_bound_function(&mut self) {
        self.code.mov(W64, FUNCTION, field(RAX, method_cell::BINDING));
        self.code.test(W64, FUNCTION, FUNCTION);
        let is_unbound = self.code.skip_if(Flag::Equal);
        self.code.mov(W64, FUNCTION, field(FUNCTION, 0));
        self.code.test(W64, FUNCTION, FUNCTION);
        let is_found = self.code.skip_if(Flag::NotEqual);
        self.code.land(is_unbound);
        self.go_to(StubCall::Native);
        self.code.land(is_found);
    }

    fn load_own_object(&mut self) {
        if self.call.moves.iter().any(|&(source, _)| source == Source::Holder) {
            self.code.follow(OWN_OBJECT, field(RAX, method_cell::HOLDER));
            self.code.mov(W64, OWN_OBJECT, field(OWN_OBJECT, hub::MIRROR));
        } else if self.call.is_synchronized {
            self.code.mov(W64, OWN_OBJECT, INTEGER_ARGUMENTS[0]);
        }
    }

    /// Returns the jumps that are taken if the fast path does not apply. So does `unlock`.
    fn lock(&mut self) -> Vec<Jump> {
        self.code.mov(W64, SAVED_RAX, RAX);
        let failures = LOCKING.lock(&mut self.code);
        self.code.mov(W64, RAX, SAVED_RAX);
        failures
    }

    fn unlock(&mut self) -> Vec<Jump> {
        self.code.mov(W64, SAVED_RAX, RAX);
        self.code.mov(W64, OWN_OBJECT, field(RSP, self.stub_frame - 8));
        let failures = LOCKING.unlock(&mut self.code);
        self.code.mov(W64, RAX, SAVED_RAX);
        failures
    }

    /// Builds the frame, and saves the arguments in it.
    fn enter(&mut self, cells: u32) {
        let [call, cell_count, start] =
            [offset_of!(StubFrame, call), offset_of!(StubFrame, image_words), 0].map(|offset| self.in_frame(offset));
        let frame_size = self.frame_size();
        self.code.sub(W64, RSP, frame_size);
        self.code.mov(W64, call, StubCall::Wrapper.number() as i32);
        self.code.mov(W64, cell_count, cells as i32);
        self.code.mov(W64, saved_integer(self.stub_frame, RAX), RAX);
        self.code.lea(W64, R10, start);
        self.code.mov(W64, thread_field(thread::ANCHOR), R10);
        for index in 0..self.places.len() {
            let saved = self.saved_argument(index);
            match self.places[index] {
                ArgumentPlace::Register(register) => self.code.mov(W64, saved, register),
                ArgumentPlace::FloatRegister(register) => self.code.movq_from_xmm(saved, register),
                ArgumentPlace::Stack(_) => {}
            }
        }

        if self.call.has(Role::ErrnoCopy) {
            self.code.mov_constant(RAX, libc::__errno_location as *const () as i64);
            self.code.call_indirect(RAX);
            self.code.mov(W64, ERRNO, RAX);
        }
    }

    fn saved_argument(&self, index: usize) -> Operand {
        match self.places[index] {
            ArgumentPlace::Register(register) => saved_integer(self.stub_frame, register),
            ArgumentPlace::FloatRegister(register) => saved_float(self.stub_frame, register),
            ArgumentPlace::Stack(slot) => self.in_frame(size_of::<StubFrame>() + 8 * slot as usize),
        }
    }

    fn pass_arguments(&mut self) {
        let mut cell = self.stub_frame;
        for &(source, role) in &self.call.moves {
            let register = match role {
                Role::Argument(CPlace::Register(register)) => register,
                Role::Argument(_) => R10,
                Role::Function => FUNCTION,
                Role::ResultBuffer => RESULT_BUFFER,
                Role::ErrnoCopy => {
                    // The register may be the frame pointer.
                    self.code.mov(W64, saved_integer(self.stub_frame, ERRNO_COPY), ERRNO_COPY);
                    ERRNO_COPY
                }
            };
            let from = match source {
                Source::Argument(index) | Source::Interior(index) | Source::LocalReference(index) => {
                    self.saved_argument(index)
                }
                Source::Holder => OWN_OBJECT.into(),
                Source::Env => thread_field(thread::JNI_ENV),
            };
            self.code.mov(W64, register, from);
            match source {
                Source::Interior(index) => {
                    let offset = self.saved_argument(index + 1);
                    self.code.add(W64, register, offset);
                }
                Source::LocalReference(_) | Source::Holder => {
                    cell -= 8;
                    self.code.mov(W64, field(RSP, cell), register);
                    self.code.lea(W64, R11, field(RSP, cell + jobject::LOCAL_TAG as u32));
                    self.code.test(W64, register, register);
                    self.code.cmov(Flag::NotEqual, W64, register, R11);
                }
                Source::Argument(_) | Source::Env => {}
            }
            match role {
                Role::Argument(CPlace::FloatRegister(number)) => self.code.movq_to_xmm(number, register),
                Role::Argument(CPlace::Stack(slot)) => self.code.mov(W64, field(RSP, 8 * slot), register),
                _ => {}
            }
        }
    }

    fn take_results(&mut self) {
        let Self { call, code, stub_frame, .. } = self;
        if call.has(Role::ErrnoCopy) {
            code.mov(W32, RCX, field(ERRNO, 0));
            code.mov(W32, field(ERRNO_COPY, 0), RCX);
            code.mov(W64, ERRNO_COPY, saved_integer(*stub_frame, ERRNO_COPY));
        }
        for &(register, offset) in &call.buffered_results {
            let place = field(RESULT_BUFFER, offset as u32);
            match register {
                CPlace::Register(number) => code.mov(W64, place, number),
                CPlace::FloatRegister(number) => code.movq_from_xmm(place, number),
                CPlace::Stack(_) => panic!("a result is in registers"),
            }
        }
        // C leaves the rest of the register undefined.
        match call.result {
            Kind::Boolean => {
                code.test(W8, RAX, RAX);
                code.set(Flag::NotEqual, RAX);
                code.movzx(W8, RAX, RAX);
            }
            Kind::Byte => code.movsx(W8, RAX, RAX),
            Kind::Char => code.movzx(W16, RAX, RAX),
            Kind::Short => code.movsx(W16, RAX, RAX),
            _ => {}
        }
    }

    fn leave(&mut self) {
        let frame_size = self.frame_size();
        self.code.add(W64, RSP, frame_size);
        self.code.ret();
    }

    /// Returns by itself if the function has not called back, and no safepoint is wanted.
    fn resume_running(&mut self, needs_fence: bool) {
        let is_reference = self.call.result == Kind::Reference;
        self.code.movzx(W8, RCX, thread_field(thread::STATE));
        self.code.mov(W8, thread_field(thread::STATE), State::Running as i32);
        self.code.mov(W8, thread_field(thread::HAS_RUN), 1);
        if needs_fence {
            self.code.full_fence();
        }
        self.code.cmp(W32, RCX, State::CalledByWrapper as i32);
        let has_called_back = self.code.jump_if(Flag::NotEqual, 0);
        self.code.cmp(W64, RSP, thread_field(thread::POLL_LIMIT));
        let is_asked_to_stop = self.code.jump_if(Flag::Below, 0);
        let unlock_failures = if self.call.is_synchronized { self.unlock() } else { Vec::new() };
        if is_reference {
            self.code.and(W64, RAX, !(jobject::TAG_MASK as i32));
            let is_null = self.code.skip_if(Flag::Equal);
            self.code.mov(W64, RAX, field(RAX, 0));
            self.code.land(is_null);
        }
        self.leave();

        if self.call.is_synchronized {
            self.code.land_all(unlock_failures);
            self.code.mov(W64, RAX, SAVED_RAX);
        }
        self.code.land_all([has_called_back, is_asked_to_stop]);
        self.code.mov(W64, runtime_argument(0), RCX);
        self.code.mov(W64, runtime_argument(1), RAX);
        self.code.mov(W64, runtime_argument(2), i32::from(is_reference));
        self.code.movq_from_xmm(saved_float(self.stub_frame, XMM0), XMM0);
        self.go_to(StubCall::Wrapper);
    }
}
