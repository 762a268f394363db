//! The class files that earlier runs of the program have checked, by the digests of their contents.

use crate::{Document, Sharing, StartupCache, vm};
use longship_flags::Verification;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// A class is forgotten once so many runs have written the document without meeting it.
const OLDEST_AGE: u8 = 6;
/// The document is written again only if it lacks more than one class for so many that it has.
const TOLERATED_SHARE: usize = 64;
/// A program may make classes without end.
const MOST_NEW_CLASSES: usize = 1 << 16;

/// A class file that has passed the format checks.
#[derive(Copy, Clone, Serialize, Deserialize)]
struct Entry<'a> {
    digest: u64,
    age: u8,
    /// Present if it has also been verified; see `linking::verdict`.
    verdict: Option<&'a [u8]>,
}

struct Earlier {
    document: Mutex<Document>,
    /// With whether this run has met the class.
    entries: FxHashMap<u64, (Entry<'static>, AtomicBool)>,
}

#[derive(Default)]
pub(crate) struct CheckedClasses {
    earlier: OnceLock<Option<Earlier>>,
    /// What this run has had to check, with the verdicts.
    new: Mutex<FxHashMap<u64, Option<Box<[u8]>>>>,
    unsaved: AtomicUsize,
}

impl CheckedClasses {
    fn earlier(&self) -> Option<&Earlier> {
        let read = || {
            let is_wanted = vm().flags.verification != Verification::All;
            let document = is_wanted.then(|| vm().cache.document("checked classes", Sharing::OneProgram, ()))??;
            let entries: Vec<Entry<'static>> =
                document.read().and_then(|bytes| postcard::from_bytes(bytes.leak()).ok()).unwrap_or_default();
            StartupCache::say(format_args!("{} classes have been checked before", entries.len()));
            let entries = entries.into_iter().map(|entry| (entry.digest, (entry, false.into()))).collect();
            Some(Earlier { document: document.into(), entries })
        };
        self.earlier.get_or_init(read).as_ref()
    }

    /// Reads the document if that has not been done.
    pub fn is_on(&self) -> bool {
        self.earlier().is_some()
    }

    fn find(&self, digest: u64) -> Option<&Entry<'static>> {
        let (entry, is_met) = self.earlier()?.entries.get(&digest)?;
        is_met.store(true, Relaxed);
        Some(entry)
    }

    pub(super) fn is_well_formed(&self, digest: u64) -> bool {
        self.find(digest).is_some()
    }

    pub(super) fn verdict(&self, digest: u64) -> Option<&[u8]> {
        self.find(digest)?.verdict
    }

    pub(super) fn add(&self, digest: u64, verdict: Option<Box<[u8]>>) {
        let mut new = self.new.lock();
        if new.len() < MOST_NEW_CLASSES {
            let known = new.entry(digest).or_default();
            *known = verdict.or(known.take());
            self.unsaved.fetch_add(1, Relaxed);
        }
    }

    pub fn save(&self) {
        let Some(Some(Earlier { document, entries })) = self.earlier.get() else { return };
        let mut document = document.lock();
        if self.unsaved.load(Relaxed) <= entries.len() / TOLERATED_SHARE {
            return;
        }
        self.unsaved.store(0, Relaxed);
        let new = self.new.lock().clone();
        let aged = |(entry, is_met): &(Entry<'static>, AtomicBool)| Entry {
            age: if is_met.load(Relaxed) { 0 } else { entry.age + 1 },
            ..*entry
        };
        let kept = entries.values().map(aged).filter(|it| it.age <= OLDEST_AGE && !new.contains_key(&it.digest));
        let added = new.iter().map(|(&digest, verdict)| Entry { digest, age: 0, verdict: verdict.as_deref() });
        document.write(&added.chain(kept).collect::<Vec<_>>());
    }
}
