//! The images that `jlink` makes: homes that need no JDK behind them.

use crate::binaries::{self, LIBRARY_IN_HOME};
use crate::jdk_tools::JdkTool;
use crate::{Outcome, preview};
use longship_flags::{split_options, word_from_bytes};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

/// It also marks a folder as one of these images.
pub const PREVIEW_CLASSES: &str = "lib/longship-classes";

pub fn is_one(folder: &Path) -> bool {
    folder.join(PREVIEW_CLASSES).is_file()
}

/// What `jlink --add-options` was given, if the home is an image.
pub fn added_options(home: &Path) -> Outcome<Vec<String>> {
    let text = if is_one(home) { longship_jdk::image::added_options(home)? } else { Vec::new() };
    Ok(split_options(&word_from_bytes(OsString::from_vec(text)), "the image's options")?)
}

fn exchange_vm(image: &Path, jdk: &Path) -> io::Result<()> {
    let (java, server) = (image.join("bin/java"), image.join(LIBRARY_IN_HOME).with_file_name(""));
    fs::remove_dir_all(&server)?;
    match binaries::library() {
        Some(library) => _ = fs::create_dir(server).and_then(|()| fs::copy(library, image.join(LIBRARY_IN_HOME)))?,
        None if java.exists() => {}
        None => return Err(io::Error::other("one without bin/java needs Longship's library, which is not installed")),
    }
    if java.exists() {
        fs::copy(binaries::executable()?, &java)?;
        for tool in fs::read_dir(image.join("bin"))?.collect::<io::Result<Vec<_>>>()? {
            if JdkTool::named(&tool.file_name()).is_some() {
                fs::remove_file(tool.path()).and_then(|()| symlink("java", tool.path()))?;
            }
        }
    }
    fs::write(image.join(PREVIEW_CLASSES), preview::packed(jdk)?)
}

/// See `Launch::adopt_image`. An image for another system stays as it is, with the VM of the modules that it was made from.
pub fn adopt(image: &Path, jdk: &Path) -> Result<(), String> {
    /// An ELF file's first bytes, which name its processor.
    fn identity(home: &Path) -> Option<[u8; 20]> {
        let mut bytes = [0; _];
        io::Read::read_exact(&mut fs::File::open(home.join("lib/libjava.so")).ok()?, &mut bytes).ok().map(|()| bytes)
    }
    if identity(image) != identity(jdk) {
        longship_jdk::console::warn("the image is for another system, so its VM is not Longship");
        return Ok(());
    }
    exchange_vm(image, jdk).map_err(|error| format!("cannot put Longship in the image: {error}"))
}
