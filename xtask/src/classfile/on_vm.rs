//! Has a real VM define, verify and run mutants. It may refuse one with a `LinkageError`, but must survive them all.

use super::layout::Layout;
use super::{Options, STUCK, mutate, read_corpus};
use crate::{Tally, locations};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use longship_classfile::ClassFile;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::ops::Range;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::{fs, thread};

/// This many mutants share a file, and a process as long as that lasts.
const BATCH_SIZE: u64 = 20_000;

struct Mutant {
    /// That of the original.
    name: String,
    bytes: Vec<u8>,
}

pub fn run(options: &Options, seeds: Range<u64>, tally: &mut Tally) -> Result<()> {
    let (jdk, folder) = (locations::jdk()?, options.out.join("mutants"));
    compile(&jdk, "Subjects.java", &folder.join("originals"))?;
    compile(&jdk, "MutantRunner.java", &folder)?;
    let mut corpus = read_corpus(&folder.join("originals"))?;
    // The outer class is no subject: it only counts their steps.
    corpus.retain(|original| name_of(original).contains('$'));
    let mut stages = BTreeMap::<String, u64>::new();
    for first in seeds.clone().step_by(BATCH_SIZE as usize) {
        let batch = first..seeds.end.min(first.saturating_add(BATCH_SIZE));
        let mutants: Vec<_> = batch.clone().map(|seed| make(&corpus, seed)).collect();
        fs::write(folder.join("batch"), mutants.iter().flat_map(Mutant::record).collect::<Vec<_>>())?;
        let mut outcomes = Vec::new();
        while outcomes.len() < mutants.len() {
            run_until_stopped(options, &jdk, &folder, mutants.len(), &mut outcomes)?;
        }
        for ((seed, mutant), outcome) in batch.zip(mutants).zip(outcomes) {
            let stage = outcome.split(' ').next().unwrap_or_default();
            if matches!(stage, "refused" | "unlinked" | "ran" | "looped") {
                *stages.entry(stage.into()).or_default() += 1;
                tally.passed += 1;
            } else {
                let file = options.out.join(format!("RunMutant{seed}.class"));
                fs::write(&file, mutant.bytes)?;
                println!("FAIL seed {seed}, of {}, on the VM: {outcome}: {}", mutant.name, file.display());
                tally.failed += 1;
            }
        }
    }
    let counts: Vec<_> = stages.iter().map(|(stage, count)| format!("{count} {stage}")).collect();
    println!("on the VM: {}", counts.join(", "));
    Ok(())
}

fn compile(jdk: &Path, source: &str, classes: &Path) -> Result<()> {
    let mut javac = Command::new(jdk.join("bin/javac"));
    javac
        .args(["-g", "-parameters", "-d"])
        .arg(classes)
        .arg(locations::repository().join("xtask/src/classfile").join(source));
    ensure!(javac.status().context("cannot run javac")?.success(), "javac refuses {source}");
    Ok(())
}

fn name_of(original: &Layout) -> String {
    ClassFile::parse_trusted(&original.bytes).expect("the original has been parsed before").name.to_string()
}

fn make(corpus: &[Layout], seed: u64) -> Mutant {
    let mut random = Rng::with_seed(seed);
    // Of two, the larger: it has more code.
    let candidates = [(); 2].map(|()| &corpus[random.usize(..corpus.len())]);
    let original = candidates.into_iter().max_by_key(|original| original.bytes.len()).expect("there are two");
    Mutant { name: name_of(original), bytes: mutate::mutate(original, &mut random) }
}

impl Mutant {
    /// As a `DataInputStream` reads it.
    fn record(&self) -> Vec<u8> {
        let (name_length, length) = (self.name.len() as u16, self.bytes.len() as u32);
        [&name_length.to_be_bytes(), self.name.as_bytes(), &length.to_be_bytes(), &self.bytes].concat()
    }
}

/// Adds at least one outcome.
fn run_until_stopped(
    options: &Options,
    jdk: &Path,
    folder: &Path,
    count: usize,
    outcomes: &mut Vec<String>,
) -> Result<()> {
    let mut process = Command::new(std::path::absolute(&options.vm)?)
        .args(["-Xmx256m", "-XX:+AbortVMOnCompilationFailure"])
        .args(options.flags.split_whitespace())
        .args(["-cp", ".", "MutantRunner", "originals", "batch", &outcomes.len().to_string()])
        .current_dir(folder)
        .env("LONGSHIP_JDK", jdk)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot run {}", options.vm.display()))?;
    let (stdout, (sender, lines)) = (BufReader::new(process.stdout.take().expect("stdout is piped")), mpsc::channel());
    thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
    while outcomes.len() < count {
        let outcome = match lines.recv_timeout(STUCK) {
            Ok(line) => line,
            Err(RecvTimeoutError::Timeout) => format!("stuck for {STUCK:?}"),
            Err(RecvTimeoutError::Disconnected) => format!("crashed with {}", process.wait()?),
        };
        let goes_on = ["refused", "unlinked", "ran", "wrong"].iter().any(|stage| outcome.starts_with(stage));
        outcomes.push(outcome);
        if !goes_on {
            break;
        }
    }
    process.kill()?;
    Ok(process.wait().map(drop)?)
}
