//! The old regions that are worth evacuating after a marking, and their remembered sets.
//!
//! They are put in *batches*, each a short pause's work, which are evacuated in order. The barrier does not know of them. What
//! points into each batch is found by one concurrent pass over the marked objects, and by the young collections for all that changes
//! or is promoted meanwhile.

use crate::barrier::read_frames;
use crate::marking::Liveness;
use crate::regions::{Kind, REGION_SIZE, Region};
use crate::workers::Workers;
use crate::{Heap, Host, Object, Shape, Slot};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// Rough nanoseconds that evacuating takes for each object, each reference from another region, and each kilobyte.
const COSTS: (u64, u64, u64) = (15, 20, 150);
/// A region into which more references lead is left where it is, as it alone would make a long pause.
const MOST_INCOMING: u32 = 1 << 17;
/// The remembered sets take at most about this share of the heap's maximum.
const REFERRER_SHARE: usize = 32;

/// What points into a batch: a slot, or some slots of a frozen stack.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Referrer(Slot);

impl Referrer {
    pub fn slot(slot: Slot) -> Self {
        Self(slot.held_by(true))
    }

    pub fn frames(frames: Object) -> Self {
        // SAFETY: it lacks the tag of a slot in an old object, so it is never used as a slot.
        Self(unsafe { Slot::compressed(frames.address()) })
    }
}

impl From<Referrer> for Result<Slot, Object> {
    fn from(Referrer(slot): Referrer) -> Self {
        // SAFETY: without the tag it is the address of a frozen stack, which stays until its own batch or the next marking.
        if slot.is_in_old_object() { Ok(slot) } else { Err(unsafe { Object::at_unchecked(slot.address()) }) }
    }
}

#[derive(Default)]
pub(crate) struct Batch {
    pub regions: Vec<Region>,
    pub referrers: Vec<Referrer>,
    /// How many of those there were when they were last sorted.
    sorted: usize,
    /// What the marking has found alive in it.
    live_bytes: usize,
    /// The nanoseconds that it should take.
    cost: u64,
}

/// Which regions to choose.
#[derive(Copy, Clone, Debug)]
pub(crate) struct Selection {
    /// The most live bytes in one.
    pub most_live: usize,
    /// Less garbage than this in all is not worth the pass that finds the referrers.
    pub least_gain: usize,
    /// A batch is closed when it has either.
    pub batch_time: Duration,
    pub batch_bytes: usize,
}

#[derive(Default)]
pub(crate) struct Candidates {
    batches: VecDeque<Batch>,
    /// The number of the first one.
    first: u16,
}

fn cost_of(liveness: Liveness) -> u64 {
    let Liveness { objects, incoming, bytes, .. } = liveness;
    u64::from(objects) * COSTS.0 + u64::from(incoming) * COSTS.1 + u64::from(bytes).div_ceil(1024) * COSTS.2
}

impl Candidates {
    /// Those that give the most room for the least work come first.
    pub fn choose<H>(heap: &Heap<H>, mut regions: Vec<(Region, Liveness)>, selection: Selection) -> Self {
        let gain_of = |liveness: Liveness| REGION_SIZE - liveness.bytes as usize;
        regions.retain(|(_, it)| it.bytes as usize <= selection.most_live && it.incoming <= MOST_INCOMING);
        regions.sort_by_cached_key(|&(_, liveness)| (cost_of(liveness) << 10) / (gain_of(liveness) as u64 + 1));
        let mut allowance = Self::most_referrers(heap) / 2;
        let fits = |(_, it): &&(Region, Liveness)| {
            allowance.checked_sub(it.incoming as usize).map(|left| allowance = left).is_some()
        };
        regions.truncate(regions.iter().take_while(fits).count());
        let mut candidates = Self::default();
        if regions.iter().map(|&(_, liveness)| gain_of(liveness)).sum::<usize>() < selection.least_gain {
            return candidates;
        }
        let is_closed = |batch: &Batch| {
            batch.live_bytes >= selection.batch_bytes || Duration::from_nanos(batch.cost) >= selection.batch_time
        };
        for (region, liveness) in regions {
            if candidates.batches.back().is_none_or(is_closed) && candidates.batches.len() < u16::MAX.into() {
                candidates.batches.push_back(Batch::default());
            }
            let number = candidates.batches.len() - 1;
            let batch = &mut candidates.batches[number];
            batch.regions.push(region);
            batch.live_bytes += liveness.bytes as usize;
            batch.cost += cost_of(liveness);
            heap.regions.make_candidate(region, number as u16);
        }
        candidates
    }

    fn most_referrers<H>(heap: &Heap<H>) -> usize {
        heap.options.max_size / REFERRER_SHARE / size_of::<Referrer>()
    }

    pub fn batches(&self) -> &VecDeque<Batch> {
        &self.batches
    }

