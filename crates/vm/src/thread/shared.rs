//! The state of a thread that generated code and other threads can see.

use super::handles::HandleStack;
use super::parker::Parker;
use super::statistics::ThreadStatistics;
use crate::heap::{Mutator, RootCell, Slot};
use crate::runtime::continuation::Continuations;
use crate::runtime::unpaired_locks::UnpairedLocks;
use crate::vm;
use longship_abi::thread as layout;
use std::cell::{Cell, RefCell};
use std::io;
use std::mem::offset_of;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize};
use std::time::Instant;

#[derive(Copy, Clone, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum State {
    /// In Java code or in the VM: a safepoint waits for the thread.
    Running,
    /// Blocked or in native code, with a stack that can be walked and no raw reference.
    Safe,
    /// In native code that holds the address of an array: a safepoint waits for the thread.
    Critical,
}

/// A thread as generated code and other threads see it. The first fields are at `abi::thread`'s offsets.
#[repr(C)]
pub struct SharedThread {
    pub(super) poll_limit: AtomicUsize,
    pub(crate) allocation_cursor: AtomicUsize,
    pub(crate) allocation_limit: AtomicUsize,
    pub(crate) arguments: [AtomicU64; 3],
    pub(crate) result: AtomicU64,
    pub(crate) pending_exception: RootCell,
    pub(crate) anchor: AtomicUsize,
    pub(super) current_thread: RootCell,
    pub(super) carrier_thread: RootCell,
    pub(super) lock_count: AtomicUsize,
    pub(super) lock_stack: [RootCell; layout::LOCK_STACK_CAPACITY as usize],
    pub(crate) stack_limit: AtomicUsize,
    stress_counter: AtomicU64,
    pub(crate) prefetch_distance: AtomicUsize,
    pub(crate) remembered_count: AtomicUsize,
    pub(crate) remembered: [AtomicUsize; layout::REMEMBERED_CAPACITY as usize],

    state: AtomicU8,
    /// Whether an access in optimized code has faulted, and its error is yet to be thrown.
    has_mapping_fault: AtomicBool,
    /// Wakes the thread from `sleep` and `wait`.
    pub(super) wakeup: Parker,
    /// The permit of `LockSupport.park`.
    pub(super) permit: Parker,
    pub(crate) mutator: Mutator,
    pub statistics: ThreadStatistics,
    local: LocalState,
}

// SAFETY: all but `local` is atomic or locked, and `SharedThread::local` says who may use that.
unsafe impl Sync for SharedThread {}
// SAFETY: nothing in it is tied to the thread that made it.
unsafe impl Send for SharedThread {}

const _: () = {
    assert!(offset_of!(SharedThread, poll_limit) == layout::POLL_LIMIT as usize);
    assert!(offset_of!(SharedThread, allocation_cursor) == layout::ALLOCATION_CURSOR as usize);
    assert!(offset_of!(SharedThread, allocation_limit) == layout::ALLOCATION_LIMIT as usize);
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
    assert!(offset_of!(SharedThread, prefetch_distance) == layout::PREFETCH_DISTANCE as usize);
    assert!(offset_of!(SharedThread, remembered_count) == layout::REMEMBERED_COUNT as usize);
    assert!(offset_of!(SharedThread, remembered) == layout::REMEMBERED as usize);
};

/// What only the thread itself uses, or whoever has stopped it.
pub(crate) struct LocalState {
    pub(super) handles: HandleStack,
    pub(super) critical_regions: Cell<u32>,
    pub(super) monitor_owner: Cell<u64>,
    /// The root of the monitor that the thread is blocked on or waits in.
    pub(super) awaited: Cell<Option<Slot>>,
    pub(super) random: Cell<u64>,
    /// The anchors of the runs of Java frames that lie under calls from the VM into Java, oldest first.
    pub outer_anchors: RefCell<Vec<usize>>,
    /// The return addresses that were replaced to deoptimize a frame, each with the address of its slot.
    pub diverted_returns: RefCell<Vec<(usize, usize)>>,
    pub continuations: Continuations,
    pub unpaired_locks: UnpairedLocks,
    /// Words on their way into new frames, for a stub or an on-stack replacement to read.
    pub frame_image: RefCell<Vec<u64>>,
    /// Set while the thread makes an error that it has no room to make in the ordinary way.
    pub is_making_error: Cell<bool>,
    /// Set when optimized code has allocated without a safepoint although the heap is nearly full.
    pub has_overdrawn: Cell<bool>,
}

