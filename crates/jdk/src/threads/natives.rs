//! The native methods of `Thread`, and those of other classes that block.

use super::lifecycle::{self, MAIN_THREAD_ID, shared_of};
use super::virtual_threads::{self, CARRIER, VIRTUAL_THREAD};
use super::{ID, is_interrupted, scoped_values, set_status_of, take_interrupt};
use crate::natives::builtin::builtin;
use crate::natives::stack::throwable::{depth_limit, stack_trace_elements};
use longship_vm::events::{Event, Topics};
use longship_vm::lang::{known, names, string};
use longship_vm::{ClassKey, Handle, NativeMethod, Result, Thread, ThreadStatus, Trace, vm};
use std::sync::atomic::AtomicI64;
use std::time::{Duration, Instant, SystemTime};

static STACK_TRACE: ClassKey = ClassKey::new("[Ljava/lang/StackTraceElement;");

/// The library takes thread ids from here, through its address.
static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(MAIN_THREAD_ID + 1);

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class, name) {
        (names::OBJECT, "wait0") => builtin(wait),
        (names::OBJECT, "notify") => builtin(|thread: &mut Thread, object: Handle| thread.notify(object, 1)),
        (names::OBJECT, "notifyAll") => {
            builtin(|thread: &mut Thread, object: Handle| thread.notify(object, usize::MAX))
        }
        ("jdk/internal/misc/Unsafe", "park") => builtin(park),
        ("jdk/internal/misc/Unsafe", "unpark") => builtin(unpark),
        (names::THREAD, name) if let Some(found) = find_in_thread(name) => found,
        _ => return virtual_threads::find(class, name).or_else(|| scoped_values::find(class, name)),
    })
}

fn find_in_thread(name: &str) -> Option<NativeMethod> {
    Some(match name {
        "registerNatives" => builtin(|_: &mut Thread| Ok(())),
        "currentThread" => builtin(|thread: &mut Thread| Ok(thread.nullable_handle(thread.object()))),
        "currentCarrierThread" => builtin(|thread: &mut Thread| Ok(thread.nullable_handle(thread.carrier_object()))),
        "getNextThreadIdOffset" => builtin(|_: &mut Thread| Ok(NEXT_THREAD_ID.as_ptr() as i64)),
        "start0" => builtin(lifecycle::start),
        "yield0" => builtin(yield_now),
        "sleepNanos0" => builtin(sleep),
        "holdsLock" => builtin(|thread: &mut Thread, object: Handle| Ok(thread.holds_lock(object.get(thread)))),
        "interrupt0" => builtin(interrupt),
        "getThreads" => builtin(all_threads),
        "getStackTrace0" => builtin(stack_trace),
        "dumpThreads" => builtin(stack_traces),
        // Linux ignores the priorities of an ordinary user's threads.
        "setPriority0" => builtin(|_: &mut Thread, _: Handle, _: i32| Ok(())),
        "setNativeName" => builtin(set_native_name),
        // This is for Windows.
        "clearInterruptEvent" => builtin(|_: &mut Thread| Ok(())),
        _ => return None,
    })
}

/// A thread that native code has started keeps the name that it has there.
fn set_native_name(thread: &mut Thread, target: Handle, name: Handle) -> Result<()> {
    if thread.carrier_object() == Some(target.get(thread)) && !thread.is_foreign() {
        longship_vm::set_native_thread_name(&string::to_text(name.get(thread)));
    }
    Ok(())
}

/// When a wait of this length ends; `None` if that is too far off to tell from never.
fn deadline_after(duration: Duration) -> Option<Instant> {
    Instant::now().checked_add(duration)
}

fn with_status<R>(thread: &mut Thread, status: ThreadStatus, body: impl FnOnce(&mut Thread) -> R) -> R {
    let previous = set_status_of(thread, thread.shared(), status);
    let result = body(thread);
    set_status_of(thread, thread.shared(), previous);
    result
}

fn wait(thread: &mut Thread, object: Handle, milliseconds: i64) -> Result<()> {
    virtual_threads::forget_notification(thread);
    match u64::try_from(milliseconds) {
        Ok(milliseconds) => thread.wait_or_depart(object, milliseconds),
        Err(_) => Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "timeout value is negative")),
    }
}

fn yield_now(thread: &mut Thread) -> Result<()> {
    thread.blocking(std::thread::yield_now);
    Ok(())
}

