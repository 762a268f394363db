//! The user's folders that Longship writes to.

use std::env;
use std::path::PathBuf;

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
