//! The bean for threads.

use super::snapshot::{self, Snapshot};
use longship_jdk::natives::builtin::{NOTHING, builtin};
use longship_jdk::natives::stack::throwable::stack_trace_elements;
use longship_jdk::threads::PlatformThread;
use longship_vm::lang::known::{OBJECT, THREAD};
use longship_vm::{
    Class, ClassKey, Handle, IS_TIMING_WAITS, MethodKey, NativeMethod, Result, Root, SharedThread, Thread, Value, vm,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static INFO: ClassKey = ClassKey::new("java/lang/management/ThreadInfo");
static NEW_INFO: MethodKey = MethodKey::new(
    &INFO,
    "<init>",
    "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
     [Ljava/lang/Object;[I[Ljava/lang/Object;)V",
);

/// What the library takes for a thread that is not alive, and for a figure that is not measured.
const ABSENT: i64 = -1;
/// The bit of a thread's status that says it is in a native method.
const IN_NATIVE: i32 = 0x40_0000;

pub(crate) static STARTED: AtomicUsize = AtomicUsize::new(0);
pub(crate) static PEAK: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn note_thread_started(now_alive: usize) {
    STARTED.fetch_add(1, Relaxed);
    PEAK.fetch_max(now_alive, Relaxed);
}

type Figure = fn(&SharedThread) -> Option<u128>;
const CPU_TIME: Figure = |thread| thread.statistics.cpu_time(false).map(|time| time.as_nanos());
const USER_TIME: Figure = |thread| thread.statistics.cpu_time(true).map(|time| time.as_nanos());
const ALLOCATED: Figure = |thread| Some(thread.allocated_bytes().into());

pub(super) fn find(name: &str) -> Option<NativeMethod> {
    let of_one = |figure: Figure| builtin(move |thread: &mut Thread, id: i64| Ok(measure(thread, id, figure)));
    let of_each = |figure: Figure| {
        builtin(move |thread: &mut Thread, ids: Handle, results: Handle| {
            let figures: Vec<i64> = ids.get(thread).elements().map(|id| measure(thread, id, figure)).collect();
            results.get(thread).write_elements(0, &figures);
            Ok(())
        })
    };
    Some(match name {
        "getThreads" => builtin(|thread: &mut Thread| {
            let all = PlatformThread::all(thread);
            array_of(thread, THREAD.loaded(), all.iter().map(|other| &other.object))
        }),
        "getThreadTotalCpuTime0" => of_one(CPU_TIME),
        "getThreadTotalCpuTime1" => of_each(CPU_TIME),
        "getThreadUserCpuTime0" => of_one(USER_TIME),
        "getThreadUserCpuTime1" => of_each(USER_TIME),
        "getThreadAllocatedMemory0" => of_one(ALLOCATED),
        "getThreadAllocatedMemory1" => of_each(ALLOCATED),
        "getTotalThreadAllocatedMemory" => builtin(|_: &mut Thread| Ok(vm().threads.allocated_bytes() as i64)),
        // Both cost nothing until they are read, and the bean remembers whether they are wanted.
        "setThreadCpuTimeEnabled0" | "setThreadAllocatedMemoryEnabled0" => NOTHING,
        "setThreadContentionMonitoringEnabled0" => builtin(|_: &mut Thread, is_enabled: bool| {
            IS_TIMING_WAITS.store(is_enabled, Relaxed);
            Ok(())
        }),
        "resetContentionTimes0" => builtin(|thread: &mut Thread, id: i64| {
            let chosen = PlatformThread::all(thread).into_iter().filter(|other| id == 0 || other.id == id);
            chosen.for_each(|other| other.shared.statistics.reset_wait_times());
            Ok(())
        }),
        "resetPeakThreadCount0" => builtin(|thread: &mut Thread| {
            PEAK.store(PlatformThread::all(thread).len(), Relaxed);
            Ok(())
        }),
        "findMonitorDeadlockedThreads0" => builtin(|thread: &mut Thread| deadlocked(thread, false)),
        "findDeadlockedThreads0" => builtin(|thread: &mut Thread| deadlocked(thread, true)),
        "dumpThreads0" => builtin(describe_all),
        "getThreadInfo1" => builtin(|thread: &mut Thread, ids: Handle, max_depth: i32, results: Handle| {
            let infos = describe_all(thread, Some(ids), false, false, max_depth)?.get(thread);
            (0..infos.length())
                .for_each(|index| results.get(thread).set_element(index, infos.reference_element(index)));
            Ok(())
        }),
        _ => return None,
    })
}

/// The id 0 stands for the current thread.
fn measure(thread: &Thread, id: i64, figure: Figure) -> i64 {
    let shared = if id == 0 { Some(thread.share()) } else { PlatformThread::with_id(thread, id).map(|it| it.shared) };
    shared.and_then(|shared| figure(&shared)).map_or(ABSENT, |value| value as i64)
}

fn array_of<'r>(thread: &mut Thread, class: &Class, roots: impl Iterator<Item = &'r Root>) -> Result<Handle> {
    thread.new_reference_array(class, Vec::from_iter(roots), |thread, root| Ok(Some(root.handle(thread))))
}

fn deadlocked(thread: &mut Thread, through_synchronizers: bool) -> Result<Option<Handle>> {
    let snapshots = snapshot::take(thread, PlatformThread::all(thread), false);
    let stuck = snapshot::deadlocks(&snapshots, through_synchronizers).concat();
    (!stuck.is_empty()).then(|| array_of(thread, THREAD.loaded(), stuck.iter().map(|it| &it.thread.object))).transpose()
}

/// A `ThreadInfo` or null for each of `ids`, or else one for every thread. A negative depth is no limit.
fn describe_all(
    thread: &mut Thread,
    ids: Option<Handle>,
    with_monitors: bool,
    with_synchronizers: bool,
    max_depth: i32,
) -> Result<Handle> {
    let ids: Option<Vec<i64>> = ids.map(|ids| ids.get(thread).elements().collect());
    let threads = match &ids {
        Some(ids) => {
            BTreeSet::from_iter(ids).into_iter().filter_map(|&id| PlatformThread::with_id(thread, id)).collect()
        }
        None => PlatformThread::all(thread),
    };
    let snapshots = snapshot::take(thread, threads, with_synchronizers);
    let by_id: FxHashMap<i64, &Snapshot> = snapshots.iter().map(|snapshot| (snapshot.thread.id, snapshot)).collect();
    let ids = ids.unwrap_or_else(|| snapshots.iter().map(|snapshot| snapshot.thread.id).collect());
    let (class, max_depth) = (INFO.load(thread)?, usize::try_from(max_depth).unwrap_or(usize::MAX));
    thread.new_reference_array(class, ids, |thread, id| {
        by_id.get(&id).map(|snapshot| describe(thread, snapshot, with_monitors, max_depth)).transpose()
    })
}

fn describe(thread: &mut Thread, snapshot: &Snapshot, with_monitors: bool, max_depth: usize) -> Result<Handle> {
    let Snapshot { trace, awaited, contention, .. } = snapshot;
    let frames = trace.frames();
    let is_shown = |frame: Option<usize>| with_monitors && frame.is_none_or(|index| index < max_depth);
    let monitors = || snapshot.monitors.iter().filter(|&&(_, frame)| is_shown(frame));
    let depths: Vec<i32> = monitors().map(|(_, frame)| frame.map_or(-1, |index| index as i32)).collect();
    let is_in_native = snapshot.status == longship_vm::ThreadStatus::Runnable
        && frames.first().is_some_and(|frame| frame.method.is_native())
        && snapshot.thread.id as u64 != thread.id();
    let owner = awaited.as_ref().and_then(|awaited| PlatformThread::with_id(thread, awaited.owner?));
    let mut arguments: Vec<Value> = vec![
        snapshot.thread.object.handle(thread).into(),
        (snapshot.status_bits | if is_in_native { IN_NATIVE } else { 0 }).into(),
        awaited.as_ref().map(|awaited| awaited.object.handle(thread)).into(),
        owner.map(|owner| owner.object.handle(thread)).into(),
    ];
    for waits in [contention.blocked, contention.waited] {
        let time = if IS_TIMING_WAITS.load(Relaxed) { waits.time().as_millis() as i64 } else { ABSENT };
        arguments.extend([Value::from(waits.count as i64), time.into()]);
    }
    let arrays = [
        stack_trace_elements(thread, &frames[..frames.len().min(max_depth)])?,
        array_of(thread, OBJECT.loaded(), monitors().map(|(object, _)| object))?,
        thread.new_array_from(&depths)?,
        array_of(thread, OBJECT.loaded(), snapshot.synchronizers.iter())?,
    ];
    arguments.extend(arrays.map(Value::from));
    NEW_INFO.construct(thread, &arguments)
}
