//! `longship irtest`: compiles IR tests together with the library in `java/ir`, and has that library run them.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, fs};

use include_dir::{Dir, include_dir};
use longship_flags::{Flags, bytes_of_word, word_from_bytes};

use crate::class_path::expand_wildcards;
use crate::command_line::CommandLineError;
use crate::java_sources::write_sources;
use crate::jdk_search::{JdkError, JdkSearch};
use crate::{preview, print_to};

/// Sources, because building Longship must not need a JDK.
static LIBRARY: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../java/ir");

const USAGE: &str = "\
Usage: longship irtest [VM options] [-cp <path>] <file>.java...
       longship irtest --write-library <folder>

Compiles and runs tests of what the optimizing compiler makes of a method. They
are written with the annotations of the package org.longship.ir, whose sources
--write-library puts in a folder for an editor or a build. A file that declares
a value class implies --enable-preview, and one that imports the Vector API
implies --add-modules=jdk.incubator.vector.

  -DTest=<name>,...        Runs only these tests.
  -DExclude=<name>,...     Leaves these tests out.
  -DScenarios=<index>,...  Runs only these scenarios.
  -DWarmup=<calls>         The warm-up of tests without @Warmup. Default: 2000.
  -DVerifyIR=false         Runs the tests without their @IR rules.
  -DSeed=<number>          Changes the order and the random arguments. Default: 0.
  -DTimeout=<seconds>      The time that one test VM may take. Default: 600.
";

