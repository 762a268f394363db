//! The journals of the start-up cache, as the VM's parts open them. `docs/cache.md` says what each has.

mod ledger;

pub(crate) use ledger::Ledger;

use crate::log;
use longship_cache::{Journal, Place};
use longship_flags::Subject;
use serde::{Serialize, Serializer};
use std::fmt::{Arguments, Debug};

/// Has no place if the cache is off.
pub struct StartupCache(pub(crate) Option<Place>);

/// Which runs share a journal.
#[derive(Copy, Clone, PartialEq, Eq)]
pub enum Sharing {
    AllPrograms,
    OneProgram,
}

impl StartupCache {
    pub fn is_on(&self) -> bool {
        self.0.is_some()
    }

    /// Writes a line of `-Xlog:cache`.
    pub fn say(text: Arguments<'_>) {
        log::write(Subject::Cache, text);
    }

    /// The journal for `contents`. Runs that differ in their `setting` have different ones. See [`Journal::new`] for `versions`.
    pub(crate) fn journal(
        &self,
        contents: &str,
        sharing: Sharing,
        setting: impl Debug,
        versions: usize,
    ) -> Option<Journal> {
        let Place { folder, build, program } = self.0.as_ref()?;
        let identity = (build, (sharing == Sharing::OneProgram).then_some(program), contents, setting);
        let mut journal =
            Journal::new(folder.clone(), longship_cache::digest(format!("{identity:?}").as_bytes()), versions);
        match journal.load() {
            Ok(_) => Self::say(format_args!("{} has {contents}", journal.path().display())),
            Err(error) => Self::say(format_args!("{}, for {contents}, is not read: {error}", journal.path().display())),
        }
        Some(journal)
    }

    /// The same for what is read and written as a whole.
    pub fn document(&self, contents: &'static str, sharing: Sharing, setting: impl Debug) -> Option<Document> {
        Some(Document { journal: self.journal(contents, sharing, setting, 1)?, contents })
    }
}

/// Serde by itself would write them one by one.
pub(crate) fn as_bytes<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

/// A journal of which only the newest record counts.
pub struct Document {
    journal: Journal,
    contents: &'static str,
}

impl Document {
    const KEY: u64 = 0;

    pub fn read(&self) -> Option<Vec<u8>> {
        let read = self.journal.read(Self::KEY, self.journal.records(Self::KEY).next()?);
        read.inspect_err(|error| self.complain("read", error)).ok()
    }

    pub fn is_writable(&self) -> bool {
        self.journal.check_writable().inspect_err(|error| self.complain("written", error)).is_ok()
    }

    /// The value is for later runs.
    pub fn write(&mut self, value: &impl Serialize) {
        self.write_bytes(&postcard::to_stdvec(value).expect("it is plain data"));
    }

    fn write_bytes(&mut self, contents: &[u8]) {
        match self.journal.append(Self::KEY, contents) {
            Ok(()) => StartupCache::say(format_args!("{} now has {}", self.journal.path().display(), self.contents)),
            Err(error) => self.complain("written", &error),
        }
    }

    fn complain(&self, deed: &str, error: &std::io::Error) {
        let path = self.journal.path().display();
        StartupCache::say(format_args!("{path}, for {}, is not {deed}: {error}", self.contents));
    }
}
