//! Records in a file that grows at its end.
//!
//! A record is added by one write, so runs can share a journal with no lock, an exit has nothing to wait for, and a run that is killed
//! damages only the end. The file is opened for each access: a descriptor that stayed open could be closed by the program's native code,
//! and then name one of its files.

use crate::folder::{Folder, SUFFIX, create_private};
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::fs::OFlags;
use rustix::process::geteuid;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::SystemTime;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A record begins with its key, the length and the checksum of its contents, and a checksum of those three.
type Header = [[u8; 8]; 4];
const HEADER_SIZE: u64 = size_of::<Header>() as u64;

/// A journal takes at most this part of the folder's limit. One that is full starts again with its newer half.
const JOURNALS_IN_LIMIT: u64 = 4;
/// Room is made for this part of a full journal at a time, as that lists the folder.
const STEPS_IN_JOURNAL: u64 = 64;

/// Where the contents of a record lie.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Record {
    start: u64,
    length: u64,
    checksum: u64,
}

pub struct Journal {
    folder: Folder,
    identity: u64,
    versions: usize,
    path: PathBuf,
    /// Those that were there at the start, oldest first.
    records: FxHashMap<u64, Vec<Record>>,
    /// By their checksums, which stay as they are when the file is compacted.
    forgotten: FxHashSet<u64>,
    /// As far as this run knows.
    size: u64,
    is_damaged: bool,
    /// How much more may be written before the folder is looked at again. Absent until the first write.
    room: Option<u64>,
}

fn header(key: u64, length: u64, checksum: u64) -> Header {
    let [key, length, checksum] = [key, length, checksum].map(u64::to_le_bytes);
    [key, length, checksum, xxh3_64([key, length, checksum].as_flattened()).to_le_bytes()]
}

impl Journal {
    /// `identity` stands for the program, and for all that its records depend on. It keeps the newest `versions` of each key,
    /// and is empty until [`Self::load`].
    pub fn new(folder: Folder, identity: u64, versions: usize) -> Self {
        let path = folder.path.join(format!("{identity:016x}{SUFFIX}"));
        Self {
            folder,
            identity,
            versions,
            path,
            records: FxHashMap::default(),
            forgotten: FxHashSet::default(),
            size: 0,
            is_damaged: false,
            room: None,
        }
    }

    pub fn path(&self) -> &std::path::Path {
        &self.path
    }

    /// Root may have made the file, for an image in which it is read-only.
    fn open(&self, options: &mut OpenOptions) -> io::Result<File> {
        let file =
            options.mode(0o600).custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(&self.path)?;
        let facts = file.metadata()?;
        if !facts.is_file() || ![0, geteuid().as_raw()].contains(&facts.uid()) || facts.mode() & 0o022 != 0 {
            return Err(io::Error::other("it is not a file that only this user or root can write"));
        }
        Ok(file)
    }

    /// Finds the records, up to any damage, and returns how many keys they have.
    pub fn load(&mut self) -> io::Result<usize> {
        let file = self.open(File::options().read(true))?;
        // This is what tells the least recently used. It fails in a cache that is read-only.
        _ = file.set_modified(SystemTime::now());
        self.size = file.metadata()?.len();
        let (mut end, mut found) = (0, Header::default());
        while end < self.size && file.read_exact_at(found.as_flattened_mut(), end).is_ok() {
            let ([key, length, checksum, _], start) = (found.map(u64::from_le_bytes), end + HEADER_SIZE);
            if found != header(key, length, checksum) || length > self.size.saturating_sub(start) {
                break;
            }
            let versions = self.records.entry(key).or_default();
            versions.drain(..(versions.len() + 1).saturating_sub(self.versions));
            versions.push(Record { start, length, checksum });
            end = start + length;
        }
        self.is_damaged = end != self.size;
        Ok(self.records.len())
    }

    /// Whether earlier runs have left any.
    pub fn had_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// The newest first.
    pub fn records(&self, key: u64) -> impl Iterator<Item = Record> {
        self.records
            .get(&key)
            .into_iter()
            .flatten()
            .rev()
            .copied()
            .filter(|record| !self.forgotten.contains(&record.checksum))
    }

    /// Has [`Self::records`] leave one out. Later runs still find it.
    pub fn forget(&mut self, record: Record) {
        self.forgotten.insert(record.checksum);
    }

    fn checksum(&self, key: u64, contents: &[u8]) -> u64 {
        xxh3_64_with_seed(contents, self.identity ^ key)
    }

    pub fn read(&self, key: u64, record: Record) -> io::Result<Vec<u8>> {
        let mut contents = vec![0; record.length as usize];
        self.open(File::options().read(true))?.read_exact_at(&mut contents, record.start)?;
        if self.checksum(key, &contents) != record.checksum {
            return Err(io::Error::other("its checksum is wrong"));
        }
        Ok(contents)
    }

    /// The record is for later runs.
    pub fn append(&mut self, key: u64, contents: &[u8]) -> io::Result<()> {
        let header = header(key, contents.len() as u64, self.checksum(key, contents));
        let bytes = [header.as_flattened(), contents].concat();
        self.prepare_for(bytes.len() as u64)?;
        self.open(File::options().append(true).create(true))?.write_all(&bytes)?;
        self.size += bytes.len() as u64;
        Ok(())
    }

    /// Fails where [`Self::append`] would for want of permission, which spares the work of making a record.
    pub fn check_writable(&self) -> io::Result<()> {
        create_private(&self.folder.path)?;
        self.open(File::options().append(true).create(true)).map(drop)
    }

    fn prepare_for(&mut self, length: u64) -> io::Result<()> {
        let most = self.folder.limit / JOURNALS_IN_LIMIT;
        if self.room.is_none() {
            create_private(&self.folder.path)?;
            let live: u64 = self.records.values().flatten().map(|record| HEADER_SIZE + record.length).sum();
            if self.is_damaged || live < self.size / 2 || self.size + length > most {
                self.compact(most / 2)?;
            }
        }
        if self.size + length > most {
            return Err(io::Error::other("the program has filled its share of the cache"));
        }
        if self.room.is_none_or(|room| room < length) {
            let step = length.max(most / STEPS_IN_JOURNAL);
            self.folder.make_room(&self.path, step)?;
            self.room = Some(step);
        }
        self.room = self.room.map(|room| room - length);
        Ok(())
    }

    /// Replaces the file by one with the newest of its live records. Another run that has found the old ones then misses them.
    fn compact(&mut self, most: u64) -> io::Result<()> {
        let mut live: Vec<_> =
            self.records.iter().flat_map(|(&key, all)| all.iter().map(move |&it| (key, it))).collect();
        live.sort_by_key(|(_, record)| record.start);
        let mut size: u64 = live.iter().map(|(_, record)| HEADER_SIZE + record.length).sum();
        let mut draft = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder.path)?;
        let (mut records, mut end) = (FxHashMap::<_, Vec<_>>::default(), 0);
        for (key, record) in live {
            if size > most {
                size -= HEADER_SIZE + record.length;
            } else if let Ok(contents) = self.read(key, record) {
                draft.write_all(&[header(key, record.length, record.checksum).as_flattened(), &contents].concat())?;
                records.entry(key).or_default().push(Record { start: end + HEADER_SIZE, ..record });
                end += HEADER_SIZE + record.length;
            }
        }
        draft.persist(&self.path)?;
        (self.records, self.size, self.is_damaged) = (records, end, false);
        Ok(())
    }
}
