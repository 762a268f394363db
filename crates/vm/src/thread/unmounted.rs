//! Virtual threads that give up their carriers while they are blocked on a monitor or wait for it.
//!
//! The monitor keeps a record of each. The library's scheduler runs such a thread when it is asked to, and also at a
//! timeout, at an interrupt or for no reason. Each time the thread tries for the monitor before it gets its frames back.

use super::monitors::{Monitor, Owner, Waiter};
use super::reservations::is_reserved;
use super::{Handle, Thread};
use crate::events::{Event, Topics};
use crate::heap::{Obj, Root};
use crate::{Engine, Execution, Result, ThreadStatus, vm};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How a continuation has left its thread.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Departure {
    Finished,
    Yielded,
    /// For want of a monitor.
    Blocked,
    /// In `Object.wait`, for so many milliseconds, or for ever if they are 0.
    Waiting(u64),
}

/// The threads that the library has yet to be told to run.
static UNBLOCKED: Mutex<Vec<Arc<Root>>> = Mutex::new(Vec::new());
static SOME_UNBLOCKED: Condvar = Condvar::new();

#[derive(Copy, Clone, PartialEq, Eq)]
enum Stage {
    /// Among the monitor's waiters. At the other stages it is among those that are entering.
    Waiting,
    Notified,
    Blocked,
}

struct Record {
    thread: Arc<Root>,
    /// How many times it is to hold the monitor.
    holds: usize,
    stage: Stage,
    stay: Stay,
}

/// The time that a thread spends off its carrier for a monitor.
#[derive(Copy, Clone)]
pub(crate) struct Stay {
    since: Instant,
    departure: Departure,
    pub was_notified: bool,
}

impl Stay {
    pub fn end(self, object: Handle, is_interrupted: bool) -> Event<'static> {
        let Departure::Waiting(milliseconds) = self.departure else {
            return Event::ContentionEnd { object, since: self.since };
        };
        let has_timed_out = !self.was_notified && !is_interrupted;
        Event::WaitEnd { object, timeout: timeout_of(milliseconds), has_timed_out, since: self.since }
    }
}

fn timeout_of(milliseconds: u64) -> Option<Duration> {
    (milliseconds > 0).then(|| Duration::from_millis(milliseconds))
}

/// The unmounted threads of one monitor, by id.
#[derive(Default)]
pub(super) struct Unmounted {
    records: FxHashMap<u64, Record>,
    entering: VecDeque<u64>,
    /// Whether the first of `entering` is about to try. While the monitor is free it is.
    is_first_woken: bool,
}

impl Unmounted {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    fn add(&mut self, thread: &Thread, holds: usize, departure: Departure) {
        let stage = if departure == Departure::Blocked { Stage::Blocked } else { Stage::Waiting };
        let stay = Stay { since: Instant::now(), departure, was_notified: false };
        let object = Arc::new(Root::new(thread.object().expect("a virtual thread has an object")));
        self.records.insert(thread.id(), Record { thread: object, holds, stage, stay });
    }

    fn record(&mut self, id: u64) -> &mut Record {
        self.records.get_mut(&id).expect("the thread has left its carrier for this monitor")
    }

    /// For when the monitor has become free.
    pub fn wake_first(&mut self) {
        if let Some(&first) = self.entering.front().filter(|_| !self.is_first_woken) {
            self.is_first_woken = true;
            UNBLOCKED.lock().push(Arc::clone(&self.record(first).thread));
            SOME_UNBLOCKED.notify_one();
        }
    }

    /// For a thread that has been taken from the waiters by the monitor's owner.
    pub fn notify(&mut self, owner: &Thread, id: u64) {
        self.entering.push_back(id);
        let record = self.record(id);
        record.stage = Stage::Notified;
        vm().library.notify_virtual_thread(record.thread.get(owner));
    }
}

