//! The command lines of `longship ctw`, `longship home` and `longship replay`.

use std::error::Error;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use longship_flags::{Action, Flags, Job};

use crate::class_path::expand_wildcards;
use crate::command_line::{CommandLineError, Request, parse_flags};
use crate::jdk_search::JdkError;

/// A tool's words. Options may come anywhere among the operands.
struct Words {
    flags: Flags,
    class_path: Option<String>,
    operands: Vec<String>,
}

fn split(words: &[OsString]) -> Result<Words, CommandLineError> {
    let (mut options, mut operands, mut class_path) = (Vec::new(), Vec::new(), None);
    let mut words = words.iter().map(longship_flags::word_from_bytes);
    while let Some(word) = words.next() {
        match word.as_str() {
            "-cp" | "-classpath" | "--class-path" => {
                let missing = CommandLineError::MissingValue { option: word, what: "class path" };
                class_path = Some(words.next().ok_or(missing)?);
            }
            _ if word.starts_with('-') => options.push(word),
            _ => operands.push(word),
        }
    }
    Ok(Words { flags: parse_flags(options)?, class_path, operands })
}

fn asks_for_help(words: &[OsString]) -> bool {
    words.iter().any(|word| word == "--help")
}

pub fn compile_the_world(words: &[OsString]) -> Result<Request, Box<dyn Error>> {
    if asks_for_help(words) {
        return Ok(Request::Help { to_stderr: false });
    }
    let Words { flags, class_path, operands: targets } = split(words)?;
    if targets.is_empty() {
        return Err("Error: ctw needs a target: modules:java.base, a jar or a folder of classes".into());
    }
    let paths = targets.iter().filter(|target| !target.starts_with("modules:")).cloned();
    let class_path = paths.chain(class_path.as_deref().map(expand_wildcards)).collect::<Vec<_>>().join(":");
    let action = Some(Action::CompileTheWorld { targets });
    Ok(Request::Run(Box::new(Job { flags, class_path, reports: Vec::new(), action })))
}

pub fn home(words: &[OsString], jdk: impl Fn() -> Result<PathBuf, JdkError>) -> Result<ExitCode, Box<dyn Error>> {
    match words {
        _ if asks_for_help(words) => crate::print_to(std::io::stdout(), &crate::usage::text()),
        [folder] if !folder.as_encoded_bytes().starts_with(b"-") => crate::home::create(folder.as_ref(), &jdk()?)?,
        _ => return Err("Error: home needs exactly one folder".into()),
    }
    Ok(ExitCode::SUCCESS)
}

pub fn replay(words: &[OsString]) -> Result<ExitCode, Box<dyn Error>> {
    if asks_for_help(words) {
        crate::print_to(std::io::stdout(), &crate::usage::text());
        return Ok(ExitCode::SUCCESS);
    }
    let Words { flags, operands, .. } = split(words)?;
    let [path] = &operands[..] else { return Err("Error: replay needs exactly one replay file".into()) };
    match longship_inspect::replay::run(path.as_ref(), &flags) {
        Ok(true) => Ok(ExitCode::SUCCESS),
        Ok(false) => Ok(ExitCode::FAILURE),
        Err(error) => Err(format!("Error: cannot replay {path}: {error}").into()),
    }
}
