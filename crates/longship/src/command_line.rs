//! Splits `java`'s command line into launcher options, VM options, the program and its arguments.

use std::ffi::OsString;
use std::path::Path;

use longship_flags::{
    Action, FlagError, Flags, Job, Program, ProgramKind, Report, all_spellings, bytes_of_word, nearest, word_from_bytes,
};

use crate::class_path::expand_wildcards;

const CLASS_PATH_PROPERTY: &str = "-Djava.class.path=";
/// The main class that compiles and runs a source file.
const SOURCE_LAUNCHER: &str = "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher";

/// The options whose value is the next word, or follows `=`: the long name, the others, and what the value is.
const WITH_VALUE: &[(&str, &[&str], &str)] = &[
    ("--class-path", &["-cp", "-classpath"], "class path"),
    ("--module-path", &["-p"], "module path"),
    ("--upgrade-module-path", &[], "upgrade module path"),
    ("--module", &["-m"], "module"),
    ("--describe-module", &["-d"], "module"),
    ("--source", &[], "source version"),
    ("--add-modules", &[], "module"),
    ("--limit-modules", &[], "module"),
    ("--add-reads", &[], "module"),
    ("--add-exports", &[], "package"),
    ("--add-opens", &[], "package"),
    ("--patch-module", &[], "module"),
    ("--enable-native-access", &[], "module"),
];

/// The launcher's other options that are worth suggesting for a misspelt one.
const WITHOUT_VALUE: &str =
    "-jar -version --version -showversion --help --dry-run --list-modules --validate-modules -XshowSettings";

/// What a command line asks for.
#[derive(Debug, PartialEq)]
pub enum Request {
    Help {
        to_stderr: bool,
    },
    /// `-fullversion`, which needs no VM.
    FullVersion {
        to_stderr: bool,
    },
    /// It names no program.
    Nothing,
    Run(Box<Job>),
}

