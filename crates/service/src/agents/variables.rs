//! Local variables.

use super::calls::{Call, give, need};
use super::stacks::depth_of;
use super::status::{Outcome, Status, require};
use super::threads::own_or_suspended;
use longship_classfile::{FieldType, Kind};
use longship_jdk::jni::boundary::{Out, Ref};
use longship_vm::{Class, Primitive, Stack, Thread, Value};

/// Whether the value is of a type that `user` names. Loading nothing, it goes by names if the class has not resolved the type.
pub(super) fn admits(thread: &Thread, user: &Class, declared: FieldType<'_>, value: Value) -> bool {
    fn has_name(class: &Class, declared: FieldType<'_>) -> bool {
        match class.component().zip(declared.component()) {
            Some((component, declared)) if declared.kind() == Kind::Reference => has_name(component, declared),
            Some((component, declared)) => component.kind() == declared.kind(),
            None => class.ancestry().chain(class.all_interfaces()).any(|it| Some(it.name()) == declared.class_name()),
        }
    }
    let object = if let Value::Reference(Some(object)) = value { Some(object.get(thread)) } else { None };
    declared.kind().stack_kind() == value.kind()
        && object.is_none_or(|object| match user.loader().find_loaded_type(declared) {
            Some(class) => object.is_instance_of(class),
            None => has_name(object.class(), declared),
        })
}

/// The variable's class and its declared type, if its method has a table of them.
fn declaration<'s>(stack: &Stack<'s>, depth: usize, slot: i32) -> Outcome<Option<(&'s Class, FieldType<'s>)>> {
    let frame = stack.frames().nth(depth).ok_or(Status::NoMoreFrames)?;
    let (code, bci) = frame.method.info().code.as_ref().zip(frame.bci()).ok_or(Status::OpaqueFrame)?;
    require((0..code.max_locals.into()).contains(&slot), Status::InvalidSlot)?;
    if code.local_variables().len() == 0 {
        return Ok(None);
    }
    let is_it = |it: &longship_classfile::LocalVariable| {
        i32::from(it.slot) == slot && it.start <= bci && bci - it.start <= it.length
    };
    // One variable's range may end where the next one's starts.
    let variable = code.local_variables().filter(is_it).max_by_key(|it| it.start).ok_or(Status::InvalidSlot)?;
    let declared = frame.method.constants().pool().utf8(variable.descriptor).and_then(FieldType::parse);
    Ok(Some((frame.method.class(), declared.ok_or(Status::InvalidSlot)?)))
}

fn read(thread: &mut Thread, target: Ref, depth: i32, slot: i32, kind: Kind) -> Outcome<Value> {
    let (depth, debuggee) = (depth_of(depth)?, own_or_suspended(thread, target)?);
    thread.examine(&debuggee, |thread, stack| {
        let declared = declaration(stack, depth, slot)?;
        require(declared.is_none_or(|(_, it)| it.kind().stack_kind() == kind), Status::TypeMismatch)?;
        Ok(stack.variable(thread, depth, slot as usize, kind)?)
    })
}

fn write(thread: &mut Thread, target: Ref, depth: i32, slot: i32, value: Value) -> Outcome {
    let (depth, debuggee) = (depth_of(depth)?, own_or_suspended(thread, target)?);
    thread.examine(&debuggee, |thread, stack| {
        let declared = declaration(stack, depth, slot)?;
        require(declared.is_none_or(|(user, it)| admits(thread, user, it, value)), Status::TypeMismatch)?;
        Ok(stack.set_variable(thread, depth, slot as usize, value)?)
    })
}

pub(super) fn get<T: Primitive>(
    thread: &mut Thread,
    _: &Call,
    target: Ref,
    depth: i32,
    slot: i32,
    result: Out<T>,
) -> Outcome {
    need(&result)?;
    give(result, T::from_bits(read(thread, target, depth, slot, T::KIND)?.to_bits(thread)))
}

pub(super) fn get_object(
    thread: &mut Thread,
    call: &Call,
    target: Ref,
    depth: i32,
    slot: i32,
    result: Out<Ref>,
) -> Outcome {
    need(&result)?;
    let object = read(thread, target, depth, slot, Kind::Reference)?.reference();
    call.give_object(thread, result, object.map(|it| it.get(thread)))
}

pub(super) fn receiver(thread: &mut Thread, call: &Call, target: Ref, depth: i32, result: Out<Ref>) -> Outcome {
    let (depth, debuggee) = (depth_of(depth)?, own_or_suspended(thread, target)?);
    thread.examine(&debuggee, |thread, stack| {
        require(!stack.frames().nth(depth).ok_or(Status::NoMoreFrames)?.method.is_static(), Status::InvalidSlot)?;
        let object = stack.receiver(thread, depth)?;
        call.give_object(thread, result, object.map(|it| it.get(thread)))
    })
}

pub(super) fn set<T: Into<Value>>(
    thread: &mut Thread,
    _: &Call,
    target: Ref,
    depth: i32,
    slot: i32,
    value: T,
) -> Outcome {
    write(thread, target, depth, slot, value.into())
}

pub(super) fn set_object(thread: &mut Thread, _: &Call, target: Ref, depth: i32, slot: i32, value: Ref) -> Outcome {
    write(thread, target, depth, slot, thread.nullable_handle(value.object(thread)).into())
}
