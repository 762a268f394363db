//! JVMTI's error codes.

use longship_classfile::ForbiddenChange;
use longship_vm::lang::names;
use longship_vm::{FrameError, Refusal, Thread, Thrown};

macro_rules! statuses {
    ($($variant:ident = $number:literal $name:literal,)*) => {
        /// A `jvmtiError`.
        #[derive(Copy, Clone, Debug, PartialEq, Eq)]
        #[repr(C)]
        pub(super) enum Status {
            $($variant = $number,)*
        }

        /// Each with what follows `JVMTI_ERROR_` in its name.
        pub(super) const NAMES: &[(Status, &str)] = &[$((Status::$variant, $name),)*];
    };
}

statuses! {
    Done = 0 "NONE",
    InvalidThread = 10 "INVALID_THREAD",
    InvalidThreadGroup = 11 "INVALID_THREAD_GROUP",
    InvalidPriority = 12 "INVALID_PRIORITY",
    ThreadNotSuspended = 13 "THREAD_NOT_SUSPENDED",
    ThreadSuspended = 14 "THREAD_SUSPENDED",
    ThreadNotAlive = 15 "THREAD_NOT_ALIVE",
    InvalidObject = 20 "INVALID_OBJECT",
    InvalidClass = 21 "INVALID_CLASS",
    ClassNotPrepared = 22 "CLASS_NOT_PREPARED",
    InvalidMethod = 23 "INVALID_METHODID",
    InvalidLocation = 24 "INVALID_LOCATION",
    InvalidField = 25 "INVALID_FIELDID",
    InvalidModule = 26 "INVALID_MODULE",
    NoMoreFrames = 31 "NO_MORE_FRAMES",
    OpaqueFrame = 32 "OPAQUE_FRAME",
    TypeMismatch = 34 "TYPE_MISMATCH",
    InvalidSlot = 35 "INVALID_SLOT",
    Duplicate = 40 "DUPLICATE",
    NotFound = 41 "NOT_FOUND",
    InvalidMonitor = 50 "INVALID_MONITOR",
    NotMonitorOwner = 51 "NOT_MONITOR_OWNER",
    Interrupt = 52 "INTERRUPT",
    InvalidClassFormat = 60 "INVALID_CLASS_FORMAT",
    CircularClassDefinition = 61 "CIRCULAR_CLASS_DEFINITION",
    FailsVerification = 62 "FAILS_VERIFICATION",
    MethodAdded = 63 "UNSUPPORTED_REDEFINITION_METHOD_ADDED",
    SchemaChanged = 64 "UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED",
    InvalidTypestate = 65 "INVALID_TYPESTATE",
    HierarchyChanged = 66 "UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED",
    MethodDeleted = 67 "UNSUPPORTED_REDEFINITION_METHOD_DELETED",
    UnsupportedVersion = 68 "UNSUPPORTED_VERSION",
    NamesDontMatch = 69 "NAMES_DONT_MATCH",
    ClassModifiersChanged = 70 "UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED",
    MethodModifiersChanged = 71 "UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED",
    ClassAttributeChanged = 72 "UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED",
    UnsupportedOperation = 73 "UNSUPPORTED_OPERATION",
    UnmodifiableClass = 79 "UNMODIFIABLE_CLASS",
    UnmodifiableModule = 80 "UNMODIFIABLE_MODULE",
    NotAvailable = 98 "NOT_AVAILABLE",
    MustPossessCapability = 99 "MUST_POSSESS_CAPABILITY",
    NullPointer = 100 "NULL_POINTER",
    AbsentInformation = 101 "ABSENT_INFORMATION",
    InvalidEventType = 102 "INVALID_EVENT_TYPE",
    IllegalArgument = 103 "ILLEGAL_ARGUMENT",
    NativeMethod = 104 "NATIVE_METHOD",
    ClassLoaderUnsupported = 106 "CLASS_LOADER_UNSUPPORTED",
    OutOfMemory = 110 "OUT_OF_MEMORY",
    AccessDenied = 111 "ACCESS_DENIED",
    WrongPhase = 112 "WRONG_PHASE",
    Internal = 113 "INTERNAL",
    UnattachedThread = 115 "UNATTACHED_THREAD",
    InvalidEnvironment = 116 "INVALID_ENVIRONMENT",
}

impl From<FrameError> for Status {
    fn from(error: FrameError) -> Self {
        match error {
            FrameError::NoSuchFrame => Self::NoMoreFrames,
            FrameError::Opaque => Self::OpaqueFrame,
            FrameError::NoSuchVariable => Self::InvalidSlot,
            FrameError::WrongKind => Self::TypeMismatch,
            FrameError::Duplicate => Self::Duplicate,
        }
    }
}

/// Fails with `otherwise` unless the condition holds.
pub(super) fn require(condition: bool, otherwise: Status) -> Outcome {
    if condition { Ok(()) } else { Err(otherwise) }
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
