//! Java agents. The JDK's `libinstrument` runs them, over the part of JVMTI that it needs.

mod environment;
mod functions;
mod status;
mod transformation;

pub(crate) use environment::{is_jvmti_version, native_method_prefixes, new_environment};
pub(crate) use transformation::{transform_new_class, transforms_classes};

use environment::Environment;
use longship_jdk::jni::boundary::Ref;
use longship_jdk::jni::{env_address, java_vm_address};
use longship_jdk::jvm::libraries::Library;
use longship_vm::{ClassKey, MethodKey, Result, Thread, vm};
use std::ffi::{CStr, CString, c_char, c_void};

static MODULES: ClassKey = ClassKey::new("jdk/internal/module/Modules");
static LOAD_MODULE: MethodKey = MethodKey::new(&MODULES, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");

/// Calls `Agent_OnLoad` or `Agent_OnAttach` with `jar` or `jar=options`, and returns its status.
fn enter_library(thread: &mut Thread, function: &CStr, agent: &str) -> i32 {
    type Entry = unsafe extern "C" fn(machine: usize, options: *const c_char, reserved: *mut c_void) -> i32;
    let Ok(agent) = CString::new(longship_flags::bytes_of_word(agent).into_encoded_bytes()) else {
        return jni_sys::JNI_EINVAL;
    };
    let call = || {
        // SAFETY: JVMTI gives both functions this type, and the library copies what it keeps of the string.
        unsafe {
            let entry: Entry = Library::open_from_jdk("libinstrument.so").function(function).ok()?;
            Some(entry(java_vm_address(), agent.as_ptr(), std::ptr::null_mut()))
        }
    };
    thread.with_local_frame(|thread| thread.blocking(call)).unwrap_or(jni_sys::JNI_ERR)
}

/// Reads the manifests of the command line's agents, before the library boots. Fails with the one that is unfit.
pub(crate) fn load_all(thread: &mut Thread) -> std::result::Result<(), &'static str> {
    let unfit = vm().flags.java_agents.iter().find(|agent| enter_library(thread, c"Agent_OnLoad", agent) != 0);
    unfit.map_or(Ok(()), |agent| Err(agent))
}

/// Runs their `premain` methods. If one fails, `libinstrument` ends the process.
pub(crate) fn start_all(thread: &mut Thread) {
    for environment in Environment::all() {
        let Some(callback) = environment.on_start() else { continue };
        thread.scope(|thread| {
            thread.with_local_frame(|thread| {
                let current = Ref::local(thread, thread.object());
                // SAFETY: the agent has registered the function for this event.
                thread.blocking(|| unsafe { callback(environment, env_address(), current) });
            });
        });
    }
}

/// Loads a module of the JDK that the program has not needed so far.
pub(crate) fn load_module(thread: &mut Thread, name: &str) -> Result<()> {
    let name = thread.new_string(name)?;
    LOAD_MODULE.call(thread, &[name.into()]).map(drop)
}

/// Runs the `agentmain` method of an agent, and returns `libinstrument`'s status.
pub(crate) fn load_into_running_vm(thread: &mut Thread, agent: &str) -> Result<i32> {
    load_module(thread, "java.instrument")?;
    let status = enter_library(thread, c"Agent_OnAttach", agent);
    thread.check_exception().map(|()| status)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_PrintWarningAtDynamicAgentLoad() -> bool {
    vm().flags.enable_dynamic_agent_loading.is_none()
}
