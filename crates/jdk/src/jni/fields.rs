//! Fields. A `jfieldID` is the address of the VM's field.

use super::boundary::{Env, JavaType, Ref, Text, value_from_native};
use super::checks;
use crate::natives::builtin::non_null;
use crate::natives::reflection::members::{field_of, new_field};
use longship_abi::storage_shift;
use longship_classfile::{FieldType, Kind};
use longship_vm::lang::known::CLASS;
use longship_vm::lang::names;
use longship_vm::{Field, Handle, Result, Thread};

/// JNI obliges native code to keep the field's class loaded while it uses the id.
type FieldId<'call> = Option<&'call Field>;

pub(super) extern "C" fn find<const IS_STATIC: bool>(
    env: Env,
    class: Ref,
    name: Text,
    descriptor: Text,
) -> *const Field {
    env.try_enter(|thread| {
        let class = class.class(thread)?;
        class.initialize(thread)?;
        let (name, descriptor) = (name.as_name().unwrap_or_default(), descriptor.as_name().unwrap_or_default());
        let field = FieldType::parse(descriptor).and_then(|_| class.find_field(name, descriptor).ok());
        let field = field.filter(|field| field.is_static() == IS_STATIC).map(std::ptr::from_ref);
        field.ok_or_else(|| thread.throw_new(names::NO_SUCH_FIELD, format_args!("{class}.{name} {descriptor}")))
    })
    .unwrap_or_default()
}

/// The field, and the object that holds it. A static field may have been found through a subclass of its own class.
fn locate<'call, T>(thread: &mut Thread, target: Ref, field: FieldId<'call>) -> Result<(&'call Field, Handle)> {
    let field = non_null(thread, field)?;
    checks::refuse_if(thread, "Field type mismatch in JNI get/set field operations", || {
        size_of::<T>()
            != if field.kind() == Kind::Reference { size_of::<Ref>() } else { 1 << storage_shift(field.kind()) }
    });
    checks::refuse_if(thread, "Wrong object class or fieldID passed to JNI", || match target.object(thread) {
        Some(target) if field.is_static() => !CLASS.has_instance(target),
        target => target.is_none_or(|target| !target.is_instance_of(field.class())),
    });
    Ok((field, if field.is_static() { field.class().mirror_handle(thread) } else { target.handle(thread)? }))
}

/// Both `Get<Type>Field` and `GetStatic<Type>Field`.
pub(super) extern "C" fn get<T: JavaType>(env: Env, target: Ref, field: FieldId<'_>) -> T {
    env.enter_for_value(|thread| {
        let (field, holder) = locate::<T>(thread, target, field)?;
        thread.report_field_access(field, holder, None);
        Ok(field.read(thread, holder.get(thread)))
    })
}

/// Both `Set<Type>Field` and `SetStatic<Type>Field`.
pub(super) extern "C" fn set<T: JavaType>(env: Env, target: Ref, field: FieldId<'_>, value: T) {
    env.enter(|thread| {
        let (field, holder) = locate::<T>(thread, target, field)?;
        let value = value_from_native(thread, field.kind(), value.to_bits());
        if field.is_null_restricted() && value.reference().is_none() {
            return Err(thread.throw_null_refusal());
        }
        thread.report_field_access(field, holder, Some(value));
        field.write(thread, holder.get(thread), value);
        Ok(())
    });
}

pub(super) extern "C" fn from_reflected(env: Env, reflected: Ref) -> *const Field {
    env.try_enter(|thread| {
        let field = field_of(reflected.handle(thread)?.get(thread)).keep();
        field.class().initialize(thread).map(|()| std::ptr::from_ref(&*field))
    })
    .unwrap_or_default()
}

pub(super) extern "C" fn to_reflected(env: Env, _class: Ref, field: FieldId<'_>, _is_static: u8) -> Ref {
    env.enter_for_value(|thread| non_null(thread, field).and_then(|field| new_field(thread, field)))
}
