//! What the launcher hands to the VM.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::Flags;

/// One run of the VM, as the command line and the environment describe it.
#[derive(Clone, Debug)]
pub struct Launch {
    /// The stock JDK.
    pub jdk: PathBuf,
    /// The value of `java.home`: a folder with the library of a JDK 25, whose tools are Longship if there was anywhere to
    /// make one.
    pub java_home: PathBuf,
    /// The JDK's version, as its `release` file gives it.
    pub jdk_version: String,
    /// Under `--enable-preview`: a jar with the classes that take the place of those in `java.base`, or add to them.
    pub preview_library: Option<String>,
    /// For that JDK. It may take seconds.
    pub make_javac_extension: fn(&Path) -> Result<JavacExtension, String>,
    /// Whether a compilation without preview features gets it too, so that it can say what `value` needs.
    pub always_extends_javac: bool,
    /// Makes Longship the VM of an image that `jlink` has just made from that JDK.
    pub adopt_image: fn(image: &Path, jdk: &Path) -> Result<(), String>,
    /// What the command line asks for.
    pub job: Job,
}

/// What teaches the JDK's compiler value classes.
pub struct JavacExtension {
    /// The jar that `Launch::preview_library` is.
    pub library: String,
    /// Classes in the compiler's packages, by their names with slashes.
    pub classes: Vec<(String, Vec<u8>)>,
}

/// All that a command line says.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// The VM options.
    pub flags: Flags,
    /// The value of `java.class.path`, with wildcards expanded. Empty stands for the working directory.
    pub class_path: String,
    /// What to print once the class library has booted, in order.
    pub reports: Vec<Report>,
    /// What to do after that, if anything.
    pub action: Option<Action>,
}

/// Something that the class library prints about itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Report {
    /// With the whole `-XshowSettings` option.
    Settings(String),
    /// `--show-resolved-modules`.
    ResolvedModules,
    /// `--list-modules`.
    ObservableModules,
    /// `--describe-module`, with the module's name.
    Module(String),
    /// `-version` and its kin.
    Version {
        /// Whether it goes to stderr rather than stdout.
        to_stderr: bool,
    },
}

/// What to do once the class library has booted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Run a program.
    Run(Program),
    /// `--dry-run`: only load its main class.
    Load(Program),
    /// Optimizes every method of the targets.
    CompileTheWorld {
        /// Each is `modules:` with a list of names, or a jar or a folder that is also on the class path.
        targets: Vec<String>,
    },
}

/// A main class and its arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// What `name` is the name of.
    pub kind: ProgramKind,
    /// As it was typed.
    pub name: String,
    /// The words after it.
    pub arguments: Vec<OsString>,
}

/// How a command line names the main class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramKind {
    /// A class on the class path.
    Class,
    /// A jar, whose manifest names it.
    Jar,
    /// `module` or `module/class`.
    Module,
}
