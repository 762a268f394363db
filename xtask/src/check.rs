//! `cargo xtask check`, `check-all` and `test`: the checks that run a whole VM.

use crate::aarch64::{Target, Toolchain};
use crate::locations::{self, repository};
use crate::process::{Sandbox, execute, quoted, words};
use crate::{Tally, classfile, conformance, fuzz};
use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;

/// The compiler's legal choices that it does not make by itself.
const COMPILER_STRESS: &str = "-XX:+CheckAssertionPredicates -XX:+StressIGVN -XX:+StressIncrementalInlining -XX:+StressCCP \
    -XX:+StressGCM -XX:+StressLCM -XX:+StressMacroExpansion -XX:+StressUnstableIfTraps -XX:+StressBailout \
    -XX:+AlwaysIncrementalInline";

/// Each entry holds the arguments of one command.
struct Plan {
    vm: PathBuf,
    conformance: Vec<String>,
    compile_the_world: Vec<String>,
    fuzz: &'static [&'static str],
    fuzz_classfile: &'static [&'static str],
}

/// What fits the time of CI, on the executable that `cargo test` has built.
pub fn quick() -> Result<Tally> {
    let slice = |start: u32| format!("-DCompileTheWorldStartAt={start} -DCompileTheWorldStopAt={}", start + 500);
    let runs = std::fs::read_to_string(repository().join("tests/conformance/passing.txt"))?;
    let runs = runs.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    // The flags follow the names, and the first of them starts with a hyphen.
    let as_arguments =
        |line: &str| line.split_once(" -").map_or(line.into(), |(names, flags)| format!("{names} '--flags=-{flags}'"));
    run(&Plan {
        vm: locations::executable("debug"),
        conformance: runs.map(as_arguments).collect(),
        compile_the_world: vec![slice(1000), format!("{COMPILER_STRESS} {}", slice(3000))],
        fuzz: &[
            "--count 100",
            "--values --seed 100 --count 50",
            "--vectors --seed 40 --count 10",
            "--warm --seed 200 --count 30",
        ],
        fuzz_classfile: &["--count 20000 --vm-count 2000"],
    })
}

/// Every case, all of `java.base` and more of the fuzzers, on the release build.
pub fn all() -> Result<Tally> {
    locations::build_release()?;
    run(&Plan {
        vm: locations::executable("release"),
        conformance: words!["--timeout 600"],
        compile_the_world: words!["", COMPILER_STRESS],
        fuzz: &[
            "--count 1500",
            "--values --seed 1500 --count 500",
            "--vectors --seed 2000 --count 200 --timeout 300",
            "--warm --seed 2500 --count 500",
        ],
        fuzz_classfile: &["--count 200000 --vm-count 20000"],
    })
}

#[derive(clap::Args)]
pub struct Emulated {
    /// The processor to emulate
    #[arg(long)]
    target: Target,
    /// Runs only what fits the time of CI, on the dev build
    #[arg(long)]
    slice: bool,
}

/// What cannot pass under the emulator.
const NOT_EMULATED: [&str; 16] = [
    // An Arm program starts one of this machine, or the other way round, and the kernel hands neither to the emulator.
    "runtime/Processes",
    "launcher/Attach",
    "launcher/Operations",
    "launcher/Signals",
    "process/BlockedSignalsAtStart",
    "process/CacheCleaned",
    "process/FlagsThatAct",
    "process/FlagsThatProgramsSee",
    "process/ThreadNameAndAffinity",
    "operations/Embed",
    "operations/EmbedOptions",
    "operations/Jlink",
    "operations/Packaging",
    // They print the JDK's update, which may not be the oracle's.
    "launcher/BootPathAndReports",
    "launcher/SourceAndModules",
    // It would measure the emulator's memory.
    "process/ThreadFootprint",
];

/// The build for AArch64: on a processor with every feature, and a little on one with ARMv8.0 alone.
pub fn emulated(&Emulated { target: Target::Aarch64, slice }: &Emulated) -> Result<Tally> {
    const CHECKED: &str = "'--flags=-XX:+VerifyCompiler -XX:+AbortVMOnCompilationFailure'";
    const GROUPS: &str = "core jit loops escape values vectors regressions runtime apps";
    const NATIVE_GROUPS: &str = "launcher process operations heap";

    let toolchain = Toolchain::install()?;
    let profile = if slice { "debug" } else { "release" };
    if slice {
        toolchain.cargo(&["build", "--package", "longship"])?;
    } else {
        toolchain.cargo(&["test", "--package", "longship-kernels", "--lib"])?;
        toolchain.cargo(&locations::RELEASE_BUILD)?;
    }
    let oldest = words![format!("core/Monitors core/Containers runtime/VarAccess {CHECKED}")];
    let mut tally = run(&Plan {
        vm: toolchain.launcher(profile, "cortex-a72")?,
        conformance: oldest,
        compile_the_world: Vec::new(),
        fuzz: &[],
        fuzz_classfile: &[],
    })?;
    let vm = toolchain.launcher(profile, "neoverse-v1")?;
    let without = NOT_EMULATED.map(|case| format!("--without {case}")).join(" ");
    let options = format!("{without} --timeout 900 {}", quoted(&words!["--tools", toolchain.compilers()?.display()]));
    tally += run(&match slice {
        true => Plan {
            vm,
            conformance: words![format!(
                "core escape/AllocationMerges loops/SubwordLanes runtime/Foreign launcher/Jni {CHECKED} {options}"
            )],
            compile_the_world: Vec::new(),
            fuzz: &[],
            fuzz_classfile: &[],
        },
        false => Plan {
            vm,
            conformance: words![format!("{GROUPS} {NATIVE_GROUPS} {options}"), format!("{GROUPS} {CHECKED} {options}")],
            compile_the_world: words![""],
            fuzz: &["--count 1000 --timeout 600"],
            fuzz_classfile: &[],
        },
    })?;
    Ok(tally)
}

fn run(plan: &Plan) -> Result<Tally> {
    let vm = plan.vm.display().to_string();
    let command_line = |task: &str, arguments: &str| -> Result<Vec<String>> {
        println!("== {task} {arguments}");
        Ok([words![task, "--vm", vm], crate::process::words_of(arguments)?].concat())
    };
    let mut total = Tally::default();
    let mut add = |tally: Tally| {
        println!("{tally}");
        total += tally;
    };
    for arguments in &plan.conformance {
        let words = [command_line("conformance", arguments)?, words!["--install"]].concat();
        add(conformance::run(&conformance::Options::try_parse_from(words)?)?);
    }
    for flags in &plan.compile_the_world {
        add(compile_the_world(&vm, flags)?);
    }
    for arguments in plan.fuzz {
        add(fuzz::run(&fuzz::Options::try_parse_from(command_line("fuzz", arguments)?)?)?);
    }
    for arguments in plan.fuzz_classfile {
        add(classfile::run(&classfile::Options::try_parse_from(command_line("fuzz-classfile", arguments)?)?)?);
    }
    println!("== in all");
    Ok(total)
}

fn compile_the_world(vm: &str, flags: &str) -> Result<Tally> {
    println!("== ctw {flags}");
    let replay_file = format!("-XX:ReplayDataFile={}/replay_%p_%c.log", locations::cargo_target().display());
    let mut command = Sandbox { jdk: &locations::jdk()?, variables: &[] }.command(&words![vm, "ctw"]);
    command.args(["-XX:+VerifyCompiler", &replay_file]).args(flags.split_whitespace()).arg("modules:java.base");
    let mut tally = Tally::default();
    tally.count(execute(&mut command).is_ok());
    Ok(tally)
}
