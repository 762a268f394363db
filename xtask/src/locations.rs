//! Where the repository, its builds and the stock JDK are, and how to get what is missing.

use crate::java_source::Source;
use crate::process::execute;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is a folder of the repository")
}

pub fn cargo_target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| repository().join("target"), PathBuf::from)
}

/// Longship as Cargo builds it in `debug` or in `release`.
pub fn executable(profile: &str) -> PathBuf {
    cargo_target().join(profile).join("longship")
}

/// Cargo's arguments.
pub const RELEASE_BUILD: [&str; 7] =
    ["build", "--release", "--locked", "--package", "longship", "--package", "longship-jvm"];

pub fn build_release() -> Result<()> {
    execute(Command::new(env!("CARGO")).args(RELEASE_BUILD).arg("--manifest-path").arg(repository().join("Cargo.toml")))
}

pub fn jdk() -> Result<PathBuf> {
    folder_from("scripts/find-jdk", "a JDK 25")
}

/// Runs a script of the repository that prints the folder of what is `needed`.
pub fn folder_from(script: &str, needed: &str) -> Result<PathBuf> {
    let output = Command::new(repository().join(script)).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {script}"))?;
    ensure!(output.status.success(), "this needs {needed}");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}

/// Installs the Debian packages that the sources name, where they are missing.
pub fn install_packages(sources: &[Source]) -> Result<()> {
    let packages: BTreeSet<_> = sources.iter().flat_map(|source| source.header("apt")).collect();
    execute(Command::new(repository().join("scripts/apt-install")).args(packages))
}

/// The executable of a VM.
pub struct Launcher {
    pub path: PathBuf,
    /// Whether it is HotSpot's `java`.
    pub is_stock: bool,
}

impl Launcher {
    pub fn at(path: &Path) -> Result<Self> {
        let real =
            path.canonicalize().with_context(|| format!("no VM at {}; build it, or use --vm", path.display()))?;
        let is_stock = real.ancestors().nth(2).is_some_and(|home| home.join("lib/server/libjvm.so").exists());
        Ok(Self { path: std::path::absolute(path)?, is_stock: is_stock && real.ends_with("java") })
    }
}
