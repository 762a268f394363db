//! What agents ask about classes.

use super::calls::{Call, give, give_list, give_text, items, offer_text};
use super::members::MethodId;
use super::status::{Outcome, Status, require};
use super::transformation::revise;
use longship_classfile::{ClassFile, Name};
use longship_jdk::jni::boundary::{Items, Out, Ref};
use longship_jdk::natives::reflection::mirror;
use longship_vm::lang::known::CLASS;
use longship_vm::{Class, Field, Loader, Thread, vm};
use std::ffi::c_char;

pub(super) fn class_of(thread: &Thread, mirror: Ref) -> Outcome<&Class> {
    mirror.object(thread).filter(|&object| CLASS.has_instance(object)).map(Class::of_mirror).ok_or(Status::InvalidClass)
}

fn prepared(thread: &Thread, mirror: Ref) -> Outcome<&Class> {
    let class = class_of(thread, mirror)?;
    require(class.file().is_none() || class.is_prepared(), Status::ClassNotPrepared).map(|()| class)
}

fn file_of(thread: &Thread, mirror: Ref) -> Outcome<&ClassFile<'_>> {
    class_of(thread, mirror)?.latest_file().ok_or(Status::AbsentInformation)
}

fn descriptor(class: &Class) -> Vec<u8> {
    match (class.primitive_kind(), class.component()) {
        (Some(kind), _) => vec![kind.descriptor_byte()],
        (_, Some(component)) => [b"[", &descriptor(component)[..]].concat(),
        _ => {
            let mut name = class.name().0.to_vec();
            name.iter().rposition(|&it| it == b'+' && class.is_hidden()).inspect(|&suffix| name[suffix] = b'.');
            [b"L", &name[..], b";"].concat()
        }
    }
}

pub(super) fn signature(
    thread: &mut Thread,
    _: &Call,
    class: Ref,
    plain: Out<*mut c_char>,
    generic: Out<*mut c_char>,
) -> Outcome {
    let class = class_of(thread, class)?;
    offer_text(plain, Some(&descriptor(class)))?;
    offer_text(generic, class.latest_file().and_then(|file| file.signature).map(|it| it.0))
}

pub(super) fn status(thread: &mut Thread, _: &Call, class: Ref, result: Out<i32>) -> Outcome {
    const VERIFIED_AND_PREPARED: i32 = 3;
    const INITIALIZED: i32 = 4;
    const ERROR: i32 = 8;
    const ARRAY: i32 = 16;
    const PRIMITIVE: i32 = 32;
    let bits = match class_of(thread, class)? {
        class if class.primitive_kind().is_some() => PRIMITIVE,
        class if class.component().is_some() => ARRAY,
        class if class.is_initialized() => VERIFIED_AND_PREPARED | INITIALIZED,
        class if class.has_failed_to_initialize() => VERIFIED_AND_PREPARED | ERROR,
        class if class.is_prepared() => VERIFIED_AND_PREPARED,
        _ => 0,
    };
    give(result, bits)
}

pub(super) fn source_file(thread: &mut Thread, _: &Call, class: Ref, result: Out<*mut c_char>) -> Outcome {
    give_text(result, file_of(thread, class)?.source_file.ok_or(Status::AbsentInformation)?.0)
}

pub(super) fn debug_extension(thread: &mut Thread, _: &Call, class: Ref, result: Out<*mut c_char>) -> Outcome {
    give_text(result, file_of(thread, class)?.source_debug_extension.ok_or(Status::AbsentInformation)?)
}

pub(super) fn modifiers(thread: &mut Thread, _: &Call, class: Ref, result: Out<i32>) -> Outcome {
    let class = class_of(thread, class)?;
    give(result, (mirror::modifiers(class) | class.access() & longship_classfile::AccessFlags::SUPER).bits().into())
}

pub(super) fn methods(
    thread: &mut Thread,
    _: &Call,
    class: Ref,
    count: Out<i32>,
    result: Out<*mut MethodId>,
) -> Outcome {
    let ids: Vec<_> = prepared(thread, class)?.methods().iter().map(|method| MethodId::of(method.latest())).collect();
    give_list(&ids, count, result)
}

