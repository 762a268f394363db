//! The wrapper classes of the primitive types.

use crate::{Class, ClassKey, Field, Handle, Obj, Result, Thread, Value};
use longship_classfile::Kind;

static WRAPPERS: [(Kind, ClassKey); 8] = [
    (Kind::Boolean, ClassKey::new("java/lang/Boolean")),
    (Kind::Byte, ClassKey::new("java/lang/Byte")),
    (Kind::Char, ClassKey::new("java/lang/Character")),
    (Kind::Short, ClassKey::new("java/lang/Short")),
    (Kind::Int, ClassKey::new("java/lang/Integer")),
    (Kind::Long, ClassKey::new("java/lang/Long")),
    (Kind::Float, ClassKey::new("java/lang/Float")),
    (Kind::Double, ClassKey::new("java/lang/Double")),
];

fn value_field(wrapper: &Class) -> &'static Field {
    wrapper.declared_field("value".into()).expect("a wrapper has a value")
}

/// The kind and the value inside a wrapper; `None` for any other object.
pub fn unbox(thread: &Thread, object: Obj<'_>) -> Option<(Kind, Value)> {
    let (kind, _) = WRAPPERS.iter().find(|(_, wrapper)| wrapper.has_instance(object))?;
    Some((*kind, value_field(object.class()).read(thread, object)))
}

/// A new wrapper for a value of this kind. A reference stays as it is, and `void` gives null.
pub fn to_object(thread: &mut Thread, kind: Kind, value: Value) -> Result<Option<Handle>> {
    let Some((_, wrapper)) = WRAPPERS.iter().find(|(wrapped, _)| *wrapped == kind) else {
        return Ok(if kind == Kind::Void { None } else { value.reference() });
    };
    let object = wrapper.allocate(thread)?;
    value_field(wrapper.loaded()).write(thread, object.get(thread), value);
    Ok(Some(object))
}
