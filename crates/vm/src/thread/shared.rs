//! The state of a thread that generated code and other threads can see.

use super::Thread;
use super::handles::HandleStack;
use super::handshake::Handshake;
use super::parker::{LastingParker, Parker};
use super::reservations::{FIRST_SAMPLE, LockSamples};
use super::statistics::ThreadStatistics;
use crate::heap::{Obj, RootCell, Slot, encoding};
use crate::{Engine, Execution, vm};
use longship_abi::thread::{self as layout, State};
use longship_gc::Mutator;
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicU8, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Instant;

/// A poll limit that every poll fails, although no safepoint is wanted.
const HAS_WORK: usize = usize::MAX - 1;

/// What a thread has put off until its next poll.
#[derive(Copy, Clone)]
pub(crate) enum Errand {
    /// An access in optimized code has faulted.
    ThrowMappingFault = 1,
    /// It has allocated past the heap's limits.
    Collect = 2,
    Suspend = 4,
    /// For a debugger that follows it closely.
    LeaveOptimizedCode = 8,
}

/// A thread as generated code and other threads see it. The first fields are at `abi::thread`'s offsets.
#[repr(C)]
pub struct SharedThread {
    pub(super) poll_limit: AtomicUsize,
    pub(crate) arguments: [AtomicU64; 3],
    pub(crate) result: AtomicU64,
    pub(crate) pending_exception: RootCell,
    pub(crate) anchor: AtomicUsize,
    pub(super) current_thread: RootCell,
    pub(super) carrier_thread: RootCell,
    pub(crate) mutator: Mutator,
    pub(crate) lock_count: AtomicUsize,
    pub(crate) lock_stack: [RootCell; layout::LOCK_STACK_CAPACITY as usize],
    pub(crate) stack_limit: AtomicUsize,
    stress_counter: AtomicU64,
    heap_base: usize,
    window_base: usize,
    pub(super) jni_env: AtomicUsize,
    pub(super) current_id: AtomicU64,
    pub(super) reservations: [AtomicUsize; layout::RESERVATION_COUNT as usize],
    pub(super) reservation_uses: [AtomicU64; layout::RESERVATION_COUNT as usize],
    pub(crate) vectors: [[AtomicU8; layout::VECTOR_SIZE as usize]; layout::VECTOR_COUNT as usize],
    pub(super) unlocks_until_sample: AtomicI32,
    state: AtomicU8,
    /// Whether it has begun to run since the collector last asked.
    has_run: AtomicBool,
    /// A set of [`Watches`](super::Watches).
    pub(super) watches: AtomicU32,

    /// The bytes of the stack below its limit.
    pub(super) stack_reserve: AtomicUsize,
    /// A set of [`Errand`]s.
    errands: AtomicU8,
    /// Whether it is among the `Threads`, whose lock guards it.
    pub(super) is_registered: AtomicBool,
    /// Whether it is in one of a monitor's queues. The monitor's lock guards each change but the thread's own when it gives up.
    pub(super) is_queued: AtomicBool,
    /// Wakes the thread from `sleep`, `wait` and a monitor's queue.
    pub(super) wakeup: Parker,
    /// The permit of `LockSupport.park`.
    pub(super) permit: LastingParker,
    pub statistics: ThreadStatistics,
    local: LocalState,
}

// SAFETY: all but `local` is atomic or locked, and `SharedThread::local` says who may use that.
unsafe impl Sync for SharedThread {}
// SAFETY: nothing in it is tied to the thread that made it.
unsafe impl Send for SharedThread {}

const _: () = {
    assert!(offset_of!(SharedThread, poll_limit) == layout::POLL_LIMIT as usize);
    assert!(offset_of!(SharedThread, mutator) == layout::MUTATOR as usize);
    assert!(offset_of!(SharedThread, arguments) == layout::ARGUMENTS as usize);
    assert!(offset_of!(SharedThread, result) == layout::RESULT as usize);
    assert!(offset_of!(SharedThread, pending_exception) == layout::PENDING_EXCEPTION as usize);
    assert!(offset_of!(SharedThread, anchor) == layout::ANCHOR as usize);
    assert!(offset_of!(SharedThread, current_thread) == layout::CURRENT_THREAD as usize);
    assert!(offset_of!(SharedThread, carrier_thread) == layout::CARRIER_THREAD as usize);
    assert!(offset_of!(SharedThread, lock_count) == layout::LOCK_COUNT as usize);
    assert!(offset_of!(SharedThread, lock_stack) == layout::LOCK_STACK as usize);
    assert!(offset_of!(SharedThread, stack_limit) == layout::STACK_LIMIT as usize);
    assert!(offset_of!(SharedThread, stress_counter) == layout::STRESS_COUNTER as usize);
    assert!(offset_of!(SharedThread, heap_base) == layout::HEAP_BASE as usize);
    assert!(offset_of!(SharedThread, window_base) == layout::WINDOW_BASE as usize);
    assert!(offset_of!(SharedThread, jni_env) == layout::JNI_ENV as usize);
    assert!(offset_of!(SharedThread, current_id) == layout::CURRENT_ID as usize);
    assert!(offset_of!(SharedThread, reservations) == layout::RESERVATIONS as usize);
    assert!(offset_of!(SharedThread, reservation_uses) == layout::RESERVATION_USES as usize);
    assert!(offset_of!(SharedThread, unlocks_until_sample) == layout::UNLOCKS_UNTIL_SAMPLE as usize);
    assert!(offset_of!(SharedThread, vectors) == layout::VECTORS as usize);
    assert!(offset_of!(SharedThread, state) == layout::STATE as usize);
    assert!(offset_of!(SharedThread, has_run) == layout::HAS_RUN as usize);
    assert!(offset_of!(SharedThread, watches) == layout::WATCHES as usize);
};

