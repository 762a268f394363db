//! Turns the VM's stream of events into the recorder's.

use super::buffer::{BUFFER, Buffer, StackTrace};
use super::encoding::{Datum, Fields, fields};
use super::schema::Type;
use super::{java_events, store, ticks, ticks_at};
use longship_jdk::threads::ThreadFacts;
use longship_vm::events::{Compilation, Event, Listener, Notice, Subscription, Topics};
use longship_vm::{Class, Collection, Collector, Handle, Occupancy, Thread, vm};
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// What readers take for a time that was not given.
const NO_TIME: i64 = i64::MIN;

const COMPILER: &str = "longship";

/// The level that tools know for fully optimized code.
const TOP_LEVEL: u16 = 4;

static EVENTS: Subscription = Subscription::new(&Recorder);

/// Whether the next thread to refill its buffer gives an allocation sample.
static IS_SAMPLE_DUE: AtomicBool = AtomicBool::new(false);

pub(super) const ALLOCATION_SAMPLE: &str = "jdk.ObjectAllocationSample";
const REFILL: &str = "jdk.ObjectAllocationInNewTLAB";

const SOURCES: &[(Topics, &[&str])] = &[
    (Topics::CLASS_LOADS, &["jdk.ClassLoad", "jdk.ClassDefine"]),
    (Topics::CONTENTION, &["jdk.JavaMonitorEnter"]),
    (Topics::WAITS, &["jdk.JavaMonitorWait"]),
    (Topics::PARKS, &["jdk.ThreadPark"]),
    (Topics::BUFFER_REFILLS, &[REFILL]),
    (Topics::COMPILATIONS, &["jdk.Compilation", "jdk.CompilationFailure"]),
    (Topics::DEOPTIMIZATIONS, &["jdk.Deoptimization"]),
];

/// For when the wanted events have changed. What is kept for threads and classes must go with them even between recordings.
pub(super) fn subscribe() {
    let wanted = SOURCES.iter().filter(|(_, names)| names.iter().any(|name| Type::wanted(name).is_some()));
    EVENTS.set(wanted.fold(Topics::THREADS | Topics::CLASS_UNLOADS | Topics::COLLECTIONS, |all, it| all | it.0));
}

pub(super) fn ask_for_allocation_sample() {
    IS_SAMPLE_DUE.store(true, Relaxed);
    EVENTS.change(Topics::BUFFER_REFILLS, Topics::BUFFER_REFILLS);
}

/// Records an event if it is wanted and has lasted long enough. It has the stack of `thread`, and reaches no safepoint.
pub(super) fn record<'a>(
    name: &str,
    thread: Option<&Thread>,
    time: Range<i64>,
    describe: impl FnOnce(&mut Buffer) -> Fields<'a>,
) {
    let is_long_enough = |kind: &&Type| !kind.has_duration || time.end - time.start >= kind.threshold.load(Relaxed);
    let Some(kind) = Type::wanted(name).filter(is_long_enough) else { return };
    if thread.is_some_and(|thread| super::is_excluded(thread.id())) {
        return;
    }
    let stack = thread
        .filter(|_| kind.has_stack && kind.wants_stack.load(Relaxed))
        .map(|it| StackTrace::from_iter(it.java_frames()));
    let mut buffer = BUFFER.lock();
    let stack = stack.filter(|it| !it.frames.is_empty()).map_or(0, |stack| buffer.stack(&stack));
    let author = thread.and_then(Thread::object).map_or(0, |object| buffer.thread(object));
    let fields = describe(&mut buffer);
    buffer.add_event(kind, time, author, stack, fields);
    thread.inspect(|thread| buffer.describe_loaders(thread));
}

fn now() -> Range<i64> {
    let now = ticks();
    now..now
}

fn since(start: Instant) -> Range<i64> {
    lasting(start.elapsed())
}

fn lasting(time: Duration) -> Range<i64> {
    let now = ticks();
    now - ticks_at(time)..now
}

fn monitor(thread: &Thread, buffer: &mut Buffer, object: Handle) -> Fields<'static> {
    let object = object.get(thread);
    fields! { "monitorClass" => buffer.class(object.class()), "address" => object.address() }
}

fn hear(thread: &Thread, event: Event<'_>) {
    let own = Some(thread);
    let itself = |buffer: &mut Buffer| fields! { "thread" => thread.object().map(|it| buffer.thread(it)) };
    match event {
        Event::ThreadStart => record("jdk.ThreadStart", own, now(), itself),
        Event::ThreadEnd => {
            record("jdk.ThreadEnd", own, now(), itself);
            java_events::end_thread();
            super::set_excluded(thread.id(), false);
        }
        Event::ClassLoad { class, .. } => {
            record(
                "jdk.ClassDefine",
                own,
                now(),
                |it| fields! { "definedClass" => it.class(class), "definingClassLoader" => it.loader_of(class) },
            );
            record("jdk.ClassLoad", own, now(), |it| {
                let loader = it.loader_of(class);
                fields! { "loadedClass" => it.class(class), "definingClassLoader" => loader, "initiatingClassLoader" => loader }
            });
        }
        Event::ContentionEnd { object, since: start } => {
            record("jdk.JavaMonitorEnter", own, since(start), |it| monitor(thread, it, object))
        }
        // The recorder's own threads wait on these.
        Event::WaitEnd { object, .. }
            if object.get(thread).class().name() == "jdk/jfr/internal/management/HiddenWait" => {}
        Event::WaitEnd { object, timeout, has_timed_out, since: start } => {
            record("jdk.JavaMonitorWait", own, since(start), |it| {
                let ending =
                    fields! { "timeout" => timeout.map(|it| it.as_millis() as i64), "timedOut" => has_timed_out };
                [monitor(thread, it, object), ending].concat()
            })
        }
        Event::ParkEnd { timeout, until, since: start } => record("jdk.ThreadPark", own, since(start), |buffer| {
            let blocker = thread.object().and_then(|it| ThreadFacts(it).park_blocker());
            fields! {
                "parkedClass" => blocker.map(|it| buffer.class(it.class())), "address" => blocker.map(|it| it.address()),
                "timeout" => timeout.map_or(NO_TIME, ticks_at), "until" => until.unwrap_or(NO_TIME),
            }
        }),
        _ => {}
    }
}

