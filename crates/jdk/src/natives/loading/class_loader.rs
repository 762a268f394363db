//! Finding and defining classes on behalf of Java code.

use crate::jni::direct_buffer_range;
use crate::natives::builtin::{NOTHING, builtin};
use crate::natives::tools;
use longship_classfile::{FieldType, Name};
use longship_flags::AssertionRule;
use longship_vm::Kept;
use longship_vm::lang::known::STRING;
use longship_vm::lang::{names, string};
use longship_vm::{
    Class, ClassKey, Definition, FieldKey, Handle, Loader, NativeMethod, Obj, Reference, Result, Thread, vm,
};

/// The flags of `ClassLoader.defineClass0`.
const NESTMATE_CLASS: i32 = 1;
const HIDDEN_CLASS: i32 = 2;
const STRONG_LOADER_LINK: i32 = 4;

pub(crate) static CLASS_LOADER: ClassKey = ClassKey::new("java/lang/ClassLoader");

static DIRECTIVES: ClassKey = ClassKey::new("java/lang/AssertionStatusDirectives");
static CLASSES: FieldKey<Reference> = FieldKey::new(&DIRECTIVES, "classes");
static CLASS_ENABLED: FieldKey<Reference> = FieldKey::new(&DIRECTIVES, "classEnabled");
static PACKAGES: FieldKey<Reference> = FieldKey::new(&DIRECTIVES, "packages");
static PACKAGE_ENABLED: FieldKey<Reference> = FieldKey::new(&DIRECTIVES, "packageEnabled");
static ENABLED_BY_DEFAULT: FieldKey<bool> = FieldKey::new(&DIRECTIVES, "deflt");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Class", "forName0") => builtin(for_name),
        ("java/lang/ClassLoader", "registerNatives") => NOTHING,
        ("java/lang/ClassLoader", "defineClass0") => builtin(define_for_lookup),
        ("java/lang/ClassLoader", "defineClass1") => builtin(define_from_array),
        ("java/lang/ClassLoader", "defineClass2") => builtin(define_from_buffer),
        ("java/lang/ClassLoader", "findBootstrapClass") => builtin(find_boot_class),
        ("java/lang/ClassLoader", "findLoadedClass0") => builtin(find_loaded_class),
        ("java/lang/ClassLoader", "retrieveDirectives") => builtin(assertion_directives),
        ("jdk/internal/misc/Unsafe", "defineClass0") => builtin(define_for_unsafe),
        _ => return None,
    })
}

