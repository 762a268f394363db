//! Building for AArch64 on another processor, and running the result under the emulator.

use crate::cache;
use crate::locations::{self, repository};
use crate::process::{execute, words, write_wrapper};
use anyhow::Result;
use std::path::PathBuf;
use std::process::Command;

pub const TRIPLE: &str = "aarch64-unknown-linux-gnu";
/// The start of the names of the cross tools.
pub const TOOLS: &str = "aarch64-linux-gnu-";

/// A processor other than this machine's.
#[derive(Copy, Clone, clap::ValueEnum)]
pub enum Target {
    Aarch64,
}

/// The cross compiler, the emulator, and the libraries and the JDK for Arm.
pub struct Toolchain {
    folder: PathBuf,
}

impl Toolchain {
    /// Gets what is missing.
    pub fn install() -> Result<Self> {
        let needed = "a cross compiler, an emulator and a JDK for AArch64";
        Ok(Self { folder: locations::folder_from("scripts/setup-aarch64", needed)? })
    }

    fn qemu(&self) -> PathBuf {
        self.folder.join("qemu/bin/qemu-execve-aarch64")
    }

    /// The emulator takes its options from variables, so that they hold for the programs that a program starts too.
    pub fn variables(&self) -> Vec<String> {
        let (qemu, root) = (self.qemu(), self.folder.join("root"));
        let jdk = root.join("usr/lib/jvm/java-25-openjdk-arm64");
        let paths = [("QEMU_EXECVE", &qemu), ("QEMU_LD_PREFIX", &root), ("JAVA_HOME", &jdk), ("LONGSHIP_JDK", &jdk)];
        let mut variables = paths.map(|(name, path)| format!("{name}={}", path.display())).to_vec();
        // The JDK interrupts I/O with one of the highest signals, which the emulator would leave without a real one.
        variables.push("QEMU_RTSIG_MAP=32 36 20,58 56 7".into());
        variables
    }

    /// Runs Cargo with these arguments, for Arm.
    pub fn cargo(&self, arguments: &[&str]) -> Result<()> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", format!("{TOOLS}gcc"));
        cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", self.qemu());
        cargo.env("QEMU_LD_PREFIX", self.folder.join("root"));
        execute(cargo.current_dir(repository()).arg(arguments[0]).args(["--target", TRIPLE]).args(&arguments[1..]))
    }

    /// A script that runs the build in this profile's folder on a processor that the emulator has a name for.
    pub fn launcher(&self, profile: &str, processor: &str) -> Result<PathBuf> {
        let executable = locations::executable(&format!("{TRIPLE}/{profile}"));
        let emulation = words![format!("QEMU_CPU={processor}"), self.qemu().display(), executable.display()];
        let command = [words!["env"], self.variables(), emulation].concat();
        let script = executable.with_file_name(format!("longship-on-{processor}"));
        // It is written each time, because its stamp stands for the build in the keys of cached classes.
        write_wrapper(&script, &command)?;
        Ok(script)
    }

    /// A folder in which the C compiler's usual names stand for the cross compiler.
    pub fn compilers(&self) -> Result<PathBuf> {
        let compiler = words![format!("{TOOLS}gcc")];
        cache::folder(&compiler, |out| {
            ["cc", "gcc"].iter().try_for_each(|name| write_wrapper(&out.join(name), &compiler))
        })
    }
}
