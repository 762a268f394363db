//! The list of threads, and stopping them: all at a safepoint, or some in a *handshake*. One of either is under way at a time.

use super::shared::LocalState;
use super::{SharedThread, Thread, fence};
use crate::arch::stubs::StubFrame;
use crate::heap::Slot;
use crate::{console, vm};
use longship_kernels::IS_STOP_WANTED;
use parking_lot::{Condvar, Mutex};
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Proof that these threads are stopped, and that no object moves.
pub struct StoppedThreads(Vec<Arc<SharedThread>>);

impl StoppedThreads {
    pub(crate) fn iter(&self) -> impl Iterator<Item = StoppedThread<'_>> {
        self.0.iter().map(|thread| StoppedThread(thread))
    }
}

/// The same for every thread.
pub struct StoppedWorld(StoppedThreads);

impl Deref for StoppedWorld {
    type Target = StoppedThreads;

    fn deref(&self) -> &StoppedThreads {
        &self.0
    }
}

/// Every attached thread.
#[derive(Default)]
pub struct Threads {
    registry: Mutex<Registry>,
    resumed: Condvar,
    inspections: AtomicU64,
}

#[derive(Default)]
struct Registry {
    /// Does not change while any thread is stopped.
    threads: Vec<Arc<SharedThread>>,
    is_stopped: bool,
    /// The thread that is ending the process, and the only one that may still run.
    last: Option<Arc<SharedThread>>,
}

impl Registry {
    fn is_halted(&self, thread: &SharedThread) -> bool {
        self.last.as_deref().is_some_and(|last| !std::ptr::eq(last, thread))
    }
}

/// A thread that is known to be stopped.
pub(crate) struct StoppedThread<'a>(&'a SharedThread);

impl<'a> StoppedThread<'a> {
    /// # Safety
    /// The world must be stopped while the result lives, and nobody else may look at this thread meanwhile.
    pub unsafe fn new(thread: &'a SharedThread) -> Self {
        Self(thread)
    }

    pub fn shared(&self) -> &'a SharedThread {
        self.0
    }

    pub fn local(&self) -> &'a LocalState {
        // SAFETY: the constructor's contract.
        unsafe { self.0.local() }
    }

    /// As [`Thread::id`].
    pub fn id(&self) -> u64 {
        self.shared().current_id.load(std::sync::atomic::Ordering::Relaxed)
    }

    /// The references that native code and the VM hold for it.
    pub fn visit_handles(&self, visit: &mut impl FnMut(Slot)) {
        let thread = self.0;
        self.local().handles.slots().for_each(&mut *visit);
        // Each segment of Java frames has an anchor, and the oldest entry is from before the first.
        let outer = self.local().outer_anchors.borrow();
        let youngest = outer.first().map(|_| thread.anchor.load(Relaxed));
        for anchor in outer.iter().copied().skip(1).chain(youngest) {
            // SAFETY: an anchor is a stub's frame that is still on the stack, and a wrapper's cells hold full references.
            unsafe { (*(anchor as *const StubFrame)).wrapper_cells().for_each(|cell| visit(Slot::full(cell))) };
        }
    }

    /// But for those in frames.
    pub fn visit_references(&self, visit: &mut impl FnMut(Slot)) {
        let thread = self.0;
        let locks = &thread.lock_stack[..thread.lock_count.load(Relaxed)];
        let cells = [&thread.pending_exception, &thread.current_thread, &thread.carrier_thread];
        cells.into_iter().chain(locks).for_each(|cell| visit(cell.slot()));
        self.visit_handles(visit);
    }
}

fn is_overdue(since: Instant) -> bool {
    since.elapsed().as_secs_f64() * 1000.0 > vm().flags.safepoint_timeout_delay
}

fn report_timeout() {
    let delay = vm().flags.safepoint_timeout_delay;
    console::warn(format_args!("a thread has not reached a safepoint within {delay} ms"));
    if vm().flags.abort_vm_on_safepoint_timeout {
        crate::fatal(format_args!("Safepoint sync time longer than {delay} ms"));
    }
}

impl Threads {
    fn while_not_stopped<R>(&self, change: impl FnOnce(&mut Registry) -> R) -> R {
        let mut registry = self.registry.lock();
        self.resumed.wait_while(&mut registry, |registry| registry.is_stopped);
        change(&mut registry)
    }

