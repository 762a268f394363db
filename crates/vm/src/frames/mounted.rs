//! The continuations whose frames are on a thread's stack.

use crate::{Departure, Handle};
use std::cell::{Cell, RefCell};

/// A continuation whose frames are on the stack.
#[derive(Copy, Clone)]
pub(crate) struct Mounted {
    pub continuation: Handle,
    pub is_virtual_thread: bool,
    /// Whether it comes back from `Object.wait` only to be interrupted.
    pub is_interrupted: bool,
    /// The number of segments below its own.
    pub segment: usize,
    /// The address of its oldest frame's return address.
    pub base: usize,
    /// Where its frames on the stack end: at `base`, or at a return address that leads to `StubCall::Thaw`. The rest are still in
    /// its chunk, and the stack has a gap for them.
    pub thawed_end: usize,
    pub thawed_bytes: usize,
    pub pins: u32,
    pub departure: Departure,
}

/// A thread's mounted continuations.
#[derive(Default)]
pub(crate) struct Continuations {
    /// Outermost first.
    pub mounted: RefCell<Vec<Mounted>>,
    /// The address of the object, or 0, that the innermost one waits for, from when it is about to be frozen.
    pub leaving: Cell<Option<usize>>,
}

impl Continuations {
    pub fn innermost(&self) -> Option<Mounted> {
        self.mounted.borrow().last().copied()
    }

    /// The continuation that has frozen frames behind the return address at `slot`.
    pub fn with_barrier_at(&self, slot: usize) -> Option<Mounted> {
        self.mounted.borrow().iter().rfind(|mounted| mounted.thawed_end == slot && mounted.base != slot).copied()
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut Mounted) -> R) -> Option<R> {
        self.mounted.borrow_mut().last_mut().map(change)
    }

    /// The first segment of the virtual thread that is mounted.
    pub fn virtual_thread_segment(&self) -> Option<usize> {
        self.mounted.borrow().iter().find(|mounted| mounted.is_virtual_thread).map(|mounted| mounted.segment)
    }
}
