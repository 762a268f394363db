//! The constant pool as the annotation parser reads it, and libraries that find a lambda's types. The object that stands for a pool is its class's mirror.

use crate::natives::builtin::builtin;
use crate::natives::reflection::members::{new_executable, new_field};
use longship_classfile::{Constant, MemberRef, Name};
use longship_vm::Primitive;
use longship_vm::lang::{known, names};
use longship_vm::{Class, ClassKey, FieldKey, Handle, NativeMethod, Reference, Result, Thread, Thrown, Value};

static CONSTANT_POOL: ClassKey = ClassKey::new("jdk/internal/reflect/ConstantPool");
static OWNER: FieldKey<Reference> = FieldKey::new(&CONSTANT_POOL, "constantPoolOop");

const METHOD: bool = false;
const FIELD: bool = true;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Class", "getConstantPool") => builtin(pool_of),
        ("jdk/internal/reflect/ConstantPool", _) => match name {
            "getSize0" => builtin(|_: &mut Thread, _: Handle, class: &Class| Ok(class.pool().len() as i32)),
            "getIntAt0" => builtin(number_at::<i32>),
            "getLongAt0" => builtin(number_at::<i64>),
            "getFloatAt0" => builtin(number_at::<f32>),
            "getDoubleAt0" => builtin(number_at::<f64>),
            "getUTF8At0" => builtin(text_at),
            "getStringAt0" => builtin(string_at),
            "getClassAt0" => builtin(class_at),
            "getClassAtIfLoaded0" => builtin(loaded_class_at),
            "getMethodAt0" => builtin(member_at::<METHOD, true>),
            "getMethodAtIfLoaded0" => builtin(member_at::<METHOD, false>),
            "getFieldAt0" => builtin(member_at::<FIELD, true>),
            "getFieldAtIfLoaded0" => builtin(member_at::<FIELD, false>),
            "getMemberRefInfoAt0" => builtin(member_texts_at),
            "getNameAndTypeRefInfoAt0" => builtin(name_and_type_texts_at),
            "getClassRefIndexAt0" => builtin(class_index_at),
            "getNameAndTypeRefIndexAt0" => builtin(name_and_type_index_at),
            "getTagAt0" => builtin(tag_at),
            _ => return None,
        },
        _ => return None,
    })
}

fn pool_of(thread: &mut Thread, class: &Class) -> Result<Option<Handle>> {
    if class.file().is_none() {
        return Ok(None);
    }
    let pool = CONSTANT_POOL.allocate(thread)?;
    OWNER.set(pool.get(thread), class.mirror(thread));
    Ok(Some(pool))
}

fn constant_at<'m>(thread: &mut Thread, class: &'m Class, index: i32) -> Result<Constant<'m>> {
    let constant =
        u16::try_from(index).ok().filter(|&index| index != 0).and_then(|index| class.annotation_constant(index));
    constant.ok_or_else(|| thread.throw_new(names::ILLEGAL_ARGUMENT, "Constant pool index out of bounds"))
}

fn wrong_type(thread: &mut Thread) -> Thrown {
    thread.throw_new(names::ILLEGAL_ARGUMENT, "Wrong type at constant pool index")
}

fn number_at<T: Primitive>(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<T> {
    let value = match constant_at(thread, class, index)? {
        Constant::Integer(value) => value.into(),
        Constant::Long(value) => value.into(),
        Constant::Float(value) => value.into(),
        Constant::Double(value) => value.into(),
        _ => Value::Void,
    };
    if value.kind() == T::KIND { Ok(T::from_bits(value.to_bits(thread))) } else { Err(wrong_type(thread)) }
}

fn text_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<Handle> {
    let Constant::Utf8(text) = constant_at(thread, class, index)? else { return Err(wrong_type(thread)) };
    thread.new_string_from_name(text)
}

fn string_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<Option<Handle>> {
    let Constant::String(_) = constant_at(thread, class, index)? else { return Err(wrong_type(thread)) };
    class.constants().resolve_constant(thread, index as u16).map(Value::reference)
}

fn class_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<Handle> {
    let Constant::Class(_) = constant_at(thread, class, index)? else { return Err(wrong_type(thread)) };
    Ok(class.resolve_class(thread, index as u16)?.mirror_handle(thread))
}

fn loaded_class_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<Option<Handle>> {
    let Constant::Class(_) = constant_at(thread, class, index)? else { return Err(wrong_type(thread)) };
    Ok(class.constants().peek_class(index as u16).map(|found| thread.handle(found.mirror(thread))))
}

fn reference_at<'m>(thread: &mut Thread, class: &'m Class, index: i32) -> Result<MemberRef<'m>> {
    constant_at(thread, class, index)?;
    class.pool().member(index as u16).ok_or_else(|| wrong_type(thread))
}

fn member_at<const IS_FIELD: bool, const LOADS: bool>(
    thread: &mut Thread,
    _pool: Handle,
    class: &Class,
    index: i32,
) -> Result<Option<Handle>> {
    let MemberRef { class: holder, name, descriptor, .. } = reference_at(thread, class, index)?;
    if descriptor.0.starts_with(b"(") == IS_FIELD {
        return Err(wrong_type(thread));
    }
    if !LOADS && class.constants().peek_class(holder).is_none() {
        return Ok(None);
    }
    let holder = class.resolve_class(thread, holder)?;
    holder.link(thread)?;
    let member = match IS_FIELD {
        FIELD => holder.find_field(name, descriptor).map(|field| new_field(thread, field)),
        METHOD => holder.find_method(name, descriptor).map(|method| new_executable(thread, method)),
    };
    member.unwrap_or_else(|fault| Err(thread.throw_new("java/lang/RuntimeException", fault.message))).map(Some)
}

fn texts<const N: usize>(thread: &mut Thread, texts: [Name<'_>; N]) -> Result<Handle> {
    thread
        .new_reference_array(known::STRING.loaded(), texts, |thread, text| thread.new_string_from_name(text).map(Some))
}

fn member_texts_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<Handle> {
    let member = reference_at(thread, class, index)?;
    let holder = class.pool().class_name(member.class).expect("a member names a class");
    texts(thread, [holder, member.name, member.descriptor])
}

fn name_and_type_texts_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<Handle> {
    constant_at(thread, class, index)?;
    let (name, descriptor) = class.pool().name_and_type(index as u16).ok_or_else(|| wrong_type(thread))?;
    texts(thread, [name, descriptor])
}

fn class_index_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<i32> {
    Ok(reference_at(thread, class, index)?.class.into())
}

fn name_and_type_index_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<i32> {
    match constant_at(thread, class, index)? {
        Constant::FieldRef { name_and_type, .. }
        | Constant::MethodRef { name_and_type, .. }
        | Constant::InterfaceMethodRef { name_and_type, .. }
        | Constant::InvokeDynamic { name_and_type, .. } => Ok(name_and_type.into()),
        _ => Err(wrong_type(thread)),
    }
}

fn tag_at(thread: &mut Thread, _pool: Handle, class: &Class, index: i32) -> Result<i8> {
    constant_at(thread, class, index)?;
    Ok(class.pool().tag(index as u16).unwrap_or(0) as i8)
}
