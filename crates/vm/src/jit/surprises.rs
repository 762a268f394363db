//! Finds the optimized code whose profile no longer says what the program does, although no speculation has failed.
//!
//! A sample that is taken as a method is entered shows the call that led there, and its receiver. If a virtual call keeps showing one
//! class, its profile was filled by other callers or in an earlier phase, and the code is compiled again with that class as a guess.
//! If a call that was taken for rare keeps showing, the methods that lead to it get a new profile in tier 0.

use super::Compiled;
use super::invalidate_with_frames;
use crate::code::CodeKind;
use crate::frames::Activation;
use crate::{Class, Method, Thread, vm};
use longship_classfile::Position;
use longship_compiler::interface::{ClassId, Entry, Profile};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A sample that agrees adds the first figure to a suspicion's weight, and one that does not takes off the second. So a class must
/// have two thirds of a call's samples, and rare calls a third of the code's.
const RECEIVER_STEPS: (u32, u32) = (1, 2);
const RARE_CALL_STEPS: (u32, u32) = (2, 1);
/// The weights at which something is done. They double each time that it has been done for a method, so that a program which keeps
/// changing spends little on it.
const TELLING_RECEIVER: u32 = 8;
const TELLING_RARE_CALLS: u32 = 48;
const MAX_DOUBLINGS: u32 = 8;
const MAX_SUSPICIONS: usize = 4096;
/// The most classes that a method keeps for one call, and for all.
const MAX_SIGHTINGS: (usize, usize) = (2, 32);

/// A class that samples have found at a call.
#[derive(Copy, Clone)]
pub(super) struct Sighting {
    method: &'static Method,
    position: Position,
    class: &'static Class,
}

/// What samples have shown of one method's optimized code, with all that is inlined into it. It keeps no class alive.
#[derive(Default)]
pub(super) struct Lessons {
    /// The latest last.
    sightings: Vec<Sighting>,
    count: u32,
}

impl Lessons {
    pub fn forget_dead_classes(&mut self) {
        self.sightings.retain(|it| !it.class.is_dead() && !it.method.class().is_dead());
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    fn scaled(&self, weight: u32) -> u32 {
        weight << (self.count / 2).min(MAX_DOUBLINGS)
    }

    fn classes_at(&self, method: &Method, position: Position) -> impl Iterator<Item = &'static Class> {
        self.sightings.iter().filter(move |it| it.method == method && it.position == position).map(|it| it.class)
    }

    /// Tells whether it is news.
    fn add(&mut self, sighting: Sighting) -> bool {
        let Sighting { method, position, class } = sighting;
        if self.classes_at(method, position).any(|known| known == class) {
            return false;
        }
        if self.classes_at(method, position).count() == MAX_SIGHTINGS.0 {
            let oldest = self.sightings.iter().position(|it| it.method == method && it.position == position);
            self.sightings.remove(oldest.expect("it has been counted"));
        } else if self.sightings.len() == MAX_SIGHTINGS.1 {
            self.sightings.remove(0);
        }
        self.sightings.push(sighting);
        self.count += 1;
        true
    }

    /// Makes the classes that were seen at a call its likeliest, and the call a frequent one.
    pub fn amend(
        &self,
        profile: &mut Profile,
        (method, position): (&Method, Position),
        entries: u32,
        name: impl Fn(&'static Class) -> ClassId,
    ) {
        let Profile::Call { count, receivers: Some(receivers), .. } = profile else { return };
        let total = receivers.classes.iter().fold(receivers.others, |total, row| total.saturating_add(row.1));
        for class in self.classes_at(method, position).map(name) {
            receivers.classes.retain(|row| row.0 != class);
            receivers.classes.insert(0, (class, total.max(1).saturating_mul(4)));
            receivers.others = receivers.others.max(1);
            *count = (*count).max(entries / 2);
        }
    }
}

#[derive(Default)]
struct Suspicion {
    /// The hub of the receiver's class.
    hub: u32,
    weight: u32,
}

/// By the id of the compilation and, for a receiver, the offset of the call.
#[derive(Default)]
pub(super) struct Surprises(Mutex<FxHashMap<(u32, Option<u32>), Suspicion>>);

impl Surprises {
    /// Tells whether the sample has added to a suspicion.
    pub fn look_at(&self, thread: &mut Thread, is_at_entry: bool) -> bool {
        let Some(Activation::Generated(frame)) = thread.frames().nth(usize::from(is_at_entry)) else { return false };
        let CodeKind::Optimized(code) = &frame.code.kind else { return false };
        if code.is_invalidated() {
            return false;
        }
        let (expectation, tiering) = (code.site(frame.offset()).expectation(), &code.task.version.tiering);
        let is_telling = |weight, telling| {
            f64::from(weight)
                >= f64::from(tiering.with_lessons(|it| it.scaled(telling))) * vm().flags.compile_threshold_scaling
        };
        let mut is_suspect = expectation.is_rare_call;
        if let Some(class) = expectation.is_dispatched.then(|| thread.entered_receiver()).flatten().map(|it| it.class())
        {
            let weight = self.weigh((code.task.id, Some(frame.offset())), Some(class.hub().offset()), RECEIVER_STEPS);
            if is_telling(weight, TELLING_RECEIVER) {
                let (method, position) = code.site(frame.offset()).places().next().expect("a site has a frame");
                let is_news = code.may_be_replaced()
                    && tiering.with_lessons(|it| it.add(Sighting { method, position, class: class.hub().class() }));
                if is_news {
                    code.replace(thread);
                    return true;
                }
            } else {
                is_suspect |= weight > 1;
            }
        }
        let weight = self.weigh((code.task.id, None), expectation.is_rare_call.then_some(0), RARE_CALL_STEPS);
        if expectation.is_rare_call && is_telling(weight, TELLING_RARE_CALLS) {
            tiering.with_lessons(|lessons| lessons.count += 2);
            profile_anew(thread, Arc::clone(code), frame.offset());
        }
        is_suspect
    }

    /// Enters a sample that speaks for `hub`, or against any, and returns the weight of that.
    fn weigh(&self, key: (u32, Option<u32>), hub: Option<u32>, (up, down): (u32, u32)) -> u32 {
        let mut suspicions = self.0.lock();
        if suspicions.len() == MAX_SUSPICIONS {
            suspicions.clear();
        }
        let suspicion = suspicions.entry(key).or_default();
        match hub.filter(|&hub| hub == suspicion.hub || suspicion.weight == 0) {
            Some(hub) => *suspicion = Suspicion { hub, weight: suspicion.weight.saturating_add(up) },
            None => suspicion.weight = suspicion.weight.saturating_sub(down),
        }
        if hub == Some(suspicion.hub) { suspicion.weight } else { 0 }
    }
}

/// Sends the methods that the call is inlined through back to tier 0, with little left of what they have counted.
fn profile_anew(thread: &mut Thread, code: Arc<Compiled>, call: u32) {
    for frame in code.site(call).unpack().frames {
        let profiled = code.sites.symbols.profile(frame.context);
        profiled.profile.age(&profiled.version.body);
        profiled.version.tiering.installed(Entry::Method).inspect(|own| own.invalidate("its profile is out of date"));
    }
    invalidate_with_frames(thread, &[code]);
}
