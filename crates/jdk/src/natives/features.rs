//! What the library asks about optional parts of the VM, and the performance counters that it keeps regardless.

use super::builtin::{FALSE, NOTHING, builtin};
use longship_abi::storage_shift;
use longship_classfile::Kind;
use longship_vm::{Class, Handle, NativeMethod, Result, Thread, lang::vectors, vm};
use std::sync::atomic::AtomicI64;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        // The library need not know of the start-up cache: `boot_layer` sets its fields and defines its modules beforehand.
        ("jdk/internal/misc/CDS", "getCDSConfigStatus") => builtin(|_: &mut Thread| Ok(0_i32)),
        ("jdk/internal/misc/CDS", "getRandomSeedForDumping") => builtin(|_: &mut Thread| Ok(0_i64)),
        ("jdk/internal/misc/CDS", "initializeFromArchive" | "defineArchivedModules" | "logLambdaFormInvoker") => {
            NOTHING
        }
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
        ("jdk/internal/perf/Perf", "highResCounter") => {
            builtin(|_: &mut Thread, _: Handle| Ok(vm().uptime().as_nanos() as i64))
        }
        ("jdk/internal/perf/Perf", "highResFrequency") => builtin(|_: &mut Thread, _: Handle| Ok(1_000_000_000_i64)),
        ("jdk/internal/vm/vector/VectorSupport", "registerNatives") => builtin(|_: &mut Thread| Ok(0_i32)),
        ("jdk/internal/vm/vector/VectorSupport", "getMaxLaneCount") => builtin(max_lane_count),
        // The library asks in order to choose among its native routines, and takes "avx" to promise vectors of 32 bytes.
        ("jdk/internal/vm/vector/VectorSupport", "getCPUFeatures") => builtin(|thread: &mut Thread| {
            thread.new_string(if vectors::preferred_bytes() == 32 { "avx avx2" } else { "" })
        }),
        _ => return None,
    })
}

/// How many values of a primitive type the Vector API's preferred species has, or -1 for another type.
fn max_lane_count(_: &mut Thread, lane: &Class) -> Result<i32> {
    let size = lane.primitive_kind().filter(|&kind| kind != Kind::Void).map(|kind| 1 << storage_shift(kind));
    Ok(size.map_or(-1, |size| vectors::preferred_bytes() as i32 / size))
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
