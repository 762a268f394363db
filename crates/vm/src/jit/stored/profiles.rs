//! The profiles that stored code was compiled from, for when its method is compiled again.
//!
//! Restored code keeps tier 0 from running, so this run's profiles are thin and have none of the failed speculations that the earlier
//! run has learned from. A method that has had no restored code is compiled from this run's profiles alone.

use super::classes::{Description, Directory};
use crate::code::{Counter, Version};
use crate::jit::view::View;
use crate::jit::view::merging::{Merger, blank};
use crate::startup_cache::Ledger;
use crate::{Class, Sharing, Thread, vm};
use longship_classfile::Position;
use longship_compiler::interface::{ClassId, Profile, TrapReason};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::sync::OnceLock;

/// Counts are scaled down to about so many calls and loop iterations, so that a run can outweigh those before it.
const STORED_EVENTS: u32 = 2500;

/// Which earlier profiles a compilation adds to this run's.
#[derive(Copy, Clone, Default, PartialEq, Eq)]
pub(in crate::jit) enum Recall {
    #[default]
    Nothing,
    /// Those of the methods that have hardly run in tier 0. The hottest code is to fit this run, whatever others did.
    WhereThin,
    All,
}

/// A method's shared profile.
#[derive(Default, Serialize, Deserialize)]
pub(in crate::jit) struct StoredProfile {
    pub invocations: u32,
    events: u32,
    pub context_traps: u32,
    /// What the ids in the records name.
    classes: Vec<Description>,
    /// By position, and only those that have seen something.
    records: Vec<(Position, Profile)>,
    traps: Vec<(Position, TrapReason)>,
}

impl StoredProfile {
    fn record(&self, at: Position) -> Option<&Profile> {
        Some(&self.records[self.records.binary_search_by_key(&at, |record| record.0).ok()?].1)
    }

    pub fn add_to(&self, thread: &Thread, view: &View, at: Position, profile: &mut Profile) {
        let directory = &vm().jit.stored.classes;
        let rename = |ClassId(index)| directory.find(thread, self.classes[index as usize]).map(|it| view.class_id(it));
        self.record(at).inspect(|earlier| Merger { weigh: &|count| count, rename: &rename }.merge(profile, earlier));
    }

    pub fn has_trapped(&self, at: Position, reason: TrapReason) -> bool {
        self.traps.contains(&(at, reason))
    }

    /// This with the method's profile in this run added.
    fn continued(&self, thread: &Thread, directory: &Directory, version: &Version) -> Self {
        let events = self.events.saturating_add(version.profile.events());
        let divisor = (events / STORED_EVENTS).max(1);
        let (met, classes) = (RefCell::new(Vec::new()), RefCell::new(Vec::new()));
        let number = |description| {
            let mut classes = classes.borrow_mut();
            let index = classes.iter().position(|&it| it == description).unwrap_or_else(|| {
                classes.push(description);
                classes.len() - 1
            });
            ClassId(index as u32)
        };
        let meet = |class: &'static Class| {
            met.borrow_mut().push(class);
            ClassId(met.borrow().len() as u32 - 1)
        };
        let of_this_run = |ClassId(index)| directory.describe(thread, met.borrow()[index as usize]).map(number);
        let of_earlier_runs = |ClassId(index)| Some(number(self.classes[index as usize]));
        let weigh = |count: u32| count.div_ceil(divisor);
        let record = |at| {
            let live = version.profile.snapshot(thread, &version.body, at, &meet)?;
            let mut sum = blank(&live);
            Merger { weigh: &weigh, rename: &of_this_run }.merge(&mut sum, &live);
            self.record(at)
                .inspect(|earlier| Merger { weigh: &weigh, rename: &of_earlier_runs }.merge(&mut sum, earlier));
            (sum != blank(&live)).then_some((at, sum))
        };
        let records = version.body.positions().filter_map(record).collect();
        // The others tell of the state that the VM was in.
        let is_lasting = |reason| !matches!(reason, TrapReason::Unresolved | TrapReason::Convention);
        let new_traps =
            version.profile.traps().into_iter().filter(|&(at, it)| is_lasting(it) && !self.has_trapped(at, it));
        Self {
            invocations: weigh(self.invocations.saturating_add(version.profile.count(Counter::Invocations))),
            events: weigh(events),
            context_traps: self.context_traps.max(version.tiering.context_traps()),
            classes: classes.into_inner(),
            records,
            traps: self.traps.iter().copied().chain(new_traps).collect(),
        }
    }
}

#[derive(Default)]
pub(crate) struct StoredProfiles {
    ledger: OnceLock<Ledger>,
    /// For each method, its events and its traps when it was last put in the ledger.
    noted: Mutex<FxHashMap<u64, (u32, usize)>>,
}

impl StoredProfiles {
    fn ledger(&self) -> &Ledger {
        let document = || vm().cache.document("profiles", Sharing::OneProgram, vm().flags.enable_preview);
        self.ledger.get_or_init(|| Ledger::read(document().expect("the cache is on")))
    }

    /// Absent for code that a redefinition has brought.
    fn key(version: &Version) -> Option<u64> {
        let class = version.method.class();
        Some(class.digest().wrapping_add(class.methods().element_offset(version.method)? as u64))
    }

    pub(in crate::jit) fn recall(&self, version: &Version, recall: Recall) -> Option<StoredProfile> {
        let key = Self::key(version).filter(|_| recall != Recall::Nothing)?;
        let stored: StoredProfile = postcard::from_bytes(self.ledger().get(key)?).ok()?;
        (recall == Recall::All || version.profile.events() < stored.events / 2).then_some(stored)
    }

    /// Keeps the profiles of the methods that a compilation has looked at.
    pub(super) fn note(&self, view: &View, directory: &Directory) {
        let ledger = self.ledger();
        let versions: Vec<_> = view.symbols().profiles.iter().map(|profiled| profiled.version).collect();
        for (version, key) in versions.into_iter().filter_map(|version| Some((version, Self::key(version)?))) {
            let now =
                (version.profile.events(), version.profile.traps().len() + version.tiering.context_traps() as usize);
            let is_news =
                |&(events, traps): &(u32, usize)| now.0 / 4 > events && events < STORED_EVENTS || now.1 != traps;
            if !self.noted.lock().get(&key).is_none_or(is_news) {
                continue;
            }
            self.noted.lock().insert(key, now);
            let recall = if view.recall.get() == Recall::All { Recall::All } else { Recall::WhereThin };
            let earlier = self.recall(version, recall).unwrap_or_default();
            let profile = view.running(|thread| earlier.continued(thread, directory, version));
            ledger.put(key, postcard::to_stdvec(&profile).expect("it is plain data").into());
        }
    }

    pub fn save(&self) {
        self.ledger.get().inspect(|ledger| ledger.save());
    }
}
