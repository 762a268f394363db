//! The fields of `java.lang.ref.Reference` that the collector uses.

use crate::{ClassKey, FieldKey, Reference};

pub(crate) static REFERENCE: ClassKey = ClassKey::new(super::names::REFERENCE);

pub static REFERENT: FieldKey<Reference> = FieldKey::new(&REFERENCE, "referent");
pub(crate) static DISCOVERED: FieldKey<Reference> = FieldKey::new(&REFERENCE, "discovered");
pub(crate) static NEXT: FieldKey<Reference> = FieldKey::new(&REFERENCE, "next");

pub(crate) static SOFT_REFERENCE: ClassKey = ClassKey::new("java/lang/ref/SoftReference");
/// In milliseconds. It advances at each collection, and a soft reference notes it when it is used.
pub(crate) static SOFT_CLOCK: FieldKey<i64> = FieldKey::new(&SOFT_REFERENCE, "clock");
pub(crate) static SOFT_TIMESTAMP: FieldKey<i64> = FieldKey::new(&SOFT_REFERENCE, "timestamp");
