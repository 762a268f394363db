//! The events that come about where no agent may be called. A thread of their own delivers them, in order.

use super::callbacks::{Argument::Word, send, send_to};
use super::calls::{Call, Env};
use super::capabilities::can;
use super::environment::Environment;
use super::events::Kind;
use super::members::MethodId;
use super::status::{Outcome, Status, require};
use longship_vm::events::{CodeBlob, CodeRole};
use longship_vm::{Kept, Method, Thread, console, vm};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::ffi::CString;
use std::ops::Range;
use std::sync::{LazyLock, mpsc};

/// Looking for freed objects takes time in proportion to the tags, so with more than these it waits for the old generation's turn.
const FEW_TAGS: usize = 10_000;

enum Work {
    /// Whether the old generation has been collected.
    Collection(bool),
    /// Tier 0's code counts as compiled, as profilers name it in no other way.
    Method(Range<usize>, Kept<Method>),
    Stub(Range<usize>, &'static str),
    Freed(usize),
}

/// The ids of the methods whose code agents have been told of, by its start.
static ANNOUNCED: LazyLock<Mutex<FxHashMap<usize, MethodId>>> = LazyLock::new(Mutex::default);

/// The thread is started by one that has no part in the VM, as none can join it during a pause.
static QUEUE: LazyLock<mpsc::Sender<Work>> = LazyLock::new(|| {
    let (queue, work) = mpsc::channel();
    let serve = move |thread: &mut Thread| {
        while let Ok(work) = thread.blocking(|| work.recv()) {
            thread.scope(|thread| deliver(thread, &Environment::all(), work));
        }
    };
    if let Err(error) = Thread::spawn("Service Thread", vm().flags.thread_stack_size as usize, serve) {
        console::warn(format_args!("cannot start the thread that tells agents of code and freed objects: {error}"));
    }
    queue
});

fn work_for(code: &CodeBlob<'_>) -> Work {
    match code.role {
        CodeRole::Stub(name) => Work::Stub(code.range.clone(), name),
        CodeRole::Tier0(method) | CodeRole::Optimized(method) => Work::Method(code.range.clone(), method.keep()),
    }
}

pub(super) fn after_collection(has_collected_old: bool) {
    _ = QUEUE.send(Work::Collection(has_collected_old));
}

pub(super) fn after_installation(code: &CodeBlob<'_>) {
    _ = QUEUE.send(work_for(code));
}

pub(super) fn after_freeing(start: usize) {
    _ = QUEUE.send(Work::Freed(start));
}

fn deliver(thread: &mut Thread, environments: &[Env], work: Work) {
    match work {
        Work::Collection(has_collected_old) => {
            let is_due = |env: &&Env| has_collected_old || env.tags.lock().len() <= FEW_TAGS;
            environments.iter().filter(is_due).for_each(|env| report_frees(thread, env));
        }
        Work::Method(range, method) => {
            let id = MethodId::of(&method);
            ANNOUNCED.lock().insert(range.start, id);
            let arguments = [id.0, range.len(), range.start, 0, 0, 0].map(Word);
            environments.iter().for_each(|env| send_to(thread, env, Kind::CodeLoad, &arguments));
        }
        Work::Stub(range, name) => {
            let name = CString::new(name).unwrap_or_default();
            let arguments = [name.as_ptr().expose_provenance(), range.start, range.len()].map(Word);
            environments.iter().for_each(|env| send_to(thread, env, Kind::Stub, &arguments));
        }
        Work::Freed(start) => {
            let id = ANNOUNCED.lock().remove(&start);
            id.inspect(|id| send(thread, Kind::CodeUnload, &[Word(id.0), Word(start)]));
        }
    }
}

/// Drops the tags of dead objects, and tells their agent. When this returns, no other thread is still telling it of earlier ones.
pub(super) fn report_frees(thread: &mut Thread, env: Env) {
    static REPORTING: parking_lot::ReentrantMutex<()> = parking_lot::ReentrantMutex::new(());
    let _alone = thread.blocking(|| REPORTING.lock());
    let freed = env.tags.lock().take_freed(thread);
    freed.into_iter().for_each(|tag| send_to(thread, env, Kind::Free, &[Word(tag as usize)]));
}

/// `GenerateEvents`.
pub(super) fn generate(thread: &mut Thread, call: &Call, number: i32) -> Outcome {
    let wants_stubs = number == Kind::Stub as i32;
    require(wants_stubs || number == Kind::CodeLoad as i32, Status::IllegalArgument)?;
    require(wants_stubs || call.env.can(can::HEAR_CODE), Status::MustPossessCapability)?;
    let all = vm().code_blobs(thread).into_iter().filter(|code| matches!(code.role, CodeRole::Stub(_)) == wants_stubs);
    let all: Vec<_> = all.map(|code| work_for(&code)).collect();
    all.into_iter().for_each(|work| deliver(thread, &[call.env], work));
    Ok(())
}
