//! The wrapper classes of the primitive types.

use crate::{Class, ClassKey, Field, Handle, Obj, Result, Thread, Value, vm};
use longship_classfile::Kind;
use longship_compiler::ir::Storage;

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

fn value_field(wrapper: &Class) -> &Field {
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

/// The boxes that `valueOf` of an integral wrapper hands out again, once they exist, and the value of the first.
pub(crate) fn cache<'t>(thread: &'t Thread, wrapper: &Class) -> Option<(Obj<'t>, i32)> {
    let name = wrapper.name().to_string();
    let name = format!("{name}${}Cache", name.strip_prefix("java/lang/")?);
    let holder =
        vm().classes.boot_loader().find_loaded(name.as_str().into()).filter(|holder| holder.is_initialized())?;
    let boxes = holder.declared_field("cache".into())?.read(thread, holder.mirror(thread)).reference()?.get(thread);
    match unbox(thread, boxes.reference_element(0)?)?.1 {
        Value::Int(first) => Some((boxes, first)),
        Value::Long(first) => Some((boxes, first as i32)),
        _ => None,
    }
}

/// The cached box, if there is one, for the bits of a value that is in its type's range.
pub(crate) fn cached<'t>(thread: &'t Thread, wrapper: &Class, storage: Storage, bits: u64) -> Option<Obj<'t>> {
    let ((boxes, first), value) =
        (cache(thread, wrapper)?, if storage == Storage::I64 { bits as i64 } else { (bits as i32).into() });
    let index = usize::try_from(value.checked_sub(first.into())?).ok().filter(|&index| index < boxes.length())?;
    boxes.reference_element(index)
}
