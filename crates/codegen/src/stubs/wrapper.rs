//! Wrappers: Java methods, as their callers see them, that call a C function.
//!
//! A wrapper's frame is a `StubFrame`, of which it fills only what a stack walk reads. Below that lie the cells of the
//! references that it passes, and then the function's stack arguments.

use super::{CPlace, StubAssembler, StubFrame, Stubs, into_bytes};
use crate::Width::{W8, W32, W64};
use crate::arguments::{ArgumentPlace, ArgumentPlaces};
use crate::assembler::Operations;
use crate::assembler::Register::{Callee, Class, First, Numbered, Preserved, Record, Second, StackPointer};
use crate::assembler::{Address, Operand, Register, Relation, compare};
use crate::baseline::{Jump, MacroAssembler};
use crate::convention::CallingConvention;
use crate::fast_paths::Locking;
use longship_abi::thread::State;
use longship_abi::{StubCall, hub, jobject, method_cell, thread};
use longship_classfile::{AccessFlags, BinaryOp, Kind};
use longship_compiler::ir::Fence;

// C preserves these, and a Java caller expects nothing of them.
const ERRNO: Register = Preserved(0);
/// Keeps `First` while locking destroys that.
const SAVED_FIRST: Register = Preserved(0);
const FUNCTION: Register = Preserved(1);
/// The class of a static method, and the object to lock.
const OWN_OBJECT: Register = Preserved(2);
const RESULT_BUFFER: Register = Preserved(3);
const ERRNO_COPY: Register = Preserved(4);
const LOCKING: Locking = Locking { object: OWN_OBJECT, count: Record, new_header: Class };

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
    pub fn jni<C: CallingConvention>(arguments: Box<[Kind]>, result: Kind, access: AccessFlags) -> Self {
        let (is_static, is_synchronized) =
            (access.contains(AccessFlags::STATIC), access.contains(AccessFlags::SYNCHRONIZED));
        let own = arguments.iter().enumerate().map(|(index, &kind)| match kind {
            Kind::Reference => (Source::LocalReference(index), kind),
            _ => (Source::Argument(index), kind),
        });
        let added = [Source::Env].into_iter().chain(is_static.then_some(Source::Holder)).map(|it| (it, Kind::Long));
        let mut places = ArgumentPlaces::<C>::default();
        let moves = added.chain(own).map(|(source, kind)| (source, Role::Argument(places.next(kind)))).collect();
        Self { arguments, result, moves, buffered_results: Box::default(), is_critical: false, is_synchronized }
    }

    fn has(&self, wanted: Role) -> bool {
        self.moves.iter().any(|&(_, role)| role == wanted)
    }
}

/// The code of a wrapper, which can lie anywhere. Unless `needs_fence`, whoever stops threads runs one for them.
pub fn wrapper<M: StubAssembler>(call: &NativeCall, stubs: &Stubs, needs_fence: bool) -> Vec<u8> {
    let is_reference = |source| matches!(source, Source::LocalReference(_) | Source::Holder);
    let cells = call.moves.iter().filter(|&&(source, _)| is_reference(source)).count() as u32;
    let stack_slots = call.moves.iter().map(|&(_, role)| match role {
        Role::Argument(CPlace::Stack(index)) => index + 1,
        _ => 0,
    });
    let mut places = ArgumentPlaces::<M::Convention>::default();
    let mut wrapper = Wrapper {
        call,
        stubs,
        code: M::for_stubs(stubs.window_base),
        places: call.arguments.iter().map(|&kind| places.next(kind)).collect(),
        stub_frame: 8 * (cells + stack_slots.max().unwrap_or(0)).next_multiple_of(2),
    };
    if !call.has(Role::Function) {
        wrapper.find_bound_function();
    }
    wrapper.load_own_object();
    let lock_failures = if call.is_synchronized { wrapper.lock() } else { Vec::new() };
    wrapper.enter(cells);
    wrapper.pass_arguments();
    if !call.is_critical {
        // From here on a collector may read the frame, and all that the thread has written.
        wrapper.code.fence(Fence::Release);
        wrapper.code.store(W8, Address::thread(thread::STATE), State::CalledByWrapper as i32);
    }
    wrapper.code.call_function(FUNCTION);
    wrapper.take_results();
    if call.is_critical {
        wrapper.leave()
    } else {
        wrapper.resume_running(needs_fence)
    }
    if call.is_synchronized {
        // The VM makes a call that has to wait for its lock.
        wrapper.code.land_all(lock_failures);
        wrapper.code.load(W64, First, SAVED_FIRST);
        wrapper.go_to(StubCall::Native);
    }
    into_bytes(wrapper.code)
}

