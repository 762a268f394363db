//! JVMTI's error codes.

use longship_classfile::ForbiddenChange;
use longship_vm::lang::names;
use longship_vm::{Refusal, Thread, Thrown};

/// A `jvmtiError`.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
#[repr(C)]
pub(super) enum Status {
    Done = 0,
    InvalidClass = 21,
    InvalidClassFormat = 60,
    FailsVerification = 62,
    MethodAdded = 63,
    SchemaChanged = 64,
    HierarchyChanged = 66,
    MethodDeleted = 67,
    UnsupportedVersion = 68,
    NamesDontMatch = 69,
    ClassModifiersChanged = 70,
    MethodModifiersChanged = 71,
    ClassAttributeChanged = 72,
    UnmodifiableClass = 79,
    NotAvailable = 98,
    MustPossessCapability = 99,
    NullPointer = 100,
    IllegalArgument = 103,
    ClassLoaderUnsupported = 106,
    OutOfMemory = 110,
    WrongPhase = 112,
}

pub(super) type Outcome<T = ()> = Result<T, Status>;

impl Status {
    pub fn of(outcome: Outcome) -> Self {
        outcome.err().unwrap_or(Self::Done)
    }

    /// Drops the pending exception, as JVMTI leaves none. It stands for `usual` unless memory has run out.
    pub fn of_exception(thread: &Thread, thrown: Thrown, usual: Self) -> Self {
        let is_out_of_memory = thread.catch(thrown).get(thread).class().name() == names::OUT_OF_MEMORY;
        if is_out_of_memory { Self::OutOfMemory } else { usual }
    }

    pub fn of_refusal(thread: &Thread, refusal: Refusal) -> Self {
        match refusal {
            Refusal::Malformed => Self::InvalidClassFormat,
            Refusal::UnsupportedVersion => Self::UnsupportedVersion,
            Refusal::Threw(thrown) => Self::of_exception(thread, thrown, Self::FailsVerification),
            Refusal::Forbidden(ForbiddenChange::Name) => Self::NamesDontMatch,
            Refusal::Forbidden(ForbiddenChange::Supertypes) => Self::HierarchyChanged,
            Refusal::Forbidden(ForbiddenChange::ClassModifiers) => Self::ClassModifiersChanged,
            Refusal::Forbidden(ForbiddenChange::Attribute) => Self::ClassAttributeChanged,
            Refusal::Forbidden(ForbiddenChange::Fields) => Self::SchemaChanged,
            Refusal::Forbidden(ForbiddenChange::AddedMethod) => Self::MethodAdded,
            Refusal::Forbidden(ForbiddenChange::DeletedMethod) => Self::MethodDeleted,
            Refusal::Forbidden(ForbiddenChange::MethodModifiers) => Self::MethodModifiersChanged,
        }
    }
}
