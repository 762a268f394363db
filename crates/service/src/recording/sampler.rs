//! The thread that takes execution samples, and asks for allocation samples at their rate.

use super::buffer::{BUFFER, StackTrace};
use super::encoding::fields;
use super::schema::Type;
use super::{store, ticks, vm_events};
use longship_jdk::threads::{PlatformThread, ThreadFacts};
use longship_vm::{Obj, Thread, ThreadStatus, console, vm};
use parking_lot::{Condvar, Mutex};
use std::sync::Once;
use std::time::{Duration, Instant};

/// The most threads in Java code that one round samples. The next round goes on after them.
const THREADS_PER_ROUND: usize = 5;

const SHORTEST_PERIOD: Duration = Duration::from_millis(1);

/// The events that come in rounds.
const KINDS: [&str; 3] = ["jdk.ExecutionSample", "jdk.NativeMethodSample", vm_events::ALLOCATION_SAMPLE];

static PERIODS: Mutex<[Option<Duration>; KINDS.len()]> = Mutex::new([None, None, Some(SHORTEST_PERIOD)]);
static HAS_CHANGED: Condvar = Condvar::new();

pub(super) fn set_period(kind: &Type, period: Option<Duration>) {
    if let Some(index) = KINDS.iter().position(|&name| name == kind.name) {
        PERIODS.lock()[index] = period.map(|period| period.max(SHORTEST_PERIOD));
        wake();
    }
}

/// For when the wanted events have changed.
pub(super) fn wake() {
    let _periods = PERIODS.lock();
    HAS_CHANGED.notify_one();
}

pub(super) fn start() {
    static STARTING: Once = Once::new();
    STARTING.call_once(|| {
        if let Err(error) = Thread::spawn("JFR Sampler", vm().flags.thread_stack_size as usize, run) {
            console::warn(format_args!("the flight recorder takes no samples, as it cannot start a thread: {error}"));
        }
    });
}

/// Waits until some kinds are due, and returns which. One that is nearly due comes along, to save a wake-up.
fn await_round(last: &mut [Instant; KINDS.len()]) -> [bool; KINDS.len()] {
    let mut periods = PERIODS.lock();
    loop {
        let wanted: [_; KINDS.len()] = std::array::from_fn(|index| Type::wanted(KINDS[index]).and(periods[index]));
        let now = Instant::now();
        match wanted.iter().zip(&*last).filter_map(|(period, &last)| last.checked_add((*period)?)).min() {
            None => HAS_CHANGED.wait(&mut periods),
            Some(next) if next > now => _ = HAS_CHANGED.wait_until(&mut periods, next),
            Some(_) => {
                return std::array::from_fn(|index| {
                    let period = wanted[index].filter(|&period| now + period / 8 >= last[index] + period);
                    period.inspect(|&period| last[index] = (last[index] + period).max(now - period / 2)).is_some()
                });
            }
        }
    }
}

fn record(name: &str, sampled: Obj<'_>, stack: &StackTrace<'_>) {
    if !stack.frames.is_empty() && !super::is_excluded(ThreadFacts(sampled).id() as u64) {
        vm_events::record(name, None, ticks()..ticks(), |it| {
            fields! { "sampledThread" => it.thread(sampled), "stackTrace" => it.stack(stack), "state" => "STATE_RUNNABLE" }
        });
    }
}

/// The threads that are `wanted`, starting after the one with the id `last`.
fn in_turn(
    thread: &Thread,
    last: i64,
    wanted: impl Fn(&PlatformThread) -> bool,
) -> impl Iterator<Item = PlatformThread> {
    let mut all = PlatformThread::all(thread);
    let done = all.partition_point(|it| it.id <= last);
    all.rotate_left(done);
    all.into_iter().filter(wanted)
}

fn sample_java_code(thread: &mut Thread, last: &mut i64) {
    let targets: Vec<_> = in_turn(thread, *last, |it| it.shared.is_running()).take(THREADS_PER_ROUND).collect();
    for target in targets {
        *last = target.id;
        if let Some(object) = target.shared.current_object(thread).filter(|_| target.shared.is_running()) {
            record(KINDS[0], object, &thread.sample(&target.shared).into_iter().collect());
        }
        thread.poll();
    }
}

fn sample_native_code(thread: &mut Thread, last: &mut i64) {
    let is_outside = |it: &PlatformThread| {
        !it.shared.is_running() && ThreadFacts(it.object.get(thread)).status() == Some(ThreadStatus::Runnable)
    };
    let Some(target) = in_turn(thread, *last, is_outside).next() else { return };
    *last = target.id;
    let Some(trace) = vm().threads.java_frames_of(thread, &[target.shared]).pop() else { return };
    let is_idle = |name: &[u8]| name == b"waitForReferencePendingList" || name == b"enterSpecial";
    if trace.frames().first().is_some_and(|top| top.method.is_native() && !is_idle(top.method.name().0)) {
        record(KINDS[1], target.object.get(thread), &trace.frames().iter().copied().collect());
    }
}

fn run(thread: &mut Thread) {
    let (mut times, mut last_in_java, mut last_in_native) = ([Instant::now(); _], 0, 0);
    loop {
        let [java, native, allocation] = thread.blocking(|| await_round(&mut times));
        if java {
            sample_java_code(thread, &mut last_in_java);
        }
        if native {
            sample_native_code(thread, &mut last_in_native);
        }
        if allocation {
            vm_events::ask_for_allocation_sample();
        }
        BUFFER.lock().describe_loaders(thread);
        store::relieve(thread);
    }
}
