//! When to collect, and how much. Nothing here affects what is kept.

mod eden;
mod tenuring;

use crate::candidates::{Batch, Candidates, Selection};
use crate::evacuation::{Survival, Tenuring};
use crate::regions::REGION_SIZE;
use crate::space::{GRANULE_SIZE, Space};
use crate::{Cause, MIB, Occupancy, Options};
use eden::Eden;
use std::ops::Range;
use std::time::{Duration, Instant};
use tenuring::Ages;

/// The least that the old generation may grow by between two markings, where the heap has the room.
const LEAST_GROWTH: usize = 48 * MIB;
/// The share of the free heap that it may grow by: at first, at least after cycles that were too late, and at most.
const GROWTH_SHARES: (f64, f64, f64) = (0.5, 0.1, 0.6);
/// Room is scarce below this share of the heap. That is still enough to evacuate a batch into.
const SCARCE_SHARE: usize = 64;
/// See [`Policy::reserve`].
const RESERVE_SHARE: usize = 16;
/// About as long as one worker takes to evacuate a batch.
const BATCH_TIME: Duration = Duration::from_millis(4);
/// A pause that no allocation needs comes no sooner after another than this many times that one's length.
const PAUSE_SPACING: u32 = 4;
/// A program that has run is marked after this long, or after this many times the last marking's length if that is more: first
/// if its heap has grown since, which may be a spike, and else second.
const PERIODS: [(Duration, u32); 2] = [(Duration::from_secs(10), 5), (Duration::from_secs(20), 30)];
/// A heap that has less than this to give back is not marked for that.
const LEAST_WORTH_TRIMMING: usize = 32 * MIB;
/// The heap counts as exhausted after this many compactions in a row that each leave this share of it free, and take this share of
/// the time.
const THRASHING: (u32, f64, f64) = (8, 0.02, 0.98);
/// Under the stress interval, one collection in this many is a compaction. Under both kinds of stress it is the second number.
const STRESS_TURNS: (u64, u64) = (16, 256);

/// What a young collection has done.
pub(crate) struct YoungCollection {
    /// The bytes that were allocated before it, and those of them that are ordinary objects.
    pub eden: usize,
    pub allocated: usize,
    pub survival: Survival,
    pub tenuring: Tenuring,
    /// From when the threads were asked to stop.
    pub time: Range<Instant>,
    /// The part of that after they had.
    pub work: Duration,
    /// Whether eden was full, and nothing else was collected.
    pub is_typical: bool,
}

pub(crate) struct Policy {
    options: Options,
    eden: Eden,
    ages: Ages,
    collections: u64,
    last_pause: Range<Instant>,
    /// The end of the last pause that the program has run after.
    end_of_last_stop: Instant,
    /// What the last marking has found, and how long that took.
    live: usize,
    marking_time: Duration,
    last_marking: Instant,
    committed_at_marking: usize,
    /// The old generation's size when that began.
    old_at_marking: usize,
    /// Whether the program has run since that began, as far as the host has been asked.
    has_run: bool,
    /// The old generation's size at which the next marking begins.
    trigger: usize,
    growth_share: f64,
    is_cycle_late: bool,
    /// The free regions' bytes when the old generation was last as small as it could be.
    best_room: usize,
    futile_compactions: u32,
}

impl Policy {
    pub fn new(options: &Options) -> Self {
        let now = Instant::now();
        let mut policy = Self {
            options: options.clone(),
            eden: Eden::new(options),
            ages: Ages::default(),
            collections: 0,
            last_pause: now..now,
            end_of_last_stop: now,
            live: 0,
            marking_time: Duration::ZERO,
            last_marking: now,
            committed_at_marking: 0,
            old_at_marking: 0,
            has_run: true,
            trigger: 0,
            growth_share: GROWTH_SHARES.0,
            is_cycle_late: false,
            best_room: options.max_size,
            futile_compactions: 0,
        };
        policy.set_trigger(0);
        policy
    }

    /// The bytes that may be allocated before the next collection. There should be room left for those that survive it.
    pub fn eden_limit(&self, space: &Space) -> usize {
        if let Some(interval) = self.options.stress_interval {
            return interval;
        }
        let (used, soft_max) = (space.occupancy().used(), self.options.soft_max_size);
        let planned = space.free_bytes().saturating_sub(self.reserve()).max(space.free_bytes() / 8);
        let room = planned.min(soft_max.saturating_sub(used).max(soft_max / 16));
        let spare = self.eden_within(self.comfortable_size().saturating_sub(used));
        let fitting = if self.tenuring() == Tenuring::InPlace { room / 3 } else { self.eden_within(room / 5 * 4) };
        self.eden.size_with(spare).min(fitting).max(REGION_SIZE)
    }

