//! C functions that call a method handle.

use super::{result_registers, roles};
use crate::{boot, invoke, threads};
use longship_classfile::Kind;
use longship_vm::{
    CPlace, ClassKey, FieldKey, FunctionFactory, Handle, IncomingCall, Reference, Result, Role, Root, Thread, Value,
    console, fatal,
};
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};
use std::collections::BTreeMap;
use std::sync::Arc;

static REGISTERS: ClassKey = ClassKey::new("jdk/internal/foreign/abi/UpcallLinker$CallRegs");
static ARGUMENTS: FieldKey<Reference> = FieldKey::new(&REGISTERS, "argRegs");
static RESULTS: FieldKey<Reference> = FieldKey::new(&REGISTERS, "retRegs");

static FUNCTIONS: Mutex<Functions> = Mutex::new(Functions { factory: None, upcalls: BTreeMap::new() });

struct Functions {
    factory: Option<FunctionFactory>,
    /// By the address of the function.
    upcalls: BTreeMap<usize, Arc<Upcall>>,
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
    let upcall = Arc::new(Upcall {
        target: Root::new(target.get(thread)),
        arguments: roles(arguments).collect(),
        results: result_registers(results),
    });
    let Functions { factory, upcalls } = &mut *FUNCTIONS.lock();
    *factory = factory.take().or_else(|| FunctionFactory::new(serve));
    let function = factory.as_ref().and_then(|factory| factory.make(thread, Arc::as_ptr(&upcall).expose_provenance()));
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
    // SAFETY: `FUNCTIONS` has a count, which the target may drop by closing the function's arena.
    let upcall = unsafe {
        Arc::increment_strong_count(upcall);
        Arc::from_raw(upcall)
    };
    if !Thread::is_attached() && !threads::attach_until_exit() {
        fatal(format_args!("cannot attach a native thread for an upcall"));
    }
    let run = |thread: &mut Thread| {
        // SAFETY: the caller's contract.
        if let Err(thrown) = thread.scope(|thread| unsafe { upcall.run(thread, call) }) {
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
    /// The call must have the arguments that the function was made for.
    unsafe fn run(&self, thread: &mut Thread, call: &mut IncomingCall) -> Result<()> {
        let target = self.target.handle(thread);
        let method = invoke::target_of(target.get(thread)).expect("a method handle has code").method.keep();
        // Room for two registers of the widest kind.
        let mut buffer = [0_u64; 4];
        let mut values: SmallVec<[Value; 12]> = smallvec![target.into()];
        values.extend(self.arguments.iter().zip(method.argument_kinds().skip(1)).map(
            |(&storage, kind)| match storage {
                // SAFETY: the caller's contract.
                Some(Role::Argument(place)) => Value::primitive(kind, unsafe { call.argument(place) }),
                _ => Value::primitive(Kind::Long, (&raw mut buffer).expose_provenance() as u64),
            },
        ));
        let result = crate::jni::boundary::with_exception_aside(thread, |thread| thread.call(&method, &values))?;
        match *self.results {
            [(register, _)] => call.set_result(register, result.to_bits(thread)),
            _ => self.results.iter().for_each(|&(register, offset)| call.set_result(register, buffer[offset / 8])),
        }
        Ok(())
    }
}