struct Wrapper<'a, M> {
    call: &'a NativeCall,
    stubs: &'a Stubs,
    code: M,
    /// Where the method's arguments come in.
    places: Vec<ArgumentPlace>,
    /// The distance from the stack pointer up to the `StubFrame`.
    stub_frame: u32,
}

type Frame<M> = StubFrame<<M as MacroAssembler>::Convention>;

impl<M: StubAssembler> Wrapper<'_, M> {
    fn in_frame(&self, offset: u32) -> Address {
        Address::stack(self.stub_frame + offset)
    }

    fn saved(&self, register: Register) -> Address {
        self.in_frame(Frame::<M>::integer_offset(M::Convention::number(register)))
    }

    fn frame_size(&self) -> u32 {
        self.stub_frame + Frame::<M>::RETURN_ADDRESS
    }

    fn go_to(&mut self, call: StubCall) {
        self.code.load_known_metadata(Class, self.stubs.entry(call));
        self.code.jump_through(Class);
    }

    /// Leaves the call to the VM if native code has changed the method's binding to one that no wrapper serves.
    fn find_bound_function(&mut self) {
        self.code.load(W64, FUNCTION, Address::based(Callee, method_cell::BINDING));
        let is_unbound = self.code.skip_if(compare(W64, FUNCTION, Relation::Equal, 0));
        self.code.load(W64, FUNCTION, Address::based(FUNCTION, 0));
        let is_found = self.code.skip_if(compare(W64, FUNCTION, Relation::NotEqual, 0));
        self.code.land(is_unbound);
        self.go_to(StubCall::Native);
        self.code.land(is_found);
    }

    fn load_own_object(&mut self) {
        if self.call.moves.iter().any(|&(source, _)| source == Source::Holder) {
            self.code.load_metadata(OWN_OBJECT, Address::based(Callee, method_cell::HOLDER));
            self.code.load(W64, OWN_OBJECT, Address::based(OWN_OBJECT, hub::MIRROR));
        } else if self.call.is_synchronized {
            self.code.load(W64, OWN_OBJECT, Numbered(M::Convention::INTEGERS[0]));
        }
    }

    /// Returns the jumps that are taken if the fast path does not apply. So does `unlock`.
    fn lock(&mut self) -> Vec<Jump> {
        self.code.load(W64, SAVED_FIRST, First);
        let failures = LOCKING.lock_in_stub(&mut self.code);
        self.code.load(W64, First, SAVED_FIRST);
        failures
    }

    fn unlock(&mut self) -> Vec<Jump> {
        self.code.load(W64, SAVED_FIRST, First);
        self.code.load(W64, OWN_OBJECT, Address::stack(self.stub_frame - 8));
        let failures = LOCKING.unlock_in_stub(&mut self.code);
        self.code.load(W64, First, SAVED_FIRST);
        failures
    }

    /// Builds the frame, and saves the arguments in it.
    fn enter(&mut self, cells: u32) {
        let [call, cell_count, start] = [Frame::<M>::CALL, Frame::<M>::IMAGE_WORDS, 0].map(|it| self.in_frame(it));
        let (frame_size, cell) = (self.frame_size(), self.saved(Callee));
        self.code.push_frame(frame_size, false);
        self.code.store(W64, call, StubCall::Wrapper.number() as i32);
        self.code.store(W64, cell_count, cells as i32);
        self.code.store(W64, cell, Callee);
        self.code.load_address(Record, start);
        self.code.store(W64, Address::thread(thread::ANCHOR), Record);
        for index in 0..self.places.len() {
            let saved = self.saved_argument(index);
            match self.places[index] {
                ArgumentPlace::Register(number) => self.code.store(W64, saved, Numbered(number)),
                ArgumentPlace::FloatRegister(number) => self.code.store_float(saved, number),
                ArgumentPlace::Stack(_) => {}
            }
        }
        if self.call.has(Role::ErrnoCopy) {
            self.code.load_constant(First, libc::__errno_location as *const () as u64);
            self.code.call_function(First);
            self.code.load(W64, ERRNO, First);
        }
    }

    fn saved_argument(&self, index: usize) -> Address {
        self.in_frame(match self.places[index] {
            ArgumentPlace::Register(number) => Frame::<M>::integer_offset(number),
            ArgumentPlace::FloatRegister(number) => Frame::<M>::float_offset(number),
            ArgumentPlace::Stack(slot) => size_of::<Frame<M>>() as u32 + 8 * slot,
        })
    }

    fn pass_arguments(&mut self) {
        let mut cell = self.stub_frame;
        for &(source, role) in &self.call.moves {
            let register = match role {
                Role::Argument(CPlace::Register(number)) => Numbered(number),
                Role::Argument(_) => Record,
                Role::Function => FUNCTION,
                Role::ResultBuffer => RESULT_BUFFER,
                Role::ErrnoCopy => {
                    // The register may be the frame pointer.
                    let saved = self.saved(ERRNO_COPY);
                    self.code.store(W64, saved, ERRNO_COPY);
                    ERRNO_COPY
                }
            };
            let from: Operand = match source {
                Source::Argument(index) | Source::Interior(index) | Source::LocalReference(index) => {
                    self.saved_argument(index).into()
                }
                Source::Holder => OWN_OBJECT.into(),
                Source::Env => Address::thread(thread::JNI_ENV).into(),
            };
            self.code.load(W64, register, from);
            match source {
                Source::Interior(index) => {
                    let offset = self.saved_argument(index + 1);
                    self.code.integer(BinaryOp::Add, W64, register, offset);
                }
                Source::LocalReference(_) | Source::Holder => {
                    cell -= 8;
                    self.code.store(W64, Address::stack(cell), register);
                    let is_null = self.code.skip_if(compare(W64, register, Relation::Equal, 0));
                    self.code.load_address(register, Address::stack(cell + jobject::LOCAL_TAG as u32));
                    self.code.land(is_null);
                }
                Source::Argument(_) | Source::Env => {}
            }
            match role {
                Role::Argument(CPlace::FloatRegister(number)) => self.code.load_float(number, register),
                Role::Argument(CPlace::Stack(slot)) => self.code.store(W64, Address::stack(8 * slot), register),
                _ => {}
            }
        }
    }

    fn take_results(&mut self) {
        let saved = self.saved(ERRNO_COPY);
        let Self { call, code, .. } = self;
        if call.has(Role::ErrnoCopy) {
            code.load(W32, Record, Address::based(ERRNO, 0));
            code.store(W32, Address::based(ERRNO_COPY, 0), Record);
            code.load(W64, ERRNO_COPY, saved);
        }
        for &(register, offset) in &call.buffered_results {
            let place = Address::based(RESULT_BUFFER, offset as u32);
            match register {
                CPlace::Register(number) => code.store(W64, place, Numbered(number)),
                CPlace::FloatRegister(number) => code.store_float(place, number),
                CPlace::Stack(_) => panic!("a result is in registers"),
            }
        }
        // C leaves the rest of the register undefined.
        if let Kind::Boolean | Kind::Byte | Kind::Char | Kind::Short = call.result {
            code.load_narrow(call.result, First, First);
        }
        if call.result == Kind::Boolean {
            code.set_if(compare(W32, First, Relation::NotEqual, 0), First);
        }
    }

    fn leave(&mut self) {
        let frame_size = self.frame_size();
        self.code.pop_frame_and_return(frame_size, false);
    }

    /// Returns by itself if the function has not called back, and no safepoint is wanted.
    fn resume_running(&mut self, needs_fence: bool) {
        const STATE: Address = Address::thread(thread::STATE);
        let is_reference = self.call.result == Kind::Reference;
        self.code.load_narrow(Kind::Boolean, Second, STATE);
        self.code.store(W8, STATE, State::Running as i32);
        self.code.store(W8, Address::thread(thread::HAS_RUN), 1);
        if needs_fence {
            self.code.fence(Fence::Full);
        }
        let has_called_back =
            self.code.jump_if(compare(W32, Second, Relation::NotEqual, State::CalledByWrapper as i32), 0);
        let limit = Address::thread(thread::POLL_LIMIT);
        let is_asked_to_stop = self.code.jump_if(compare(W64, StackPointer, Relation::Below, limit), 0);
        // A collection may have ended during the call, and it has reset the limit after all else.
        self.code.fence(Fence::Acquire);
        let unlock_failures = if self.call.is_synchronized { self.unlock() } else { Vec::new() };
        if is_reference {
            self.code.integer(BinaryOp::And, W64, First, !(jobject::TAG_MASK as i32));
            let is_null = self.code.skip_if(compare(W64, First, Relation::Equal, 0));
            self.code.load(W64, First, Address::based(First, 0));
            self.code.land(is_null);
        }
        self.leave();

        if self.call.is_synchronized {
            self.code.land_all(unlock_failures);
            self.code.load(W64, First, SAVED_FIRST);
        }
        self.code.land_all([has_called_back, is_asked_to_stop]);
        self.code.store(W64, Address::argument(0), Second);
        self.code.store(W64, Address::argument(1), First);
        self.code.store(W64, Address::argument(2), i32::from(is_reference));
        let float_result = self.in_frame(Frame::<M>::float_offset(0));
        self.code.store_float(float_result, 0);
        self.go_to(StubCall::Wrapper);
    }
}
