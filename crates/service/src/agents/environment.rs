//! A `jvmtiEnv`: what one agent may do, and what it wants to hear of.

use super::functions::{self, Table};
use longship_jdk::jni::boundary::Ref;
use parking_lot::{Mutex, RwLock};
use std::ffi::c_char;

/// Bits of the first word of a `jvmtiCapabilities`.
pub(super) const CAN_REDEFINE: u64 = 1 << 9;
pub(super) const CAN_SET_NATIVE_PREFIX: u64 = 1 << 36;
pub(super) const CAN_RETRANSFORM: u64 = 1 << 37;
const CAN_KEEP_METHOD_ORDER: u64 = 1 << 15;
pub(super) const POTENTIAL_CAPABILITIES: u64 =
    CAN_REDEFINE | CAN_SET_NATIVE_PREFIX | CAN_RETRANSFORM | CAN_KEEP_METHOD_ORDER;

pub(super) type StartCallback = unsafe extern "C" fn(&'static Environment, jni: usize, thread: Ref);
pub(super) type ClassFileCallback = unsafe extern "C" fn(
    &'static Environment,
    jni: usize,
    redefined: Ref,
    loader: Ref,
    name: *const c_char,
    protection_domain: Ref,
    length: i32,
    bytes: *const u8,
    new_length: &mut i32,
    new_bytes: &mut *mut u8,
);

/// The start of a `jvmtiEventCallbacks`.
#[derive(Copy, Clone, Default)]
#[repr(C)]
pub(super) struct Callbacks {
    start: Option<StartCallback>,
    never_sent: [usize; 3],
    class_file: Option<ClassFileCallback>,
}

#[derive(Default)]
pub(super) struct State {
    pub capabilities: u64,
    pub callbacks: Callbacks,
    pub wants_start: bool,
    pub wants_class_files: bool,
    pub native_prefixes: Vec<Vec<u8>>,
    /// A word of the agent's own.
    pub storage: usize,
}

#[repr(C)]
pub(super) struct Environment {
    functions: &'static Table,
    /// Never locked across a safepoint or a callback.
    pub state: Mutex<State>,
}

/// In the order of their making, which is that of their callbacks. None is ever freed.
static ALL: RwLock<Vec<&'static Environment>> = RwLock::new(Vec::new());

impl Environment {
    pub fn all() -> Vec<&'static Self> {
        ALL.read().clone()
    }

    pub fn can(&self, capability: u64) -> bool {
        self.state.lock().capabilities & capability != 0
    }

    pub fn on_start(&self) -> Option<StartCallback> {
        let state = self.state.lock();
        state.callbacks.start.filter(|_| state.wants_start)
    }

    pub fn on_class_file(&self) -> Option<ClassFileCallback> {
        let state = self.state.lock();
        state.callbacks.class_file.filter(|_| state.wants_class_files)
    }

    pub fn dispose(&self) {
        ALL.write().retain(|&other| !std::ptr::eq(other, self));
    }
}

/// Whether `GetEnv` is asked for JVMTI, of a version that JDK 25 has.
pub(crate) fn is_jvmti_version(version: i32) -> bool {
    (0x3001_0000..0x301A_0000).contains(&version)
}

/// The address of a new environment.
pub(crate) fn new_environment() -> usize {
    let environment = Box::leak(Box::new(Environment { functions: functions::table(), state: Mutex::default() }));
    ALL.write().push(environment);
    std::ptr::from_ref(environment).expose_provenance()
}

/// What agents have put before the names of the native methods that they wrap, in the order in which they did.
pub(crate) fn native_method_prefixes() -> Vec<Vec<u8>> {
    let mut environments = Environment::all();
    environments.sort_by_key(|environment| environment.can(CAN_RETRANSFORM));
    environments.iter().flat_map(|environment| environment.state.lock().native_prefixes.clone()).collect()
}
