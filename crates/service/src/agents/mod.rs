//! Agents, and JVMTI, through which they see the VM. The JDK's `libinstrument` runs Java agents, and its `libjdwp` debuggers.

mod call_traces;
mod callbacks;
mod calls;
mod capabilities;
mod classes;
mod deferred;
mod environment;
mod events;
mod extensions;
mod first_heap_walks;
mod general;
mod heap_walks;
mod members;
mod modules;
mod monitors;
mod object_graph;
mod raw_monitors;
mod stacks;
mod status;
mod suspension;
mod table;
mod tags;
mod threads;
mod transformation;
mod variables;

pub(crate) use environment::{is_jvmti_version, native_method_prefixes, new_environment};
pub(crate) use transformation::{retransform, transform_new_class, transforms_classes};

use callbacks::Argument::{CurrentThread, Jni};
use calls::Phase;
use capabilities::can;
use environment::Environment;
use events::Kind;
use longship_flags::{Agent, bytes_of_word};
use longship_jdk::jni::java_vm_address;
use longship_jdk::jvm::libraries::Library;
use longship_jdk::{BootStage, boot};
use longship_vm::events::Event;
use longship_vm::{ClassKey, MethodKey, Result, Thread, console, is_debuggable, vm};
use parking_lot::Mutex;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;

