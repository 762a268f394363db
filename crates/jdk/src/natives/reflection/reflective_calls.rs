//! `Method.invoke` and `Constructor.newInstance` where the library does not use a method handle, as during the boot.

use crate::natives::builtin::{builtin, non_null};
use crate::natives::reflection::members::{method_of, parameter_types};
use crate::natives::unsafe_access::unsafe_layout::allocate_instance;
use longship_classfile::Kind;
use longship_vm::Kept;
use longship_vm::lang::{boxing, names};
use longship_vm::{Class, ClassKey, Handle, MethodKey, NativeMethod, Obj, Result, Thread, Thrown, Value};

static TARGET_EXCEPTION: ClassKey = ClassKey::new("java/lang/reflect/InvocationTargetException");
static NEW_TARGET_EXCEPTION: MethodKey = MethodKey::new(&TARGET_EXCEPTION, "<init>", "(Ljava/lang/Throwable;)V");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor", "invoke0") => builtin(invoke),
        ("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor", "newInstance0") => builtin(construct),
        _ => return None,
    })
}

/// An identity or widening conversion (JLS 5.1.2) of a primitive value of kind `from`, if there is one.
pub(crate) fn widen(value: Value, from: Kind, to: Kind) -> Option<Value> {
    match (value, to) {
        _ if from == to => Some(value),
        _ if from == Kind::Boolean => None,
        (Value::Int(_), Kind::Short) if from == Kind::Byte => Some(value),
        (Value::Int(_), Kind::Int) => Some(value),
        (Value::Int(value), Kind::Long) => Some(i64::from(value).into()),
        (Value::Int(value), Kind::Float) => Some((value as f32).into()),
        (Value::Int(value), Kind::Double) => Some(f64::from(value).into()),
        (Value::Long(value), Kind::Float) => Some((value as f32).into()),
        (Value::Long(value), Kind::Double) => Some((value as f64).into()),
        (Value::Float(value), Kind::Double) => Some(f64::from(value).into()),
        _ => None,
    }
}

/// `object` as a value of type `target`, unboxed and widened if that is primitive; `None` if it does not fit.
pub(crate) fn convert(thread: &Thread, object: Option<Obj<'_>>, target: &Class) -> Option<Value> {
    match target.primitive_kind() {
        Some(kind) => boxing::unbox(thread, object?).and_then(|(from, value)| widen(value, from, kind)),
        None => {
            object.is_none_or(|object| object.is_instance_of(target)).then(|| thread.nullable_handle(object).into())
        }
    }
}

/// The receiver, if any, and then the elements of `array` as the executable's parameters take them.
fn arguments_for(
    thread: &mut Thread,
    executable: Handle,
    receiver: Option<Handle>,
    array: Option<Handle>,
) -> Result<Vec<Value>> {
    let types = parameter_types(executable.get(thread));
    let count = array.map_or(0, |array| array.get(thread).length());
    if count != types.len() {
        let message = format!("wrong number of arguments: {count} expected: {}", types.len());
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, message));
    }
    let convert_at = |(index, target): (usize, &Kept<Class>)| {
        let argument = array?.get(thread).read_element(thread, index).reference();
        convert(thread, argument.map(|argument| argument.get(thread)), target)
    };
    let receiver = receiver.map(|receiver| Some(receiver.into()));
    let arguments: Option<Vec<Value>> = receiver.into_iter().chain(types.iter().enumerate().map(convert_at)).collect();
    arguments.ok_or_else(|| thread.throw_new(names::ILLEGAL_ARGUMENT, "argument type mismatch"))
}

fn wrap_exception(thread: &mut Thread, thrown: Thrown) -> Thrown {
    let cause = thread.catch(thrown);
    NEW_TARGET_EXCEPTION
        .construct(thread, &[cause.into()])
        .map_or_else(|thrown| thrown, |wrapper| thread.throw(wrapper))
}

fn invoke(
    thread: &mut Thread,
    executable: Handle,
    receiver: Option<Handle>,
    array: Option<Handle>,
) -> Result<Option<Handle>> {
    let method = &*method_of(executable.get(thread)).keep();
    method.class().initialize(thread)?;
    let receiver = if method.is_static() { None } else { Some(non_null(thread, receiver)?) };
    let receiver_class = receiver.map(|receiver| receiver.get(thread).class());
    if let Some(class) = receiver_class.filter(|class| !class.is_subtype_of(method.class())) {
        let message = format!("object of type {class} is not an instance of {}", method.class());
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, message));
    }
    let arguments = arguments_for(thread, executable, receiver, array)?;
    let result =
        if method.is_static() { thread.call(method, &arguments) } else { thread.call_virtual(method, &arguments) };
    let result = result.map_err(|thrown| wrap_exception(thread, thrown))?;
    boxing::to_object(thread, method.descriptor().result().kind(), result)
}

fn construct(thread: &mut Thread, executable: Handle, array: Option<Handle>) -> Result<Handle> {
    let constructor = &*method_of(executable.get(thread)).keep();
    let object = allocate_instance(thread, constructor.class())?;
    let arguments = arguments_for(thread, executable, Some(object), array)?;
    thread.call(constructor, &arguments).map(|_| object).map_err(|thrown| wrap_exception(thread, thrown))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_nineteen_widening_conversions_exist() {
        let primitives = &Kind::ALL[..Kind::Reference as usize];
        let targets = |from: Kind| {
            let widens = |&&to: &&Kind| to != from && widen(Value::primitive(from, 1), from, to).is_some();
            primitives.iter().filter(widens).map(|to| char::from(to.descriptor_byte())).collect::<String>()
        };
        let found: Vec<_> = primitives.iter().copied().map(targets).collect();
        assert_eq!(found, ["", "SIJFD", "IJFD", "IJFD", "JFD", "FD", "D", ""]);
    }
}
