//! `java.lang.Thread` on the VM's threads and continuations.

mod attached;
mod facts;
mod lifecycle;
mod natives;
mod scoped_values;
mod virtual_threads;

pub(crate) use attached::{attach, attach_until_exit, detach};
pub use facts::{PlatformThread, ThreadFacts, state};
pub use lifecycle::{
    adopt_for_shutdown, adopt_main, end_main_and_wait, report_uncaught, spawn_daemon, start_daemon, system_group,
};
pub(crate) use lifecycle::{count_non_daemon, wait_for_non_daemons};
pub(crate) use natives::find;
pub(crate) use scoped_values::forget as forget_scoped_values;
pub use virtual_threads::report_virtual_threads;
pub(crate) use virtual_threads::{is_of_scope, notify as notify_virtual_thread};

use longship_vm::lang::known::THREAD;
use longship_vm::{ClassKey, FieldKey, Obj, Reference, SharedThread, Thread, ThreadStatus};

/// The fields that are added to `Thread`.
pub(crate) const THREAD_FIELDS: &[(&str, &str)] = &[("vm$scopedValueCache", "[Ljava/lang/Object;")];

/// Not 0 while the thread is alive.
static EETOP: FieldKey<i64> = FieldKey::new(&THREAD, "eetop");
static ID: FieldKey<i64> = FieldKey::new(&THREAD, "tid");
static NAME: FieldKey<Reference> = FieldKey::new(&THREAD, "name");
static INTERRUPTED: FieldKey<bool> = FieldKey::new(&THREAD, "interrupted");
static HOLDER: FieldKey<Reference> = FieldKey::new(&THREAD, "holder");

static FIELD_HOLDER: ClassKey = ClassKey::new("java/lang/Thread$FieldHolder");
static STACK_SIZE: FieldKey<i64> = FieldKey::new(&FIELD_HOLDER, "stackSize");
static IS_DAEMON: FieldKey<bool> = FieldKey::new(&FIELD_HOLDER, "daemon");
static STATUS: FieldKey<i32> = FieldKey::new(&FIELD_HOLDER, "threadStatus");

// The library keeps a thread's status as JVMTI's state bits.
const NEW: i32 = 0;
const TERMINATED: i32 = 0x2;
const STATUS_BITS: [(ThreadStatus, i32); 4] = [
    (ThreadStatus::Runnable, 0x005),
    (ThreadStatus::Blocked, 0x401),
    (ThreadStatus::Waiting, 0x091),
    (ThreadStatus::TimedWaiting, 0x0A1),
];

fn status_bits(status: ThreadStatus) -> i32 {
    STATUS_BITS.iter().find(|(known, _)| *known == status).expect("the table is complete").1
}

fn holder(thread_object: Obj<'_>) -> Obj<'_> {
    HOLDER.get(thread_object).expect("a platform thread has a holder")
}

/// Leaves alone a thread that is still being constructed or has ended.
pub(crate) fn set_status_of(thread: &Thread, target: &SharedThread, status: ThreadStatus) -> ThreadStatus {
    let holder = target.carrier_object(thread).and_then(|object| HOLDER.get(object));
    let previous = holder.and_then(|holder| STATUS_BITS.iter().find(|(_, bits)| *bits == STATUS.get(holder)));
    let Some((holder, &(previous, _))) = holder.zip(previous) else { return ThreadStatus::Runnable };
    STATUS.set(holder, status_bits(status));
    target.statistics.note_status(previous, status);
    previous
}

pub(crate) fn is_interrupted(thread: &Thread) -> bool {
    thread.carrier_object().is_some_and(|object| INTERRUPTED.get(object))
}

/// Clears the status only if it was seen set, so that an interrupt that arrives meanwhile is not lost.
pub fn take_interrupt(thread: &Thread) -> bool {
    let interrupted = thread.carrier_object().filter(|&object| INTERRUPTED.get(object));
    interrupted.inspect(|&object| INTERRUPTED.set(object, false)).is_some()
}
