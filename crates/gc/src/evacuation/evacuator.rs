//! One worker of a young collection. It follows references depth first.
//!
//! Objects that were made together mostly point at each other. Going depth first reads them in nearly the order of their addresses,
//! and leaves their copies side by side. A reference that leads elsewhere waits in a short queue while its object is fetched.

use super::claim::{Claim, claim, forward};
use super::destination::{Destinations, bump, copy_bytes};
use super::{Plan, Survival, Tenuring, Workplace};
use crate::barrier::{arm, has_cards};
use crate::candidates::Referrer;
use crate::object::{AGE, AGE_SHIFT, AGES, KEPT, STATE, age, as_old, is_old};
use crate::pool::{self, SLICE, Tracer, first_slice, split_stack};
use crate::prefetch::{AHEAD, Fetching, Walk, prefetch};
use crate::references::Hold;
use crate::regions::{Kind, Kinds, REGION_SIZE, Region};
use crate::workers::Backoff;
use crate::{Heap, Host, Object, Shape, Slot};
use longship_abi::Encoding;
use std::ops::Range;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// Slots that have yet to be listed. They do not move.
pub(super) enum Part {
    /// Those of the plan's roots with this index.
    Roots(usize),
    /// Those of an object from the barrier's log.
    Logged(Object),
    /// Those of an old frozen stack.
    Frames(Object),
    /// The elements of an array that lie at these addresses.
    Elements { array: Object, within: Range<usize> },
}

/// What one worker has left to do. A slot may be there twice, or with two workers.
#[derive(Default)]
pub(super) struct Tasks {
    pub slots: Vec<Slot>,
    pub parts: Vec<Part>,
}

impl pool::Work for Tasks {
    fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.parts.is_empty()
    }

    fn split(&mut self) -> Self {
        Self { slots: split_stack(&mut self.slots), parts: split_stack(&mut self.parts) }
    }
}

#[derive(Default)]
pub(super) struct Results {
    pub survival: Survival,
    pub remembered: Vec<Slot>,
    pub referrers: Vec<(u16, Referrer)>,
    /// The references to young objects that were not followed, in their new places.
    pub discovered: Vec<Object>,
    /// The objects of candidates that have not moved, and have [`KEPT`] in their headers.
    pub kept: Vec<Object>,
    /// The old frozen stacks that may point at survivors or into candidates.
    pub old_frames: Vec<Object>,
}

impl Results {
    pub fn add(&mut self, other: Self) {
        fn join<T>(all: &mut Vec<T>, mut more: Vec<T>) {
            if all.is_empty() { *all = more } else { all.append(&mut more) }
        }
        for age in 0..AGES {
            self.survival.reached[age] += other.survival.reached[age];
            self.survival.kept_young[age] += other.survival.kept_young[age];
        }
        join(&mut self.remembered, other.remembered);
        join(&mut self.referrers, other.referrers);
        join(&mut self.kept, other.kept);
        join(&mut self.old_frames, other.old_frames);
    }
}

/// It holds its own copy of what it uses for each object, and gives that back when it leaves.
pub(super) struct Evacuator<'a, 'w, H: Host> {
    heap: &'a Heap<H>,
    plan: &'a Plan<'w, H>,
    kinds: Kinds<'a>,
    encoding: Encoding,
    threshold: usize,
    is_marking: bool,
    /// Whether anything must be done about a reference to an old object.
    watches_old: bool,
    is_out_of_room: bool,
    tasks: Tasks,
    destinations: Destinations,
    results: Results,
    workplace: &'a mut Workplace<'w>,
}

impl<H: Host> Tracer for Evacuator<'_, '_, H> {
    type Work = Tasks;

    fn work(&mut self) -> &mut Tasks {
        &mut self.tasks
    }

    #[inline(never)]
    fn run(&mut self, steps: usize) {
        let (mut fetching, mut walk, mut steps_left) = (Fetching::new(), Walk::default(), steps);
        let encoding = self.encoding;
        let address_in = move |slot: &Slot| slot.load(encoding).map_or(0, Object::address);
        while steps_left > 0 {
            let slot = match self.tasks.slots.pop() {
                Some(slot) if walk.is_near(address_in(&slot)) => slot,
                Some(slot) => {
                    prefetch(address_in(&slot));
                    if let Some(later) = self.tasks.slots.iter().nth_back(AHEAD) {
                        prefetch(later.address());
                    }
                    let Some(oldest) = fetching.push(slot) else { continue };
                    oldest
                }
                None if self.list_next_part() => {
                    steps_left = steps_left.saturating_sub(pool::STEPS_PER_PART);
                    continue;
                }
                None => {
                    let Some(oldest) = fetching.pop() else { return };
                    oldest
                }
            };
            steps_left -= 1;
            // Reading it again shows whether another entry for the same slot has come first.
            let Some(target) = slot.load(encoding) else { continue };
            walk.arrive(target.address());
            let height = self.tasks.slots.len();
            self.follow(slot, target);
            pool::put_nearer_end_on_top(&mut self.tasks.slots[height..], target.address(), address_in);
        }
        self.tasks.slots.extend(std::iter::from_fn(|| fetching.pop()));
    }
}