    /// The largest eden that fits in so many bytes together with its copies.
    fn eden_within(&self, bytes: usize) -> usize {
        let by_rate = (bytes as f64 / (1.0 + 1.3 * self.ages.survival_rate())) as usize;
        self.eden.outgrown().map_or(by_rate, |live| by_rate.max(bytes.saturating_sub(live)))
    }

    /// The heap does not grow past this only to be quicker.
    fn comfortable_size(&self) -> usize {
        self.options.soft_max_size / 3 * 2
    }

    /// The most that the heap is meant to have committed.
    fn planned_size(&self) -> usize {
        self.options.soft_max_size.min(self.options.max_size - self.reserve())
    }

    /// The free bytes that should be resident, so that the next pause need not wait for the system to supply memory, and the most
    /// that the heap may have committed for that.
    pub fn wanted_resident(&self, space: &Space) -> (usize, usize) {
        let copied = if self.tenuring() == Tenuring::InPlace { 0 } else { self.ages.copies_of(space.eden_limit) };
        let wanted = if copied < GRANULE_SIZE / 2 { 0 } else { space.eden_limit + 2 * copied };
        let surely_used = space.occupancy().used() + space.eden_limit;
        (wanted, self.planned_size().min(surely_used.max(self.comfortable_size())))
    }

    pub fn tenuring(&self) -> Tenuring {
        self.ages.tenuring(self.eden.size(), self.eden.outgrown().is_some())
    }

    pub fn promotion_of_all(&self) -> Tenuring {
        if self.tenuring() == Tenuring::InPlace { Tenuring::InPlace } else { Tenuring::AT_ONCE }
    }

    pub fn note_young(&mut self, collection: YoungCollection) {
        self.ages.note(&collection);
        self.eden.note(&collection, collection.time.start - self.last_pause.end);
    }

    pub fn note_pause(&mut self, time: Range<Instant>) {
        self.collections += 1;
        if time.start != self.last_pause.end {
            self.end_of_last_stop = self.last_pause.end;
        }
        self.last_pause = time;
    }

    pub fn earliest_optional_pause(&self) -> Instant {
        let spacing = (self.last_pause.end - self.last_pause.start) * PAUSE_SPACING;
        self.last_pause.end + spacing.min(self.options.max_pause)
    }

    fn least_useful_room(&self) -> usize {
        (self.options.max_size / SCARCE_SHARE).min(self.best_room / 4)
    }

    /// Whether the next young collection would come too soon, so that the old generation must give room at any cost.
    pub fn is_room_scarce(&self, space: &Space) -> bool {
        space.room() < self.least_useful_room()
    }

    /// Whether only the reserve is left, or a soft maximum is passed that could be kept, and waiting for the cycle would not take long.
    pub fn prefers_pause_to_reserve(&self, space: &Space) -> bool {
        let soft_max = self.options.soft_max_size;
        let is_needlessly_large = space.occupancy().used() > soft_max && self.live < soft_max / 4 * 3;
        (is_needlessly_large || space.room() < self.reserve() + self.least_useful_room())
            && self.marking_time <= self.options.max_pause / 2
    }

    /// The room that no plan counts on. It lets the program go on while a long cycle is late. As it is mostly untouched, the
    /// heap and the collector's tables together stay within the maximum.
    fn reserve(&self) -> usize {
        (self.options.max_size / RESERVE_SHARE).min(self.best_room / 4)
    }

    pub fn is_stress_turn(&self) -> bool {
        let turns = if self.options.stresses_cycles { STRESS_TURNS.1 } else { STRESS_TURNS.0 };
        self.options.stress_interval.is_some() && self.collections % turns == turns - 1
    }

    pub fn is_marking_due(&self, space: &Space) -> bool {
        let is_in_edens_way = |live| space.eden_limit < self.eden.size() / 2 && space.old_bytes > live + live / 2;
        space.old_bytes >= self.trigger
            || self.eden.outgrown().is_some_and(is_in_edens_way)
            || self.options.stresses_cycles
    }

    /// Garbage in the old generation is only found by a marking, and a program that has gone quiet brings none about.
    pub fn is_periodic_marking_due(&mut self, occupancy: &Occupancy, has_run: impl FnOnce() -> bool) -> bool {
        let has_grown = occupancy.committed > self.committed_at_marking + self.committed_at_marking / 4;
        let (least, factor) = PERIODS[usize::from(!has_grown)];
        let is_time = self.last_marking.elapsed() >= least.max(self.marking_time * factor);
        let is_due = is_time && occupancy.committed >= self.options.initial_size + LEAST_WORTH_TRIMMING;
        (is_due || self.options.stresses_cycles) && {
            self.has_run |= has_run();
            self.has_run
        }
    }

    pub fn note_start_of_marking(&mut self, space: &Space) {
        (self.has_run, self.old_at_marking) = (false, space.old_bytes);
    }

