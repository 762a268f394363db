//! What flags ask for when the heap or the room for classes is exhausted.

use crate::{Thread, Thrown, log, vm};
use std::process::Command;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

impl Thread {
    /// Throws `OutOfMemoryError` for an object that the heap cannot hold.
    #[cold]
    pub(super) fn throw_heap_exhausted(&mut self) -> Thrown {
        static WARNING: Once = Once::new();
        if let Some(error) = vm().heap.gc.take_refusal().filter(|_| vm().flags.print_warnings) {
            let part = crate::memory::refusal(format_args!("more of the heap"), &error);
            WARNING.call_once(|| eprintln!("Longship warning: {part}"));
        }
        self.throw_exhausted("Java heap space")
    }

    /// Throws `OutOfMemoryError`, after what the flags ask for.
    #[cold]
    pub(crate) fn throw_exhausted(&mut self, message: &str) -> Thrown {
        static HAS_HAPPENED: AtomicBool = AtomicBool::new(false);
        if !HAS_HAPPENED.swap(true, Relaxed) {
            let flags = &vm().flags;
            for command in &flags.on_out_of_memory_error {
                self.blocking(|| run_command(command, message));
            }
            if flags.crash_on_out_of_memory_error {
                crate::fatal(format_args!("OutOfMemory encountered: {message}"));
            }
            if flags.exit_on_out_of_memory_error {
                log::line(format_args!("Terminating due to java.lang.OutOfMemoryError: {message}"));
                std::process::exit(3);
            }
        }
        self.throw_out_of_memory(message)
    }
}

fn run_command(command: &str, message: &str) {
    let command = command.replace("%p", &std::process::id().to_string());
    log::line(format_args!("#\n# java.lang.OutOfMemoryError: {message}\n#   Executing /bin/sh -c \"{command}\"..."));
    if let Err(error) = Command::new("/bin/sh").args(["-c", &command]).status() {
        eprintln!("Longship warning: cannot run the command of OnOutOfMemoryError: {error}");
    }
}
