//! A young collection: it empties the young regions, and with them some candidates of the old generation.
//!
//! It never fails. An object for which there is no room, or that native code holds, becomes old where it is, and keeps its region.

mod claim;
mod destination;
mod evacuator;

use crate::barrier::disarm;
use crate::candidates::{Batch, Referrer};
use crate::marking::{Findings, Marking};
use crate::object::{AGE_SHIFT, AGES, BEING_COPIED, FORWARDED, KEPT, STATE, age, as_old, is_old};
use crate::pool::Pool;
use crate::references::Closure;
use crate::regions::{Kind, REGION_SIZE, Region};
use crate::workers::Workers;
use crate::{Heap, Host, Object, RootScope, Shape, Slot};
use destination::Destinations;
use evacuator::{Evacuator, Part, Results, Tasks};
use std::ops::Range;
use std::sync::atomic;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Where the survivors of one collection go.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Tenuring {
    /// Those that have survived this often before become old, and so do all once this many bytes have stayed young.
    ByAge { threshold: usize, survivor_limit: usize },
    /// All become old where they are, which is quicker when few have died.
    InPlace,
}

impl Tenuring {
    pub const AT_ONCE: Self = Self::ByAge { threshold: 0, survivor_limit: 0 };

    fn threshold(self) -> usize {
        match self {
            Self::ByAge { threshold, .. } => threshold,
            Self::InPlace => 0,
        }
    }
}

/// The bytes of ordinary objects that a collection has found alive, by the age that they had.
#[derive(Copy, Clone, Debug, Default)]
pub(crate) struct Survival {
    pub reached: [usize; AGES],
    pub kept_young: [usize; AGES],
}

/// What the old generation is doing, and so needs of a young collection.
pub(crate) enum Duty<'a> {
    None,
    Marking(&'a mut Marking),
    /// To evacuate `due`, and to add to `referrers` what points into the other batches.
    Candidates {
        due: Vec<Batch>,
        referrers: &'a mut Vec<(u16, Referrer)>,
    },
}

/// What lasts from one young collection to the next.
pub(crate) struct Evacuation {
    /// One for each worker.
    destinations: Vec<Destinations>,
    /// The places in old objects that the last collection has left pointing at survivors. Some have changed since.
    remembered: Vec<Slot>,
}

impl Evacuation {
    pub fn new(workers: usize) -> Self {
        Self { destinations: vec![Destinations::default(); workers], remembered: Vec::new() }
    }

    pub fn remembered(&self) -> &[Slot] {
        &self.remembered
    }

    /// For when every object is old, and the regions that promotions have been filling are taken away. They go on in `rest`.
    pub fn restart(&mut self, rest: Range<usize>) {
        *self = Self::new(self.destinations.len());
        self.destinations[0].old = rest;
    }

