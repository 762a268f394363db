//! The classes that value classes take: changes to `java.base`, and the extension of javac.
//!
//! Building Longship needs no JDK, and no class of the JDK is shipped, so the first run that needs them makes them from the
//! sources in `java/preview` and from the JDK at hand.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::io::Write;
use std::os::fd::IntoRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;

use include_dir::{Dir, include_dir};
use longship_flags::{Flags, JavacExtension};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::cached;
use crate::java_sources::{files_in, write_sources};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../java/preview");

pub const OPTION: &str = "--enable-preview";
const BASE: &str = "java.base";
const INTERNAL_PACKAGE: &str = "java.base/jdk.internal.value=";

#[derive(Debug, thiserror::Error)]
#[error("Error: cannot make the classes that {OPTION} needs: {0}")]
pub struct PreviewError(#[from] io::Error);

/// Gives `flags` the classes that they need, and returns the jar for the boot loader if there is one.
pub fn prepare(flags: &mut Flags, jdk: &Path) -> Result<Option<String>, PreviewError> {
    if !flags.enable_preview {
        return Ok(None);
    }
    let base = load(jdk)?.library;
    // The VM finds the classes by itself, but the module system learns of a new package only from a patch.
    if flags.add_exports.iter().chain(&flags.add_opens).any(|it| it.starts_with(INTERNAL_PACKAGE)) {
        patch(flags, BASE, &base);
    }
    Ok(Some(base))
}

pub fn javac_extension(jdk: &Path) -> Result<JavacExtension, String> {
    load(jdk).map_err(|error| PreviewError(error).to_string())
}

/// As [`make`] packs them. An image has them with it, as it may have no compiler.
pub fn packed(jdk: &Path) -> io::Result<Vec<u8>> {
    if crate::image::is_one(jdk) {
        return fs::read(jdk.join(crate::image::PREVIEW_CLASSES));
    }
    let sources: Vec<_> = files_in(&SOURCES).map(|file| (file.path(), file.contents())).collect();
    let key = cached::digest((jdk, fs::read(jdk.join("release"))?, sources));
    cached::get_or_make("preview", key, || make(jdk))
}

fn load(jdk: &Path) -> io::Result<JavacExtension> {
    let made = packed(jdk)?;
    let mut rest = &made[..];
    let mut next = || {
        let (length, after) = rest.split_first_chunk()?;
        rest = after;
        rest.split_off(..u32::from_be_bytes(*length) as usize)
    };
    let library = in_memory(BASE, next().expect("`make` has put it there"))?;
    let classes = std::iter::from_fn(|| Some((String::from_utf8_lossy(next()?).into_owned(), next()?.to_vec())));
    Ok(JavacExtension { library, classes: classes.collect() })
}

/// The path of a file with these contents, which lasts as long as the process and which no cleaner can take away.
fn in_memory(name: &str, contents: &[u8]) -> io::Result<String> {
    let mut file = File::from(memfd_create(name, MemfdFlags::CLOEXEC)?);
    file.write_all(contents)?;
    Ok(format!("/proc/self/fd/{}", file.into_raw_fd()))
}

/// A module can be patched only once, so this joins the user's own patch.
fn patch(flags: &mut Flags, module: &str, jar: &str) {
    match flags.patch_modules.iter_mut().find(|patch| patch.split('=').next() == Some(module)) {
        Some(patch) => *patch += &format!(":{jar}"),
        None => flags.patch_modules.push(format!("{module}={jar}")),
    }
}

/// If javac's words enable preview features and name no release, which javac then insists on, this adds one.
pub fn complete_javac_words(words: &mut Vec<OsString>) {
    let expand = |word: &OsString| {
        let word = word.to_string_lossy();
        let file = word
            .strip_prefix('@')
            .filter(|path| Path::new(path).is_file())
            .and_then(|path| fs::read_to_string(path).ok());
        file.map_or_else(
            || vec![word.to_string()],
            |text| text.split_whitespace().map(|it| it.replace(['"', '\''], "")).collect(),
        )
    };
    let options: Vec<_> = words.iter().flat_map(expand).collect();
    let has =
        |names: &[&str]| options.iter().any(|option| names.iter().any(|&name| option.split('=').next() == Some(name)));
    if has(&[OPTION]) && !has(&["-source", "--source", "--release"]) {
        words.insert(0, "--source=25".into());
    }
}

/// The jar for `java.base`, and then the name and the bytes of each class for `jdk.compiler`. Each follows its length.
fn make(jdk: &Path) -> io::Result<Vec<u8>> {
    // A container with a read-only root still has the second.
    let folder = tempfile::tempdir().or_else(|error| tempfile::tempdir_in("/dev/shm").map_err(|_| error))?;
    make_archives(folder.path(), jdk)?;
    let [base, compiler] =
        ["java.base.jar", "jdk.compiler.classes"].map(|name| fs::read(folder.path().join("classes").join(name)));
    let (base, compiler) = (base?, compiler?);
    Ok([&(base.len() as u32).to_be_bytes()[..], &base, &compiler].concat())
}

/// Leaves them in `folder/classes`.
fn make_archives(folder: &Path, jdk: &Path) -> io::Result<()> {
    let sources = write_sources(&SOURCES, folder)?;
    fs::create_dir(folder.join("classes"))?;
    let run = |words: &str, files: &[PathBuf]| {
        let mut vm = Command::new(crate::binaries::executable()?);
        for name in ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH"] {
            vm.env_remove(name);
        }
        let output =
            vm.env("LONGSHIP_JDK", jdk).current_dir(folder).args(words.split_whitespace()).args(files).output()?;
        let report = || format!("{}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
        if output.status.success() { Ok(()) } else { Err(io::Error::other(report())) }
    };
    run(
        "-Xss8m -m jdk.compiler/com.sun.tools.javac.Main -proc:none --module-source-path classes -d classes \
         --patch-module java.base=java.base --patch-module jdk.compiler=jdk.compiler",
        &sources,
    )?;
    run(
        "--patch-module jdk.compiler=classes/jdk.compiler -m jdk.compiler/com.sun.tools.javac.jvm.PreviewLibrary classes",
        &[],
    )
}
