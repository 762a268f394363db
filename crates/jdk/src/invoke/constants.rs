//! Calling the library to link call sites and to make method types, method handles and dynamic constants.

use super::{NATIVES, linkers, target_of};
use longship_classfile::{Constant, DynamicRef, FieldType, MethodDescriptor, Name, ReferenceKind};
use longship_vm::lang::{boxing, known, names};
use longship_vm::{Class, Constants, Handle, Linked, Method, MethodKey, Result, Thread, Value};

static FIND_TYPE: MethodKey = MethodKey::new(
    &NATIVES,
    "findMethodHandleType",
    "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
);
static LINK_HANDLE: MethodKey = MethodKey::new(
    &NATIVES,
    "linkMethodHandleConstant",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;",
);
static LINK_DYNAMIC_CONSTANT: MethodKey = MethodKey::new(
    &NATIVES,
    "linkDynamicConstant",
    "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
);
static LINK_CALL_SITE: MethodKey = MethodKey::new(
    &NATIVES,
    "linkCallSite",
    "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)\
     Ljava/lang/invoke/MemberName;",
);
static LINK_METHOD: MethodKey = MethodKey::new(
    &NATIVES,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
);

fn mirror_of(thread: &mut Thread, user: &Class, field_type: FieldType<'_>) -> Result<Handle> {
    let class = user.loader().load_type(thread, field_type)?;
    user.check_access_to(thread, class).map(|()| class.mirror_handle(thread))
}

/// The `MethodType` of a method descriptor, or the `Class` of a field descriptor, as `user` sees it.
fn type_of(thread: &mut Thread, user: &Class, descriptor: Name<'_>) -> Result<Value> {
    if !descriptor.0.starts_with(b"(") {
        return mirror_of(thread, user, FieldType::new(descriptor)).map(Value::from);
    }
    let descriptor = MethodDescriptor::new(descriptor);
    let parameters: Vec<_> = descriptor.parameters().collect();
    let parameters = thread.new_reference_array(known::CLASS.loaded(), parameters, |thread, parameter| {
        mirror_of(thread, user, parameter).map(Some)
    })?;
    let result = mirror_of(thread, user, descriptor.result())?;
    FIND_TYPE.call(thread, &[result.into(), parameters.into()])
}

fn method_handle(thread: &mut Thread, constants: Constants<'_>, kind: ReferenceKind, reference: u16) -> Result<Value> {
    let (class, member) = (constants.class, constants.pool().member(reference).expect("the pool is checked"));
    let holder = constants.resolve_class(thread, member.class)?;
    if member.descriptor.0.starts_with(b"(") && member.is_interface != holder.is_interface() {
        let message =
            format!("Inconsistent constant pool data in classfile for class {class}: method {holder}.{}", member.name);
        return Err(thread.throw_new(names::INCOMPATIBLE_CLASS_CHANGE, message));
    }
    // An absent member is reported before an absent class in its descriptor.
    let fault = match member.descriptor.0.starts_with(b"(") {
        true => holder.find_method(member.name, member.descriptor).err(),
        false => holder.find_field(member.name, member.descriptor).err(),
    };
    if let Some(fault) = fault {
        return Err(fault.throw(thread));
    }
    let holder = holder.mirror_handle(thread);
    let (name, member_type) = (thread.intern_name(member.name)?, type_of(thread, class, member.descriptor)?);
    let caller = class.mirror_handle(thread);
    LINK_HANDLE.call(thread, &[caller.into(), (kind as i32).into(), holder.into(), name.into(), member_type])
}

fn boxed_constant(thread: &mut Thread, constants: Constants<'_>, index: u16) -> Result<Option<Handle>> {
    let value = constants.resolve_constant(thread, index)?;
    let kind =
        constants.pool().dynamic(index).map_or(value.kind(), |dynamic| FieldType::new(dynamic.descriptor).kind());
    boxing::to_object(thread, kind, value)
}

/// The caller, the bootstrap method, the name, the type and the static arguments of a dynamic constant or call site.
fn bootstrap_arguments(thread: &mut Thread, constants: Constants<'_>, index: u16) -> Result<[Value; 5]> {
    let DynamicRef { bootstrap, name, descriptor } = constants.pool().dynamic(index).expect("the pool is checked");
    let bootstrap = &constants.file.bootstrap_methods[usize::from(bootstrap)];
    let method = constants.resolve_constant(thread, bootstrap.method)?;
    let (name, dynamic_type) = (thread.intern_name(name)?, type_of(thread, constants.class, descriptor)?);
    let all = thread.new_reference_array(known::OBJECT.loaded(), bootstrap.arguments.iter(), |thread, argument| {
        boxed_constant(thread, constants, argument)
    })?;
    // The library takes null for no arguments, and a single one by itself unless that would be ambiguous.
    let only = (bootstrap.arguments.len() == 1).then(|| all.get(thread).reference_element(0)).flatten();
    let arguments = match only.filter(|only| only.array_length().is_none()) {
        Some(only) => Some(thread.handle(only)),
        None => Some(all).filter(|_| !bootstrap.arguments.is_empty()),
    };
    Ok([constants.class.mirror_handle(thread).into(), method, name.into(), dynamic_type, arguments.into()])
}

pub(crate) fn resolve_constant(thread: &mut Thread, constants: Constants<'_>, index: u16) -> Result<Option<Handle>> {
    let value = match constants.pool().get(index) {
        Some(Constant::MethodType(descriptor)) => {
            type_of(thread, constants.class, constants.pool().utf8(descriptor).expect("the pool is checked"))?
        }
        Some(Constant::MethodHandle { kind, reference }) => method_handle(thread, constants, kind, reference)?,
        _ => {
            let arguments = bootstrap_arguments(thread, constants, index)?;
            LINK_DYNAMIC_CONSTANT.call(thread, &arguments)?
        }
    };
    Ok(value.reference())
}

/// Calls a method that takes a box for the appendix after `arguments`, and returns the adapter's `MemberName`.
fn link_with(thread: &mut Thread, caller: &Class, link: &MethodKey, arguments: [Value; 5]) -> Result<Linked> {
    let appendix = thread.new_reference_array(known::OBJECT.loaded(), [()], |_, ()| Ok(None))?;
    let member = link.call(thread, &[&arguments[..], &[appendix.into()]].concat())?.reference();
    let adapter = member.and_then(|member| target_of(member.get(thread)));
    let Some(adapter) = adapter else {
        return Err(thread.throw_new(names::INTERNAL, "the library linked a call without an adapter"));
    };
    Ok(Linked::to_adapter(caller, adapter.method, appendix.get(thread).reference_element(0)))
}

pub(crate) fn link_call_site(thread: &mut Thread, caller: Constants<'_>, index: u16) -> Result<Linked> {
    let arguments = bootstrap_arguments(thread, caller, index)?;
    link_with(thread, caller.class, &LINK_CALL_SITE, arguments)
}

pub(crate) fn link_polymorphic_call(
    thread: &mut Thread,
    caller: &Class,
    method: &Method,
    descriptor: Name<'_>,
) -> Result<Linked> {
    if linkers::is_linker(method) {
        return Ok(Linked::to_adapter(caller, linkers::specialize(thread, method, descriptor)?, None));
    }
    let (name, call_type) = (thread.intern_name(method.name())?, type_of(thread, caller, descriptor)?);
    let (mirror, holder) = (caller.mirror_handle(thread), method.class().mirror_handle(thread));
    let kind = ReferenceKind::InvokeVirtual as i32;
    link_with(thread, caller, &LINK_METHOD, [mirror.into(), kind.into(), holder.into(), name.into(), call_type])
}
