//! `cargo xtask fuzz`: runs generated programs in tier 0, in optimized code and on HotSpot, and compares them.

mod failure;
mod flags;
mod javac;
mod vm;

use crate::program::Program;
use crate::{Tally, generate, locations};
use anyhow::{Context, Result, anyhow, bail};
use failure::Failure;
use javac::Javac;
use std::collections::HashSet;
use std::num::NonZero;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};
use vm::{Outcome, Vm};

/// This many programs share a run of javac, of HotSpot and of tier 0.
const BATCH_SIZE: u64 = 50;
/// Seeds with the same quotient by this share their flags, and so a process for their optimized run.
const GROUP_SIZE: u64 = 10;

#[derive(clap::Parser)]
pub struct Options {
    /// The seed of the first program. Each later one has the next number
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to try
    #[arg(long, default_value_t = 200)]
    count: u64,
    /// Give the programs value classes. The VM's own javac compiles them, and HotSpot runs a copy with identity classes
    #[arg(long)]
    values: bool,
    /// Give the programs kernels that use the Vector API
    #[arg(long, conflicts_with = "values")]
    vectors: bool,
    /// Fill the start-up cache first, by a run of each program or of one whose nested classes differ
    #[arg(long)]
    warm: bool,
    /// The Longship executable
    #[arg(long, default_value_os_t = locations::executable("debug"))]
    vm: PathBuf,
    /// More flags for every optimized run, separated by spaces
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    flags: String,
    /// How many batches run at once
    #[arg(long, default_value_t = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN))]
    jobs: NonZero<usize>,
    /// The seconds that one program may take
    #[arg(long, default_value_t = 30)]
    timeout: u64,
    /// The seconds to spend on reducing one failure
    #[arg(long, default_value_t = 120)]
    reduce_seconds: u64,
    /// Start no more batches after this many failures
    #[arg(long, default_value = "1")]
    max_failures: NonZero<u64>,
    /// Where failing programs are saved
    #[arg(long, default_value_os_t = locations::cargo_target().join("fuzz"))]
    out: PathBuf,
    /// Print the programs instead of running them
    #[arg(long)]
    print: bool,
}

struct Case {
    seed: u64,
    name: String,
    program: Program,
}

impl Case {
    fn new(seed: u64, options: &Options) -> Self {
        let program = match options {
            Options { values: true, .. } => generate::program_with_values(seed),
            Options { vectors: true, .. } => generate::program_with_vectors(seed),
            _ => generate::program(seed),
        };
        Self { seed, name: format!("Fuzz{seed}"), program }
    }
}

struct Campaign<'a> {
    options: &'a Options,
    oracle: Vm,
    tier_0: Vm,
    started: Instant,
    progress: Mutex<Progress>,
}

struct Progress {
    seeds_left: Range<u64>,
    tally: Tally,
    /// Only the first failure with each symptom is reduced.
    symptoms: HashSet<String>,
}

pub fn run(options: &Options) -> Result<Tally> {
    let seeds = options.seed..options.seed.checked_add(options.count).context("the seed is too large")?;
    if options.print {
        seeds.map(|seed| Case::new(seed, options)).for_each(|case| print!("{}", case.program.source(&case.name)));
        std::process::exit(0);
    }
    let launcher = locations::Launcher::at(&options.vm)?.path;
    let timeout = Duration::from_secs(options.timeout);
    let flags = flags::needed(options).into_iter().chain(["-Xint"]).map(String::from).collect();
    let tier_0 = Vm { launcher, jdk: locations::jdk()?, flags, timeout };
    let stock_flags = options.vectors.then_some(flags::FOR_VECTORS).into_iter().chain(["-Xint"]).map(String::from);
    let campaign = Campaign {
        options,
        oracle: Vm { launcher: tier_0.jdk.join("bin/java"), ..tier_0.with_flags(stock_flags.collect()) },
        tier_0,
        started: Instant::now(),
        progress: Mutex::new(Progress { seeds_left: seeds, tally: Tally::default(), symptoms: HashSet::new() }),
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..options.jobs.get()).map(|_| scope.spawn(|| campaign.work())).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| anyhow!("a worker panicked"))?)
    })?;
    Ok(std::mem::take(&mut campaign.progress().tally))
}

