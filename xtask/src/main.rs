//! Longship's fuzzers. `docs/fuzzing.md` is their manual.

mod classfile;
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

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Fuzz(options) => fuzz::run(&options),
        Task::FuzzClassfile(options) => classfile::run(&options),
    };
    match result {
        Ok(Tally { passed, failed }) => {
            println!("{passed} passed, {failed} failed");
            ExitCode::from(u8::from(failed > 0))
        }
        Err(error) => {
            eprintln!("xtask: {error:#}");
            ExitCode::from(2)
        }
    }
}