impl<'a, 'w, H: Host> Evacuator<'a, 'w, H> {
    pub fn new(plan: &'a Plan<'w, H>, workplace: &'a mut Workplace<'w>) -> Self {
        let is_marking = workplace.findings.as_mut().map(|findings| findings.prepare(plan.heap)).is_some();
        Self {
            heap: plan.heap,
            plan,
            kinds: plan.heap.regions.kinds(),
            encoding: plan.heap.encoding,
            threshold: plan.tenuring.threshold(),
            is_marking,
            watches_old: is_marking || plan.has_candidates,
            is_out_of_room: false,
            tasks: Tasks::default(),
            destinations: workplace.destinations.clone(),
            results: std::mem::take(&mut workplace.results),
            workplace,
        }
    }

    pub fn leave(self) {
        *self.workplace.destinations = self.destinations;
        self.workplace.results = self.results;
    }

    /// Puts a slot on the stack if it may lead to an object that is collected.
    #[inline(always)]
    fn list(&mut self, slot: Slot) {
        let Some(target) = slot.load(self.encoding) else { return };
        let kind = self.kinds.at(target.address());
        if kind.may_be_collected() {
            self.tasks.slots.push(slot);
        } else if self.watches_old {
            self.note_old_target(slot, target, kind);
        }
    }

    #[inline(never)]
    fn note_old_target(&mut self, slot: Slot, target: Object, kind: Kind) {
        if let Some(findings) = &mut self.workplace.findings {
            if kind != Kind::Survivor && !self.heap.bitmap.is_marked(target) && findings.grey.last() != Some(&target) {
                findings.grey.push(target);
            }
        } else if kind == Kind::Candidate && slot.is_in_old_object() {
            self.heap.note_referrer(slot, Referrer::slot(slot), &mut self.results.referrers);
        }
    }

    #[inline(always)]
    fn follow(&mut self, slot: Slot, target: Object) {
        match self.kinds.at(target.address()) {
            Kind::Young => self.evacuate::<false>(slot, target),
            Kind::PromotedInPlace => self.promote_in_place(target),
            kind => self.follow_rare(slot, target, kind),
        }
    }

    #[inline(never)]
    fn follow_rare(&mut self, slot: Slot, target: Object, kind: Kind) {
        match kind {
            Kind::Evacuating => self.evacuate::<true>(slot, target),
            Kind::Large if !target.is_old() => self.keep_large(slot, target),
            _ if self.watches_old => self.note_old_target(slot, target, kind),
            _ => {}
        }
    }

    /// Copies an object, unless that has been done, and updates the slot.
    #[inline(always)]
    fn evacuate<const IS_CANDIDATE: bool>(&mut self, slot: Slot, object: Object) {
        let mut backoff = Backoff::default();
        let stays = |header| if IS_CANDIDATE { header & STATE == KEPT } else { is_old(header) };
        let header = match claim(object.header(), stays, || backoff.wait()) {
            Claim::Won(header) => header,
            Claim::Forwarded(copy) => return self.update(slot, copy),
            Claim::Stays => return,
        };
        let host = &self.heap.host;
        let class = host.class(object);
        let (size, is_pair_aligned) = (self.encoding.align(host.size(object, class)), host.is_pair_aligned(class));
        let mut stays_young = !IS_CANDIDATE && age(header) < self.threshold;
        let rest = if stays_young { &mut self.destinations.survivor } else { &mut self.destinations.old };
        let is_pinned = IS_CANDIDATE && self.heap.regions.is_pinned(Region::containing(object.address()));
        let place = match if is_pinned { None } else { bump(rest, size, is_pair_aligned) } {
            Some(place) => place,
            None => {
                let refilled = if is_pinned { None } else { self.refill(stays_young, size, is_pair_aligned) };
                let Some(place) = refilled else { return self.leave_in_place(object, header) };
                stays_young = self.kinds.at(place) == Kind::Survivor;
                place
            }
        };
        // SAFETY: the place is fresh and as large as the object, which this worker has claimed.
        let copy = unsafe {
            copy_bytes(object.address() as *const u8, place as *mut u8, size);
            Object::at_unchecked(place)
        };
        let new_header = if stays_young { header + (1 << AGE_SHIFT) } else { as_old(header, host.shape(class), size) };
        copy.header().store(new_header, Relaxed);
        forward(object.header(), place);
        slot.store_address(place, self.encoding);
        self.results.survival.reached[age(header)] += size;
        if stays_young {
            self.results.survival.kept_young[age(header)] += size;
            if slot.is_in_old_object() {
                self.results.remembered.push(slot);
            }
        } else if let Some(findings) = &mut self.workplace.findings {
            self.heap.bitmap.claim_alone(copy);
            findings.count(self.kinds, copy, size, is_pair_aligned);
        }
        self.scan(copy, class, size, !stays_young);
    }

