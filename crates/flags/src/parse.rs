//! Matches VM options against the table.

use crate::declaration::{Given, Outcome, Spelling};
use crate::hotspot::HotSpotFlag;
use crate::option_text::read_file;
use crate::table::DECLARATIONS;
use crate::values::{bad_value, format_size};
use crate::{
    Fate, FlagError, Flags, IgnoredFlags, Mode, Output, Subject, Verification, all_spellings, nearest, split_options,
};

impl Flags {
    /// Reads VM options in order. Where two set the same flag, the later wins.
    pub fn parse(options: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, FlagError> {
        let (mut flags, mut first_unknown) = (Self::default(), None);
        let options = with_files_expanded(options.into_iter().map(Into::into))?;
        for option in of_flags_file(&options)?.into_iter().chain(options) {
            let fate = flags.apply(&option)?;
            if fate == Fate::Unrecognized {
                first_unknown.get_or_insert_with(|| option.clone());
            }
            flags.arguments.push(option);
            flags.fates.push(fate);
        }
        if let Some(option) = first_unknown.filter(|_| !flags.ignore_unrecognized_vm_options) {
            let nearest = nearest(&option, all_spellings());
            return Err(match option.strip_prefix("-XX:") {
                Some(body) => FlagError::UnknownVmOption { name: split_sign(body).1.to_owned(), nearest },
                None => FlagError::UnknownOption { option, nearest },
            });
        }
        flags.reconcile()?;
        Ok(flags)
    }

    fn apply(&mut self, option: &str) -> Result<Fate, FlagError> {
        for (declaration, form) in DECLARATIONS.iter().flat_map(|it| it.forms.iter().map(move |form| (it, form))) {
            if let Some(value) = form.spelling.value_in(option)? {
                (form.apply)(self, Given { option, value })?;
                self.given.extend(declaration.names().map(|name| (name, None)));
                return Ok(match std::mem::take(&mut self.logs.last_selections) {
                    (_, lacking) if lacking.is_empty() => Fate::Acts,
                    (0, _) => Fate::Unsupported,
                    (_, lacking) => Fate::ActsWithout(lacking),
                });
            }
        }
        let (group, changes_anything) = if let Some((flag, value)) = HotSpotFlag::set_by(option) {
            if !flag.admits(&value) {
                return Err(bad_value(Given { option, value: &value }, "Expected a number."));
            }
            let is_change = value != flag.default;
            self.given.insert(flag.name, Some(value));
            (IgnoredFlags::of(flag), is_change)
        } else if let Some(group) = IgnoredFlags::matching(option) {
            (group, true)
        } else {
            return Ok(Fate::Unrecognized);
        };
        Ok(if group.warns && changes_anything { Fate::Unsupported } else { Fate::Ignored(group.topic) })
    }

    /// Applies the rules that span flags, so that their order does not matter and the VM need not know them.
    fn reconcile(&mut self) -> Outcome {
        if self.compile_threshold_scaling == 0.0 || !self.use_compiler {
            self.mode = Mode::Interpreted;
        }
        if self.bytecode_verification_local {
            self.verification = Verification::All;
        } else if !self.bytecode_verification_remote {
            self.verification = Verification::None;
        }
        self.verify_heap |= self.verify_before_gc || self.verify_after_gc;
        if self.mode == Mode::Compiled {
            self.background_compilation = false;
        }
        self.log_gc |=
            self.logs.all.iter().any(|log| log.output == Output::Stdout && log.subjects.contains(&Subject::Gc));
        if let Some(path) = &self.compile_command_file {
            let text = read_file("CompileCommandFile", path)?;
            let mut commands = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#'));
            commands.try_for_each(|line| self.compile_commands.add(line))?;
        }
        // A program that counts on either mechanism would otherwise run without its classes.
        let is_removed =
            |(name, _): &&(String, String)| matches!(name.as_str(), "java.ext.dirs" | "java.endorsed.dirs");
        if let Some((name, value)) =
            self.properties.iter().filter(is_removed).find(|(_, value)| !matches!(value.as_str(), "" | "\"\""))
        {
            return Err(FlagError::RemovedProperty(format!("-D{name}={value}")));
        }
        match (self.initial_heap_size, self.max_heap_size) {
            (Some(initial), Some(maximum)) if initial > maximum => {
                Err(FlagError::InitialHeapAboveMaximum { initial: format_size(initial), maximum: format_size(maximum) })
            }
            _ => Ok(()),
        }
    }
}

/// Puts the options in the file of each `-XX:VMOptionsFile=` after that option.
fn with_files_expanded(options: impl Iterator<Item = String>) -> Result<Vec<String>, FlagError> {
    const FLAG: &str = "-XX:VMOptionsFile=";
    let mut expanded = Vec::new();
    for option in options {
        let from_file = option.strip_prefix(FLAG).map(|path| split_options(&read_file("VMOptionsFile", path)?, path));
        let from_file = from_file.transpose()?.unwrap_or_default();
        if from_file.iter().any(|inner| inner.starts_with(FLAG)) {
            return Err(bad_value(Given { option: &option, value: "" }, "A file of options may not name another."));
        }
        expanded.push(option);
        expanded.extend(from_file);
    }
    Ok(expanded)
}

/// The options in the file of the last `-XX:Flags=`.
fn of_flags_file(options: &[String]) -> Result<Vec<String>, FlagError> {
    let Some(path) = options.iter().rev().find_map(|option| option.strip_prefix("-XX:Flags=")) else {
        return Ok(Vec::new());
    };
    let mut flags = Vec::new();
    for line in read_file("Flags", path)?.lines() {
        let uncommented =
            if line.starts_with('#') { "" } else { line.split_once(" #").map_or(line, |(start, _)| start) };
        flags.extend(split_options(uncommented, path)?.iter().map(|flag| format!("-XX:{flag}")));
    }
    Ok(flags)
}

impl Spelling {
    /// The value that `option` gives, `None` if it is another flag, or an error if it is this one malformed.
    fn value_in(self, option: &str) -> Result<Option<&str>, FlagError> {
        match self {
            Self::Word(word) => Ok((option == word).then_some("")),
            Self::Prefix(prefix, _) => Ok(option.strip_prefix(prefix)),
            Self::Scoped(word, _) if option == word => Ok(Some("")),
            Self::Scoped(word, _) => Ok(option.strip_prefix(word).and_then(|rest| rest.strip_prefix(':'))),
            Self::Switch(name) => match NamedOption::parse(option, name) {
                None => Ok(None),
                Some(NamedOption { sign: None, unsigned, .. }) => Err(FlagError::MissingSign(unsigned.to_owned())),
                Some(NamedOption { sign, value: None, .. }) => Ok(sign),
                Some(NamedOption { value: Some(value), .. }) => {
                    Err(bad_value(Given { option, value }, "This flag takes no value."))
                }
            },
            Self::Setting(name, placeholder) => match NamedOption::parse(option, name) {
                None => Ok(None),
                Some(NamedOption { sign: Some(_), unsigned, .. }) => {
                    Err(FlagError::UnexpectedSign(unsigned.to_owned()))
                }
                Some(NamedOption { value: None, .. }) => {
                    Err(bad_value(Given { option, value: "" }, &format!("Expected -XX:{name}={placeholder}.")))
                }
                Some(NamedOption { value, .. }) => Ok(value),
            },
        }
    }
}

/// The parts of `-XX:[sign]Name[=value]`.
struct NamedOption<'a> {
    sign: Option<&'a str>,
    /// All that follows the sign.
    unsigned: &'a str,
    value: Option<&'a str>,
}

impl<'a> NamedOption<'a> {
    fn parse(option: &'a str, name: &str) -> Option<Self> {
        let (sign, unsigned) = split_sign(option.strip_prefix("-XX:")?);
        let rest = unsigned.strip_prefix(name)?;
        let value = if rest.is_empty() { None } else { Some(rest.strip_prefix('=')?) };
        Some(Self { sign, unsigned, value })
    }
}

fn split_sign(body: &str) -> (Option<&str>, &str) {
    match body.strip_prefix(['+', '-']) {
        Some(unsigned) => (Some(&body[..1]), unsigned),
        None => (None, body),
    }
}
