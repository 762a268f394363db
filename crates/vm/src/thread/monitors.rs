//! `synchronized`, `wait` and `notify`.
//!
//! An uncontended lock is the header's `LOCKED` bit and one entry in the owner's lock stack for each time it was taken;
//! the entries of one object are adjacent. The stubs do that much by themselves. Anything else *inflates* the lock to a
//! [`Monitor`] in a side table, which lasts until a collection finds it idle or it has long been uncontended.

use super::unmounted::Unmounted;
use super::{Handle, SharedThread, Thread};
use crate::heap::{Obj, Root, Slot, SlotAccess};
use crate::lang::names;
use crate::{Result, ThreadStatus, vm};
use longship_abi::header::{INFLATED, LOCKED};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Instant;

/// How often a thread looks at a held lock again before it blocks.
const SPINS: u32 = 100;

/// After so many releases with no contention, an idle monitor is dropped, which lets the stubs take over again.
const QUIET_RELEASES: u32 = 128;

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Owner {
    Nobody,
    /// Whichever thread has the object in its lock stack. That thread claims the monitor when it next comes by.
    InLockStack,
    Thread(u64),
}

/// A thread in `Object.wait`.
pub(super) enum Waiter {
    Mounted(Arc<SharedThread>),
    /// A virtual thread, by its id.
    Unmounted(u64),
}

pub(super) struct MonitorState {
    pub owner: Owner,
    pub holds: usize,
    pub waiting: VecDeque<Waiter>,
    pub unmounted: Unmounted,
    quiet_releases: u32,
}

impl MonitorState {
    pub fn try_take(&mut self, owner: Owner, holds: usize) -> bool {
        let is_available = self.owner == Owner::Nobody || self.owner == owner;
        if is_available {
            self.owner = owner;
            self.holds += holds;
        } else {
            self.quiet_releases = 0;
        }
        is_available
    }
}

pub(super) struct Monitor {
    object: Root,
    pub state: Mutex<MonitorState>,
    released: Condvar,
}

impl Monitor {
    /// Gives the lock back to the object's header unless a thread owns the monitor or refers to it. The table is locked,
    /// and its reference is the caller's.
    fn deflate_if_idle(self: &Arc<Self>, object: Obj<'_>) -> bool {
        // Whoever else has a reference may change the state until it drops that, so the count is read first.
        let is_unshared = Arc::strong_count(self) == 1;
        let state = self.state.lock();
        let is_idle = is_unshared && state.owner == Owner::Nobody && state.unmounted.is_empty();
        if is_idle {
            object.header().fetch_and(!(INFLATED | LOCKED), Release);
        }
        is_idle
    }

    fn spin(&self, owner: Owner, holds: usize) -> bool {
        for _ in 0..SPINS {
            if self.state.lock().try_take(owner, holds) {
                return true;
            }
            std::hint::spin_loop();
        }
        false
    }

    fn take(&self, thread: &mut Thread, holds: usize) {
        let owner = thread.as_owner();
        if self.state.lock().try_take(owner, holds) {
            return;
        }
        let previous = vm().library.set_thread_status(thread, ThreadStatus::Blocked);
        thread.local().awaited.set(Some(self.object.slot()));
        thread.blocking(|| {
            let mut state = self.state.lock();
            self.released.wait_while(&mut state, |state| state.owner != Owner::Nobody);
            (state.owner, state.holds) = (owner, holds);
        });
        thread.local().awaited.set(None);
        vm().library.set_thread_status(thread, previous);
    }

    pub fn release(&self, state: &mut MonitorState, holds: usize) {
        state.holds -= holds;
        if state.holds == 0 {
            state.owner = Owner::Nobody;
            // One of each kind, as the virtual thread may be waiting for the carrier that the other one blocks.
            self.released.notify_one();
            state.unmounted.wake_first();
        }
    }
}

/// The monitors, by the address of their object.
#[derive(Default)]
pub(crate) struct Monitors(Mutex<FxHashMap<usize, Arc<Monitor>>>);

impl Monitors {
    fn inflate(&self, object: Obj<'_>) -> Arc<Monitor> {
        let mut table = self.0.lock();
        Arc::clone(table.entry(object.address()).or_insert_with(|| {
            // From here on the stubs leave the header alone, and `LOCKED` means nothing.
            let was_locked = object.header().fetch_or(INFLATED, AcqRel) & LOCKED != 0;
            let owner = if was_locked { Owner::InLockStack } else { Owner::Nobody };
            let state = Mutex::new(MonitorState {
                owner,
                holds: 0,
                waiting: VecDeque::new(),
                unmounted: Unmounted::default(),
                quiet_releases: 0,
            });
            Arc::new(Monitor { object: Root::new(object), state, released: Condvar::new() })
        }))
    }

