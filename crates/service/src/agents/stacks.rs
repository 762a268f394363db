//! Stack traces, and ending frames.

use super::calls::{Call, give, hand_over, items, need};
use super::members::MethodId;
use super::status::{Outcome, Status, require};
use super::threads::{self, alive, own_or_suspended};
use super::variables::admits;
use longship_classfile::Kind;
use longship_jdk::jni::boundary::{Items, Out, Ref};
use longship_jdk::threads::ThreadFacts;
use longship_vm::{Handle, JavaFrame, Thread, Value, vm};

/// A `jvmtiFrameInfo`.
#[derive(Copy, Clone)]
#[repr(C)]
pub(super) struct FrameInfo {
    pub method: MethodId,
    pub location: i64,
}

impl From<JavaFrame<'_>> for FrameInfo {
    fn from(frame: JavaFrame<'_>) -> Self {
        Self { method: MethodId::of(frame.method), location: frame.bci().map_or(-1, i64::from) }
    }
}

pub(super) fn depth_of(depth: i32) -> Outcome<usize> {
    depth.try_into().map_err(|_| Status::IllegalArgument)
}

pub(super) fn frame_count(thread: &mut Thread, _: &Call, target: Ref, result: Out<i32>) -> Outcome {
    give(result, thread.examine(&alive(thread, target)?, |_, stack| stack.frames().len() as i32))
}

pub(super) fn frame_location(
    thread: &mut Thread,
    _: &Call,
    target: Ref,
    depth: i32,
    method: Out<MethodId>,
    location: Out<i64>,
) -> Outcome {
    let (debuggee, depth) = (alive(thread, target)?, depth_of(depth)?);
    let frame = thread.examine(&debuggee, |_, stack| stack.frames().nth(depth).map(FrameInfo::from));
    let frame = frame.ok_or(Status::NoMoreFrames)?;
    give(method, frame.method).and(give(location, frame.location))
}

pub(super) fn trace(
    thread: &mut Thread,
    _: &Call,
    target: Ref,
    start: i32,
    most: i32,
    buffer: *mut FrameInfo,
    count: Out<i32>,
) -> Outcome {
    let (debuggee, most) = (alive(thread, target)?, depth_of(most)?);
    require(!buffer.is_null(), Status::NullPointer).and(need(&count))?;
    let frames: Vec<_> = thread.examine(&debuggee, |_, stack| {
        let length = stack.frames().len() as i32;
        require(start == 0 || (-length..length).contains(&start), Status::IllegalArgument)?;
        let skipped = if start < 0 { length + start } else { start };
        Ok::<_, Status>(stack.frames().skip(skipped as usize).take(most).map(FrameInfo::from).collect())
    })?;
    // SAFETY: JVMTI obliges the caller to pass room for `most`.
    unsafe { buffer.copy_from_nonoverlapping(frames.as_ptr(), frames.len()) };
    give(count, frames.len() as i32)
}

/// A `jvmtiStackInfo`.
#[repr(C)]
pub(super) struct StackInfo {
    thread: Ref,
    state: i32,
    frames: *mut FrameInfo,
    count: i32,
}

/// All at one moment, in one block of memory.
fn traces(thread: &mut Thread, call: &Call, targets: &[Handle], most: i32) -> Outcome<*mut StackInfo> {
    let most = depth_of(most)?;
    let traces: Vec<(i32, Vec<FrameInfo>)> = vm().threads.hold_world(thread, |thread, world| {
        let trace = |facts: ThreadFacts<'_>| {
            let Some(debuggee) = facts.debuggee(thread) else { return (facts.state(), Vec::new()) };
            let stack = world.stack_of(thread, &debuggee);
            (threads::state_of(thread, facts, &stack), stack.frames().take(most).map(FrameInfo::from).collect())
        };
        targets.iter().map(|it| trace(ThreadFacts(it.get(thread)))).collect()
    });
    let size = traces.iter().map(|(_, frames)| size_of::<StackInfo>() + size_of_val(&frames[..])).sum();
    let block = hand_over(&vec![0_u8; size])?.cast::<StackInfo>();
    // SAFETY: the block has room for a description of each thread and then for all frames, which are aligned alike.
    unsafe {
        let mut frames = block.add(traces.len()).cast::<FrameInfo>();
        for (index, ((state, trace), target)) in traces.iter().zip(targets).enumerate() {
            block.add(index).write(StackInfo {
                thread: Ref::default(),
                state: *state,
                frames,
                count: trace.len() as i32,
            });
            call.refer(thread, &raw mut (*block.add(index)).thread, Some(target.get(thread)));
            frames.copy_from_nonoverlapping(trace.as_ptr(), trace.len());
            frames = frames.add(trace.len());
        }
    }
    Ok(block)
}

