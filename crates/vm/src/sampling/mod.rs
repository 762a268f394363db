//! The sampling profiler behind `longship explain`.
//!
//! A signal handler notes return addresses, wherever a thread is. They are turned into methods and lines before each
//! collection, which is when code may be freed, and at exit.

mod causes;
mod describe;
mod ring;
mod signal;

pub(crate) use describe::{Notes, place};
pub(crate) use signal::note_stack_end;

use crate::vm;
use longship_classfile::Position;
use longship_inspect::recording::{Happening, PlaceId, Record};
use parking_lot::Mutex;
use ring::Ring;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

static SAMPLER: OnceLock<Sampler> = OnceLock::new();

struct Sampler {
    ring: Ring,
    /// While this is set no handler looks at code. `unwinding` counts those that do.
    is_collecting: AtomicBool,
    unwinding: AtomicUsize,
    collecting_samples: AtomicU64,
    lost_samples: AtomicU64,
    output: Mutex<Output>,
}

struct Output {
    file: BufWriter<File>,
    /// The ids of the code that has been written.
    described: FxHashSet<u32>,
    /// By the method's address, which another method may take once a class has been unloaded.
    places: FxHashMap<(usize, Position), PlaceId>,
    places_written: usize,
    unloaded_classes: usize,
}

impl Output {
    /// The reader notices a file that is cut short.
    fn write(&mut self, record: &Record) {
        _ = serde_json::to_writer(&mut self.file, record);
        _ = self.file.write_all(b"\n");
    }
}

pub(crate) fn start(path: &str) -> io::Result<()> {
    let file = File::create(longship_flags::bytes_of_word(path))
        .map_err(|error| io::Error::other(format!("cannot write {path}: {error}")))?;
    SAMPLER.get_or_init(|| Sampler {
        ring: Ring::new(),
        is_collecting: AtomicBool::new(false),
        unwinding: AtomicUsize::new(0),
        collecting_samples: AtomicU64::new(0),
        lost_samples: AtomicU64::new(0),
        output: Mutex::new(Output {
            file: BufWriter::new(file),
            described: FxHashSet::default(),
            places: FxHashMap::default(),
            places_written: 0,
            unloaded_classes: 0,
        }),
    });
    signal::start_timer()
}

pub(crate) fn is_on() -> bool {
    SAMPLER.get().is_some()
}

/// Notes something that has just ended.
pub(crate) fn event(duration: Duration, happening: impl FnOnce() -> Happening) {
    if let Some(sampler) = SAMPLER.get() {
        let [end_ms, duration_ms] = [vm().started.elapsed(), duration].map(|time| time.as_secs_f64() * 1e3);
        sampler.output.lock().write(&Record::Event { end_ms, duration_ms, happening: happening() });
    }
}

pub(crate) fn begin_collection() {
    if let Some(sampler) = SAMPLER.get() {
        sampler.is_collecting.store(true, SeqCst);
        while sampler.unwinding.load(SeqCst) != 0 {
            std::thread::yield_now();
        }
        write_samples();
    }
}

pub(crate) fn end_collection() {
    SAMPLER.get().inspect(|sampler| sampler.is_collecting.store(false, SeqCst));
}

/// No code is freed meanwhile: a collection that begins waits for the same lock, and leaves nothing behind it.
pub(crate) fn write_samples() {
    let Some(sampler) = SAMPLER.get() else { return };
    let (mut output, mut counts) = (sampler.output.lock(), FxHashMap::default());
    let unloaded_classes = vm().classes.owners.unloaded_classes();
    if std::mem::replace(&mut output.unloaded_classes, unloaded_classes) != unloaded_classes {
        output.places.clear();
    }
    sampler.ring.drain(|sample| *counts.entry(sample).or_insert(0) += 1);
    for (sample, count) in counts {
        let stack = describe::stack(&mut output, &sample, count);
        output.write(&Record::Stack(stack));
    }
    output.write(&Record::Collecting(sampler.collecting_samples.swap(0, Relaxed)));
    output.write(&Record::Lost(sampler.lost_samples.swap(0, Relaxed)));
    _ = output.file.flush();
}
