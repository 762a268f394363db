//! What the library's own thread dumper, which also lists virtual threads, asks about one thread.

use super::snapshot;
use longship_jdk::natives::stack::throwable::stack_trace_elements;
use longship_jdk::threads::{PlatformThread, ThreadFacts};
use longship_vm::lang::known::THREAD;
use longship_vm::{ClassKey, FieldKey, Handle, MethodKey, Reference, Result, Thread, ThreadStatus};

static SNAPSHOT: ClassKey = ClassKey::new("jdk/internal/vm/ThreadSnapshot");
static NAME: FieldKey<Reference> = FieldKey::new(&SNAPSHOT, "name");
static STATUS: FieldKey<i32> = FieldKey::new(&SNAPSHOT, "threadStatus");
static CARRIER: FieldKey<Reference> = FieldKey::new(&SNAPSHOT, "carrierThread");
static STACK_TRACE: FieldKey<Reference> = FieldKey::new(&SNAPSHOT, "stackTrace");
static LOCKS: FieldKey<Reference> = FieldKey::new(&SNAPSHOT, "locks");
static BLOCKER_TYPE: FieldKey<i32> = FieldKey::new(&SNAPSHOT, "blockerTypeOrdinal");
static BLOCKER: FieldKey<Reference> = FieldKey::new(&SNAPSHOT, "blockerObject");

static LOCK: ClassKey = ClassKey::new("jdk/internal/vm/ThreadSnapshot$ThreadLock");
static LOCK_DEPTH: FieldKey<i32> = FieldKey::new(&LOCK, "depth");
static LOCK_OBJECT: FieldKey<Reference> = FieldKey::new(&LOCK, "obj");

static VIRTUAL_THREAD: ClassKey = ClassKey::new("java/lang/VirtualThread");
static CARRIER_OF_VIRTUAL: FieldKey<Reference> = FieldKey::new(&VIRTUAL_THREAD, "carrierThread");
static GET_STATE: MethodKey = MethodKey::new(&THREAD, "getState", "()Ljava/lang/Thread$State;");
static GET_STACK_TRACE: MethodKey = MethodKey::new(&THREAD, "getStackTrace", "()[Ljava/lang/StackTraceElement;");
static ELEMENT: ClassKey = ClassKey::new("java/lang/StackTraceElement");
static SETTLE_FORMATS: MethodKey =
    MethodKey::new(&ELEMENT, "of", "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;");
static ENUM: ClassKey = ClassKey::new("java/lang/Enum");
static ORDINAL: FieldKey<i32> = FieldKey::new(&ENUM, "ordinal");

/// The status bits for the constants of `Thread.State`. A thread that has not started or has ended has no snapshot.
const STATE_BITS: [Option<i32>; 6] = [None, Some(0x005), Some(0x401), Some(0x091), Some(0x0A1), None];

// The ordinals of `BlockerLockType`. A new snapshot has 0, which is for parking.
const WAITING_TO_LOCK: i32 = 1;
const WAITING_ON: i32 = 2;

/// `ThreadSnapshot.create`.
pub(super) fn describe(thread: &mut Thread, target: Handle) -> Result<Option<Handle>> {
    let (result, name) = (SNAPSHOT.allocate(thread)?, ThreadFacts(target.get(thread)).name());
    let name = thread.new_string(&name)?;
    NAME.set(result.get(thread), name.get(thread));
    let fill = if VIRTUAL_THREAD.has_instance(target.get(thread)) { fill_for_virtual } else { fill_for_platform };
    Ok(fill(thread, target, result)?.then_some(result))
}

fn fill_for_platform(thread: &mut Thread, target: Handle, result: Handle) -> Result<bool> {
    let target = PlatformThread::with_id(thread, ThreadFacts(target.get(thread)).id());
    let Some(snapshot) = snapshot::take(thread, Vec::from_iter(target), false).pop() else { return Ok(false) };
    let (trace, lock_class) = (stack_trace_elements(thread, snapshot.trace.frames())?, LOCK.load(thread)?);
    SETTLE_FORMATS.call(thread, &[trace.into()])?;
    let locks = thread.new_reference_array(lock_class, &snapshot.monitors, |thread, (object, frame)| {
        let lock = LOCK.allocate(thread)?;
        LOCK_DEPTH.set(lock.get(thread), frame.map_or(-1, |index| index as i32));
        LOCK_OBJECT.set(lock.get(thread), object.get(thread));
        Ok(Some(lock))
    })?;
    let result = result.get(thread);
    STATUS.set(result, snapshot.status_bits);
    STACK_TRACE.set(result, trace.get(thread));
    LOCKS.set(result, locks.get(thread));
    if let Some(awaited) = &snapshot.awaited {
        BLOCKER.set(result, awaited.object.get(thread));
        if awaited.is_monitor {
            BLOCKER_TYPE
                .set(result, if snapshot.status == ThreadStatus::Blocked { WAITING_TO_LOCK } else { WAITING_ON });
        }
    }
    Ok(true)
}

/// It is not stopped for this, and its monitors are not listed.
fn fill_for_virtual(thread: &mut Thread, target: Handle, result: Handle) -> Result<bool> {
    let trace = GET_STACK_TRACE.call(thread, &[target.into()])?.reference();
    let state = GET_STATE.call(thread, &[target.into()])?.reference().expect("a thread has a state");
    let Some(status) = STATE_BITS[ORDINAL.get(state.get(thread)) as usize] else { return Ok(false) };
    let (target, result) = (target.get(thread), result.get(thread));
    STATUS.set(result, status);
    STACK_TRACE.set(result, trace.map(|trace| trace.get(thread)));
    CARRIER.set(result, CARRIER_OF_VIRTUAL.get(target));
    BLOCKER.set(result, ThreadFacts(target).park_blocker());
    Ok(true)
}
