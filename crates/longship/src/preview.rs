//! The classes that value classes take: changes to `java.base`, and the extension of javac.
//!
//! Building Longship needs no JDK, and no class of the JDK is shipped, so the first run that needs them makes them from the
//! sources in `preview/` and from the JDK at hand.

use std::ffi::OsString;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use include_dir::{Dir, include_dir};
use longship_flags::{Action, Flags, Job, Program, ProgramKind};

use crate::home;
use crate::java_sources::{files_in, write_sources};

static SOURCES: Dir = include_dir!("$CARGO_MANIFEST_DIR/preview");

pub const OPTION: &str = "--enable-preview";
const BASE: &str = "java.base";
const COMPILER: &str = "jdk.compiler";
const INTERNAL_PACKAGE: &str = "java.base/jdk.internal.value=";
/// The last file that is made.
const COMPLETE: &str = "jdk.compiler/com/sun/tools/javac/jvm/ClassWriter.class";

#[derive(Debug, thiserror::Error)]
#[error("Error: cannot make the classes that {OPTION} needs:{0}")]
pub struct PreviewError(String);

/// A folder with the classes, module by module.
pub struct Library(PathBuf);

impl Library {
    /// The one for `job`, if it needs one. `extends_javac` is for a javac that does not itself run with preview features.
    pub fn for_job(job: &mut Job, java_home: &Path, extends_javac: bool) -> Result<Option<Self>, PreviewError> {
        if !job.flags.enable_preview && !extends_javac {
            return Ok(None);
        }
        let jdk = &home::jdk_behind(java_home).unwrap_or_else(|| java_home.to_owned());
        let library =
            Self(home::in_private_folder("preview", |parent| find_or_make(parent, jdk)).map_err(PreviewError)?);
        if let Some(Action::Run(Program { kind: ProgramKind::Module, name, .. })) = &job.action
            && name.split('/').next() == Some(COMPILER)
        {
            library.patch(&mut job.flags, COMPILER);
            job.flags.properties.push(("longship.preview.library".into(), library.base().display().to_string()));
        }
        // The VM finds the classes by itself, but the module system learns of a new package only from a patch.
        if job.flags.add_exports.iter().chain(&job.flags.add_opens).any(|it| it.starts_with(INTERNAL_PACKAGE)) {
            library.patch(&mut job.flags, BASE);
        }
        Ok(Some(library))
    }

    pub fn base(&self) -> PathBuf {
        self.0.join(BASE)
    }

    /// A module can be patched only once, so this joins the user's own patch.
    fn patch(&self, flags: &mut Flags, module: &str) {
        let folder = self.0.join(module);
        match flags.patch_modules.iter_mut().find(|patch| patch.split('=').next() == Some(module)) {
            Some(patch) => *patch += &format!(":{}", folder.display()),
            None => flags.patch_modules.push(format!("{module}={}", folder.display())),
        }
    }
}

/// Whether javac's words enable preview features. If they name no release, which javac then insists on, this adds one.
pub fn complete_javac_words(words: &mut Vec<OsString>) -> bool {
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
    let is_enabled = has(&[OPTION]);
    if is_enabled && !has(&["-source", "--source", "--release"]) {
        words.insert(0, "--source=25".into());
    }
    is_enabled
}

fn find_or_make(parent: &Path, jdk: &Path) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (jdk, fs::read(jdk.join("release"))?).hash(&mut hasher);
    files_in(&SOURCES).for_each(|file| (file.path(), file.contents()).hash(&mut hasher));
    let library = parent.join(format!("{:016x}", hasher.finish()));
    if library.join(COMPLETE).exists() {
        return Ok(library);
    }
    let lock = File::create(library.with_extension("lock"))?;
    lock.lock()?;
    if !library.join(COMPLETE).exists() {
        let draft = tempfile::Builder::new().prefix(".draft").tempdir_in(parent)?;
        make(draft.path(), jdk)?;
        // A cleaner of old files may have left a part of it.
        if library.exists() {
            fs::remove_dir_all(&library)?;
        }
        fs::rename(draft.path().join("classes"), &library)?;
    }
    Ok(library)
}

/// Leaves the library in `folder/classes`.
fn make(folder: &Path, jdk: &Path) -> io::Result<()> {
    let sources = write_sources(&SOURCES, folder)?;
    fs::create_dir(folder.join("classes"))?;
    let run = |words: &str, files: &[PathBuf]| {
        let mut vm = Command::new(env::current_exe()?);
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