/// What only the thread itself uses, or whoever has stopped it.
pub(crate) struct LocalState {
    pub(super) handles: HandleStack,
    /// A handle's cell with the object that the thread is blocked on or waits in.
    pub awaited: Cell<Option<Slot>>,
    /// That of the native method whose entry or exit is being reported.
    pub native_receiver: Cell<Option<Slot>>,
    pub(super) random: Cell<u64>,
    /// Such a thread loads classes, but can run no Java code and so cannot throw.
    pub is_prefetching: Cell<bool>,
    pub(super) lock_samples: RefCell<LockSamples>,
    /// The anchors of the segments of Java frames that lie under calls from the VM into Java, oldest first.
    pub outer_anchors: RefCell<Vec<usize>>,
    /// The return addresses that were replaced to deoptimize a frame, each with the address of its slot.
    pub diverted_returns: RefCell<Vec<(usize, usize)>>,
    pub continuations: <Engine as Execution>::Continuations,
    pub unpaired_locks: <Engine as Execution>::UnpairedLocks,
    /// Words on their way into new frames, for a stub or an on-stack replacement to read.
    pub frame_image: RefCell<Vec<u64>>,
    /// Set while the thread makes an error that it has no room to make in the ordinary way.
    pub is_making_error: Cell<bool>,
    /// Set when optimized code has allocated without a safepoint although the heap is nearly full.
    pub has_exceeded_budget: Cell<bool>,
    pub is_reporting_exhaustion: Cell<bool>,
    /// See [`Thread::without_steps`].
    pub hides_steps: Cell<bool>,
    /// Set while an exception that a debugger has heard of is on its way back to the unwinder.
    pub is_unwinding: Cell<bool>,
    /// The count of allocated bytes from which the next object is sampled, or 0 if that is yet to be drawn.
    pub next_sampled_byte: Cell<u64>,
}

