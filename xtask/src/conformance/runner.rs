//! One run of one case.

use super::difference;
use crate::cache::{self, stamp};
use crate::java_source::Source;
use crate::javac::Javac;
use crate::locations::Launcher;
use crate::process::{Sandbox, quoted, words, write_wrapper};
use anyhow::{Error, Result, bail, ensure};
use std::fs;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::time::Duration;

const VARIABLES: [(&str, &str); 2] = [("LC_ALL", "C.UTF-8"), ("TZ", "UTC")];
/// HotSpot gets at least this long, since its answer is kept.
const ORACLE_TIMEOUT: Duration = Duration::from_secs(300);
/// These let a stock `java` stand in for the VM, to check a new case.
const FOR_STOCK_JAVA: [&str; 3] =
    ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:+UnlockDiagnosticVMOptions", "-XX:+UnlockExperimentalVMOptions"];

pub struct Runner {
    pub vm: Launcher,
    pub jdk: PathBuf,
    /// For every run of the VM.
    pub flags: Vec<String>,
    /// The start of `PATH` for a script that runs the VM.
    pub tools: Option<PathBuf>,
    pub timeout: Duration,
}

/// What a case must do.
struct Expected {
    status: i32,
    stdout: Vec<u8>,
}

impl Runner {
    pub fn can_run(&self, case: &Source) -> bool {
        let is_barred = case.header("not with").iter().any(|flag| self.flags.contains(flag));
        !(is_barred || self.vm.is_stock && case.needs_values())
    }

    /// Returns how long the run has taken, or why it fails.
    pub fn check(&self, javac: &mut Javac, case: &Source, own_flags: &[String]) -> Result<Duration> {
        case.require_jars()?;
        let expected = self.expected(javac, case)?;
        let mut flags = [own_flags, &self.flags].concat();
        if self.vm.is_stock && !flags.is_empty() && !case.is_script() {
            flags.splice(..0, FOR_STOCK_JAVA.map(String::from));
        }
        let classes = if case.has_values() && !self.vm.is_stock {
            flags.insert(0, "--enable-preview".into());
            self.classes_with_values(case)?
        } else {
            self.stock_classes(javac, case)?
        };
        let mut command = self.command(case, &self.vm.path, &flags, &classes)?;
        if let Some(tools) = self.tools.as_ref().filter(|_| case.is_script()) {
            command.splice(..0, words!["env", format!("PATH={}:{}", tools.display(), std::env::var("PATH")?)]);
        }
        let run = self.sandbox().run(&command, self.timeout)?;
        let cause = if run.end.code() != Some(expected.status) {
            format!("{}, expected exit status {}", run.end, expected.status)
        } else if run.stdout != expected.stdout {
            "stdout differs".to_owned()
        } else {
            return Ok(run.wall_time);
        };
        let variables = VARIABLES.map(|(name, value)| format!("{name}={value}")).join(" ");
        bail!(
            "{cause}{}{}\n  repro:    (cd \"$(mktemp -d)\" && {variables} {})",
            difference::describe(&expected.stdout, &run.stdout),
            run.excerpt(),
            quoted(&command)
        )
    }

    fn sandbox(&self) -> Sandbox<'_> {
        Sandbox { jdk: &self.jdk, variables: &VARIABLES }
    }

    /// All that the case's classes and HotSpot's output depend on.
    fn cache_key(&self, case: &Source) -> impl Hash {
        let jars: Vec<_> = case.jars().iter().map(|jar| stamp(jar)).collect();
        (case.id(), case.text.clone(), stamp(&self.jdk.join("release")), jars)
    }

    /// The case without its `value` modifiers. A script has no classes.
    fn stock_classes(&self, javac: &mut Javac, case: &Source) -> Result<PathBuf> {
        if case.is_script() {
            return Ok(PathBuf::new());
        }
        cache::folder(("classes", self.cache_key(case)), |out| {
            let scratch = tempfile::tempdir()?;
            let copy = case.copy_without_values(scratch.path())?;
            let arguments = words!["-nowarn", "-cp", case.class_path(out), "-d", out.display(), copy.display()];
            javac.compile(&[case.stock_javac_options(), arguments].concat())?.map_err(Error::msg)
        })
    }

    fn classes_with_values(&self, case: &Source) -> Result<PathBuf> {
        cache::folder(("value classes", self.cache_key(case), stamp(&self.vm.path)), |out| {
            let mut command = words![self.vm.path.display(), "javac", "--enable-preview"];
            command.extend(case.module_options());
            command.extend(words!["-cp", case.class_path(out), "-d", out.display(), case.path.display()]);
            self.sandbox().run_to_success(&command, self.timeout).map(drop)
        })
    }

    fn command(&self, case: &Source, launcher: &Path, flags: &[String], classes: &Path) -> Result<Vec<String>> {
        let java = [&words![launcher.display()], &case.header("java"), flags].concat();
        if !case.is_script() {
            return Ok([java, words!["-cp", case.class_path(classes), case.name()]].concat());
        }
        let one_word = if java.len() == 1 { launcher.to_owned() } else { wrapper(&java)? };
        let variables = [("JAVA", &*one_word), ("VM", launcher), ("JDK", &self.jdk)];
        let variables = variables.map(|(name, path)| format!("{name}={}", path.display()));
        Ok([&words!["env"], &variables[..], &words!["bash", case.path.display()]].concat())
    }

    fn expected(&self, javac: &mut Javac, case: &Source) -> Result<Expected> {
        if let Some(file) = case.expected_output() {
            return Ok(Expected { status: 0, stdout: fs::read(file)? });
        }
        let kept = cache::folder(("oracle", self.cache_key(case)), |out| {
            let classes = self.stock_classes(javac, case)?;
            let command = self.command(case, &self.jdk.join("bin/java"), &[], &classes)?;
            let run = self.sandbox().run(&command, self.timeout.max(ORACLE_TIMEOUT))?;
            let Some(status) = run.end.code() else {
                bail!("broken case: on HotSpot, {}{}", run.end, run.excerpt());
            };
            ensure!(!run.stdout.is_empty(), "broken case: HotSpot prints nothing{}", run.excerpt());
            fs::write(out.join("status"), status.to_string())?;
            Ok(fs::write(out.join("stdout"), run.stdout)?)
        })?;
        let status = fs::read_to_string(kept.join("status"))?.parse()?;
        Ok(Expected { status, stdout: fs::read(kept.join("stdout"))? })
    }
}

fn wrapper(words: &[String]) -> Result<PathBuf> {
    let folder = cache::folder(("wrapper", words), |out| write_wrapper(&out.join("java"), words))?;
    Ok(folder.join("java"))
}
