//! The stock JDK's compiler, kept running: one that has warmed up is many times faster than a new one.

use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

pub struct Javac {
    jdk: PathBuf,
    /// Started by the first compilation.
    server: Option<Server>,
}

struct Server {
    process: Child,
    answers: BufReader<ChildStdout>,
}

/// Success, or javac's messages.
pub type Verdict = Result<(), String>;

impl Javac {
    pub fn new(jdk: &Path) -> Self {
        Self { jdk: jdk.to_owned(), server: None }
    }

    pub fn compile(&mut self, arguments: &[String]) -> Result<Verdict> {
        let server = match &mut self.server {
            Some(server) => server,
            none => none.insert(Server::start(&self.jdk)?),
        };
        writeln!(server.process.stdin.as_ref().expect("stdin is piped"), "-proc:none\t{}", arguments.join("\t"))?;
        let mut answer = Vec::new();
        server.answers.read_until(0, &mut answer)?;
        ensure!(answer.pop() == Some(0), "javac has stopped");
        Ok(if answer.is_empty() { Ok(()) } else { Err(String::from_utf8_lossy(&answer).into()) })
    }
}

impl Server {
    fn start(jdk: &Path) -> Result<Self> {
        let mut process = Command::new(jdk.join("bin/java"))
            // HotSpot's optimizing compiler would take more time than it saves.
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m", "-Xss8m"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/JavacServer.java"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start javac")?;
        let answers = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(Self { process, answers })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This closes the server's input first, which ends it.
        _ = self.process.wait();
    }
}
