//! Times one benchmark on two VMs.

use super::FLAT_SUFFIX;
use crate::cache::{self, digest, stamp};
use crate::java_source::{self, Source};
use crate::locations::{Launcher, repository};
use crate::process::{Finished, Sandbox, words};
use anyhow::{Context, Result, bail};
use serde::Serialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

const HEAP: &str = "-Xmx512m";
const BASE_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Comparison {
    pub jdk: PathBuf,
    pub base: Launcher,
    pub base_flags: Vec<String>,
    pub vm: Launcher,
    pub vm_flags: Vec<String>,
    pub is_quick: bool,
}

/// One round on one VM.
#[derive(Serialize)]
pub struct Sample {
    pub median_ms: f64,
    min_ms: f64,
    pub first_ms: f64,
    pub rss_mb: f64,
    wall_s: f64,
    checksum: String,
}

/// The best round of each side.
#[derive(Serialize)]
pub struct Figures {
    pub hotspot: Sample,
    pub vm: Sample,
    /// The flattened twin on the base VM.
    pub limit: Option<Sample>,
}

#[derive(Default)]
struct Rounds {
    base: Vec<Sample>,
    vm: Vec<Sample>,
    flat: Vec<Sample>,
}

struct TimeBox {
    warm_up_ms: u32,
    measurement_ms: u32,
    rounds: u32,
}

/// A VM with its flags, and the benchmark's classes for it.
pub struct Side {
    java: Vec<String>,
    classes: PathBuf,
}

impl Side {
    pub fn command(&self, benchmark: &Source, main_class: &str, warm_up_ms: u32, measurement_ms: u32) -> Vec<String> {
        let arguments = words!["-cp", benchmark.class_path(&self.classes), main_class, warm_up_ms, measurement_ms];
        [self.java.clone(), arguments].concat()
    }
}

impl Comparison {
    pub fn measure(&self, benchmark: &Source) -> Result<Figures> {
        let [base, vm] = self.sides(benchmark)?;
        let rounds = match benchmark.group() {
            "startup" => self.launch(&base, &vm, benchmark)?,
            _ => self.iterate(&base, &vm, benchmark)?,
        };
        let expected = &rounds.base[0].checksum;
        for (who, samples) in [("the VM", &rounds.vm), ("the flat twin", &rounds.flat)] {
            if let Some(wrong) = samples.iter().find(|sample| sample.checksum != *expected) {
                bail!("checksum {} from {who}, expected {expected}", wrong.checksum);
            }
        }
        let best = |samples: Vec<Sample>| samples.into_iter().min_by(|a, b| a.median_ms.total_cmp(&b.median_ms));
        Ok(Figures {
            hotspot: best(rounds.base).expect("there is a round"),
            vm: best(rounds.vm).expect("there is a round"),
            limit: best(rounds.flat),
        })
    }

    fn time_box(&self, group: &str) -> TimeBox {
        let (warm_up_ms, measurement_ms, rounds) = match (self.is_quick, group) {
            (false, "apps") => (20_000, 5000, 1),
            (false, "crypto" | "heap") => (4000, 5000, 2),
            (false, _) => (2000, 1500, 3),
            (true, "apps") => (800, 300, 1),
            (true, "loops") => (600, 500, 1),
            (true, "values") => (700, 600, 1),
            (true, _) => (1000, 750, 1),
        };
        TimeBox { warm_up_ms, measurement_ms, rounds }
    }

