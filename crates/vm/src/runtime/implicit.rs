//! The exceptions that instructions throw by themselves, worded as HotSpot words them.

use super::calls::Words;
use super::stub::Stub;
use crate::code::CodeKind;
use crate::lang::names;
use crate::values::NULL_REFUSAL;
use crate::{Class, Handle, Result, Root, Thread, Thrown, vm};
use longship_compiler::interface::ImplicitException;
use std::sync::OnceLock;

fn cast_message(thread: &Thread, from: &'static Class, to: &'static Class) -> String {
    format!("class {from} cannot be cast to class {to} ({})", from.describe_origins(thread, to))
}

fn create(thread: &mut Thread, exception: ImplicitException, details: Words) -> Result<Handle> {
    let (class, message) = match exception {
        ImplicitException::NullPointer => (names::NULL_POINTER, None),
        ImplicitException::IndexOutOfBounds => {
            let message = format!("Index {} out of bounds for length {}", details.int(0), details.int(1));
            (names::ARRAY_INDEX_OUT_OF_BOUNDS, Some(message))
        }
        ImplicitException::DivisionByZero => (names::ARITHMETIC, Some("/ by zero".into())),
        ImplicitException::ClassCast => {
            (names::CLASS_CAST, Some(cast_message(thread, details.class(0), details.class(1))))
        }
        ImplicitException::ArrayStore => (names::ARRAY_STORE, Some(details.class(0).to_string())),
        ImplicitException::Identity => (names::IDENTITY, Some(details.class(0).refusal_to_lock())),
        ImplicitException::NullRestricted => (names::NULL_POINTER, Some(NULL_REFUSAL.into())),
        ImplicitException::IllegalMonitorState => {
            (names::ILLEGAL_MONITOR_STATE, Some("current thread is not owner".into()))
        }
    };
    thread.new_exception(class, message.as_deref(), None)
}

/// For optimized code, at an instruction that has failed before.
pub(super) fn create_hot(thread: &mut Thread, exception: ImplicitException, details: Words) -> Result<Handle> {
    static SHARED: [OnceLock<Root>; 5] = [const { OnceLock::new() }; 5];
    let (shared, class) = match exception {
        _ if !vm().flags.omit_stack_trace_in_fast_throw => return create(thread, exception, details),
        ImplicitException::NullPointer => (&SHARED[0], names::NULL_POINTER),
        ImplicitException::IndexOutOfBounds => (&SHARED[1], names::ARRAY_INDEX_OUT_OF_BOUNDS),
        ImplicitException::DivisionByZero => (&SHARED[2], names::ARITHMETIC),
        ImplicitException::ClassCast => (&SHARED[3], names::CLASS_CAST),
        ImplicitException::ArrayStore => (&SHARED[4], names::ARRAY_STORE),
        _ => return create(thread, exception, details),
    };
    if let Some(shared) = shared.get() {
        return Ok(shared.handle(thread));
    }
    // A `Throwable` that no constructor has run on takes no trace, no cause and no suppressed exception.
    let class = vm().classes.boot_loader().load(thread, class.into())?;
    let made = class.initialize(thread).and_then(|()| thread.new_instance(class))?;
    Ok(shared.get_or_init(|| Root::new(made.get(thread))).handle(thread))
}

/// Throws, and tells the optimizing compiler not to rule out this exception where tier 0 has met it.
pub(super) fn throw(thread: &mut Thread, stub: Stub, exception: ImplicitException, details: Words) -> Thrown {
    if let Some(frame) = stub.try_caller(thread)
        && let CodeKind::Baseline(code) = &frame.code.kind
    {
        code.version.profile.record_trap(code.site(frame.offset()).position, exception.into());
    }
    create(thread, exception, details).map_or_else(|thrown| thrown, |made| thread.throw(made))
}
