//! `System.arraycopy` and `java.lang.reflect.Array`.

use crate::natives::builtin::{Returned, builtin};
use crate::natives::reflection::reflective_calls::{convert, widen};
use longship_classfile::Kind;
use longship_vm::Kept;
use longship_vm::Primitive;
use longship_vm::lang::{boxing, names};
use longship_vm::{ArrayCopyError, Class, Handle, NativeMethod, Obj, Result, Thread, Thrown, Value};

const MAX_DIMENSIONS: usize = 255;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/System", "arraycopy") => builtin(copy),
        ("java/lang/reflect/Array", _) => match name {
            "getLength" => builtin(|thread: &mut Thread, array: Handle| Ok(shape_of(thread, array)?.1 as i32)),
            "newArray" => builtin(new_array),
            "multiNewArray" => builtin(new_multi_array),
            "get" => builtin(get),
            "getBoolean" => builtin(get_primitive::<bool>),
            "getByte" => builtin(get_primitive::<i8>),
            "getChar" => builtin(get_primitive::<u16>),
            "getShort" => builtin(get_primitive::<i16>),
            "getInt" => builtin(get_primitive::<i32>),
            "getLong" => builtin(get_primitive::<i64>),
            "getFloat" => builtin(get_primitive::<f32>),
            "getDouble" => builtin(get_primitive::<f64>),
            "set" => builtin(set),
            "setBoolean" => builtin(set_primitive::<bool>),
            "setByte" => builtin(set_primitive::<i8>),
            "setChar" => builtin(set_primitive::<u16>),
            "setShort" => builtin(set_primitive::<i16>),
            "setInt" => builtin(set_primitive::<i32>),
            "setLong" => builtin(set_primitive::<i64>),
            "setFloat" => builtin(set_primitive::<f32>),
            "setDouble" => builtin(set_primitive::<f64>),
            _ => return None,
        },
        _ => return None,
    })
}

