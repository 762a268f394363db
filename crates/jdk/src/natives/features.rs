//! What the library asks about optional parts of the VM, and the performance counters that it keeps regardless.

use super::builtin::{FALSE, NOTHING, builtin};
use longship_vm::{Handle, NativeMethod, Result, Thread, vm};
use std::sync::atomic::AtomicI64;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        // Nothing is archived, and nothing is being archived.
        ("jdk/internal/misc/CDS", "getCDSConfigStatus") => builtin(|_: &mut Thread| Ok(0_i32)),
        ("jdk/internal/misc/CDS", "getRandomSeedForDumping") => builtin(|_: &mut Thread| Ok(0_i64)),
        ("jdk/internal/misc/CDS", "initializeFromArchive" | "logLambdaFormInvoker") => NOTHING,
        ("jdk/internal/misc/CDS", "needsClassInitBarrier0") => FALSE,
        ("jdk/internal/misc/VM", "initialize") => NOTHING,
        ("jdk/internal/misc/PreviewFeatures", "isPreviewEnabled") => {
            builtin(|_: &mut Thread| Ok(vm().flags.enable_preview))
        }
        ("java/lang/ref/Finalizer", "isFinalizationEnabled") => builtin(|_: &mut Thread| Ok(vm().flags.finalization)),
        // It only feeds statistics, which are not kept.
        ("java/lang/ref/Finalizer", "reportComplete") => NOTHING,
        ("jdk/internal/misc/ScopedMemoryAccess" | "jdk/internal/perf/Perf", "registerNatives") => NOTHING,
        ("jdk/internal/perf/Perf", "createLong") => builtin(create_counter),
        ("jdk/internal/perf/Perf", "createByteArray") => builtin(create_text_counter),
        _ => return None,
    })
}

/// A counter that only the library sees: there is no shared file for tools to read it from.
fn create_counter(
    thread: &mut Thread,
    _perf: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> Result<Handle> {
    let counter = Box::into_raw(Box::new(AtomicI64::new(value)));
    crate::jni::new_direct_buffer(thread, counter.expose_provenance(), size_of::<i64>() as i64)
}

fn create_text_counter(
    thread: &mut Thread,
    _perf: Handle,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: Handle,
    capacity: i32,
) -> Result<Handle> {
    let mut bytes = value.get(thread).bytes(0, value.get(thread).length());
    bytes.resize(bytes.len().max(capacity.max(0) as usize), 0);
    let bytes = bytes.leak();
    crate::jni::new_direct_buffer(thread, bytes.as_mut_ptr().expose_provenance(), bytes.len() as i64)
}
