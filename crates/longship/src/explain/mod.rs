//! `longship explain`: samples a program, which it starts in a child process unless it is running, and reports on that.

mod attached;
mod findings;
mod html;
mod profile;
mod report;
mod sources;
mod text;

use crate::{Outcome, print_to};
use profile::Profile;
use report::Report;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

/// Ends as the program does. The report goes to standard error, so that the program's own output can still be piped.
pub fn run(mut words: &[OsString]) -> Outcome<ExitCode> {
    let (mut html, mut json, mut roots, mut pid, mut duration) = (None, None, Vec::new(), None, None);
    // The files are made first, so that a bad name does not cost a whole run.
    let create =
        |path: &Path| File::create(path).map_err(|error| format!("Error: cannot write {}: {error}", path.display()));
    while let Some(option @ ("--html" | "--json" | "--sources" | "--pid" | "--for")) =
        words.first().and_then(|word| word.to_str())
    {
        let value = words.get(1).ok_or_else(|| format!("Error: {option} needs a value"))?;
        match option {
            "--html" => html = Some(create(value.as_ref())?),
            "--json" => json = Some(create(value.as_ref())?),
            "--pid" => {
                pid = Some(value.to_str().and_then(|it| it.parse().ok()).ok_or("Error: --pid needs a process id")?)
            }
            "--for" => {
                duration = Some(attached::parse_duration(value).ok_or("Error: --for needs a time, such as 30s or 2m")?)
            }
            _ => roots.extend(std::env::split_paths(value)),
        }
        words = &words[2..];
    }
    let launched = words.iter().map(Path::new).filter(|word| word.extension().is_some_and(|it| it == "java"));
    roots.extend(launched.filter_map(Path::parent).map(PathBuf::from));

    let recording = tempfile::NamedTempFile::new()?;
    let status = match pid {
        Some(_) if !words.is_empty() => return Err("Error: --pid takes the place of a command line".into()),
        Some(pid) => attached::record(pid, recording.path(), duration).map(|()| ExitCode::SUCCESS)?,
        None if duration.is_some() => return Err("Error: --for needs --pid".into()),
        None => record_child(words, recording.path())?,
    };
    let profile = Profile::read(recording.as_file())?;
    let report = Report::new(&profile, &roots);
    print_to(io::stderr(), &text::render(&report));
    if let Some(mut file) = json {
        file.write_all(&serde_json::to_vec(&report)?)?;
    }
    if let Some(mut file) = html {
        file.write_all(html::render(&report).as_bytes())?;
    }
    Ok(status)
}

fn record_child(words: &[OsString], recording: &Path) -> Outcome<ExitCode> {
    let mut flag = OsString::from("-XX:SampleFile=");
    flag.push(recording);
    let mut child = Command::new(std::env::current_exe()?).arg(flag).args(words).spawn()?;
    // Ctrl-C is for the program, after which there is still a report to make.
    ctrlc::set_handler(|| ())?;
    let status = child.wait()?;
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}
