//! Classes and outputs that are made once, and found again by what they were made from.

use crate::locations::cargo_target;
use anyhow::Result;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub fn digest(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Stands for a file's contents in a key.
pub fn stamp(path: &Path) -> (PathBuf, Option<SystemTime>) {
    (path.to_owned(), fs::metadata(path).and_then(|metadata| metadata.modified()).ok())
}

/// The folder for `key`. If there is none yet, `fill` gets an empty one, which takes that place only if it succeeds.
pub fn folder(key: impl Hash, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let root = std::path::absolute(cargo_target().join("xtask-cache"))?;
    let place = root.join(digest(key));
    if !place.exists() {
        fs::create_dir_all(&root)?;
        let draft = tempfile::tempdir_in(&root)?;
        fill(draft.path())?;
        // Another run may have got there first.
        fs::rename(draft.path(), &place).or_else(|error| if place.exists() { Ok(()) } else { Err(error) })?;
    }
    Ok(place)
}
