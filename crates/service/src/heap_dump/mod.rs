//! Heap dumps in the HPROF format.

mod output;
mod records;

use crate::management::flag_value;
use longship_flags::bytes_of_word;
use longship_vm::events::{Event, Listener, Resource, Subscription, Topics};
use longship_vm::{Cause, Thread, console, vm};
use output::Output;
use parking_lot::Mutex;
use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

const OWNER_ONLY: u32 = 0o600;

#[derive(Copy, Clone, Default)]
pub(crate) struct Request<'a> {
    pub path: &'a str,
    /// A dump has what is reachable through any kind of reference, so a collection only drops what weak ones hold.
    pub collects_first: bool,
    pub overwrites: bool,
    /// From 1 to 9, or 0 for none.
    pub gzip_level: u32,
}

impl Request<'_> {
    fn create(self) -> io::Result<File> {
        let mut options = File::options();
        options.write(true).create(true).truncate(true).create_new(!self.overwrites).mode(OWNER_ONLY);
        let file = options.open(bytes_of_word(self.path))?;
        if file.metadata()?.is_file() {
            file.set_permissions(Permissions::from_mode(OWNER_ONLY))?;
        }
        Ok(file)
    }

    /// Returns the size of the file.
    pub fn write(self, thread: &mut Thread) -> io::Result<u64> {
        let file = thread.blocking(|| self.create())?;
        let mut output = Output::new(file.try_clone()?, self.gzip_level)?;
        if self.collects_first {
            vm().heap.collect(thread, Cause::Explicit);
        }
        vm().threads.hold_world(thread, |thread, world| records::Dump::write(thread, world, &mut output))?;
        thread.blocking(|| output.finish())?;
        Ok(file.metadata()?.len())
    }

    /// Writes the dump, and says how that has gone in HotSpot's words.
    pub fn perform(self, thread: &mut Thread, mut say: impl FnMut(String)) {
        let start = Instant::now();
        say(format!("Dumping heap to {} ...", self.path));
        say(match self.write(thread) {
            Ok(size) => format!("Heap dump file created [{size} bytes in {:.3} secs]", start.elapsed().as_secs_f64()),
            Err(error) => format!("Unable to create {}: {error}", self.path),
        });
    }
}

/// With the process id in place of `%p`.
pub(crate) fn expand_path(pattern: &str) -> String {
    pattern.replace("%p", &std::process::id().to_string())
}

struct OnExhaustion;

impl Listener for OnExhaustion {
    fn hear(&self, thread: &mut Thread, event: Event<'_>) {
        static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
        static DUMPING: Mutex<()> = Mutex::new(());
        let Event::Exhaustion { resource: Resource::Heap | Resource::Metadata, message } = event else { return };
        // Another thread that runs out must not end the process meanwhile.
        let _alone = thread.blocking(|| DUMPING.lock());
        if flag_value("HeapDumpOnOutOfMemoryError") == "true" && !HAS_BEGUN.swap(true, Relaxed) {
            console::print(format_args!("java.lang.OutOfMemoryError: {message}"));
            let gzip_level = flag_value("HeapDumpGzipLevel").parse().unwrap_or(0);
            let name = if gzip_level > 0 { "java_pid%p.hprof.gz" } else { "java_pid%p.hprof" };
            let path = expand_path(&match flag_value("HeapDumpPath") {
                path if path.is_empty() => name.into(),
                path if Path::new(&bytes_of_word(&path)).is_dir() => format!("{path}/{name}"),
                path => path,
            });
            Request { path: &path, gzip_level, ..Request::default() }.perform(thread, console::print);
        }
    }
}

/// The flag can be set later, so the listener always is there.
pub(crate) fn watch_for_exhaustion() {
    static EVENTS: Subscription = Subscription::new(&OnExhaustion);
    EVENTS.set(Topics::EXHAUSTION);
}
