//! Compiles programs, with a javac that stays running.

use super::flags;
use super::vm::Vm;
use crate::program::{Dialect, Program};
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
    /// It compiles value classes.
    longship: Vm,
}

/// Folders of sources and their classes.
pub struct Classes {
    stock: TempDir,
    /// Absent if no program has value classes.
    with_values: Option<TempDir>,
}

impl Classes {
    pub fn path(&self) -> &Path {
        self.with_values.as_ref().unwrap_or(&self.stock).path()
    }

    /// Those for HotSpot.
    pub fn stock_path(&self) -> &Path {
        self.stock.path()
    }
}

/// Compiled programs, or javac's messages.
pub type Compiled = Result<Classes, String>;

/// Returns the folder, and the files in it.
fn write_sources(programs: &[(&str, &Program)], dialect: Dialect) -> Result<(TempDir, Vec<String>)> {
    let folder = TempDir::with_prefix("longship-fuzz-")?;
    let cases: String = programs.iter().map(|(name, _)| format!("case \"{name}\" -> {name}.main(args);\n")).collect();
    let main = format!(
        "public static void main(String[] args) throws Exception {{ for (String name : args) switch (name) {{\n{cases}}} }}"
    );
    let sources = programs.iter().map(|&(name, program)| (name, program.source_in(dialect, name)));
    let mut files = Vec::new();
    for (name, source) in sources.chain([(BATCH_CLASS, format!("public class {BATCH_CLASS} {{ {main} }}"))]) {
        files.push(format!("{name}.java"));
        fs::write(folder.path().join(format!("{name}.java")), source)?;
    }
    Ok((folder, files))
}

impl Javac {
    pub fn start(longship: &Vm) -> Result<Self> {
        let mut server = Command::new(longship.jdk.join("bin/java"))
            // HotSpot's optimizing compiler would take more time than it saves.
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/src/fuzz/JavacServer.java"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot start javac")?;
        let answers = BufReader::new(server.stdout.take().expect("stdout is piped"));
        Ok(Self { server, answers, longship: longship.clone() })
    }

    pub fn compile<'a>(&mut self, programs: impl IntoIterator<Item = (&'a str, &'a Program)>) -> Result<Compiled> {
        let programs: Vec<_> = programs.into_iter().collect();
        let (stock, _) = write_sources(&programs, Dialect::Stock)?;
        writeln!(self.server.stdin.as_ref().expect("stdin is piped"), "{}", stock.path().display())?;
        let mut answer = String::new();
        self.answers.read_line(&mut answer)?;
        match answer.trim_end() {
            "ok" if programs.iter().all(|(_, program)| program.value_classes.is_empty()) => {
                Ok(Ok(Classes { stock, with_values: None }))
            }
            "ok" => Ok(self.compile_values(&programs)?.map(|folder| Classes { stock, with_values: Some(folder) })),
            "failed" => Ok(Err(fs::read_to_string(stock.path().join("javac.log"))?)),
            _ => bail!("javac has stopped"),
        }
    }

    fn compile_values(&self, programs: &[(&str, &Program)]) -> Result<Result<TempDir, String>> {
        let (folder, files) = write_sources(programs, Dialect::Longship)?;
        let mut javac = Command::new(&self.longship.launcher);
        javac.args(["javac", "-proc:none", "-Xlint:none"]).args(flags::FOR_VALUES).args(files);
        let output = javac.current_dir(folder.path()).env("LONGSHIP_JDK", &self.longship.jdk).output()?;
        Ok(if output.status.success() { Ok(folder) } else { Err(String::from_utf8_lossy(&output.stderr).into()) })
    }
}

impl Drop for Javac {
    fn drop(&mut self) {
        // This closes the server's input first, which ends it.
        _ = self.server.wait();
    }
}
