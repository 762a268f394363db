//! Scoped values. A thread has their bindings in a field; the VM keeps a cache, and can find the bindings on the stack.

use super::THREAD_FIELDS;
use crate::natives::builtin::{NOTHING, builtin};
use longship_vm::lang::known::THREAD;
use longship_vm::lang::names;
use longship_vm::{FieldKey, Handle, Method, NativeMethod, Reference, Result, Thread};

static CACHE: FieldKey<Reference> = FieldKey::new(&THREAD, THREAD_FIELDS[0].0);
static BINDINGS: FieldKey<Reference> = FieldKey::new(&THREAD, "scopedValueBindings");

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        (names::THREAD, "scopedValueCache") => builtin(cache),
        (names::THREAD, "setScopedValueCache") => builtin(set_cache),
        (names::THREAD, "findScopedValueBindings") => builtin(find_bindings),
        // It only has to be called.
        (names::THREAD, "ensureMaterializedForStackWalk") => NOTHING,
        _ => return None,
    })
}

fn cache(thread: &mut Thread) -> Result<Option<Handle>> {
    Ok(thread.nullable_handle(thread.object().and_then(|object| CACHE.get(object))))
}

fn set_cache(thread: &mut Thread, cache: Option<Handle>) -> Result<()> {
    thread.object().inspect(|&object| CACHE.set(object, cache.map(|cache| cache.get(thread))));
    Ok(())
}

/// Has the library ask for the bindings again when it next needs them.
pub(crate) fn forget(thread: &Thread) {
    if let Some(object) = thread.object() {
        CACHE.set(object, None);
        BINDINGS.set(object, None);
    }
}

/// Each method that runs code under some bindings has them as its first parameter.
fn find_bindings(thread: &mut Thread) -> Result<Option<Handle>> {
    let binds = |method: &Method| {
        let class = method.class();
        method.name() == "runWith"
            && class.loader().is_boot()
            && (class.name() == names::THREAD || class.name() == "java/lang/ScopedValue$Carrier")
    };
    Ok(thread.nullable_handle(thread.innermost_local(binds, 1)))
}
