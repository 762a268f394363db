//! Sampling a VM that is running. The JDK's `jcmd` attaches to it, and knows how to do that without harm to any other process.

use crate::Outcome;
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const DEFAULT_DURATION: Duration = Duration::from_secs(30);

/// A number with `ms`, `s` or `m`.
pub fn parse_duration(word: &OsStr) -> Option<Duration> {
    let (word, units) = (word.to_str()?, [("ms", 1e-3), ("s", 1.0), ("m", 60.0)]);
    let (number, seconds) = units.into_iter().find_map(|(unit, seconds)| Some((word.strip_suffix(unit)?, seconds)))?;
    Duration::try_from_secs_f64(number.parse::<f64>().ok()? * seconds).ok()
}

pub fn record(pid: std::num::NonZeroU32, recording: &Path, duration: Option<Duration>) -> Outcome<()> {
    let seconds = duration.unwrap_or(DEFAULT_DURATION).as_secs_f64();
    let command = format!("VM.record_samples \"{}\" {seconds}", recording.display());
    let output = Command::new(std::env::current_exe()?).arg0("jcmd").args([pid.to_string(), command]).output()?;
    if output.status.success() && recording.metadata()?.len() > 0 {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    let reason = said.lines().find(|line| *line != format!("{pid}:")).unwrap_or("it has recorded nothing");
    Err(format!("Error: cannot sample process {pid}: {reason}").into())
}
