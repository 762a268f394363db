//! Where the repository, its build folder and the stock JDK are.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the crate is a folder of the repository")
}

pub fn cargo_target() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| repository().join("target"), PathBuf::from)
}

pub fn jdk() -> Result<PathBuf> {
    let script = repository().join("scripts/find-jdk");
    let output = Command::new(script).stderr(Stdio::inherit()).output().context("cannot run scripts/find-jdk")?;
    ensure!(output.status.success(), "the fuzzers need a JDK 25");
    Ok(String::from_utf8(output.stdout)?.trim_end().into())
}
