//! Pauses: what each kind does, and which one a shortage of room calls for.

use crate::allocation::{Grant, Request, Shortage};
use crate::compaction::{Blocks, Compaction};
use crate::cycle::Phase;
use crate::evacuation::{Duty, Evacuation, Tenuring};
use crate::marking::{Coverage, Marking};
use crate::policy::{Policy, YoungCollection};
use crate::space::Leave;
use crate::verify::{Moment, verify};
use crate::workers::Workers;
use crate::{Cause, Heap, Host, MIB, Options, Pause, PauseKind};
use std::io;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// Each worker keeps a region or two open, so a heap has at most one worker for this much of its size.
const HEAP_PER_WORKER: usize = 8 * MIB;
/// The first pause that tries to end a marking gives up after this long, or a quarter of what its young part took. Each
/// later one waits twice as long as the last.
const FIRST_REMARK_TIME: Duration = Duration::from_millis(2);
/// Ordinary and large objects are in each other's way, so making room for a large one may take several compactions.
const MOST_COMPACTIONS: usize = 3;

pub(crate) struct Collector {
    pub policy: Policy,
    pub phase: Phase,
    pub evacuation: Evacuation,
    pub workers: Workers,
    /// The most workers in a pause.
    pub crew_size: usize,
    blocks: Blocks,
}

impl Collector {
    pub fn new(options: &Options, heap: Range<usize>) -> io::Result<Self> {
        let crew_size = options.parallel_workers.min(options.max_size / HEAP_PER_WORKER).max(1);
        Ok(Self {
            policy: Policy::new(options),
            phase: Phase::Idle,
            evacuation: Evacuation::new(crew_size),
            workers: Workers::default(),
            crew_size,
            blocks: Blocks::new(heap)?,
        })
    }

    /// Stops the world while `body` runs. The caller is not running.
    pub fn stop<H: Host, R>(
        &mut self,
        heap: &'static Heap<H>,
        cause: Cause,
        body: impl FnOnce(&mut Stop<'_, H>) -> R,
    ) -> R {
        let since = Instant::now();
        heap.host.stop_world(|mutator| heap.retire(mutator));
        let result = body(&mut Stop { heap, collector: self, cause, began: since, since });
        heap.host.resume_world();
        let (wanted, most_committed) = self.policy.wanted_resident(&heap.space.lock());
        heap.request_resident(wanted, most_committed);
        heap.start_control_thread();
        result
    }

    /// Collects as much as it takes to grant the request, before any other thread can have the room.
    pub fn make_room<H: Host>(&mut self, heap: &'static Heap<H>, request: Request) -> Result<Grant, Shortage> {
        self.stop(heap, Cause::Allocation, |stop| stop.make_room(request))
    }

    pub fn collect_fully<H: Host>(&mut self, heap: &'static Heap<H>, cause: Cause) {
        self.stop(heap, cause, |stop| _ = stop.compact(Coverage::Whole, 0));
        while heap.trim(0, self.policy.working_size(&heap.occupancy())) {}
    }

    /// Does the cycle's concurrent work. Returns true once only a pause can take it further.
    pub fn work<H: Host>(
        &mut self,
        heap: &Heap<H>,
        crew_size: usize,
        is_interrupted: impl Fn() -> bool + Sync,
    ) -> bool {
        let crew_size = crew_size.clamp(1, self.crew_size);
        match &mut self.phase {
            Phase::Marking { marking, is_ready, .. } => {
                let is_done = marking.drain(heap, &mut self.workers, crew_size, is_interrupted);
                if is_done {
                    marking.preclean(heap);
                    *is_ready = true;
                }
                return is_done;
            }
            Phase::Rebuilding(pass, candidates) => {
                if !pass.run(heap, candidates, &mut self.workers, crew_size, is_interrupted) {
                    return false;
                }
                self.phase = Phase::Evacuating(std::mem::take(candidates));
                self.end_cycle_if_done(heap);
            }
            Phase::Evacuating(candidates) => candidates.tidy(is_interrupted),
            Phase::Idle => {}
        }
        true
    }

    fn end_cycle_if_done<H>(&mut self, heap: &Heap<H>) {
        if matches!(&self.phase, Phase::Evacuating(candidates) if candidates.batches().is_empty()) {
            self.phase = Phase::Idle;
            self.policy.note_end_of_cycle(&heap.space.lock());
        }
    }
}

/// One stop of the world. It makes one collection, or more if room is short, and each is reported as a pause.
pub(crate) struct Stop<'a, H: Host> {
    heap: &'static Heap<H>,
    collector: &'a mut Collector,
    cause: Cause,
    /// When the threads were asked to stop.
    began: Instant,
    /// The same, or when the last collection ended.
    since: Instant,
}

