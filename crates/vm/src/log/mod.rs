//! The logs of `-Xlog`.

mod clock;
mod file;

pub use clock::local_time;

use crate::vm;
use file::LogFile;
use longship_flags::{Decorator, Flags, Log, Output, Subject};
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::fmt::Arguments;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The outputs of `-Xlog`. Standard output is always one, as a program can turn on the log of collections there.
pub(crate) struct Outputs {
    all: Vec<(Log, Option<Mutex<LogFile>>)>,
    /// Whether standard output has the collections, and the classes that are loaded and unloaded.
    pub prints_collections: AtomicBool,
    pub prints_classes: AtomicBool,
}

impl Outputs {
    pub fn open(flags: &Flags) -> io::Result<Self> {
        let mut logs = flags.logs.all.clone();
        if logs.iter().all(|log| log.output != Output::Stdout) {
            logs.push(Log::new(Output::Stdout));
        }
        let open = |log: Log| match &log.output {
            Output::File(name) if !log.subjects.is_empty() => {
                LogFile::create(name, log.file_count, log.file_size).map(|file| (log, Some(Mutex::new(file))))
            }
            _ => Ok((log, None)),
        };
        Ok(Self {
            all: logs.into_iter().map(open).collect::<io::Result<_>>()?,
            prints_collections: flags.log_gc.into(),
            prints_classes: flags.log_classes.into(),
        })
    }
}

pub(crate) fn gc(text: Arguments<'_>) {
    write(Subject::Gc, text);
}

/// Writes a line of `-Xlog:jit`, with the members that every event has and then `members`.
pub(crate) fn jit(event: &str, id: u32, members: impl FnOnce() -> Value) {
    if vm().flags.logs.has(Subject::Jit) {
        let mut all = json!({ "event": event, "id": id, "uptime_ms": vm().started.elapsed().as_millis() as u64 });
        if let (Some(all), Value::Object(members)) = (all.as_object_mut(), members()) {
            all.extend(members);
        }
        write(Subject::Jit, format_args!("{all}"));
    }
}

/// Writes a line to each output that has the subject.
pub(crate) fn write(subject: Subject, text: Arguments<'_>) {
    for (log, file) in &vm().log.all {
        let is_wanted = match (subject, &log.output) {
            (Subject::Gc, Output::Stdout) => vm().log.prints_collections.load(Relaxed),
            (Subject::ClassLoad | Subject::ClassUnload, Output::Stdout) if vm().log.prints_classes.load(Relaxed) => {
                true
            }
            _ => log.subjects.contains(&subject),
        };
        if !is_wanted {
            continue;
        }
        // Its lines must stay JSON.
        let decorators = if subject == Subject::Jit { &[][..] } else { &log.decorators };
        let start: String = decorators.iter().map(|&it| format!("[{}]", decoration(it, subject))).collect();
        let line = format!("{start}{}{text}\n", if start.is_empty() { "" } else { " " });
        _ = match (file, &log.output) {
            (Some(file), _) => file.lock().append(&line),
            (None, Output::Stderr) => io::stderr().write_all(line.as_bytes()),
            (None, _) => io::stdout().write_all(line.as_bytes()),
        };
    }
}

fn decoration(decorator: Decorator, subject: Subject) -> String {
    let uptime = vm().started.elapsed();
    match decorator {
        Decorator::Time => clock::timestamp(false),
        Decorator::UtcTime => clock::timestamp(true),
        Decorator::Uptime => format!("{:.3}s", uptime.as_secs_f64()),
        Decorator::TimeMillis => format!("{}ms", clock::since_epoch().as_millis()),
        Decorator::UptimeMillis => format!("{}ms", uptime.as_millis()),
        Decorator::TimeNanos => format!("{}ns", clock::monotonic().as_nanos()),
        Decorator::UptimeNanos => format!("{}ns", uptime.as_nanos()),
        Decorator::Hostname => std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().into(),
        Decorator::Pid => std::process::id().to_string(),
        // SAFETY: the call has no preconditions.
        Decorator::Tid => unsafe { libc::gettid() }.to_string(),
        Decorator::Level => "info".into(),
        Decorator::Tags => subject.tag().replace('+', ","),
    }
}
