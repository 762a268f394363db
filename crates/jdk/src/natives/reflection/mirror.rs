//! The fields of a `Class` object that the VM fills in.

use longship_classfile::{AccessFlags, InnerClass};
use longship_vm::lang::known::CLASS;
use longship_vm::{Class, Definition, FieldKey, Handle, Obj, Reference, Result, Thread, vm};

static MODIFIERS: FieldKey<u16> = FieldKey::new(&CLASS, "modifiers");
static PRIMITIVE: FieldKey<bool> = FieldKey::new(&CLASS, "primitive");
static COMPONENT_TYPE: FieldKey<Reference> = FieldKey::new(&CLASS, "componentType");
static CLASS_LOADER: FieldKey<Reference> = FieldKey::new(&CLASS, "classLoader");
pub static PROTECTION_DOMAIN: FieldKey<Reference> = FieldKey::new(&CLASS, "protectionDomain");
static CLASS_DATA: FieldKey<Reference> = FieldKey::new(&CLASS, "classData");
static NAME: FieldKey<Reference> = FieldKey::new(&CLASS, "name");
pub(crate) static MODULE: FieldKey<Reference> = FieldKey::new(&CLASS, "module");

/// Fills in a new mirror. For a boot class it needs no class but `Class` to be loaded.
pub(crate) fn complete(thread: &Thread, class: &Class, mirror: Obj<'_>, definition: &Definition) {
    MODIFIERS.set(mirror, modifiers(class).bits());
    PRIMITIVE.set(mirror, class.primitive_kind().is_some());
    CLASS_LOADER.set(mirror, class.loader().object(thread));
    CLASS_DATA.set(mirror, definition.class_data.map(|data| data.get(thread)));
    if let Some(component) = class.component().map(|component| component.mirror(thread)) {
        COMPONENT_TYPE.set(mirror, component);
        PROTECTION_DOMAIN.set(mirror, PROTECTION_DOMAIN.get(component));
    } else {
        PROTECTION_DOMAIN.set(mirror, definition.protection_domain.map(|domain| domain.get(thread)));
    }
    crate::natives::loading::modules::assign_module(thread, class, mirror);
}

/// The entry of a nested class's `InnerClasses` attribute that describes the class itself.
pub(crate) fn own_inner_class_entry(class: &Class) -> Option<&InnerClass<'_>> {
    let file = class.file()?;
    file.inner_classes.iter().find(|entry| file.pool.class_name(entry.inner) == Some(file.name))
}

/// `Class.getModifiers()`.
pub fn modifiers(class: &Class) -> AccessFlags {
    let has_identity = !class.is_value() && !class.is_interface() && class.primitive_kind().is_none();
    let identity = if has_identity && vm().flags.enable_preview { AccessFlags::IDENTITY } else { AccessFlags::empty() };
    if let Some(component) = class.component() {
        let visibility = AccessFlags::PUBLIC | AccessFlags::PROTECTED | AccessFlags::PRIVATE;
        return modifiers(component) & visibility | AccessFlags::ABSTRACT | AccessFlags::FINAL | identity;
    }
    (own_inner_class_entry(class).map_or(class.access(), |entry| entry.access) - AccessFlags::SUPER) | identity
}

/// `Class.getName()`, interned and kept in the mirror.
pub(crate) fn name(thread: &mut Thread, class: &Class) -> Result<Handle> {
    if let Some(name) = NAME.get(class.mirror(thread)) {
        return Ok(thread.handle(name));
    }
    let name = thread.new_string_utf16(&class.external_name())?;
    let name = thread.intern(name);
    NAME.set(class.mirror(thread), name.get(thread));
    Ok(name)
}
