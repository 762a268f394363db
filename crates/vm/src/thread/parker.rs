//! A permit that one thread waits for.

use parking_lot::Mutex;
use std::ops::Deref;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::time::Instant;

const SLEEPING: i32 = -1;
const EMPTY: i32 = 0;
const GIVEN: i32 = 1;

/// Its thread may also wake for no reason.
#[repr(C, align(64))]
pub struct Parker {
    /// async-profiler takes a thread's permit, to which `Thread.eetop` leads, for HotSpot's thread. It reads the table that such an object
    /// starts with, and compares it to other threads'.
    table: &'static [usize; 8],
    state: AtomicI32,
}

impl Default for Parker {
    fn default() -> Self {
        Self { table: &[0; _], state: AtomicI32::new(EMPTY) }
    }
}

/// Puts the current thread's permit under a key of the C library's, or takes it away. async-profiler watches for that to learn which
/// threads are Java's.
pub(super) fn announce(permit: Option<&'static Parker>) {
    static KEY: std::sync::LazyLock<Option<libc::pthread_key_t>> = std::sync::LazyLock::new(|| {
        let mut key = 0;
        // SAFETY: there is room for the key.
        (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(key)
    });
    KEY.inspect(|&key| {
        // SAFETY: the key exists, and the permit is never freed.
        _ = unsafe { libc::pthread_setspecific(key, permit.map_or(std::ptr::null(), std::ptr::from_ref).cast()) }
    });
}

impl Parker {
    fn futex(&self, operation: libc::c_int, value: i32, timeout: Option<&libc::timespec>) {
        let timeout = timeout.map_or(std::ptr::null(), std::ptr::from_ref);
        // SAFETY: the kernel only reads the word and the timeout.
        unsafe {
            libc::syscall(libc::SYS_futex, self.state.as_ptr(), operation | libc::FUTEX_PRIVATE_FLAG, value, timeout)
        };
    }

    /// Takes the permit if it is there.
    pub fn try_take(&self) -> bool {
        self.state.load(Relaxed) == GIVEN && self.state.swap(EMPTY, SeqCst) == GIVEN
    }

    /// Takes the permit, waiting for it until `deadline` at most.
    pub(super) fn park(&self, deadline: Option<Instant>) {
        if self.state.fetch_sub(1, SeqCst) == GIVEN {
            return;
        }
        // A signal also ends the kernel's wait.
        while self.state.load(Relaxed) == SLEEPING {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left.is_some_and(|left| left.is_zero()) {
                break;
            }
            let timeout =
                left.map(|left| libc::timespec { tv_sec: left.as_secs() as _, tv_nsec: left.subsec_nanos().into() });
            self.futex(libc::FUTEX_WAIT, SLEEPING, timeout.as_ref());
        }
        self.state.swap(EMPTY, SeqCst);
    }

    pub fn unpark(&self) {
        if self.state.swap(GIVEN, SeqCst) == SLEEPING {
            self.futex(libc::FUTEX_WAKE, 1, None);
        }
    }
}

static UNUSED: Mutex<Vec<&'static Parker>> = Mutex::new(Vec::new());

/// A thread's parker for `LockSupport`. It is never freed, only handed on to a later thread, so others may use it with no lock. At
/// worst they wake that thread for no reason.
pub(super) struct LastingParker(&'static Parker);

impl Default for LastingParker {
    fn default() -> Self {
        let parker = UNUSED.lock().pop().unwrap_or_else(|| Box::leak(Box::default()));
        parker.try_take();
        Self(parker)
    }
}

impl Deref for LastingParker {
    type Target = &'static Parker;

    fn deref(&self) -> &&'static Parker {
        &self.0
    }
}

impl Drop for LastingParker {
    fn drop(&mut self) {
        UNUSED.lock().push(self.0);
    }
}
