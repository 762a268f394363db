//! Splits `java`'s command line into launcher options, VM options, the program and its arguments.

use std::ffi::OsString;
use std::path::Path;

use longship_flags::{Action, FlagError, Flags};

use crate::class_path::expand_wildcards;

/// Options of `java` that Longship does not have yet, without any `=value` or `:value`.
const NOT_SUPPORTED: &[&str] = &[
    "--add-exports",
    "--add-modules",
    "--add-opens",
    "--add-reads",
    "--describe-module",
    "--disable-@files",
    "--dry-run",
    "--enable-native-access",
    "--enable-preview",
    "--finalization",
    "--help-extra",
    "--illegal-native-access",
    "--limit-modules",
    "--list-modules",
    "--module",
    "--module-path",
    "--patch-module",
    "--show-module-resolution",
    "--show-version",
    "--source",
    "--sun-misc-unsafe-memory-access",
    "--upgrade-module-path",
    "--validate-modules",
    "-X",
    "-Xbootclasspath/a",
    "-Xcheck",
    "-Xlog",
    "-Xrs",
    "-Xshare",
    "-XshowSettings",
    "-agentlib",
    "-agentpath",
    "-d",
    "-javaagent",
    "-m",
    "-p",
    "-server",
    "-showversion",
    "-splash",
    "-verbose",
];

/// What a command line asks for.
#[derive(Debug, PartialEq)]
pub enum Request {
    Help,
    HelpToStdout,
    /// It names no program.
    Nothing,
    Run {
        flags: Box<Flags>,
        class_path: String,
        action: Action,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum CommandLineError {
    #[error("{0}\nError: Could not create the Java Virtual Machine.")]
    Flag(FlagError),
    #[error("Error: {option} requires {what} specification")]
    MissingValue { option: String, what: &'static str },
    #[error("Error: {0} is not supported yet")]
    NotSupported(String),
    #[error("Error: {0:?} is not valid UTF-8")]
    NotUtf8(OsString),
}

/// Reads the words after the command's name. `inherited_class_path` is the value of `CLASSPATH`.
pub fn parse(
    mut words: impl Iterator<Item = OsString>,
    inherited_class_path: Option<OsString>,
) -> Result<Request, CommandLineError> {
    let mut vm_options = Vec::new();
    let mut class_path = None;
    let mut runs_jar = false;

    // As in `java`, the first word that settles what to do ends the options.
    let action = loop {
        let Some(word) = words.next() else {
            if runs_jar {
                return Err(CommandLineError::MissingValue { option: "-jar".to_owned(), what: "jar file" });
            }
            return parse_flags(vm_options).map(|_| Request::Nothing);
        };
        let word = utf8(word)?;
        if let Some(path) = word.strip_prefix("--class-path=").or(word.strip_prefix("-Djava.class.path=")) {
            class_path = Some(path.into());
            continue;
        }
        match word.as_str() {
            "-help" | "-h" | "-?" => return parse_flags(vm_options).map(|_| Request::Help),
            "--help" => return parse_flags(vm_options).map(|_| Request::HelpToStdout),
            "-version" => break Action::Version,
            "--version" => break Action::VersionToStdout,
            "-jar" => runs_jar = true,
            "-cp" | "-classpath" | "--class-path" => {
                let missing = CommandLineError::MissingValue { option: word, what: "class path" };
                class_path = Some(words.next().ok_or(missing)?);
            }
            _ if word.starts_with('-') => vm_options.push(word),
            _ if word.starts_with('@') => {
                return Err(CommandLineError::NotSupported(format!("the argument file {word}")));
            }
            _ if runs_jar => break Action::RunJar { path: word, arguments: words.collect() },
            _ => break Action::RunClass { name: word, arguments: words.collect() },
        }
    };

    let flags = Box::new(parse_flags(vm_options)?);
    let class_path = match &action {
        Action::RunJar { path, .. } => path.clone(),
        Action::RunClass { name, .. } if name.ends_with(".java") && Path::new(name).is_file() => {
            return Err(CommandLineError::NotSupported(format!("running the source file {name}")));
        }
        _ => expand_wildcards(&utf8(class_path.or(inherited_class_path).unwrap_or_default())?),
    };
    Ok(Request::Run { flags, class_path, action })
}

pub fn parse_flags(vm_options: Vec<String>) -> Result<Flags, CommandLineError> {
    Flags::parse(vm_options).map_err(|error| match error {
        FlagError::UnknownOption(option) if is_java_option(&option) => {
            CommandLineError::NotSupported(format!("the option {option}"))
        }
        error => CommandLineError::Flag(error),
    })
}

fn is_java_option(option: &str) -> bool {
    option.split(['=', ':']).next().is_some_and(|name| NOT_SUPPORTED.contains(&name))
}

pub fn utf8(word: OsString) -> Result<String, CommandLineError> {
    word.into_string().map_err(CommandLineError::NotUtf8)
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    fn run(line: &str, inherited: Option<&str>) -> (Vec<String>, String, Action) {
        match parse(words(line).into_iter(), inherited.map(OsString::from)).unwrap() {
            Request::Run { flags, class_path, action } => (flags.arguments, class_path, action),
            other => panic!("{line} gave {other:?}"),
        }
    }

    #[test]
    fn words_after_the_main_class_belong_to_the_program() {
        let (vm_options, _, action) = run("-Xint -cp lib -ea Main -Xmx1 --help @file", None);
        assert_eq!(vm_options, ["-Xint", "-ea"]);
        assert_eq!(action, Action::RunClass { name: "Main".to_owned(), arguments: words("-Xmx1 --help @file") });
    }

    #[test]
    fn the_last_class_path_option_wins_over_the_environment() {
        assert_eq!(run("Main", None).1, "");
        assert_eq!(run("Main", Some("inherited")).1, "inherited");
        for option in ["-cp b", "-classpath b", "--class-path b", "--class-path=b", "-Djava.class.path=b"] {
            assert_eq!(run(&format!("-cp a {option} Main"), Some("inherited")).1, "b", "{option}");
        }
    }

    #[test]
    fn a_jar_is_the_whole_class_path_and_options_may_follow_the_switch() {
        let action = Action::RunJar { path: "app.jar".to_owned(), arguments: words("x") };
        assert_eq!(run("-cp a -jar -ea app.jar x", Some("b")), (vec!["-ea".to_owned()], "app.jar".to_owned(), action));
    }

    #[test]
    fn version_ends_the_options() {
        assert_eq!(run("-version -Xbad", None).2, Action::Version);
        assert_eq!(run("--version Main", None).2, Action::VersionToStdout);
    }

    #[test]
    fn only_program_arguments_may_be_other_than_utf8() {
        let raw = OsString::from_vec(vec![0xff]);
        assert!(matches!(parse([raw.clone()].into_iter(), None), Err(CommandLineError::NotUtf8(_))));
        let request = parse(["Main".into(), raw.clone()].into_iter(), None).unwrap();
        assert!(
            matches!(request, Request::Run { action: Action::RunClass { arguments, .. }, .. } if arguments == [raw])
        );
    }
}