    #[inline(always)]
    fn update(&mut self, slot: Slot, place: usize) {
        slot.store_address(place, self.encoding);
        if slot.is_in_old_object() && self.kinds.at(place) == Kind::Survivor {
            self.results.remembered.push(slot);
        }
    }

    /// A place for an object that does not fit in its destination: among the survivors only if it is `to_survive`.
    #[cold]
    fn refill(&mut self, to_survive: bool, size: usize, is_pair_aligned: bool) -> Option<usize> {
        if let (true, Tenuring::ByAge { survivor_limit, .. }) = (to_survive, self.plan.tenuring) {
            if self.plan.survivor_bytes.fetch_add(REGION_SIZE, Relaxed) < survivor_limit
                && let Some(region) = self.take_region(Kind::Survivor)
            {
                self.destinations.survivor = region;
                return bump(&mut self.destinations.survivor, size, is_pair_aligned);
            }
            self.threshold = 0;
        }
        bump(&mut self.destinations.old, size, is_pair_aligned).or_else(|| {
            self.destinations.old = self.take_region(Kind::Old)?;
            bump(&mut self.destinations.old, size, is_pair_aligned)
        })
    }

    fn take_region(&mut self, kind: Kind) -> Option<Range<usize>> {
        let region = if self.is_out_of_room { None } else { self.heap.space.lock().take_region(kind) };
        self.is_out_of_room = region.is_none();
        region
    }

    /// For an object that this worker has claimed and cannot copy.
    #[cold]
    fn leave_in_place(&mut self, object: Object, header: u64) {
        let class = self.heap.host.class(object);
        let size = self.heap.size(object, class);
        if is_old(header) {
            self.results.kept.push(object);
            object.header().store(header | KEPT, Release);
        } else {
            object.header().store(as_old(header, self.heap.host.shape(class), size), Release);
        }
        self.scan_in_place(object, class, size, age(header));
    }

    #[inline(always)]
    fn promote_in_place(&mut self, object: Object) {
        let header = object.header().load(Relaxed);
        if is_old(header) {
            return;
        }
        let class = self.heap.host.class(object);
        let size = self.encoding.align(self.heap.host.size(object, class));
        let old_header = as_old(header, self.heap.host.shape(class), size);
        if object.header().compare_exchange(header, old_header, Relaxed, Relaxed).is_ok() {
            self.scan_in_place(object, class, size, age(header));
        }
    }

    #[inline(always)]
    fn scan_in_place(&mut self, object: Object, class: H::Class, size: usize, age: usize) {
        if self.kinds.at(object.address()) != Kind::Large {
            self.heap.regions.retain(Region::containing(object.address()));
            self.results.survival.reached[age] += size;
        }
        if let Some(findings) = &mut self.workplace.findings {
            self.heap.bitmap.claim(object);
            findings.count(self.kinds, object, size, self.heap.host.is_pair_aligned(class));
        }
        self.scan(object, class, size, true);
    }

    /// Only a large object without references may stay young, and only while no old object holds it, so no slot is remembered.
    fn keep_large(&mut self, slot: Slot, object: Object) {
        let class = self.heap.host.class(object);
        if self.heap.host.shape(class) != Shape::Leaf {
            return self.promote_in_place(object);
        }
        object.header().fetch_or(if slot.is_in_old_object() { AGE } else { KEPT }, Relaxed);
        self.scan_metadata(object, class);
    }

