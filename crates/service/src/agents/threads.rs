//! Threads and their groups.

use super::callbacks;
use super::calls::{Call, c_string, give, need};
use super::status::{Outcome, Status, require};
use longship_jdk::jni::boundary::{Out, Ref};
use longship_jdk::jni::env_address;
use longship_jdk::threads::{self, PlatformThread, ThreadFacts, state};
use longship_vm::lang::known::{THREAD, THROWABLE};
use longship_vm::lang::string;
use longship_vm::{ClassKey, Debuggee, FieldKey, MethodKey, Obj, Reference, Stack, Thread, ThreadBody};
use std::ffi::c_char;

static INTERRUPT: MethodKey = MethodKey::new(&THREAD, "interrupt", "()V");
static NAME: FieldKey<Reference> = FieldKey::new(&THREAD, "name");
static CONTEXT_LOADER: FieldKey<Reference> = FieldKey::new(&THREAD, "contextClassLoader");
static CONSTANTS: ClassKey = ClassKey::new("java/lang/Thread$Constants");
static VIRTUAL_GROUP: FieldKey<Reference> = FieldKey::new(&CONSTANTS, "VTHREAD_GROUP");
static GROUP: ClassKey = ClassKey::new("java/lang/ThreadGroup");
static PARENT: FieldKey<Reference> = FieldKey::new(&GROUP, "parent");
static GROUP_NAME: FieldKey<Reference> = FieldKey::new(&GROUP, "name");
static MAX_PRIORITY: FieldKey<i32> = FieldKey::new(&GROUP, "maxPriority");
static IS_DAEMON_GROUP: FieldKey<bool> = FieldKey::new(&GROUP, "daemon");
static SUBGROUPS: MethodKey = MethodKey::new(&GROUP, "subgroupsAsArray", "()[Ljava/lang/ThreadGroup;");

/// Null stands for the current thread.
pub(super) fn object_of(thread: &Thread, target: Ref) -> Outcome<Obj<'_>> {
    target.object(thread).or(thread.object()).filter(|&it| THREAD.has_instance(it)).ok_or(Status::InvalidThread)
}

pub(super) fn alive(thread: &Thread, target: Ref) -> Outcome<Debuggee> {
    ThreadFacts(object_of(thread, target)?).debuggee(thread).ok_or(Status::ThreadNotAlive)
}

/// For where null is no thread.
pub(super) fn named(thread: &Thread, target: Ref) -> Outcome<Debuggee> {
    target.object(thread).ok_or(Status::InvalidThread).and_then(|_| alive(thread, target))
}

/// One whose frames may be changed.
pub(super) fn own_or_suspended(thread: &Thread, target: Ref) -> Outcome<Debuggee> {
    let debuggee = alive(thread, target)?;
    require(debuggee.id == thread.java_id() || debuggee.id.is_suspended(), Status::ThreadNotSuspended)
        .map(|()| debuggee)
}

pub(super) fn platform_objects(thread: &Thread) -> Vec<Obj<'_>> {
    PlatformThread::all(thread).iter().map(|it| it.object.get(thread)).collect()
}

pub(super) fn all(thread: &mut Thread, call: &Call, count: Out<i32>, result: Out<*mut Ref>) -> Outcome {
    call.give_objects(thread, &platform_objects(thread), count, result)
}

pub(super) fn current(thread: &mut Thread, call: &Call, result: Out<Ref>) -> Outcome {
    call.give_object(thread, result, thread.object())
}

/// The library's bits, and those that only the youngest frame tells.
pub(super) fn state_of(asker: &Thread, facts: ThreadFacts<'_>, stack: &Stack<'_>) -> i32 {
    let (bits, native) = (facts.state(), stack.frames().next().filter(|frame| frame.position.is_none()));
    let is_in_vm = || stack.id == asker.java_id() || super::suspension::SUSPENDERS.lock().contains(&stack.id.number);
    let detail = match native.map(|frame| frame.method.name().0) {
        _ if stack.is_carrying() => {
            return state::ALIVE | state::WAITING | state::INDEFINITELY | flags_of(facts, stack);
        }
        Some(b"wait0") if bits & state::WAITING != 0 => state::IN_OBJECT_WAIT,
        Some(b"sleepNanos0") if bits & state::WAITING != 0 => state::SLEEPING,
        _ if bits & state::WAITING != 0 => state::PARKED,
        Some(_) if bits & state::RUNNABLE != 0 && !is_in_vm() => state::IN_NATIVE,
        _ => 0,
    };
    if bits & state::ALIVE == 0 { bits } else { bits | detail | flags_of(facts, stack) }
}