pub(super) fn collector_name(collector: Collector) -> &'static str {
    match collector {
        Collector::Young => "RegionalYoung",
        Collector::Concurrent => "RegionalOld",
        Collector::Full => "RegionalFull",
    }
}

fn record_collection(collection: &Collection) {
    let (id, name) = (collection.number, collector_name(collection.collector()));
    let time = ticks_at(collection.pause.start)..ticks_at(collection.pause.end);
    let summarize = |when: &'static str, at: i64, heap: Occupancy| {
        let space = fields! { "committedSize" => heap.committed, "reservedSize" => vm().heap.max_bytes() };
        let fields =
            fields! { "gcId" => id, "when" => when, "heapUsed" => heap.used(), "heapSpace" => Datum::Struct(space) };
        record("jdk.GCHeapSummary", None, at..at, |_| fields);
    };
    summarize("Before GC", time.start, collection.before);
    summarize("After GC", time.end, collection.after);
    let (cause, pause) = (collection.cause.name(), time.end - time.start);
    record("jdk.GarbageCollection", None, time.clone(), |_| {
        fields! { "gcId" => id, "name" => name, "cause" => cause, "sumOfPauses" => pause, "longestPause" => pause }
    });
    record("jdk.GCPhasePause", None, time.clone(), |_| fields! { "gcId" => id, "name" => "GC Pause" });
    let is_young = collection.collector() == Collector::Young;
    record(
        if is_young { "jdk.YoungGarbageCollection" } else { "jdk.OldGarbageCollection" },
        None,
        time,
        |_| fields! { "gcId" => id },
    );
}

/// An event stands for all that its thread has allocated since the last one of its kind.
fn record_refill(thread: &Thread, class: &Class, size: usize) {
    thread_local! {
        static AT_SAMPLE: Cell<u64> = const { Cell::new(0) };
        static AT_REFILL: Cell<u64> = const { Cell::new(0) };
    }
    let allocated = thread.shared().allocated_bytes() + size as u64;
    if IS_SAMPLE_DUE.swap(false, Relaxed) {
        let weight = allocated.saturating_sub(AT_SAMPLE.replace(allocated));
        record(
            ALLOCATION_SAMPLE,
            Some(thread),
            now(),
            |it| fields! { "objectClass" => it.class(class), "weight" => weight },
        );
    }
    if Type::wanted(REFILL).is_none() {
        return EVENTS.change(Topics::BUFFER_REFILLS, Topics::empty());
    }
    let weight = allocated.saturating_sub(AT_REFILL.replace(allocated));
    record(
        REFILL,
        Some(thread),
        now(),
        |it| fields! { "objectClass" => it.class(class), "allocationSize" => size, "tlabSize" => weight },
    );
}

fn record_compilation(Compilation { id, method, loop_bci, time, outcome }: Compilation<'_>) {
    record("jdk.Compilation", None, lasting(time), |it| {
        fields! {
            "compileId" => id, "compiler" => COMPILER, "method" => it.method(method), "compileLevel" => TOP_LEVEL,
            "succeded" => outcome.is_ok(), "isOsr" => loop_bci.is_some(), "codeSize" => outcome.ok().map(|(bytes, _)| bytes),
        }
    });
    if let Err(reason) = outcome {
        record("jdk.CompilationFailure", None, now(), |_| fields! { "compileId" => id, "failureMessage" => reason });
    }
}

struct Recorder;

impl Listener for Recorder {
    fn hear(&self, thread: &mut Thread, event: Event<'_>) {
        hear(thread, event);
        store::relieve(thread);
    }

    fn note(&self, notice: Notice<'_>) {
        match notice {
            Notice::Collection(collection) => record_collection(collection),
            Notice::ClassUnload(class) => BUFFER.lock().forget_class(class),
            Notice::BufferRefill { thread, class, size } => record_refill(thread, class, size),
            Notice::Compilation(compilation) => record_compilation(compilation),
            Notice::Deoptimization { id, at, reason, .. } => record("jdk.Deoptimization", None, now(), |it| {
                fields! {
                    "compileId" => id, "compiler" => COMPILER, "method" => it.method(at.method), "bci" => at.bci,
                    "lineNumber" => at.line().map_or(-1, i32::from), "reason" => reason.to_string(), "action" => "reinterpret",
                }
            }),
            _ => {}
        }
    }
}
