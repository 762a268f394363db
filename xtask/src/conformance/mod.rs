//! `cargo xtask conformance`: runs cases on a VM and on HotSpot, and compares stdout and the exit status.
//! `tests/conformance/README.md` says how a case is written.

mod difference;
mod runner;

use crate::java_source::{self, Source};
use crate::javac::Javac;
use crate::process::{quoted, words_of};
use crate::{Tally, locations};
use anyhow::Result;
use runner::Runner;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

#[derive(clap::Parser)]
pub struct Options {
    /// The VM under test
    #[arg(long, default_value_os_t = locations::executable("release"))]
    vm: PathBuf,
    /// A folder of groups
    #[arg(long, default_value_os_t = locations::repository().join("tests/conformance"))]
    corpus: PathBuf,
    /// More flags for every run of the VM, separated by spaces
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    flags: String,
    /// How many cases run at once
    #[arg(long, short, default_value_t = thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN))]
    jobs: NonZero<usize>,
    /// The seconds that one run may take
    #[arg(long, default_value_t = 120)]
    timeout: u64,
    /// Also list the runs that pass or are skipped
    #[arg(long, short)]
    verbose: bool,
    /// First install the Debian packages that the cases need
    #[arg(long)]
    install: bool,
    /// A folder of programs that scripts find first when they run this VM, such as a cross compiler as `gcc`
    #[arg(long)]
    tools: Option<PathBuf>,
    /// A case to leave out, as GROUP/Name
    #[arg(long)]
    without: Vec<String>,
    /// Groups, or cases as GROUP/Name. Without any, every case runs
    names: Vec<String>,
}

pub fn run(options: &Options) -> Result<Tally> {
    let mut cases = java_source::select(&options.corpus, &options.names)?;
    cases.retain(|case| !options.without.contains(&case.id()));
    if options.install {
        locations::install_packages(&cases)?;
    }
    let runner = Runner {
        vm: locations::Launcher::at(&options.vm)?,
        jdk: locations::jdk()?,
        flags: words_of(&options.flags)?,
        tools: options.tools.clone(),
        timeout: Duration::from_secs(options.timeout),
    };
    let queue = Mutex::new(cases.iter());
    let tally = Mutex::new(Tally::default());
    let work = || {
        let mut javac = Javac::new(&runner.jdk);
        let next = || queue.lock().unwrap().next();
        while let Some(case) = next() {
            let of_case = run_case(&runner, &mut javac, case, options.verbose);
            *tally.lock().unwrap() += of_case;
        }
    };
    thread::scope(|scope| (0..options.jobs.get()).for_each(|_| _ = scope.spawn(work)));
    Ok(tally.into_inner().unwrap())
}

/// Makes each of the case's runs, and prints those that fail.
fn run_case(runner: &Runner, javac: &mut Javac, case: &Source, is_verbose: bool) -> Tally {
    let mut runs = case.header_lines("run");
    if runs.is_empty() {
        runs.push(Vec::new());
    }
    let mut tally = Tally::default();
    for flags in runs {
        let label = if flags.is_empty() { case.id() } else { format!("{} [{}]", case.id(), quoted(&flags)) };
        if !runner.can_run(case) {
            tally.skipped += 1;
            if is_verbose {
                println!("skip {label}");
            }
            continue;
        }
        let result = runner.check(javac, case, &flags);
        tally.count(result.is_ok());
        match result {
            Ok(time) if is_verbose => println!("pass {label} ({:.1} s)", time.as_secs_f64()),
            Ok(_) => {}
            Err(failure) => println!("FAIL {label}: {failure:#}"),
        }
    }
    tally
}
