//! Confirms a failure, reduces it, and saves what reproduces it.

use super::javac::{BATCH_CLASS, Javac};
use super::vm::{Outcome, Vm};
use super::{Case, Options, flags};
use crate::program::Program;
use crate::reduce::reduce;
use anyhow::{Result, anyhow};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub struct Failure<'a> {
    pub case: &'a Case,
    pub vm: Vm,
    pub outcome: Outcome,
    pub expected: &'a Outcome,
    pub classes: &'a Path,
    /// The programs that were given to the same VM, up to this one.
    pub company: &'a [&'a str],
}

impl Failure<'_> {
    /// Returns the lines that tell how to reproduce the failure.
    pub fn investigate(&self, javac: &mut Javac, oracle: &Vm, options: &Options) -> Result<String> {
        let name = self.case.name.as_str();
        let folder = options.out.join(name);
        let mut vm = self.vm.clone();
        if !self.shows_in(&self.case.program, &vm, javac, oracle)? {
            let saved = save(self.classes, &folder)?;
            let command = vm.command_line(&saved, &[&[BATCH_CLASS], self.company].concat())?;
            return Ok(format!("  It does not fail when it runs alone. It ran as:\n  {command}"));
        }

        let deadline = Instant::now() + Duration::from_secs(options.reduce_seconds);
        for flag in self.vm.flags.iter().filter(|flag| flags::is_dispensable(flag)) {
            let fewer = vm.with_flags(vm.flags.iter().filter(|&other| other != flag).cloned().collect());
            if Instant::now() < deadline && self.shows_in(&self.case.program, &fewer, javac, oracle)? {
                vm = fewer;
            }
        }
        let mut error = None;
        let reduced = reduce(self.case.program.clone(), |candidate| {
            (Instant::now() < deadline).then_some(())?;
            self.shows_in(candidate, &vm, javac, oracle).map_err(|it| error = Some(it)).ok()
        });
        error.map_or(Ok(()), Err)?;

        let classes = javac.compile([(name, &reduced)])?.map_err(|log| anyhow!(log))?;
        let saved = save(classes.path(), &folder)?;
        let (file, source) = (saved.join(format!("{name}.java")), reduced.source(name));
        let mut header = format!("// run: {}\n", vm.flags.join(" "));
        if options.vectors {
            header += &format!("// java: {}\n", flags::FOR_VECTORS.replace('=', " "));
        }
        // HotSpot cannot run this source, so a case needs what the other dialect prints.
        if !reduced.value_classes.is_empty()
            && let Outcome::Printed(line) = oracle.run_one(classes.stock_path(), name)?
        {
            header += &format!("// java: {}\n", flags::FOR_VALUES[1..].join(" ").replace("exports=", "exports "));
            fs::write(saved.join(format!("{name}.expected")), line + "\n")?;
        }
        fs::write(&file, header + &source)?;
        fs::write(saved.join("original.txt"), self.case.program.source(name))?;
        Ok(format!("  {} ({} lines)\n  {}", file.display(), source.lines().count(), vm.command_line(&saved, &[name])?))
    }

    fn shows_in(&self, program: &Program, vm: &Vm, javac: &mut Javac, oracle: &Vm) -> Result<bool> {
        let name = self.case.name.as_str();
        let Ok(classes) = javac.compile([(name, program)])? else { return Ok(false) };
        let outcome = vm.run_one(classes.path(), name)?;
        if outcome.symptom() != self.outcome.symptom() {
            return Ok(false);
        }
        let expected = oracle.run_one(classes.stock_path(), name)?;
        Ok(matches!(expected, Outcome::Printed(_)) && outcome != expected)
    }
}

fn save(classes: &Path, folder: &Path) -> Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for entry in fs::read_dir(classes)? {
        let entry = entry?;
        fs::copy(entry.path(), folder.join(entry.file_name()))?;
    }
    Ok(folder.canonicalize()?)
}
