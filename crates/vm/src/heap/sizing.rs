//! When to collect, and how large the nursery and the heap may grow.

use super::binding::{Binding, MAX_HEAP_SIZE, SMALL_LAYOUT_SIZE, SPACE_EXTENT};
use super::{Collection, Occupancy};
use crate::vm;
use longship_flags::Flags;
use mmtk::MMTK;
use mmtk::plan::Plan;
use mmtk::util::constants::BYTES_IN_PAGE;
use mmtk::util::heap::{GCTriggerPolicy, SpaceStats};
use parking_lot::Mutex;
use std::io;
use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const MIB: usize = 1 << 20;
/// Where memory is too scarce for a heap of this size, `MinRAMPercentage` sizes it.
const SMALL_HEAP: usize = 128 * MIB;
const FIRST_NURSERY: usize = 8 * MIB;
const LARGEST_NURSERY: usize = 512 * MIB;
/// The nursery doubles while collecting it takes more than this share of the time.
const TOLERATED_PAUSE_SHARE: f64 = 0.02;
/// It takes a quarter of the heap at most, unless two in a row take this share and the old space leaves room. One alone may
/// only have waited for a processor.
const PRESSING_PAUSE_SHARE: f64 = 0.1;
/// It halves once this many collections in a row have taken less than an eighth of that share.
const CHEAP_COLLECTIONS: u32 = 4;
/// It also halves after a longer pause than this, and does not double if that might cause one.
const PAUSE_GOAL: Duration = Duration::from_millis(200);
/// The least that old objects may grow by between two full collections.
const LEAST_GROWTH: usize = 48 * MIB;

pub(super) struct Sizing {
    max: usize,
    initial: usize,
    stress_interval: Option<usize>,
    /// A collection starts when the heap's use passes this.
    next_collection: AtomicUsize,
    /// The allocations that wait for the current collection, and must fit after it.
    waiting: AtomicUsize,
    /// What the last collection has left.
    old: AtomicUsize,
    is_nearly_full: AtomicBool,
    history: Mutex<History>,
    pub is_logged: AtomicBool,
}

struct History {
    collections: u64,
    nursery: Nursery,
    /// The bytes that may yet be promoted before a full collection is due. They are counted by object, as the old space's
    /// own figure has the holes between objects in it.
    allowance: usize,
    before: Occupancy,
    was_requested: bool,
    pause_start: Instant,
    pause_end: Instant,
}

/// The size of the nursery. Survivors are promoted at once, so it decides both how often and how many are copied.
struct Nursery {
    size: usize,
    bounds: RangeInclusive<usize>,
    cheap_collections: u32,
    was_pressed: bool,
}

impl Nursery {
    fn new(size: usize, bounds: RangeInclusive<usize>) -> Self {
        Self { size, bounds, cheap_collections: 0, was_pressed: false }
    }

    /// For a young collection that took `pause`, and ended a cycle that took `cycle` with it. Under pressure the size may
    /// pass its upper bound, up to `spare`.
    fn adapt(&mut self, pause: Duration, cycle: Duration, spare: usize) {
        let share = pause.div_duration_f64(cycle);
        let (least, usual) = (*self.bounds.start(), *self.bounds.end());
        let is_pressed = share > PRESSING_PAUSE_SHARE;
        let most = usual.max(if is_pressed && self.was_pressed { spare } else { spare.min(self.size) });
        self.was_pressed = is_pressed;
        self.cheap_collections = if share < TOLERATED_PAUSE_SHARE / 8.0 { self.cheap_collections + 1 } else { 0 };
        if pause > PAUSE_GOAL || self.cheap_collections == CHEAP_COLLECTIONS {
            self.cheap_collections = 0;
            self.size /= 2;
        } else if share > TOLERATED_PAUSE_SHARE && pause < PAUSE_GOAL / 2 {
            self.size *= 2;
        }
        self.size = self.size.clamp(least, most);
    }
}

/// The initial and the maximum size of the heap, in a process that may use `memory` bytes.
fn bounds(flags: &Flags, memory: usize) -> (usize, usize) {
    let share = |percent: f64| (memory as f64 * percent / 100.0) as usize / MIB * MIB;
    let by_memory = match flags.max_ram_percentage {
        _ if share(flags.min_ram_percentage) < SMALL_HEAP => share(flags.min_ram_percentage).max(2 * MIB),
        Some(percent) => share(percent).clamp(SMALL_HEAP, MAX_HEAP_SIZE),
        None => share(25.0).clamp(SMALL_HEAP, SMALL_LAYOUT_SIZE),
    };
    let initial = flags.initial_heap_size.map(|size| size as usize);
    let max = flags.max_heap_size.map_or(by_memory.max(initial.unwrap_or(0)), |size| size as usize);
    (initial.unwrap_or(share(flags.initial_ram_percentage).min(max)), max)
}