pub(super) fn fields(
    thread: &mut Thread,
    _: &Call,
    class: Ref,
    count: Out<i32>,
    result: Out<*mut *const Field>,
) -> Outcome {
    give_list(&prepared(thread, class)?.declared_fields().map(std::ptr::from_ref).collect::<Vec<_>>(), count, result)
}

fn give_classes(thread: &Thread, call: &Call, classes: &[&Class], count: Out<i32>, result: Out<*mut Ref>) -> Outcome {
    call.give_objects(thread, &classes.iter().map(|class| class.mirror(thread)).collect::<Vec<_>>(), count, result)
}

pub(super) fn interfaces(
    thread: &mut Thread,
    call: &Call,
    class: Ref,
    count: Out<i32>,
    result: Out<*mut Ref>,
) -> Outcome {
    let class = prepared(thread, class)?;
    give_classes(thread, call, if class.file().is_some() { class.interfaces() } else { &[] }, count, result)
}

pub(super) fn is_interface(thread: &mut Thread, _: &Call, class: Ref, result: Out<bool>) -> Outcome {
    give(result, class_of(thread, class)?.is_interface())
}

pub(super) fn is_array(thread: &mut Thread, _: &Call, class: Ref, result: Out<bool>) -> Outcome {
    give(result, class_of(thread, class)?.component().is_some())
}

pub(super) fn is_modifiable(thread: &mut Thread, _: &Call, class: Ref, result: Out<bool>) -> Outcome {
    give(result, class_of(thread, class)?.is_modifiable())
}

pub(super) fn loader(thread: &mut Thread, call: &Call, class: Ref, result: Out<Ref>) -> Outcome {
    call.give_object(thread, result, class_of(thread, class)?.loader().object(thread))
}

pub(super) fn version(thread: &mut Thread, _: &Call, class: Ref, minor: Out<i32>, major: Out<i32>) -> Outcome {
    let version = file_of(thread, class)?.version;
    give(minor, version.minor.into()).and(give(major, version.major.into()))
}

pub(super) fn constant_pool(
    thread: &mut Thread,
    _: &Call,
    class: Ref,
    count: Out<i32>,
    size: Out<i32>,
    result: Out<*mut u8>,
) -> Outcome {
    let file = file_of(thread, class)?;
    give(count, file.pool.len() as i32).and_then(|()| give_list(file.pool_bytes(), size, result))
}

pub(super) fn loaded(thread: &mut Thread, call: &Call, count: Out<i32>, result: Out<*mut Ref>) -> Outcome {
    let mut classes = vm().classes.all(thread);
    classes.retain(|class| class.primitive_kind().is_none());
    give_classes(thread, call, &classes, count, result)
}

pub(super) fn of_loader(
    thread: &mut Thread,
    call: &Call,
    loader: Ref,
    count: Out<i32>,
    result: Out<*mut Ref>,
) -> Outcome {
    let (loader, mut classes) = (Loader::of(loader.object(thread)), vm().classes.all(thread));
    classes.retain(|&class| loader.find_loaded(Name(class.name().0)) == Some(class));
    give_classes(thread, call, &classes, count, result)
}

/// A `jvmtiClassDefinition`.
#[repr(C)]
pub(super) struct NewDefinition {
    class: Ref,
    length: i32,
    bytes: Items<u8>,
}

pub(super) fn redefine(thread: &mut Thread, _: &Call, count: i32, definitions: Items<NewDefinition>) -> Outcome {
    // SAFETY: JVMTI obliges the caller to pass that many definitions, and that many bytes in each.
    let requests = unsafe {
        let read =
            |it: &NewDefinition| Ok((class_of(thread, it.class)?.keep(), Some(items(&it.bytes, it.length)?.to_vec())));
        items(&definitions, count)?.iter().map(read).collect::<Outcome<_>>()?
    };
    revise(thread, requests)
}

pub(super) fn retransform(thread: &mut Thread, _: &Call, count: i32, classes: Items<Ref>) -> Outcome {
    // SAFETY: JVMTI obliges the caller to pass that many.
    let classes = unsafe { items(&classes, count) }?;
    let requests = classes.iter().map(|&class| Ok((class_of(thread, class)?.keep(), None))).collect::<Outcome<_>>()?;
    revise(thread, requests)
}
