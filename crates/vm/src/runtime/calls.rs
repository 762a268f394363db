//! What the VM does when a stub calls it.

use super::stub::Stub;
use super::{
    allocation_samples, continuation, deoptimize, implicit, probes, thaw, tier_up, unpaired_locks, unwind,
    virtual_objects, wrappers,
};
use crate::arch::stubs::{Outcome, StubFrame};
use crate::class::Hub;
use crate::events::Topics;
use crate::heap::barrier;
use crate::lang::names;
use crate::memory::window;
use crate::signals::mapping_faults;
use crate::thread::native;
use crate::{
    Class, Fault, Handle, JavaFrame, Method, Obj, Result, SharedThread, Thread, Value, ValuePlace, Watches, vm,
};
use longship_abi::StubCall;
use longship_classfile::{Instruction, InvokeKind, Kind};
use longship_compiler::interface::{ImplicitException, Kernel, Location, RuntimeCall};
use std::sync::atomic::Ordering::Relaxed;

/// Serves every stub but the native methods'. A panic cannot leave an `extern "C"` function, so it ends the process
/// before it meets a Java frame.
///
/// # Safety
/// Only a stub may call this, with the current thread and its own frame.
pub(super) unsafe extern "C" fn handle(thread: *const SharedThread, frame: *mut StubFrame) -> Outcome {
    // SAFETY: generated code runs inside `Thread::call`, which holds the outer token mutably.
    let (mut thread, stub) = unsafe { (Thread::from_shared(thread), Stub::new(frame)) };
    thread
        .scope(|thread| serve(thread, stub).unwrap_or_else(|thrown| unwind::throw(thread, stub, thread.catch(thrown))))
}

/// # Safety
/// As for [`handle`].
pub(super) unsafe extern "C" fn handle_native(thread: *const SharedThread, frame: *mut StubFrame) -> Outcome {
    // SAFETY: as in `handle`.
    let (mut thread, stub) = unsafe { (Thread::from_shared(thread), Stub::new(frame)) };
    // The first call binds the method, so one that is called only once gets no wrapper.
    if stub.method().binding().is_some_and(|binding| binding.has_jni_function()) && !crate::code::is_debuggable() {
        wrappers::wrap(&thread, stub.method());
    }
    thread.scope(|thread| {
        // SAFETY: only the arguments are read through this reference, and nothing writes those.
        let mut outcome = native::call(thread, stub.method(), unsafe { &*frame });
        if outcome.is_ok() && thread.is_departing() {
            return continuation::freeze(thread, stub);
        }
        let is_observed = thread.shared().is_to_suspend() || thread.is_watched(Watches::ORDERS);
        if is_observed || (Topics::NATIVE_ALLOCATIONS | Topics::SAMPLED_OBJECTS).are_wanted() {
            outcome = after_observed_native(thread, stub.method(), outcome);
        }
        match outcome {
            Ok(value) => {
                // The result overwrites the method's cell, after which the stack cannot be walked.
                deoptimize::stress(thread);
                stub.set_result(value.kind(), value.to_bits(thread));
                Outcome::Return
            }
            Err(thrown) => unwind::throw(thread, stub, thread.catch(thrown)),
        }
    })
}

#[cold]
fn after_observed_native(thread: &mut Thread, method: &Method, outcome: Result<Value>) -> Result<Value> {
    if let Ok(result) = outcome {
        allocation_samples::after_native(thread, method, result);
    }
    thread.heed_suspension();
    // A thread that is to throw has been interrupted, so only these return for that reason.
    if matches!(method.name().0, b"wait0" | b"sleepNanos0" | b"park") || !method.class().loader().is_boot() {
        thread.throw_ordered_exception()?;
    }
    outcome
}

/// The arguments of a runtime call, read before anything can overwrite or move them.
#[derive(Copy, Clone)]
pub(super) struct Words([u64; 3]);

impl Words {
    pub fn int(self, index: usize) -> i32 {
        self.0[index] as i32
    }