static MODULES: ClassKey = ClassKey::new("jdk/internal/module/Modules");
static LOAD_MODULE: MethodKey = MethodKey::new(&MODULES, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");

/// Those whose agents have started.
static LIBRARIES: Mutex<Vec<Library>> = Mutex::new(Vec::new());

fn open(agent: &Agent) -> std::result::Result<Library, String> {
    let opened = if agent.is_path {
        Library::open_file(bytes_of_word(&agent.library).as_ref())
    } else {
        let file = bytes_of_word(&format!("lib{}.so", agent.library));
        let own = boot::launch().java_home.join("lib").join(&file);
        Library::open_file(if own.exists() { &own } else { Path::new(&file) })
    };
    let place = if agent.is_path { "in absolute path" } else { "on the library path" };
    opened.map_err(|error| format!("Could not find agent library {} {place}, with error: {error}", agent.library))
}

/// Calls `Agent_OnLoad` or `Agent_OnAttach`, and returns its status.
fn enter(thread: &mut Thread, agent: &Agent, function: &CStr) -> std::result::Result<i32, String> {
    type Entry = unsafe extern "C" fn(machine: usize, options: *const c_char, reserved: *mut c_void) -> i32;
    let library = thread.blocking(|| open(agent))?;
    // SAFETY: JVMTI gives both functions this type.
    let entry: Entry = unsafe { library.function(function) }.map_err(|_| {
        format!("Could not find {} function in the agent library: {}", function.to_string_lossy(), agent.library)
    })?;
    // Agents keep the string.
    let options = agent.options.as_ref().and_then(|it| CString::new(bytes_of_word(it).into_encoded_bytes()).ok());
    let options = options.map_or(std::ptr::null(), |options| options.into_raw().cast_const());
    // SAFETY: the arguments are what JVMTI says.
    let call = || unsafe { entry(java_vm_address(), options, std::ptr::null_mut()) };
    let status = thread.with_local_frame(|thread| thread.blocking(call));
    LIBRARIES.lock().extend((status == 0).then_some(library));
    events::update(thread);
    Ok(status)
}

/// Loads the command line's agents, before the library boots.
pub(crate) fn load_all(thread: &mut Thread) -> std::result::Result<(), String> {
    for agent in &vm().flags.agents {
        match (enter(thread, agent, c"Agent_OnLoad")?, &agent.options) {
            (0, _) => {}
            (_, Some(jar)) if agent.is_java() => return Err(format!("cannot load -javaagent:{jar}")),
            _ => return Err(format!("agent library failed Agent_OnLoad: {}", agent.library)),
        }
    }
    Phase::Primordial.begin();
    Ok(())
}

pub(crate) fn note_boot_stage(thread: &mut Thread, stage: BootStage) {
    let is_early = stage == BootStage::CoreClasses;
    if is_early { Phase::EarlyStart } else { Phase::Start }.begin();
    for env in Environment::all().into_iter().filter(|env| env.can(can::START_EARLY) == is_early) {
        callbacks::send_to(thread, env, Kind::VmStart, &[Jni]);
    }
}

/// Runs `premain` methods. If one fails, `libinstrument` ends the process.
pub(crate) fn start_all(thread: &mut Thread) {
    // HotSpot has these ready from the start, and debuggers look them up without waiting for them.
    for name in ["Exception", "RuntimeException", "NullPointerException", "StackOverflowError"]
        .iter()
        .filter(|_| is_debuggable())
    {
        let class = vm().classes.boot_loader().load(thread, format!("java/lang/{name}").as_str().into());
        _ = class.and_then(|class| class.initialize(thread)).map_err(|thrown| thread.catch(thrown));
    }
    Phase::Live.begin();
    if is_any_loaded() {
        events::update(thread);
        callbacks::send(thread, Kind::VmInit, &[Jni, CurrentThread]);
    }
    thread.post(Event::ThreadStart);
}

pub(crate) fn find_function(symbol: &str) -> Option<usize> {
    let symbol = CString::new(symbol).ok()?;
    // SAFETY: only its address is taken.
    LIBRARIES
        .lock()
        .iter()
        .find_map(|library| unsafe { library.function::<extern "C" fn()>(&symbol) }.ok())
        .map(|it| it as usize)
}

pub(crate) fn is_any_loaded() -> bool {
    !Environment::all().is_empty()
}

/// For the end of the VM.
pub(crate) fn stop_all(thread: &mut Thread) {
    static ENDING: std::sync::Once = std::sync::Once::new();
    let mut is_first = false;
    ENDING.call_once(|| is_first = true);
    if !is_first {
        return;
    }
    Environment::all().into_iter().for_each(|env| deferred::report_frees(thread, env));
    callbacks::send(thread, Kind::VmDeath, &[Jni]);
    Phase::Dead.begin();
    for library in std::mem::take(&mut *LIBRARIES.lock()) {
        // SAFETY: JVMTI gives the function this type.
        if let Ok(unload) = unsafe { library.function::<extern "C" fn(machine: usize)>(c"Agent_OnUnload") } {
            thread.with_local_frame(|thread| thread.blocking(|| unload(java_vm_address())));
        }
    }
}

pub(crate) fn request_data_dump(thread: &mut Thread) {
    callbacks::send(thread, Kind::DataDump, &[]);
}

/// Loads a module of the JDK that the program has not needed so far.
pub(crate) fn load_module(thread: &mut Thread, name: &str) -> Result<()> {
    let name = thread.new_string(name)?;
    LOAD_MODULE.call(thread, &[name.into()]).map(drop)
}

/// Runs `Agent_OnAttach`, and so a Java agent's `agentmain`. Returns what the tool is told.
pub(crate) fn load_into_running_vm(thread: &mut Thread, agent: &Agent) -> Result<String> {
    if vm().flags.enable_dynamic_agent_loading == Some(false) {
        return Ok("Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading\n".into());
    }
    if agent.is_java() {
        load_module(thread, "java.instrument")?;
    } else if JVM_PrintWarningAtDynamicAgentLoad() {
        console::complain(format_args!("WARNING: A JVM TI agent has been loaded dynamically ({})", agent.library));
    }
    let status = enter(thread, agent, c"Agent_OnAttach");
    thread.check_exception()?;
    Ok(match status {
        Ok(status) => format!("return code: {status}\n"),
        Err(reason) => format!("{} was not loaded.\n{reason}\n", agent.library),
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_PrintWarningAtDynamicAgentLoad() -> bool {
    vm().flags.enable_dynamic_agent_loading.is_none()
}
