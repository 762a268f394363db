//! The exceptions that instructions throw by themselves, worded as HotSpot words them.

use super::calls::Words;
use super::stub::Stub;
use crate::code::CodeKind;
use crate::lang::names;
use crate::values::NULL_REFUSAL;
use crate::{Class, Handle, Result, Thread, Thrown};
use longship_compiler::interface::ImplicitException;

fn cast_message(thread: &Thread, from: &'static Class, to: &'static Class) -> String {
    format!("class {from} cannot be cast to class {to} ({})", from.describe_origins(thread, to))
}

pub(super) fn create(thread: &mut Thread, exception: ImplicitException, details: Words) -> Result<Handle> {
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

/// Throws, and tells the optimizing compiler not to bet against this exception where tier 0 has met it.
pub(super) fn throw(thread: &mut Thread, stub: Stub, exception: ImplicitException, details: Words) -> Thrown {
    if let Some(frame) = stub.try_caller(thread)
        && let CodeKind::Baseline(code) = &frame.code.kind
    {
        code.version.profile.record_trap(code.site(frame.offset()).position, exception.trap_reason());
    }
    create(thread, exception, details).map_or_else(|thrown| thrown, |made| thread.throw(made))
}
