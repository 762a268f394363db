//! `Continuation` and `VirtualThread`. The library schedules; the VM moves frames and tells it about monitors.

use super::ID;
use super::state;
use crate::natives::builtin::{NOTHING, builtin};
use longship_vm::events::Event;
use longship_vm::{
    Access, CONTINUATION, ClassKey, Departure, FieldKey, Handle, NativeMethod, Obj, Pinned, Reference, Result, Thread,
};

static SCOPE: FieldKey<Reference> = FieldKey::new(&CONTINUATION, "scope");

pub(super) static VIRTUAL_THREAD: ClassKey = ClassKey::new("java/lang/VirtualThread");
pub(super) static CARRIER: FieldKey<Reference> = FieldKey::new(&VIRTUAL_THREAD, "carrierThread");
static STATE: FieldKey<i32> = FieldKey::new(&VIRTUAL_THREAD, "state");
static TIMEOUT: FieldKey<i64> = FieldKey::new(&VIRTUAL_THREAD, "timeout");
static NOTIFIED: FieldKey<bool> = FieldKey::new(&VIRTUAL_THREAD, "notified");
static IS_ON_LIST: FieldKey<bool> = FieldKey::new(&VIRTUAL_THREAD, "onWaitingList");
static NEXT: FieldKey<Reference> = FieldKey::new(&VIRTUAL_THREAD, "next");

pub(super) static OWN_CONTINUATION: FieldKey<Reference> = FieldKey::new(&VIRTUAL_THREAD, "cont");

const NEW: i32 = 0;
const PARKED: i32 = 4;
const PINNED: i32 = 5;
const TIMED_PARKED: i32 = 7;
const TIMED_PINNED: i32 = 8;
const TERMINATED: i32 = 99;
/// The library adds this while it reads the stack.
const SUSPENDED: i32 = 1 << 8;
// Of each pair, the VM sets the first state, and the library the second once the thread is off its carrier.
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

pub(crate) fn find(class: &str, name: &str) -> Option<NativeMethod> {
    Some(match (class.strip_prefix("jdk/internal/vm/").unwrap_or(class), name) {
        ("ContinuationSupport", "isSupported0") => builtin(|_: &mut Thread| Ok(true)),
        ("Continuation" | "java/lang/VirtualThread", "registerNatives") => NOTHING,
        ("Continuation", "enterSpecial") => builtin(enter),
        ("Continuation", "doYield") => builtin(|thread: &mut Thread| thread.yield_continuation().map(reason)),
        ("Continuation", "isPinned0") => builtin(pinned),
        ("Continuation", "pin") => builtin(|thread: &mut Thread| change_pins(thread, 1, "pin overflow")),
        ("Continuation", "unpin") => builtin(|thread: &mut Thread| change_pins(thread, -1, "pin underflow")),
        ("java/lang/Thread", "setCurrentThread") => builtin(set_current_thread),
        ("java/lang/VirtualThread", "takeVirtualThreadListToUnblock") => builtin(take_unblocked),
        ("java/lang/VirtualThread", "notifyJvmtiStart") => builtin(|thread: &mut Thread, _: Handle| {
            thread.post(Event::VirtualThreadStart);
            Ok(())
        }),
        ("java/lang/VirtualThread", "notifyJvmtiEnd") => builtin(|thread: &mut Thread, _: Handle| {
            thread.post(Event::VirtualThreadEnd);
            thread.forget_orders();
            Ok(())
        }),
        // The VM sees a mount by itself, and records no pinning.
        ("java/lang/VirtualThread", _) if name.starts_with("notifyJvmti") || name == "postPinnedEvent" => NOTHING,
        _ => return None,
    })
}

/// For when someone has subscribed to the starts and ends of virtual threads, which optimized code has so far left out.
pub fn report_virtual_threads(thread: &mut Thread) {
    let methods = VIRTUAL_THREAD.if_loaded().into_iter().flat_map(|class| class.methods());
    methods.filter(|method| method.name() == "notifyJvmtiStart").for_each(|method| method.stop_inlining(thread));
}

