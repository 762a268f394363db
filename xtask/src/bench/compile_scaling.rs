//! `cargo xtask compile-scaling`: how the optimizing compiler's time and memory grow with the size of one method.

use crate::javac::Javac;
use crate::locations::{self, Launcher};
use crate::process::{Sandbox, words};
use anyhow::{Context, Error, Result};
use std::path::{Path, PathBuf};
use std::time::Duration;

const ROUNDS: usize = 5;
const TIMEOUT: Duration = Duration::from_secs(120);
/// A name, a statement in which `K` stands for a number of its own, and how many of it come close to the 64 kB limit of a method.
const SHAPES: [(&str, &str, u32); 4] = [
    ("branches", "if (a[i] > K) s += a[i + 1]; else s ^= K;", 2400),
    ("calls", "s += opaque(s, K); o.field = s;", 4000),
    ("loops", "for (int j = 0; j < i; j++) s += a[j] * K;", 2400),
    ("handlers", "try { s += a[K] / i; } catch (RuntimeException e) { s++; }", 3400),
];
const SOURCE: &str = "class Big {
    int field;
    static native int opaque(int a, int b);
    static int big(int[] a, int i, Big o) { int s = 0; BODY return s; }
}";

#[derive(clap::Args)]
pub struct Options {
    /// The Longship executable
    #[arg(long, default_value_os_t = locations::executable("release"))]
    vm: PathBuf,
}

struct Cost {
    milliseconds: f64,
    megabytes: f64,
    bytecode_size: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let vm = Launcher::at(&options.vm)?;
    let jdk = locations::jdk()?;
    let mut javac = Javac::new(&jdk);
    for (name, statement, most) in SHAPES {
        for count in [most / 4, most] {
            let folder = tempfile::tempdir()?;
            let source = folder.path().join("Big.java");
            let body: Vec<_> = (0..count).map(|index| statement.replace('K', &(index + 200).to_string())).collect();
            std::fs::write(&source, SOURCE.replace("BODY", &body.join("\n")))?;
            javac.compile(&words![source.display()])?.map_err(Error::msg)?;
            let costs: Vec<_> = (0..ROUNDS).map(|_| compile(&vm, &jdk, folder.path())).collect::<Result<_>>()?;
            let best = costs.iter().min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds)).expect("there is a round");
            println!(
                "{name:9} {:3.0} kB {:5.0} ms {:4.0} MB",
                best.bytecode_size / 1e3,
                best.milliseconds,
                best.megabytes
            );
        }
    }
    Ok(())
}

fn compile(vm: &Launcher, jdk: &Path, classes: &Path) -> Result<Cost> {
    let command = words![vm.path.display(), "ctw", "-XX:+CITime", classes.display()];
    let run = Sandbox { jdk, variables: &[] }.run_to_success(&command, TIMEOUT)?;
    let report = String::from_utf8_lossy(&run.stdout);
    let figure = |label: &str| {
        let number =
            report.split_once(label).and_then(|(_, rest)| rest.split_whitespace().find_map(|word| word.parse().ok()));
        number.with_context(|| format!("no \"{label}\" in:\n{report}"))
    };
    let seconds: f64 = figure("Total compilation time")?;
    Ok(Cost { milliseconds: seconds * 1e3, megabytes: run.peak_megabytes, bytecode_size: figure("Bytecode parsed")? })
}
