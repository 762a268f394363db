//! What `Unsafe` tells and does about classes: offsets, initialization and bare instances.

use crate::natives::builtin::{NOTHING, builtin};
use crate::natives::reflection::members::field_of;
use longship_classfile::Name;
use longship_vm::lang::known::CLASS;
use longship_vm::lang::{names, string};
use longship_vm::{Class, Handle, NativeMethod, Result, Thread};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    if class != "jdk/internal/misc/Unsafe" {
        return None;
    }
    Some(match name {
        "registerNatives" => NOTHING,
        "objectFieldOffset0" => builtin(field_offset::<false>),
        "staticFieldOffset0" => builtin(field_offset::<true>),
        "objectFieldOffset1" => builtin(named_field_offset),
        "staticFieldBase0" => {
            builtin(|thread: &mut Thread, _: Handle, field: Handle| Ok(field_of(field.get(thread)).class().keep()))
        }
        "arrayBaseOffset0" => {
            builtin(|thread: &mut Thread, _: Handle, class: &Class| Ok(array_layout(thread, class)?.0))
        }
        "arrayIndexScale0" => {
            builtin(|thread: &mut Thread, _: Handle, class: &Class| Ok(array_layout(thread, class)?.1))
        }
        "shouldBeInitialized0" => builtin(|_: &mut Thread, _: Handle, class: &Class| Ok(!class.is_initialized())),
        "ensureClassInitialized0" => builtin(|thread: &mut Thread, _: Handle, class: &Class| class.initialize(thread)),
        "allocateInstance" => builtin(|thread: &mut Thread, _: Handle, class: &Class| allocate_instance(thread, class)),
        "throwException" => {
            builtin(|thread: &mut Thread, _: Handle, exception: Handle| Err::<(), _>(thread.throw(exception)))
        }
        "getLoadAverage0" => builtin(load_average),
        _ => return None,
    })
}

fn field_offset<const IS_STATIC: bool>(thread: &mut Thread, _unsafe: Handle, field: Handle) -> Result<i64> {
    let field = field_of(field.get(thread));
    if field.is_static() == IS_STATIC {
        Ok(field.marked_offset().into())
    } else {
        Err(thread.throw_plain(names::ILLEGAL_ARGUMENT))
    }
}

fn named_field_offset(thread: &mut Thread, _unsafe: Handle, class: &Class, name: Handle) -> Result<i64> {
    let name = string::to_modified_utf8(name.get(thread));
    let field = class.declared_field(Name(&name)).filter(|field| field.info().is_some());
    field.map(|field| field.marked_offset().into()).ok_or_else(|| thread.throw_new(names::INTERNAL, Name(&name)))
}

/// The offset of element 0, and the size of an element.
fn array_layout(thread: &mut Thread, class: &Class) -> Result<(i32, i32)> {
    let layout = class.array_layout().map(|(base, scale)| (base as i32, scale as i32));
    layout.ok_or_else(|| thread.throw_new(names::ILLEGAL_ARGUMENT, format_args!("{class} is not an array class")))
}

/// An instance on which no constructor has run, of a class that has not been checked or initialized yet.
pub(crate) fn allocate_instance(thread: &mut Thread, class: &Class) -> Result<Handle> {
    if class.is_abstract() {
        return Err(thread.throw_new("java/lang/InstantiationException", class));
    }
    if class == CLASS.loaded() {
        return Err(thread.throw_new("java/lang/IllegalAccessException", class));
    }
    class.initialize(thread)?;
    thread.new_instance(class)
}

fn load_average(thread: &mut Thread, _unsafe: Handle, target: Handle, count: i32) -> Result<i32> {
    let mut averages = [0.0; 3];
    let wanted = (count.max(0) as usize).min(averages.len()).min(target.get(thread).length());
    // SAFETY: there is room for that many values.
    let found = unsafe { libc::getloadavg(averages.as_mut_ptr(), wanted as i32) };
    target.get(thread).write_elements(0, &averages[..found.max(0) as usize]);
    Ok(found)
}