#[derive(Debug, thiserror::Error)]
pub enum CommandLineError {
    #[error("{0}\nError: Could not create the Java Virtual Machine.")]
    Flag(#[from] FlagError),
    #[error("Error: {option} requires {what} specification")]
    MissingValue { option: String, what: &'static str },
    #[error("Error: option {0} is not allowed with --source")]
    NotWithSource(&'static str),
    #[error("Error: an argument file starts with a byte-order mark; save it without one")]
    ByteOrderMark,
}

/// What environment variables add to a command line.
#[derive(Default)]
pub struct Inherited {
    pub class_path: Option<OsString>,
    /// VM options that come before those of the command line.
    pub first_options: Vec<String>,
    /// VM options that come after them.
    pub last_options: Vec<String>,
}

#[derive(Default)]
struct Options {
    vm_options: Vec<String>,
    reports: Vec<Report>,
    runs_jar: bool,
    runs_source: bool,
    is_dry_run: bool,
    /// Whether an option has asked for something that takes the program's place.
    replaces_program: bool,
}

/// Why there are no more options.
enum End {
    NoMoreWords,
    /// The word that names the program.
    Operand(String),
    Module(String),
    WithoutVm(Request),
}

/// Reads the words after the command's name, in which argument files have been expanded.
pub fn parse(mut words: impl Iterator<Item = OsString>, inherited: Inherited) -> Result<Request, CommandLineError> {
    let mut options = Options { vm_options: inherited.first_options, ..Options::default() };
    if let Some(path) = inherited.class_path {
        options.set_class_path(&word_from_bytes(path));
    }
    let program = match options.read(&mut words)? {
        End::WithoutVm(request) => return parse_flags(options.vm_options).map(|_| request),
        End::NoMoreWords if options.runs_jar && !options.replaces_program => {
            return Err(CommandLineError::MissingValue { option: "-jar".to_owned(), what: "jar file" });
        }
        End::NoMoreWords => None,
        End::Module(name) => Some(options.module(name, words.collect())?),
        End::Operand(name) => Some(options.program(name, words.collect())?),
    };

    let (flags, class_path) = flags_and_class_path(options.vm_options.into_iter().chain(inherited.last_options))?;
    let lists_flags = flags.print_flags_initial
        || flags.print_flags_final
        || flags.print_command_line_flags
        || flags.print_vm_options;
    if program.is_none() && !options.replaces_program && !lists_flags {
        return Ok(Request::Nothing);
    }
    let class_path = match &program {
        Some(Program { kind: ProgramKind::Jar, name, .. }) => name.clone(),
        _ => expand_wildcards(&class_path),
    };
    let action = if options.is_dry_run { Action::Load } else { Action::Run };
    let action = program.filter(|_| !options.replaces_program).map(action);
    options.reports.sort();
    options.reports.dedup();
    Ok(Request::Run(Box::new(Job { flags, class_path, reports: options.reports, action })))
}

/// The class path is no VM option to those who ask the VM for them.
fn flags_and_class_path(options: impl Iterator<Item = String>) -> Result<(Flags, String), CommandLineError> {
    let (class_paths, vm_options): (Vec<_>, _) = options.partition(|it| it.starts_with(CLASS_PATH_PROPERTY));
    Ok((parse_flags(vm_options)?, class_paths.last().map_or("", |it| &it[CLASS_PATH_PROPERTY.len()..]).into()))
}

/// For the options of `JNI_CreateJavaVM`, which are only the VM's.
pub fn embedded_job(options: &[String], inherited: &Inherited) -> Result<Job, CommandLineError> {
    let all_options = inherited.first_options.iter().chain(options).chain(&inherited.last_options);
    let (flags, class_path) = flags_and_class_path(all_options.cloned())?;
    Ok(Job { flags, class_path, reports: Vec::new(), action: None })
}

impl Options {
    fn set_class_path(&mut self, path: &str) {
        self.vm_options.push(format!("{CLASS_PATH_PROPERTY}{path}"));
    }

    fn report_instead(&mut self, report: Report) {
        self.reports.push(report);
        self.replaces_program = true;
    }

    /// As in `java`, the first word that settles what to do ends the options.
    fn read(&mut self, words: &mut impl Iterator<Item = OsString>) -> Result<End, CommandLineError> {
        while let Some(word) = words.next().map(word_from_bytes) {
            let end = match take_value(&word, words)? {
                Some((option, value)) => self.apply_with_value(option, value),
                None => self.apply(word),
            };
            if let Some(end) = end {
                return Ok(end);
            }
        }
        Ok(End::NoMoreWords)
    }

    fn apply_with_value(&mut self, option: &str, value: String) -> Option<End> {
        match option {
            "--module" => return Some(End::Module(value)),
            "--class-path" => self.set_class_path(&value),
            "--describe-module" => self.report_instead(Report::Module(value)),
            "--source" => {
                self.runs_source = true;
                self.vm_options.push(format!("-Djdk.internal.javac.source={value}"));
            }
            _ => self.vm_options.push(format!("{option}={value}")),
        }
        None
    }

    fn apply(&mut self, word: String) -> Option<End> {
        let to_stderr = !word.starts_with("--");
        match word.as_str() {
            "-help" | "-h" | "-?" | "-X" | "--help" | "--help-extra" => {
                return Some(End::WithoutVm(Request::Help { to_stderr }));
            }
            "-fullversion" | "--full-version" => return Some(End::WithoutVm(Request::FullVersion { to_stderr })),
            "-Xinternalversion" => return Some(End::WithoutVm(Request::FullVersion { to_stderr: false })),
            "-version" | "--version" => {
                self.report_instead(Report::Version { to_stderr });
                return Some(End::NoMoreWords);
            }
            "-showversion" | "--show-version" => self.reports.push(Report::Version { to_stderr }),
            "--list-modules" => self.report_instead(Report::ObservableModules),
            "--show-resolved-modules" => self.reports.push(Report::ResolvedModules),
            "--show-module-resolution" => self.vm_options.push("-Djdk.module.showModuleResolution=true".into()),
            "--validate-modules" => {
                self.vm_options.push("-Djdk.module.validation=true".into());
                self.replaces_program = true;
            }
            "-Xdiag" => self.vm_options.push("-Dsun.java.launcher.diag=true".into()),
            "-jar" => self.runs_jar = true,
            "--dry-run" => self.is_dry_run = true,
            // It has done its work while the files were expanded.
            "--disable-@files" => {}
            _ if word.split(':').next() == Some("-XshowSettings") => self.reports.push(Report::Settings(word)),
            _ if word.starts_with('-') => self.vm_options.push(word),
            _ => return Some(End::Operand(word)),
        }
        None
    }

    fn module(&mut self, name: String, arguments: Vec<OsString>) -> Result<Program, CommandLineError> {
        if self.runs_source {
            return Err(CommandLineError::NotWithSource("--module"));
        }
        let module = name.split_once('/').map_or(name.as_str(), |(module, _)| module);
        self.vm_options.push(format!("-Djdk.module.main={module}"));
        Ok(Program { kind: ProgramKind::Module, name, arguments })
    }

    fn program(&mut self, name: String, mut arguments: Vec<OsString>) -> Result<Program, CommandLineError> {
        if !self.vm_options.iter().any(|option| option.starts_with(CLASS_PATH_PROPERTY)) {
            self.set_class_path(".");
        }
        if name.starts_with('\u{feff}') {
            Err(CommandLineError::ByteOrderMark)
        } else if self.runs_jar && self.runs_source {
            Err(CommandLineError::NotWithSource("-jar"))
        } else if self.runs_jar {
            Ok(Program { kind: ProgramKind::Jar, name, arguments })
        } else if self.runs_source || name.ends_with(".java") && Path::new(&bytes_of_word(&name)).exists() {
            self.vm_options.push("--add-modules=ALL-DEFAULT".into());
            arguments.insert(0, bytes_of_word(&name));
            Ok(Program { kind: ProgramKind::Module, name: SOURCE_LAUNCHER.into(), arguments })
        } else {
            Ok(Program { kind: ProgramKind::Class, name, arguments })
        }
    }
}

/// If `word` is an option that takes a value: its long name, and the value.
fn take_value(
    word: &str,
    words: &mut impl Iterator<Item = OsString>,
) -> Result<Option<(&'static str, String)>, CommandLineError> {
    let attached = word.split_once('=').filter(|_| word.starts_with("--"));
    let name = attached.map_or(word, |(name, _)| name);
    let Some(&(long_name, _, what)) = WITH_VALUE.iter().find(|(long, short, _)| *long == name || short.contains(&name))
    else {
        return Ok(None);
    };
    let value = match attached {
        Some((_, value)) => Some(value.to_owned()),
        None => words.next().map(word_from_bytes).filter(|value| !value.starts_with('-')),
    };
    let value = value.filter(|value| !value.is_empty() || what.ends_with("path"));
    let missing = || CommandLineError::MissingValue { option: name.to_owned(), what };
    Ok(Some((long_name, value.ok_or_else(missing)?)))
}

pub fn parse_flags(vm_options: Vec<String>) -> Result<Flags, CommandLineError> {
    Flags::parse(vm_options).map_err(|mut error| {
        if let FlagError::UnknownOption { option, nearest: suggestion } = &mut error {
            let own = WITH_VALUE.iter().map(|&(name, ..)| name).chain(WITHOUT_VALUE.split(' '));
            *suggestion = nearest(option, own.map(String::from).chain(all_spellings()));
        }
        error.into()
    })
}

#[cfg(test)]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use super::*;

    fn words(line: &str) -> Vec<OsString> {
        line.split_whitespace().map(OsString::from).collect()
    }

    fn job(line: &str, class_path: Option<&str>) -> Job {
        let inherited = Inherited { class_path: class_path.map(OsString::from), ..Inherited::default() };
        match parse(words(line).into_iter(), inherited).unwrap() {
            Request::Run(job) => *job,
            other => panic!("{line} gave {other:?}"),
        }
    }

    fn runs(kind: ProgramKind, name: &str, arguments: &str) -> Option<Action> {
        Some(Action::Run(Program { kind, name: name.to_owned(), arguments: words(arguments) }))
    }

    #[test]
    fn words_after_the_main_class_belong_to_the_program() {
        let job = job("-Xint -cp lib -ea Main -Xmx1 --help @file", None);
        assert_eq!(job.flags.arguments, ["-Xint", "-ea"]);
        assert_eq!(job.action, runs(ProgramKind::Class, "Main", "-Xmx1 --help @file"));
    }

    #[test]
    fn the_last_class_path_option_wins_over_the_environment() {
        assert_eq!(job("Main", None).class_path, ".");
        assert_eq!(job("Main", Some("inherited")).class_path, "inherited");
        for option in ["-cp b", "-classpath b", "--class-path b", "--class-path=b", "-Djava.class.path=b"] {
            assert_eq!(job(&format!("-cp a {option} Main"), Some("inherited")).class_path, "b", "{option}");
        }
    }

    #[test]
    fn a_jar_is_the_whole_class_path_and_options_may_follow_the_switch() {
        let job = job("-cp a -jar -ea app.jar x", Some("b"));
        assert_eq!((job.flags.arguments, job.class_path), (vec!["-ea".to_owned()], "app.jar".to_owned()));
        assert_eq!(job.action, runs(ProgramKind::Jar, "app.jar", "x"));
    }

    #[test]
    fn module_options_reach_the_vm_in_their_long_form() {
        let job = job("-p mods --add-opens a/b=c -m app/app.Main -p", None);
        assert_eq!(job.flags.arguments, ["--module-path=mods", "--add-opens=a/b=c", "-Djdk.module.main=app"]);
        assert_eq!(job.action, runs(ProgramKind::Module, "app/app.Main", "-p"));
    }

    #[test]
    fn a_source_file_is_the_first_argument_of_the_source_launcher() {
        assert_eq!(job("--source 25 script x", None).action, runs(ProgramKind::Module, SOURCE_LAUNCHER, "script x"));
        assert_eq!(job("Absent.java", None).action, runs(ProgramKind::Class, "Absent.java", ""));
    }

    #[test]
    fn version_ends_the_options() {
        let Job { reports, action, .. } = job("-XshowSettings:vm --version -Xbad Main", None);
        assert_eq!(reports, [Report::Settings("-XshowSettings:vm".into()), Report::Version { to_stderr: false }]);
        assert_eq!(action, None);
    }

    #[test]
    fn words_may_be_other_than_utf8() {
        let raw = OsString::from_vec(vec![0xff]);
        let words = ["-cp".into(), raw.clone(), "Main".into(), raw.clone()];
        let Ok(Request::Run(job)) = parse(words.into_iter(), Inherited::default()) else { panic!("it was refused") };
        assert_eq!(bytes_of_word(&job.class_path), raw);
        assert!(matches!(job.action, Some(Action::Run(program)) if program.arguments == [raw]));
    }
}