/// A `String` with a class or package name, as a class file spells it.
pub(crate) fn internal_name(name: Obj<'_>) -> Vec<u8> {
    let mut name = string::to_modified_utf8(name);
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

/// Whether a class or an array class could have this name.
pub(crate) fn is_loadable_name(name: Name<'_>) -> bool {
    let is_spelled_well =
        || if name.0.starts_with(b"[") { FieldType::parse(name).is_some() } else { name.is_class_name() };
    name.0.len() <= usize::from(u16::MAX) && name.is_well_formed(false) && is_spelled_well()
}

fn loader_of(thread: &Thread, loader: Option<Handle>) -> Kept<Loader> {
    Loader::of(loader.map(|loader| loader.get(thread))).keep()
}

fn for_name(
    thread: &mut Thread,
    name: Handle,
    initialize: bool,
    loader: Option<Handle>,
    _caller: Option<Handle>,
) -> Result<Kept<Class>> {
    let (given, internal) = (string::to_text(name.get(thread)), internal_name(name.get(thread)));
    if given.contains('/') || !is_loadable_name(Name(&internal)) {
        return Err(thread.throw_new(names::CLASS_NOT_FOUND, given));
    }
    let Some(class) = loader_of(thread, loader).try_load(thread, Name(&internal))?.map(Class::keep) else {
        return Err(thread.throw_new(names::CLASS_NOT_FOUND, Name(&internal)));
    };
    if initialize {
        class.initialize(thread)?;
    }
    Ok(class)
}

fn loadable_name(thread: &Thread, name: Option<Handle>) -> Option<Vec<u8>> {
    name.map(|name| internal_name(name.get(thread))).filter(|name| is_loadable_name(Name(name)))
}

fn find_boot_class(thread: &mut Thread, name: Option<Handle>) -> Result<Option<Kept<Class>>> {
    loadable_name(thread, name)
        .map_or(Ok(None), |name| vm().classes.boot_loader().try_load(thread, Name(&name)))
        .map(|class| class.map(Class::keep))
}

fn find_loaded_class(thread: &mut Thread, this: Handle, name: Option<Handle>) -> Result<Option<Kept<Class>>> {
    Ok(loadable_name(thread, name)
        .and_then(|name| loader_of(thread, Some(this)).find_loaded(Name(&name)).map(Class::keep)))
}

/// The start and the length of a part of `size` bytes.
fn checked_range(thread: &mut Thread, start: i32, length: i32, size: usize) -> Result<(usize, usize)> {
    if (start | length) < 0 || start as usize + length as usize > size {
        let message =
            format!("Array region {start}..{} out of bounds for length {size}", i64::from(start) + i64::from(length));
        return Err(thread.throw_new(names::ARRAY_INDEX_OUT_OF_BOUNDS, message));
    }
    Ok((start as usize, length as usize))
}

fn bytes_of(thread: &mut Thread, array: Handle, start: i32, length: i32) -> Result<Vec<u8>> {
    let size = array.get(thread).length();
    let (start, length) = checked_range(thread, start, length, size)?;
    Ok(array.get(thread).bytes(start, length))
}

fn source_for_log(thread: &Thread, source: Option<Handle>) -> Option<String> {
    source.filter(|_| longship_vm::events::Topics::CLASS_LOADS.are_wanted()).map(|it| string::to_text(it.get(thread)))
}

fn define(
    thread: &mut Thread,
    loader: Option<Handle>,
    name: Option<Handle>,
    bytes: Vec<u8>,
    definition: &Definition,
) -> Result<Kept<Class>> {
    let name = name.map(|name| internal_name(name.get(thread)));
    let (loader, name) = (loader_of(thread, loader), name.as_deref().map(Name));
    let bytes = tools::with_hooks(thread, &loader, name, bytes)?;
    loader.define(thread, name, bytes.into(), definition)
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_from_array(
    thread: &mut Thread,
    loader: Option<Handle>,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    protection_domain: Option<Handle>,
    source: Option<Handle>,
) -> Result<Kept<Class>> {
    let bytes = bytes_of(thread, array, start, length)?;
    let source = source_for_log(thread, source);
    define(
        thread,
        loader,
        name,
        bytes,
        &Definition { protection_domain, source: source.as_deref(), ..Definition::default() },
    )
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_for_unsafe(
    thread: &mut Thread,
    _unsafe: Handle,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    loader: Option<Handle>,
    protection_domain: Option<Handle>,
) -> Result<Kept<Class>> {
    define_from_array(thread, loader, name, array, start, length, protection_domain, None)
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_from_buffer(
    thread: &mut Thread,
    loader: Option<Handle>,
    name: Option<Handle>,
    buffer: Handle,
    start: i32,
    length: i32,
    protection_domain: Option<Handle>,
    source: Option<Handle>,
) -> Result<Kept<Class>> {
    let Some(memory) = direct_buffer_range(buffer.get(thread)).filter(|memory| memory.start != 0) else {
        return Err(thread.throw_plain(names::NULL_POINTER));
    };
    let (start, length) = checked_range(thread, start, length, memory.len())?;
    // SAFETY: the range is inside the memory of a direct buffer, which its handle keeps alive during the copy.
    let bytes = unsafe { std::slice::from_raw_parts((memory.start + start) as *const u8, length) }.to_vec();
    let source = source_for_log(thread, source);
    define(
        thread,
        loader,
        name,
        bytes,
        &Definition { protection_domain, source: source.as_deref(), ..Definition::default() },
    )
}

#[expect(clippy::too_many_arguments, reason = "the Java method has them")]
fn define_for_lookup(
    thread: &mut Thread,
    loader: Option<Handle>,
    lookup: &Class,
    name: Option<Handle>,
    array: Handle,
    start: i32,
    length: i32,
    protection_domain: Option<Handle>,
    initialize: bool,
    flags: i32,
    class_data: Option<Handle>,
) -> Result<Kept<Class>> {
    let bytes = bytes_of(thread, array, start, length)?;
    let is_hidden = flags & HIDDEN_CLASS != 0;
    let nest_host = (is_hidden && flags & NESTMATE_CLASS != 0).then(|| lookup.nest_host(thread)).transpose()?;
    let is_weak = is_hidden && flags & STRONG_LOADER_LINK == 0;
    let definition =
        Definition { is_hidden, is_weak, nest_host, protection_domain, class_data, ..Definition::default() };
    let class = define(thread, loader, name, bytes, &definition)?;
    if initialize { class.initialize(thread) } else { class.link(thread) }.map(|()| class)
}

fn assertion_directives(thread: &mut Thread) -> Result<Handle> {
    let (assertions, directives) = (&vm().flags.assertions, DIRECTIVES.allocate(thread)?);
    ENABLED_BY_DEFAULT.set(directives.get(thread), assertions.user_default);
    for (rules, names_field, enabled_field) in
        [(&assertions.classes, &CLASSES, &CLASS_ENABLED), (&assertions.packages, &PACKAGES, &PACKAGE_ENABLED)]
    {
        let name_of = |thread: &mut Thread, rule: &AssertionRule| thread.new_string(&rule.name).map(Some);
        let names = thread.new_reference_array(STRING.loaded(), rules, name_of)?;
        let enabled = thread.new_array_from(&rules.iter().map(|rule| rule.enabled).collect::<Vec<_>>())?;
        names_field.set(directives.get(thread), names.get(thread));
        enabled_field.set(directives.get(thread), enabled.get(thread));
    }
    Ok(directives)
}
