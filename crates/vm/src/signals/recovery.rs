//! Abandoning Rust code that has faulted.

use crate::arch::signal;
use libc::ucontext_t;
use std::cell::Cell;

/// The way out of a piece of Rust code that may fault. It holds the stack pointer to go back to, or 0.
pub(super) struct Recovery(Cell<usize>);

impl Recovery {
    pub const fn new() -> Self {
        Self(Cell::new(0))
    }

    /// Runs `body`, and gives `None` if a signal handler abandons it.
    ///
    /// # Safety
    /// Where `body` faults, it must own nothing that has a destructor.
    #[inline]
    pub unsafe fn attempt<R: Copy, F: Fn() -> R>(&self, body: F) -> Option<R> {
        extern "C" fn run<R, F: Fn() -> R>(work: &mut (F, Option<R>)) {
            work.1 = Some(work.0());
        }
        let mut work = (body, None);
        // SAFETY: `run` takes this argument, and the caller vouches for its frames.
        unsafe { signal::call_with_way_out((&raw mut work).cast(), run::<R, F> as *const (), self.0.as_ptr()) };
        work.1
    }

    /// Makes the interrupted thread leave its attempt, if it is in one.
    pub fn abandon(&self, context: &mut ucontext_t) -> bool {
        let is_attempting = self.0.get() != 0;
        if is_attempting {
            signal::leave_by_way_out(context, self.0.get());
        }
        is_attempting
    }
}
