//! C functions that call a method handle.

use super::{result_registers, roles};
use crate::jni::boundary::with_exception_aside;
use crate::{boot, invoke, threads};
use longship_vm::{
    CPlace, ClassKey, FieldKey, FunctionFactory, Handle, IncomingCall, Reference, Result, Role, Root, Thread, Value,
    console, fatal,
};
use parking_lot::Mutex;
use std::collections::BTreeMap;

static REGISTERS: ClassKey = ClassKey::new("jdk/internal/foreign/abi/UpcallLinker$CallRegs");
static ARGUMENTS: FieldKey<Reference> = FieldKey::new(&REGISTERS, "argRegs");
static RESULTS: FieldKey<Reference> = FieldKey::new(&REGISTERS, "retRegs");

static FUNCTIONS: Mutex<Functions> = Mutex::new(Functions { factory: None, upcalls: BTreeMap::new() });

struct Functions {
    factory: Option<FunctionFactory>,
    /// By the address of the function.
    upcalls: BTreeMap<usize, Box<Upcall>>,
}

struct Upcall {
    /// A method handle that takes and returns only primitives.
    target: Root,

    arguments: Box<[Option<Role>]>,
    results: Box<[(CPlace, usize)]>,
}

/// Gives 0 if the code cache is full, and the library throws.
pub(super) fn make(
    thread: &mut Thread,
    target: Handle,
    _abi: Handle,
    registers: Handle,
    _needs_result_buffer: bool,
    _result_buffer_size: i64,
) -> Result<i64> {
    let [arguments, results] =
        [&ARGUMENTS, &RESULTS].map(|key| key.get(registers.get(thread)).expect("it is an array"));
    let upcall = Box::new(Upcall {
        target: Root::new(target.get(thread)),
        arguments: roles(arguments).collect(),
        results: result_registers(results),
    });
    let Functions { factory, upcalls } = &mut *FUNCTIONS.lock();
    *factory = factory.take().or_else(|| FunctionFactory::new(serve));
    let function =
        factory.as_ref().and_then(|factory| factory.make(thread, std::ptr::from_ref(&*upcall).expose_provenance()));
    upcalls.extend(function.map(|function| (function, upcall)));
    Ok(function.unwrap_or(0) as i64)
}

pub(super) fn free(thread: &mut Thread, function: i64) -> Result<bool> {
    let Functions { factory, upcalls } = &mut *FUNCTIONS.lock();
    let found = factory.as_ref().zip(upcalls.remove(&(function as usize)));
    // SAFETY: the function was among those that are made and not freed, and its arena is closed.
    Ok(found.map(|(factory, _)| unsafe { factory.free(thread, function as usize) }).is_some())
}

/// # Safety
/// Only a function that has not been freed may call this, with its own word, for a caller that keeps to its descriptor.
unsafe extern "C" fn serve(upcall: usize, call: &mut IncomingCall) {
    let upcall = std::ptr::with_exposed_provenance::<Upcall>(upcall);
    if !Thread::is_attached() && !threads::attach_until_exit() {
        fatal(format_args!("cannot attach a native thread for an upcall"));
    }
    let run = |thread: &mut Thread| {
        // SAFETY: the caller's contract.
        if let Err(thrown) = thread.scope(|thread| unsafe { Upcall::run(upcall, thread, call) }) {
            // C cannot be told. The library does the same for the exceptions that it gets to see.
            console::complain(format_args!(
                "{}\nUnrecoverable uncaught exception in an upcall",
                boot::describe_exception(thread, thrown)
            ));
            boot::halt(thread, 1);
        }
    };
    // SAFETY: an attached thread runs C only inside `blocking`, or in a critical function, which must not call back.
    unsafe { Thread::reenter(run) }
}

impl Upcall {
    /// # Safety
    /// `this` must not have been freed, and the call must have the arguments that the function was made for.
    unsafe fn run(this: *const Self, thread: &mut Thread, call: &mut IncomingCall) -> Result<()> {
        // SAFETY: the caller's contract. The target may free it by closing the function's arena, so no argument is read after the
        // target has begun, and the rest is copied.
        let Self { target, arguments, results } = unsafe { &*this };
        let entry = invoke::entry_of(target.get(thread)).expect("a method handle has code").keep();
        let results = [results.first().copied(), results.get(1).copied()];
        // Room for two registers of the widest kind.
        let mut buffer = [0_u64; 4];
        let (kinds, buffer_address) = (&entry.signature().arguments, (&raw mut buffer).expose_provenance() as u64);
        let argument = |thread: &Thread, index: usize| match index.checked_sub(1).map(|index| arguments[index]) {
            None => target.get(thread).address() as u64,
            Some(Some(Role::Argument(place))) => {
                // SAFETY: the caller's contract.
                let bits = unsafe { call.argument(place) };
                Value::primitive(kinds[index], bits).to_bits(thread)
            }
            Some(_) => buffer_address,
        };
        // SAFETY: the form takes its handle, and then these primitives.
        let result = with_exception_aside(thread, |thread| unsafe { thread.call_with_bits(&entry, argument) })?;
        match results {
            [Some((register, _)), None] => call.set_result(register, result),
            _ => results
                .into_iter()
                .flatten()
                .for_each(|(register, offset)| call.set_result(register, buffer[offset / 8])),
        }
        Ok(())
    }
}