impl SharedThread {
    pub(super) fn new() -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let serial = SERIAL.fetch_add(1, Relaxed);
        Self {
            poll_limit: AtomicUsize::default(),
            arguments: Default::default(),
            result: AtomicU64::default(),
            pending_exception: RootCell::default(),
            anchor: AtomicUsize::default(),
            current_thread: RootCell::default(),
            carrier_thread: RootCell::default(),
            lock_count: AtomicUsize::default(),
            lock_stack: std::array::from_fn(|_| RootCell::default()),
            stack_limit: AtomicUsize::default(),
            stress_counter: AtomicU64::default(),
            heap_base: encoding().base,
            window_base: crate::memory::window::base(),
            jni_env: AtomicUsize::default(),
            // Java's thread ids are positive, so this one is unique until the thread has an object.
            current_id: AtomicU64::new(serial.wrapping_neg()),
            reservations: [const { AtomicUsize::new(0) }; _],
            reservation_uses: [const { AtomicU64::new(0) }; _],
            vectors: Default::default(),
            unlocks_until_sample: AtomicI32::new(FIRST_SAMPLE),
            stack_reserve: AtomicUsize::default(),
            state: AtomicU8::new(State::Safe as u8),
            errands: AtomicU8::new(0),
            has_run: AtomicBool::new(false),
            watches: AtomicU32::new(0),
            is_registered: AtomicBool::new(false),
            is_queued: AtomicBool::new(false),
            wakeup: Parker::default(),
            permit: LastingParker::default(),
            mutator: Mutator::default(),
            statistics: ThreadStatistics::new(),
            local: LocalState {
                handles: HandleStack::default(),

                awaited: Cell::new(None),
                native_receiver: Cell::new(None),
                lock_samples: RefCell::default(),
                is_prefetching: Cell::new(false),
                random: Cell::new(serial.wrapping_mul(0x9E37_79B9_7F4A_7C15)),
                outer_anchors: RefCell::default(),
                diverted_returns: RefCell::default(),
                continuations: Default::default(),
                unpaired_locks: Default::default(),
                frame_image: RefCell::default(),
                has_exceeded_budget: Cell::default(),
                is_making_error: Cell::new(false),
                is_reporting_exhaustion: Cell::new(false),
                hides_steps: Cell::new(false),
                is_unwinding: Cell::new(false),
                next_sampled_byte: Cell::new(0),
            },
        }
    }

    /// # Safety
    /// The caller must be this thread while it is running, or the one thread that has stopped it.
    pub(super) unsafe fn local(&self) -> &LocalState {
        &self.local
    }

    #[inline]
    fn handshake(&self) -> Handshake<'_> {
        Handshake { state: &self.state, poll_limit: &self.poll_limit }
    }

    #[inline]
    pub(super) fn is_asked_to_stop(&self) -> bool {
        self.handshake().is_asked_to_stop()
    }

    pub(super) fn ask_to_stop(&self) {
        self.handshake().ask_to_stop();
    }

    /// The limit for polls while no safepoint is wanted. Every poll fails while there is an errand.
    fn own_poll_limit(&self) -> usize {
        if self.errands.load(Relaxed) != 0 { HAS_WORK } else { self.stack_limit.load(Relaxed) }
    }

    /// The request may be lost, and is if the thread has anything else to do at its next poll.
    pub(super) fn ask_for_sample(&self) {
        _ = self.poll_limit.compare_exchange(self.stack_limit.load(Relaxed), HAS_WORK, SeqCst, Relaxed);
    }

    /// Only the thread itself calls this, at a poll.
    pub(crate) fn take_sample_request(&self) -> bool {
        self.errands.load(Relaxed) == 0
            && self.poll_limit.compare_exchange(HAS_WORK, self.own_poll_limit(), SeqCst, Relaxed).is_ok()
    }

    pub(super) fn let_go(&self) {
        self.handshake().let_go(self.own_poll_limit());
    }

    pub(crate) fn has_errand(&self, errand: Errand) -> bool {
        self.errands.load(Relaxed) & errand as u8 != 0
    }

    /// Only the thread itself calls this, while it is running, or whoever has stopped it.
    pub(crate) fn set_errand(&self, errand: Errand, is_due: bool) {
        let (before, others) = (self.own_poll_limit(), self.errands.load(Relaxed) & !(errand as u8));
        self.errands.store(if is_due { others | errand as u8 } else { others }, Relaxed);
        _ = self.poll_limit.compare_exchange(before, self.own_poll_limit(), SeqCst, SeqCst);
    }

    /// Its `Thread.currentCarrierThread()`.
    pub fn carrier_object<'t>(&self, running: &'t Thread) -> Option<Obj<'t>> {
        self.carrier_thread.get(running)
    }

    /// Its `Thread.currentThread()`.
    pub fn current_object<'t>(&self, running: &'t Thread) -> Option<Obj<'t>> {
        self.current_thread.get(running)
    }

    pub(super) fn is_safe(&self) -> bool {
        self.handshake().is_safe()
    }

    pub fn is_running(&self) -> bool {
        self.state.load(Relaxed) == State::Running as u8
    }

    /// Whether it has run since this was last asked.
    pub(super) fn take_has_run(&self) -> bool {
        self.has_run.swap(self.is_running(), Relaxed)
    }

    #[inline]
    pub(super) fn leave_running(&self) {
        self.handshake().leave_running();
    }

    #[inline]
    pub(crate) fn enter_running(&self) {
        if !self.handshake().try_enter_running() {
            self.wait_until_let_go();
        }
        self.has_run.store(true, Relaxed);
    }

    #[cold]
    fn wait_until_let_go(&self) {
        loop {
            self.leave_running();
            vm().threads.wait_until_resumed(self);
            if self.handshake().try_enter_running() {
                return;
            }
        }
    }

    /// For the thread itself, when native code calls the VM. A wrapper's call gets its frame of local references only now.
    #[inline]
    pub(super) fn enter_from_native(&self) {
        let is_first_callback = self.state.load(Relaxed) == State::CalledByWrapper as u8;
        self.enter_running();
        if is_first_callback {
            self.local.handles.push_frame(false);
        }
    }

    /// Wakes the thread from `sleep`, `wait` or `park`, to look at its interrupt status.
    pub fn interrupt(&self) {
        self.wakeup.unpark();
        self.permit.unpark();
    }

    /// Wakes the thread from [`Thread::doze`].
    pub fn wake(&self) {
        self.wakeup.unpark();
    }

    /// The permit of `LockSupport`.
    pub fn permit(&self) -> &'static Parker {
        *self.permit
    }
}

impl Thread {
    /// `LockSupport.park`: takes the permit, waiting for it until `deadline` at most.
    pub fn park(&mut self, deadline: Option<Instant>) {
        let shared = self.shared;
        self.blocking(|| shared.permit.park(deadline));
    }

    /// Blocks until `deadline` or an interrupt, and sometimes returns for no reason.
    pub fn doze(&mut self, deadline: Option<Instant>) {
        let shared = self.shared;
        self.blocking(|| shared.wakeup.park(deadline));
    }
}