    /// About how long all batches take.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.batches.iter().map(|batch| batch.cost).sum())
    }

    /// Takes the next batch, and more while they fit in both limits.
    pub fn take(&mut self, time: Duration, room: usize) -> Vec<Batch> {
        let sums = self.batches.iter().scan((0, 0), |(bytes, cost), batch| {
            (*bytes, *cost) = (*bytes + batch.live_bytes, *cost + batch.cost);
            Some((*bytes, Duration::from_nanos(*cost)))
        });
        let count = sums.take_while(|&(bytes, cost)| bytes <= room && cost <= time).count().max(1);
        self.first += count as u16;
        self.batches.drain(..count).collect()
    }

    /// If the remembered sets grow too large, the last batches are given up. No other batch relies on a later one.
    pub fn add_referrers<H>(&mut self, heap: &Heap<H>, referrers: impl IntoIterator<Item = (u16, Referrer)>) {
        for (number, referrer) in referrers {
            self.batches[usize::from(number - self.first)].referrers.push(referrer);
        }
        let mut total: usize = self.batches.iter().map(|batch| batch.referrers.len()).sum();
        while total > Self::most_referrers(heap) {
            total -= self.give_up_last(heap).map_or(0, |batch| batch.referrers.len());
        }
    }

    /// Removes duplicates, which come from each rescan of an object that keeps changing.
    pub fn tidy(&mut self, is_interrupted: impl Fn() -> bool) {
        let untidy = self.batches.iter_mut().filter(|batch| batch.referrers.len() > 2 * batch.sorted);
        for batch in untidy.take_while(|_| !is_interrupted()) {
            batch.referrers.sort_unstable();
            batch.referrers.dedup();
            batch.sorted = batch.referrers.len();
        }
    }

    pub fn give_up_last<H>(&mut self, heap: &Heap<H>) -> Option<Batch> {
        let batch = self.batches.pop_back()?;
        batch.regions.iter().for_each(|&region| heap.regions.set_kind(region, Kind::Old));
        Some(batch)
    }
}

impl<H: Host> Heap<H> {
    /// Adds `referrer` for a slot of an old object, if the batch that the slot points into must know.
    #[inline(always)]
    pub(crate) fn note_referrer(&self, slot: Slot, referrer: Referrer, referrers: &mut Vec<(u16, Referrer)>) {
        if let Some(target) = slot.load(self.encoding)
            && self.regions.kinds().at(target.address()) == Kind::Candidate
            && let Some(batch) = self.regions.batch_to_tell(slot.address(), target.address())
            && referrers.last() != Some(&(batch, referrer))
        {
            referrers.push((batch, referrer));
        }
    }

    /// Cuts the live part of the heap into shares of about a region.
    pub(crate) fn shares(
        &self,
        regions: impl Iterator<Item = Region>,
        large: impl Iterator<Item = Object>,
    ) -> Vec<Share> {
        let mut shares: Vec<_> = regions.map(Share::Region).collect();
        for object in large {
            if self.host.shape(self.host.class(object)) == Shape::Elements {
                let extent = self.extent(object);
                let starts = extent.clone().step_by(REGION_SIZE);
                shares.extend(starts.map(|start| Share::Elements(object, start..extent.end.min(start + REGION_SIZE))));
            } else {
                shares.push(Share::Object(object));
            }
        }
        shares
    }
}

/// A part of a pass over all marked objects.
pub(crate) enum Share {
    Region(Region),
    Object(Object),
    Elements(Object, Range<usize>),
}

/// The pass that finds the referrers, and clears the marks behind it.
pub(crate) struct Rebuilding {
    shares: Vec<Share>,
    next: AtomicUsize,
}

impl Rebuilding {
    pub fn new(shares: Vec<Share>) -> Self {
        Self { shares, next: AtomicUsize::new(0) }
    }

    /// Works until the pass is done, and then returns true, or until `is_interrupted`.
    pub fn run<H: Host>(
        &mut self,
        heap: &Heap<H>,
        candidates: &mut Candidates,
        workers: &mut Workers,
        crew_size: usize,
        is_interrupted: impl Fn() -> bool + Sync,
    ) -> bool {
        /// Workers hand in their finds when they have this many, so that the limit on the sets holds.
        const MOST_FOUND: usize = 1 << 13;
        while *self.next.get_mut() < self.shares.len() && !is_interrupted() {
            let (mut found, must_scan) = (vec![Vec::new(); crew_size], !candidates.batches.is_empty());
            workers.run(&mut found, |referrers, crew| {
                while referrers.len() < MOST_FOUND && !is_interrupted() {
                    let Some(share) = self.shares.get(self.next.fetch_add(1, Relaxed)) else { break };
                    if must_scan {
                        crew.invite();
                        find_referrers(heap, share, referrers);
                    }
                    match *share {
                        Share::Region(region) => heap.bitmap.clear(region.range()),
                        Share::Object(object) | Share::Elements(object, _) => heap.bitmap.unmark_large(object),
                    }
                }
            });
            candidates.add_referrers(heap, found.into_iter().flatten());
        }
        *self.next.get_mut() >= self.shares.len()
    }
}

fn find_referrers<H: Host>(heap: &Heap<H>, share: &Share, referrers: &mut Vec<(u16, Referrer)>) {
    let mut scan = |object| {
        let class = heap.host.class(object);
        if heap.host.shape(class) == Shape::Frames {
            let mut note = |slot| heap.note_referrer(slot, Referrer::frames(object), referrers);
            read_frames(object, || heap.host.visit_slots(object, class, &mut note));
        } else {
            heap.visit_all_slots(object, class, &mut |slot| heap.note_referrer(slot, Referrer::slot(slot), referrers));
        }
    };
    match *share {
        Share::Region(region) => heap.for_each_marked(region, scan),
        Share::Object(object) => scan(object),
        Share::Elements(array, ref within) => {
            let mut note = |slot| heap.note_referrer(slot, Referrer::slot(slot), referrers);
            heap.host.visit_elements(array, heap.host.class(array), within.clone(), &mut note);
        }
    }
}