impl Campaign<'_> {
    fn progress(&self) -> std::sync::MutexGuard<'_, Progress> {
        self.progress.lock().expect("no worker panics while it holds the lock")
    }

    fn next_batch(&self) -> Option<Range<u64>> {
        let mut progress = self.progress();
        let Range { start, end } = progress.seeds_left;
        progress.seeds_left.start = end.min(start.saturating_add(BATCH_SIZE));
        (start < end && progress.tally.failed < self.options.max_failures.get())
            .then(|| start..progress.seeds_left.start)
    }

    fn work(&self) -> Result<()> {
        let mut javac = Javac::new(&self.tier_0);
        while let Some(seeds) = self.next_batch() {
            let cases: Vec<_> = seeds.map(|seed| Case::new(seed, self.options)).collect();
            self.run_batch(&cases, &mut javac).inspect_err(|_| self.progress().seeds_left = 0..0)?;
        }
        Ok(())
    }

    fn run_batch(&self, cases: &[Case], javac: &mut Javac) -> Result<()> {
        let compiled = javac.compile(cases.iter().map(|case| (case.name.as_str(), &case.program)))?;
        let folder = compiled.map_err(|log| anyhow!("javac refuses a generated program:\n{log}"))?;
        let (classes, names) = (folder.path(), cases.iter().map(|case| case.name.as_str()).collect::<Vec<_>>());
        let expected = self.oracle.run(folder.stock_path(), &names)?;
        if let Some(index) = expected.iter().position(|outcome| !matches!(outcome, Outcome::Printed(_))) {
            bail!("on HotSpot, {} {}", names[index], expected[index]);
        }

        let mut runs = vec![(self.tier_0.clone(), 0..cases.len())];
        let mut start = 0;
        for group in cases.chunk_by(|a, b| a.seed / GROUP_SIZE == b.seed / GROUP_SIZE) {
            let mut flags = flags::random(group[0].seed / GROUP_SIZE, self.options);
            flags.extend(self.options.flags.split_whitespace().map(String::from));
            runs.push((self.tier_0.with_flags(flags), start..start + group.len()));
            start += group.len();
        }
        if self.options.warm {
            self.fill_cache(cases, &runs[1..], javac)?;
        }
        let mut failed = HashSet::new();
        for (vm, range) in runs {
            for (index, outcome) in range.clone().zip(vm.run(classes, &names[range.clone()])?) {
                if outcome != expected[index] && failed.insert(index) {
                    let (case, expected, company) = (&cases[index], &expected[index], &names[range.start..=index]);
                    self.report(&Failure { case, vm: vm.clone(), outcome, expected, classes, company }, javac)?;
                }
            }
        }

        let tally = &mut self.progress().tally;
        tally.passed += (cases.len() - failed.len()) as u64;
        let (done, seconds) = (tally.passed + tally.failed, self.started.elapsed().as_secs_f64());
        eprintln!("{done} of {} programs in {seconds:.0} s, {:.1} a second", self.options.count, done as f64 / seconds);
        Ok(())
    }

    /// Every other program has the fields of its nested classes in another order, which leaves its main class as it is.
    fn fill_cache(&self, cases: &[Case], runs: &[(Vm, Range<usize>)], javac: &mut Javac) -> Result<()> {
        let mut programs: Vec<_> = cases.iter().map(|case| case.program.clone()).collect();
        for (_, members) in programs.iter_mut().step_by(2).flat_map(|program| &mut program.classes) {
            members.fields.reverse();
        }
        let names: Vec<_> = cases.iter().map(|case| case.name.as_str()).collect();
        let classes = javac.compile(names.iter().copied().zip(&programs))?.map_err(|log| anyhow!(log))?;
        runs.iter().try_for_each(|(vm, range)| vm.run(classes.path(), &names[range.clone()]).map(drop))
    }

    fn report(&self, failure: &Failure, javac: &mut Javac) -> Result<()> {
        let Failure { case, vm, outcome, expected, .. } = failure;
        let is_new = {
            let mut progress = self.progress();
            progress.tally.failed += 1;
            progress.symptoms.insert(outcome.symptom())
        };
        let (seed, seconds) = (case.seed, self.started.elapsed().as_secs());
        if !is_new {
            println!("FAIL seed {seed}, after {seconds} s, like an earlier one: {}", outcome.symptom());
            return Ok(());
        }
        println!(
            "FAIL seed {seed}, after {seconds} s, with {}\n  HotSpot {expected}\n  Longship {outcome}",
            vm.flags.join(" ")
        );
        println!("To reproduce seed {seed}:\n{}", failure.investigate(javac, &self.oracle, self.options)?);
        Ok(())
    }
}