    #[inline(always)]
    fn scan(&mut self, object: Object, class: H::Class, size: usize, is_old: bool) {
        let host = &self.heap.host;
        match host.shape(class) {
            Shape::Fields => host.visit_slots(
                object,
                class,
                #[inline(always)]
                |slot| self.list(slot.held_by(is_old)),
            ),
            Shape::Leaf => {}
            _ => self.scan_any(object, class, size, is_old),
        }
        if self.is_marking {
            self.scan_metadata(object, class);
        }
    }

    #[inline(never)]
    fn scan_metadata(&mut self, object: Object, class: H::Class) {
        if self.is_marking {
            self.heap.host.visit_metadata(object, class, &mut |slot| self.list(slot));
        }
    }

    #[inline(never)]
    fn scan_any(&mut self, object: Object, class: H::Class, size: usize, is_old: bool) {
        let host = &self.heap.host;
        match host.shape(class) {
            Shape::Elements if size > SLICE => {
                self.tasks
                    .parts
                    .push(Part::Elements { array: object, within: object.address()..object.address() + size });
            }
            Shape::Frames => self.scan_frames(object, class, is_old),
            shape => {
                host.visit_slots(object, class, |slot| self.list(slot.held_by(is_old)));
                if shape == Shape::Reference {
                    self.scan_referent(object, is_old, true);
                }
            }
        }
    }

    fn scan_frames(&mut self, frames: Object, class: H::Class, is_old: bool) {
        let height = self.tasks.slots.len();
        self.heap.host.visit_slots(frames, class, |slot| self.list(slot));
        let may_hold_young = self.tasks.slots.len() > height && self.plan.tenuring.threshold() > 0;
        // Another entry for the same stack may have updated its slots already, but only one from a candidate's referrers.
        if is_old && (may_hold_young || self.plan.has_candidates) {
            self.results.old_frames.push(frames);
        }
    }

    /// A reference that `is_reached` is known to be alive. One that is only logged may be dead, and must not be enqueued.
    fn scan_referent(&mut self, reference: Object, is_old: bool, is_reached: bool) {
        let slot = self.heap.host.referent(reference).held_by(is_old);
        let Some(referent) = slot.load(self.encoding) else { return };
        let kind = self.kinds.at(referent.address());
        let is_young = match kind {
            Kind::Large => !referent.is_old(),
            _ => matches!(kind, Kind::Young | Kind::PromotedInPlace | Kind::Survivor),
        };
        match &mut self.workplace.findings {
            _ if self.heap.hold_of(reference) != Hold::Weak => self.list(slot),
            _ if is_young && is_reached => self.results.discovered.push(reference),
            Some(findings) if is_old && !is_young => {
                findings.discovered.extend((!self.heap.bitmap.is_marked(referent)).then_some(reference));
            }
            _ => self.list(slot),
        }
    }

    /// Returns false if there is none.
    #[inline(never)]
    fn list_next_part(&mut self) -> bool {
        let Some(part) = self.tasks.parts.pop() else { return false };
        match self.tasks.parts.iter().nth_back(AHEAD / 2) {
            Some(Part::Logged(object)) => prefetch(object.address()),
            Some(Part::Elements { within, .. }) => (0..3).for_each(|line| prefetch(within.start + line * 64)),
            _ => {}
        }
        let (plan, host) = (self.plan, &self.heap.host);
        match part {
            Part::Roots(index) => host.visit_roots(&plan.roots[index], plan.scope, &mut |slot| self.list(slot)),
            Part::Logged(object) => self.scan_logged(object),
            Part::Frames(frames) => self.scan_frames(frames, host.class(frames), true),
            Part::Elements { array, within } => {
                let within = first_slice(within, |within| self.tasks.parts.push(Part::Elements { array, within }));
                let is_old = array.is_old();
                host.visit_elements(array, host.class(array), within, &mut |slot| self.list(slot.held_by(is_old)));
            }
        }
        true
    }

    fn scan_logged(&mut self, object: Object) {
        let host = &self.heap.host;
        let class = host.class(object);
        arm(object);
        match host.shape(class) {
            _ if has_cards(object) => {
                self.heap
                    .take_dirty_cards(object, |within| self.tasks.parts.push(Part::Elements { array: object, within }));
            }
            Shape::Frames => {
                self.scan_frames(object, class, true);
                self.scan_metadata(object, class);
            }
            shape => {
                host.visit_slots(object, class, |slot| self.list(slot.held_by(true)));
                if shape == Shape::Reference {
                    self.scan_referent(object, true, false);
                }
            }
        }
    }
}
