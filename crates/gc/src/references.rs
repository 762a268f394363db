//! Soft, weak, final and phantom references.
//!
//! A trace *discovers* a reference instead of following it. When the trace has ended, soft and weak references to what it has
//! not reached are cleared. Objects that await finalization are then traced, and only after that are phantom references cleared.

use crate::{Heap, Host, Object, Strength};

/// A trace that has run out of strong references.
pub(crate) trait Closure {
    fn take_discovered(&mut self) -> Vec<Object>;

    fn is_alive(&self, object: Object) -> bool;

    /// Has the referent treated as strongly held by the next [`Closure::complete`].
    fn hold_referent(&mut self, reference: Object);

    fn complete(&mut self);
}

/// What a trace does about the referent of a reference that it scans.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Hold {
    Strong,
    /// Follows it, but would not if memory were short.
    Soft,
    /// Discovers the reference.
    Weak,
}

impl<H: Host> Heap<H> {
    pub(crate) fn hold_of(&self, reference: Object) -> Hold {
        match self.host.strength(reference) {
            None => Hold::Strong,
            Some(Strength::Soft) if self.host.is_recently_used(reference) => Hold::Soft,
            Some(_) => Hold::Weak,
        }
    }

    /// Deals with all that is discovered. Returns the references that the host has enqueued, and so stored into.
    pub(crate) fn process_references(&self, closure: &mut impl Closure) -> Vec<Object> {
        let (mut enqueued, mut finals, mut phantoms) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            for reference in closure.take_discovered() {
                match self.host.strength(reference) {
                    Some(Strength::Final) => finals.push(reference),
                    Some(Strength::Phantom) => phantoms.push(reference),
                    Some(strength) => self.settle(closure, reference, strength, &mut enqueued),
                    None => closure.hold_referent(reference),
                }
            }
            let is_last_round = finals.is_empty();
            finals.drain(..).for_each(|reference| self.settle(closure, reference, Strength::Final, &mut enqueued));
            if is_last_round {
                break;
            }
            closure.complete();
        }
        phantoms.into_iter().for_each(|reference| self.settle(closure, reference, Strength::Phantom, &mut enqueued));
        closure.complete();
        enqueued
    }

    fn settle(&self, closure: &mut impl Closure, reference: Object, strength: Strength, enqueued: &mut Vec<Object>) {
        let slot = self.host.referent(reference);
        // The program may have cleared it since it was discovered.
        let Some(referent) = slot.load(self.encoding) else { return };
        let is_alive = closure.is_alive(referent);
        if is_alive || strength == Strength::Final {
            closure.hold_referent(reference);
        } else {
            slot.store(None, self.encoding);
        }
        if !is_alive {
            self.host.enqueue(reference, strength);
            enqueued.push(reference);
        }
    }
}
