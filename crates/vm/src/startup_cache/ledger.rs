//! Many small entries that a program's runs add to, in one document.

use super::{Document, StartupCache};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// An entry is dropped once so many runs have written the document without using it.
const OLDEST_AGE: u8 = 16;
/// The document is written again only if it lacks more than one entry for so many that it has.
const TOLERATED_SHARE: usize = 64;
/// A program may make classes without end.
const MOST_ENTRIES: usize = 1 << 16;

#[derive(Copy, Clone, Serialize, Deserialize)]
struct Entry<'a> {
    key: u64,
    age: u8,
    #[serde(serialize_with = "super::as_bytes")]
    value: &'a [u8],
}

pub(crate) struct Ledger {
    document: Mutex<Document>,
    /// With whether this run has used each.
    earlier: FxHashMap<u64, (Entry<'static>, AtomicBool)>,
    new: Mutex<FxHashMap<u64, Box<[u8]>>>,
    unsaved: AtomicUsize,
}

impl Ledger {
    pub fn read(document: Document) -> Self {
        let entries: Vec<Entry<'static>> =
            document.read().and_then(|bytes| postcard::from_bytes(bytes.leak()).ok()).unwrap_or_default();
        StartupCache::say(format_args!("Earlier runs have left {} {}", entries.len(), document.contents));
        let earlier = entries.into_iter().map(|entry| (entry.key, (entry, false.into()))).collect();
        Self { document: document.into(), earlier, new: Mutex::default(), unsaved: 0.into() }
    }

    /// What an earlier run has put there.
    pub fn get(&self, key: u64) -> Option<&[u8]> {
        let (entry, is_used) = self.earlier.get(&key)?;
        is_used.store(true, Relaxed);
        Some(entry.value)
    }

    /// The value is for later runs.
    pub fn put(&self, key: u64, value: Box<[u8]>) {
        let mut new = self.new.lock();
        if new.len() < MOST_ENTRIES {
            new.insert(key, value);
            self.unsaved.fetch_add(1, Relaxed);
        }
    }

    /// The same with an empty value, unless this run has put one.
    pub fn put_if_absent(&self, key: u64) {
        if !self.new.lock().contains_key(&key) {
            self.put(key, Box::default());
        }
    }

    pub fn save(&self) {
        let mut document = self.document.lock();
        if self.unsaved.load(Relaxed) <= self.earlier.len() / TOLERATED_SHARE {
            return;
        }
        self.unsaved.store(0, Relaxed);
        let new = self.new.lock();
        let aged = |(entry, is_used): &(Entry<'static>, AtomicBool)| Entry {
            age: if is_used.load(Relaxed) { 0 } else { entry.age + 1 },
            ..*entry
        };
        let kept = self.earlier.values().map(aged).filter(|it| it.age <= OLDEST_AGE && !new.contains_key(&it.key));
        let mut entries: Vec<_> = new.iter().map(|(&key, value)| Entry { key, age: 0, value }).chain(kept).collect();
        entries.sort_unstable_by_key(|entry| entry.age);
        entries.truncate(MOST_ENTRIES);
        let contents = postcard::to_stdvec(&entries).expect("they are plain data");
        // A running thread may be waiting to put, and the disk may be slow.
        drop(new);
        document.write_bytes(&contents);
    }
}
