//! Bytes that take long to make, and that a later run may find in the cache. The cache may be emptied or damaged at any time, so
//! an entry is one file with a checksum, and is read at once.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::folders;

pub fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn read(entry: &Path, key: u64) -> Option<Vec<u8>> {
    let mut bytes = Some(entry).filter(|entry| entry.is_file()).and_then(|entry| fs::read(entry).ok())?;
    let (contents, checksum) = bytes.split_last_chunk()?;
    let length = (digest((key, contents)).to_le_bytes() == *checksum).then_some(contents.len())?;
    bytes.truncate(length);
    Some(bytes)
}

fn write(folder: &Path, entry: &Path, key: u64, contents: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().prefix(".draft").tempfile_in(folder)?;
    draft.write_all(contents)?;
    draft.write_all(&digest((key, contents)).to_le_bytes())?;
    Ok(draft.persist(entry).map(drop)?)
}

/// The entry for `key` in the cache's folder of this name, or else what `make` gives.
pub fn get_or_make(name: &str, key: u64, make: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<Vec<u8>> {
    let is_usable = |folder: &PathBuf| longship_cache::create_private(folder).is_ok();
    let candidates = folders::cache().map(|cache| cache.join(name)).into_iter();
    let Some(folder) = candidates.chain([folders::temporary()]).find(is_usable) else { return make() };
    let entry = folder.join(format!("{key:016x}.{name}"));
    if let Some(contents) = read(&entry, key) {
        return Ok(contents);
    }
    // It only spares other processes the same work.
    let _lock = File::open(&folder).inspect(|folder| _ = folder.lock());
    read(&entry, key).map_or_else(|| make().inspect(|contents| _ = write(&folder, &entry, key, contents)), Ok)
}
