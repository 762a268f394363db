//! `cargo xtask dist`: a tarball with the executable, the library and the manual.

use crate::aarch64::{self, Target, Toolchain};
use crate::locations::{self, cargo_target, repository};
use crate::process::execute;
use anyhow::Result;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

const NAME: &str = concat!("longship-", env!("CARGO_PKG_VERSION"));
const LIBRARY: &str = "liblongship_jvm.so";
const DOCUMENTS: [&str; 4] = ["README.md", "LICENSE-APACHE", "LICENSE-MIT", "docs"];

#[derive(clap::Args)]
pub struct Options {
    /// Packs this executable instead of making a release build
    #[arg(long)]
    vm: Option<PathBuf>,
    /// Makes it a complete JAVA_HOME, with a copy of the JDK at hand
    #[arg(long)]
    with_jdk: bool,
    /// Builds for another processor
    #[arg(long, conflicts_with = "with_jdk")]
    target: Option<Target>,
}

/// Function names stay, for crash reports.
fn copy_stripped(tools: &str, from: &Path, to: &Path) -> Result<()> {
    execute(Command::new(format!("{tools}strip")).arg("--strip-debug").arg("-o").arg(to).arg(from))
}

/// Turns the folder, which has the executable and the library, into a home whose links lead to a JDK inside it.
fn make_home(root: &Path) -> Result<()> {
    let (jdk, home) = (locations::jdk()?, root.with_file_name("home"));
    execute(Command::new(root.join("bin/longship")).env("LONGSHIP_JDK", &jdk).arg("home").arg(&home))?;
    fs::remove_file(home.join("lib/longship-jdk"))?;
    // A distribution's JDK has links to files elsewhere, of which some may be missing. Class archives are only HotSpot's.
    let copy = r#"mkdir "$2" && tar -C "$1" -ch --ignore-failed-read --exclude='*.jsa' . | tar -C "$2" -x"#;
    execute(Command::new("sh").args(["-c", copy, "sh"]).arg(&jdk).arg(home.join("lib/longship-jdk")))?;
    for (part, prefix) in [("", "lib/longship-jdk"), ("lib", "longship-jdk")] {
        for entry in fs::read_dir(home.join(part))?.collect::<std::io::Result<Vec<_>>>()? {
            if let Ok(inside) = fs::read_link(entry.path()).unwrap_or_default().strip_prefix(&jdk) {
                fs::remove_file(entry.path())?;
                symlink(Path::new(prefix).join(inside), entry.path())?;
            }
        }
    }
    symlink("java", home.join("bin/longship"))?;
    fs::remove_dir_all(root)?;
    Ok(fs::rename(home, root)?)
}

/// Returns the tarball's path.
pub fn run(options: &Options) -> Result<PathBuf> {
    let (processor, tools, folder) = match options.target {
        None => (std::env::consts::ARCH, "", "release".into()),
        Some(Target::Aarch64) => ("aarch64", aarch64::TOOLS, format!("{}/release", aarch64::TRIPLE)),
    };
    match (&options.vm, options.target) {
        (Some(_), _) => {}
        (None, None) => locations::build_release()?,
        (None, Some(Target::Aarch64)) => Toolchain::install()?.cargo(&locations::RELEASE_BUILD)?,
    }
    let executable = options.vm.clone().unwrap_or_else(|| locations::executable(&folder));
    let stage = tempfile::tempdir()?;
    let name = format!("{NAME}-{processor}-linux{}", if options.with_jdk { "-jdk" } else { "" });
    let root = stage.path().join(&name);
    fs::create_dir_all(root.join("bin"))?;
    fs::create_dir(root.join("lib"))?;
    copy_stripped(tools, &executable, &root.join("bin/longship"))?;
    copy_stripped(tools, &executable.with_file_name(LIBRARY), &root.join("lib").join(LIBRARY))?;
    if options.with_jdk {
        make_home(&root)?;
    }
    execute(Command::new("cp").arg("-R").args(DOCUMENTS.map(|name| repository().join(name))).arg(&root))?;

    let folder = cargo_target().join("dist");
    fs::create_dir_all(&folder)?;
    let tarball = folder.join(format!("{name}.tar.gz"));
    let mut tar = Command::new("tar");
    execute(
        tar.args(["--sort=name", "--owner=0", "--group=0", "-czf"]).arg(&tarball).arg("-C").arg(stage.path()).arg(name),
    )?;
    Ok(tarball)
}