impl SharedThread {
    pub(super) fn new() -> io::Result<Self> {
        static SERIAL: AtomicU64 = AtomicU64::new(1);
        let serial = SERIAL.fetch_add(1, Relaxed);
        Ok(Self {
            poll_limit: AtomicUsize::default(),
            allocation_cursor: AtomicUsize::default(),
            allocation_limit: AtomicUsize::default(),
            arguments: Default::default(),
            result: AtomicU64::default(),
            pending_exception: RootCell::default(),
            anchor: AtomicUsize::default(),
            current_thread: RootCell::default(),
            carrier_thread: RootCell::default(),
            lock_count: AtomicUsize::default(),
            lock_stack: Default::default(),
            stack_limit: AtomicUsize::default(),
            stress_counter: AtomicU64::default(),
            prefetch_distance: AtomicUsize::default(),
            remembered_count: AtomicUsize::default(),
            remembered: std::array::from_fn(|_| AtomicUsize::default()),
            state: AtomicU8::new(State::Safe as u8),
            has_mapping_fault: AtomicBool::new(false),
            wakeup: Parker::default(),
            permit: Parker::default(),
            mutator: Mutator::default(),
            statistics: ThreadStatistics::new(),
            local: LocalState {
                handles: HandleStack::new()?,
                critical_regions: Cell::new(0),
                // Java's thread ids are positive, so this one is unique until the thread has an object.
                monitor_owner: Cell::new(serial.wrapping_neg()),
                awaited: Cell::new(None),
                random: Cell::new(serial.wrapping_mul(0x9E37_79B9_7F4A_7C15)),
                outer_anchors: RefCell::default(),
                diverted_returns: RefCell::default(),
                continuations: Continuations::default(),
                unpaired_locks: UnpairedLocks::default(),
                frame_image: RefCell::default(),
                has_overdrawn: Cell::default(),
                is_making_error: Cell::new(false),
            },
        })
    }

    /// # Safety
    /// The caller must be this thread while it is running, or the one thread that has stopped it.
    pub(super) unsafe fn local(&self) -> &LocalState {
        &self.local
    }

    pub(super) fn is_asked_to_stop(&self) -> bool {
        self.poll_limit.load(SeqCst) == usize::MAX
    }

    pub(super) fn ask_to_stop(&self) {
        self.poll_limit.store(usize::MAX, SeqCst);
    }

    /// The limit for polls while no safepoint is wanted. Every poll fails while there is an error to throw.
    fn own_poll_limit(&self) -> usize {
        if self.has_mapping_fault() { usize::MAX - 1 } else { self.stack_limit.load(Relaxed) }
    }

    pub(super) fn let_go(&self) {
        self.poll_limit.store(self.own_poll_limit(), Release);
    }

    pub(crate) fn has_mapping_fault(&self) -> bool {
        self.has_mapping_fault.load(Relaxed)
    }

    /// Only the thread itself calls this, while it is running.
    pub(crate) fn set_mapping_fault(&self, has_fault: bool) {
        let before = self.own_poll_limit();
        self.has_mapping_fault.store(has_fault, Relaxed);
        _ = self.poll_limit.compare_exchange(before, self.own_poll_limit(), SeqCst, SeqCst);
    }

    pub(super) fn is_safe(&self) -> bool {
        self.state.load(SeqCst) == State::Safe as u8
    }

    pub(crate) fn is_running(&self) -> bool {
        self.state.load(Relaxed) == State::Running as u8
    }

    pub(super) fn leave_running(&self, state: State) {
        self.state.store(state as u8, Release);
    }

    /// The state is written before the request is read, and the stopper does the reverse, so one sees the other.
    pub(super) fn enter_running(&self) {
        if self.state.load(Acquire) == State::Critical as u8 {
            return self.state.store(State::Running as u8, Relaxed);
        }
        self.state.store(State::Running as u8, SeqCst);
        while self.is_asked_to_stop() {
            self.leave_running(State::Safe);
            vm().threads.wait_until_resumed();
            self.state.store(State::Running as u8, SeqCst);
        }
    }

    /// Wakes the thread from `sleep`, `wait` or `park`, to look at its interrupt status.
    pub fn interrupt(&self) {
        self.wakeup.unpark();
        self.permit.unpark();
    }

    /// `LockSupport.unpark`.
    pub fn unpark(&self) {
        self.permit.unpark();
    }
}

impl super::Thread {
    /// `LockSupport.park`: takes the permit, waiting for it until `deadline` at most.
    pub fn park(&mut self, deadline: Option<Instant>) {
        let shared = self.shared();
        self.blocking(|| shared.permit.park(deadline));
    }

    /// Blocks until `deadline` or an interrupt, and sometimes returns for no reason.
    pub fn doze(&mut self, deadline: Option<Instant>) {
        let shared = self.shared();
        self.blocking(|| shared.wakeup.park(deadline));
    }
}
