//! Folders that serve as `JAVA_HOME`: links to a JDK's library, and a `bin` in which every tool is Longship.
//!
//! Programs start other VMs through `java.home`. If that were the JDK's own home, they would get HotSpot.

use std::fs::{self, DirBuilder, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::process::geteuid;

use crate::jdk_search::cache_folder;
use crate::jdk_tools::JDK_TOOLS;

/// A link to the JDK. It also marks a folder as one of these homes.
const JDK_LINK: &str = "lib/longship-jdk";

#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("Error: {0} is neither empty nor a home that Longship made")]
    Occupied(PathBuf),
    #[error("Error: cannot make a Java home at {0}: {1}")]
    Io(PathBuf, io::Error),
    #[error(
        "Error: cannot make a folder for java.home:{0}\n\
         Set XDG_CACHE_HOME or TMPDIR to a writable folder, or make one with `longship home DIR` and run DIR/bin/java."
    )]
    Nowhere(String),
}

/// The JDK behind `folder`, if that is one of these homes.
pub fn jdk_behind(folder: &Path) -> Option<PathBuf> {
    fs::read_link(folder.join(JDK_LINK)).ok()
}

/// The home that this process was started from, if any. `command` is the process's name for itself.
pub fn enclosing(command: &Path) -> Option<PathBuf> {
    let home_of = |tool: &Path| {
        let home = tool.parent().filter(|bin| !bin.as_os_str().is_empty())?.join("..");
        jdk_behind(&home).and_then(|_| home.canonicalize().ok())
    };
    home_of(command).or_else(|| home_of(&env::current_exe().ok()?))
}

/// `longship home`. The folder gets a copy of the executable, so that whoever follows the links in `bin` stays in it.
pub fn create(folder: &Path, jdk: &Path) -> Result<(), HomeError> {
    let is_taken = folder.exists() && !fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_none());
    if is_taken && jdk_behind(folder).is_none() {
        return Err(HomeError::Occupied(folder.to_owned()));
    }
    let make = || {
        fs::create_dir_all(folder)?;
        let folder = folder.canonicalize()?;
        let draft = draft_beside(&folder, jdk)?;
        fs::copy(env::current_exe()?, draft.path().join("bin/java"))?;
        fs::set_permissions(&draft, fs::metadata(&folder)?.permissions())?;
        exchange(draft.path(), &folder, is_taken)
    };
    make().map_err(|error| HomeError::Io(folder.to_owned(), error))
}

/// The user's own home for this executable and this JDK, which the first run makes.
pub fn private(jdk: &Path) -> Result<PathBuf, HomeError> {
    in_private_folder("homes", |parent| private_in(parent, jdk)).map_err(HomeError::Nowhere)
}

/// Runs `make` on the user's cache folder of this name or, if that fails, on a temporary one. An error has a line for each.
pub fn in_private_folder(name: &str, make: impl Fn(&Path) -> io::Result<PathBuf>) -> Result<PathBuf, String> {
    let temporary = env::temp_dir().join(format!("longship-{}", geteuid().as_raw()));
    let mut failures = String::new();
    for parent in cache_folder().map(|cache| cache.join("longship").join(name)).into_iter().chain([temporary]) {
        match create_private(&parent).and_then(|()| make(&parent)) {
            Ok(made) => return Ok(made),
            Err(error) => failures += &format!("\n  {}: {error}", parent.display()),
        }
    }
    Err(failures)
}

fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // Whoever else could write here could choose the code that this user runs.
    let facts = fs::symlink_metadata(folder)?;
    if !facts.is_dir() || facts.uid() != geteuid().as_raw() || facts.mode() & 0o077 != 0 {
        return Err(io::Error::other("it is not a folder that is private to this user"));
    }
    Ok(())
}

fn private_in(parent: &Path, jdk: &Path) -> io::Result<PathBuf> {
    let executable = env::current_exe()?;
    let mut hasher = DefaultHasher::new();
    (&executable, jdk, fs::read(jdk.join("release"))?, env!("CARGO_PKG_VERSION")).hash(&mut hasher);
    let home = parent.canonicalize()?.join(format!("{:016x}", hasher.finish()));
    // A cleaner of old files may have taken a part of it.
    let is_whole = || ["bin/java", "conf", "lib/modules", "lib/libjava.so"].iter().all(|it| home.join(it).is_symlink());
    if !is_whole() {
        let draft = draft_beside(&home, jdk)?;
        symlink(&executable, draft.path().join("bin/java"))?;
        // Another process may have got there first, and may be running from its own by now.
        if fs::rename(&draft, &home).is_err() && !is_whole() {
            exchange(draft.path(), &home, true)?;
        }
    }
    Ok(home)
}

/// Puts `draft` in the place of `home` in one step. What `is_taken` the place goes where the draft was.
fn exchange(draft: &Path, home: &Path, is_taken: bool) -> io::Result<()> {
    Ok(renameat_with(CWD, draft, CWD, home, if is_taken { RenameFlags::EXCHANGE } else { RenameFlags::empty() })?)
}

/// A home that lacks only `bin/java`, in a temporary folder that can be renamed to `home`.
fn draft_beside(home: &Path, jdk: &Path) -> io::Result<tempfile::TempDir> {
    let parent = home.parent().unwrap_or(home);
    let draft =
        tempfile::Builder::new().prefix(".draft").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
    let (bin, lib) = (draft.path().join("bin"), draft.path().join("lib"));
    fs::create_dir(&bin)?;
    fs::create_dir(&lib)?;
    link_entries(jdk, draft.path(), &["bin", "lib"])?;
    link_entries(&jdk.join("lib"), &lib, &["server", "client", "minimal"])?;
    symlink(jdk, draft.path().join(JDK_LINK))?;
    for tool in JDK_TOOLS.iter().filter(|tool| jdk.join("bin").join(tool.name).exists()) {
        symlink("java", bin.join(tool.name))?;
    }
    Ok(draft)
}

fn link_entries(from: &Path, into: &Path, except: &[&str]) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if !except.iter().any(|excepted| name == *excepted) {
            symlink(from.join(&name), into.join(&name))?;
        }
    }
    Ok(())
}
