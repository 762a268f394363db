//! What `Class` asks about a class's name, supertypes and attributes.

use crate::natives::builtin::{NOTHING, builtin};
use crate::natives::reflection::members::{class_array, optional_bytes, optional_string};
use longship_classfile::{AccessFlags, Version};
use longship_vm::Kept;
use longship_vm::lang::{names, string};
use longship_vm::{Class, Handle, NativeMethod, Result, Thread, vm};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Class", "getClassAccessFlagsRaw0") | ("jdk/internal/reflect/Reflection", "getClassAccessFlags") => {
            builtin(|_: &mut Thread, class: &Class| Ok(i32::from(class.access().bits())))
        }
        ("java/lang/Class", _) => match name {
            "registerNatives" => NOTHING,
            "isInstance" => builtin(is_instance),
            "isAssignableFrom" => builtin(is_assignable_from),
            "isHidden" => builtin(|_: &mut Thread, class: &Class| Ok(class.is_hidden())),
            "isRecord0" => builtin(|_: &mut Thread, class: &Class| Ok(is_record(class))),
            "initClassName" => builtin(crate::natives::reflection::mirror::name),
            "getSuperclass" => builtin(superclass),
            "getInterfaces0" => builtin(|thread: &mut Thread, class: &Class| class_array(thread, class.interfaces())),
            "getPrimitiveClass" => builtin(primitive_class),
            "getGenericSignature0" => builtin(generic_signature),
            "getRawAnnotations" => builtin(annotations),
            "getRawTypeAnnotations" => builtin(type_annotations),
            "getClassFileVersion0" => builtin(version),
            "desiredAssertionStatus0" => builtin(wants_assertions),
            _ => return None,
        },
        _ => return None,
    })
}

fn is_instance(thread: &mut Thread, class: &Class, object: Option<Handle>) -> Result<bool> {
    Ok(class.primitive_kind().is_none() && object.is_some_and(|object| object.get(thread).is_instance_of(class)))
}

pub(crate) fn is_assignable_from(_: &mut Thread, class: &Class, other: &Class) -> Result<bool> {
    Ok(class == other
        || class.primitive_kind().is_none() && other.primitive_kind().is_none() && other.is_subtype_of(class))
}

pub(crate) fn is_record(class: &Class) -> bool {
    class.access().contains(AccessFlags::FINAL)
        && class.superclass().is_some_and(|superclass| superclass.name() == "java/lang/Record")
        && class.file().is_some_and(|file| file.record_components.is_some())
}

fn superclass(_: &mut Thread, class: &Class) -> Result<Option<Kept<Class>>> {
    Ok(class.superclass().filter(|_| !class.is_interface()).map(Class::keep))
}

fn primitive_class(thread: &mut Thread, name: Handle) -> Result<Kept<Class>> {
    let name = string::to_text(name.get(thread));
    let class = vm().classes.primitives().find(|class| class.name() == name.as_str());
    class.map(Class::keep).ok_or_else(|| thread.throw_new(names::CLASS_NOT_FOUND, name))
}

fn generic_signature(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    optional_string(thread, class.latest_file().and_then(|file| file.signature))
}

fn annotations(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    optional_bytes(thread, class.latest_file().and_then(|file| file.annotations))
}

fn type_annotations(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    optional_bytes(thread, class.latest_file().and_then(|file| file.type_annotations))
}

fn version(_: &mut Thread, class: &Class) -> Result<i32> {
    let version = class.latest_file().map_or(Version { major: Version::LATEST_MAJOR, minor: 0 }, |file| file.version);
    // The library refuses to give access flags for a version that is newer than its own.
    Ok(i32::from(version.minor) << 16 | i32::from(version.major.min(Version::LATEST_MAJOR)))
}

fn wants_assertions(_: &mut Thread, class: &Class) -> Result<bool> {
    Ok(class.file().is_some() && vm().flags.assertions.enabled_for(&class.name().dotted(), class.loader().is_boot()))
}
