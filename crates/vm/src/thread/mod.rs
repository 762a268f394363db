//! Threads that run Java code or touch the heap.

mod attach;
pub(crate) mod fence;
mod handles;
mod handshake;
mod invoke;
mod locking;
pub(crate) mod monitors;
pub(crate) mod native;
pub(crate) mod orders;
mod parker;
mod reservations;
pub(crate) mod safepoint;
mod shared;
mod stack;
mod statistics;
mod system;
mod unmounted;

pub use handles::{Handle, HandleMark};
pub use invoke::Value;
pub use monitors::MonitorUsage;
pub use native::{Arguments, Binding, NativeMethod};
pub use orders::{ThreadId, Watches};
pub use parker::Parker;
pub use safepoint::{StoppedThreads, StoppedWorld, Threads};
pub use shared::SharedThread;
pub use statistics::{Contention, IS_TIMING_WAITS, ThreadStatistics};
pub(crate) use system::current_stack;
pub use system::set_native_thread_name;
pub use unmounted::Departure;

pub(crate) use shared::{Errand, LocalState};

use crate::heap::Obj;
use crate::{Engine, Execution, Result, Thrown, vm};
use stack::StackPlan;
use std::cell::Cell;
use std::io;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

thread_local! {
    static CURRENT: Cell<Option<NonNull<SharedThread>>> = const { Cell::new(None) };
}

/// The right of the current thread to touch the heap. While it is held the thread is *running*, and no collection can
/// start. Everything that may reach a safepoint takes it by `&mut`, which ends every [`Obj`] borrowed from it.
pub struct Thread {
    shared: &'static SharedThread,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Thread {
    /// Starts a native thread with `java_stack_size` bytes for Java frames, attaches it and runs `body` on it.
    pub fn spawn(
        name: &str,
        java_stack_size: usize,
        body: impl FnOnce(&mut Thread) + Send + 'static,
    ) -> io::Result<Arc<SharedThread>> {
        let shared = Arc::new(SharedThread::new());
        let own = Arc::clone(&shared);
        let name = name.to_owned();
        system::spawn(StackPlan::size_for(java_stack_size), move || {
            set_native_thread_name(&name);
            let _signals = Engine::prepare_signals();
            Self::run_attached(&own, StackPlan::prepare_own(java_stack_size), body);
        })?;
        Ok(shared)
    }

    fn register(shared: &Arc<SharedThread>, stack: StackPlan) {
        shared.take_stack(stack);
        shared.statistics.note_start();
        shared.jni_env.store(vm().library.jni_env(), Relaxed);
        CURRENT.set(Some(NonNull::from(&**shared)));
        parker::announce(Some(shared.permit()));
        vm().threads.add(Arc::clone(shared));
    }

    fn run_attached(shared: &Arc<SharedThread>, stack: StackPlan, body: impl FnOnce(&mut Thread)) {
        Self::register(shared, stack);
        shared.enter_running();
        // SAFETY: this is the thread's first token, and it is dropped before `shared`.
        let mut thread = unsafe { Self::from_shared(Arc::as_ptr(shared)) };
        body(&mut thread);
        thread.unregister(shared);
    }

    fn unregister(self, shared: &Arc<SharedThread>) {
        self.end_reservations();
        self.stop_allocating();
        shared.leave_running();
        vm().threads.remove(shared);
        parker::announce(None);
        CURRENT.set(None);
    }

    /// # Safety
    /// `shared` must be the current thread's, the thread must be running, and any other token of it must be mutably
    /// borrowed by a call that is below this one on the stack.
    pub(crate) unsafe fn from_shared(shared: *const SharedThread) -> Self {
        // SAFETY: a thread's state lives as long as the thread is attached.
        Self { shared: unsafe { &*shared }, stays_on_its_thread: PhantomData }
    }

    /// Lets native code, which the VM has called through [`Thread::blocking`], call back into the VM.
    ///
    /// # Safety
    /// The current thread must be inside `blocking`, or have been attached by native code and not be running.
    #[inline]
    pub unsafe fn reenter<R>(body: impl FnOnce(&mut Thread) -> R) -> R {
        let shared = CURRENT.get().expect("the thread is attached");
        // SAFETY: `blocking` holds the outer token mutably, and the thread runs before this one is used.
        let mut thread = unsafe { Self::from_shared(shared.as_ptr()) };
        thread.shared.enter_from_native();
        thread.heed_suspension();
        let result = body(&mut thread);
        thread.shared.leave_running();
        result
    }

    /// Looks at the current thread, if it is attached, in whatever state it is.
    ///
    /// # Safety
    /// `look` must not touch the heap. If it touches the thread's local state, no other token may be used afterwards.
    pub(crate) unsafe fn peek_current<R>(look: impl FnOnce(&Thread) -> R) -> Option<R> {
        // SAFETY: the caller's contract.
        CURRENT.get().map(|shared| look(&unsafe { Self::from_shared(shared.as_ptr()) }))
    }

