//! The Java sources that the executable carries.

use std::path::{Path, PathBuf};
use std::{fs, io};

use include_dir::{Dir, File};

pub fn files_in(folder: &'static Dir) -> Box<dyn Iterator<Item = &'static File<'static>>> {
    Box::new(folder.files().chain(folder.dirs().flat_map(files_in)))
}

/// Returns the Java files that it has written.
pub fn write_sources(sources: &'static Dir, folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::create_dir_all(folder)?;
    sources.extract(folder)?;
    let files = files_in(sources).map(|file| folder.join(file.path()));
    Ok(files.filter(|file| file.extension().is_some_and(|extension| extension == "java")).collect())
}
