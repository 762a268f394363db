//! Where the start-up cache is, and `longship cache`.

use crate::{Outcome, folders, print_to};
use longship_cache::{Folder, Place, Usage, digest};
use longship_flags::{Action, Flags, Job, bytes_of_word, word_from_bytes};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::process::ExitCode;

const USAGE: &str = "Usage: longship cache [-XX:StartupCacheDirectory=<folder>] [clear]";

fn folder(flags: &Flags) -> Option<Folder> {
    let named = flags.startup_cache_directory.as_deref().map(|name| PathBuf::from(bytes_of_word(name)));
    // The program's native code may change the working directory.
    let path = std::path::absolute(named.or_else(|| Some(folders::cache()?.join("code")))?).ok()?;
    Some(Folder { path, limit: flags.startup_cache_size })
}

pub fn place(job: &Job) -> Option<Place> {
    let folder = folder(&job.flags).filter(|_| job.flags.use_startup_cache)?;
    let program = match &job.action {
        Some(Action::Run(program) | Action::Load(program)) => program.name.as_str(),
        Some(Action::CompileTheWorld { .. }) => return None,
        // A program that embeds the VM names no main class.
        None => job.class_path.as_str(),
    };
    // The linker puts a digest of the whole executable in its first page.
    let mut first_page = [0; 4096];
    File::open(crate::binaries::running()).and_then(|mut file| file.read_exact(&mut first_page)).ok()?;
    Some(Place { folder, build: digest(&first_page), program: digest(program.as_bytes()) })
}

/// Takes the words after `cache`.
pub fn run(words: &[OsString]) -> Outcome<ExitCode> {
    let (options, commands): (Vec<_>, Vec<_>) =
        words.iter().cloned().map(word_from_bytes).partition(|word| word.starts_with("-XX:"));
    let folder = folder(&Flags::parse(&options)?)
        .ok_or("Error: there is no cache, as neither XDG_CACHE_HOME nor HOME is set")?;
    let path = folder.path.display();
    match &commands[..] {
        [] => {}
        [command] if command == "clear" => {
            folder.clear().map_err(|error| format!("Error: cannot clear {path}: {error}"))?
        }
        _ => return Err(USAGE.into()),
    }
    let Usage { journals, bytes } = folder.usage().map_err(|error| format!("Error: cannot read {path}: {error}"))?;
    let [used, limit] = [bytes, folder.limit].map(|bytes| bytes.div_ceil(1 << 20));
    print_to(io::stdout(), &format!("Folder: {path}\nFiles:  {journals}\nSize:   {used} of {limit} MB\n"));
    Ok(ExitCode::SUCCESS)
}
