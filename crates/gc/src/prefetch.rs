//! Hiding the latency of memory while tracing.

/// An object at most this far from the last one is taken to be in the cache, or on its way: first after a jump, and then once two
/// in a row have been that close.
const NEAR: (usize, usize) = (64, 512);
/// A walk through neighbours fetches what lies this far away on either side. The processor does not see it coming.
const STRIDE: usize = 1024;
/// How many objects are fetched at a time.
pub(crate) const AHEAD: usize = 16;

/// Starts to load the cache line of any address, mapped or not.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address as *const i8)
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction never faults.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly))
    };
}

/// Starts to load a cache line that is about to be written.
#[inline(always)]
pub(crate) fn prefetch_for_write(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the instruction never faults, and a processor that lacks it does nothing.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, preserves_flags, readonly))
    };
    #[cfg(target_arch = "aarch64")]
    // SAFETY: the instruction never faults.
    unsafe {
        std::arch::asm!("prfm pstl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly))
    };
}

/// Where a trace has last been.
#[derive(Default)]
pub(crate) struct Walk {
    last: usize,
    near: usize,
}

impl Walk {
    /// Whether it can go straight on to `next`, instead of waiting for that to be fetched.
    #[inline(always)]
    pub fn is_near(&self, next: usize) -> bool {
        next.abs_diff(self.last) <= self.near
    }

    #[inline(always)]
    pub fn arrive(&mut self, address: usize) {
        let is_among_neighbours = address.abs_diff(self.last) <= NEAR.1;
        if is_among_neighbours {
            prefetch(address + STRIDE);
            prefetch(address.wrapping_sub(STRIDE));
        }
        *self = Self { last: address, near: if is_among_neighbours { NEAR.1 } else { NEAR.0 } };
    }
}

/// A short queue of the tasks whose objects are being fetched.
pub(crate) struct Fetching<T> {
    ring: [Option<T>; AHEAD],
    /// The two counts only grow.
    started: usize,
    finished: usize,
}

impl<T: Copy> Fetching<T> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { ring: [None; AHEAD], started: 0, finished: 0 }
    }

    /// Adds a task. Returns the oldest one if the queue was full.
    #[inline(always)]
    pub fn push(&mut self, task: T) -> Option<T> {
        let oldest = self.ring[self.started % AHEAD].replace(task);
        self.started += 1;
        if self.started - self.finished <= AHEAD {
            return None;
        }
        self.finished += 1;
        oldest
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        if self.finished == self.started {
            return None;
        }
        self.finished += 1;
        self.ring[(self.finished - 1) % AHEAD]
    }
}