    /// Drops the monitors that no thread owns or refers to. For the start of a collection.
    pub fn deflate_idle(&self) {
        self.0.lock().retain(|&address, monitor| {
            // SAFETY: the key is the object's address, and the collection has moved nothing yet.
            !monitor.deflate_if_idle(unsafe { Obj::from_address(address) }.expect("a monitor has an object"))
        });
    }

    fn deflate(&self, object: Obj<'_>) {
        let mut table = self.0.lock();
        if table.get(&object.address()).is_some_and(|monitor| monitor.deflate_if_idle(object)) {
            table.remove(&object.address());
        }
    }

    /// Shows `visit` the root of each monitor's object, and the monitor's owner.
    pub fn for_each_owner(&self, mut visit: impl FnMut(Slot, Owner)) {
        self.0.lock().values().for_each(|monitor| visit(monitor.object.slot(), monitor.state.lock().owner));
    }

    /// For the end of a collection.
    pub fn follow_moved_objects(&self) {
        let mut table = self.0.lock();
        *table = table.drain().map(|(_, monitor)| (monitor.object.slot().get(), monitor)).collect();
    }
}

impl Thread {
    pub(super) fn as_owner(&self) -> Owner {
        Owner::Thread(self.id())
    }

    pub(crate) fn stacked_locks(&self) -> impl DoubleEndedIterator<Item = Obj<'_>> {
        self.shared.lock_stack[..self.shared.lock_count.load(Relaxed)].iter().filter_map(|cell| cell.get(self))
    }

    /// For a continuation that takes its locks to or from a thread.
    pub(crate) fn replace_lock_stack<'l>(&self, locks: impl Iterator<Item = Obj<'l>>) {
        let count = locks.zip(&self.shared.lock_stack).map(|(object, entry)| entry.set(Some(object))).count();
        self.shared.lock_count.store(count, Relaxed);
    }

    /// Empties the lock stack into monitors, which know their owner.
    pub(crate) fn inflate_stacked_locks(&self) {
        while let Some(object) = self.stacked_locks().next() {
            self.monitor_of(object);
        }
    }

    /// For a thread that native code detaches.
    pub(super) fn release_all_monitors(&self) {
        self.inflate_stacked_locks();
        for monitor in vm().monitors.0.lock().values() {
            let state = &mut *monitor.state.lock();
            if state.owner == self.as_owner() {
                monitor.release(state, state.holds);
            }
        }
    }

    /// Takes up to `limit` entries of `object` out of the lock stack, and returns how many there were.
    fn unstack(&self, object: Obj<'_>, limit: usize) -> usize {
        let (mut found, mut kept) = (0, 0);
        for locked in self.stacked_locks() {
            found += usize::from(locked == object);
            if locked != object || found > limit {
                self.shared.lock_stack[kept].set(Some(locked));
                kept += 1;
            }
        }
        self.shared.lock_count.store(kept, Relaxed);
        found
    }

    /// The object's monitor, into which this thread's own entries in its lock stack are moved.
    pub(super) fn monitor_of(&self, object: Obj<'_>) -> Arc<Monitor> {
        let monitor = vm().monitors.inflate(object);
        let holds = self.unstack(object, usize::MAX);
        if holds > 0 {
            let mut state = monitor.state.lock();
            (state.owner, state.holds) = (self.as_owner(), holds);
        }
        monitor
    }

    fn try_stack_lock(&self, object: Obj<'_>) -> bool {
        let count = self.shared.lock_count.load(Relaxed);
        let Some(entry) = self.shared.lock_stack.get(count) else { return false };
        for _ in 0..SPINS {
            let word = object.header().load(Relaxed);
            if word & INFLATED != 0 {
                break;
            }
            let is_taken = match word & LOCKED {
                0 => object.header().compare_exchange(word, word | LOCKED, Acquire, Relaxed).is_ok(),
                _ => self.stacked_locks().next_back() == Some(object),
            };
            if is_taken {
                entry.set(Some(object));
                self.shared.lock_count.store(count + 1, Relaxed);
                return true;
            }
            std::hint::spin_loop();
        }
        false
    }

    /// Takes the lock unless another thread holds it for more than a moment.
    pub(super) fn try_lock(&self, object: Obj<'_>) -> bool {
        self.try_stack_lock(object) || self.monitor_of(object).spin(self.as_owner(), 1)
    }

    /// Locks an object that this thread holds already, or that no other can reach.
    pub(crate) fn lock_uncontended(&self, object: Obj<'_>) {
        assert!(self.try_lock(object), "no other thread can hold the lock");
    }

    pub(super) fn lock_blocking(&mut self, object: Handle) {
        self.monitor_of(object.get(self)).take(self, 1);
    }

    /// `monitorenter`. A virtual thread blocks its carrier.
    pub fn lock(&mut self, object: Handle) {
        if !self.try_lock(object.get(self)) {
            self.lock_blocking(object);
        }
    }

    /// `monitorexit`. Returns false if the thread does not own the monitor.
    pub fn unlock(&self, object: Obj<'_>) -> bool {
        if object.header().load(Relaxed) & INFLATED == 0 {
            let holds = self.stacked_locks().filter(|&locked| locked == object).count();
            let clear = |word: u64| (word & INFLATED == 0).then_some(word & !LOCKED);
            if holds != 1 || object.header().fetch_update(Release, Relaxed, clear).is_ok() {
                return self.unstack(object, 1) > 0;
            }
        }
        let monitor = self.monitor_of(object);
        let mut state = monitor.state.lock();
        if state.owner != self.as_owner() {
            return false;
        }
        monitor.release(&mut state, 1);
        state.quiet_releases += u32::from(state.holds == 0);
        if state.quiet_releases == QUIET_RELEASES {
            state.quiet_releases = 0;
            drop(state);
            drop(monitor);
            vm().monitors.deflate(object);
        }
        true
    }

    /// `Thread.holdsLock`.
    pub fn holds_lock(&self, object: Obj<'_>) -> bool {
        self.stacked_locks().any(|locked| locked == object)
            || object.header().load(Relaxed) & INFLATED != 0
                && self.monitor_of(object).state.lock().owner == self.as_owner()
    }

    pub(super) fn require_lock(&mut self, object: Handle) -> Result<()> {
        if self.holds_lock(object.get(self)) {
            return Ok(());
        }
        Err(self.throw_new(names::ILLEGAL_MONITOR_STATE, "current thread is not owner"))
    }

    /// `Object.wait`. A virtual thread blocks its carrier.
    pub fn wait(&mut self, object: Handle, deadline: Option<Instant>) -> Result<()> {
        self.require_lock(object)?;
        let library = vm().library;
        let mut was_notified = false;
        if !library.is_interrupted(self) {
            let (monitor, own) = (self.monitor_of(object.get(self)), self.share());
            let status = if deadline.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting };
            let previous = library.set_thread_status(self, status);
            self.local().awaited.set(Some(monitor.object.slot()));
            let holds = {
                let mut state = monitor.state.lock();
                let holds = state.holds;
                state.waiting.push_back(Waiter::Mounted(Arc::clone(&own)));
                monitor.release(&mut state, holds);
                holds
            };
            loop {
                self.doze(deadline);
                let gives_up =
                    library.is_interrupted(self) || deadline.is_some_and(|deadline| deadline <= Instant::now());
                let mut state = monitor.state.lock();
                let is_own = |waiter: &Waiter| matches!(waiter, Waiter::Mounted(other) if Arc::ptr_eq(other, &own));
                match state.waiting.iter().position(is_own) {
                    None => was_notified = true,
                    Some(index) if gives_up => _ = state.waiting.remove(index),
                    Some(_) => continue,
                }
                break;
            }
            if !monitor.spin(self.as_owner(), holds) {
                monitor.take(self, holds);
            }
            self.local().awaited.set(None);
            library.set_thread_status(self, previous);
        }
        // A notification must not be lost to an interrupt, so the interrupt stays pending instead.
        if !was_notified && library.take_interrupt(self) {
            return Err(self.throw_plain(names::INTERRUPTED));
        }
        Ok(())
    }

    /// `Object.notify` and `notifyAll`: wakes up to `count` waiting threads.
    pub fn notify(&mut self, object: Handle, count: usize) -> Result<()> {
        self.require_lock(object)?;
        // Waiting inflates, so no thread waits for any other lock.
        if object.get(self).header().load(Relaxed) & INFLATED != 0 {
            let monitor = self.monitor_of(object.get(self));
            let MonitorState { waiting, unmounted, .. } = &mut *monitor.state.lock();
            for waiter in waiting.drain(..count.min(waiting.len())) {
                match waiter {
                    Waiter::Mounted(thread) => thread.wakeup.unpark(),
                    Waiter::Unmounted(id) => unmounted.notify(self, id),
                }
            }
        }
        Ok(())
    }
}
