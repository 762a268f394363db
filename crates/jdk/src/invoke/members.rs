//! `MemberName`: the library's handle on a resolved field or method.

use super::linkers;
use crate::natives::builtin::{builtin, non_null};
use crate::natives::reflection::members::{field_of, method_of};
use longship_classfile::{AccessFlags, InvokeKind, Name, ReferenceKind};
use longship_vm::lang::{boxing, known, names, string};
use longship_vm::{
    Call, Class, ClassKey, Dispatch, Fault, Field, FieldKey, Handle, Method, MethodHints, NativeMethod, Obj, Reference,
    Result, Thread,
};

/// The fields that are added to `MemberName`.
pub(crate) const MEMBER_NAME_FIELDS: &[(&str, &str)] = &[("vm$target", "I"), ("vm$dispatcher", "I")];

static MEMBER_NAME: ClassKey = ClassKey::new("java/lang/invoke/MemberName");
static CLASS: FieldKey<Reference> = FieldKey::new(&MEMBER_NAME, "clazz");
static NAME: FieldKey<Reference> = FieldKey::new(&MEMBER_NAME, "name");
static TYPE: FieldKey<Reference> = FieldKey::new(&MEMBER_NAME, "type");
static FLAGS: FieldKey<i32> = FieldKey::new(&MEMBER_NAME, "flags");
/// A method's address or a field's offset; 0 until the member is resolved.
pub(super) static TARGET: FieldKey<i32> = FieldKey::new(&MEMBER_NAME, MEMBER_NAME_FIELDS[0].0);
/// For a method, `Call::dispatcher`; else 0.
pub(super) static DISPATCHER: FieldKey<i32> = FieldKey::new(&MEMBER_NAME, MEMBER_NAME_FIELDS[1].0);

static METHOD_HANDLE: ClassKey = ClassKey::new("java/lang/invoke/MethodHandle");
pub(super) static FORM: FieldKey<Reference> = FieldKey::new(&METHOD_HANDLE, "form");
pub(super) static LAMBDA_FORM: ClassKey = ClassKey::new("java/lang/invoke/LambdaForm");
pub(super) static FORM_ENTRY: FieldKey<Reference> = FieldKey::new(&LAMBDA_FORM, "vmentry");

static METHOD_TYPE: ClassKey = ClassKey::new("java/lang/invoke/MethodType");
static RESULT_TYPE: FieldKey<Reference> = FieldKey::new(&METHOD_TYPE, "rtype");
static PARAMETER_TYPES: FieldKey<Reference> = FieldKey::new(&METHOD_TYPE, "ptypes");

static REFLECTED_FIELD: ClassKey = ClassKey::new("java/lang/reflect/Field");

const IS_METHOD: i32 = 1 << 16;
const IS_CONSTRUCTOR: i32 = 1 << 17;
const IS_FIELD: i32 = 1 << 18;
const CALLER_SENSITIVE: i32 = 1 << 20;
const TRUSTED_FINAL: i32 = 1 << 21;
const REFERENCE_KIND_SHIFT: i32 = 24;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    // A signature-polymorphic method is linked to something else, so only reflection can call the declared one.
    if class == "java/lang/invoke/MethodHandle" && matches!(name, "invoke" | "invokeExact") {
        return Some(builtin(|thread: &mut Thread, _: Handle, _: Option<Handle>| -> Result<Option<Handle>> {
            Err(thread.throw_new("java/lang/UnsupportedOperationException", "cannot reflectively invoke MethodHandle"))
        }));
    }
    if class != "java/lang/invoke/MethodHandleNatives" {
        return None;
    }
    Some(match name {
        "registerNatives" => builtin(|_: &mut Thread| Ok(())),
        "init" => builtin(init),
        "expand" => builtin(expand),
        "resolve" => builtin(resolve),
        "objectFieldOffset" | "staticFieldOffset" => {
            builtin(|thread: &mut Thread, member: Handle| Ok(i64::from(TARGET.get(member.get(thread)))))
        }
        "staticFieldBase" => {
            builtin(|thread: &mut Thread, member: Handle| Ok(thread.nullable_handle(CLASS.get(member.get(thread)))))
        }
        "getMemberVMInfo" => builtin(vm_info),
        "setCallSiteTargetNormal" | "setCallSiteTargetVolatile" => builtin(set_call_site_target),
        // The library asks for the VM's constants by number until one has no name. This VM publishes none.
        "getNamedCon" => builtin(|_: &mut Thread, _: i32, _: Handle| Ok(0)),
        _ => return None,
    })
}