fn sleep(thread: &mut Thread, nanoseconds: i64) -> Result<()> {
    let Ok(nanoseconds) = u64::try_from(nanoseconds) else {
        return Err(thread.throw_new(names::ILLEGAL_ARGUMENT, "nanosecond timeout value out of range"));
    };
    let deadline = deadline_after(Duration::from_nanos(nanoseconds));
    with_status(thread, ThreadStatus::TimedWaiting, |thread| {
        while !is_interrupted(thread) && deadline.is_none_or(|deadline| Instant::now() < deadline) {
            thread.doze(deadline);
        }
    });
    if take_interrupt(thread) {
        return Err(thread.throw_new(names::INTERRUPTED, "sleep interrupted"));
    }
    if nanoseconds == 0 { yield_now(thread) } else { Ok(()) }
}

/// `time` is in milliseconds since the epoch if it is absolute, and else in nanoseconds from now, where 0 means for ever.
fn park(thread: &mut Thread, _unsafe: Handle, is_absolute: bool, time: i64) -> Result<()> {
    if thread.shared().permit().try_take() {
        return Ok(());
    }
    let amount = u64::try_from(time).unwrap_or(0);
    let length = match (is_absolute, time) {
        _ if is_interrupted(thread) => Some(Duration::ZERO),
        (false, 0) => None,
        (false, _) => Some(Duration::from_nanos(amount)),
        (true, _) => {
            Some(Duration::from_millis(amount).saturating_sub(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()))
        }
    };
    let status = if length.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting };
    let since = Topics::PARKS.are_wanted().then(Instant::now);
    with_status(thread, status, |thread| thread.park(length.and_then(deadline_after)));
    if let Some(since) = since {
        let timeout = (!is_absolute && time != 0).then(|| Duration::from_nanos(amount));
        thread.post(Event::ParkEnd { timeout, until: is_absolute.then_some(time), since });
    }
    Ok(())
}

fn unpark(thread: &mut Thread, _unsafe: Handle, target: Option<Handle>) -> Result<()> {
    let target = target.map(|target| target.get(thread)).filter(|&target| known::THREAD.has_instance(target));
    target.and_then(lifecycle::permit_of).inspect(|permit| permit.unpark());
    Ok(())
}

fn interrupt(thread: &mut Thread, target: Handle) -> Result<()> {
    shared_of(target.get(thread)).inspect(|target| target.interrupt());
    Ok(())
}

fn all_threads(thread: &mut Thread) -> Result<Handle> {
    let alive = lifecycle::all_alive(thread);
    thread.new_reference_array(known::THREAD.loaded(), alive, |_, object| Ok(Some(object)))
}

/// The stacks of `targets` at one moment; `None` for a thread that is not alive.
fn frames_of(thread: &mut Thread, targets: &[Option<Handle>]) -> Vec<Option<Trace>> {
    let shared: Vec<_> = targets.iter().map(|target| shared_of((*target)?.get(thread))).collect();
    let alive: Vec<_> = shared.iter().flatten().cloned().collect();
    let mut traces = vm().threads.java_frames_of(thread, &alive).into_iter();
    shared.iter().map(|shared| shared.as_ref().and_then(|_| traces.next())).collect()
}

fn elements(thread: &mut Thread, trace: Option<Trace>) -> Result<Option<Handle>> {
    trace.map(|trace| stack_trace_elements(thread, trace.frames())).transpose()
}

/// The library asks for a virtual thread only if it seems to be mounted, and asks again if it gets no frames.
fn stack_trace(thread: &mut Thread, target: Handle) -> Result<Option<Handle>> {
    let frames = if VIRTUAL_THREAD.has_instance(target.get(thread)) {
        let id = ID.get(target.get(thread));
        let carrier = CARRIER.get(target.get(thread)).and_then(shared_of);
        Some(carrier.map(|carrier| vm().threads.java_frames_of_virtual(thread, carrier, id as u64)).unwrap_or_default())
    } else {
        frames_of(thread, &[Some(target)]).pop().flatten()
    };
    elements(
        thread,
        frames.map(|trace| {
            trace.frames().iter().copied().filter(longship_vm::JavaFrame::is_visible).take(depth_limit()).collect()
        }),
    )
}

fn stack_traces(thread: &mut Thread, targets: Handle) -> Result<Handle> {
    let array = targets.get(thread);
    let targets: Vec<_> =
        (0..array.length()).map(|index| thread.nullable_handle(array.reference_element(index))).collect();
    let (traces, class) = (frames_of(thread, &targets), STACK_TRACE.load(thread)?);
    thread.new_reference_array(class, traces, elements)
}
