//! The `longship` command: reads `java`'s command line, finds a JDK 25 and starts the VM.
#![forbid(unsafe_code)]

mod class_path;
mod command_line;
mod irtest;
mod jdk_search;
mod tools;
mod usage;

use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use longship_flags::Launch;

use crate::command_line::Request;
use crate::jdk_search::JdkSearch;

fn main() -> ExitCode {
    launch().unwrap_or_else(|error| {
        print_to(io::stderr(), &format!("{error}\n"));
        ExitCode::FAILURE
    })
}

/// Returns only if the VM was not started.
fn launch() -> Result<ExitCode, Box<dyn Error>> {
    let words: Vec<OsString> = env::args_os().skip(1).collect();
    // Only the first word can be a tool, so `longship -cp . replay` still runs a class of that name.
    let request = match words.first().and_then(|word| word.to_str()) {
        Some("ctw") => tools::compile_the_world(&words[1..])?,
        Some("irtest") => return Ok(irtest::run(words[1..].to_vec())),
        Some("replay") => return tools::replay(&words[1..]),
        _ => command_line::parse(words.into_iter(), env::var_os("CLASSPATH"))?,
    };
    match request {
        Request::Help => print_to(io::stderr(), &usage::text()),
        Request::HelpToStdout => print_to(io::stdout(), &usage::text()),
        Request::Nothing => {
            print_to(io::stderr(), &usage::text());
            return Ok(ExitCode::FAILURE);
        }
        Request::Run { flags, class_path, action } => {
            let java_home = JdkSearch::from_environment().find()?;
            for line in flags.compile_commands.echo() {
                print_to(io::stdout(), &format!("{line}\n"));
            }
            longship_jdk::run(Launch { flags: *flags, java_home, class_path, action })
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Unlike `print!`, does not panic when the reader has gone, as in `longship --help | head -1`.
fn print_to(mut stream: impl Write, text: &str) {
    let _ = stream.write_all(text.as_bytes());
}