    pub fn run<H: Host>(
        &mut self,
        heap: &Heap<H>,
        workers: &mut Workers,
        tenuring: Tenuring,
        duty: Duty<'_>,
    ) -> Survival {
        let (marking, due, referrers) = match duty {
            Duty::None => (None, Vec::new(), None),
            Duty::Marking(marking) => (Some(marking), Vec::new(), None),
            Duty::Candidates { due, referrers } => (None, due, Some(referrers)),
        };
        let (young, young_large) = heap.space.lock().take_young();
        for &region in &young {
            if tenuring == Tenuring::InPlace || heap.regions.is_pinned(region) {
                heap.regions.set_kind(region, Kind::PromotedInPlace);
            }
        }
        let evacuated: Vec<_> = due.iter().flat_map(|batch| batch.regions.iter().copied()).collect();
        evacuated.iter().for_each(|&region| heap.regions.set_kind(region, Kind::Evacuating));

        let mut findings = marking.map(|marking| marking.findings.iter_mut());
        let workplace = |destinations| Workplace {
            destinations,
            findings: findings.as_mut().and_then(Iterator::next),
            results: Results::default(),
        };
        let plan = Plan {
            heap,
            roots: heap.host.roots(),
            scope: if evacuated.is_empty() { RootScope::Young } else { RootScope::All },
            tenuring,
            survivor_bytes: AtomicUsize::new(0),
            has_candidates: referrers.is_some(),
        };
        let tasks = first_tasks(&plan, std::mem::take(&mut self.remembered), due);
        let workplaces = self.destinations.iter_mut().map(workplace).collect();
        let mut trace = Trace { plan, workers, workplaces, tasks };
        trace.keep_what_is_reached();

        let mut results = Results::default();
        for workplace in trace.workplaces {
            results.add(workplace.results);
            workplace.destinations.survivor = 0..0;
        }
        results.kept.iter().for_each(|object| _ = object.header().fetch_and(!STATE, Relaxed));
        free_regions(heap, young, evacuated);
        settle_large(heap, young_large, tenuring.threshold(), findings.is_some());
        review_frames(heap, &results.old_frames, &mut results.referrers);
        let mut space = heap.space.lock();
        space.survivor_bytes += results.survival.kept_young.iter().sum::<usize>();
        space.old_slack = self.destinations.iter().map(|destinations| destinations.old.len()).sum();
        self.remembered = results.remembered;
        if let Some(referrers) = referrers {
            referrers.append(&mut results.referrers);
        }
        results.survival
    }
}

/// What all workers know of one collection.
struct Plan<'a, H: Host> {
    heap: &'a Heap<H>,
    roots: Vec<H::Roots>,
    scope: RootScope,
    tenuring: Tenuring,
    /// The survivor regions that have been taken.
    survivor_bytes: AtomicUsize,
    has_candidates: bool,
}

/// What one worker has to itself.
struct Workplace<'a> {
    destinations: &'a mut Destinations,
    /// Present while the old generation is being marked.
    findings: Option<&'a mut Findings>,
    results: Results,
}

/// The roots, and what points from the old generation into the regions that are collected. A holder that is itself in one of those
/// is left out: if it is alive, it is scanned in its new place.
fn first_tasks<H: Host>(plan: &Plan<'_, H>, mut slots: Vec<Slot>, due: Vec<Batch>) -> Tasks {
    let heap = plan.heap;
    let stays = |address| heap.regions.kinds().at(address) != Kind::Evacuating;
    let mut parts = Vec::new();
    for object in heap.logged.lock().drain(..) {
        if stays(object.address()) { parts.push(Part::Logged(object)) } else { heap.unlog(object) }
    }
    if plan.scope == RootScope::All {
        for referrer in due.into_iter().flat_map(|batch| batch.referrers) {
            match referrer.into() {
                Ok(slot) => slots.push(slot),
                Err(frames) => parts.extend(stays(frames.address()).then_some(Part::Frames(frames))),
            }
        }
        slots.retain(|slot| stays(slot.address()));
        // Only marking may decide that an old object is dead, as metadata and code may have to die with it.
        let is_evacuated = |slot: &Slot| slot.load(heap.encoding).is_some_and(|object| !stays(object.address()));
        slots.extend(heap.host.weak_roots(RootScope::All).into_iter().filter(is_evacuated));
    }
    parts.extend((0..plan.roots.len()).map(Part::Roots));
    Tasks { slots, parts }
}

struct Trace<'a, H: Host> {
    plan: Plan<'a, H>,
    workers: &'a mut Workers,
    workplaces: Vec<Workplace<'a>>,
    tasks: Tasks,
}

