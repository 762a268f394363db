//! Internal to Longship: what tools and agents ask of a running VM.
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic if the stream fails; use `console`")]

mod agents;
mod attach;
mod management;

use longship_classfile::Name;
use longship_jdk::{Services, boot};
use longship_vm::{Definition, Loader, NativeMethod, Thread, Transformed};

/// Agents, attaching and management.
pub struct AllServices;

impl Services for AllServices {
    fn before_boot(&self, thread: &mut Thread) -> Result<(), String> {
        agents::load_all(thread).map_err(|agent| format!("cannot load -javaagent:{agent}"))
    }

    fn after_vm_is_made(&self) {
        management::print_flags();
        attach::remove_socket();
    }

    fn after_boot(&self, thread: &mut Thread) -> Result<(), String> {
        thread.scope(attach::start);
        agents::start_all(thread);
        thread.scope(management::remote::start).map_err(|thrown| boot::describe_exception(thread, thrown))
    }

    fn before_exit(&self) {
        attach::remove_socket();
    }

    fn needed_module(&self) -> Option<&'static str> {
        management::remote::is_asked_for(&longship_vm::vm().flags).then_some(management::remote::MODULE)
    }

    fn find_builtin(&self, class: &str, name: &str) -> Option<NativeMethod> {
        management::find(class, name)
    }

    fn transforms_classes(&self) -> bool {
        agents::transforms_classes()
    }

    fn transform(
        &self,
        thread: &mut Thread,
        loader: &Loader,
        name: Option<Name<'_>>,
        bytes: &[u8],
        definition: &Definition<'_>,
    ) -> Option<Transformed> {
        agents::transform_new_class(thread, loader, name, bytes, definition)
    }

    fn native_method_prefixes(&self) -> Vec<Vec<u8>> {
        agents::native_method_prefixes()
    }

    fn new_environment(&self, version: i32) -> Option<usize> {
        agents::is_jvmti_version(version).then(agents::new_environment)
    }

    fn note_thread_started(&self, now_alive: usize) {
        management::note_thread_started(now_alive);
    }

    fn answer_quit_signal(&self, thread: &mut Thread) {
        if !attach::answer_signal(thread) {
            management::print_thread_dump(thread);
        }
    }
}
