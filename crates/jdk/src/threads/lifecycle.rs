//! How platform threads start and end.

use super::{EETOP, ID, IS_DAEMON, NAME, NEW, STACK_SIZE, STATUS, TERMINATED, holder, status_bits};
use longship_vm::events::{Event, Resource};
use longship_vm::lang::known::THREAD;
use longship_vm::lang::string;
use longship_vm::{
    ClassKey, Handle, MethodKey, Obj, Parker, Result, Root, SharedThread, Thread, ThreadStatus, Thrown, console, vm,
};
use parking_lot::{Condvar, Mutex, RwLock};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

static GROUP: ClassKey = ClassKey::new("java/lang/ThreadGroup");
static NEW_SYSTEM_GROUP: MethodKey = MethodKey::new(&GROUP, "<init>", "()V");
static NEW_GROUP: MethodKey = MethodKey::new(&GROUP, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static NEW_THREAD: MethodKey = MethodKey::new(&THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V");
static NEW_UNNAMED_THREAD: MethodKey =
    MethodKey::new(&THREAD, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V");
static RUN: MethodKey = MethodKey::new(&THREAD, "run", "()V");
static EXIT: MethodKey = MethodKey::new(&THREAD, "exit", "()V");
static DISPATCH_UNCAUGHT: MethodKey = MethodKey::new(&THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V");

/// The id that the library gives the first thread. The ids of the others follow it.
pub(super) const MAIN_THREAD_ID: i64 = 3;

/// The least stack that a thread gets, whatever it asks for.
const LEAST_STACK_SIZE: usize = 64 << 10;

struct Alive {
    object: Root,
    shared: Arc<SharedThread>,
}

/// The threads that have started and not ended, by id. Never locked across a safepoint.
static ALIVE: RwLock<BTreeMap<i64, Alive>> = RwLock::new(BTreeMap::new());
/// How many of them keep the VM from exiting.
static NON_DAEMONS: Mutex<usize> = Mutex::new(0);
static NON_DAEMON_ENDED: Condvar = Condvar::new();
static SYSTEM_GROUP: OnceLock<Root> = OnceLock::new();
static MAIN_GROUP: OnceLock<Root> = OnceLock::new();

/// The VM's side of a thread, while it is alive.
pub(super) fn shared_of(object: Obj<'_>) -> Option<Arc<SharedThread>> {
    ALIVE.read().get(&ID.get(object)).map(|alive| Arc::clone(&alive.shared))
}

pub(super) fn all_alive(thread: &Thread) -> Vec<Handle> {
    ALIVE.read().values().map(|alive| alive.object.handle(thread)).collect()
}

pub(super) fn with_alive<R>(
    thread: &Thread,
    ids: impl std::ops::RangeBounds<i64>,
    look: impl Fn(Obj<'_>, &Arc<SharedThread>) -> R,
) -> Vec<R> {
    ALIVE.read().range(ids).map(|(_, alive)| look(alive.object.get(thread), &alive.shared)).collect()
}

/// The library takes a thread for alive unless `eetop` is 0. It is this while the thread is being made, and then the address of its
/// permit.
const STARTING: i64 = 1;

fn set_alive(object: Obj<'_>, is_alive: bool, status: i32) {
    STATUS.set(holder(object), status);
    EETOP.set(object, if is_alive { STARTING } else { 0 });
}

fn publish_permit(object: Obj<'_>, shared: &SharedThread) {
    EETOP.set(object, std::ptr::from_ref(shared.permit()).expose_provenance() as i64);
}

/// The permit of a thread that is alive. Once the thread has begun to run, finding it takes no lock.
pub(super) fn permit_of(object: Obj<'_>) -> Option<&'static Parker> {
    match EETOP.get(object) {
        0 => None,
        STARTING => shared_of(object).map(|shared| shared.permit()),
        // SAFETY: only `publish_permit` writes another value, and a permit is never freed.
        address => Some(unsafe { &*std::ptr::with_exposed_provenance(address as usize) }),
    }
}

pub fn system_group(thread: &Thread) -> Handle {
    SYSTEM_GROUP.get().expect("the groups are made first").handle(thread)
}

pub(super) fn main_group(thread: &Thread) -> Handle {
    MAIN_GROUP.get().expect("the groups are made first").handle(thread)
}

/// Makes the current thread a new `Thread` in `group`. The constructor expects to find itself the current thread.
pub(super) fn adopt(thread: &mut Thread, group: Handle, name: Option<Handle>, is_daemon: bool) -> Result<()> {
    let object = THREAD.allocate(thread)?;
    thread.set_object(object.get(thread), thread.id());
    let constructor = if name.is_some() { &NEW_THREAD } else { &NEW_UNNAMED_THREAD };
    constructor.call(thread, &[object.into(), group.into(), name.into()])?;
    let object = object.get(thread);
    IS_DAEMON.set(holder(object), is_daemon);
    thread.set_object(object, ID.get(object) as u64);
    set_alive(object, true, status_bits(ThreadStatus::Runnable));
    ALIVE.write().insert(ID.get(object), Alive { object: Root::new(object), shared: thread.share() });
    publish_permit(object, thread.shared());
    crate::services().note_thread_started(ALIVE.read().len());
    thread.post(Event::ThreadStart);
    Ok(())
}

pub fn adopt_main(thread: &mut Thread) -> Result<()> {
    let (system, name) = (NEW_SYSTEM_GROUP.construct(thread, &[])?, thread.new_string("main")?);
    let main = NEW_GROUP.construct(thread, &[system.into(), name.into()])?;
    SYSTEM_GROUP.get_or_init(|| Root::new(system.get(thread)));
    MAIN_GROUP.get_or_init(|| Root::new(main.get(thread)));
    adopt(thread, main, Some(name), false)
}

/// After the main thread has ended, gives its native thread a new identity to run the shutdown hooks under.
pub fn adopt_for_shutdown(thread: &mut Thread) -> Result<()> {
    let name = thread.new_string("DestroyJavaVM")?;
    adopt(thread, main_group(thread), Some(name), false)
}

pub fn end_main_and_wait(thread: &mut Thread) {
    thread.scope(end);
    thread.blocking(wait_for_non_daemons);
}

pub(crate) fn wait_for_non_daemons() {
    NON_DAEMON_ENDED.wait_while(&mut NON_DAEMONS.lock(), |count| *count > 0);
}

/// Gives the pending exception to the current thread's handler for uncaught ones.
pub fn report_uncaught(thread: &mut Thread, thrown: Thrown) {
    let (exception, object) = (thread.catch(thrown), current(thread));
    if let Err(thrown) = DISPATCH_UNCAUGHT.call(thread, &[object.into(), exception.into()]) {
        let class = thread.catch(thrown).get(thread).class();
        let name = NAME.get(object.get(thread)).map(string::to_text).unwrap_or_default();
        console::complain(format_args!(
            "\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\""
        ));
    }
}

fn current(thread: &Thread) -> Handle {
    thread.handle(thread.carrier_object().expect("a Java thread has an object"))
}

/// Lets the library clean up after the current thread, and releases those who have joined it.
pub(super) fn end(thread: &mut Thread) {
    let object = current(thread);
    if let Err(thrown) = EXIT.call(thread, &[object.into()]) {
        // There is no one left to tell, and the thread must end all the same.
        thread.catch(thrown);
    }
    thread.post(Event::ThreadEnd);
    ALIVE.write().remove(&ID.get(object.get(thread)));
    thread.lock(object);
    set_alive(object.get(thread), false, TERMINATED);
    thread.notify(object, usize::MAX).expect("the lock is held");
    thread.unlock(object.get(thread));
    thread.forget_orders();
}

pub(crate) fn count_non_daemon(is_daemon: bool, change: isize) {
    if !is_daemon {
        let mut count = NON_DAEMONS.lock();
        *count = count.strict_add_signed(change);
        NON_DAEMON_ENDED.notify_all();
    }
}

/// Starts a native thread for `object`, which runs `body`.
fn launch(
    thread: &mut Thread,
    object: Handle,
    body: impl FnOnce(&mut Thread, Handle) -> Result<()> + Send + 'static,
) -> Result<()> {
    let object = object.get(thread);
    let (id, is_daemon, own) = (ID.get(object), IS_DAEMON.get(holder(object)), Root::new(object));
    let stack_size = match usize::try_from(STACK_SIZE.get(holder(object))) {
        Ok(requested @ 1..) => requested.max(LEAST_STACK_SIZE),
        _ => vm().flags.thread_stack_size as usize,
    };
    let name = NAME.get(object).map(string::to_text).unwrap_or_default();
    set_alive(object, true, status_bits(ThreadStatus::Runnable));
    count_non_daemon(is_daemon, 1);
    let mut alive = ALIVE.write();
    let spawned = Thread::spawn(&name, stack_size, move |thread| {
        // Others must be able to find the thread before it can wait for them.
        drop(ALIVE.read());
        let object = own.handle(thread);
        drop(own);
        thread.set_object(object.get(thread), id as u64);
        thread.seed_hashes(id as u64);
        publish_permit(object.get(thread), thread.shared());
        thread.post(Event::ThreadStart);
        if let Err(thrown) = body(thread, object) {
            report_uncaught(thread, thrown);
        }
        end(thread);
        count_non_daemon(is_daemon, -1);
    });
    if let Ok(shared) = spawned {
        alive.insert(id, Alive { object: Root::new(object), shared });
        crate::services().note_thread_started(alive.len());
        return Ok(());
    }
    drop(alive);
    set_alive(object, false, NEW);
    count_non_daemon(is_daemon, -1);
    let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
    thread.post(Event::Exhaustion { resource: Resource::Threads, message });
    Err(thread.throw_out_of_memory(message))
}

/// `Thread.start0`.
pub(super) fn start(thread: &mut Thread, object: Handle) -> Result<()> {
    launch(thread, object, |thread, object| RUN.call_virtual(thread, &[object.into()]).map(drop))
}

/// Starts a daemon thread of the system group that runs VM code.
pub fn spawn_daemon(thread: &mut Thread, name: &str, body: impl FnOnce(&mut Thread) + Send + 'static) -> Result<()> {
    let (group, name) = (system_group(thread), thread.new_string(name)?);
    let object = NEW_THREAD.construct(thread, &[group.into(), name.into()])?;
    start_daemon(thread, object, super::ThreadFacts(object.get(thread)).priority(), body)
}

/// The same for a `Thread` that has not been started.
pub fn start_daemon(
    thread: &mut Thread,
    object: Handle,
    priority: i32,
    body: impl FnOnce(&mut Thread) + Send + 'static,
) -> Result<()> {
    IS_DAEMON.set(holder(object.get(thread)), true);
    super::facts::PRIORITY.set(holder(object.get(thread)), priority);
    launch(thread, object, |thread, _| {
        body(thread);
        Ok(())
    })
}
