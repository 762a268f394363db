//! `Object`, `System`, `Runtime`, and the leaf methods of `String`, `Float` and `Double`.

use super::builtin::{NOTHING, builtin};
use longship_vm::lang::known::CLONEABLE;
use longship_vm::{Cause, Handle, NativeMethod, Result, Thread, clock, vm};

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        ("java/lang/Object", "getClass") => {
            builtin(|thread: &mut Thread, this: Handle| Ok(this.get(thread).class().mirror_handle(thread)))
        }
        ("java/lang/Object", "hashCode") | ("java/lang/System", "identityHashCode") => builtin(identity_hash),
        ("java/lang/Object", "clone") => builtin(clone),
        ("java/lang/System", "registerNatives") => NOTHING,
        ("java/lang/System", "nanoTime") => builtin(|_: &mut Thread| Ok(clock::nano_time())),
        ("java/lang/System", "currentTimeMillis") => builtin(|_: &mut Thread| Ok(clock::current_time_millis())),
        ("jdk/internal/misc/VM", "getNanoTimeAdjustment") => {
            builtin(|_: &mut Thread, second: i64| Ok(clock::nanos_since(second)))
        }
        ("java/lang/Runtime", "availableProcessors") => {
            builtin(|_: &mut Thread, _: Handle| Ok(vm().resources.processors() as i32))
        }
        ("java/lang/Runtime", "maxMemory") => builtin(|_: &mut Thread, _: Handle| Ok(vm().heap.max_bytes() as i64)),
        ("java/lang/Runtime", "totalMemory") => builtin(|_: &mut Thread, _: Handle| Ok(JVM_TotalMemory())),
        ("java/lang/Runtime", "freeMemory") => builtin(|_: &mut Thread, _: Handle| Ok(JVM_FreeMemory())),
        ("java/lang/Runtime", "gc") => builtin(collect),
        ("java/lang/String", "intern") => builtin(|thread: &mut Thread, this: Handle| Ok(thread.intern(this))),
        ("java/lang/Float", "floatToRawIntBits") => builtin(|_: &mut Thread, value: f32| Ok(value.to_bits() as i32)),
        ("java/lang/Float", "intBitsToFloat") => builtin(|_: &mut Thread, bits: i32| Ok(f32::from_bits(bits as u32))),
        ("java/lang/Double", "doubleToRawLongBits") => builtin(|_: &mut Thread, value: f64| Ok(value.to_bits() as i64)),
        ("java/lang/Double", "longBitsToDouble") => {
            builtin(|_: &mut Thread, bits: i64| Ok(f64::from_bits(bits as u64)))
        }
        _ => return None,
    })
}

fn identity_hash(thread: &mut Thread, object: Option<Handle>) -> Result<i32> {
    Ok(object.map_or(0, |object| object.get(thread).identity_hash(thread)))
}

fn clone(thread: &mut Thread, this: Handle) -> Result<Handle> {
    let class = this.get(thread).class();
    if !class.is_subtype_of(CLONEABLE.loaded()) {
        return Err(thread.throw_new("java/lang/CloneNotSupportedException", class.to_string()));
    }
    thread.clone_object(this)
}

/// Profilers call this and the next themselves.
#[unsafe(no_mangle)]
extern "C" fn JVM_TotalMemory() -> i64 {
    vm().heap.occupancy().committed as i64
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FreeMemory() -> i64 {
    let heap = vm().heap.occupancy();
    (heap.committed - heap.used()) as i64
}

fn collect(thread: &mut Thread, _runtime: Handle) -> Result<()> {
    match (vm().flags.disable_explicit_gc, vm().flags.explicit_gc_invokes_concurrent) {
        (true, _) => {}
        (false, true) => vm().heap.collect_concurrently(thread, Cause::Explicit),
        (false, false) => vm().heap.collect(thread, Cause::Explicit),
    }
    Ok(())
}