impl Sizing {
    pub fn new(flags: &Flags, memory: usize) -> io::Result<Self> {
        let (initial, max) = bounds(flags, memory);
        if max > MAX_HEAP_SIZE {
            let message = format!(
                "A heap of {} MB is over the limit. Specify at most {}g.",
                max.div_ceil(MIB),
                MAX_HEAP_SIZE >> 30
            );
            return Err(io::Error::other(message));
        }
        let stress_interval = Some(flags.stress_gc_interval as usize).filter(|&bytes| bytes > 0);
        let largest = stress_interval.unwrap_or(LARGEST_NURSERY.min(max / 4));
        let nursery = stress_interval.unwrap_or(FIRST_NURSERY.max(initial / 4).min(largest));
        let now = Instant::now();
        Ok(Self {
            max,
            initial,
            stress_interval,
            next_collection: AtomicUsize::new(nursery),
            waiting: AtomicUsize::new(0),
            old: AtomicUsize::new(0),
            is_logged: AtomicBool::new(flags.log_gc),
            is_nearly_full: AtomicBool::new(false),
            history: Mutex::new(History {
                collections: 0,
                nursery: Nursery::new(nursery, nursery..=largest),
                allowance: LEAST_GROWTH.max(initial / 2),
                before: Occupancy::default(),
                was_requested: false,
                pause_start: now,
                pause_end: now,
            }),
        })
    }

    /// Whether the last full collection has left so little room that the next may not make enough.
    pub fn is_nearly_full(&self) -> bool {
        self.is_nearly_full.load(Relaxed)
    }

    pub fn max_bytes(&self) -> usize {
        self.max
    }

    pub fn initial_bytes(&self) -> usize {
        self.initial
    }

    pub fn occupancy(&self, used: usize) -> Occupancy {
        let used = used.min(self.max);
        let old = self.old.load(Relaxed).min(used);
        let committed = self.next_collection.load(Relaxed).max(self.initial).clamp(used, self.max);
        Occupancy { young: used - old, old, committed }
    }

    /// What the nursery can have beside an old space that will grow to `old` bytes, with room left for its copy.
    fn spare_for_nursery(&self, old: usize) -> usize {
        let eighth = if self.stress_interval.is_some() { 0 } else { self.max / 8 };
        (5 * eighth).saturating_sub(old).min(3 * eighth).min(LARGEST_NURSERY)
    }

    /// Sizes the next cycle, and returns whether it should end in a full collection.
    fn plan_next_cycle(&self, history: &mut History, was_full: bool, used: usize, survivors: usize) -> bool {
        let now = Instant::now();
        if was_full {
            self.is_nearly_full.store(used > self.max - self.max / 8, Relaxed);
            history.allowance = survivors.max(LEAST_GROWTH).max((self.initial / 2).saturating_sub(survivors));
        } else {
            history.allowance = history.allowance.saturating_sub(survivors);
            let spare = self.spare_for_nursery(used + history.allowance + survivors);
            history.nursery.adapt(now - history.pause_start, now - history.pause_end, spare);
        }
        history.pause_end = now;
        history.collections += 1;
        self.old.store(used, Relaxed);
        let nursery = history.nursery.size;
        self.next_collection.store(used + nursery + self.waiting.swap(0, Relaxed), Relaxed);
        // The nursery counts twice, for its copy. When less than a quarter of it would fit, only a full collection helps.
        let room = self.max.saturating_sub(used) / 2;
        vm().heap.collector.young.reset(nursery.min(room));
        let is_stress_turn = self.stress_interval.is_some() && history.collections.is_multiple_of(16);
        // A full collection promotes too, so it takes the place of the young one that would overdraw the allowance.
        let is_spent = !was_full && history.allowance < survivors;
        is_spent || room < nursery / 4 || is_stress_turn
    }
}

/// MMTk's handle on [`Sizing`].
pub(super) struct Trigger;

fn sizing() -> &'static Sizing {
    &vm().heap.sizing
}

fn used_bytes(plan: &dyn Plan<VM = Binding>) -> usize {
    plan.get_used_pages() * BYTES_IN_PAGE
}

