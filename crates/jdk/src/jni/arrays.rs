//! Arrays. The functions for primitive elements go by the array's own element size, so one serves every type.

use super::boundary::{Env, Out, Ref, allocate_buffer, release_buffer};
use super::checks;
use crate::natives::reflection::arrays::{element_at, new_array, shape_of};
use jni_sys::{JNI_ABORT, JNI_COMMIT};
use longship_classfile::Kind;
use longship_vm::lang::names;
use longship_vm::{Handle, Obj, Primitive, Result, Thread, vm};

pub(super) extern "C" fn length(env: Env, array: Ref) -> i32 {
    env.enter(|thread| array.handle(thread).and_then(|array| shape_of(thread, array)).map(|(_, length)| length as i32))
}

pub(super) extern "C" fn new_primitive<T: Primitive>(env: Env, length: i32) -> Ref {
    env.enter_for_value(|thread| {
        let array = thread.new_array(vm().classes.primitive_array(T::KIND), length);
        array.inspect(|&array| thread.report_native_allocation(array))
    })
}

pub(super) extern "C" fn new_of_objects(env: Env, length: i32, component: Ref, initial: Ref) -> Ref {
    env.enter_for_value(|thread| {
        let array = component.class(thread).and_then(|component| new_array(thread, &component, length))?;
        thread.report_native_allocation(array);
        if initial.object(thread).is_some() {
            (0..length).try_for_each(|index| thread.scope(|thread| store_object(thread, array, index, initial)))?;
        }
        Ok(array)
    })
}

pub(super) extern "C" fn get_object(env: Env, array: Ref, index: i32) -> Ref {
    env.enter_for_value(|thread| {
        let array = array.handle(thread)?;
        let (_, index) = element_at(thread, array, index)?;
        thread.load_element(array, index)
    })
}

fn store_object(thread: &mut Thread, array: Handle, index: i32, value: Ref) -> Result<()> {
    let (component, index) = element_at(thread, array, index)?;
    if let Some(misfit) =
        value.object(thread).map(|value| value.class()).filter(|class| !class.is_subtype_of(&component))
    {
        let (element, rest) = (
            component.element_type(),
            "[]".repeat(component.name().0.iter().take_while(|&&byte| byte == b'[').count()),
        );
        let message = format!("type mismatch: can not store {misfit} to {element}[{index}]{rest}");
        return Err(thread.throw_new(names::ARRAY_STORE, message));
    }
    let value = thread.nullable_handle(value.object(thread));
    thread.store_element(array, index, value)
}

pub(super) extern "C" fn set_object(env: Env, array: Ref, index: i32, value: Ref) {
    env.enter(|thread| array.handle(thread).and_then(|array| store_object(thread, array, index, value)));
}

/// The address and the size of a primitive array's elements: all, or a count from a start. The address is good until
/// the next safepoint.
#[inline]
fn memory_of(thread: &mut Thread, array: Ref, region: Option<(i32, i32)>) -> Result<(*mut u8, usize)> {
    let is_primitive = |array: &Obj<'_>| array.class().component().is_some_and(|it| it.kind() != Kind::Reference);
    let Some((first, length, (_, element_size))) = array
        .object(thread)
        .filter(is_primitive)
        .and_then(|it| Some((it.elements_address(), it.length(), it.class().array_layout()?)))
    else {
        array.handle(thread).and_then(|array| shape_of(thread, array))?;
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "Argument is not an array of primitive type"));
    };
    let (start, count) = region.map_or((0, length as i64), |(start, count)| (start.into(), count.into()));
    if count < 0 {
        return Err(thread.throw_new(names::ARRAY_INDEX_OUT_OF_BOUNDS, format_args!("Length {count} is negative")));
    }
    if start < 0 || start + count > length as i64 {
        let message = format!("Array region {start}..{} out of bounds for length {length}", start + count);
        return Err(thread.throw_new(names::ARRAY_INDEX_OUT_OF_BOUNDS, message));
    }
    Ok(((first + start as usize * element_size) as *mut u8, count as usize * element_size))
}

/// # Safety
/// `buffer` must have room for `count` elements.
pub(super) unsafe extern "C" fn get_region(env: Env, array: Ref, start: i32, count: i32, buffer: *mut u8) {
    env.enter(|thread| {
        let (elements, size) = memory_of(thread, array, Some((start, count)))?;
        // SAFETY: the region is inside the array, and the caller vouches for the buffer.
        unsafe { elements.copy_to(buffer, size) };
        Ok(())
    });
}

/// # Safety
/// `buffer` must hold `count` elements.
pub(super) unsafe extern "C" fn set_region(env: Env, array: Ref, start: i32, count: i32, buffer: *const u8) {
    env.enter(|thread| {
        let (elements, size) = memory_of(thread, array, Some((start, count)))?;
        // SAFETY: the region is inside the array, and the caller vouches for the buffer.
        unsafe { elements.copy_from(buffer, size) };
        Ok(())
    });
}

/// A copy, as native code may keep it across collections.
pub(super) extern "C" fn get_elements(env: Env, array: Ref, is_copy: Out<bool>) -> *mut u8 {
    env.enter(|thread| {
        let (elements, size) = memory_of(thread, array, None)?;
        let buffer = allocate_buffer(thread, size)?;
        // SAFETY: both have this size, and allocating reaches a safepoint only when it fails.
        unsafe { elements.copy_to_nonoverlapping(buffer, size) };
        is_copy.set(true);
        Ok(buffer)
    })
}

/// # Safety
/// `buffer` must come from [`get_elements`] of this array and, unless the mode is `JNI_COMMIT`, not be used again.
pub(super) unsafe extern "C" fn release_elements(env: Env, array: Ref, buffer: *mut u8, mode: i32) {
    if mode != JNI_ABORT {
        env.enter_any_time(|thread| {
            let (elements, size) = memory_of(thread, array, None)?;
            // SAFETY: the buffer was made with this size.
            unsafe { elements.copy_from_nonoverlapping(buffer, size) };
            Ok(())
        });
    }
    if mode != JNI_COMMIT {
        // SAFETY: the caller's contract.
        unsafe { release_buffer(buffer) };
    }
}

pub(super) extern "C" fn get_critical(env: Env, array: Ref, is_copy: Out<bool>) -> *mut u8 {
    let pinned = env.enter_any_time(|thread| {
        let (elements, _) = memory_of(thread, array, None)?;
        vm().heap.pin(array.handle(thread)?.get(thread));
        checks::count_critical_region(1);
        is_copy.set(false);
        Ok(elements)
    });
    pinned.unwrap_or_default()
}

pub(super) extern "C" fn release_critical(env: Env, array: Ref, _elements: *mut u8, _mode: i32) {
    checks::count_critical_region(-1);
    env.enter_bare(|thread| _ = array.object(thread).inspect(|&array| vm().heap.unpin(array)));
}
