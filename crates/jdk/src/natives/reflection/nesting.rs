//! How classes enclose and admit each other: inner classes, nests and sealed classes.

use crate::natives::builtin::builtin;
use crate::natives::reflection::members::class_array;
use crate::natives::reflection::mirror::own_inner_class_entry;
use longship_classfile::Indices;
use longship_vm::lang::known::OBJECT;
use longship_vm::lang::names;
use longship_vm::{Class, Handle, NativeMethod, Result, Thread};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Class", "getDeclaringClass0") => builtin(declaring_class),
        ("java/lang/Class", "getDeclaredClasses0") => builtin(declared_classes),
        ("java/lang/Class", "getSimpleBinaryName0") => builtin(simple_name),
        ("java/lang/Class", "getEnclosingMethod0") => builtin(enclosing_method),
        ("java/lang/Class", "getNestHost0") => {
            builtin(|thread: &mut Thread, class: &Class| Ok(class.nest_host(thread)?.mirror_handle(thread)))
        }
        ("java/lang/Class", "getNestMembers0") => builtin(nest_members),
        ("java/lang/Class", "getPermittedSubclasses0") => builtin(permitted_subclasses),
        ("jdk/internal/reflect/Reflection", "areNestMates") => builtin(are_nestmates),
        _ => return None,
    })
}

/// The pool indices of the classes that a class lists as its members.
fn member_classes(class: &Class) -> impl Iterator<Item = u16> {
    class.file().into_iter().flat_map(|file| {
        let is_own = |outer| file.pool.class_name(outer) == Some(file.name);
        file.inner_classes.iter().filter(move |entry| entry.outer.is_some_and(is_own)).map(|entry| entry.inner)
    })
}

fn declaring_class(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    let Some(index) = own_inner_class_entry(class).and_then(|entry| entry.outer) else { return Ok(None) };
    let outer = class.resolve_class(thread, index)?;
    if !member_classes(outer).any(|member| outer.pool().class_name(member) == Some(class.name())) {
        let message = format!("{outer} and {class} disagree on InnerClasses attribute");
        return Err(thread.throw_new(names::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    Ok(Some(outer.mirror_handle(thread)))
}

fn declared_classes(thread: &mut Thread, class: &Class) -> Result<Handle> {
    let members = member_classes(class).map(|index| class.resolve_class(thread, index)).collect::<Result<Vec<_>>>()?;
    class_array(thread, &members)
}

fn simple_name(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    own_inner_class_entry(class).and_then(|entry| entry.name).map(|name| thread.intern_name(name)).transpose()
}

/// The enclosing class, and the name and descriptor of the enclosing method if there is one.
fn enclosing_method(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    let Some(enclosing) = class.file().and_then(|file| file.enclosing_method) else { return Ok(None) };
    let mut parts = [Some(class.resolve_class(thread, enclosing.class)?.mirror_handle(thread)), None, None];
    if let Some((name, descriptor)) = enclosing.method.and_then(|index| class.pool().name_and_type(index)) {
        parts[1] = Some(thread.intern_name(name)?);
        parts[2] = Some(thread.intern_name(descriptor)?);
    }
    thread.new_reference_array(OBJECT.loaded(), parts, |_, part| Ok(part)).map(Some)
}

/// The classes at these pool indices, without arrays and those that fail to link.
fn loadable_classes<'m>(thread: &mut Thread, class: &'m Class, indices: Indices<'_>) -> Result<Vec<&'m Class>> {
    let mut classes = Vec::new();
    for index in indices.iter() {
        match class.resolve_class(thread, index) {
            Ok(listed) => classes.extend(listed.file().map(|_| listed)),
            Err(thrown) => _ = thread.catch_only(thrown, names::LINKAGE_ERROR)?,
        }
    }
    Ok(classes)
}

fn nest_members(thread: &mut Thread, class: &Class) -> Result<Handle> {
    let host = class.nest_host(thread)?;
    let mut members = vec![host];
    for listed in loadable_classes(thread, host, host.file().map(|file| file.nest_members).unwrap_or_default())? {
        if listed.nest_host(thread)? == host {
            members.push(listed);
        }
    }
    class_array(thread, &members)
}

fn permitted_subclasses(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    let Some(indices) = class.file().and_then(|file| file.permitted_subclasses) else { return Ok(None) };
    let permitted = loadable_classes(thread, class, indices)?;
    class_array(thread, &permitted).map(Some)
}

fn are_nestmates(thread: &mut Thread, first: &Class, second: &Class) -> Result<bool> {
    Ok(first.nest_host(thread)? == second.nest_host(thread)?)
}