impl<H: Host> Stop<'_, H> {
    fn make_room(&mut self, request: Request) -> Result<Grant, Shortage> {
        let granted = if self.collector.policy.is_stress_turn() { None } else { self.make_room_in_steps(request) };
        granted.map_or_else(|| self.make_room_by_compacting(request), Ok)
    }

    /// Collects the young generation. If that is not enough, takes the cycle further, as that has done much of its work already.
    fn make_room_in_steps(&mut self, request: Request) -> Option<Grant> {
        let heap = self.heap;
        if let Phase::Marking { is_ready: true, .. } = self.collector.phase {
            self.advance_cycle();
        } else if heap.space.lock().has_young() {
            self.collect_young();
        }
        loop {
            let can_advance = match self.collector.phase {
                Phase::Idle => false,
                // One that has only begun knows less than a compaction would find out in the same time.
                Phase::Marking { began, .. } => began < self.began,
                Phase::Rebuilding(..) | Phase::Evacuating(_) => true,
            };
            let (policy, mut space) = (&mut self.collector.policy, heap.space.lock());
            let should_advance =
                policy.is_room_scarce(&space) || can_advance && policy.prefers_pause_to_reserve(&space);
            if !should_advance && let Some(grant) = request.try_in(&mut space, Leave::PastEden) {
                return Some(grant);
            } else if !can_advance {
                return None;
            }
            drop(space);
            policy.note_late_cycle();
            self.collector.work(heap, self.collector.crew_size, || false);
            self.advance_cycle();
        }
    }

    fn make_room_by_compacting(&mut self, request: Request) -> Result<Grant, Shortage> {
        let heap = self.heap;
        for coverage in [Coverage::Whole, Coverage::WholeWithoutSoft] {
            let mut has_kept_soft = false;
            for _ in 0..MOST_COMPACTIONS {
                has_kept_soft = self.compact(coverage, request.size);
                if self.collector.policy.is_thrashing() {
                    break;
                }
                let mut space = heap.space.lock();
                if let Some(grant) = request.try_in(&mut space, Leave::PastEden) {
                    return Ok(grant);
                } else if !request.may_fit_in(&space) {
                    break;
                }
            }
            if !has_kept_soft {
                break;
            }
        }
        let was_thrashing = self.collector.policy.end_thrashing();
        heap.is_nearly_full.fetch_or(!request.is_large(), Relaxed);
        let space = heap.space.lock();
        let has_obstacles = !space.unfinished.is_empty() || heap.regions.has_pins();
        Err(if has_obstacles && !was_thrashing && request.may_fit_in(&space) {
            Shortage::Pinned
        } else {
            Shortage::Exhausted
        })
    }

    /// Runs one collection between the host's hooks. `collect` returns its kind, and whether it has ended a marking.
    fn report(&mut self, collect: impl FnOnce(&mut Self) -> (PauseKind, bool)) {
        let (heap, before) = (self.heap, self.heap.occupancy());
        verify(heap, self.collector, Moment::BeforeCollection);
        let (kind, has_ended_marking) = collect(self);
        verify(
            heap,
            self.collector,
            if kind == PauseKind::Remark && has_ended_marking { Moment::AfterMarking } else { Moment::AfterCollection },
        );
        let mut space = heap.space.lock();
        space.eden_limit = self.collector.policy.eden_limit(&space);
        let after = space.occupancy();
        drop(space);
        let time = std::mem::replace(&mut self.since, Instant::now())..self.since;
        self.collector.policy.note_pause(time.clone());
        heap.host.end_collection(&Pause { kind, cause: self.cause, time, before, after, has_ended_marking });
        if has_ended_marking {
            heap.is_nearly_full.store(self.collector.policy.is_nearly_full(), Relaxed);
            heap.control.note_end_of_marking();
        }
    }

    /// The young part of a collection. Returns whether it has evacuated candidates too.
    fn evacuate(&mut self, tenuring: Tenuring) -> bool {
        let (heap, Collector { policy, phase, evacuation, workers, .. }) = (self.heap, &mut *self.collector);
        let (began, allocated) = (Instant::now(), heap.space.lock().ordinary_eden_bytes());
        let (mut referrers, eden) = (Vec::new(), heap.occupancy().eden);
        let duty = match phase {
            Phase::Idle => Duty::None,
            Phase::Marking { marking, .. } => Duty::Marking(marking),
            Phase::Rebuilding(..) => Duty::Candidates { due: Vec::new(), referrers: &mut referrers },
            Phase::Evacuating(candidates) => {
                Duty::Candidates { due: policy.take_due(candidates, &heap.space.lock()), referrers: &mut referrers }
            }
        };
        let survival = evacuation.run(heap, workers, tenuring, duty);
        if let Phase::Rebuilding(_, candidates) | Phase::Evacuating(candidates) = phase {
            candidates.add_referrers(heap, referrers);
        }
        let is_mixed = matches!(phase, Phase::Evacuating(_));
        let is_typical = self.cause == Cause::Allocation && !is_mixed && tenuring == policy.tenuring();
        let time = self.since..Instant::now();
        policy.note_young(YoungCollection {
            eden,
            allocated,
            survival,
            tenuring,
            time,
            work: began.elapsed(),
            is_typical,
        });
        self.collector.end_cycle_if_done(heap);
        is_mixed
    }

    fn collect_young(&mut self) {
        self.report(|stop| {
            if stop.evacuate(stop.collector.policy.tenuring()) {
                (PauseKind::Mixed, false)
            } else if stop.collector.phase.is_idle() && stop.collector.policy.is_marking_due(&stop.heap.space.lock()) {
                stop.begin_marking();
                (PauseKind::ConcurrentStart, false)
            } else {
                (PauseKind::Young, false)
            }
        });
    }

    fn note_start_of_marking(&mut self) {
        // What the program has done so far is no reason for another one.
        _ = self.heap.host.has_run();
        self.heap.control.note_start_of_marking();
        self.collector.policy.note_start_of_marking(&self.heap.space.lock());
    }

    fn begin_marking(&mut self) {
        self.note_start_of_marking();
        let marking = Marking::begin(self.heap, Coverage::Old, self.collector.crew_size);
        self.collector.phase = Phase::Marking { marking, began: Instant::now(), attempts: 0, is_ready: false };
    }

    /// Begins a marking that decides on every object that exists now. The cycle must be idle.
    pub fn begin_cycle(&mut self) {
        self.report(|stop| {
            stop.evacuate(stop.collector.policy.promotion_of_all());
            stop.begin_marking();
            (PauseKind::ConcurrentStart, false)
        });
    }

    /// The pause that the cycle needs when its concurrent work is done.
    pub fn advance_cycle(&mut self) {
        match self.collector.phase {
            Phase::Marking { .. } => self.report(|stop| (PauseKind::Remark, stop.remark())),
            Phase::Evacuating(_) => self.collect_young(),
            Phase::Idle | Phase::Rebuilding(..) => {}
        }
    }

    /// Tries to end the marking. All survivors are promoted first, so that no remembered slot can lie in a dead object.
    fn remark(&mut self) -> bool {
        self.evacuate(self.collector.policy.promotion_of_all());
        let (heap, Collector { policy, phase, evacuation, workers, crew_size, .. }) = (self.heap, &mut *self.collector);
        let Phase::Marking { marking, began, attempts, is_ready } = phase else {
            unreachable!("only a marking can be ended")
        };
        marking.reach_roots(heap);
        let deadline = Instant::now() + FIRST_REMARK_TIME.max(self.since.elapsed() / 4) * (1 << *attempts);
        if !marking.drain(heap, workers, *crew_size, || Instant::now() > deadline) {
            (*attempts, *is_ready) = (*attempts + 1, false);
            return false;
        }
        marking.end(heap, workers);
        let duration = began.elapsed();
        heap.host.report_marking(duration);
        evacuation.restart(0..0);
        *phase =
            Phase::after_marking(heap, marking, |live| policy.note_end_of_marking(live, duration, &heap.space.lock()));
        true
    }

    /// Returns whether soft references have kept anything.
    fn compact(&mut self, coverage: Coverage, needed: usize) -> bool {
        let mut has_kept_soft = false;
        self.note_start_of_marking();
        self.report(|stop| {
            let (heap, Collector { policy, phase, evacuation, workers, crew_size, blocks }) =
                (stop.heap, &mut *stop.collector);
            phase.abandon(heap);
            let outcome = Compaction { heap, workers, crew_size: *crew_size, blocks, needed }.run(coverage);
            evacuation.restart(outcome.rest);
            policy.note_compaction(outcome.live_bytes, stop.cause, stop.since, &heap.space.lock());
            has_kept_soft = outcome.has_kept_soft;
            (PauseKind::Full, true)
        });
        has_kept_soft
    }
}