fn copy(thread: &mut Thread, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> Result<()> {
    let Err(error) = thread.copy_elements(source, from, target, to, count) else { return Ok(()) };
    if matches!(error, ArrayCopyError::Flat) && copy_one_by_one(thread, source, from, target, to, count)? {
        return Ok(());
    }
    let (source, target) = (source.get(thread), target.get(thread));
    let (class, problem) = match error {
        ArrayCopyError::OutOfBounds => {
            (names::ARRAY_INDEX_OUT_OF_BOUNDS, bounds_problem(source, from, target, to, count))
        }
        _ => (names::ARRAY_STORE, type_problem(source, target)),
    };
    Err(thread.throw_new(class, format_args!("arraycopy: {problem}")))
}

/// Between arrays of different classes. Tells whether every element has fit.
fn copy_one_by_one(
    thread: &mut Thread,
    source: Handle,
    from: i32,
    target: Handle,
    to: i32,
    count: i32,
) -> Result<bool> {
    /// So many elements are copied between two polls.
    const STEP: usize = 4096;
    let ((component, _), count, mut index) = (shape_of(thread, target)?, count as usize, 0);
    while index < count {
        thread.poll();
        let step = STEP.min(count - index - 1);
        index += thread.convert_elements(
            source.get(thread),
            from as usize + index,
            target.get(thread),
            to as usize + index,
            step,
        );
        let fits = thread.scope(|thread| {
            let element = thread.load_element(source, from as usize + index)?;
            let fits = element.is_none_or(|element| element.get(thread).is_instance_of(&component));
            fits.then(|| thread.store_element(target, to as usize + index, element)).transpose()
        })?;
        if fits.is_none() {
            return Ok(false);
        }
        index += 1;
    }
    Ok(true)
}

fn element_word(array: Obj<'_>) -> &'static str {
    array.class().component().and_then(Class::primitive_kind).map_or("object array", Kind::java_name)
}

#[cold]
fn bounds_problem(source: Obj<'_>, from: i32, target: Obj<'_>, to: i32, count: i32) -> String {
    let outside = |what: &str, index: i64, array: Obj<'_>| {
        format!("{what} index {index} out of bounds for {}[{}]", element_word(array), array.length())
    };
    let (from, to, count) = (i64::from(from), i64::from(to), i64::from(count));
    if from < 0 {
        outside("source", from, source)
    } else if to < 0 {
        outside("destination", to, target)
    } else if count < 0 {
        format!("length {count} is negative")
    } else if from + count > source.length() as i64 {
        outside("last source", from + count, source)
    } else {
        outside("last destination", to + count, target)
    }
}

#[cold]
fn type_problem(source: Obj<'_>, target: Obj<'_>) -> String {
    match (source.class().component(), target.class().component()) {
        (None, _) => format!("source type {} is not an array", source.class()),
        (_, None) => format!("destination type {} is not an array", target.class()),
        (Some(from), Some(to)) if from.kind() != to.kind() => {
            format!("type mismatch: can not copy {}[] into {}[]", element_word(source), element_word(target))
        }
        (Some(from), Some(to)) if !to.is_subtype_of(from) => {
            format!("type mismatch: can not copy {from}[] into {to}[]")
        }
        (Some(from), Some(to)) => format!(
            "element type mismatch: can not cast one of the elements of {from}[] to the type of the destination array, {to}"
        ),
    }
}

/// The component type and the length of what should be an array.
pub(crate) fn shape_of(thread: &mut Thread, array: Handle) -> Result<(Kept<Class>, usize)> {
    let array = array.get(thread);
    let shape = array.class().component().map(Class::keep).zip(array.array_length());
    shape.ok_or_else(|| thread.throw_new(names::ILLEGAL_ARGUMENT, "Argument is not an array"))
}

/// The component type of what should be an array, and an index that is inside it.
pub(crate) fn element_at(thread: &mut Thread, array: Handle, index: i32) -> Result<(Kept<Class>, usize)> {
    let (component, length) = shape_of(thread, array)?;
    match usize::try_from(index) {
        Ok(index) if index < length => Ok((component, index)),
        _ => Err(thread.throw_new(
            names::ARRAY_INDEX_OUT_OF_BOUNDS,
            format_args!("Index {index} out of bounds for length {length}"),
        )),
    }
}

/// Stores a value that has been converted to the array's component type, which is of this kind.
fn write(thread: &mut Thread, handle: Handle, kind: Kind, index: usize, value: Value) -> Result<()> {
    let (array, bits) = (handle.get(thread), value.to_bits(thread));
    match kind {
        Kind::Boolean => array.set_element(index, bits != 0),
        Kind::Byte => array.set_element(index, bits as i8),
        Kind::Char => array.set_element(index, bits as u16),
        Kind::Short => array.set_element(index, bits as i16),
        Kind::Int => array.set_element(index, bits as i32),
        Kind::Long => array.set_element(index, bits as i64),
        Kind::Float => array.set_element(index, f32::from_bits(bits as u32)),
        Kind::Double => array.set_element(index, f64::from_bits(bits)),
        Kind::Reference | Kind::Void => return thread.store_element(handle, index, value.reference()),
    }
    Ok(())
}

fn mismatch(thread: &mut Thread, component: &Class) -> Thrown {
    let what = if component.kind() == Kind::Reference { "array element" } else { "argument" };
    thread.throw_new(names::ILLEGAL_ARGUMENT, format_args!("{what} type mismatch"))
}

fn get(thread: &mut Thread, array: Handle, index: i32) -> Result<Option<Handle>> {
    let (component, index) = element_at(thread, array, index)?;
    if component.kind() == Kind::Reference {
        return thread.load_element(array, index);
    }
    let value = array.get(thread).read_element(thread, index);
    boxing::to_object(thread, component.kind(), value)
}

fn get_primitive<T: Primitive>(thread: &mut Thread, array: Handle, index: i32) -> Result<T> {
    let (component, index) = element_at(thread, array, index)?;
    if component.kind() == Kind::Reference {
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"));
    }
    let value = widen(array.get(thread).read_element(thread, index), component.kind(), T::KIND);
    let value = value.ok_or_else(|| mismatch(thread, &component))?;
    Ok(T::from_bits(value.to_bits(thread)))
}

fn set(thread: &mut Thread, array: Handle, index: i32, value: Option<Handle>) -> Result<()> {
    let (component, index) = element_at(thread, array, index)?;
    let value = convert(thread, value.map(|value| value.get(thread)), &component);
    let value = value.ok_or_else(|| mismatch(thread, &component))?;
    write(thread, array, component.kind(), index, value)
}

fn set_primitive<T: Returned>(thread: &mut Thread, array: Handle, index: i32, value: T) -> Result<()> {
    let (component, index) = element_at(thread, array, index)?;
    let value =
        widen(value.into_value(thread), T::KIND, component.kind()).ok_or_else(|| mismatch(thread, &component))?;
    write(thread, array, component.kind(), index, value)
}

pub(crate) fn new_array(thread: &mut Thread, component: &Class, length: i32) -> Result<Handle> {
    if component.kind() == Kind::Void {
        return Err(thread.throw_plain(names::ILLEGAL_ARGUMENT));
    }
    let class = component.array_class(thread)?;
    thread.new_array(class, length)
}

fn new_multi_array(thread: &mut Thread, element: &Class, lengths: Handle) -> Result<Handle> {
    let lengths: Vec<i32> = lengths.get(thread).elements().collect();
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Wrong number of dimensions"));
    }
    if element.kind() == Kind::Void {
        return Err(thread.throw_plain(names::ILLEGAL_ARGUMENT));
    }
    let class = lengths.iter().try_fold(element, |class, _| class.array_class(thread))?;
    thread.new_multi_array(class, &lengths)
}
