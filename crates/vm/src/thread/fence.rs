//! The fence between a thread that begins to run and one that stops it.
//!
//! Each writes its own word and then reads the other's, which takes a full fence on both sides. Threads begin to run after
//! every native call and are seldom stopped, so the stopper has the kernel run their fence for them where it can.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, compiler_fence, fence};

static IS_ASYMMETRIC: AtomicBool = AtomicBool::new(false);

fn membarrier(command: libc::c_int) -> bool {
    // SAFETY: the call touches no memory.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Comes before any thread runs. It takes microseconds while the process has one thread, and milliseconds after that.
pub(crate) fn prepare() {
    IS_ASYMMETRIC.store(membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED), Relaxed);
}

pub(crate) fn is_asymmetric() -> bool {
    IS_ASYMMETRIC.load(Relaxed)
}

#[inline]
pub(super) fn for_runner() {
    if is_asymmetric() { compiler_fence(SeqCst) } else { fence(SeqCst) }
}

pub(super) fn for_stopper() {
    fence(SeqCst);
    if is_asymmetric() && !membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) {
        crate::fatal(format_args!("membarrier has failed: {}", std::io::Error::last_os_error()));
    }
}