fn flags_of(facts: ThreadFacts<'_>, stack: &Stack<'_>) -> i32 {
    (i32::from(stack.id.is_suspended()) * state::SUSPENDED)
        | (i32::from(facts.is_interrupted() && !stack.is_carrying()) * state::INTERRUPTED)
}

pub(super) fn state(thread: &mut Thread, _: &Call, target: Ref, result: Out<i32>) -> Outcome {
    let object = thread.handle(object_of(thread, target)?);
    let bits = match ThreadFacts(object.get(thread)).debuggee(thread) {
        Some(debuggee) => {
            thread.examine(&debuggee, |thread, stack| state_of(thread, ThreadFacts(object.get(thread)), stack))
        }
        None => ThreadFacts(object.get(thread)).state(),
    };
    give(result, bits)
}

#[repr(C)]
pub(super) struct ThreadInfo {
    name: *mut c_char,
    priority: i32,
    is_daemon: bool,
    group: Ref,
    context_loader: Ref,
}

fn text_of(string: Option<Obj<'_>>) -> Outcome<*mut c_char> {
    c_string(&string.map(string::to_modified_utf8).unwrap_or_default())
}

pub(super) fn describe(thread: &mut Thread, call: &Call, target: Ref, result: Out<ThreadInfo>) -> Outcome {
    const NORMAL_PRIORITY: i32 = 5;
    need(&result)?;
    let is_virtual = ThreadFacts(object_of(thread, target)?).is_virtual();
    // No method is called for it, as the agent may be asking in order to report a call.
    let constants = is_virtual.then(|| CONSTANTS.initialized(thread)).transpose();
    let constants = constants.map_err(|thrown| Status::of_exception(thread, thrown, Status::Internal))?;
    let (facts, place) = (ThreadFacts(object_of(thread, target)?), result.as_ptr());
    let (priority, is_daemon, group) = match constants {
        Some(constants) => (NORMAL_PRIORITY, true, VIRTUAL_GROUP.get(constants.mirror(thread))),
        None => (facts.priority(), facts.is_daemon(), facts.group()),
    };
    let name = text_of(NAME.get(facts.0))?;
    result.set(ThreadInfo { name, priority, is_daemon, group: Ref::default(), context_loader: Ref::default() });
    // SAFETY: both are in the result.
    unsafe {
        call.refer(thread, &raw mut (*place).group, group.filter(|_| facts.state() != state::TERMINATED));
        call.refer(thread, &raw mut (*place).context_loader, CONTEXT_LOADER.get(facts.0));
    }
    Ok(())
}

pub(super) fn interrupt(thread: &mut Thread, _: &Call, target: Ref) -> Outcome {
    let (debuggee, object) = (named(thread, target)?, object_of(thread, target)?);
    match debuggee.body {
        ThreadBody::Platform(_) => {
            ThreadFacts(object).interrupt();
            Ok(())
        }
        ThreadBody::Virtual(_) => {
            let outcome = INTERRUPT.call_virtual(thread, &[thread.handle(object).into()]);
            outcome.map(drop).map_err(|thrown| Status::of_exception(thread, thrown, Status::Internal))
        }
    }
}

pub(super) fn stop(thread: &mut Thread, _: &Call, target: Ref, exception: Ref) -> Outcome {
    let debuggee = named(thread, target)?;
    let exception = exception.object(thread).filter(|&it| THROWABLE.has_instance(it)).ok_or(Status::InvalidObject)?;
    let exception = thread.handle(exception);
    if debuggee.id.is_virtual {
        own_or_suspended(thread, target)?;
    }
    thread.examine(&debuggee, |thread, stack| {
        require(stack.is_mounted(), Status::OpaqueFrame)?;
        stack.throw(exception.get(thread));
        let facts = ThreadFacts(object_of(thread, target)?);
        if facts.state() & state::WAITING != 0 {
            facts.carrier().unwrap_or(facts).interrupt();
        }
        Ok(())
    })
}

