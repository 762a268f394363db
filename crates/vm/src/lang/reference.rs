//! The fields of `java.lang.ref.Reference` that the collector uses.

use crate::{ClassKey, FieldKey, Reference};

pub(crate) static REFERENCE: ClassKey = ClassKey::new(super::names::REFERENCE);

pub static REFERENT: FieldKey<Reference> = FieldKey::new(&REFERENCE, "referent");
pub(crate) static DISCOVERED: FieldKey<Reference> = FieldKey::new(&REFERENCE, "discovered");
