//! The sampling profiler behind `longship explain`.
//!
//! A signal handler notes return addresses, wherever a thread is. They are turned into methods and lines before each
//! collection, which is when code may be freed, and at exit.

mod causes;
mod describe;
mod on_request;
mod ring;
mod signal;

pub(crate) use describe::Notes;
pub(crate) use signal::note_stack_end;
pub use signal::walk_interrupted_stack;

use crate::code::CodeKind;
use crate::events::{Listener, Notice, Subscription, Topics};
use crate::jit::{self, Compiled};
use crate::memory::window;
use crate::{Collector, Thread, vm};
use longship_classfile::Position;
use longship_inspect::recording::{Happening, PlaceId, Record};
use parking_lot::Mutex;
use ring::Ring;
use rustc_hash::{FxHashMap, FxHashSet};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::atomic;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

static SAMPLER: OnceLock<Sampler> = OnceLock::new();
static IS_ON: AtomicBool = AtomicBool::new(false);
/// While this is set no handler looks at code. `UNWINDING` counts those that do.
static IS_COLLECTING: AtomicBool = AtomicBool::new(false);
static UNWINDING: AtomicUsize = AtomicUsize::new(0);
static EVENTS: Subscription = Subscription::new(&Timeline);

struct Sampler {
    /// At 30 frames a sample, this is about four minutes of one processor between two collections.
    ring: Ring<{ 1 << 21 }>,
    collecting_samples: AtomicU64,
    lost_samples: AtomicU64,
    /// Absent while samples only show which code to compile again.
    output: Mutex<Option<Output>>,
    /// That code, by its id.
    without_notes: Mutex<FxHashMap<u32, Arc<Compiled>>>,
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

fn create(path: &str) -> io::Result<Output> {
    let file = File::create(longship_flags::bytes_of_word(path))
        .map_err(|error| io::Error::other(format!("cannot write {path}: {error}")))?;
    let (described, places) = Default::default();
    Ok(Output { file: BufWriter::new(file), described, places, places_written: 0, unloaded_classes: 0 })
}

fn start(output: Option<Output>) -> io::Result<&'static Sampler> {
    if IS_ON.swap(true, SeqCst) {
        return Err(io::Error::other("the VM is being sampled already"));
    }
    let sampler = SAMPLER.get_or_init(|| {
        let (collecting_samples, lost_samples, output, without_notes) = Default::default();
        Sampler { ring: Ring::new(), collecting_samples, lost_samples, output, without_notes }
    });
    *sampler.output.lock() = output;
    EVENTS.set(Topics::COLLECTIONS | Topics::COMPILATIONS | Topics::DEOPTIMIZATIONS);
    signal::start_timer().inspect_err(|_| IS_ON.store(false, SeqCst)).map(|()| sampler)
}

pub(crate) fn start_for_run(path: &str) -> io::Result<()> {
    start(Some(create(path)?)).map(drop)
}

/// Samples a program that is under way. Its hot code has no remarks, so that is first compiled again, while it goes on running.
pub fn record_samples(thread: &mut Thread, path: &str, duration: Duration) -> io::Result<()> {
    const SEARCH: Duration = Duration::from_millis(500);
    const PATIENCE: Duration = Duration::from_secs(10);
    const STEP: Duration = Duration::from_millis(100);
    let (output, sampler) = (create(path)?, start(None)?);
    let sample_while = |thread: &mut Thread, longest: Duration, goes_on: &dyn Fn() -> bool| {
        let started = Instant::now();
        while started.elapsed() < longest && goes_on() {
            thread.blocking(|| std::thread::sleep(STEP.min(longest)));
            write_samples();
        }
    };
    sample_while(thread, SEARCH, &|| true);
    let hot: Vec<_> = std::mem::take(&mut *sampler.without_notes.lock()).into_values().collect();
    hot.iter().for_each(|code| code.compile_again(thread));
    sample_while(thread, PATIENCE, &|| !hot.iter().all(|code| code.is_invalidated()));
    // A loop may never leave its frame.
    jit::invalidate_with_frames(thread, &hot.into_iter().filter(|code| code.is_invalidated()).collect::<Vec<_>>());
    sample_while(thread, STEP, &|| true);
    *sampler.output.lock() = Some(output);
    sample_while(thread, duration, &|| true);
    signal::stop_timer();
    write_samples();
    EVENTS.set(Topics::empty());
    sampler.output.lock().take();
    sampler.without_notes.lock().clear();
    IS_ON.store(false, SeqCst);
    Ok(())
}

pub(crate) fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// Notes what the VM does beside the program.
struct Timeline;

impl Listener for Timeline {
    fn note(&self, notice: Notice<'_>) {
        let (duration, happening) = match notice {
            Notice::Collection(it) => {
                (it.pause.end - it.pause.start, Happening::Collection { is_full: it.collector() == Collector::Full })
            }
            Notice::Compilation(it) => (it.time, Happening::Compilation { method: it.method.to_string() }),
            Notice::Deoptimization { at, reason, .. } => (
                Duration::ZERO,
                Happening::Deoptimization { place: describe::place_of(at), reason: reason.to_string() },
            ),
            _ => return,
        };
        let [end_ms, duration_ms] = [vm().started.elapsed(), duration].map(|time| time.as_secs_f64() * 1e3);
        if let Some(output) = SAMPLER.get().map(|sampler| sampler.output.lock()).as_deref_mut().and_then(Option::as_mut)
        {
            output.write(&Record::Event { end_ms, duration_ms, happening });
        }
    }
}

pub(crate) fn begin_collection() {
    IS_COLLECTING.store(true, SeqCst);
    while UNWINDING.load(SeqCst) != 0 {
        std::thread::yield_now();
    }
    write_samples();
}

pub(crate) fn end_collection() {
    IS_COLLECTING.store(false, SeqCst);
}

/// No code is freed meanwhile: a collection that begins waits for the same lock, and leaves nothing behind it.
pub(crate) fn write_samples() {
    let Some(sampler) = SAMPLER.get() else { return };
    let (mut output, mut counts) = (sampler.output.lock(), FxHashMap::default());
    sampler.ring.drain(|sample| *counts.entry(sample).or_insert(0) += 1);
    let (collecting, lost) = (sampler.collecting_samples.swap(0, Relaxed), sampler.lost_samples.swap(0, Relaxed));
    let Some(output) = output.as_mut() else {
        for code in
            counts.keys().flat_map(|sample| sample.iter().take(2)).filter_map(|&at| vm().code.find(window::address(at)))
        {
            if let CodeKind::Optimized(code) = &code.kind
                && code.notes.is_empty()
            {
                sampler.without_notes.lock().insert(code.task.id, Arc::clone(code));
            }
        }
        return;
    };
    let unloaded_classes = vm().classes.owners.unloaded_classes();
    if std::mem::replace(&mut output.unloaded_classes, unloaded_classes) != unloaded_classes {
        output.places.clear();
    }
    for (sample, count) in counts {
        let stack = describe::stack(output, &sample, count);
        output.write(&Record::Stack(stack));
    }
    output.write(&Record::Collecting(collecting));
    output.write(&Record::Lost(lost));
    _ = output.file.flush();
}