pub(super) fn run_agent(
    thread: &mut Thread,
    call: &Call,
    target: Ref,
    function: usize,
    word: usize,
    priority: i32,
) -> Outcome {
    let facts =
        target.object(thread).ok_or(Status::InvalidThread).and_then(|_| object_of(thread, target)).map(ThreadFacts)?;
    require(function != 0, Status::NullPointer)?;
    require(!facts.is_virtual(), Status::UnsupportedOperation)?;
    require((1..=10).contains(&priority), Status::InvalidPriority)?;
    require(facts.state() == 0, Status::InvalidThread)?;
    let (env, object) = (call.env, thread.handle(facts.0));
    let body = move |thread: &mut Thread| {
        // SAFETY: a `jvmtiStartFunction` takes these.
        thread.blocking(|| unsafe { callbacks::call(function, env, &[env_address(), word]) })
    };
    let started = threads::start_daemon(thread, object, priority, move |thread| thread.with_local_frame(body));
    started.map_err(|thrown| Status::of_exception(thread, thrown, Status::OutOfMemory))
}

pub(super) fn storage(thread: &mut Thread, call: &Call, target: Ref, result: Out<usize>) -> Outcome {
    give(result, call.env.state.lock().thread(number_of(thread, target)?).storage)
}

pub(super) fn set_storage(thread: &mut Thread, call: &Call, target: Ref, word: usize) -> Outcome {
    let number = number_of(thread, target)?;
    call.env.state.lock().change_thread(number, |state| state.storage = word);
    Ok(())
}

/// The current thread need have no object yet.
fn number_of(thread: &Thread, target: Ref) -> Outcome<u64> {
    if target.object(thread).is_none() { Ok(thread.id()) } else { Ok(alive(thread, target)?.id.number) }
}

pub(super) fn own_cpu_time(thread: &mut Thread, call: &Call, result: Out<i64>) -> Outcome {
    match thread.object() {
        Some(_) => cpu_time(thread, call, Ref::default(), result),
        None => give(result, thread.statistics().cpu_time(false).unwrap_or_default().as_nanos() as i64),
    }
}

pub(super) fn cpu_time(thread: &mut Thread, _: &Call, target: Ref, result: Out<i64>) -> Outcome {
    let ThreadBody::Platform(shared) = alive(thread, target)?.body else { return Err(Status::UnsupportedOperation) };
    give(result, shared.statistics.cpu_time(false).ok_or(Status::ThreadNotAlive)?.as_nanos() as i64)
}

fn group_of(thread: &Thread, group: Ref) -> Outcome<Obj<'_>> {
    group.object(thread).filter(|&it| GROUP.has_instance(it)).ok_or(Status::InvalidThreadGroup)
}

pub(super) fn top_groups(thread: &mut Thread, call: &Call, count: Out<i32>, result: Out<*mut Ref>) -> Outcome {
    call.give_objects(thread, &[threads::system_group(thread).get(thread)], count, result)
}

#[repr(C)]
pub(super) struct GroupInfo {
    parent: Ref,
    name: *mut c_char,
    max_priority: i32,
    is_daemon: bool,
}

pub(super) fn describe_group(thread: &mut Thread, call: &Call, group: Ref, result: Out<GroupInfo>) -> Outcome {
    let (group, place) = (group_of(thread, group)?, result.as_ptr());
    need(&result)?;
    let (name, max_priority) = (text_of(GROUP_NAME.get(group))?, MAX_PRIORITY.get(group));
    result.set(GroupInfo { parent: Ref::default(), name, max_priority, is_daemon: IS_DAEMON_GROUP.get(group) });
    // SAFETY: it is in the result.
    unsafe { call.refer(thread, &raw mut (*place).parent, PARENT.get(group)) };
    Ok(())
}

pub(super) fn group_children(
    thread: &mut Thread,
    call: &Call,
    group: Ref,
    thread_count: Out<i32>,
    members: Out<*mut Ref>,
    group_count: Out<i32>,
    subgroups: Out<*mut Ref>,
) -> Outcome {
    let group = thread.handle(group_of(thread, group)?);
    let array = SUBGROUPS
        .call(thread, &[group.into()])
        .map_err(|thrown| Status::of_exception(thread, thrown, Status::Internal))?;
    let array = array.reference().expect("the library returns an array").get(thread);
    let groups: Vec<_> = (0..array.length()).filter_map(|index| array.reference_element(index)).collect();
    let mut own = platform_objects(thread);
    own.retain(|&it| ThreadFacts(it).group() == Some(group.get(thread)));
    call.give_objects(thread, &own, thread_count, members)?;
    call.give_objects(thread, &groups, group_count, subgroups)
}