    /// The argument, which the call's contract says is a hub.
    pub fn class(self, index: usize) -> &'static Class {
        // SAFETY: generated code keeps the contracts of `RuntimeCall` and `StubCall`.
        unsafe { Hub::at(self.0[index] as u32) }.class()
    }

    /// The argument, which the call's contract says is a non-null reference. No safepoint may have passed.
    fn object(self, _thread: &Thread, index: usize) -> Obj<'_> {
        // SAFETY: as for `class`.
        unsafe { Obj::from_address(self.0[index] as usize) }.expect("generated code has checked for null")
    }

    /// The bytes that the call asks for, if it is an allocation that may reach a safepoint.
    fn requested_size(self, call: RuntimeCall) -> Option<usize> {
        match call {
            RuntimeCall::NewInstance => Some(self.class(0).hub().size as usize),
            RuntimeCall::NewArray => Some(self.class(0).hub().array_size(self.int(1).try_into().ok()?)),
            RuntimeCall::NewGroup => Some(self.int(2) as usize),
            _ => None,
        }
    }

    fn value_place(self, thread: &Thread) -> ValuePlace {
        self.object(thread, 0).value_place(self.0[1] as usize).expect("generated code has seen its mark")
    }
}

fn serve(thread: &mut Thread, stub: Stub) -> Result<Outcome> {
    let words = Words(thread.shared().arguments.each_ref().map(|word| word.load(Relaxed)));
    match stub.with(|frame| frame.call()) {
        StubCall::Runtime(RuntimeCall::Deoptimize) => return Ok(deoptimize::at_trap(thread, stub)),
        StubCall::DeoptimizeOnReturn => return Ok(deoptimize::on_return(thread, stub)),
        StubCall::Runtime(call) => {
            let result = runtime_call(thread, stub, call, words)?;
            if thread.is_departing() {
                return Ok(continuation::freeze(thread, stub));
            }
            thread.shared().result.store(result, Relaxed);
        }
        StubCall::Throw(exception) => return Err(implicit::throw(thread, stub, exception, words)),
        StubCall::Unwind => {
            // SAFETY: the stub is entered with an exception in the result register.
            let exception =
                unsafe { thread.handle_to_address(stub.with(|frame| *frame.result(Kind::Reference)) as usize) };
            // A handler that covers its own throw is a loop with no other poll.
            thread.poll();
            return Ok(unwind::throw(thread, stub, exception.expect("generated code has checked for null")));
        }
        StubCall::FirstCall => return first_call(thread, stub),
        StubCall::SelectMethod => {
            let selected = match receiver_class(thread, stub).select(stub.method()) {
                Ok(selected) => selected,
                Err(fault) => return Err(fault.throw(thread)),
            };
            // SAFETY: the selected method has the same arguments, and no safepoint has passed.
            return Ok(unsafe { stub.enter(thread, selected, stub.return_slot()) });
        }
        StubCall::BufferArguments => return super::scalarized::buffer_arguments(thread, stub),
        StubCall::WrongReceiver => return Err(wrong_receiver(thread, stub, words.class(0)).throw(thread)),
        StubCall::StackOverflow => return Err(thread.throw_stack_overflow()),
        StubCall::Link => {
            let frame = stub.caller(thread);
            let code = frame.code.as_baseline();
            let link = code.link(thread, code.site(frame.offset()).position)?;
            thread.heed_suspension();
            stub.set_result(Kind::Int, link.into());
        }
        StubCall::Probe => return probes::at_instruction(thread, stub),
        StubCall::EntryProbe => return probes::at_entry(thread, stub),
        StubCall::AddEdge => return Ok(tier_up::add_edge(thread, stub)),
        StubCall::InvocationLimit => return Ok(tier_up::at_entry(thread, stub)),
        StubCall::IterationLimit => return Ok(tier_up::in_loop(thread, stub)),
        StubCall::RegisterFinalizer => {
            let object = thread.handle(words.object(thread, 0));
            thread.register_for_finalization(object)?;
        }
        StubCall::NewMultiArray => {
            let lengths = stacked_lengths(thread, stub);
            let array = thread.new_multi_array(words.class(0), &lengths)?;
            thread.consider_sample(array);
            thread.shared().result.store(address(thread, array), Relaxed);
        }
        StubCall::CheckLocks => unpaired_locks::check(thread, stub)?,
        StubCall::EnterContinuation => return Ok(continuation::enter(thread, stub)),
        StubCall::Thaw => thaw::on_return(thread, stub),
        StubCall::Native | StubCall::Wrapper => unreachable!("native methods have handlers of their own"),
    }
    Ok(Outcome::Return)
}

