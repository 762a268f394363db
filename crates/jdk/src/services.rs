//! What the library's side calls in the crate above it.

use longship_classfile::Name;
use longship_vm::{Definition, Loader, NativeMethod, Thread, Transformed};
use std::sync::OnceLock;

/// Agents, attaching and management.
pub trait Services: Sync {
    fn after_vm_is_made(&self);
    /// These two run on the main thread. An error says why the VM cannot start.
    fn before_boot(&self, thread: &mut Thread) -> Result<(), String>;
    fn after_boot(&self, thread: &mut Thread) -> Result<(), String>;
    fn before_exit(&self);

    /// A module that has to be resolved for what the command line asks.
    fn needed_module(&self) -> Option<&'static str>;

    /// The builtin for the names of a boot class, with slashes, and of one of its native methods.
    fn find_builtin(&self, class: &str, name: &str) -> Option<NativeMethod>;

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
