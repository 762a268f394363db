//! Checking the heap: a plain walk over all that is reachable, which shares no bookkeeping with the collector.

use crate::barrier::has_cards;
use crate::candidates::Referrer;
use crate::collector::Collector;
use crate::cycle::Phase;
use crate::object::{BEING_READ, STATE};
use crate::regions::Kind;
use crate::{Heap, Host, Object, PAIR_ALIGNMENT, RootScope, Slot};
use longship_abi::header::{HAS_DIRTY_CARDS, NEEDS_BARRIER};
use rustc_hash::FxHashSet;
use std::sync::atomic::Ordering::Relaxed;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    BeforeCollection,
    AfterCollection,
    /// After a collection that has ended a concurrent marking.
    AfterMarking,
}

struct Walk<'a, H> {
    heap: &'a Heap<H>,
    moment: Moment,
    logged: FxHashSet<Object>,
    remembered: FxHashSet<usize>,
    /// Those of all batches, once they are complete.
    referrers: Option<FxHashSet<Referrer>>,
    seen: FxHashSet<Object>,
    pending: Vec<Object>,
}

/// Panics at a fault, if the options ask for checks. The world must be stopped, with no collector at work.
pub(crate) fn verify<H: Host>(heap: &Heap<H>, collector: &Collector, moment: Moment) {
    if !heap.options.verifies {
        return;
    }
    let referrers = match &collector.phase {
        Phase::Evacuating(candidates) => {
            Some(candidates.batches().iter().flat_map(|it| &it.referrers).copied().collect())
        }
        _ => None,
    };
    let mut walk = Walk {
        heap,
        moment,
        logged: heap.logged.lock().iter().copied().collect(),
        remembered: collector.evacuation.remembered().iter().map(|slot| slot.address()).collect(),
        referrers,
        seen: FxHashSet::default(),
        pending: Vec::new(),
    };
    heap.visit_roots(RootScope::All, &mut |slot| walk.visit(None, slot));
    heap.host.weak_roots(RootScope::All).into_iter().for_each(|slot| walk.visit(None, slot));
    while let Some(holder) = walk.pending.pop() {
        heap.visit_all_slots(holder, heap.host.class(holder), &mut |slot| walk.visit(Some(holder), slot));
    }
}

impl<H: Host> Walk<'_, H> {
    fn visit(&mut self, holder: Option<Object>, slot: Slot) {
        let Some(target) = slot.load(self.heap.encoding) else { return };
        let is_new = self.seen.insert(target);
        let fault = is_new.then(|| self.fault_of_place(target)).flatten();
        let fault = fault.or_else(|| self.heap.host.find_fault(target, holder));
        let fault = fault.or_else(|| is_new.then(|| self.fault_of_state(target)).flatten());
        if let Some(fault) = fault.or_else(|| self.fault_of_edge(holder?, slot, target)) {
            let place = holder.map_or("a root".into(), |holder| self.heap.host.describe(holder));
            panic!("VerifyHeap, {:?}: the reference {:#x} in {place} {fault}", self.moment, target.address());
        }
        self.pending.extend(is_new.then_some(target));
    }

    fn fault_of_place(&self, object: Object) -> Option<&'static str> {
        let address = object.address();
        if !address.is_multiple_of(self.heap.encoding.alignment() as usize) {
            Some("is not aligned")
        } else if !self.heap.range().contains(&address) || self.heap.regions.kinds().at(address) == Kind::Free {
            Some("leads to no region in use")
        } else {
            (object.header().load(Relaxed) & (STATE | BEING_READ) != 0).then_some("has been forwarded")
        }
    }

    fn fault_of_state(&self, object: Object) -> Option<&'static str> {
        let (header, kind) = (object.header().load(Relaxed), self.heap.regions.kinds().at(object.address()));
        let should_be_logged = header & NEEDS_BARRIER == 0 || header & HAS_DIRTY_CARDS != 0;
        if kind != Kind::Large && object.is_old() == (kind == Kind::Young) {
            Some("is in a region of the other generation")
        } else if object.is_old() && should_be_logged != self.logged.contains(&object) {
            Some("has a header that disagrees with the barrier's log")
        } else if self.moment == Moment::AfterMarking && !self.heap.bitmap.is_marked(object) {
            Some("has been missed by the marking")
        } else {
            let is_misplaced = !object.address().is_multiple_of(PAIR_ALIGNMENT);
            (is_misplaced && self.heap.host.is_pair_aligned(self.heap.host.class(object)))
                .then_some("is not pair-aligned")
        }
    }

    fn fault_of_edge(&self, holder: Object, slot: Slot, target: Object) -> Option<&'static str> {
        let has_dirty_card = || self.heap.cards_of(holder, slot.address()..slot.address() + 1)[0].load(Relaxed) != 0;
        if !holder.is_old() || self.logged.contains(&holder) && (!has_cards(holder) || has_dirty_card()) {
            return None;
        } else if !target.is_old() {
            return (!self.remembered.contains(&slot.address()))
                .then_some("is young, and neither logged nor remembered");
        }
        let (referrers, mut due) = (self.referrers.as_ref()?, Vec::new());
        self.heap.note_referrer(slot, Referrer::slot(slot), &mut due);
        let is_known = |&(_, referrer): &(u16, Referrer)| {
            referrers.contains(&referrer) || referrers.contains(&Referrer::frames(holder))
        };
        (!due.iter().all(is_known)).then_some("leads into a candidate, and is not among its referrers")
    }
}
