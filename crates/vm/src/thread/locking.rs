//! `synchronized`, `wait` and `notify`.
//!
//! An uncontended lock is the header's `LOCKED` bit and one entry in the owner's lock stack for each time it was taken;
//! the entries of one object are adjacent. Generated code does that much by itself. Anything else takes a [`Monitor`].
//! `reservations.rs` spares a thread even the header bit.

use super::monitors::{Monitor, Owner, Waiter};
use super::reservations::is_reserved;
use super::{Handle, SharedThread, Thread};
use crate::events::Event;
use crate::heap::Obj;
use crate::lang::names;
use crate::{Result, ThreadStatus, vm};
use longship_abi::header::{INFLATED, LOCKED};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

/// How often a thread tries for a held lock before it blocks. It pauses twice as long each time, which leaves the object's
/// cache line to the owner, and in all about as long as a switch to another thread takes.
const ATTEMPTS: u32 = 8;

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
            self.with_monitor(object, |_| ());
        }
    }

    /// For a thread that native code detaches.
    pub(super) fn release_all_monitors(&self) {
        self.inflate_stacked_locks();
        let mut owned = Vec::new();
        vm().monitors.for_each_owner(|address, owner| owned.extend((owner == self.as_owner()).then_some(address)));
        // SAFETY: the thread has been running since it read the addresses.
        for object in owned.into_iter().filter_map(|address| unsafe { Obj::from_address(address) }) {
            self.with_monitor(object, |monitor| monitor.release(monitor.holds));
        }
    }

    /// Puts an entry into the lock stack, which has room, at this height.
    fn stack(&self, object: Obj<'_>, index: usize) {
        let (entries, count) = (&self.shared.lock_stack, self.shared.lock_count.load(Relaxed));
        (index..count).rev().for_each(|moved| entries[moved + 1].set(entries[moved].get(self)));
        entries[index].set(Some(object));
        self.shared.lock_count.store(count + 1, Relaxed);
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

    /// Runs `change` on the object's monitor, into which this thread's own entries in its lock stack are moved first.
    pub(super) fn with_monitor<R>(&self, object: Obj<'_>, change: impl FnOnce(&mut Monitor) -> R) -> R {
        self.end_reservation_of(object);
        let holds = self.unstack(object, usize::MAX);
        vm().monitors.change(object, |monitor| {
            if holds > 0 {
                (monitor.owner, monitor.holds) = (self.as_owner(), holds);
            }
            change(monitor)
        })
    }

    fn try_lock_once(&self, object: Obj<'_>) -> bool {
        self.end_reservation_of(object);
        let count = self.shared.lock_count.load(Relaxed);
        if count < self.shared.lock_stack.len() {
            if let Some(index) = self.stacked_locks().position(|locked| locked == object) {
                self.stack(object, index);
                return true;
            }
            let take = |word: u64| (word & (LOCKED | INFLATED) == 0).then_some(word | LOCKED);
            match object.header().fetch_update(Acquire, Relaxed, take) {
                Ok(_) => {
                    self.stack(object, count);
                    return true;
                }
                Err(word) if word & INFLATED == 0 => return false,
                Err(_) => {}
            }
        }
        self.with_monitor(object, |monitor| monitor.try_take(self.as_owner()))
    }

    /// Takes the lock unless another thread holds it for more than a moment.
    pub(super) fn try_lock(&mut self, object: Handle) -> bool {
        self.revoke_reservation(object);
        (0..ATTEMPTS).any(|attempt| {
            (1..1 << attempt).for_each(|_| std::hint::spin_loop());
            self.try_lock_once(object.get(self))
        })
    }

    /// Locks an object that this thread holds already, or that no other can reach.
    pub(crate) fn lock_uncontended(&self, object: Obj<'_>) {
        assert!(self.try_lock_once(object), "no other thread can hold the lock");
    }

    fn set_status(&self, status: ThreadStatus) -> ThreadStatus {
        vm().library.set_thread_status(self, self.shared, status)
    }

    /// Runs `wait` as a thread that others see in this status, for this object.
    pub(super) fn awaiting<R>(&mut self, object: Handle, status: ThreadStatus, wait: impl FnOnce(&mut Self) -> R) -> R {
        self.local().awaited.set(Some(object.slot(self)));
        let previous = self.set_status(status);
        let result = wait(self);
        self.local().awaited.set(None);
        self.set_status(previous);
        result
    }

    /// The thread, as it goes into one of a monitor's queues.
    fn queued(&self) -> Arc<SharedThread> {
        self.shared.is_queued.store(true, Relaxed);
        self.share()
    }

    fn sleep_while_queued(&mut self) {
        while self.shared.is_queued.load(Relaxed) {
            self.doze(None);
        }
    }

    /// A suspended thread must not come to own the monitor, so it passes its turn on.
    fn try_lock_unless_suspended(&mut self, object: Handle) -> bool {
        if self.shared.is_to_suspend() {
            self.with_monitor(object.get(self), Monitor::offer);
            self.heed_suspension();
        }
        self.try_lock(object)
    }

    fn queue_for_lock(&mut self, object: Handle) {
        loop {
            let is_taken = self.with_monitor(object.get(self), |monitor| {
                let is_taken = monitor.try_take(self.as_owner());
                // Nobody would release a lock that has been reserved in the meantime.
                monitor.blocked.extend((!is_taken && !is_reserved(object.get(self))).then(|| self.queued()));
                is_taken
            });
            self.sleep_while_queued();
            if is_taken || self.try_lock_unless_suspended(object) {
                return;
            }
        }
    }

    pub(super) fn lock_blocking(&mut self, object: Handle) {
        let since = Instant::now();
        self.awaiting(object, ThreadStatus::Blocked, |thread| {
            thread.post(Event::Contention(object));
            thread.queue_for_lock(object);
        });
        self.post(Event::ContentionEnd { object, since });
    }

    /// `monitorenter`. A virtual thread blocks its carrier.
    pub fn lock(&mut self, object: Handle) {
        if !self.try_lock(object) {
            self.lock_blocking(object);
        }
    }

    /// `monitorexit`. Returns false if the thread does not own the monitor.
    pub fn unlock(&self, object: Obj<'_>) -> bool {
        self.end_reservation_of(object);
        if object.header().load(Relaxed) & INFLATED == 0 {
            let holds = self.stacked_locks().filter(|&locked| locked == object).count();
            let clear = |word: u64| (word & INFLATED == 0).then_some(word & !LOCKED);
            if holds != 1 || self.sample_unlock(object) || object.header().fetch_update(Release, Relaxed, clear).is_ok()
            {
                return self.unstack(object, 1) > 0;
            }
        }
        self.with_monitor(object, |monitor| (monitor.owner == self.as_owner()).then(|| monitor.release(1)).is_some())
    }

    /// `Thread.holdsLock`.
    pub fn holds_lock(&self, object: Obj<'_>) -> bool {
        self.stacked_locks().any(|locked| locked == object)
            || object.header().load(Relaxed) & INFLATED != 0
                && self.with_monitor(object, |monitor| monitor.owner == self.as_owner())
    }

    pub(super) fn require_lock(&mut self, object: Handle) -> Result<()> {
        if self.holds_lock(object.get(self)) {
            return Ok(());
        }
        Err(self.throw_new(names::ILLEGAL_MONITOR_STATE, "current thread is not owner"))
    }

    /// Sleeps among the monitor's waiters, and returns whether the thread was notified.
    fn sleep_until_notified(&mut self, object: Handle, deadline: Option<Instant>) -> bool {
        loop {
            self.doze(deadline);
            if !self.shared.is_queued.load(Relaxed) {
                return true;
            }
            if vm().library.is_interrupted(self) || deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                let is_own =
                    |waiter: &Waiter| matches!(waiter, Waiter::Mounted(it) if std::ptr::eq(&**it, self.shared));
                let leave = |monitor: &mut Monitor| monitor.waiting.remove(monitor.waiting.iter().position(is_own)?);
                if self.with_monitor(object.get(self), leave).is_some() {
                    self.shared.is_queued.store(false, Relaxed);
                    return false;
                }
                self.sleep_while_queued();
                return true;
            }
        }
    }

    /// `Object.wait`, for the monitor's owner. A virtual thread blocks its carrier.
    pub(super) fn wait(&mut self, object: Handle, timeout: Option<Duration>) -> Result<()> {
        let since = Instant::now();
        let deadline = timeout.and_then(|timeout| since.checked_add(timeout));
        let status = if deadline.is_some() { ThreadStatus::TimedWaiting } else { ThreadStatus::Waiting };
        let wait = |thread: &mut Self| {
            let holds = thread.with_monitor(object.get(thread), |monitor| {
                let holds = monitor.holds;
                monitor.waiting.push_back(Waiter::Mounted(thread.queued()));
                monitor.release(holds);
                holds
            });
            let was_notified = thread.sleep_until_notified(object, deadline);
            if !thread.try_lock_unless_suspended(object) {
                if !was_notified {
                    thread.set_status(ThreadStatus::Blocked);
                }
                thread.queue_for_lock(object);
            }
            (1..holds).for_each(|_| thread.lock_uncontended(object.get(thread)));
            was_notified
        };
        let was_notified = !vm().library.is_interrupted(self) && self.awaiting(object, status, wait);
        let has_timed_out = !was_notified && !vm().library.is_interrupted(self);
        self.post(Event::WaitEnd { object, timeout, has_timed_out, since });
        // A notification must not be lost to an interrupt, so the interrupt stays pending instead.
        if !was_notified && vm().library.take_interrupt(self) {
            return Err(self.throw_plain(names::INTERRUPTED));
        }
        Ok(())
    }

    /// `Object.notify` and `notifyAll`, for up to `count` waiting threads. They sleep on until the lock is released.
    pub fn notify(&mut self, object: Handle, count: usize) -> Result<()> {
        self.require_lock(object)?;
        // Waiting inflates, so no thread waits for any other lock.
        if object.get(self).header().load(Relaxed) & INFLATED != 0 {
            self.with_monitor(object.get(self), |Monitor { waiting, blocked, unmounted, .. }| {
                for waiter in waiting.drain(..count.min(waiting.len())) {
                    match waiter {
                        Waiter::Mounted(thread) => {
                            vm().library.set_thread_status(self, &thread, ThreadStatus::Blocked);
                            blocked.push_back(thread);
                        }
                        Waiter::Unmounted(id) => unmounted.notify(self, id),
                    }
                }
            });
        }
        Ok(())
    }
}
