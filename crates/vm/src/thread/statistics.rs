//! What a thread has used and how often it has waited.

use crate::ThreadStatus;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Whether waits are timed as well as counted.
pub static IS_TIMING_WAITS: AtomicBool = AtomicBool::new(false);

/// The waits of one kind.
#[derive(Copy, Clone, Default)]
pub struct Waits {
    pub count: u64,
    ended: Duration,
    current_since: Option<Instant>,
}

impl Waits {
    pub fn time(self) -> Duration {
        self.ended + self.current_since.map(|start| start.elapsed()).unwrap_or_default()
    }

    fn begin(&mut self) {
        self.count += 1;
        self.current_since = IS_TIMING_WAITS.load(Relaxed).then(Instant::now);
    }

    fn end(&mut self) {
        (self.ended, self.current_since) = (self.time(), None);
    }
}

#[derive(Copy, Clone, Default)]
pub struct Contention {
    /// For a monitor.
    pub blocked: Waits,
    /// In `wait`, `sleep` or `park`.
    pub waited: Waits,
}

pub struct ThreadStatistics {
    started: Instant,
    /// The kernel's id; 0 until the thread runs.
    native_id: AtomicI32,
    contention: Mutex<Contention>,
}

impl ThreadStatistics {
    pub(super) fn new() -> Self {
        Self { started: Instant::now(), native_id: AtomicI32::new(0), contention: Mutex::default() }
    }

    /// For the thread itself to call.
    pub(super) fn note_start(&self) {
        // SAFETY: the call has no effect and cannot fail.
        self.native_id.store(unsafe { libc::gettid() }, Relaxed);
    }

    pub fn note_status(&self, previous: ThreadStatus, status: ThreadStatus) {
        let Contention { blocked, waited } = &mut *self.contention.lock();
        match (previous, status) {
            (_, ThreadStatus::Blocked) => {
                waited.end();
                blocked.begin();
            }
            (ThreadStatus::Blocked, _) => blocked.end(),
            (_, ThreadStatus::Runnable) => waited.end(),
            (_, ThreadStatus::Waiting | ThreadStatus::TimedWaiting) => waited.begin(),
        }
    }

    pub fn contention(&self) -> Contention {
        *self.contention.lock()
    }

    pub fn reset_wait_times(&self) {
        let Contention { blocked, waited } = &mut *self.contention.lock();
        for waits in [blocked, waited] {
            *waits = Waits { count: waits.count, ..Waits::default() };
        }
    }

    pub fn age(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn native_id(&self) -> i32 {
        self.native_id.load(Relaxed)
    }

    /// The processor time that the thread has taken, in all or in user mode. `None` once it has ended.
    pub fn cpu_time(&self, only_user_mode: bool) -> Option<Duration> {
        // Linux names a thread's clocks by the complement of its id and three bits for the kind.
        const USER_MODE: i32 = 0b101;
        const ALL_MODES: i32 = 0b110;
        let id @ 1.. = self.native_id() else { return Some(Duration::ZERO) };
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the function only writes `time`.
        let status =
            unsafe { libc::clock_gettime(!id << 3 | if only_user_mode { USER_MODE } else { ALL_MODES }, &mut time) };
        (status == 0).then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }
}
