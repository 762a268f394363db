//! Internal to Longship: what tools and agents ask of a running VM.
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic if the stream fails; use `console`")]

mod agents;
mod attach;
mod counters;
mod heap_dump;
mod management;
mod recording;

use longship_classfile::Name;
use longship_jdk::{BootStage, Services, boot};
use longship_vm::{Class, Definition, Loader, NativeMethod, Thread, Transformed};

/// Agents, attaching, recording and management.
pub struct AllServices;

impl Services for AllServices {
    fn before_boot(&self, thread: &mut Thread) -> Result<(), String> {
        agents::load_all(thread)
    }

    fn after_vm_is_made(&self) {
        management::print_flags();
        attach::remove_socket();
        heap_dump::watch_for_exhaustion();
    }

    fn note_boot_stage(&self, thread: &mut Thread, stage: BootStage) {
        agents::note_boot_stage(thread, stage);
    }

    fn after_boot(&self, thread: &mut Thread) -> Result<(), String> {
        thread.scope(attach::start);
        counters::start();
        agents::start_all(thread);
        let start =
            |thread: &mut Thread| management::remote::start(thread).and_then(|()| recording::commands::start(thread));
        thread.scope(start).map_err(|thrown| boot::describe_exception(thread, thrown))
    }

    fn awaits_exit(&self) -> bool {
        agents::is_any_loaded()
    }

    fn before_exit(&self, thread: &mut Thread) {
        agents::stop_all(thread);
        attach::remove_socket();
        counters::stop();
    }

    fn needed_modules(&self) -> Vec<&'static str> {
        let flags = &longship_vm::vm().flags;
        let management = management::remote::is_asked_for(flags).then_some(management::remote::MODULE);
        management.into_iter().chain(recording::commands::is_asked_for(flags).then_some(recording::MODULE)).collect()
    }

    fn find_builtin(&self, class: &str, name: &str, descriptor: &str) -> Option<NativeMethod> {
        match class {
            "jdk/jfr/internal/JVM" => recording::find(name, !descriptor.starts_with("()")),
            "jdk/internal/perf/Perf" => counters::find(name),
            _ => management::find(class, name),
        }
    }

    fn register_event_class(&self, thread: &mut Thread, class: &Class) -> longship_vm::Result<()> {
        recording::register_event_class(thread, class)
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

    fn agent_function(&self, symbol: &str) -> Option<usize> {
        agents::find_function(symbol)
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
            agents::request_data_dump(thread);
        }
    }
}