impl<H: Host> Trace<'_, H> {
    fn keep_what_is_reached(&mut self) {
        let heap = self.plan.heap;
        self.complete();
        let enqueued = heap.process_references(self);
        heap.logged.lock().extend(enqueued.into_iter().filter(|&reference| disarm(reference)));
        for slot in heap.host.weak_roots(RootScope::Young) {
            slot.store(slot.load(heap.encoding).and_then(|object| self.place_of(object)), heap.encoding);
        }
    }

    /// Where an object is now, unless it is collected and has not been reached. No worker may be at work.
    fn place_of(&self, object: Object) -> Option<Object> {
        let kind = self.plan.heap.regions.kinds().at(object.address());
        if !kind.may_be_collected() {
            return Some(object);
        }
        let header = object.header().load(Relaxed);
        match header & STATE {
            // SAFETY: the rest of such a header is the address of the copy.
            FORWARDED => unsafe { Object::at((header & !STATE) as usize) },
            KEPT => Some(object),
            _ => (kind != Kind::Evacuating && is_old(header)).then_some(object),
        }
    }
}

impl<H: Host> Closure for Trace<'_, H> {
    fn take_discovered(&mut self) -> Vec<Object> {
        self.workplaces.iter_mut().flat_map(|workplace| std::mem::take(&mut workplace.results.discovered)).collect()
    }

    fn is_alive(&self, object: Object) -> bool {
        self.place_of(object).is_some()
    }

    fn hold_referent(&mut self, reference: Object) {
        self.tasks.slots.push(self.plan.heap.host.referent(reference).held_by(reference.is_old()));
    }

    fn complete(&mut self) {
        let pool = Pool::new(vec![std::mem::take(&mut self.tasks)]);
        self.workers.run(&mut self.workplaces, |workplace, crew| {
            let mut evacuator = Evacuator::new(&self.plan, workplace);
            pool.drain(&mut evacuator, crew, || false);
            evacuator.leave();
        });
    }
}

fn free_regions<H>(heap: &Heap<H>, young: Vec<Region>, evacuated: Vec<Region>) {
    let mut space = heap.space.lock();
    space.old_bytes -= evacuated.len() * REGION_SIZE;
    let (retained, emptied): (Vec<_>, _) =
        young.into_iter().chain(evacuated).partition(|&it| heap.regions.take_retained(it));
    space.old_bytes += retained.len() * REGION_SIZE;
    retained.into_iter().for_each(|region| heap.regions.set_kind(region, Kind::Old));
    space.free_regions(emptied);
    space.young.iter().for_each(|&region| heap.regions.set_kind(region, Kind::Young));
}

/// Frees the young large objects that were not reached. One without references costs nothing to keep young, and can then be freed
/// without a marking, so it ages like any other.
fn settle_large<H>(heap: &Heap<H>, young_large: Vec<(Object, usize)>, threshold: usize, is_marking: bool) {
    let mut space = heap.space.lock();
    for (object, size) in young_large {
        let header = object.header().load(Relaxed);
        let is_reached = is_old(header) || header & STATE == KEPT;
        if !is_reached && !heap.regions.is_pinned(Region::containing(object.address())) {
            space.free_range(object.address()..object.address() + size);
        } else if age(header) < threshold {
            object.header().store((header & !STATE) + (1 << AGE_SHIFT), Relaxed);
            space.young_large.push((object, size));
            space.survivor_bytes += size;
        } else {
            object.header().store(as_old(header & !STATE, Shape::Leaf, size), Relaxed);
            space.add_old_large(object, size);
            if is_marking && is_reached {
                heap.bitmap.claim(object);
            }
        }
    }
}

/// The places of a frozen stack's references change, so it is remembered as a whole: by the log while it points at young objects.
fn review_frames<H: Host>(heap: &Heap<H>, old_frames: &[Object], referrers: &mut Vec<(u16, Referrer)>) {
    for &frames in old_frames {
        let mut holds_young = false;
        heap.host.visit_slots(frames, heap.host.class(frames), |slot| {
            holds_young |= slot.load(heap.encoding).is_some_and(|target| !target.is_old());
            heap.note_referrer(slot, Referrer::frames(frames), referrers);
        });
        if holds_young && disarm(frames) {
            heap.logged.lock().push(frames);
        }
    }
}
