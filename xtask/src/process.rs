//! Runs programs that may hang, flood their output or leave children behind.

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};
use tempfile::TempDir;
use wait4::Wait4;

/// A program that prints more is stopped before it fills the disk.
const MAX_OUTPUT: u64 = 64 << 20;
const WATCH_INTERVAL: Duration = Duration::from_millis(100);
/// These would add options to a VM's, or to its paths. Cargo sets the last for the programs that it runs.
const AMBIENT_VARIABLES: [&str; 5] =
    ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH", "LD_LIBRARY_PATH"];

/// The process groups that are running. A terminal's interrupt does not reach them by itself.
static GROUPS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// Makes an interrupt end the programs that [`Sandbox::run`] has started, and then this process.
pub fn stop_children_on_interrupt() -> Result<()> {
    Ok(ctrlc::set_handler(|| {
        // The lock is held to the end, so that no more are started.
        let groups = GROUPS.lock().unwrap();
        groups.iter().copied().for_each(kill);
        std::process::exit(130)
    })?)
}

fn kill(group: Pid) {
    // It may have ended already.
    _ = kill_process_group(group, Signal::KILL);
}

/// Runs a tool that shares this process's output, and must succeed.
pub fn execute(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} has failed");
    Ok(())
}

/// The words as a shell would need them.
pub fn quoted(words: &[String]) -> String {
    shlex::try_join(words.iter().map(String::as_str)).expect("no word has a zero byte")
}

/// Writes an executable that runs `words` with its own arguments after them.
pub fn write_wrapper(path: &Path, words: &[String]) -> Result<()> {
    let text = tempfile::NamedTempFile::new()?;
    std::fs::write(&text, format!("#!/bin/bash\nexec {} \"$@\"\n", quoted(words)))?;
    // Were it written here, a child that another thread forks could hold it open for writing, and it would not start.
    execute(Command::new("install").arg(text.path()).arg(path))
}

/// Splits the value of an option such as `--flags`.
pub fn words_of(text: &str) -> Result<Vec<String>> {
    shlex::split(text).with_context(|| format!("unmatched quote in {text}"))
}

/// A `Vec<String>` of anything that can be displayed.
macro_rules! words {
    ($($word:expr),* $(,)?) => { Vec::from([$($word.to_string()),*]) };
}
pub(crate) use words;

#[derive(Copy, Clone, PartialEq, Eq, Debug)]
pub enum End {
    Exited(ExitStatus),
    TimedOut(Duration),
    Flooded,
}

impl End {
    /// `None` unless the program has ended by itself, and not by a signal.
    pub fn code(self) -> Option<i32> {
        if let Self::Exited(status) = self { status.code() } else { None }
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(status) => status.fmt(f),
            Self::TimedOut(limit) => write!(f, "timed out after {:.0} s", limit.as_secs_f64()),
            Self::Flooded => write!(f, "stopped after {} MB of output", MAX_OUTPUT >> 20),
        }
    }
}

pub struct Finished {
    pub end: End,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub wall_time: Duration,
    pub peak_megabytes: f64,
    /// Its working folder.
    pub folder: TempDir,
}

impl Finished {
    /// The start of stderr, and of a crash report that would go with the folder, as indented lines to append to a message.
    pub fn excerpt(&self) -> String {
        let start = |label: &str, bytes: &[u8], count: usize| -> String {
            String::from_utf8_lossy(bytes)
                .lines()
                .take(count)
                .map(|line| format!("\n  {label:<10}{line:.200}"))
                .collect()
        };
        let mut files = std::fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let report = files.find(|file| file.file_name().to_string_lossy().starts_with("hs_err_pid"));
        let report = report.and_then(|file| std::fs::read(file.path()).ok()).unwrap_or_default();
        start("stderr:", &self.stderr, 12) + &start("report:", &report, 60)
    }
}

/// Gives each program an empty folder, and an environment that names one JDK and no options.
#[derive(Copy, Clone)]
pub struct Sandbox<'a> {
    pub jdk: &'a Path,
    pub variables: &'a [(&'a str, &'a str)],
}

impl Sandbox<'_> {
    pub fn command(self, words: &[String]) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env("JAVA_HOME", self.jdk).env("LONGSHIP_JDK", self.jdk);
        command.envs(self.variables.iter().copied());
        for name in AMBIENT_VARIABLES {
            command.env_remove(name);
        }
        command
    }

    pub fn run(self, words: &[String], timeout: Duration) -> Result<Finished> {
        let folder = TempDir::with_prefix("longship-run-")?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        let mut command = self.command(words);
        command.current_dir(&folder).process_group(0);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);

        let mut groups = GROUPS.lock().unwrap();
        let start = Instant::now();
        let child = command.spawn().with_context(|| format!("cannot run {}", words[0]))?;
        let group = Pid::from_child(&child);
        groups.push(group);
        drop(groups);

        // This thread only waits, so that it sees the end without delay.
        let (running, has_ended) = mpsc::channel::<()>();
        let outputs = [&stdout, &stderr];
        let (usage, wall_time, stopped) = thread::scope(|scope| {
            let watchdog = scope.spawn(move || {
                while has_ended.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    let is_flooded = outputs.iter().any(|file| file.metadata().is_ok_and(|it| it.len() > MAX_OUTPUT));
                    if is_flooded || start.elapsed() >= timeout {
                        kill(group);
                        return Some(if is_flooded { End::Flooded } else { End::TimedOut(timeout) });
                    }
                }
                None
            });
            let usage = child.wait4();
            let wall_time = start.elapsed();
            drop(running);
            (usage, wall_time, watchdog.join().expect("the watchdog does not panic"))
        });
        kill(group);
        GROUPS.lock().unwrap().retain(|&other| other != group);

        let usage = usage?;
        Ok(Finished {
            end: stopped.unwrap_or(End::Exited(usage.status)),
            stdout: contents(stdout)?,
            stderr: contents(stderr)?,
            wall_time,
            peak_megabytes: usage.rusage.maxrss as f64 / f64::from(1 << 20),
            folder,
        })
    }

    /// As [`Self::run`], for a program that must succeed.
    pub fn run_to_success(self, words: &[String], timeout: Duration) -> Result<Finished> {
        let run = self.run(words, timeout)?;
        ensure!(run.end.code() == Some(0), "{}{}\n  repro:    {}", run.end, run.excerpt(), quoted(words));
        Ok(run)
    }
}

fn contents(mut file: File) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, timeout: Duration) -> Finished {
        Sandbox { jdk: Path::new("/jdk"), variables: &[] }.run(&words!["sh", "-c", script], timeout).unwrap()
    }

    #[test]
    fn an_excerpt_shows_a_crash_report() {
        let run = shell("echo oops >&2; echo SIGSEGV > hs_err_pid7.log", Duration::from_secs(60));
        assert_eq!(run.excerpt(), "\n  stderr:   oops\n  report:   SIGSEGV");
    }

    #[test]
    fn it_keeps_the_output_and_the_status() {
        let run = shell("echo $LONGSHIP_JDK; echo oops >&2; exit 3", Duration::from_secs(60));
        assert_eq!((run.end.code(), &run.stdout[..], &run.stderr[..]), (Some(3), &b"/jdk\n"[..], &b"oops\n"[..]));
    }

    #[test]
    fn it_stops_a_program_that_hangs_or_floods() {
        assert_eq!(shell("sleep 600", Duration::ZERO).end, End::TimedOut(Duration::ZERO));
        assert_eq!(shell("yes", Duration::from_secs(60)).end, End::Flooded);
    }
}
