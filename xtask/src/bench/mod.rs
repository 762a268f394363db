//! `cargo xtask bench`: runs each benchmark on HotSpot and on the VM under test, and compares them. `bench/README.md` gives
//! the method.

mod chart;
pub mod compile_scaling;
pub mod instructions;
mod measure;
mod report;
pub mod tomcat;

use crate::java_source::{self, Source};
use crate::locations::{self, Launcher};
use crate::process::words_of;
use anyhow::{Result, ensure};
use measure::Comparison;
use report::{Report, Row};
use std::path::PathBuf;
use std::process::ExitCode;

const GROUPS: [&str; 12] = [
    "apps", "startup", "scalar", "library", "context", "loops", "alloc", "values", "vectors", "crypto", "runtime",
    "heap",
];
/// Ends the name of a benchmark's twin that has primitives in place of its value objects.
const FLAT_SUFFIX: &str = "Flat";

#[derive(clap::Args)]
pub struct Options {
    /// The VM under test
    #[arg(long, default_value_os_t = locations::executable("release"))]
    vm: PathBuf,
    /// A folder of GROUP/Name.java files
    #[arg(long, default_value_os_t = locations::repository().join("bench"))]
    corpus: PathBuf,
    /// More flags for the VM under test
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    vm_flags: String,
    /// More flags for HotSpot
    #[arg(long, default_value = "", allow_hyphen_values = true)]
    base_flags: String,
    /// Compare with this VM instead of HotSpot, such as an earlier build
    #[arg(long)]
    base: Option<PathBuf>,
    /// Short time boxes: under 45 s a group, and noisier
    #[arg(long)]
    quick: bool,
    /// Also write every figure to this file
    #[arg(long)]
    json: Option<PathBuf>,
    /// Also draw the speeds in this file, as SVG
    #[arg(long, conflicts_with = "base")]
    chart: Option<PathBuf>,
    /// Fail if the geometric mean is under this
    #[arg(long, default_value_t = 0.0)]
    at_least: f64,
    /// Groups, or benchmarks as GROUP/Name. Without any, all run
    names: Vec<String>,
}

pub fn run(options: &Options) -> Result<ExitCode> {
    let rank = |source: &Source| GROUPS.iter().position(|&group| group == source.group());
    let mut benchmarks = java_source::select(&options.corpus, &options.names)?;
    benchmarks.retain(|source| rank(source).is_some() && !source.name().ends_with(FLAT_SUFFIX));
    benchmarks.sort_by_key(rank);
    ensure!(!benchmarks.is_empty(), "no benchmark in any of the groups {}", GROUPS.join(", "));

    let jdk = locations::jdk()?;
    let comparison = Comparison {
        base: Launcher::at(options.base.as_ref().unwrap_or(&jdk.join("bin/java")))?,
        base_flags: words_of(&options.base_flags)?,
        vm: Launcher::at(&options.vm)?,
        vm_flags: words_of(&options.vm_flags)?,
        is_quick: options.quick,
        jdk,
    };
    let base_name = if options.base.is_some() { "base" } else { "HotSpot" };
    println!("{}", report::heading(base_name, benchmarks.iter().any(|source| source.group() == "values")));
    let rows = benchmarks.iter().map(|source| Row::new(source.id(), comparison.measure(source)));
    let report = Report::new(rows.inspect(|row| println!("{row}")).collect(), options.quick);
    println!("{}", report.summary(base_name));

    if let Some(file) = &options.json {
        std::fs::write(file, serde_json::to_string_pretty(&report)? + "\n")?;
    }
    if let Some(file) = &options.chart {
        svg::save(file, &chart::draw(&report))?;
    }
    Ok(ExitCode::from(u8::from(report.failed > 0 || report.geomean < options.at_least)))
}
