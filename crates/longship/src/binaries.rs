//! The two files that are Longship: the executable, and the library for programs that embed it. A process runs one of them.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, io};

/// Where a Java home has the library.
pub const LIBRARY_IN_HOME: &str = "lib/server/libjvm.so";

/// What Cargo calls it, beside the executable.
const LIBRARY_AS_BUILT: &str = "liblongship_jvm.so";

/// Where a tarball has it, from the executable's folder. A stock JDK never has this name.
const LIBRARY_AS_SHIPPED: &str = "../lib/liblongship_jvm.so";

static LOADED_LIBRARY: OnceLock<PathBuf> = OnceLock::new();

pub fn note_loaded_library(path: &Path) {
    LOADED_LIBRARY.get_or_init(|| path.canonicalize().unwrap_or_else(|_| path.into()));
}

/// The one that this process runs.
pub fn running() -> &'static Path {
    LOADED_LIBRARY.get().map_or(Path::new("/proc/self/exe"), PathBuf::as_path)
}

fn first_beside(file: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().find_map(|name| file.with_file_name(name).canonicalize().ok())
}

pub fn executable() -> io::Result<PathBuf> {
    let Some(library) = LOADED_LIBRARY.get() else { return env::current_exe() };
    let names: &[_] =
        if library.ends_with(LIBRARY_IN_HOME) { &["../../bin/java"] } else { &["longship", "../bin/longship"] };
    first_beside(library, names)
        .ok_or_else(|| io::Error::other(format!("{} has no executable with it", library.display())))
}

/// `cargo install` leaves it out.
pub fn library() -> Option<PathBuf> {
    LOADED_LIBRARY.get().cloned().or_else(|| {
        let executable = env::current_exe().ok()?;
        match crate::home::enclosing(&executable) {
            Some(home) => home.join(LIBRARY_IN_HOME).canonicalize().ok(),
            None => first_beside(&executable, &[LIBRARY_AS_BUILT, LIBRARY_AS_SHIPPED]),
        }
    })
}
