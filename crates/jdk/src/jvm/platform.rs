//! What native libraries ask about the VM and the machine.

use crate::boot;
use crate::jni::boundary::{Env, Ref};
use crate::natives::system;
use crate::properties::properties;
use longship_vm::lang::known::STRING;
use longship_vm::vm;
use std::ffi::c_char;

/// The system properties that the VM and its command line set: each name, followed by its value.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetProperties(env: Env) -> Ref {
    let texts: Vec<String> = properties(boot::launch()).into_iter().flat_map(|(name, value)| [name, value]).collect();
    env.enter_for_value(|thread| {
        thread.new_reference_array(STRING.loaded(), texts, |thread, text| thread.new_string(&text).map(Some))
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetVmArguments(env: Env) -> Ref {
    env.enter_for_value(|thread| {
        thread.new_reference_array(STRING.loaded(), &vm().flags.arguments, |thread, it| thread.new_string(it).map(Some))
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetTemporaryDirectory(env: Env) -> Ref {
    env.enter_for_value(|thread| thread.new_string("/tmp"))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime(_: Env, _class: Ref) -> i64 {
    system::nano_time()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis(_: Env, _class: Ref) -> i64 {
    system::current_time_millis()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_ActiveProcessorCount() -> i32 {
    vm().resources.processors() as i32
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsUseContainerSupport() -> bool {
    vm().flags.use_container_support
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsContainerized() -> bool {
    vm().resources.is_containerized()
}

/// The milliseconds since the last collection of the old generation. RMI asks for one when that is long ago.
#[unsafe(no_mangle)]
extern "C" fn JVM_MaxObjectInspectionAge() -> i64 {
    let last = vm().heap.journal.last_of_old().map(|collection| collection.pause.end);
    vm().uptime().saturating_sub(last.unwrap_or_default()).as_millis() as i64
}

/// Paths need no conversion on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}