const MODULE_OPTIONS: [&str; 2] = ["--add-modules", "--add-exports"];

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("Error: {0}\n{USAGE}")]
    Usage(String),
    #[error(transparent)]
    CommandLine(#[from] CommandLineError),
    #[error(transparent)]
    Jdk(#[from] JdkError),
    #[error("Error: cannot {0}: {1}")]
    Io(String, io::Error),
    #[error("Error: the tests did not compile")]
    Javac,
    #[error("Error: {0} ended abnormally ({1})")]
    Crash(&'static str, ExitStatus),
}

#[derive(Default)]
struct Tests {
    vm_options: Vec<String>,
    class_path: Option<String>,
    files: Vec<PathBuf>,
}

/// Takes the words after `irtest`.
pub fn run(arguments: Vec<OsString>) -> ExitCode {
    let outcome = match arguments.as_slice() {
        [option] if ["--help", "-help", "-h"].iter().any(|help| option == help) => {
            print_to(io::stdout(), USAGE);
            Ok(ExitCode::SUCCESS)
        }
        [option, folder] if option == "--write-library" => write_library(folder.as_ref()).map(|_| ExitCode::SUCCESS),
        _ => Tests::parse(arguments).and_then(|tests| tests.run()),
    };
    outcome.unwrap_or_else(|error| {
        print_to(io::stderr(), &format!("{}\n", error.to_string().trim_end()));
        ExitCode::FAILURE
    })
}

impl Tests {
    fn parse(arguments: Vec<OsString>) -> Result<Self, Error> {
        let mut tests = Self { class_path: env::var("CLASSPATH").ok(), ..Self::default() };
        let mut words = arguments.into_iter().map(word_from_bytes);
        while let Some(word) = words.next() {
            if let Some(path) = word.strip_prefix("--class-path=").or(word.strip_prefix("-Djava.class.path=")) {
                tests.class_path = Some(path.to_owned());
            } else if matches!(word.as_str(), "-cp" | "-classpath" | "--class-path") {
                let missing = CommandLineError::MissingValue { option: word, what: "class path" };
                tests.class_path = Some(words.next().ok_or(missing)?);
            } else if MODULE_OPTIONS.contains(&word.as_str()) {
                let value = words.next().ok_or_else(|| Error::Usage(format!("{word} needs a value")))?;
                tests.vm_options.push(format!("{word}={value}"));
            } else if word == "--write-library" {
                return Err(Error::Usage(format!("{word} takes one folder and nothing else")));
            } else if word.starts_with('-') {
                tests.vm_options.push(word);
            } else if word.ends_with(".java") {
                let file = PathBuf::from(bytes_of_word(&word));
                let source = fs::read(&file).map_err(|error| Error::Io(format!("read {word}"), error))?;
                let source = String::from_utf8_lossy(&source);
                let implied = [
                    (declares_value_class(&source), preview::OPTION),
                    (source.contains("import jdk.incubator.vector."), "--add-modules=jdk.incubator.vector"),
                ];
                for (is_implied, option) in implied {
                    if is_implied && !tests.vm_options.iter().any(|given| given == option) {
                        tests.vm_options.push(option.to_owned());
                    }
                }
                // javac would take the name for that of a file of options.
                tests.files.push(if word.starts_with('@') { Path::new(".").join(file) } else { file });
            } else {
                return Err(Error::Usage(format!("{word} is not a .java file")));
            }
        }
        Flags::parse(&tests.vm_options).map_err(CommandLineError::Flag)?;
        if tests.files.is_empty() { Err(Error::Usage("no test file was given".to_owned())) } else { Ok(tests) }
    }

    /// Those without which the tests neither compile nor load.
    fn language_options(&self) -> impl Iterator<Item = &String> {
        let is_for_modules = |option: &str| MODULE_OPTIONS.iter().any(|name| option.starts_with(name));
        self.vm_options.iter().filter(move |option| *option == preview::OPTION || is_for_modules(option))
    }

    fn run(&self) -> Result<ExitCode, Error> {
        JdkSearch::from_environment().find()?;
        let scratch = tempfile::Builder::new().prefix("longship-irtest").tempdir();
        let scratch = scratch.map_err(|error| Error::Io("make a temporary folder".to_owned(), error))?;
        let (library, classes) = (write_library(&scratch.path().join("sources"))?, scratch.path().join("classes"));
        let mut class_path = classes.clone().into_os_string();
        if let Some(more) = &self.class_path {
            class_path.push(bytes_of_word(&format!(":{}", expand_wildcards(more))));
        }

        // The options under test are for the test VMs alone: a stress mode would only slow these two down.
        let has_compiled = run_vm("javac", |vm| {
            // In a Java home this executable is `java`, which has no subcommands.
            vm.arg0("javac").args(["-J-Xss8m", "-proc:none", "-cp"]).arg(&class_path);
            vm.args(self.language_options().map(|option| bytes_of_word(option)));
            vm.arg("-d").arg(&classes).args(library).args(&self.files);
        })?;
        if !has_compiled {
            return Err(Error::Javac);
        }
        let have_passed = run_vm("the test driver", |vm| {
            let own = self.vm_options.iter().filter(|option| option.starts_with("-D")).chain(self.language_options());
            vm.args(own.map(|option| bytes_of_word(option))).arg("-cp").arg(&class_path);
            vm.arg("org.longship.ir.internal.Launcher").arg(&classes);
            vm.args(self.vm_options.iter().map(|option| bytes_of_word(option)));
        })?;
        Ok(if have_passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn declares_value_class(source: &str) -> bool {
    let mut code = source.lines().filter(|line| !line.trim_start().starts_with(['/', '*']));
    code.any(|line| line.contains("value class ") || line.contains("value record "))
}

/// Runs another Longship to its end, and tells whether it succeeded. One that fails in good order has said why.
fn run_vm(program: &'static str, add_arguments: impl FnOnce(&mut Command)) -> Result<bool, Error> {
    let status = env::current_exe().and_then(|executable| {
        let mut command = Command::new(executable);
        add_arguments(&mut command);
        command.status()
    });
    match status.map_err(|error| Error::Io(format!("start {program}"), error))? {
        status if matches!(status.code(), Some(0 | 1)) => Ok(status.success()),
        status => Err(Error::Crash(program, status)),
    }
}

/// Returns the files that it has written.
fn write_library(folder: &Path) -> Result<Vec<PathBuf>, Error> {
    write_sources(&LIBRARY, folder).map_err(|error| Error::Io(format!("write to {}", folder.display()), error))
}
