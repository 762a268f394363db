//! `cargo xtask bench-instructions`: how many instructions of generated code an iteration executes on AArch64, against x86-64.
//!
//! An emulator gives no speed, but it can count. `bench/README.md` gives the method.

use super::measure::{Comparison, Side, field_of};
use super::report::geometric_mean;
use crate::aarch64::{TRIPLE, Toolchain};
use crate::java_source::{self, Source};
use crate::locations::{self, Launcher, repository};
use crate::process::{execute, words};
use anyhow::{Context, Result, ensure};
use longship_abi::window::CODE;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// Both processors get vectors of NEON's width, and compile the same methods at the same points.
const FLAGS: [&str; 3] = ["-XX:MaxVectorSize=16", "-Xbatch", "-XX:-UseStartupCache"];
const WARM_UP_MS: u32 = 6000;
const MEASUREMENT_MS: u32 = 3000;
const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Options {
    /// The build for x86-64
    #[arg(long, default_value_os_t = locations::executable("release"))]
    base: PathBuf,
    /// The build for AArch64
    #[arg(long, default_value_os_t = locations::executable(&format!("{TRIPLE}/release")))]
    vm: PathBuf,
    /// Groups, or benchmarks as GROUP/Name
    #[arg(default_values = ["scalar", "loops"])]
    names: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let benchmarks = java_source::select(&repository().join("bench"), &options.names)?;
    // This build of the emulator has one interface for plugins on both processors.
    execute(Command::new(repository().join("scripts/apt-install")).arg("qemu-user"))?;
    let comparison = Comparison {
        jdk: locations::jdk()?,
        base: Launcher::at(&options.base)?,
        base_flags: FLAGS.map(String::from).into(),
        vm: Launcher::at(&options.vm)?,
        vm_flags: FLAGS.map(String::from).into(),
        is_quick: false,
    };
    let bounds = words![format!("-DCODE_START={}", CODE.start), format!("-DCODE_END={}", CODE.end)];
    let plugin = comparison.library(&repository().join("xtask/src/bench/instruction_counter.c"), &bounds)?;
    let counting = |emulator: &str| words![emulator, "-cpu", "max", "-plugin", plugin.display()];
    let on_arm = [words!["env"], Toolchain::install()?.variables(), counting("qemu-aarch64")].concat();
    let on_x86 = counting("qemu-x86_64");

    println!("{:<24}{:>14}{:>14}{:>8}", "per iteration", "x86-64", "AArch64", "ratio");
    for group in benchmarks.chunk_by(|a, b| a.group() == b.group()) {
        let mut ratios = Vec::new();
        for benchmark in group {
            let [base, vm] = comparison.sides(benchmark)?;
            let count = |emulator, side| per_iteration(&comparison, emulator, side, benchmark);
            let (x86, arm) = std::thread::scope(|scope| {
                let x86 = scope.spawn(|| count(&on_x86, &base));
                let arm = count(&on_arm, &vm);
                (x86.join().expect("counting does not panic"), arm)
            });
            let (x86, arm) = (x86?, arm?);
            println!("{:<24}{x86:>14.0}{arm:>14.0}{:>8.2}", benchmark.id(), arm / x86);
            ratios.push(arm / x86);
        }
        println!("{:<52}{:>8.2}", format!("{}: geometric mean", group[0].group()), geometric_mean(ratios.into_iter()));
    }
    Ok(())
}

/// From the difference between a run that only warms up, and a longer one.
fn per_iteration(comparison: &Comparison, emulator: &[String], side: &Side, benchmark: &Source) -> Result<f64> {
    let totals = |measurement_ms| -> Result<(f64, f64)> {
        let command = [emulator, &side.command(benchmark, benchmark.name(), WARM_UP_MS, measurement_ms)].concat();
        let run = comparison.sandbox().run_to_success(&command, TIMEOUT)?;
        let number = |name| field_of(&run, name).and_then(|text| text.parse().ok());
        number("iterations").zip(number("instructions")).context("a run has printed no counts")
    };
    let ((few, before), (many, after)) = (totals(0)?, totals(MEASUREMENT_MS)?);
    ensure!(many > few && after > before, "{} has not done more in the longer run", benchmark.id());
    Ok((after - before) / (many - few))
}
