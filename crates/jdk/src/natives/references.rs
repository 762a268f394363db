//! `java.lang.ref.Reference`.

use super::builtin::builtin;
use longship_vm::lang::reference::REFERENT;
use longship_vm::{Handle, NativeMethod, Result, Thread, vm};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    if !matches!(class, "java/lang/ref/Reference" | "java/lang/ref/PhantomReference") {
        return None;
    }
    Some(match name {
        // Only later updates of JDK 25 have it.
        "get0" => builtin(get),
        "refersTo0" => builtin(refers_to),
        "clear0" => builtin(clear),
        "hasReferencePendingList" => builtin(|_: &mut Thread| Ok(vm().heap.has_pending_references())),
        "getAndClearReferencePendingList" => {
            builtin(|thread: &mut Thread| Ok(vm().heap.take_pending_references(thread)))
        }
        "waitForReferencePendingList" => builtin(wait_for_pending),
        _ => return None,
    })
}

fn get(thread: &mut Thread, this: Handle) -> Result<Option<Handle>> {
    Ok(REFERENT.get(this.get(thread)).map(|referent| thread.handle(referent)))
}

fn refers_to(thread: &mut Thread, this: Handle, object: Option<Handle>) -> Result<bool> {
    Ok(REFERENT.get(this.get(thread)) == object.map(|object| object.get(thread)))
}

fn clear(thread: &mut Thread, this: Handle) -> Result<()> {
    REFERENT.set(this.get(thread), None);
    Ok(())
}

fn wait_for_pending(thread: &mut Thread) -> Result<()> {
    vm().heap.wait_for_pending_references(thread);
    Ok(())
}
