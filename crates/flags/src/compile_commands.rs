//! `-XX:CompileCommand=`: instructions to the compiler about particular methods.

use crate::FlagError;
use crate::declaration::Outcome;
use crate::method_pattern::{MethodPattern, SEPARATORS};

/// What a compile command asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    /// Neither optimize nor inline the method.
    Exclude,
    /// Optimize only methods that match such a command. Others may still be inlined.
    CompileOnly,
    /// Inline the method wherever that is possible.
    Inline,
    /// Never inline the method.
    DontInline,
    /// In optimized code, replace calls of this empty static method by a use of their arguments.
    Blackhole,
    /// Print the method's optimized code.
    Print,
    /// Write a replay file for each compilation of the method.
    DumpReplay,
}

const COMMANDS: [(&str, Command); 7] = [
    ("exclude", Command::Exclude),
    ("compileonly", Command::CompileOnly),
    ("inline", Command::Inline),
    ("dontinline", Command::DontInline),
    ("blackhole", Command::Blackhole),
    ("print", Command::Print),
    ("DumpReplay", Command::DumpReplay),
];

#[derive(Clone, Debug, PartialEq, Eq)]
struct Rule {
    command: Command,
    pattern: MethodPattern,
    enabled: bool,
}

/// All compile commands of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CompileCommands {
    rules: Vec<Rule>,
    echo: Vec<String>,
    quiet: bool,
}

impl CompileCommands {
    /// Whether `command` applies to a method of `class`, which is named with slashes. The latest match decides.
    pub fn matches(&self, command: Command, class: &str, method: &str, descriptor: &str) -> bool {
        self.rules
            .iter()
            .rfind(|rule| rule.command == command && rule.pattern.matches(class, method, descriptor))
            .is_some_and(|rule| rule.enabled)
    }

    /// Whether `command` was given for any pattern.
    pub fn has(&self, command: Command) -> bool {
        self.rules.iter().any(|rule| rule.command == command)
    }

    /// Whether no command names a method.
    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    /// The lines that the launcher prints on stdout: one for each command that came before `quiet`.
    pub fn echo(&self) -> &[String] {
        &self.echo
    }

    pub(crate) fn add(&mut self, line: &str) -> Outcome {
        self.add_line(line.trim_matches(SEPARATORS))
            .map_err(|reason| FlagError::BadCompileCommand { line: line.to_owned(), reason })
    }

    fn add_line(&mut self, line: &str) -> Result<(), String> {
        let (word, rest) = line.split_once(SEPARATORS).unwrap_or((line, ""));
        if word.is_empty() {
            return Ok(());
        }
        if word.eq_ignore_ascii_case("quiet") {
            self.quiet = true;
            return Ok(());
        }
        let Some(&(name, command)) = COMMANDS.iter().find(|(name, _)| word.eq_ignore_ascii_case(name)) else {
            let known = COMMANDS.map(|(name, _)| name).join(", ");
            return Err(format!("Option '{word}' is not supported. The options are quiet, {known}"));
        };
        if rest.is_empty() {
            return Err("Method pattern missing from command".to_owned());
        }
        let (pattern, value) = MethodPattern::parse(rest.trim_start_matches(SEPARATORS))?;
        let enabled = match value.to_ascii_lowercase().as_str() {
            "" | "true" => true,
            "false" => false,
            _ => return Err(format!("Value cannot be read for option '{name}' of type 'bool'")),
        };
        if !self.quiet {
            self.echo.push(format!("CompileCommand: {name} {pattern} bool {name} = {enabled}"));
        }
        self.rules.push(Rule { command, pattern, enabled });
        Ok(())
    }
}