    pub(super) fn add(&self, thread: Arc<SharedThread>) {
        self.while_not_stopped(|registry| {
            if registry.is_halted(&thread) {
                thread.ask_to_stop();
            }
            thread.is_registered.store(true, Relaxed);
            registry.threads.push(thread);
        });
    }

    pub(super) fn remove(&self, thread: &Arc<SharedThread>) {
        self.while_not_stopped(|registry| {
            thread.is_registered.store(false, Relaxed);
            registry.threads.retain(|other| !Arc::ptr_eq(other, thread));
        });
    }

    pub(super) fn wait_until_resumed(&self, thread: &SharedThread) {
        self.resumed.wait_while(&mut self.registry.lock(), |_| thread.is_asked_to_stop());
    }

    /// Stops every other thread for good, before it next runs Java code or enters the VM. If another thread has done that
    /// first, this does not return.
    pub fn halt_others(&self, caller: &mut Thread) {
        let own = caller.share();
        self.while_stopped(caller, || _ = self.registry.lock().last.get_or_insert(own));
    }

    pub(super) fn have_halted(&self) -> bool {
        self.registry.lock().last.is_some()
    }

    /// Returns the threads once none is running. The caller must not be running itself.
    pub(crate) fn stop_all(&self) -> Vec<Arc<SharedThread>> {
        self.stop(|registry| registry.threads.clone())
    }

    fn stop(&self, choose: impl FnOnce(&Registry) -> Vec<Arc<SharedThread>>) -> Vec<Arc<SharedThread>> {
        let threads = self.while_not_stopped(|registry| {
            registry.is_stopped = true;
            IS_STOP_WANTED.store(true, Relaxed);
            let threads = choose(registry);
            threads.iter().for_each(|thread| thread.ask_to_stop());
            threads
        });
        fence::for_stopper();
        let mut watched_since = vm().flags.safepoint_timeout.then(Instant::now);
        for thread in &threads {
            // Nearly every thread reaches a poll within microseconds, unless it has lost its processor.
            let mut attempts = 0;
            while !thread.is_safe() {
                watched_since.take_if(|since| is_overdue(*since)).inspect(|_| report_timeout());
                attempts += 1;
                if attempts < 200 { std::thread::yield_now() } else { std::thread::sleep(Duration::from_micros(50)) }
            }
        }
        IS_STOP_WANTED.store(false, Relaxed);
        threads
    }

    pub(crate) fn resume_all(&self) {
        self.resume(None);
    }

    fn resume(&self, only: Option<&[Arc<SharedThread>]>) {
        let mut registry = self.registry.lock();
        only.unwrap_or(&registry.threads)
            .iter()
            .filter(|thread| !registry.is_halted(thread))
            .for_each(|thread| thread.let_go());
        registry.is_stopped = false;
        self.resumed.notify_all();
    }

    /// Whether any thread has run since this was last asked.
    pub(crate) fn has_any_run(&self) -> bool {
        self.registry.lock().threads.iter().filter(|thread| thread.take_has_run()).count() > 0
    }

    /// Every thread, between `stop_all` and the resumption.
    pub(crate) fn stopped(&self) -> Vec<Arc<SharedThread>> {
        let registry = self.registry.lock();
        assert!(registry.is_stopped, "threads can be inspected only at a safepoint");
        registry.threads.clone()
    }

