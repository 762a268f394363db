//! The exceptions that instructions throw by themselves, worded as HotSpot words them.

use super::calls::Words;
use super::stub::Stub;
use crate::code::CodeKind;
use crate::lang::known;
use crate::values::NULL_REFUSAL;
use crate::{Class, Handle, Result, Root, Thread, Thrown, vm};
use longship_compiler::interface::ImplicitException;
use std::sync::OnceLock;

fn cast_message(thread: &Thread, from: &'static Class, to: &'static Class) -> String {
    format!("class {from} cannot be cast to class {to} ({})", from.describe_origins(thread, to))
}

fn create(thread: &mut Thread, exception: ImplicitException, details: Words) -> Result<Handle> {
    let message = match exception {
        ImplicitException::NullPointer => None,
        ImplicitException::IndexOutOfBounds => {
            Some(format!("Index {} out of bounds for length {}", details.int(0), details.int(1)))
        }
        ImplicitException::DivisionByZero => Some("/ by zero".into()),
        ImplicitException::ClassCast => Some(cast_message(thread, details.class(0), details.class(1))),
        ImplicitException::ArrayStore => Some(details.class(0).to_string()),
        ImplicitException::Identity => Some(details.class(0).refusal_to_lock()),
        ImplicitException::NullRestricted => Some(NULL_REFUSAL.into()),
        ImplicitException::IllegalMonitorState => Some("current thread is not owner".into()),
    };
    thread.new_exception(known::class_of(exception).name(), message.as_deref(), None)
}

/// For optimized code, at an instruction that has failed before.
pub(super) fn create_hot(thread: &mut Thread, exception: ImplicitException, details: Words) -> Result<Handle> {
    use ImplicitException::{Identity, IllegalMonitorState, NullRestricted};
    static SHARED: [OnceLock<Root>; ImplicitException::ALL.len()] = [const { OnceLock::new() }; _];
    if !vm().flags.omit_stack_trace_in_fast_throw
        || matches!(exception, Identity | IllegalMonitorState | NullRestricted)
    {
        return create(thread, exception, details);
    }
    let shared = &SHARED[exception as usize];
    if let Some(shared) = shared.get() {
        return Ok(shared.handle(thread));
    }
    // A `Throwable` that no constructor has run on takes no trace, no cause and no suppressed exception.
    let made = known::class_of(exception).allocate(thread)?;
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
