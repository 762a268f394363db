//! What the launcher hands to the VM.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::Flags;

/// One run of the VM, as the command line and the environment describe it.
#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The VM options.
    pub flags: Flags,
    /// The canonical path of a JDK 25.
    pub java_home: PathBuf,
    /// The value of `java.class.path`, with wildcards expanded. Empty stands for the working directory.
    pub class_path: String,
    /// What to do once the class library has booted.
    pub action: Action,
}

/// What to do once the class library has booted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// `-version`: print the version on stderr.
    Version,
    /// `--version`: print the version on stdout.
    VersionToStdout,
    /// Run a class from the class path.
    RunClass {
        /// The main class, as it was typed.
        name: String,
        /// The program's arguments.
        arguments: Vec<OsString>,
    },
    /// Run the main class that a jar's manifest names.
    RunJar {
        /// The jar, as it was typed.
        path: String,
        /// The program's arguments.
        arguments: Vec<OsString>,
    },
    /// Optimizes every method of the targets.
    CompileTheWorld {
        /// Each is `modules:` with a list of names, or a jar or a folder that is also on the class path.
        targets: Vec<String>,
    },
}
