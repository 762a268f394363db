//! The thread that does the concurrent work, asks for the pauses that this needs, and gives idle memory back.
//!
//! It holds the collector's lock while it works, and lets go within a fraction of a millisecond when another thread wants it. So
//! concurrent work and pauses never overlap, and share their data with no other protocol.

use crate::collector::Collector;
use crate::cycle::Phase;
use crate::{Cause, Heap, Host, Mapping};
use longship_abi::card;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The thread looks for idle memory this often, and gives back what has been free for this many looks.
const TICK: Duration = Duration::from_secs(1);
const IDLE_TICKS: u32 = 5;

#[derive(Default)]
pub(crate) struct Control {
    /// How many other threads hold the collector's lock or wait for it.
    wanted: AtomicUsize,
    /// Set by a pause after which memory should be made resident: as for `Policy::wanted_resident`.
    to_prepare: Mutex<Option<(usize, usize)>>,
    /// Set once the thread has been started, or has failed to.
    is_running: OnceLock<bool>,
    signals: Mutex<Signals>,
    woken: Condvar,
    has_marked: Condvar,
}

#[derive(Default)]
struct Signals {
    is_woken: bool,
    /// Why the next marking should begin at once.
    request: Option<Cause>,
    /// The numbers of the last marking that has begun and of the last that has ended, compactions included.
    begun: u64,
    ended: u64,
}

impl Control {
    fn wake(&self) {
        self.signals.lock().is_woken = true;
        self.woken.notify_one();
    }

    fn sleep_until(&self, deadline: Instant) {
        let mut signals = self.signals.lock();
        self.woken.wait_while_until(&mut signals, |signals| !signals.is_woken, deadline);
        signals.is_woken = false;
    }

    pub fn note_start_of_marking(&self) {
        let mut signals = self.signals.lock();
        signals.request = None;
        signals.begun += 1;
    }

    pub fn note_end_of_marking(&self) {
        let mut signals = self.signals.lock();
        signals.ended = signals.begun;
        self.has_marked.notify_all();
    }
}

/// The collector's lock, for a thread that needs a pause.
pub(crate) struct CollectorGuard<'a> {
    collector: MutexGuard<'a, Collector>,
    control: &'a Control,
}

impl Deref for CollectorGuard<'_> {
    type Target = Collector;

    fn deref(&self) -> &Collector {
        &self.collector
    }
}

impl DerefMut for CollectorGuard<'_> {
    fn deref_mut(&mut self) -> &mut Collector {
        &mut self.collector
    }
}

impl Drop for CollectorGuard<'_> {
    fn drop(&mut self) {
        let has_work = !self.collector.phase.is_idle() || self.control.to_prepare.lock().is_some();
        if self.control.wanted.fetch_sub(1, Relaxed) == 1 && has_work {
            self.control.wake();
        }
    }
}

impl<H: Host> Heap<H> {
    /// The caller is not running.
    pub(crate) fn lock_collector(&self) -> CollectorGuard<'_> {
        self.control.wanted.fetch_add(1, Relaxed);
        CollectorGuard { collector: self.collector.lock(), control: &self.control }
    }

    /// Returns false if the system has refused the thread. Cycles are then finished by the pauses that run out of room.
    pub(crate) fn start_control_thread(&'static self) -> bool {
        let spawn = || std::thread::Builder::new().name("GC Control".into()).spawn(|| self.control_for_ever()).is_ok();
        *self.control.is_running.get_or_init(spawn)
    }

    /// Has a concurrent marking begin soon.
    pub fn request_marking(&'static self, cause: Cause) {
        self.request_numbered_marking(cause);
    }

    fn request_numbered_marking(&'static self, cause: Cause) -> Option<u64> {
        let mut signals = self.control.signals.lock();
        signals.request = Some(cause);
        let number = signals.begun + 1;
        drop(signals);
        self.control.wake();
        self.start_control_thread().then_some(number)
    }

    /// Returns when a marking that has begun after this call has ended. Other threads go on meanwhile.
    pub fn collect_concurrently(&'static self, thread: &mut H::Thread, cause: Cause) {
        let Some(number) = self.request_numbered_marking(cause) else { return self.collect_fully(thread, cause) };
        H::blocking(thread, || {
            self.control.has_marked.wait_while(&mut self.control.signals.lock(), |signals| signals.ended < number);
        });
    }

    fn control_for_ever(&'static self) {
        let mut next_tick = Instant::now() + TICK;
        loop {
            self.prepare_memory();
            let wake_at = self.advance(&mut self.collector.lock());
            if Instant::now() >= next_tick {
                self.tick();
                next_tick = Instant::now() + TICK;
            }
            self.control.sleep_until(wake_at.map_or(next_tick, |time| time.min(next_tick)));
        }
    }

    fn is_wanted(&self) -> bool {
        self.control.wanted.load(Relaxed) > 0
    }

    /// Takes the cycle one step further. Returns when to come back, unless that is for another thread to say.
    fn advance(&'static self, collector: &mut Collector) -> Option<Instant> {
        if !collector.work(self, self.options.concurrent_workers, || self.is_wanted()) {
            return None;
        }
        let request = self.control.signals.lock().request;
        let cause = match collector.phase {
            Phase::Idle if request.is_some() => request?,
            Phase::Idle if collector.policy.is_periodic_marking_due(&self.occupancy(), || self.host.has_run()) => {
                Cause::Periodic
            }
            Phase::Idle => return None,
            _ => Cause::Cycle,
        };
        let earliest = collector.policy.earliest_optional_pause();
        if Instant::now() < earliest {
            return Some(earliest);
        }
        collector.stop(
            self,
            cause,
            |stop| if cause == Cause::Cycle { stop.advance_cycle() } else { stop.begin_cycle() },
        );
        Some(Instant::now())
    }

    /// For the end of a pause. A page fault can take milliseconds in a virtual machine, and the next pause would take many.
    pub(crate) fn request_resident(&self, wanted: usize, most_committed: usize) {
        *self.control.to_prepare.lock() =
            self.space.lock().next_ahead(wanted, most_committed).map(|_| (wanted, most_committed));
    }

    fn prepare_memory(&self) {
        let Some((wanted, most_committed)) = *self.control.to_prepare.lock() else { return };
        let commit_next = || (!self.is_wanted()).then(|| self.space.lock().commit_ahead(wanted, most_committed))?;
        std::iter::from_fn(commit_next).for_each(Mapping::populate);
        if !self.is_wanted() {
            *self.control.to_prepare.lock() = None;
        }
    }

    fn tick(&self) {
        self.space.lock().advance_tick();
        let is_over_soft_max = || self.occupancy().committed > self.options.soft_max_size;
        while self.trim(IDLE_TICKS, 0) || is_over_soft_max() && self.trim(1, self.options.soft_max_size) {}
    }

    /// As [`Space::trim`](crate::space::Space::trim), with the side tables.
    pub(crate) fn trim(&self, ticks: u32, keep: usize) -> bool {
        let mut space = self.space.lock();
        let trimmed = space.trim(ticks, keep);
        let start = self.regions.range().start;
        for free in space.free_ranges().filter(|free| trimmed.iter().any(|granule| free.contains(&granule.start))) {
            self.bitmap.discard(free.clone());
            self.cards.discard((free.start - start) >> card::TABLE_SHIFT..(free.end - start) >> card::TABLE_SHIFT);
        }
        !trimmed.is_empty()
    }
}