fn address(thread: &Thread, object: Handle) -> u64 {
    object.get(thread).address() as u64
}

fn runtime_call(thread: &mut Thread, stub: Stub, call: RuntimeCall, words: Words) -> Result<u64> {
    if !call.is_leaf() {
        deoptimize::stress(thread);
        virtual_objects::stop_exceeding_budget(thread);
    }
    if (Topics::SAMPLED_OBJECTS | Topics::BUFFER_REFILLS).are_wanted()
        && let Some(size) = words.requested_size(call)
        && allocation_samples::defer_to_tier_0(thread, stub, words.class(0), size)
    {
        return Ok(0);
    }
    let made = match call {
        RuntimeCall::NewInstance => thread.new_instance(words.class(0)).inspect(|&it| thread.consider_sample(it))?,
        RuntimeCall::NewArray => {
            thread.new_array(words.class(0), words.int(1)).inspect(|&it| thread.consider_sample(it))?
        }
        RuntimeCall::NewGroup => {
            return Ok(thread.new_group(words.class(0), words.int(1), words.int(2) as usize)?.address() as u64);
        }
        RuntimeCall::NewDeferred => {
            virtual_objects::check_budget(thread, stub);
            return Ok(thread.new_group_at_once(words.class(0), words.int(1), words.int(2) as usize).address() as u64);
        }
        RuntimeCall::LockNew => {
            thread.lock_uncontended(words.object(thread, 0));
            return Ok(0);
        }
        RuntimeCall::NewMultiArray => {
            let lengths: Vec<i32> = words.object(thread, 1).elements().collect();
            thread.new_multi_array(words.class(0), &lengths)?
        }
        RuntimeCall::CreateException => {
            let details = Words([words.0[1], words.0[2], 0]);
            implicit::create_hot(thread, ImplicitException::ALL[words.int(0) as usize], details)?
        }
        RuntimeCall::Rethrow => {
            let exception = thread.handle(words.object(thread, 0));
            deoptimize::resolve_catch_types(thread, stub);
            return Err(thread.throw(exception));
        }
        RuntimeCall::EntryPoll if thread.is_overflow_at_entry(stub.return_slot() + size_of::<usize>()) => {
            return Err(thread.throw_stack_overflow());
        }
        RuntimeCall::Poll | RuntimeCall::EntryPoll => {
            thread.poll();
            if thread.shared().take_sample_request() {
                vm().jit.hot_code.take_sample(thread, call == RuntimeCall::EntryPoll);
            }
            probes::at_poll(thread, stub)?;
            return mapping_faults::deliver(thread, stub).map(|()| 0);
        }
        RuntimeCall::InitializeClass => return words.class(0).initialize(thread).map(|()| 0),
        RuntimeCall::MonitorEnter => {
            thread.lock_or_depart(thread.handle(words.object(thread, 0)));
            return Ok(0);
        }
        RuntimeCall::MonitorExit => return Ok(thread.unlock(words.object(thread, 0)).into()),
        RuntimeCall::WriteBarrier => {
            let slot = words.0[1] as usize;
            barrier::after_store(words.object(thread, 0), slot..slot + longship_abi::REFERENCE_SIZE);
            return Ok(0);
        }
        RuntimeCall::AreSubstitutable => {
            return Ok(Obj::are_same(Some(words.object(thread, 0)), Some(words.object(thread, 1))).into());
        }
        RuntimeCall::LoadFlat => {
            let (holder, place) = (thread.handle(words.object(thread, 0)), words.value_place(thread));
            return Ok(place.load(thread, holder)?.map_or(0, |value| address(thread, value)));
        }
        RuntimeCall::FloatRemainder => {
            return Ok((f32::from_bits(words.0[0] as u32) % f32::from_bits(words.0[1] as u32)).to_bits().into());
        }
        RuntimeCall::DoubleRemainder => return Ok((f64::from_bits(words.0[0]) % f64::from_bits(words.0[1])).to_bits()),
        RuntimeCall::IsSecondarySubtype
        | RuntimeCall::Deoptimize
        | RuntimeCall::LoadPair
        | RuntimeCall::StorePair
        | RuntimeCall::ReferenceToBits
        | RuntimeCall::ReferenceFromBits => {
            unreachable!("{call:?} is served elsewhere")
        }
    };
    Ok(address(thread, made))
}

