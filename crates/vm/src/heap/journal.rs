//! What collections have done, for those who monitor the heap.

use crate::Thread;
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;
use std::time::Duration;

/// A listener that falls further behind than this misses collections.
const REMEMBERED: usize = 64;

/// The bytes in use at one moment.
#[derive(Copy, Clone, Debug, Default)]
pub struct Occupancy {
    /// What has been allocated since the last collection.
    pub young: usize,
    pub old: usize,
    /// What the heap may fill before it next grows.
    pub committed: usize,
}

#[derive(Clone, Debug)]
pub struct Collection {
    /// Counts all collections, from 0.
    pub number: u64,
    /// Counts those of its kind, from 1.
    pub ordinal: u64,
    pub is_full: bool,
    pub cause: &'static str,
    /// Since the VM started.
    pub pause: Range<Duration>,
    pub before: Occupancy,
    pub after: Occupancy,
}

/// The collections of one kind.
#[derive(Clone, Default)]
pub struct CollectionTotals {
    pub time: Duration,
    pub last: Option<Collection>,
}

#[derive(Default)]
struct Entries {
    young: CollectionTotals,
    full: CollectionTotals,
    recent: VecDeque<Collection>,
    /// The most in each generation before a collection.
    peak: Occupancy,
}

#[derive(Default)]
pub struct Journal {
    entries: Mutex<Entries>,
    has_grown: Condvar,
}

impl Journal {
    /// Records a collection, and gives it its `ordinal`.
    pub(super) fn add(&self, mut collection: Collection) {
        let happening = || longship_inspect::recording::Happening::Collection { is_full: collection.is_full };
        crate::sampling::event(collection.pause.end - collection.pause.start, happening);
        let entries = &mut *self.entries.lock();
        let totals = if collection.is_full { &mut entries.full } else { &mut entries.young };
        collection.ordinal = totals.last.as_ref().map_or(1, |last| last.ordinal + 1);
        totals.time += collection.pause.end - collection.pause.start;
        totals.last = Some(collection.clone());
        entries.peak = entries.peak.max(collection.before);
        if entries.recent.len() == REMEMBERED {
            entries.recent.pop_front();
        }
        entries.recent.push_back(collection);
        self.has_grown.notify_all();
    }

    pub fn totals(&self, of_full: bool) -> CollectionTotals {
        let entries = self.entries.lock();
        if of_full { entries.full.clone() } else { entries.young.clone() }
    }

    pub fn last(&self) -> Option<Collection> {
        self.entries.lock().recent.back().cloned()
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

impl Occupancy {
    pub fn used(self) -> usize {
        self.young + self.old
    }

    /// The greater of each figure.
    pub fn max(self, other: Self) -> Self {
        let committed = self.committed.max(other.committed);
        Self { young: self.young.max(other.young), old: self.old.max(other.old), committed }
    }
}

impl fmt::Display for Collection {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { number, cause, pause, before, after, .. } = self;
        let kind = if self.is_full { "Full" } else { "Young" };
        let [before, committed, after] = [before.used(), after.committed, after.used()].map(|bytes| bytes >> 20);
        let milliseconds = (pause.end - pause.start).as_secs_f64() * 1e3;
        write!(out, "GC({number}) Pause {kind} ({cause}) {before}M->{after}M({committed}M) {milliseconds:.3}ms")
    }
}
