//! The generated code through which native methods and downcalls reach C.

use super::stub::Stub;
use super::unwind;
use crate::arch::Buffer;
use crate::arch::convention::Registers;
use crate::arch::stubs::{self, NativeCall, Outcome, StubFrame};
use crate::thread::fence;
use crate::{Method, Obj, SharedThread, Thread, vm};
use longship_abi::thread::State;
use longship_abi::{StubCall, jobject};
use longship_classfile::Kind;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::Ordering::Relaxed;

/// The address of the wrapper for each shape of call. A wrapper names no class and no function, so it stays for good.
#[derive(Default)]
pub(crate) struct Wrappers(Mutex<FxHashMap<NativeCall, usize>>);

/// The address of the wrapper, or `None` if the code cache is full.
pub fn wrapper_for(_running: &Thread, call: NativeCall) -> Option<usize> {
    match vm().wrappers.0.lock().entry(call) {
        Entry::Occupied(known) => Some(*known.get()),
        Entry::Vacant(new) => {
            let bytes = stubs::wrapper::<Buffer>(new.key(), vm().stubs(), !fence::is_asymmetric());
            Some(*new.insert(vm().code.install_stub("native wrapper", bytes)?.start()))
        }
    }
}

/// Has later calls of a method that is bound to a JNI function go through a wrapper.
#[cold]
pub(super) fn wrap(thread: &Thread, method: &Method) {
    // A wrapper that finds its lock held also comes here.
    if method.entry() != vm().stub(StubCall::Native) {
        return;
    }
    let call = NativeCall::jni::<Registers>(
        method.argument_kinds().collect(),
        method.descriptor().result().kind(),
        method.access(),
    );
    if let Some(wrapper) = wrapper_for(thread, call) {
        method.advance_entry(vm().stub(StubCall::Native), wrapper);
    }
}

/// Serves `StubCall::Wrapper`.
///
/// # Safety
/// Only that stub may call this, with the current thread and the wrapper's frame.
pub(super) unsafe extern "C" fn finish(shared: *const SharedThread, frame: *mut StubFrame) -> Outcome {
    // SAFETY: generated code runs inside `Thread::call`, which holds the outer token mutably. The thread runs before the
    // new one is used.
    let (mut thread, stub) = unsafe { (Thread::from_shared(shared), Stub::new(frame)) };
    thread.shared().enter_running();
    let [state, mut result, is_reference] = thread.shared().arguments.each_ref().map(|word| word.load(Relaxed));
    thread.heed_suspension();
    let outcome = thread.check_exception();
    if is_reference != 0 && outcome.is_ok() {
        // SAFETY: JNI obliges a function that has not thrown to return null or a reference that is still valid.
        result = unsafe { ((result as usize & !jobject::TAG_MASK) as *const u64).as_ref() }.map_or(0, |cell| *cell);
    }
    if stub.method().is_synchronized() {
        let cell = stub.with(|frame| frame.wrapper_cells().next()).expect("the object to lock is the first reference");
        // SAFETY: the collector has kept the cell current, and it is a receiver or a class, so not null.
        thread.unlock(unsafe { Obj::from_address((cell as *const usize).read()) }.expect("a lock is not null"));
    }
    if state != State::CalledByWrapper as u64 {
        thread.end_wrapper_frame();
    }
    match outcome {
        Ok(()) => {
            stub.set_result(Kind::Long, result);
            Outcome::Return
        }
        Err(thrown) => thread.scope(|thread| unwind::throw(thread, stub, thread.catch(thrown))),
    }
}
