//! How a thread's stack is shared out.
//!
//! From the top: Java frames down to the *limit*, and then a *reserve* for the VM and native code. A thread that the VM has
//! started also handles its signals below that, so that there is room for a crash report when native code has used up the rest.

use super::{SharedThread, Thread, system};
use crate::{Engine, Execution, MethodHints, Result, vm};
use longship_gc::Mapping;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

const RESERVE: usize = if cfg!(debug_assertions) { 384 << 10 } else { 192 << 10 };
const HANDLER_ROOM: usize = 256 << 10;
/// The kernel starts a handler afresh only if the stack pointer is outside its room, so that does not touch the guard page.
const HANDLER_GAP: usize = 16 << 10;
/// For the C library's data at the top, and the frames that lead to the first Java frame.
const OVERHEAD: usize = 16 << 10;

/// What one of `-XX:StackReservedPages` stands for.
const RESERVED_STEP: usize = 16 << 10;
/// A critical section is short, so its method is among this many of the youngest frames.
const CRITICAL_FRAMES: usize = 64;

#[derive(Copy, Clone, Default)]
pub(super) struct StackPlan {
    pub limit: usize,
    pub reserve: usize,
}

impl StackPlan {
    /// The size of a stack with this much for Java frames.
    pub fn size_for(java_size: usize) -> usize {
        java_size.saturating_add(OVERHEAD + RESERVE + HANDLER_ROOM)
    }

    /// Sets up the stack of a thread that has just started with [`StackPlan::size_for`].
    pub fn prepare_own(java_size: usize) -> Self {
        let stack = system::current_stack().unwrap_or_else(|error| crate::fatal(format_args!("no stack: {error}")));
        // SAFETY: the stack lasts as long as the thread. Frames get that far down only on their way to a crash.
        unsafe { system::handle_signals_on(stack.start + HANDLER_GAP..stack.start + HANDLER_ROOM) };
        Mapping::avoid_huge_pages(stack.clone());
        // The C library may have had a larger stack to spare.
        Self { limit: (stack.start + HANDLER_ROOM + RESERVE).max(stack.end - OVERHEAD - java_size), reserve: RESERVE }
    }

    /// For a stack that native code has made, which may be small.
    pub fn for_foreign(stack: Range<usize>) -> Self {
        let reserve = RESERVE.min(stack.len() / 2);
        Self { limit: stack.start + reserve, reserve }
    }
}

impl SharedThread {
    pub(super) fn take_stack(&self, plan: StackPlan) {
        self.stack_limit.store(plan.limit, Relaxed);
        self.poll_limit.store(plan.limit, Relaxed);
        self.stack_reserve.store(plan.reserve, Relaxed);
    }
}

impl Thread {
    /// Whether Java frames that cannot wait for a check may reach down to `sp`, a third of the way into the reserve at most.
    /// Their next call overflows in the ordinary way, with every handler in place.
    pub(crate) fn can_squeeze_in(&self, sp: usize) -> bool {
        sp >= self.shared.stack_limit.load(Relaxed) - self.shared.stack_reserve.load(Relaxed) / 3
    }

    /// Whether the youngest frame, which is at `sp` and has not begun, is one too many.
    pub(crate) fn is_overflow_at_entry(&self, sp: usize) -> bool {
        sp < self.shared.stack_limit.load(Relaxed) && !self.may_finish_critical_section(sp)
    }

    /// `@ReservedStackAccess`: what such a method calls may pass the limit, so that no lock is left half changed. The limit
    /// itself stays, so each of those calls comes here, and the first call after the method overflows.
    #[cold]
    fn may_finish_critical_section(&self, sp: usize) -> bool {
        let granted = vm().flags.stack_reserved_pages * RESERVED_STEP;
        let granted = granted.min(self.shared.stack_reserve.load(Relaxed) / 4);
        sp >= self.shared.stack_limit.load(Relaxed) - granted
            && Engine::is_called_by(self, CRITICAL_FRAMES, |caller| {
                caller.hints().contains(MethodHints::RESERVED_STACK_ACCESS)
            })
    }

    /// Throws `StackOverflowError` if a Java method could not be entered here.
    pub(crate) fn check_stack(&mut self) -> Result<()> {
        let here = 0u8;
        if (&raw const here).addr() < self.shared.stack_limit.load(Relaxed) {
            Err(self.throw_stack_overflow())
        } else {
            Ok(())
        }
    }
}