/// The call that a resolved method's `MemberName` stands for, or that `invokeBasic` makes on a `MethodHandle`.
pub(crate) fn target_of(object: Obj<'_>) -> Option<Call<'_>> {
    let member = if METHOD_HANDLE.has_instance(object) { FORM_ENTRY.get(FORM.get(object)?)? } else { object };
    let dispatcher =
        MEMBER_NAME.has_instance(member).then(|| DISPATCHER.get(member) as u32).filter(|&address| address != 0)?;
    // SAFETY: only `describe_method` sets a dispatcher, after it has set the target to a method's offset.
    Some(Call::from_dispatcher(unsafe { Method::at(TARGET.get(member) as u32) }, dispatcher))
}

/// The method that `invokeBasic` calls on a `MethodHandle`.
#[inline]
pub(crate) fn entry_of(handle: Obj<'_>) -> Option<&Method> {
    let offset = Some(TARGET.get(FORM_ENTRY.get(FORM.get(handle)?)?) as u32).filter(|&offset| offset != 0)?;
    // SAFETY: a form's entry is a resolved method, whose class it keeps alive.
    Some(unsafe { Method::at(offset) })
}

fn describe_method(thread: &Thread, member: Obj<'_>, call: Call<'_>, named: &Class) {
    let method = call.method;
    // The library knows an interface call by its reference kind, and expects the named class to be an interface then.
    let is_inherited_from_interface = call.dispatch == Dispatch::Interface && !named.is_interface();
    let reference_kind = match call.dispatch {
        Dispatch::Direct if method.is_static() => ReferenceKind::InvokeStatic,
        Dispatch::Direct => ReferenceKind::InvokeSpecial,
        Dispatch::Interface if named.is_interface() => ReferenceKind::InvokeInterface,
        Dispatch::Interface | Dispatch::Virtual(_) => ReferenceKind::InvokeVirtual,
    };
    let sort = if method.is_constructor() { IS_CONSTRUCTOR } else { IS_METHOD };
    let sensitivity = if method.hints().contains(MethodHints::CALLER_SENSITIVE) { CALLER_SENSITIVE } else { 0 };
    FLAGS.set(
        member,
        i32::from(method.access().bits()) | sort | sensitivity | (reference_kind as i32) << REFERENCE_KIND_SHIFT,
    );
    CLASS.set(member, if is_inherited_from_interface { named } else { method.class() }.mirror(thread));
    TARGET.set(member, method.offset() as i32);
    DISPATCHER.set(member, call.dispatcher() as i32);
}

fn describe_field(thread: &Thread, member: Obj<'_>, field: &Field, is_setter: bool) {
    let reference_kind = match (is_setter, field.is_static()) {
        (false, false) => ReferenceKind::GetField,
        (false, true) => ReferenceKind::GetStatic,
        (true, false) => ReferenceKind::PutField,
        (true, true) => ReferenceKind::PutStatic,
    };
    let trust = if field.is_trusted_final() { TRUSTED_FINAL } else { 0 };
    FLAGS.set(
        member,
        i32::from((field.access() - AccessFlags::STRICT_INIT).bits())
            | IS_FIELD
            | trust
            | (reference_kind as i32) << REFERENCE_KIND_SHIFT,
    );
    CLASS.set(member, field.class().mirror(thread));
    TARGET.set(member, field.marked_offset() as i32);
}

/// Fills in a member from a `Field`, a `Method` or a `Constructor`.
fn init(thread: &mut Thread, member: Handle, reflected: Handle) -> Result<()> {
    let reflected = reflected.get(thread);
    if REFLECTED_FIELD.has_instance(reflected) {
        describe_field(thread, member.get(thread), field_of(reflected), false);
        return Ok(());
    }
    let method = &*method_of(reflected).keep();
    // The library sees that such a member was left alone, and deals with it itself.
    if !method.is_signature_polymorphic() {
        let kind = if method.is_static() { InvokeKind::Static } else { InvokeKind::Virtual };
        let call = Call::link(kind, method.class(), method, None).map_err(|fault| fault.throw(thread))?;
        describe_method(thread, member.get(thread), call, method.class());
    }
    Ok(())
}

/// Gives a resolved method's member the name and the type that it lacks.
fn expand(thread: &mut Thread, member: Handle) -> Result<()> {
    let Some(method) = target_of(member.get(thread)).map(|call| call.method.keep()) else { return Ok(()) };
    for (field, text) in [(&NAME, method.name()), (&TYPE, method.descriptor().descriptor())] {
        if field.get(member.get(thread)).is_none() {
            let text = thread.intern_name(text)?;
            field.set(member.get(thread), text.get(thread));
        }
    }
    Ok(())
}

fn append_descriptor(descriptor: &mut Vec<u8>, mirror: Option<Obj<'_>>) {
    let class = Class::of_mirror(mirror.expect("a method type has no nulls"));
    match class.primitive_kind() {
        Some(kind) => descriptor.push(kind.descriptor_byte()),
        None if class.component().is_some() => descriptor.extend(class.name().0),
        None => descriptor.extend([b"L", class.name().0, b";"].concat()),
    }
}

/// The descriptor of a member's type, which is a `MethodType`, a `Class` or the descriptor itself.
pub(crate) fn descriptor_of(member_type: Obj<'_>) -> Option<Vec<u8>> {
    let mut descriptor = Vec::new();
    if METHOD_TYPE.has_instance(member_type) {
        let parameters = PARAMETER_TYPES.get(member_type)?;
        descriptor.push(b'(');
        (0..parameters.length())
            .for_each(|index| append_descriptor(&mut descriptor, parameters.reference_element(index)));
        descriptor.push(b')');
        append_descriptor(&mut descriptor, RESULT_TYPE.get(member_type));
    } else if known::CLASS.has_instance(member_type) {
        append_descriptor(&mut descriptor, Some(member_type));
    } else {
        descriptor = known::STRING.has_instance(member_type).then(|| string::to_modified_utf8(member_type))?;
    }
    Some(descriptor)
}

fn resolve(
    thread: &mut Thread,
    member: Handle,
    caller: Option<&Class>,
    _mode: i32,
    is_speculative: bool,
) -> Result<Option<Handle>> {
    let object = member.get(thread);
    if TARGET.get(object) != 0 {
        return Ok(Some(member));
    }
    let flags = FLAGS.get(object);
    let parts = || {
        Some((
            Class::of_mirror(CLASS.get(object)?).keep(),
            string::to_modified_utf8(NAME.get(object)?),
            descriptor_of(TYPE.get(object)?)?,
        ))
    };
    let Some((named, name, descriptor)) = parts() else {
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "nothing to resolve"));
    };
    let named = &*named;
    named.link(thread)?;
    let (name, descriptor) = (Name(&name), Name(&descriptor));
    let is = |kind: ReferenceKind| flags >> REFERENCE_KIND_SHIFT & 0xF == kind as i32;
    let resolved = if flags & IS_FIELD != 0 {
        let is_setter = is(ReferenceKind::PutField) || is(ReferenceKind::PutStatic);
        named.find_field(name, descriptor).map(|field| describe_field(thread, member.get(thread), field, is_setter))
    } else {
        let kinds = [
            (ReferenceKind::InvokeStatic, InvokeKind::Static),
            (ReferenceKind::InvokeVirtual, InvokeKind::Virtual),
            (ReferenceKind::InvokeInterface, InvokeKind::Interface),
        ];
        let kind = kinds
            .into_iter()
            .find(|&(reference_kind, _)| is(reference_kind))
            .map_or(InvokeKind::Special, |(_, kind)| kind);
        match named.find_method(name, descriptor).and_then(|method| Call::link(kind, named, method, caller)) {
            Ok(call) if kind == InvokeKind::Special && call.method.is_abstract() => {
                Err(Fault { class: names::ABSTRACT_METHOD, message: format!("'{}'", call.method.java_signature()) })
            }
            Ok(mut call) => {
                if call.method.is_signature_polymorphic() && linkers::is_linker(call.method) {
                    (call.method, call.dispatch) =
                        (linkers::specialize(thread, call.method, descriptor)?, Dispatch::Direct);
                }
                describe_method(thread, member.get(thread), call, named);
                Ok(())
            }
            Err(fault) => Err(fault),
        }
    };
    match resolved {
        Ok(()) => Ok(Some(member)),
        Err(_) if is_speculative => Ok(None),
        Err(fault) => Err(fault.throw(thread)),
    }
}

/// For the library's assertions: a field's offset and class, or a method's dispatch index, negative if it has none, and
/// the member itself.
fn vm_info(thread: &mut Thread, member: Handle) -> Result<Handle> {
    let object = member.get(thread);
    let (index, target) = match target_of(object).map(|call| call.dispatch) {
        None => (TARGET.get(object).into(), thread.nullable_handle(CLASS.get(object))),
        Some(Dispatch::Direct) => (-1, Some(member)),
        Some(Dispatch::Virtual(index)) => (index.into(), Some(member)),
        Some(Dispatch::Interface) => (0i64, Some(member)),
    };
    let index = boxing::to_object(thread, longship_classfile::Kind::Long, index.into())?;
    thread.new_reference_array(known::OBJECT.loaded(), [index, target], |_, element| Ok(element))
}

fn set_call_site_target(thread: &mut Thread, site: Handle, target: Option<Handle>) -> Result<()> {
    let target = non_null(thread, target)?;
    thread.set_call_site_target(site, target);
    Ok(())
}
