//! The constant pool as the annotation parser reads it. The object that stands for a pool is its class's mirror.

use super::builtin::{Parameter, builtin};
use longship_classfile::Constant;
use longship_vm::lang::names;
use longship_vm::{Class, ClassKey, FieldKey, Handle, NativeMethod, Reference, Result, Thread, Thrown, Value};

static CONSTANT_POOL: ClassKey = ClassKey::new("jdk/internal/reflect/ConstantPool");
static OWNER: FieldKey<Reference> = FieldKey::new(&CONSTANT_POOL, "constantPoolOop");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Class", "getConstantPool") => builtin(pool_of),
        ("jdk/internal/reflect/ConstantPool", _) => match name {
            "getSize0" => builtin(|_: &mut Thread, _: Handle, class: &'static Class| Ok(class.pool().len() as i32)),
            "getIntAt0" => builtin(number_at::<i32>),
            "getLongAt0" => builtin(number_at::<i64>),
            "getFloatAt0" => builtin(number_at::<f32>),
            "getDoubleAt0" => builtin(number_at::<f64>),
            "getUTF8At0" => builtin(text_at),
            "getStringAt0" => builtin(string_at),
            "getClassAt0" => builtin(class_at),
            _ => return None,
        },
        _ => return None,
    })
}

fn pool_of(thread: &mut Thread, class: &'static Class) -> Result<Option<Handle>> {
    if class.file().is_none() {
        return Ok(None);
    }
    let pool = CONSTANT_POOL.allocate(thread)?;
    OWNER.set(pool.get(thread), class.mirror(thread));
    Ok(Some(pool))
}

fn constant_at(thread: &mut Thread, class: &Class, index: i32) -> Result<Constant<'static>> {
    let constant =
        u16::try_from(index).ok().filter(|&index| index != 0).and_then(|index| class.annotation_constant(index));
    constant.ok_or_else(|| thread.throw_new(names::ILLEGAL_ARGUMENT, "Constant pool index out of bounds"))
}

fn wrong_type(thread: &mut Thread) -> Thrown {
    thread.throw_new(names::ILLEGAL_ARGUMENT, "Wrong type at constant pool index")
}

fn number_at<T: Parameter>(thread: &mut Thread, _pool: Handle, class: &'static Class, index: i32) -> Result<T> {
    let value = match constant_at(thread, class, index)? {
        Constant::Integer(value) => value.into(),
        Constant::Long(value) => value.into(),
        Constant::Float(value) => value.into(),
        Constant::Double(value) => value.into(),
        _ => Value::Void,
    };
    if value.kind() == T::KIND { T::from_value(thread, value) } else { Err(wrong_type(thread)) }
}

fn text_at(thread: &mut Thread, _pool: Handle, class: &'static Class, index: i32) -> Result<Handle> {
    let Constant::Utf8(text) = constant_at(thread, class, index)? else { return Err(wrong_type(thread)) };
    thread.new_string_from_name(text)
}

fn string_at(thread: &mut Thread, _pool: Handle, class: &'static Class, index: i32) -> Result<Option<Handle>> {
    let Constant::String(_) = constant_at(thread, class, index)? else { return Err(wrong_type(thread)) };
    class.constants().resolve_constant(thread, index as u16).map(Value::reference)
}

fn class_at(thread: &mut Thread, _pool: Handle, class: &'static Class, index: i32) -> Result<&'static Class> {
    let Constant::Class(_) = constant_at(thread, class, index)? else { return Err(wrong_type(thread)) };
    class.resolve_class(thread, index as u16)
}
