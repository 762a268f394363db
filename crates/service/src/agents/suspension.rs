//! Suspending and resuming threads.

use super::calls::{Call, items};
use super::capabilities::can;
use super::status::{Outcome, Status, require};
use super::threads::{alive, named, object_of};
use longship_jdk::jni::boundary::{Items, Ref};
use longship_jdk::threads::ThreadFacts;
use longship_vm::{Thread, vm};
use parking_lot::Mutex;

/// The numbers of the threads that are in a call which may suspend them, and so not in native code.
pub(super) static SUSPENDERS: Mutex<Vec<u64>> = Mutex::new(Vec::new());

fn as_suspender<R>(thread: &mut Thread, suspend: impl FnOnce(&mut Thread) -> R) -> R {
    SUSPENDERS.lock().push(thread.id());
    let result = suspend(thread);
    thread.heed_suspension();
    SUSPENDERS.lock().retain(|&it| it != thread.id());
    result
}

pub(super) fn suspend(thread: &mut Thread, _: &Call, target: Ref) -> Outcome {
    let debuggee = alive(thread, target)?;
    let is_new = as_suspender(thread, |thread| thread.restrain(&debuggee, |_, stopped| stopped.suspend(debuggee.id)));
    require(is_new, Status::ThreadSuspended)
}

pub(super) fn resume(thread: &mut Thread, _: &Call, target: Ref) -> Outcome {
    require(named(thread, target)?.id.resume(), Status::ThreadNotSuspended)
}

/// # Safety
/// Unless they are null, both arrays must have `count` items.
unsafe fn for_each(
    count: i32,
    targets: &Items<Ref>,
    results: *mut Status,
    mut act: impl FnMut(Ref) -> Outcome,
) -> Outcome {
    // SAFETY: the caller's contract.
    let targets = unsafe { items(targets, count) }?;
    require(!results.is_null(), Status::NullPointer)?;
    // SAFETY: likewise.
    targets.iter().enumerate().for_each(|(index, &it)| unsafe { results.add(index).write(Status::of(act(it))) });
    Ok(())
}

pub(super) fn suspend_list(
    thread: &mut Thread,
    _: &Call,
    count: i32,
    targets: Items<Ref>,
    results: *mut Status,
) -> Outcome {
    vm().threads.hold_world(thread, |thread, world| {
        let suspend = |target| require(world.suspend(named(thread, target)?.id), Status::ThreadSuspended);
        // SAFETY: JVMTI obliges the caller to pass that many.
        unsafe { for_each(count, &targets, results, suspend) }
    })
}

pub(super) fn resume_list(
    thread: &mut Thread,
    call: &Call,
    count: i32,
    targets: Items<Ref>,
    results: *mut Status,
) -> Outcome {
    // SAFETY: JVMTI obliges the caller to pass that many.
    unsafe { for_each(count, &targets, results, |target| resume(thread, call, target)) }
}

pub(super) fn of_virtual_threads<const SUSPENDS: bool>(
    thread: &mut Thread,
    call: &Call,
    count: i32,
    except: Items<Ref>,
) -> Outcome {
    require(call.env.can(can::SUPPORT_VIRTUAL_THREADS), Status::MustPossessCapability)?;
    let id = |&target: &Ref| {
        let id = ThreadFacts(object_of(thread, target)?).java_id();
        require(id.is_virtual && target.object(thread).is_some(), Status::InvalidThread).map(|()| id)
    };
    // SAFETY: JVMTI obliges the caller to pass that many.
    let exceptions = unsafe { items(&except, count) }?.iter().map(id).collect::<Outcome<Vec<_>>>()?;
    as_suspender(thread, |thread| {
        vm().threads.hold_world(thread, |_, world| world.set_virtual_threads_suspended(SUSPENDS, &exceptions))
    });
    Ok(())
}
