//! `cargo xtask dist`: a tarball with the executable and its manual.

use crate::locations::{self, cargo_target, repository};
use crate::process::execute;
use anyhow::Result;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const NAME: &str = concat!("longship-", env!("CARGO_PKG_VERSION"), "-x86_64-linux");
const DOCUMENTS: [&str; 4] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

#[derive(clap::Args)]
pub struct Options {
    /// Packs this executable instead of making a release build
    #[arg(long)]
    vm: Option<PathBuf>,
}

/// Returns the tarball's path.
pub fn run(options: &Options) -> Result<PathBuf> {
    if options.vm.is_none() {
        locations::build_release()?;
    }
    let executable = options.vm.clone().unwrap_or_else(|| locations::executable("release"));
    let stage = tempfile::tempdir()?;
    let root = stage.path().join(NAME);
    fs::create_dir_all(root.join("bin"))?;
    // Function names stay, for crash reports.
    execute(Command::new("strip").arg("--strip-debug").arg("-o").arg(root.join("bin/longship")).arg(executable))?;
    execute(Command::new("cp").arg("-R").args(DOCUMENTS.map(|name| repository().join(name))).arg(&root))?;

    let folder = cargo_target().join("dist");
    fs::create_dir_all(&folder)?;
    let tarball = folder.join(format!("{NAME}.tar.gz"));
    let mut tar = Command::new("tar");
    execute(
        tar.args(["--sort=name", "--owner=0", "--group=0", "-czf"]).arg(&tarball).arg("-C").arg(stage.path()).arg(NAME),
    )?;
    Ok(tarball)
}