pub(super) fn all_traces(
    thread: &mut Thread,
    call: &Call,
    most: i32,
    result: Out<*mut StackInfo>,
    count: Out<i32>,
) -> Outcome {
    need(&result).and(need(&count))?;
    let targets: Vec<_> = threads::platform_objects(thread).into_iter().map(|it| thread.handle(it)).collect();
    result.set(traces(thread, call, &targets, most)?);
    give(count, targets.len() as i32)
}

pub(super) fn listed_traces(
    thread: &mut Thread,
    call: &Call,
    count: i32,
    targets: Items<Ref>,
    most: i32,
    result: Out<*mut StackInfo>,
) -> Outcome {
    need(&result)?;
    let hold = |&it: &Ref| {
        it.object(thread).ok_or(Status::InvalidThread).and(threads::object_of(thread, it)).map(|it| thread.handle(it))
    };
    // SAFETY: JVMTI obliges the caller to pass that many.
    let targets = unsafe { items(&targets, count) }?.iter().map(hold).collect::<Outcome<Vec<_>>>()?;
    give(result, traces(thread, call, &targets, most)?)
}

pub(super) fn notify_pop(thread: &mut Thread, call: &Call, target: Ref, depth: i32) -> Outcome {
    let (depth, debuggee) = (depth_of(depth)?, own_or_suspended(thread, target)?);
    Ok(thread.examine(&debuggee, |_, stack| stack.report_pop(depth, call.env.address()))?)
}

pub(super) fn clear_pops(thread: &mut Thread, call: &Call, target: Ref) -> Outcome {
    thread.examine(&own_or_suspended(thread, target)?, |_, stack| stack.forget_pops(call.env.address()));
    Ok(())
}

pub(super) fn pop(thread: &mut Thread, _: &Call, target: Ref) -> Outcome {
    threads::named(thread, target)?;
    Ok(thread.examine(&own_or_suspended(thread, target)?, |_, stack| stack.pop_frame())?)
}

fn force_return(thread: &mut Thread, target: Ref, result: Value) -> Outcome {
    thread.examine(&own_or_suspended(thread, target)?, |thread, stack| {
        let frame = stack.frames().next().ok_or(Status::NoMoreFrames)?;
        require(frame.position.is_some() && stack.is_mounted(), Status::OpaqueFrame)?;
        let declared = frame.method.descriptor().result();
        require(admits(thread, frame.method.class(), declared, result), Status::TypeMismatch)?;
        let result = match (declared.kind(), result) {
            (Kind::Boolean, Value::Int(bits)) => Value::Int(bits & 1),
            (kind, Value::Int(bits)) => Value::primitive(kind, bits as u64),
            _ => result,
        };
        Ok(stack.force_return(thread, result)?)
    })
}

pub(super) fn return_object(thread: &mut Thread, _: &Call, target: Ref, result: Ref) -> Outcome {
    force_return(thread, target, thread.nullable_handle(result.object(thread)).into())
}

pub(super) fn return_number<T: Into<Value>>(thread: &mut Thread, _: &Call, target: Ref, result: T) -> Outcome {
    force_return(thread, target, result.into())
}

pub(super) fn return_void(thread: &mut Thread, _: &Call, target: Ref) -> Outcome {
    force_return(thread, target, Value::Void)
}