/// The bits of [`state`] for a thread that is not mounted.
pub(super) fn state_bits(object: Obj<'_>) -> i32 {
    match STATE.get(object) & !SUSPENDED {
        NEW => 0,
        TERMINATED => state::TERMINATED,
        PARKED | PINNED | WAIT => state::ALIVE | state::WAITING | state::INDEFINITELY,
        TIMED_PARKED | TIMED_PINNED | TIMED_WAIT => state::ALIVE | state::WAITING | state::WITH_TIMEOUT,
        BLOCKING | BLOCKED => state::ALIVE | state::BLOCKED,
        _ => state::ALIVE | state::RUNNABLE,
    }
}

/// Whether `continuation` belongs to `scope`.
pub(crate) fn is_of_scope(continuation: Obj<'_>, scope: Option<Obj<'_>>) -> bool {
    SCOPE.get(continuation).map(Obj::address) == scope.map(Obj::address)
}

/// The library's number for why a continuation cannot yield.
fn reason(pinned: Option<Pinned>) -> i32 {
    match pinned {
        None => 0,
        Some(Pinned::CriticalSection) => 2,
        Some(Pinned::Native) => 3,
        Some(Pinned::Monitor) => 4,
    }
}

fn pinned(thread: &mut Thread, scope: Option<Handle>) -> Result<i32> {
    let scope = scope.map(|scope| scope.get(thread));
    Ok(reason(thread.pinned(|continuation| is_of_scope(continuation, scope))))
}

fn change_pins(thread: &mut Thread, change: i32, complaint: &str) -> Result<()> {
    if thread.change_pins(change) {
        Ok(())
    } else {
        Err(thread.throw_new("java/lang/IllegalStateException", complaint))
    }
}

fn set_current_thread(thread: &mut Thread, _carrier: Handle, current: Handle) -> Result<()> {
    thread.set_current_object(current.get(thread), ID.get(current.get(thread)) as u64);
    Ok(())
}

#[inline(always)]
fn enter(thread: &mut Thread, continuation: Handle, _is_started: bool, is_virtual_thread: bool) -> Result<()> {
    // A thread that comes back from a monitor would reach no poll before the program's code.
    thread.heed_suspension();
    let departure = thread.run_continuation(continuation, is_virtual_thread)?;
    let current = thread.object().expect("a Java thread has an object");
    match departure {
        Departure::Finished | Departure::Yielded => {}
        Departure::Blocked => STATE.set(current, BLOCKING),
        Departure::Waiting(0) => STATE.set(current, WAITING),
        Departure::Waiting(milliseconds) => {
            TIMEOUT.set(current, milliseconds as i64);
            STATE.set(current, TIMED_WAITING);
        }
    }
    Ok(())
}

/// For the start of `Object.wait`.
pub(super) fn forget_notification(thread: &Thread) {
    thread
        .object()
        .filter(|&object| VIRTUAL_THREAD.has_instance(object))
        .inspect(|&object| NOTIFIED.set(object, false));
}

/// A thread that is in any other state looks at `notified` before it comes to rest.
pub(crate) fn notify(waiter: Obj<'_>) {
    NOTIFIED.set(waiter, true);
    // SAFETY: a virtual thread has an `int` there.
    unsafe {
        if let state @ (WAIT | TIMED_WAIT) = waiter.load(STATE.offset(), Access::Volatile) {
            waiter.compare_exchange(STATE.offset(), state, BLOCKED);
        }
    }
}

/// Only the library's one unblocker thread calls this, after it has taken the last list apart.
fn take_unblocked(thread: &mut Thread) -> Result<Option<Handle>> {
    let (unblocked, mut head) = (thread.take_unblocked_threads(), None);
    for object in unblocked.iter().rev().map(|root| root.get(thread)) {
        if !IS_ON_LIST.get(object) {
            IS_ON_LIST.set(object, true);
            NEXT.set(object, head.replace(object));
        }
    }
    Ok(thread.nullable_handle(head))
}
