//! What the library asks about value classes and strict fields.

use super::builtin::builtin;
use super::reflection::field_of;
use longship_vm::{Class, Handle, NativeMethod, Thread};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    if class != "jdk/internal/misc/ValueObjects" {
        return None;
    }
    Some(match name {
        "isValue" => builtin(|_: &mut Thread, class: &'static Class| Ok(class.is_value())),
        "isFlatArrayClass" => builtin(|_: &mut Thread, class: &'static Class| Ok(class.is_flat_array())),
        "isStrictInit" => builtin(|thread: &mut Thread, field: Handle| Ok(field_of(field.get(thread)).is_strict())),
        "hasStrictInstanceField" => builtin(|_: &mut Thread, class: &'static Class| {
            Ok(class.fields().iter().any(|field| field.is_strict() && !field.is_static()))
        }),
        _ => return None,
    })
}
