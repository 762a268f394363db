//! What native libraries ask about the VM and the machine.

use super::libraries::jdk_symbol;
use crate::jni::boundary::{Env, Ref};
use crate::jni::env_address;
use crate::properties::properties;
use longship_flags::bytes_of_word;
use longship_vm::lang::known::STRING;
use longship_vm::vm;
use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStringExt;

/// An array of words of the command line, which the library decodes as it does file names.
fn platform_strings(env: &Env, words: &[String]) -> Ref {
    // SAFETY: this is the type that the library declares.
    let decode: unsafe extern "C" fn(env: usize, *const c_char) -> Ref =
        unsafe { std::mem::transmute(jdk_symbol("libjava.so", c"JNU_NewStringPlatform")) };
    env.enter_for_value(|thread| {
        thread.new_reference_array(STRING.loaded(), words, |thread, word| {
            if word.is_ascii() {
                return thread.new_string(word).map(Some);
            }
            let bytes = CString::new(bytes_of_word(&word.replace('\0', "")).into_vec()).expect("it has no zero left");
            // SAFETY: the bytes are a C string, and the library has learnt its encoding before it asks for any word.
            let string =
                thread.with_local_frame(|thread| thread.blocking(|| unsafe { decode(env_address(), bytes.as_ptr()) }));
            thread.check_exception().map(|()| thread.nullable_handle(string.object(thread)))
        })
    })
}

/// The system properties that the VM and its command line set: each name, followed by its value.
#[unsafe(no_mangle)]
extern "C" fn JVM_GetProperties(env: Env) -> Ref {
    let words: Vec<String> = properties().into_iter().flat_map(|(name, value)| [name, value]).collect();
    platform_strings(&env, &words)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetVmArguments(env: Env) -> Ref {
    platform_strings(&env, &vm().flags.arguments)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_GetTemporaryDirectory(env: Env) -> Ref {
    env.enter_for_value(|thread| thread.new_string("/tmp"))
}

#[unsafe(no_mangle)]
extern "C" fn JVM_NanoTime(_: Env, _class: Ref) -> i64 {
    longship_vm::clock::nano_time()
}

#[unsafe(no_mangle)]
extern "C" fn JVM_CurrentTimeMillis(_: Env, _class: Ref) -> i64 {
    longship_vm::clock::current_time_millis()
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