    /// Visits every thread. Only the one who has stopped them may call this, and while no worker of the collector is at work.
    pub(crate) fn for_each_stopped(&self, mut visit: impl FnMut(&StoppedThread<'_>)) {
        self.stopped().iter().for_each(|thread| visit(&StoppedThread(thread)));
    }

    /// How many times frames may have been marked. It does not change while the caller is running.
    pub(crate) fn inspections(&self) -> u64 {
        self.inspections.load(Relaxed)
    }

    /// Stops the world, visits every thread, the caller included, and lets them go on.
    pub(crate) fn at_safepoint(&self, caller: &mut Thread, visit: impl FnMut(&StoppedThread<'_>)) {
        self.while_stopped(caller, || self.for_each_stopped(visit));
    }

    /// Stops every thread, the caller included, while `look` runs.
    pub fn inspect<R>(&self, caller: &mut Thread, look: impl FnOnce(&StoppedWorld) -> R) -> R {
        self.while_stopped(caller, || look(&StoppedWorld(StoppedThreads(self.stopped()))))
    }

    /// Stops those of `targets` that are attached while `look` runs. It must not mark their frames.
    pub fn handshake<R>(
        &self,
        caller: &mut Thread,
        targets: &[Arc<SharedThread>],
        look: impl FnOnce(&StoppedThreads) -> R,
    ) -> R {
        caller.blocking(|| {
            let attached = |_: &Registry| targets.iter().filter(|it| it.is_registered.load(Relaxed)).cloned().collect();
            let stopped = StoppedThreads(self.stop(attached));
            let result = look(&stopped);
            self.resume(Some(&stopped.0));
            result
        })
    }

    /// Keeps `targets` stopped, and all objects in place, while `look` runs. The caller goes on running, so it can take handles, and is
    /// among the threads that it looks at.
    pub fn hold<R>(
        &self,
        caller: &mut Thread,
        targets: &[Arc<SharedThread>],
        look: impl FnOnce(&Thread, &StoppedThreads) -> R,
    ) -> R {
        if targets.iter().all(|target| std::ptr::eq(&**target, caller.shared())) {
            return look(caller, &StoppedThreads(vec![caller.share()]));
        }
        let attached = |_: &Registry| targets.iter().filter(|it| it.is_registered.load(Relaxed)).cloned().collect();
        self.hold_chosen(caller, attached, |caller, stopped| look(caller, &stopped))
    }

    /// The same for every thread.
    pub fn hold_world<R>(&self, caller: &mut Thread, look: impl FnOnce(&Thread, &StoppedWorld) -> R) -> R {
        self.hold_chosen(caller, |registry| registry.threads.clone(), |caller, all| look(caller, &StoppedWorld(all)))
    }

    fn hold_chosen<R>(
        &self,
        caller: &mut Thread,
        choose: impl FnOnce(&Registry) -> Vec<Arc<SharedThread>>,
        look: impl FnOnce(&Thread, StoppedThreads) -> R,
    ) -> R {
        let own = caller.share();
        let others = caller.blocking(|| {
            let others =
                self.stop(|registry| choose(registry).into_iter().filter(|it| !Arc::ptr_eq(it, &own)).collect());
            // The process is ending, so the caller will never run again.
            if own.is_asked_to_stop() {
                self.resume(Some(&others));
            }
            others
        });
        let result = look(caller, StoppedThreads(others.iter().cloned().chain([own]).collect()));
        self.resume(Some(&others));
        result
    }

    /// Has another thread that is running, chosen at random, take a sample at its next poll.
    pub(crate) fn ask_any_for_sample(&self, caller: &Thread) {
        const MAX_LOOKED_AT: usize = 1024;
        let Some(registry) = self.registry.try_lock() else { return };
        let (earlier, later) = registry.threads.split_at(caller.next_random() as usize % registry.threads.len());
        let is_candidate =
            |thread: &&Arc<SharedThread>| thread.is_running() && !std::ptr::eq(&***thread, caller.shared());
        later.iter().chain(earlier).take(MAX_LOOKED_AT).find(is_candidate).inspect(|thread| thread.ask_for_sample());
    }

    /// As [`Threads::at_safepoint`], for a collection, which has stopped the world already.
    pub(crate) fn inspect_in_collection(&self, visit: impl FnMut(&StoppedThread<'_>)) {
        self.inspections.fetch_add(1, Relaxed);
        self.for_each_stopped(visit);
    }

    fn while_stopped<R>(&self, caller: &mut Thread, body: impl FnOnce() -> R) -> R {
        caller.blocking(|| {
            self.stop_all();
            self.inspections.fetch_add(1, Relaxed);
            let result = body();
            self.resume_all();
            result
        })
    }

    /// The bytes that all threads have allocated, those that have ended included.
    pub fn allocated_bytes(&self) -> u64 {
        let threads = self.registry.lock().threads.clone();
        crate::heap::allocated_by(&threads)
    }
}
