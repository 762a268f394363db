//! What the library asks about value classes and strict fields.

use super::builtin::builtin;
use crate::natives::reflection::members::field_of;
use longship_vm::{ArrayLayout, Class, Field, Handle, NativeMethod, Result, Thread};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    if class != "jdk/internal/misc/ValueObjects" {
        return None;
    }
    macro_rules! of_array {
        ($question:path) => {
            builtin(|thread: &mut Thread, array: Handle| Ok($question(array.get(thread).class())))
        };
    }
    macro_rules! of_field {
        ($question:path) => {
            builtin(|thread: &mut Thread, field: Handle| Ok($question(field_of(field.get(thread)))))
        };
    }
    macro_rules! factory {
        ($layout:ident) => {
            builtin(|thread: &mut Thread, component: &Class, length: i32, initial: Option<Handle>| {
                let class = component.array_class_with(thread, ArrayLayout::$layout)?;
                new_filled_array(thread, class, length, initial)
            })
        };
    }
    Some(match name {
        "isValue" => builtin(|_: &mut Thread, class: &Class| Ok(class.is_value())),
        "hasReferenceFields" => builtin(|_: &mut Thread, class: &Class| Ok(class.has_reference_fields())),
        "declaresStrictInstanceField" => builtin(|_: &mut Thread, class: &Class| {
            Ok(class.fields().iter().any(|field| field.is_strict() && !field.is_static()))
        }),
        "isStrictInit" => of_field!(Field::is_strict),
        "isFlat" => of_field!(Field::is_flat),
        "isNullRestricted" => of_field!(Field::is_null_restricted),
        "isFlatArray" => of_array!(Class::is_flat_array),
        "isNullRestrictedArray" => of_array!(Class::is_null_restricted_array),
        "isTearingArray" => of_array!(Class::is_tearing_array),
        "newNullRestrictedAtomicArray" => factory!(NullRestrictedAtomic),
        "newNullRestrictedNonAtomicArray" => factory!(NullRestrictedNonAtomic),
        "newReferenceArray" => factory!(References),
        "newArrayLike" => builtin(|thread: &mut Thread, model: Handle, length: i32| {
            let class = model.get(thread).class().keep();
            thread.new_array(&class, length)
        }),
        _ => return None,
    })
}

/// The library has checked that `initial` fits.
fn new_filled_array(thread: &mut Thread, class: &Class, length: i32, initial: Option<Handle>) -> Result<Handle> {
    let array = thread.new_array(class, length)?;
    if initial.is_some() {
        (0..length as usize).try_for_each(|index| thread.store_element(array, index, initial))?;
    }
    Ok(array)
}
