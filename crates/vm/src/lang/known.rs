//! Keys to the classes and members that several parts of the VM use.

use super::names;
use crate::{ClassKey, FieldKey, MethodKey, Reference};
use longship_abi::ImplicitException;

pub static OBJECT: ClassKey = ClassKey::new(names::OBJECT);
pub static CLASS: ClassKey = ClassKey::new(names::CLASS);
pub static STRING: ClassKey = ClassKey::new(names::STRING);
pub static THREAD: ClassKey = ClassKey::new(names::THREAD);
pub static THROWABLE: ClassKey = ClassKey::new(names::THROWABLE);
pub static CLONEABLE: ClassKey = ClassKey::new(names::CLONEABLE);
pub static SERIALIZABLE: ClassKey = ClassKey::new(names::SERIALIZABLE);

pub static CAUSE: FieldKey<Reference> = FieldKey::new(&THROWABLE, "cause");
pub static DETAIL_MESSAGE: FieldKey<Reference> = FieldKey::new(&THROWABLE, "detailMessage");

static EXCEPTION_IN_INITIALIZER: ClassKey = ClassKey::new(names::EXCEPTION_IN_INITIALIZER);
pub(crate) static EXCEPTION_IN_INITIALIZER_WITH_CAUSE: MethodKey =
    MethodKey::new(&EXCEPTION_IN_INITIALIZER, "<init>", "(Ljava/lang/Throwable;)V");

/// The class of an exception that an instruction throws by itself.
pub(crate) fn class_of(exception: ImplicitException) -> &'static ClassKey {
    macro_rules! key {
        ($name:ident) => {{
            static KEY: ClassKey = ClassKey::new(names::$name);
            &KEY
        }};
    }
    match exception {
        ImplicitException::NullPointer | ImplicitException::NullRestricted => key!(NULL_POINTER),
        ImplicitException::IndexOutOfBounds => key!(ARRAY_INDEX_OUT_OF_BOUNDS),
        ImplicitException::DivisionByZero => key!(ARITHMETIC),
        ImplicitException::ClassCast => key!(CLASS_CAST),
        ImplicitException::ArrayStore => key!(ARRAY_STORE),
        ImplicitException::Identity => key!(IDENTITY),
        ImplicitException::IllegalMonitorState => key!(ILLEGAL_MONITOR_STATE),
    }
}