    fn note_liveness(&mut self, live: usize, duration: Duration, space: &Space) {
        (self.live, self.marking_time, self.last_marking) = (live, duration, Instant::now());
        self.committed_at_marking = space.occupancy().committed;
    }

    /// Returns which regions to evacuate: the scarcer room is, the fuller they may be.
    pub fn note_end_of_marking(&mut self, live: usize, duration: Duration, space: &Space) -> Selection {
        let is_turning_over = live < self.old_at_marking / 3 * 2 && duration < self.options.max_pause;
        self.eden.note_turnover(is_turning_over.then_some(live));
        self.note_liveness(live, duration, space);
        let (batch_time, batch_bytes) = (self.batch_time(), self.options.max_size / SCARCE_SHARE / 2);
        if self.options.stresses_cycles {
            return Selection { most_live: REGION_SIZE, least_gain: 0, batch_time, batch_bytes };
        }
        let fullness = (live as f64 / self.options.soft_max_size as f64).min(1.0);
        let most_live = (REGION_SIZE as f64 * (fullness + 0.05).clamp(0.6, 0.97)) as usize;
        let least_gain = (live / 16).min(self.options.soft_max_size.saturating_sub(live) / 16);
        Selection { most_live, least_gain, batch_time, batch_bytes }
    }

    /// Takes as many batches as it must for all to be gone before the room is, and at least a short pause's worth.
    pub fn take_due(&self, candidates: &mut Candidates, space: &Space) -> Vec<Batch> {
        let pauses = space.room().saturating_sub(self.reserve()) / 2 / self.ages.promoted().max(REGION_SIZE);
        let time = (candidates.time() / pauses.max(1) as u32).max(self.batch_time()).min(self.options.max_pause / 2);
        let for_young = if self.tenuring() == Tenuring::InPlace { 0.0 } else { self.ages.survival_rate() };
        let room = space
            .room()
            .saturating_sub(self.reserve() / 4 * 3 + (space.ordinary_eden_bytes() as f64 * for_young) as usize);
        candidates.take(time, room)
    }

    fn batch_time(&self) -> Duration {
        if self.options.stresses_cycles { BATCH_TIME / 4 } else { BATCH_TIME.min(self.options.max_pause / 4) }
    }

    /// Room has run out before the cycle's end.
    pub fn note_late_cycle(&mut self) {
        self.is_cycle_late = true;
    }

    pub fn note_end_of_cycle(&mut self, space: &Space) {
        let factor = if std::mem::take(&mut self.is_cycle_late) { 0.5 } else { 1.1 };
        self.growth_share = (self.growth_share * factor).clamp(GROWTH_SHARES.1, GROWTH_SHARES.2);
        self.best_room = self.best_room.max(space.room());
        self.futile_compactions = 0;
        self.set_trigger(space.old_bytes);
    }

    pub fn note_compaction(&mut self, live: usize, cause: Cause, began: Instant, space: &Space) {
        self.eden.note_turnover(None);
        self.note_liveness(live, began.elapsed(), space);
        let is_scarce = (space.free_bytes() as f64) < self.options.max_size as f64 * THRASHING.1;
        let is_slow = began.elapsed().div_duration_f64(self.end_of_last_stop.elapsed()) > THRASHING.2;
        let futile_compactions =
            if cause == Cause::Allocation && is_scarce && is_slow { self.futile_compactions + 1 } else { 0 };
        self.is_cycle_late |= cause == Cause::Allocation;
        self.note_end_of_cycle(space);
        (self.best_room, self.futile_compactions) = (space.room(), futile_compactions);
        self.ages.forget_survivors();
    }

    fn set_trigger(&mut self, floor: usize) {
        let wanted = self.live.max(LEAST_GROWTH).max((self.options.initial_size / 2).saturating_sub(floor));
        let past_plan = (self.options.max_size.saturating_sub(floor) / 16).min(floor / 4);
        let allowed = self.planned_size().saturating_sub(floor).max(past_plan);
        self.trigger = floor + wanted.min((allowed as f64 * self.growth_share) as usize);
    }

    pub fn is_nearly_full(&self) -> bool {
        self.live > self.options.max_size - self.options.max_size / 16
    }

    /// Whether the program does nothing but wait for compactions. It is then better told that memory is exhausted.
    pub fn is_thrashing(&self) -> bool {
        self.futile_compactions >= THRASHING.0
    }

    /// Gives the program room to deal with the error. Returns whether it was thrashing.
    pub fn end_thrashing(&mut self) -> bool {
        std::mem::take(&mut self.futile_compactions) >= THRASHING.0
    }

    /// What the heap will soon use again, and so is not worth giving back at once.
    pub fn working_size(&self, occupancy: &Occupancy) -> usize {
        2 * occupancy.used() + (2 * self.eden.size()).min(self.options.soft_max_size / 4)
    }
}
