//! Compiles programs, for HotSpot and for Longship.

use super::flags;
use super::vm::Vm;
use crate::process::words;
use crate::program::{Dialect, Program};
use anyhow::Result;
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// The main class that runs the programs named by its arguments, each of which prints one line.
pub const BATCH_CLASS: &str = "Batch";

pub struct Javac {
    stock: crate::javac::Javac,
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
    pub fn new(longship: &Vm) -> Self {
        Self { stock: crate::javac::Javac::new(&longship.jdk), longship: longship.clone() }
    }

    pub fn compile<'a>(&mut self, programs: impl IntoIterator<Item = (&'a str, &'a Program)>) -> Result<Compiled> {
        let programs: Vec<_> = programs.into_iter().collect();
        let (stock, files) = write_sources(&programs, Dialect::Stock)?;
        let mut arguments = words!["-Xlint:none", flags::FOR_VECTORS, "-cp", stock.path().display()];
        arguments.extend(files.iter().map(|file| stock.path().join(file).display().to_string()));
        if let Err(messages) = self.stock.compile(&arguments)? {
            return Ok(Err(messages));
        }
        if programs.iter().all(|(_, program)| program.value_classes.is_empty()) {
            return Ok(Ok(Classes { stock, with_values: None }));
        }
        Ok(self.compile_values(&programs)?.map(|folder| Classes { stock, with_values: Some(folder) }))
    }

    fn compile_values(&self, programs: &[(&str, &Program)]) -> Result<Result<TempDir, String>> {
        let (folder, files) = write_sources(programs, Dialect::Longship)?;
        let mut javac = Command::new(&self.longship.launcher);
        javac.args(["javac", "-proc:none", "-Xlint:none"]).args(flags::FOR_VALUES).args(files);
        let output = javac.current_dir(folder.path()).env("LONGSHIP_JDK", &self.longship.jdk).output()?;
        Ok(if output.status.success() { Ok(folder) } else { Err(String::from_utf8_lossy(&output.stderr).into()) })
    }
}
