//! Folders that serve as `JAVA_HOME`: links to a JDK's library, and a `bin` in which every tool is Longship.
//!
//! Programs start other VMs through `java.home`. If that were the JDK's own home, they would get HotSpot.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io};

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::binaries::{self, LIBRARY_IN_HOME};
use crate::cached::digest;
use crate::folders;
use crate::jdk_tools::JdkTool;

/// A path in a home, and what it leads to.
type Link = (PathBuf, PathBuf);

/// The folders of a home that are not links.
const PARTS: [&str; 4] = ["", "bin", "lib", "lib/server"];

/// A link to the JDK, or a copy of it in a home that stands alone. It also marks a folder as one of these homes.
const JDK_LINK: &str = "lib/longship-jdk";

#[derive(Debug, thiserror::Error)]
pub enum HomeError {
    #[error("Error: {0} is neither empty nor a home that Longship made")]
    Occupied(PathBuf),
    #[error("Error: cannot make a Java home at {0}: {1}")]
    Io(PathBuf, io::Error),
}

/// The JDK behind `folder`, if that is one of these homes. An image is its own.
pub fn jdk_behind(folder: &Path) -> Option<PathBuf> {
    let link = folder.join(JDK_LINK);
    if link.symlink_metadata().is_ok() { Some(link) } else { crate::image::is_one(folder).then(|| folder.into()) }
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
    if is_taken && !folder.join(JDK_LINK).is_symlink() {
        return Err(HomeError::Occupied(folder.to_owned()));
    }
    let make = || {
        fs::create_dir_all(folder)?;
        let folder = folder.canonicalize()?;
        let draft = draft_beside(&folder, &links_to(jdk)?)?;
        fs::copy(env::current_exe()?, draft.path().join("bin/java"))?;
        match binaries::library() {
            Some(library) => _ = fs::copy(library, draft.path().join(LIBRARY_IN_HOME))?,
            None => longship_jdk::console::warn("the home has no libjvm.so, as Longship's library is not installed"),
        }
        fs::set_permissions(&draft, fs::metadata(&folder)?.permissions())?;
        exchange(draft.path(), &folder, is_taken)
    };
    make().map_err(|error| HomeError::Io(folder.to_owned(), error))
}

/// The user's own home for this executable and this JDK, which the first run makes. `None` if there is nowhere to write.
///
/// The library reads from it for as long as it runs, so it is no cache.
pub fn private(jdk: &Path) -> Option<PathBuf> {
    let mut parents = folders::data().map(|data| data.join("homes")).into_iter().chain([folders::temporary()]);
    parents.find_map(|parent| longship_cache::create_private(&parent).and_then(|()| private_in(&parent, jdk)).ok())
}

fn private_in(parent: &Path, jdk: &Path) -> io::Result<PathBuf> {
    let executable = binaries::executable()?;
    let key = digest((&executable, jdk, fs::read(jdk.join("release"))?, env!("CARGO_PKG_VERSION")));
    let home = parent.canonicalize()?.join(format!("{key:016x}"));
    let mut links = links_to(jdk)?;
    links.push(("bin/java".into(), executable));
    links.extend(binaries::library().map(|library| (LIBRARY_IN_HOME.into(), library)));
    // A cleaner of old files may have taken a part of it.
    let is_whole = || {
        let present = PARTS.iter().filter_map(|part| Some((Path::new(part), names_in(&home.join(part)).ok()?)));
        let present: HashSet<_> = present.flat_map(|(part, names)| names.into_iter().map(|it| part.join(it))).collect();
        links.iter().all(|(link, _)| present.contains(link))
    };
    if !is_whole() {
        let draft = draft_beside(&home, &links)?;
        // Another process may have got there first, and may be running from its own by now.
        if fs::rename(&draft, &home).is_err() && !is_whole() {
            exchange(draft.path(), &home, true)?;
        }
    }
    // The system's cleaner of temporary files leaves a folder alone while it is locked.
    if let Ok(folder) = fs::File::open(&home).inspect(|folder| _ = folder.try_lock_shared()) {
        std::mem::forget(folder);
    }
    Ok(home)
}

/// Puts `draft` in the place of `home` in one step. What `is_taken` the place goes where the draft was.
fn exchange(draft: &Path, home: &Path, is_taken: bool) -> io::Result<()> {
    Ok(renameat_with(CWD, draft, CWD, home, if is_taken { RenameFlags::EXCHANGE } else { RenameFlags::empty() })?)
}

/// A folder with these links, which can be renamed to `home`.
fn draft_beside(home: &Path, links: &[Link]) -> io::Result<tempfile::TempDir> {
    let parent = home.parent().unwrap_or(home);
    let draft =
        tempfile::Builder::new().prefix(".draft").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
    PARTS.iter().try_for_each(|part| fs::create_dir_all(draft.path().join(part)))?;
    links.iter().try_for_each(|(link, target)| symlink(target, draft.path().join(link)))?;
    Ok(draft)
}

fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// All of a home but Longship itself.
fn links_to(jdk: &Path) -> io::Result<Vec<Link>> {
    let mut links = vec![(JDK_LINK.into(), jdk.to_owned())];
    for (part, left_out) in [("", &PARTS[..]), ("lib", &["server", "client", "minimal"])] {
        let names = names_in(&jdk.join(part))?.into_iter().filter(|name| !left_out.iter().any(|it| name == it));
        links.extend(names.map(|name| (Path::new(part).join(&name), jdk.join(part).join(name))));
    }
    let tools =
        names_in(&jdk.join("bin")).unwrap_or_default().into_iter().filter(|name| JdkTool::named(name).is_some());
    links.extend(tools.map(|name| (Path::new("bin").join(name), "java".into())));
    Ok(links)
}
