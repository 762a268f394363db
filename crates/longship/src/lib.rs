//! Internal to Longship: reads `java`'s command line, finds a JDK 25 and starts the VM.
#![forbid(unsafe_code)]

mod binaries;
mod cache;
mod cached;
mod class_path;
mod command_line;
mod compare;
mod embedded;
mod explain;
mod folders;
mod home;
mod image;
mod irtest;
mod java_sources;
mod jdk_search;
mod jdk_tools;
mod preview;
mod tools;
mod usage;

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

pub use embedded::{Refusal, start_embedded};

use longship_flags::{Job, Launch, split_options, word_from_bytes};

use crate::command_line::{CommandLineError, Inherited, Request};
use crate::jdk_search::{JdkError, JdkSearch, runtime_version};
use crate::jdk_tools::JdkTool;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Does what the process's command line asks.
pub fn run() -> ExitCode {
    launch().unwrap_or_else(|error| {
        print_to(io::stderr(), &format!("{error}\n"));
        ExitCode::FAILURE
    })
}

/// Finds the JDK and `java.home` when they are needed, as `--help` and `replay` work without.
struct Installation {
    enclosing_home: Option<PathBuf>,
}

impl Installation {
    fn jdk(&self) -> Result<PathBuf, JdkError> {
        match &self.enclosing_home {
            Some(home) => jdk_search::jdk_25_at(home).ok_or_else(|| JdkError::Gone(home.clone())),
            None => JdkSearch::from_environment().find(),
        }
    }

    fn java_home(&self) -> Outcome<PathBuf> {
        let jdk = self.jdk()?;
        Ok(self.enclosing_home.clone().or_else(|| home::private(&jdk)).unwrap_or(jdk))
    }

    /// The options that an image of `jlink`'s and the environment add to a command line.
    fn inherited(&self, class_path: Option<OsString>) -> Outcome<Inherited> {
        let options_in = |variable| -> Result<_, CommandLineError> {
            let text = word_from_bytes(env::var_os(variable).unwrap_or_default());
            if !text.is_empty() {
                print_to(io::stderr(), &format!("Picked up {variable}: {text}\n"));
            }
            Ok(split_options(&text, variable)?)
        };
        let mut first_options =
            self.enclosing_home.as_deref().map(image::added_options).transpose()?.unwrap_or_default();
        first_options.extend(options_in("JAVA_TOOL_OPTIONS")?);
        Ok(Inherited { class_path, first_options, last_options: options_in("_JAVA_OPTIONS")? })
    }

    fn prepare(&self, mut job: Job, always_extends_javac: bool) -> Outcome<Launch> {
        let (jdk, java_home) = (self.jdk()?, self.java_home()?);
        Ok(Launch {
            java_home,
            jdk_version: runtime_version(&jdk),
            preview_library: preview::prepare(&mut job.flags, &jdk)?,
            jdk,
            make_javac_extension: preview::javac_extension,
            always_extends_javac,
            adopt_image: image::adopt,
            job,
        })
    }
}

/// Returns only if the VM was not started.
fn launch() -> Outcome<ExitCode> {
    let mut words = env::args_os();
    let command = PathBuf::from(words.next().unwrap_or_default());
    let (name, mut words): (_, Vec<_>) = (command.file_name().unwrap_or_default(), words.collect());
    let installation = Installation { enclosing_home: home::enclosing(&command) };
    // Only the first word can be a subcommand, so `longship -cp . replay` still runs a class of that name.
    let has_subcommands = name != "java" && JdkTool::named(name).is_none();
    let is_own_javac = has_subcommands && words.first().is_some_and(|word| word == "javac");
    let tool = if is_own_javac { JdkTool::named(&words.remove(0)) } else { JdkTool::named(name) };
    if tool.is_some_and(|tool| tool.name == "javac") {
        preview::complete_javac_words(&mut words);
    }
    let subcommand = words.first().and_then(|word| word.to_str()).filter(|_| has_subcommands);
    let request = match (tool, subcommand) {
        (Some(tool), _) => {
            let words = tool.java_words(words, &installation.java_home()?, env::var_os("CLASSPATH"));
            command_line::parse(words.into_iter(), installation.inherited(None)?)?
        }
        (_, Some("compare" | "explain")) if words.get(1).is_none_or(|word| word == "--help") => {
            Request::Help { to_stderr: false }
        }
        (_, Some("cache")) => return cache::run(&words[1..]),
        (_, Some("compare")) => return compare::run(&words[1..], &installation.jdk()?),
        (_, Some("explain")) => return explain::run(&words[1..]),
        (_, Some("ctw")) => tools::compile_the_world(&words[1..])?,
        (_, Some("home")) => return tools::home(&words[1..], || installation.jdk()),
        (_, Some("irtest")) => return Ok(irtest::run(words[1..].to_vec())),
        (_, Some("replay")) => return tools::replay(&words[1..]),
        _ => {
            let words = expanded(words, || Ok(installation.jdk()?))?;
            command_line::parse(words.into_iter(), installation.inherited(env::var_os("CLASSPATH"))?)?
        }
    };
    let answer = |to_stderr: bool, text: &str| {
        if to_stderr { print_to(io::stderr(), text) } else { print_to(io::stdout(), text) }
    };
    match request {
        Request::Help { to_stderr } => answer(to_stderr, &usage::text()),
        Request::FullVersion { to_stderr } => {
            let version = runtime_version(&installation.jdk()?);
            let version = if to_stderr { format!("full version \"{version}\"") } else { version };
            answer(to_stderr, &format!("openjdk {version}\n"));
        }
        Request::Nothing => {
            answer(true, &usage::text());
            return Ok(ExitCode::FAILURE);
        }
        Request::Run(job) => {
            let launch = installation.prepare(*job, is_own_javac)?;
            let cache = cache::place(&launch.job);
            longship_jdk::run(launch, cache, &longship_service::AllServices)
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// With the words of argument files, and of `JDK_JAVA_OPTIONS`.
fn expanded(words: Vec<OsString>, jdk: impl FnOnce() -> Outcome<PathBuf>) -> Outcome<Vec<OsString>> {
    Ok(if longship_jdk::needs_expansion(&words) { longship_jdk::expand_words(&jdk()?, words)? } else { words })
}

/// Unlike `print!`, does not panic when the reader has gone, as in `longship --help | head -1`.
fn print_to(mut stream: impl Write, text: &str) {
    let _ = stream.write_all(text.as_bytes());
}
