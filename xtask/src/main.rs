//! Longship's runners, lints, fuzzers and packaging. `docs/testing.md` says when to use which.

mod aarch64;
mod bench;
mod cache;
mod check;
mod classfile;
mod conformance;
mod dist;
mod fuzz;
mod generate;
mod java_source;
mod javac;
mod lint_java;
mod locations;
mod process;
mod program;
mod reduce;

use anyhow::Result;
use clap::Parser;
use std::fmt;
use std::ops::AddAssign;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Compares the speed of benchmarks with HotSpot's
    Bench(bench::Options),
    /// Counts the instructions that benchmarks execute on AArch64, against x86-64
    BenchInstructions(bench::instructions::Options),
    /// Compares Tomcat under load with the same on HotSpot
    BenchTomcat(bench::tomcat::Options),
    /// Runs the conformance cases, compilations and fuzzers of CI on the dev build
    Check,
    /// Makes a release build, and runs every conformance case, all of java.base and long fuzzer batches on it
    CheckAll,
    /// Shows how the compiler's time and memory grow with a method
    CompileScaling(bench::compile_scaling::Options),
    /// Compares the output of conformance cases with HotSpot's
    Conformance(conformance::Options),
    /// Builds a tarball with the executable and its manual
    Dist(dist::Options),
    /// Compares tier 0 and optimized code with HotSpot's interpreter, on generated Java programs
    Fuzz(fuzz::Options),
    /// Feeds damaged class files to the class-file crate, and has the VM define, verify and run others
    FuzzClassfile(classfile::Options),
    /// Compiles each Java file with every lint of javac on
    LintJava,
    /// Builds for another processor, and runs the tests under an emulator
    Test(check::Emulated),
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
    skipped: u64,
}

impl Tally {
    fn count(&mut self, has_passed: bool) {
        if has_passed { self.passed += 1 } else { self.failed += 1 }
    }

    fn report(self) -> ExitCode {
        println!("{self}");
        ExitCode::from(u8::from(self.failed > 0))
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.skipped > 0 {
            writeln!(f, "{} skipped: they cannot run on this VM with these flags", self.skipped)?;
        }
        write!(f, "{} passed, {} failed", self.passed, self.failed)
    }
}

fn run(task: Task) -> Result<ExitCode> {
    process::stop_children_on_interrupt()?;
    match task {
        Task::Bench(options) => bench::run(&options),
        Task::BenchInstructions(options) => bench::instructions::run(&options).map(|()| ExitCode::SUCCESS),
        Task::BenchTomcat(options) => bench::tomcat::run(&options).map(Tally::report),
        Task::Check => check::quick().map(Tally::report),
        Task::CheckAll => check::all().map(Tally::report),
        Task::CompileScaling(options) => bench::compile_scaling::run(&options).map(|()| ExitCode::SUCCESS),
        Task::Conformance(options) => conformance::run(&options).map(Tally::report),
        Task::Dist(options) => {
            println!("{}", dist::run(&options)?.display());
            Ok(ExitCode::SUCCESS)
        }
        Task::Fuzz(options) => fuzz::run(&options).map(Tally::report),
        Task::FuzzClassfile(options) => classfile::run(&options).map(Tally::report),
        Task::Test(options) => check::emulated(&options).map(Tally::report),
        Task::LintJava => lint_java::run().map(Tally::report),
    }
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::from(2)
    })
}