    pub fn sandbox(&self) -> Sandbox<'_> {
        Sandbox { jdk: &self.jdk, variables: &[] }
    }

    /// The base's, and that of the VM under test.
    pub fn sides(&self, benchmark: &Source) -> Result<[Side; 2]> {
        benchmark.require_jars()?;
        Ok([self.side(&self.base, &self.base_flags, benchmark)?, self.side(&self.vm, &self.vm_flags, benchmark)?])
    }

    fn side(&self, launcher: &Launcher, flags: &[String], benchmark: &Source) -> Result<Side> {
        let mut java = [&words![launcher.path.display(), HEAP], flags, &benchmark.header("java")].concat();
        for name in benchmark.header("native") {
            let library = self.library(&benchmark.path.with_file_name(name), &[])?;
            java.push(format!("-Dbench.library={}", library.display()));
        }
        // The whole group is compiled at once, less any whose jars are missing.
        let corpus = benchmark.path.ancestors().nth(2).expect("a benchmark is in a group of a corpus");
        let mut sources = java_source::select(corpus, &words![benchmark.group()])?;
        sources.retain(|source| source.require_jars().is_ok());
        sources.push(Source::read(&repository().join("bench/Bench.java"))?);

        let keeps_values = benchmark.group() == "values" && !launcher.is_stock;
        let mut javac = if keeps_values {
            java.push("--enable-preview".into());
            words![launcher.path.display(), "javac", "--enable-preview"]
        } else {
            words![self.jdk.join("bin/javac").display()]
        };
        let class_path: Vec<_> = sources.iter().map(|source| source.class_path(Path::new("."))).collect();
        javac.extend(words!["-proc:none", "-cp", class_path.join(":")]);
        javac.extend(sources.iter().flat_map(Source::module_options));
        if matches!(benchmark.group(), "scalar" | "loops") {
            // These groups are meant to run without `invokedynamic`.
            javac.push("-XDstringConcat=inline".into());
        }
        let texts: Vec<_> = sources.iter().map(|source| &source.text).collect();
        let classes = cache::folder((&javac, stamp(Path::new(&javac[0])), texts), |out| {
            let scratch = tempfile::tempdir()?;
            let mut command = [javac.clone(), words!["-d", out.display()]].concat();
            for source in &sources {
                let file =
                    if keeps_values { source.path.clone() } else { source.copy_without_values(scratch.path())? };
                command.push(file.display().to_string());
            }
            self.sandbox().run_to_success(&command, BASE_TIMEOUT).map(drop)
        })?;
        Ok(Side { java, classes })
    }

    /// Compiles a C file to a shared library, with JNI's headers at hand.
    pub fn library(&self, source: &Path, options: &[String]) -> Result<PathBuf> {
        const NAME: &str = "library.so";
        let folder = cache::folder((std::fs::read(source)?, options), |out| {
            let mut command = words!["cc", "-O2", "-shared", "-fPIC", "-o", out.join(NAME).display(), source.display()];
            command.extend_from_slice(options);
            command.extend(["include", "include/linux"].map(|it| format!("-I{}", self.jdk.join(it).display())));
            self.sandbox().run_to_success(&command, BASE_TIMEOUT).map(drop)
        })?;
        Ok(folder.join(NAME))
    }

    /// Has the harness time iterations, alternating between the two VMs.
    fn iterate(&self, base: &Side, vm: &Side, benchmark: &Source) -> Result<Rounds> {
        let TimeBox { warm_up_ms, measurement_ms, rounds: count } = self.time_box(benchmark.group());
        let round = |side: &Side, main_class: &str, timeout| {
            let command = side.command(benchmark, main_class, warm_up_ms, measurement_ms);
            let run = self.sandbox().run_to_success(&command, timeout)?;
            Sample::of_harness(&run).with_context(|| format!("{} has printed no result line", side.java[0]))
        };
        let twin = format!("{}{FLAT_SUFFIX}", benchmark.name());
        let mut rounds = Rounds::default();
        for _ in 0..count {
            let control = round(base, benchmark.name(), BASE_TIMEOUT)?;
            rounds.vm.push(round(vm, benchmark.name(), patience(Duration::from_secs_f64(control.wall_s)))?);
            rounds.base.push(control);
            if benchmark.path.with_file_name(format!("{twin}.java")).exists() {
                rounds.flat.push(round(base, &twin, BASE_TIMEOUT)?);
            }
        }
        Ok(rounds)
    }

    /// Times whole processes, alternating between the two VMs.
    fn launch(&self, base: &Side, vm: &Side, benchmark: &Source) -> Result<Rounds> {
        let launch = |side: &Side, timeout| {
            let mut command = side.java.clone();
            for word in benchmark.header("launch") {
                let word = word.replace("{classes}", &side.classes.to_string_lossy());
                command.push(word.replace("{source}", &benchmark.path.to_string_lossy()));
            }
            self.sandbox().run_to_success(&command, timeout)
        };
        let mut controls = Vec::new();
        let mut trials = Vec::new();
        for _ in 0..if self.is_quick { 3 } else { 15 } {
            let control = launch(base, BASE_TIMEOUT)?;
            trials.push(launch(vm, patience(control.wall_time))?);
            controls.push(control);
        }
        Ok(Rounds {
            base: vec![Sample::of_launches(&controls)?],
            vm: vec![Sample::of_launches(&trials)?],
            flat: Vec::new(),
        })
    }
}

/// How long the VM under test may take for what the base has done in this time.
fn patience(base: Duration) -> Duration {
    Duration::from_secs(20) + 5 * base
}

/// The last value that a run has printed as `name=value`.
pub fn field_of(run: &Finished, name: &str) -> Option<String> {
    let output = String::from_utf8_lossy(&run.stdout);
    output.split_whitespace().rev().find_map(|field| Some(field.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
}

impl Sample {
    /// Reads the line `result first=… median=… min=… iterations=… checksum=…`, whose times are nanoseconds.
    fn of_harness(run: &Finished) -> Option<Self> {
        let field = |name| field_of(run, name);
        let milliseconds = |name| Some(field(name)?.parse::<u64>().ok()?.max(1) as f64 / 1e6);
        Some(Self {
            median_ms: milliseconds("median")?,
            min_ms: milliseconds("min")?,
            first_ms: milliseconds("first")?,
            rss_mb: run.peak_megabytes,
            wall_s: run.wall_time.as_secs_f64(),
            checksum: field("checksum")?,
        })
    }

    /// For an odd number of launches.
    fn of_launches(runs: &[Finished]) -> Result<Self> {
        let mut times: Vec<_> = runs.iter().map(|run| run.wall_time.as_secs_f64() * 1e3).collect();
        let first_ms = times[0];
        times.sort_by(f64::total_cmp);
        let products: BTreeSet<_> = runs.iter().map(digest_of_products).collect::<Result<_>>()?;
        Ok(Self {
            median_ms: times[times.len() / 2],
            min_ms: times[0],
            first_ms,
            rss_mb: runs.iter().map(|run| run.peak_megabytes).fold(0.0, f64::max),
            wall_s: times.iter().sum::<f64>() / 1e3,
            checksum: digest(products),
        })
    }
}

/// Stands for what a launch has printed, and the class files that it has written.
fn digest_of_products(run: &Finished) -> Result<String> {
    let mut classes = Vec::new();
    for entry in walkdir::WalkDir::new(&run.folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "class") {
            classes.push(std::fs::read(path)?);
        }
    }
    Ok(digest((&run.stdout, classes)))
}
