//! How a thread and whoever stops it agree on who may touch the heap. `tests/protocols.rs` checks this file with `loom`.
//!
//! Each writes its own word and then reads the other's, with a fence in between, so at least one of them sees the other.

use super::atomic::Ordering::{Acquire, Relaxed, Release};
use super::atomic::{AtomicU8, AtomicUsize};
use super::fence;
use longship_abi::thread::State;

/// The poll limit that no stack pointer passes.
const STOP: usize = usize::MAX;

/// The two words of one thread.
#[derive(Copy, Clone)]
pub(super) struct Handshake<'t> {
    pub state: &'t AtomicU8,
    pub poll_limit: &'t AtomicUsize,
}

impl Handshake<'_> {
    #[inline]
    pub fn is_asked_to_stop(self) -> bool {
        self.poll_limit.load(Acquire) == STOP
    }

    /// For the thread itself. If this is false, it must leave again and wait.
    #[inline]
    pub fn try_enter_running(self) -> bool {
        self.state.store(State::Running as u8, Relaxed);
        fence::for_runner();
        !self.is_asked_to_stop()
    }

    #[inline]
    pub fn leave_running(self) {
        self.state.store(State::Safe as u8, Release);
    }

    /// `fence::for_stopper` must follow, before [`Self::is_safe`] means anything.
    pub fn ask_to_stop(self) {
        self.poll_limit.store(STOP, Release);
    }

    pub fn is_safe(self) -> bool {
        self.state.load(Acquire) != State::Running as u8
    }

    pub fn let_go(self, poll_limit: usize) {
        self.poll_limit.store(poll_limit, Release);
    }
}
