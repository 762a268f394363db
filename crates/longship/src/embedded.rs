//! Starting the VM in another program's process, from the options of `JNI_CreateJavaVM`.

use crate::command_line::{CommandLineError, embedded_job};
use crate::{Installation, binaries, cache, home};
use longship_flags::FlagError;
use longship_jdk::console;
use longship_jdk::embedding::{self, Embedded};
use std::path::Path;

/// Why there is no VM. The cause has been printed.
#[derive(Copy, Clone, PartialEq, Eq)]
pub enum Refusal {
    /// The host may try again with others.
    Options,
    /// Nothing has been started, so it may try again too.
    Installation,
    Start,
}

/// `library` is the path by which the host has loaded Longship.
pub fn start_embedded(library: &Path, mut options: Vec<String>, ignores_unknown: bool) -> Result<Embedded, Refusal> {
    let refuse = |refusal, error: &dyn std::fmt::Display| {
        console::complain(error);
        refusal
    };
    binaries::note_loaded_library(library);
    let home = library.ancestors().nth(Path::new(binaries::LIBRARY_IN_HOME).components().count());
    let enclosing_home = home.filter(|it| home::jdk_behind(it).is_some()).and_then(|it| it.canonicalize().ok());
    let installation = Installation { enclosing_home };
    let inherited = installation.inherited(None).map_err(|error| refuse(Refusal::Options, &error))?;
    let job = loop {
        match embedded_job(&options, &inherited) {
            Err(CommandLineError::Flag(FlagError::UnknownOption { option, .. }))
                if ignores_unknown && options.contains(&option) =>
            {
                options.retain(|it| *it != option);
            }
            Err(CommandLineError::Flag(error)) => return Err(refuse(Refusal::Options, &error)),
            outcome => break outcome.map_err(|error| refuse(Refusal::Options, &error))?,
        }
    };
    let launch = installation.prepare(job, false).map_err(|error| refuse(Refusal::Installation, &error))?;
    let cache = cache::place(&launch.job);
    embedding::start(launch, cache, &longship_service::AllServices).ok_or(Refusal::Start)
}
