//! Longship's fuzzers, which `docs/fuzzing.md` describes, and its packaging.

mod classfile;
mod dist;
mod fuzz;
mod generate;
mod locations;
mod program;
mod reduce;

use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Builds a tarball with the executable and its manual
    Dist(dist::Options),
    /// Compares tier 0 and optimized code with HotSpot's interpreter, on generated Java programs
    Fuzz(fuzz::Options),
    /// Feeds damaged class files to the class-file crate, and has the VM define, verify and run others
    FuzzClassfile(classfile::Options),
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
}

impl Tally {
    fn report(self) -> ExitCode {
        println!("{} passed, {} failed", self.passed, self.failed);
        ExitCode::from(u8::from(self.failed > 0))
    }
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Dist(options) => dist::run(&options).map(|tarball| {
            println!("{}", tarball.display());
            ExitCode::SUCCESS
        }),
        Task::Fuzz(options) => fuzz::run(&options).map(Tally::report),
        Task::FuzzClassfile(options) => classfile::run(&options).map(Tally::report),
    };
    result.unwrap_or_else(|error| {
        eprintln!("xtask: {error:#}");
        ExitCode::from(2)
    })
}
