//! What collections have done, for those who monitor the heap.

use crate::events::Notice;
use crate::{Thread, log, vm};
use longship_gc::{Cause, Occupancy, Pause, PauseKind};
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

/// A listener that falls further behind than this misses collections.
const REMEMBERED: usize = 64;

/// Whom the management beans credit with a pause.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Collector {
    /// Young collections, with or without some old regions.
    Young,
    /// The pauses that end a concurrent marking.
    Concurrent,
    Full,
}

#[derive(Clone, Debug)]
pub struct Collection {
    /// Counts all collections, from 0.
    pub number: u64,
    /// Counts those of its collector, from 1.
    pub ordinal: u64,
    kind: PauseKind,
    pub cause: Cause,
    /// Since the VM started.
    pub pause: Range<Duration>,
    pub before: Occupancy,
    pub after: Occupancy,
    /// Whether it has freed what it could of the old generation.
    pub has_collected_old: bool,
}

/// The collections of one collector.
#[derive(Clone, Default)]
pub struct CollectionTotals {
    pub time: Duration,
    pub last: Option<Collection>,
}

#[derive(Default)]
struct Entries {
    /// By `Collector as usize`.
    totals: [CollectionTotals; 3],
    last_of_old: Option<Collection>,
    recent: VecDeque<Collection>,
    /// The most in each generation before a collection.
    peak: Occupancy,
}

impl Entries {
    fn next_number(&self) -> u64 {
        self.recent.back().map_or(0, |last| last.number + 1)
    }
}

#[derive(Default)]
pub struct Journal {
    entries: Mutex<Entries>,
    has_grown: Condvar,
}

impl Journal {
    /// Records a pause, and tells of it.
    pub(super) fn add(&self, pause: &Pause) {
        let Pause { kind, cause, ref time, before, after, has_ended_marking } = *pause;
        let mut guard = self.entries.lock();
        let entries = &mut *guard;
        let (number, pause) = (entries.next_number(), time.start - vm().started..time.end - vm().started);
        let has_collected_old = has_ended_marking || kind == PauseKind::Mixed;
        let mut collection = Collection { number, ordinal: 0, kind, cause, pause, before, after, has_collected_old };
        let totals = &mut entries.totals[collection.collector() as usize];
        collection.ordinal = totals.last.as_ref().map_or(1, |last| last.ordinal + 1);
        totals.time += time.end - time.start;
        totals.last = Some(collection.clone());
        if has_collected_old {
            entries.last_of_old = Some(collection.clone());
        }
        entries.peak = entries.peak.max(before);
        if entries.recent.len() == REMEMBERED {
            entries.recent.pop_front();
        }
        entries.recent.push_back(collection.clone());
        self.has_grown.notify_all();
        drop(guard);
        Notice::Collection(&collection).send();
    }

    /// For the pause that ends a concurrent marking, whose number the line has.
    pub(super) fn log_marking(&self, duration: Duration) {
        let number = self.entries.lock().next_number();
        log::gc(format_args!("GC({number}) Concurrent Mark Cycle {:.3}ms", duration.as_secs_f64() * 1e3));
    }

    pub fn totals(&self, collector: Collector) -> CollectionTotals {
        self.entries.lock().totals[collector as usize].clone()
    }

    pub fn last(&self) -> Option<Collection> {
        self.entries.lock().recent.back().cloned()
    }

    /// The last one that `has_collected_old`.
    pub fn last_of_old(&self) -> Option<Collection> {
        self.entries.lock().last_of_old.clone()
    }

    /// Lets `update` read or reset the highest use that a collection has found.
    pub fn with_peak<R>(&self, update: impl FnOnce(&mut Occupancy) -> R) -> R {
        update(&mut self.entries.lock().peak)
    }

    /// Blocks until there is a collection with this number or a later one, and returns the first such.
    pub fn wait_for(&self, thread: &mut Thread, number: u64) -> Collection {
        thread.blocking(|| {
            let mut entries = self.entries.lock();
            loop {
                if let Some(found) = entries.recent.iter().find(|collection| collection.number >= number) {
                    return found.clone();
                }
                self.has_grown.wait(&mut entries);
            }
        })
    }
}

impl Collection {
    pub fn collector(&self) -> Collector {
        match self.kind {
            PauseKind::Young | PauseKind::ConcurrentStart | PauseKind::Mixed => Collector::Young,
            PauseKind::Remark => Collector::Concurrent,
            PauseKind::Full => Collector::Full,
        }
    }
}

impl fmt::Display for Collection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, kind, pause, before, after, .. } = self;
        let cause = self.cause.name();
        let [before, committed, after] = [before.used(), after.committed, after.used()].map(|bytes| bytes >> 20);
        let milliseconds = (pause.end - pause.start).as_secs_f64() * 1e3;
        write!(out, "GC({number}) Pause {kind} ({cause}) {before}M->{after}M({committed}M) {milliseconds:.3}ms")
    }
}