pub(super) fn receiver_class(_running: &Thread, stub: Stub) -> &Class {
    // SAFETY: the stub stands in for an instance method, and no safepoint has passed.
    unsafe { Obj::from_address(stub.with(|frame| *frame.first_argument()) as usize) }
        .expect("a receiver is not null")
        .class()
}

/// The receiver of a call does not implement `interface`.
fn wrong_receiver(thread: &Thread, stub: Stub, interface: &Class) -> Fault {
    let instruction = |frame: JavaFrame| Some(frame.method.decoded_version().body[frame.position?]);
    let receiver = receiver_class(thread, stub);
    if let Some(Instruction::Invoke { kind: InvokeKind::Special, .. }) =
        thread.java_frames().next().and_then(instruction)
    {
        let message =
            format!("Receiver class {receiver} must be the current class or a subtype of interface {interface}");
        Fault { class: names::ILLEGAL_ACCESS, message }
    } else {
        receiver.missing_interface(interface)
    }
}

/// The arguments are in registers that the collector does not see, so this reaches no safepoint unless it throws.
fn first_call(thread: &mut Thread, stub: Stub) -> Result<Outcome> {
    let (method, stubs) = (stub.method().latest(), vm().stubs());
    let is_original = method.declared() == method;
    let entry = if method.is_native() {
        vm().stub(StubCall::Native)
    } else if method.is_abstract() {
        return Err(receiver_class(thread, stub).missing_implementation(method).throw(thread));
    } else if is_original && is_square_root(method) {
        window::address(stubs.square_root)
    } else if let Some(kernel) = math_kernel(method).filter(|_| is_original) {
        window::address(stubs.kernel(kernel))
    } else if !method.class().loader().is_boot() && vm().code.is_low() {
        // Unloading may make room. If it does, the arguments are stale, and so only a later call gains by it.
        vm().heap.collect(thread, crate::Cause::CodeCache);
        return Err(thread.throw_out_of_memory("Out of space in the code cache"));
    } else {
        vm().prefetcher.note_first_call(thread, method);
        method.version().map_err(|fault| fault.throw(thread))?.baseline().start()
    };
    method.advance_entry(vm().stub(StubCall::FirstCall), entry);
    // SAFETY: the arguments are as the caller passed them.
    Ok(unsafe { stub.enter(thread, method.declared(), stub.return_slot()) })
}

/// The library computes it bit by bit, and counts on the VM to use the processor's instruction in every tier.
fn is_square_root(method: &Method) -> bool {
    method.name() == "sqrt" && method.class().name() == "java/lang/StrictMath"
}

fn math_kernel(method: &Method) -> Option<Kernel> {
    let is_math = method.class().name() == "java/lang/Math" && method.class().loader().is_boot();
    is_math.then(|| Kernel::for_math(&method.name().to_string(), &method.info().descriptor.to_string()))?
}

/// The operands of the `multianewarray` at which the calling tier-0 frame is.
fn stacked_lengths(thread: &Thread, stub: Stub) -> Vec<i32> {
    let frame = stub.caller(thread);
    let code = frame.code.as_baseline();
    let (body, position) = (&code.version.body, code.site(frame.offset()).position);
    let Instruction::NewMultiArray { dimensions, .. } = body[position] else {
        unreachable!("only that instruction calls")
    };
    let depth = u32::from(body.stack_depth(position).expect("the instruction is running"));
    (depth - u32::from(dimensions)..depth)
        .map(|slot| frame.read(Location::Stack(code.tables.frame.operand(slot))) as i32)
        .collect()
}
