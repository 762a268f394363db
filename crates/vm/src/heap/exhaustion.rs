//! What flags ask for when the heap or the room for classes is exhausted.

use crate::events::{Event, Resource};
use crate::{Thread, Thrown, console, process, vm};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Thread {
    /// Throws `OutOfMemoryError` for an object that the heap cannot hold.
    #[cold]
    pub(super) fn throw_heap_exhausted(&mut self) -> Thrown {
        static WARNING: Once = Once::new();
        if let Some(error) = vm().heap.gc.take_refusal() {
            let part = crate::memory::refusal(format_args!("more of the heap"), &error);
            WARNING.call_once(|| console::warn(part));
        }
        self.throw_exhausted("Java heap space")
    }

    /// Throws `OutOfMemoryError`, after what the flags ask for.
    #[cold]
    pub(crate) fn throw_exhausted(&mut self, message: &str) -> Thrown {
        let resource = if message == "Metaspace" { Resource::Metadata } else { Resource::Heap };
        // Making the error for a listener that has run out too must not tell it again.
        if !self.local().is_making_error.get() && !self.local().is_reporting_exhaustion.replace(true) {
            self.post(Event::Exhaustion { resource, message });
            self.local().is_reporting_exhaustion.set(false);
        }
        static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
        if !HAS_HAPPENED.swap(true, Relaxed) {
            let flags = &vm().flags;
            if !flags.on_out_of_memory_error.is_empty() {
                console::print(format_args!("#\n# java.lang.OutOfMemoryError: {message}"));
                self.blocking(|| process::run_commands("OnOutOfMemoryError", &flags.on_out_of_memory_error));
            }
            if flags.crash_on_out_of_memory_error {
                crate::fatal(format_args!("OutOfMemory encountered: {message}"));
            }
            if flags.exit_on_out_of_memory_error {
                console::print(format_args!("Terminating due to java.lang.OutOfMemoryError: {message}"));
                process::exit_at_once(3);
            }
        }
        self.throw_out_of_memory(message)
    }
}
