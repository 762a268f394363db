//! The user's folders that Longship writes to.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::process::geteuid;

/// The XDG specification has a relative path ignored.
fn own_folder(variable: &str, in_home: &str) -> Option<PathBuf> {
    let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(absolute(variable).or_else(|| Some(absolute("HOME")?.join(in_home)))?.join("longship"))
}

/// For what may vanish or be damaged at any time.
pub fn cache() -> Option<PathBuf> {
    own_folder("XDG_CACHE_HOME", ".cache")
}

/// For what a running program needs.
pub fn data() -> Option<PathBuf> {
    own_folder("XDG_DATA_HOME", ".local/share")
}

/// For when the user has no other.
pub fn temporary() -> PathBuf {
    env::temp_dir().join(format!("longship-{}", geteuid().as_raw()))
}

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
