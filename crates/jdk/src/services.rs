//! What the library's side calls in the crate above it.

use longship_classfile::Name;
use longship_vm::{Definition, Loader, NativeMethod, Thread, Transformed};
use std::sync::OnceLock;

/// How far the library has come.
#[derive(Copy, Clone, PartialEq, Eq)]
pub enum BootStage {
    /// JNI works, for the classes of `java.base`.
    CoreClasses,
    Modules,
}

/// Agents, attaching, recording and management.
pub trait Services: Sync {
    fn after_vm_is_made(&self);
    /// These two run on the main thread. An error says why the VM cannot start.
    fn before_boot(&self, thread: &mut Thread) -> Result<(), String>;
    fn after_boot(&self, thread: &mut Thread) -> Result<(), String>;
    fn note_boot_stage(&self, thread: &mut Thread, stage: BootStage);

    /// Whether the end of the VM needs a Java thread, although the program has no shutdown hook.
    fn awaits_exit(&self) -> bool;

    fn before_exit(&self, thread: &mut Thread);

    /// The modules that have to be resolved for what the command line asks.
    fn needed_modules(&self) -> Vec<&'static str>;

    /// The builtin for the names of a boot class, with slashes, and of one of its native methods.
    fn find_builtin(&self, class: &str, name: &str, descriptor: &str) -> Option<NativeMethod>;

    /// Whether an agent wants to see class files.
    fn transforms_classes(&self) -> bool;

    /// See `Library::transform`.
    fn transform(
        &self,
        thread: &mut Thread,
        loader: &Loader,
        name: Option<Name<'_>>,
        bytes: &[u8],
        definition: &Definition<'_>,
    ) -> Option<Transformed>;

    /// See `Library::register_event_class`.
    fn register_event_class(&self, thread: &mut Thread, class: &longship_vm::Class) -> longship_vm::Result<()>;

    /// The address of a function in the library of an agent.
    fn agent_function(&self, symbol: &str) -> Option<usize>;

    /// What agents have put before the names of native methods, in the order in which they have.
    fn native_method_prefixes(&self) -> Vec<Vec<u8>>;

    /// The address of a new JVMTI environment, if `GetEnv` asks for one with this version.
    fn new_environment(&self, version: i32) -> Option<usize>;

    fn note_thread_started(&self, now_alive: usize);

    /// `SIGQUIT` asks either to attach or for a thread dump.
    fn answer_quit_signal(&self, thread: &mut Thread);
}

static SERVICES: OnceLock<&'static dyn Services> = OnceLock::new();

pub(crate) fn install(services: &'static dyn Services) {
    SERVICES.get_or_init(|| services);
}

pub(crate) fn services() -> &'static dyn Services {
    *SERVICES.get().expect("the services are installed before the VM starts")
}
