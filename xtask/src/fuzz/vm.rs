//! Runs compiled programs on a VM, many to a process.

use super::javac::BATCH_CLASS;
use anyhow::{Context, Result};
use std::io::{BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fmt, thread};

#[derive(Clone)]
pub struct Vm {
    pub launcher: PathBuf,
    pub jdk: PathBuf,
    pub flags: Vec<String>,
    /// For each program.
    pub timeout: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Printed(String),
    /// The exit status, and the start of stderr.
    Crashed(String),
    TimedOut,
}

impl Vm {
    pub fn with_flags(&self, flags: Vec<String>) -> Self {
        Self { flags, ..self.clone() }
    }

    /// One outcome for each name. After a crash or a time-out, a new process runs the remaining programs.
    pub fn run(&self, classes: &Path, names: &[&str]) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        while outcomes.len() < names.len() {
            outcomes.extend(self.run_until_failure(classes, &names[outcomes.len()..])?);
        }
        Ok(outcomes)
    }

    pub fn run_one(&self, classes: &Path, name: &str) -> Result<Outcome> {
        Ok(self.run(classes, &[name])?.remove(0))
    }

    /// The shell command that runs `arguments` as this VM does.
    pub fn command_line(&self, classes: &Path, arguments: &[&str]) -> Result<String> {
        let (launcher, classes) = (self.launcher.to_string_lossy(), classes.to_string_lossy());
        let flags = self.flags.iter().map(String::as_str);
        Ok(shlex::try_join(
            [&*launcher].into_iter().chain(flags).chain(["-cp", &classes]).chain(arguments.iter().copied()),
        )?)
    }

    fn run_until_failure(&self, classes: &Path, names: &[&str]) -> Result<Vec<Outcome>> {
        let mut stderr = tempfile::tempfile()?;
        let mut process = Command::new(&self.launcher)
            .args(&self.flags)
            .args(["-cp", ".", BATCH_CLASS])
            .args(names)
            .current_dir(classes)
            .env("LONGSHIP_JDK", &self.jdk)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?)
            .spawn()
            .with_context(|| format!("cannot run {}", self.launcher.display()))?;
        let stdout = BufReader::new(process.stdout.take().expect("stdout is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));

        let (mut outcomes, mut messages) = (Vec::new(), String::new());
        let has_timed_out = loop {
            match lines.recv_timeout(self.timeout) {
                Ok(line) if line.parse::<i64>().is_ok() => outcomes.push(Outcome::Printed(line)),
                Ok(line) => messages.extend([&line, "\n"]),
                Err(error) => break error == RecvTimeoutError::Timeout,
            }
        };
        if has_timed_out {
            process.kill()?;
        }
        let status = process.wait()?;
        if !status.success() || outcomes.len() != names.len() || !messages.is_empty() {
            let mut bytes = Vec::new();
            stderr.rewind()?;
            stderr.take(2000).read_to_end(&mut bytes)?;
            let report = format!("{status}\n{}{messages}", String::from_utf8_lossy(&bytes).trim_start());
            // A failure after the last line of output counts against the last program.
            outcomes.truncate(names.len() - 1);
            outcomes.push(if has_timed_out { Outcome::TimedOut } else { Outcome::Crashed(report) });
        }
        Ok(outcomes)
    }
}

impl Outcome {
    /// What failures with one cause are likely to share: a crash's first lines, without numbers and generated names.
    pub fn symptom(&self) -> String {
        match self {
            Self::Printed(_) => "wrong result".into(),
            Self::TimedOut => "time-out".into(),
            Self::Crashed(report) => {
                let words = report.lines().take(3).flat_map(str::split_whitespace);
                let is_stable = |word: &&str| word.contains(".rs:") || !word.contains(|c: char| c.is_ascii_digit());
                words.filter(is_stable).take(12).collect::<Vec<_>>().join(" ")
            }
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Printed(line) => write!(f, "prints {line}"),
            Self::TimedOut => f.write_str("times out"),
            Self::Crashed(report) => {
                write!(f, "ends with {}", report.lines().take(6).collect::<Vec<_>>().join("\n    "))
            }
        }
    }
}