    /// The part of the current thread that others may hold, if it is attached.
    pub fn current() -> Option<Arc<SharedThread>> {
        // SAFETY: sharing touches neither the heap nor the local state.
        unsafe { Self::peek_current(Self::share) }
    }

    /// Whether native code has started the thread.
    pub fn is_foreign(&self) -> bool {
        attach::has_attachment()
    }

    /// Whether the current native thread is one of the VM's.
    pub fn is_attached() -> bool {
        CURRENT.get().is_some()
    }

    pub fn shared(&self) -> &SharedThread {
        self.shared
    }

    pub fn statistics(&self) -> &ThreadStatistics {
        &self.shared.statistics
    }

    /// The part of this thread that others may hold.
    pub fn share(&self) -> Arc<SharedThread> {
        // SAFETY: every `SharedThread` is made in an `Arc`, and the registry holds one while the thread is attached.
        unsafe {
            Arc::increment_strong_count(self.shared);
            Arc::from_raw(self.shared)
        }
    }

    pub(crate) fn local(&self) -> &LocalState {
        // SAFETY: this is the thread itself, and it is running.
        unsafe { self.shared.local() }
    }

    /// Runs something that may block or take long, such as native code, without holding up a safepoint.
    pub fn blocking<R>(&mut self, body: impl FnOnce() -> R) -> R {
        self.shared.leave_running();
        let result = body();
        self.shared.enter_running();
        result
    }

    /// Stops here if a safepoint is wanted.
    pub fn poll(&mut self) {
        if self.shared.is_asked_to_stop() {
            self.blocking(|| ());
        }
        if self.shared.has_errand(Errand::Collect) {
            self.shared.set_errand(Errand::Collect, false);
            self.collect_if_due();
        }
    }

    /// `Thread.currentThread()`; absent in the VM's own threads and early in the boot.
    pub fn object(&self) -> Option<Obj<'_>> {
        self.shared.current_thread.get(self)
    }

    /// `Thread.currentCarrierThread()`.
    pub fn carrier_object(&self) -> Option<Obj<'_>> {
        self.shared.carrier_object(self)
    }

    /// Makes this the platform thread of `object`. `id` is its `threadId()`, under which it owns monitors.
    pub fn set_object(&self, object: Obj<'_>, id: u64) {
        self.shared.current_thread.set(Some(object));
        self.shared.carrier_thread.set(Some(object));
        self.shared.current_id.store(id, Relaxed);
        self.read_orders();
    }

    /// Mounts a virtual thread, or goes back to its carrier. The locks that are held stay with the thread that was current.
    pub fn set_current_object(&self, object: Obj<'_>, id: u64) {
        self.inflate_stacked_locks();
        self.shared.current_thread.set(Some(object));
        self.shared.current_id.store(id, Relaxed);
        self.read_orders();
    }

    /// The `threadId()` of `Thread.currentThread()`, or another unique number until there is one.
    pub fn id(&self) -> u64 {
        self.shared.current_id.load(Relaxed)
    }

    /// Makes `exception` pending.
    pub fn throw(&self, exception: Handle) -> Thrown {
        self.shared.pending_exception.set(Some(exception.get(self)));
        Thrown(())
    }

    pub fn pending_exception(&self) -> Option<Obj<'_>> {
        self.shared.pending_exception.get(self)
    }

    /// Fails if an exception is pending, as after native code that may have thrown one.
    pub fn check_exception(&self) -> Result<()> {
        if self.shared.pending_exception.is_null() { Ok(()) } else { Err(Thrown(())) }
    }

    /// Takes the pending exception, which `thrown` proves to exist.
    pub fn catch(&self, _thrown: Thrown) -> Handle {
        let exception = self.handle(self.pending_exception().expect("an exception is pending"));
        self.shared.pending_exception.set(None);
        exception
    }

    /// A candidate for an identity hash, as `-XX:hashCode` asks.
    pub(crate) fn next_hash(&self) -> u64 {
        static SEQUENCE: AtomicU64 = AtomicU64::new(1);
        match vm().flags.hash_code {
            2 => 1,
            3 => SEQUENCE.fetch_add(1, Relaxed),
            _ => self.next_random(),
        }
    }

    /// From now on the identity hashes that this thread assigns follow from `seed`, whatever the VM has done before in this run.
    pub fn seed_hashes(&self, seed: u64) {
        self.local().random.set(seed.wrapping_mul(0xD1B5_4A32_D192_ED03) | 1);
    }

    /// Xorshift.
    pub(crate) fn next_random(&self) -> u64 {
        let mut state = self.local().random.get();
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        self.local().random.set(state);
        state >> 16
    }
}
