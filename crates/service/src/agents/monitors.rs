//! Who holds and who wants the monitors of objects.

use super::calls::{Call, give, hand_over, need};
use super::status::{Outcome, Status};
use super::threads::alive;
use longship_jdk::jni::boundary::{Out, Ref};
use longship_jdk::threads::PlatformThread;
use longship_vm::{Handle, Thread, ThreadId, vm};

/// Each once, with the depth of the youngest frame that has locked it, or -1 if native code has.
fn held(thread: &mut Thread, target: Ref) -> Outcome<Vec<(Handle, i32)>> {
    let debuggee = alive(thread, target)?;
    Ok(thread.restrain(&debuggee, |thread, stopped| {
        let stack = stopped.stack_of(thread, &debuggee);
        let in_frames = stack.locks(thread).into_iter().map(|(object, depth)| (object, depth as i32));
        let others = stopped.locked_objects().into_iter().filter(|it| it.1 == debuggee.id.number).map(|it| (it.0, -1));
        let mut seen = Vec::from_iter(stack.awaited());
        let is_new = |(object, _): &(_, i32)| !seen.contains(object) && (seen.push(*object), true).1;
        in_frames.chain(others).filter(is_new).map(|(object, depth)| (thread.handle(object), depth)).collect()
    }))
}

pub(super) fn owned(thread: &mut Thread, call: &Call, target: Ref, count: Out<i32>, result: Out<*mut Ref>) -> Outcome {
    let held = held(thread, target)?;
    call.give_objects(thread, &held.iter().map(|it| it.0.get(thread)).collect::<Vec<_>>(), count, result)
}

#[derive(Copy, Clone)]
#[repr(C)]
pub(super) struct DepthInfo {
    monitor: Ref,
    depth: i32,
}

pub(super) fn owned_with_depths(
    thread: &mut Thread,
    call: &Call,
    target: Ref,
    count: Out<i32>,
    result: Out<*mut DepthInfo>,
) -> Outcome {
    need(&count).and(need(&result))?;
    let held = held(thread, target)?;
    let array =
        hand_over(&held.iter().map(|&(_, depth)| DepthInfo { monitor: Ref::default(), depth }).collect::<Vec<_>>())?;
    for (index, (object, _)) in held.iter().enumerate() {
        // SAFETY: the array has an item for each.
        unsafe { call.refer(thread, &raw mut (*array.add(index)).monitor, Some(object.get(thread))) };
    }
    give(count, held.len() as i32).and(give(result, array))
}

/// A thread that waits to be notified is not contending yet.
pub(super) fn contended(thread: &mut Thread, call: &Call, target: Ref, result: Out<Ref>) -> Outcome {
    thread.examine(&alive(thread, target)?, |thread, stack| {
        let facts = longship_jdk::threads::ThreadFacts(super::threads::object_of(thread, target)?);
        let is_blocked = facts.state() & longship_jdk::threads::state::BLOCKED != 0;
        call.give_object(thread, result, stack.awaited().filter(|_| is_blocked))
    })
}

#[repr(C)]
pub(super) struct Usage {
    owner: Ref,
    holds: i32,
    entering_count: i32,
    entering: *mut Ref,
    waiting_count: i32,
    waiting: *mut Ref,
}

/// JVMTI leaves virtual threads out of it.
pub(super) fn usage(thread: &mut Thread, call: &Call, object: Ref, result: Out<Usage>) -> Outcome {
    need(&result)?;
    vm().threads.hold_world(thread, |thread, world| {
        let usage = world.monitor_usage(object.object(thread).ok_or(Status::InvalidObject)?);
        let platform = |number: u64| PlatformThread::with_id(thread, number as i64).map(|it| it.object.get(thread));
        let objects = |ids: &[ThreadId]| ids.iter().filter_map(|id| platform(id.number)).collect::<Vec<_>>();
        let (entering, waiting, place) = (objects(&usage.entering), objects(&usage.waiting), result.as_ptr());
        let owner = usage.owner.and_then(|(number, holds)| Some((platform(number)?, holds as i32)));
        result.set(Usage {
            owner: Ref::default(),
            holds: owner.map_or(0, |it| it.1),
            entering_count: entering.len() as i32,
            entering: call.objects(thread, &entering)?,
            waiting_count: waiting.len() as i32,
            waiting: call.objects(thread, &waiting)?,
        });
        // SAFETY: it is in the result.
        unsafe { call.refer(thread, &raw mut (*place).owner, owner.map(|it| it.0)) };
        Ok(())
    })
}