impl Thread {
    /// `monitorenter` for generated code. A virtual thread departs instead of blocking, and comes back with the lock.
    pub(crate) fn lock_or_depart(&mut self, object: Handle) {
        if self.try_lock(object) {
            return;
        }
        if !Engine::prepare_to_unmount(self) {
            return self.lock_blocking(object);
        }
        let since = Instant::now();
        if Topics::CONTENTION.are_wanted() {
            self.awaiting(object, ThreadStatus::Blocked, |thread| thread.post(Event::Contention(object)));
        }
        while !self.take_or_depart(object) && !self.try_lock(object) {}
        if !Engine::is_departing(self) {
            self.post(Event::ContentionEnd { object, since });
        }
    }

    /// False if it has done neither. Room has been made for the frames.
    fn take_or_depart(&self, object: Handle) -> bool {
        self.with_monitor(object.get(self), |monitor| {
            if monitor.try_take(self.as_owner()) {
                return true;
            }
            // Nobody would release a lock that has been reserved in the meantime.
            let departs = !is_reserved(object.get(self));
            if departs {
                monitor.unmounted.add(self, 1, Departure::Blocked);
                monitor.unmounted.entering.push_back(self.id());
                Engine::depart(self, Departure::Blocked, Some(object.get(self)));
            }
            departs
        })
    }

    /// `Object.wait` as a native method, which must return at once: a virtual thread departs instead of blocking. No
    /// milliseconds mean for ever.
    pub fn wait_or_depart(&mut self, object: Handle, milliseconds: u64) -> Result<()> {
        self.require_lock(object)?;
        self.post(Event::Wait { object, timeout: timeout_of(milliseconds) });
        if vm().library.is_interrupted(self) || !Engine::prepare_to_unmount(self) {
            return self.wait(object, timeout_of(milliseconds));
        }
        self.with_monitor(object.get(self), |monitor| {
            monitor.unmounted.add(self, monitor.holds, Departure::Waiting(milliseconds));
            monitor.waiting.push_back(Waiter::Unmounted(self.id()));
            monitor.release(monitor.holds);
        });
        Engine::depart(self, Departure::Waiting(milliseconds), Some(object.get(self)));
        Ok(())
    }

    /// Tries for the monitor that this thread departed for.
    pub(crate) fn take_awaited_monitor(&self, object: Obj<'_>) -> Option<Stay> {
        self.with_monitor(object, |monitor| self.take_as_unmounted(monitor))
    }

    fn take_as_unmounted(&self, Monitor { owner, holds, waiting, unmounted, .. }: &mut Monitor) -> Option<Stay> {
        let id = self.id();
        if unmounted.record(id).stage == Stage::Waiting {
            let index = waiting.iter().position(|waiter| matches!(waiter, Waiter::Unmounted(other) if *other == id));
            waiting.remove(index.expect("the stage says that it waits"));
            unmounted.record(id).stage = Stage::Blocked;
            unmounted.entering.push_back(id);
        }
        let is_first = unmounted.entering.front() == Some(&id);
        unmounted.is_first_woken &= !is_first;
        if *owner != Owner::Nobody {
            return None;
        }
        let index = if is_first { Some(0) } else { unmounted.entering.iter().rposition(|&other| other == id) };
        unmounted.entering.remove(index.expect("the stage says that it is entering"));
        let record = unmounted.records.remove(&id).expect("it was read above");
        (*owner, *holds) = (self.as_owner(), record.holds);
        Some(Stay { was_notified: record.stage == Stage::Notified, ..record.stay })
    }

    /// Waits until some virtual threads should try for their monitors again. One may be named twice.
    pub fn take_unblocked_threads(&mut self) -> Vec<Arc<Root>> {
        self.blocking(|| {
            let mut threads = UNBLOCKED.lock();
            SOME_UNBLOCKED.wait_while(&mut threads, |threads| threads.is_empty());
            std::mem::take(&mut *threads)
        })
    }
}
