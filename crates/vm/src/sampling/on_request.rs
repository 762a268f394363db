//! Sampling a chosen thread from another. A signal finds it wherever it is, where a safepoint would find it only at a poll.

use super::signal::{self, MAX_FRAMES};
use crate::{JavaFrame, SharedThread, Thread};
use libc::{c_int, c_void, siginfo_t, ucontext_t};
use parking_lot::Mutex;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU32, AtomicUsize};
use std::time::Duration;

/// HotSpot keeps the same one for itself, so programs leave it alone.
const SIGNAL: c_int = libc::SIGUSR2;

/// A thread that gets no processor for so long goes unsampled, as a collection may be waiting for the one that asks.
const PATIENCE: Duration = Duration::from_millis(5);

/// The system's id of the thread that is asked, or one of the values below.
static STATE: AtomicI32 = AtomicI32::new(IDLE);
const IDLE: i32 = 0;
const TAKING: i32 = -1;

static LENGTH: AtomicUsize = AtomicUsize::new(0);
static WORDS: [AtomicU32; MAX_FRAMES] = [const { AtomicU32::new(0) }; _];

/// The kernel's own call, as a signal handler may take no lock.
fn futex(operation: c_int, value: i32) {
    let limit = libc::timespec { tv_sec: 0, tv_nsec: PATIENCE.subsec_nanos().into() };
    // SAFETY: waiting and waking only read the word and the limit. A handler must leave `errno` as it was.
    unsafe {
        let errno = *libc::__errno_location();
        libc::syscall(libc::SYS_futex, STATE.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, &limit);
        *libc::__errno_location() = errno;
    }
}

extern "C" fn answer(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: the kernel passes the context for the length of the handler, and `gettid` has no preconditions.
    let (context, id) = unsafe { (&*context.cast::<ucontext_t>(), libc::gettid()) };
    if STATE.compare_exchange(id, TAKING, Acquire, Relaxed).is_ok() {
        let keep = |sample: &[u32]| WORDS.iter().zip(sample).map(|(word, &value)| word.store(value, Relaxed)).count();
        LENGTH.store(signal::with_sample(context, &mut [0; MAX_FRAMES], keep).unwrap_or(0), Relaxed);
        STATE.store(IDLE, Release);
        futex(libc::FUTEX_WAKE, 1);
    }
}

impl Thread {
    /// The Java frames in which `target` is just now, up to its latest call from the VM. Empty if it does not answer in time.
    pub fn sample(&self, target: &SharedThread) -> Vec<JavaFrame<'_>> {
        static HAS_HANDLER: LazyLock<bool> = LazyLock::new(|| signal::install(SIGNAL, answer).is_ok());
        static ASKING: Mutex<()> = Mutex::new(());
        let (Some(_alone), true) = (ASKING.try_lock(), *HAS_HANDLER) else { return Vec::new() };
        let id = target.statistics.native_id();
        LENGTH.store(0, Relaxed);
        STATE.store(id, Release);
        // SAFETY: the signal goes to a thread of this process, which has a handler for it.
        if unsafe { libc::syscall(libc::SYS_tgkill, std::process::id(), id, SIGNAL) } == 0 {
            futex(libc::FUTEX_WAIT, id);
        }
        while STATE.compare_exchange(id, IDLE, Acquire, Acquire) == Err(TAKING) {
            futex(libc::FUTEX_WAIT, TAKING);
        }
        // This thread has been running all along, so the code is still there.
        let sample: Vec<_> = WORDS[..LENGTH.load(Relaxed)].iter().map(|word| word.load(Relaxed)).collect();
        let mut frames = Vec::new();
        signal::decode(&sample, |frame| frames.push(frame));
        frames
    }
}
