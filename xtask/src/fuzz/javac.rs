//! Compiles programs, with a javac that stays running.

use crate::program::Program;
use anyhow::{Context, Result, bail};
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use tempfile::TempDir;

/// The main class that runs the programs named by its arguments, each of which prints one line.
pub const BATCH_CLASS: &str = "Batch";

pub struct Javac {
    server: Child,
    answers: BufReader<ChildStdout>,
}

/// A folder of compiled programs, or javac's messages.
pub type Compiled = Result<TempDir, String>;

impl Javac {
    pub fn start(jdk: &Path) -> Result<Self> {
        let mut server = Command::new(jdk.join("bin/java"))
            // HotSpot's optimizing compiler would take more time than it saves.
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/JavacServer.java"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start javac")?;
        let answers = BufReader::new(server.stdout.take().expect("stdout is piped"));
        Ok(Self { server, answers })
    }

    pub fn compile<'a>(&mut self, programs: impl IntoIterator<Item = (&'a str, &'a Program)>) -> Result<Compiled> {
        let folder = TempDir::with_prefix("longship-fuzz-")?;
        let mut cases = String::new();
        for (name, program) in programs {
            fs::write(folder.path().join(format!("{name}.java")), program.source(name))?;
            cases += &format!("case \"{name}\" -> {name}.main(args);\n");
        }
        let main = format!(
            "public static void main(String[] args) {{ for (String name : args) switch (name) {{\n{cases}}} }}"
        );
        fs::write(
            folder.path().join(format!("{BATCH_CLASS}.java")),
            format!("public class {BATCH_CLASS} {{ {main} }}"),
        )?;

        writeln!(self.server.stdin.as_ref().expect("stdin is piped"), "{}", folder.path().display())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        match answer.trim_end() {
            "ok" => Ok(Ok(folder)),
            "failed" => Ok(Err(fs::read_to_string(folder.path().join("javac.log"))?)),
            _ => bail!("javac has stopped"),
        }
    }
}

impl Drop for Javac {
    fn drop(&mut self) {
        // This closes the server's input first, which ends it.
        _ = self.server.wait();
    }
}
