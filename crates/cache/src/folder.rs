//! The folder of the journals, and the bound on its size.

use rustix::process::geteuid;
use std::fs::{self, DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Every file of ours ends so, drafts too. No other is ever counted or deleted, as the user may have named any folder.
pub(crate) const SUFFIX: &str = ".longship-code";

/// Makes the folder if it is absent. Fails unless it is private to this user.
pub fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // Whoever else could write here could choose the code that this user runs.
    let facts = fs::symlink_metadata(folder)?;
    if !facts.is_dir() || facts.uid() != geteuid().as_raw() || facts.mode() & 0o077 != 0 {
        return Err(io::Error::other("it is not a folder that is private to this user"));
    }
    Ok(())
}

#[derive(Clone, Debug)]
pub struct Folder {
    pub path: PathBuf,
    /// The most bytes that its journals may take together.
    pub limit: u64,
}

#[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub journals: usize,
    pub bytes: u64,
}

/// Another process may be deleting the same.
fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

impl Folder {
    /// The least recently used first.
    fn journals(&self) -> io::Result<Vec<(PathBuf, Metadata)>> {
        let entries = match fs::read_dir(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?.flatten(),
        };
        let own = entries.filter(|entry| entry.file_name().as_encoded_bytes().ends_with(SUFFIX.as_bytes()));
        let mut journals: Vec<_> = own.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?))).collect();
        journals.sort_by_key(|(_, facts)| (facts.mtime(), facts.mtime_nsec()));
        Ok(journals)
    }

    pub fn usage(&self) -> io::Result<Usage> {
        let journals = self.journals()?;
        Ok(Usage { journals: journals.len(), bytes: journals.iter().map(|(_, facts)| facts.len()).sum() })
    }

    pub fn clear(&self) -> io::Result<()> {
        self.journals()?.iter().try_for_each(|(path, _)| remove(path))
    }

    /// Deletes other journals than `kept` until it can grow by `room` bytes.
    pub(crate) fn make_room(&self, kept: &Path, room: u64) -> io::Result<()> {
        let journals = self.journals()?;
        let mut needed = room + journals.iter().map(|(_, facts)| facts.len()).sum::<u64>();
        for (path, facts) in journals.iter().filter(|(path, _)| path != kept) {
            if needed <= self.limit {
                break;
            }
            remove(path)?;
            needed -= facts.len();
        }
        Ok(())
    }
}