impl GCTriggerPolicy<Binding> for Trigger {
    fn is_gc_required(
        &self,
        space_full: bool,
        space: Option<SpaceStats<Binding>>,
        plan: &dyn Plan<VM = Binding>,
    ) -> bool {
        plan.collection_required(space_full, space) || used_bytes(plan) > sizing().next_collection.load(Relaxed)
    }

    fn on_pending_allocation(&self, pages: usize) {
        sizing().waiting.fetch_add(pages * BYTES_IN_PAGE, Relaxed);
    }

    fn on_pause_start(&self, mmtk: &'static MMTK<Binding>) {
        let mut history = sizing().history.lock();
        history.pause_start = Instant::now();
        history.before = sizing().occupancy(used_bytes(mmtk.get_plan()));
        history.was_requested = mmtk.is_user_triggered_collection();
    }

    fn on_gc_end(&self, mmtk: &'static MMTK<Binding>) {
        let plan = mmtk.get_plan().generational().expect("the plan is generational");
        let (was_full, used) = (!plan.is_current_gc_nursery(), used_bytes(mmtk.get_plan()));
        let mut history = sizing().history.lock();
        let number = history.collections;
        if sizing().plan_next_cycle(&mut history, was_full, used, vm().heap.collector.finish()) {
            plan.force_full_heap_collection();
        }
        let collection = Collection {
            number,
            ordinal: 0,
            is_full: was_full,
            cause: if history.was_requested { "System.gc()" } else { "Allocation Failure" },
            pause: history.pause_start - vm().started..history.pause_end - vm().started,
            before: history.before,
            after: sizing().occupancy(used),
        };
        crate::log::gc(format_args!("{collection}"));
        vm().heap.journal.add(collection);
    }

    fn is_heap_full(&self, plan: &dyn Plan<VM = Binding>) -> bool {
        plan.get_reserved_pages() > self.get_max_heap_size_in_pages()
    }

    fn get_current_heap_size_in_pages(&self) -> usize {
        self.get_max_heap_size_in_pages()
    }

    fn get_max_heap_size_in_pages(&self) -> usize {
        // While it is built, MMTk gives each space twice this much address range, and that must be the space's share.
        let is_placing_spaces = vm().heap.mmtk.get().is_none() && sizing().max <= SMALL_LAYOUT_SIZE;
        (if is_placing_spaces { SPACE_EXTENT / 2 } else { sizing().max }) / BYTES_IN_PAGE
    }

    fn can_heap_size_grow(&self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nursery_follows_the_cost_and_the_length_of_pauses() {
        let mut nursery = Nursery::new(8, 8..=64);
        for (pause, cycle, size) in [
            (5, 100, 16),
            (1, 100, 16),
            (150, 300, 16),
            (5, 100, 32),
            (5, 100, 64),
            (5, 100, 64),
            (250, 300, 32),
            (1, 1000, 32),
            (1, 1000, 32),
            (1, 1000, 32),
            (1, 1000, 16),
            (250, 300, 8),
            (250, 300, 8),
        ] {
            nursery.adapt(Duration::from_millis(pause), Duration::from_millis(cycle), 0);
            assert_eq!(nursery.size, size, "after {pause} of {cycle} ms");
        }
    }

    #[test]
    fn the_nursery_takes_spare_room_only_under_pressure() {
        let mut nursery = Nursery::new(64, 8..=64);
        for (pause, spare, size) in
            [(5, 96, 64), (20, 80, 64), (20, 80, 80), (5, 96, 80), (20, 96, 80), (20, 96, 96), (5, 70, 70), (20, 0, 64)]
        {
            nursery.adapt(Duration::from_millis(pause), Duration::from_millis(100), spare);
            assert_eq!(nursery.size, size, "after {pause} ms with {spare} to spare");
        }
    }

    #[test]
    fn the_heap_follows_memory_unless_flags_say_otherwise() {
        for (options, memory, initial, max) in [
            ("", 4096, 0, 1024),
            ("", 65536, 0, 3840),
            ("", 400, 0, 128),
            ("", 128, 0, 64),
            ("-Xms2g", 4096, 2048, 2048),
            ("-XX:MaxRAMPercentage=75 -XX:InitialRAMPercentage=50", 8192, 4096, 6144),
            ("-XX:MaxRAMPercentage=75", 65536, 0, 28 << 10),
            ("-XX:MaxRAMPercentage=75 -XX:InitialRAMPercentage=50 -Xmx64m", 8192, 64, 64),
        ] {
            let flags = Flags::parse(options.split_whitespace()).unwrap();
            assert_eq!(bounds(&flags, memory * MIB), (initial * MIB, max * MIB), "{options} in {memory} MB");
        }
    }
}
