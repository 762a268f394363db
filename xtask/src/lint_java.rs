//! `cargo xtask lint-java`: compiles each Java file in the repository with every lint on, and fails on any warning.

use crate::Tally;
use crate::java_source::Source;
use crate::javac::{Javac, Verdict};
use crate::locations::{self, repository};
use crate::process::words;
use anyhow::{Result, ensure};
use std::process::Command;

/// `path` reports on the manifests of Debian's jars and `classfile` on their classes, not on our sources. The Vector API is
/// `incubating`.
const LINTS: &str = "-Xlint:all,-path,-classfile,-incubating";
/// No annotation silences the warning about `sun.misc.Unsafe`, which a case uses on purpose. This option does.
const ALLOW_UNSAFE: &str = "-XDignore.symbol.file";
/// These sources join two of the JDK's modules, and so are compiled together.
const PREVIEW: &str = "java/preview";
/// The IR test library is the one thing that sources outside their own file may use.
const IR_LIBRARY: &str = "java/ir";

pub fn run() -> Result<Tally> {
    let mut sources = tracked_sources()?;
    sources.retain(|source| !source.needs_values());
    locations::install_packages(&sources)?;
    let (preview, others): (Vec<_>, Vec<_>) =
        sources.iter().partition(|source| source.path.starts_with(repository().join(PREVIEW)));

    let mut javac = Javac::new(&locations::jdk()?);
    let mut verdicts = vec![lint_preview(&mut javac, &preview)?];
    for source in others {
        verdicts.push(lint(&mut javac, source)?);
    }
    let mut tally = Tally::default();
    for verdict in verdicts {
        tally.count(verdict.inspect_err(|messages| println!("{messages}")).is_ok());
    }
    Ok(tally)
}

fn tracked_sources() -> Result<Vec<Source>> {
    let listing = Command::new("git").args(["ls-files", "-z", "*.java"]).current_dir(repository()).output()?;
    ensure!(listing.status.success(), "git cannot list the repository's files");
    let names = String::from_utf8(listing.stdout)?;
    names.split_terminator('\0').map(|name| Source::read(&repository().join(name))).collect()
}

fn lint(javac: &mut Javac, source: &Source) -> Result<Verdict> {
    let folder = tempfile::tempdir()?;
    let copy = source.copy_without_values(folder.path())?.display().to_string();
    let mut arguments =
        words![LINTS, "-Werror", "-cp", source.class_path(folder.path()), "-d", folder.path().display(), copy];
    arguments.extend(source.stock_javac_options());
    if source.text.contains("org.longship.ir") {
        arguments.extend(words!["-sourcepath", repository().join(IR_LIBRARY).display(), "-implicit:none"]);
    }
    if source.text.contains("import jdk.incubator.vector.") {
        arguments.extend(words!["--add-modules=jdk.incubator.vector"]);
    }
    if source.text.contains("import sun.misc.Unsafe;") {
        arguments.extend(words![ALLOW_UNSAFE]);
    }
    if source.path.ancestors().nth(2) == Some(&repository().join("bench")) {
        arguments.extend(words![repository().join("bench/Bench.java").display()]);
    }
    Ok(javac.compile(&arguments)?.map_err(|messages| messages.replace(&copy, &source.path.to_string_lossy())))
}

fn lint_preview(javac: &mut Javac, sources: &[&Source]) -> Result<Verdict> {
    let folder = tempfile::tempdir()?;
    let out = folder.path().display();
    let mut arguments = words![LINTS, "-Werror", "--module-source-path", out, "-d", out];
    for module in repository().join(PREVIEW).read_dir()? {
        let module = module?;
        arguments.push(format!("--patch-module={}={}", module.file_name().display(), module.path().display()));
    }
    arguments.extend(sources.iter().map(|source| source.path.display().to_string()));
    javac.compile(&arguments)
}
