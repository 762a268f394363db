//! `longship compare`: the same command line on the JDK's HotSpot and on Longship.

use crate::command_line::{self, Inherited, Request};
use crate::{Outcome, print_to};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use wait4::Wait4;

/// How much of a line that differs is shown.
const SHOWN_CHARACTERS: usize = 200;

struct Run {
    status: ExitStatus,
    wall: Duration,
    processor: Duration,
    peak_bytes: u64,
    /// Standard output and standard error.
    streams: [File; 2],
}

/// Succeeds if both print the same on standard output and end alike.
pub fn run(words: &[OsString], jdk: &Path) -> Outcome<ExitCode> {
    let (input, words) = match words {
        [option] if option == "--input" => return Err("Error: --input needs a file".into()),
        [option, file, rest @ ..] if option == "--input" => (Some(Path::new(file)), rest),
        _ => (None, words),
    };
    let [hotspot, longship] =
        [run_on(&jdk.join("bin/java"), words, input)?, run_on(&std::env::current_exe()?, words, input)?];

    let seconds = |time: Duration| (time.as_secs_f64(), format!("{:.2} s", time.as_secs_f64()));
    let megabytes = |bytes: u64| (bytes as f64, format!("{} MB", bytes >> 20));
    let rows = [
        ("Wall time", [&hotspot, &longship].map(|run| seconds(run.wall))),
        ("CPU time", [&hotspot, &longship].map(|run| seconds(run.processor))),
        ("Peak memory", [&hotspot, &longship].map(|run| megabytes(run.peak_bytes))),
    ];
    let mut text = format!("{:12}{:>12}{:>12}{:>22}\n", "", "HotSpot", "Longship", "Longship / HotSpot");
    for (name, [theirs, ours]) in rows {
        text += &format!("{name:12}{:>12}{:>12}{:>22.2}\n", theirs.1, ours.1, ours.0 / theirs.0);
    }
    let ends_alike = hotspot.status == longship.status;
    text += &match ends_alike {
        true => format!("\nBoth end with {}.\n", hotspot.status),
        false => format!("\nHotSpot ends with {}, but Longship with {}.\n", hotspot.status, longship.status),
    };
    let [output, errors] = [0, 1].map(|stream| first_difference([&hotspot.streams[stream], &longship.streams[stream]]));
    let (output, errors) = (output?, errors?);
    for (name, difference) in [("Standard output", &output), ("Standard error", &errors)] {
        text += &format!("{name} {}\n", difference.as_deref().unwrap_or("is the same."));
    }
    if has_preview(words, jdk) {
        text += "HotSpot 25 has no value classes. It has run the program's, and the JDK's such as Integer, as identity classes.\n";
    }
    print_to(io::stdout(), &text);
    Ok(if ends_alike && output.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The option may also be in a file of arguments.
fn has_preview(words: &[OsString], jdk: &Path) -> bool {
    let request = crate::expanded(words.to_vec(), || Ok(jdk.into()))
        .and_then(|words| Ok(command_line::parse(words.into_iter(), Inherited::default())?));
    matches!(request, Ok(Request::Run(job)) if job.flags.enable_preview)
}

fn run_on(vm: &Path, words: &[OsString], input: Option<&Path>) -> Outcome<Run> {
    let open =
        |path: &Path| File::open(path).map_err(|error| format!("Error: cannot read {}: {error}", path.display()));
    let (input, mut streams) = (
        input.map(open).transpose()?.map_or_else(Stdio::null, Stdio::from),
        [tempfile::tempfile()?, tempfile::tempfile()?],
    );
    let (mut command, started) = (Command::new(vm), Instant::now());
    command.args(words).stdin(input).stdout(streams[0].try_clone()?).stderr(streams[1].try_clone()?);
    let ended = command.spawn().map_err(|error| format!("Error: cannot run {}: {error}", vm.display()))?.wait4()?;
    let (wall, usage) = (started.elapsed(), ended.rusage);
    streams.iter_mut().try_for_each(Seek::rewind)?;
    Ok(Run { status: ended.status, wall, processor: usage.utime + usage.stime, peak_bytes: usage.maxrss, streams })
}

fn first_difference(files: [&File; 2]) -> io::Result<Option<String>> {
    let mut readers = files.map(BufReader::new);
    for number in 1u64.. {
        let mut lines = [Vec::new(), Vec::new()];
        readers.iter_mut().zip(&mut lines).try_for_each(|(reader, line)| reader.read_until(b'\n', line).map(drop))?;
        if lines[0] != lines[1] {
            let [theirs, ours] = lines.map(|line| match line.is_empty() {
                true => "nothing more".into(),
                false => {
                    format!("{:?}", String::from_utf8_lossy(&line).chars().take(SHOWN_CHARACTERS).collect::<String>())
                }
            });
            return Ok(Some(format!("differs from line {number} on:\n  HotSpot:  {theirs}\n  Longship: {ours}")));
        } else if lines[0].is_empty() {
            break;
        }
    }
    Ok(None)
}
