//! Local, global and weak references.

use super::boundary::{Env, Ref, RefType};
use super::checks;
use jni_sys::{JNI_ERR, JNI_OK};
use longship_vm::lang::names;
use longship_vm::{Obj, Root, WeakRoot, vm};

/// HotSpot refuses more than the flag says, although memory is the only limit.
fn may_ask_for(capacity: i32) -> bool {
    let limit = vm().flags.max_jni_local_capacity;
    usize::try_from(capacity).is_ok_and(|capacity| limit == 0 || capacity <= limit)
}

pub(super) extern "C" fn ensure_local_capacity(_: Env, capacity: i32) -> i32 {
    if may_ask_for(capacity) { JNI_OK } else { JNI_ERR }
}

pub(super) extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    if !may_ask_for(capacity) {
        return JNI_ERR;
    }
    env.enter_bare(|thread| thread.push_local_frame());
    JNI_OK
}

pub(super) extern "C" fn pop_local_frame(env: Env, result: Ref) -> Ref {
    env.enter_bare(|thread| {
        let object = result.object(thread);
        thread.pop_local_frame();
        Ref::local(thread, object)
    })
}

pub(super) extern "C" fn new_local(env: Env, reference: Ref) -> Ref {
    env.enter_bare(|thread| Ref::local(thread, reference.object(thread)))
}

pub(super) extern "C" fn delete_local(env: Env, reference: Ref) {
    env.enter_bare(|thread| {
        reference.check(thread);
        let is_global = || matches!(reference.ref_type(), RefType::Global | RefType::Weak);
        checks::refuse_if(thread, "Invalid local JNI handle passed to DeleteLocalRef", is_global);
        thread.delete_local_reference(reference.cell_address());
    });
}

pub(super) extern "C" fn new_global(env: Env, reference: Ref) -> Ref {
    env.enter_bare(|thread| reference.object(thread).map(Ref::global).unwrap_or_default())
}

pub(super) extern "C" fn new_weak(env: Env, reference: Ref) -> Ref {
    env.enter(|thread| match reference.object(thread) {
        Some(object) if object.is_value() => {
            let class = object.class().to_string();
            Err(thread.throw_new(names::IDENTITY, format_args!("{class} is not an identity class")))
        }
        object => Ok(object.map(Ref::weak).unwrap_or_default()),
    })
}

/// Both `DeleteGlobalRef` and `DeleteWeakGlobalRef`: the tag tells which it is.
pub(super) extern "C" fn delete_global(env: Env, reference: Ref) {
    let address = reference.cell_address();
    env.enter_bare(|thread| match reference.ref_type() {
        // SAFETY: `Ref::global` forgot this root, and native code deletes a reference once.
        RefType::Global => drop(unsafe { Root::from_cell_address(address) }),
        // SAFETY: likewise for `Ref::weak`.
        RefType::Weak => drop(unsafe { WeakRoot::from_cell_address(address) }),
        RefType::Local => checks::refuse_if(thread, "Invalid global JNI handle passed to DeleteGlobalRef", || true),
        RefType::Null => {}
    });
}

pub(super) extern "C" fn ref_type(_: Env, reference: Ref) -> RefType {
    reference.ref_type()
}

pub(super) extern "C" fn is_same_object(env: Env, first: Ref, second: Ref) -> bool {
    env.enter_bare(|thread| Obj::are_same(first.object(thread), second.object(thread)))
}
