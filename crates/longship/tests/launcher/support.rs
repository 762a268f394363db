//! Starts the launcher on the Java programs in `java/`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tempfile::TempDir;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

static JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let found = run(&mut Command::new(Path::new(PACKAGE).join("../../scripts/find-jdk")));
    found.success().stdout.trim_end().into()
});

#[derive(Debug)]
pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn success(self) -> Self {
        self.exits_with(0)
    }

    #[track_caller]
    pub fn exits_with(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self:#?}");
        self
    }

    /// Checks for exit status 1, `message` on stderr and nothing on stdout.
    #[track_caller]
    pub fn fails_with(self, message: &str) {
        let outcome = self.exits_with(1);
        assert!(outcome.stderr.contains(message) && outcome.stdout.is_empty(), "expected {message:?}: {outcome:#?}");
    }
}

pub fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
    Outcome { status: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// The launcher, with the words of `line` as its arguments.
pub fn longship(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_longship"));
    command.args(line.split_whitespace()).env_remove("CLASSPATH").env("LONGSHIP_JDK", &*JDK).env("LC_ALL", "C.UTF-8");
    command
}

/// A working directory with one compiled program in `classes/`.
pub struct Program(TempDir);

impl Program {
    pub fn compile(name: &str) -> Self {
        let program = Self(tempfile::tempdir().unwrap());
        let source = format!("{PACKAGE}/tests/launcher/java/{name}.java");
        program.jdk_tool("javac", &["-d", "classes", &source]);
        program
    }

    pub fn directory(&self) -> &Path {
        self.0.path()
    }

    pub fn jdk_tool(&self, name: &str, arguments: &[&str]) {
        let mut tool = Command::new(JDK.join("bin").join(name));
        run(tool.arg("-J-XX:TieredStopAtLevel=1").args(arguments).current_dir(self.directory())).success();
    }

    /// Runs `longship -cp classes` and then the words of `line`.
    pub fn run(&self, line: &str) -> Outcome {
        run(longship(&format!("-cp classes {line}")).current_dir(self.directory()))
    }
}
