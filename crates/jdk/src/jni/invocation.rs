//! The `JavaVM`.

use super::boundary::{Env, Out, Ref, Text};
use super::table::{Function, env_address};
use crate::{boot, embedding, services, threads};
use jni_sys::{
    JNI_EDETACHED, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4, JNI_VERSION_1_6,
    JNI_VERSION_1_8, JNI_VERSION_9, JNI_VERSION_10, JNI_VERSION_19, JNI_VERSION_20, JNI_VERSION_21, JNI_VERSION_24,
};
use longship_vm::Thread;
use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;

thread_local! {
    /// Whether this thread runs C's exit handlers. One that asks learns that there is no VM to call any more.
    pub static IS_EXITING: Cell<bool> = const { Cell::new(false) };
}

const VERSIONS: [i32; 11] = [
    JNI_VERSION_1_1,
    JNI_VERSION_1_2,
    JNI_VERSION_1_4,
    JNI_VERSION_1_6,
    JNI_VERSION_1_8,
    JNI_VERSION_9,
    JNI_VERSION_10,
    JNI_VERSION_19,
    JNI_VERSION_20,
    JNI_VERSION_21,
    JNI_VERSION_24,
];

type JavaVm = &'static &'static [Function; 8];

/// In the order of `JNIInvokeInterface_`.
static JAVA_VM: &[Function; 8] = &[
    Function::RESERVED,
    Function::RESERVED,
    Function::RESERVED,
    Function(destroy as _),
    Function(attach::<false> as _),
    Function(detach as _),
    Function(get_env as _),
    Function(attach::<true> as _),
];

pub fn is_supported_version(version: i32) -> bool {
    VERSIONS.contains(&version)
}

/// The `JavaVM *` that native code is given.
pub fn java_vm_address() -> usize {
    std::ptr::from_ref(&JAVA_VM).expose_provenance()
}

pub(super) extern "C" fn version(_: Env) -> i32 {
    JNI_VERSION_24
}

pub(super) extern "C" fn java_vm(_: Env, result: Out<JavaVm>) -> i32 {
    result.set(&JAVA_VM);
    JNI_OK
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(machines: Out<JavaVm>, capacity: i32, count: Out<i32>) -> i32 {
    let exists = boot::has_started() && !embedding::IS_DESTROYED.load(SeqCst);
    if exists && capacity > 0 {
        machines.set(&JAVA_VM);
    }
    count.set(exists.into());
    JNI_OK
}

/// Of a `JavaVMInitArgs` it reads the version, and there are no defaults to fill in.
#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(&version: &i32) -> i32 {
    if version != JNI_VERSION_1_1 && is_supported_version(version) { JNI_OK } else { JNI_ERR }
}

extern "C" fn destroy(_: JavaVm) -> i32 {
    // SAFETY: only native code has a `JavaVM` to call this with.
    if unsafe { embedding::destroy() } { JNI_OK } else { JNI_ERR }
}

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct Identity {
    version: i32,
    name: Text,
    group: Ref,
}

extern "C" fn attach<const IS_DAEMON: bool>(machine: JavaVm, env: Out<usize>, identity: Option<&Identity>) -> i32 {
    let identify = |thread: &mut Thread| {
        let Some(Identity { name, group, .. }) = identity.filter(|given| is_supported_version(given.version)) else {
            return Ok([None, None]);
        };
        let name = name.as_name().map(|name| thread.new_string_from_name(name)).transpose()?;
        Ok([group.nullable(thread), name])
    };
    if IS_EXITING.get() || !Thread::is_attached() && !threads::attach(IS_DAEMON, identify) {
        return JNI_ERR;
    }
    get_env(machine, env, JNI_VERSION_24)
}

extern "C" fn detach(_: JavaVm) -> i32 {
    if IS_EXITING.get() {
        return JNI_ERR;
    }
    // SAFETY: only native code has a `JavaVM` to call this with.
    if !Thread::is_attached() || unsafe { threads::detach() } { JNI_OK } else { JNI_ERR }
}

extern "C" fn get_env(_: JavaVm, env: Out<usize>, version: i32) -> i32 {
    if let Some(environment) = services().new_environment(version) {
        env.set(environment);
        return JNI_OK;
    }
    let status = match (Thread::is_attached() && !IS_EXITING.get(), is_supported_version(version)) {
        (false, _) => JNI_EDETACHED,
        (true, false) => JNI_EVERSION,
        (true, true) => JNI_OK,
    };
    env.set(if status == JNI_OK { env_address() } else { 0 });
    status
}
