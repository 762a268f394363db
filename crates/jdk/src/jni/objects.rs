//! What can be done with any object.

use super::boundary::{Env, Ref};
use crate::natives::unsafe_access::unsafe_layout::allocate_instance;
use longship_vm::ClassKey;
use longship_vm::lang::names;

static VIRTUAL_THREAD: ClassKey = ClassKey::new("java/lang/BaseVirtualThread");

pub(super) extern "C" fn allocate(env: Env, class: Ref) -> Ref {
    env.enter_for_value(|thread| {
        let object = class.class(thread).and_then(|class| allocate_instance(thread, &class));
        object.inspect(|&object| thread.report_native_allocation(object))
    })
}

pub(super) extern "C" fn class_of(env: Env, object: Ref) -> Ref {
    env.enter_for_value(|thread| Ok(object.handle(thread)?.get(thread).class().mirror_handle(thread)))
}

/// Unlike `instanceof`, it takes null for an instance of every class.
pub(super) extern "C" fn is_instance_of(env: Env, object: Ref, class: Ref) -> bool {
    env.enter(|thread| {
        let class = class.class(thread)?;
        Ok(object.object(thread).is_none_or(|object| class.primitive_kind().is_none() && object.is_instance_of(&class)))
    })
}

pub(super) extern "C" fn is_virtual_thread(env: Env, object: Ref) -> bool {
    env.enter_bare(|thread| object.object(thread).is_some_and(|object| VIRTUAL_THREAD.has_instance(object)))
}

pub(super) extern "C" fn monitor_enter(env: Env, object: Ref) -> i32 {
    env.enter_for_status(|thread| {
        let object = object.handle(thread)?;
        thread.check_lockable(object).map(|()| thread.lock(object))
    })
}

pub(super) extern "C" fn monitor_exit(env: Env, object: Ref) -> i32 {
    let outcome = env.enter_any_time(|thread| {
        let object = object.handle(thread)?;
        if thread.unlock(object.get(thread)) {
            return Ok(());
        }
        Err(thread.throw_new(names::ILLEGAL_MONITOR_STATE, "current thread is not owner"))
    });
    outcome.map_or(jni_sys::JNI_ERR, |()| jni_sys::JNI_OK)
}
