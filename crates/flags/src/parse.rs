//! Matches VM options against the table.

use crate::declaration::{Given, Outcome, Spelling};
use crate::table::DECLARATIONS;
use crate::values::{bad_value, format_size};
use crate::{FlagError, Flags, Mode};

impl Flags {
    /// Reads VM options in order. Where two set the same flag, the later wins.
    pub fn parse(options: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, FlagError> {
        let mut flags = Self::default();
        for option in options {
            let option = option.into();
            flags.apply(&option)?;
            flags.arguments.push(option);
        }
        flags.reconcile()?;
        Ok(flags)
    }

    fn apply(&mut self, option: &str) -> Outcome {
        for form in DECLARATIONS.iter().flat_map(|declaration| declaration.forms) {
            if let Some(value) = form.spelling.value_in(option)? {
                return (form.apply)(self, Given { option, value });
            }
        }
        Err(match option.strip_prefix("-XX:") {
            Some(body) => FlagError::UnknownVmOption(split_sign(body).1.to_owned()),
            None => FlagError::UnknownOption(option.to_owned()),
        })
    }

    /// Applies the rules that span flags, so that their order does not matter and the VM need not know them.
    fn reconcile(&mut self) -> Outcome {
        if self.compile_threshold_scaling == 0.0 {
            self.mode = Mode::Interpreted;
        }
        if self.mode == Mode::Compiled {
            self.background_compilation = false;
        }
        match (self.initial_heap_size, self.max_heap_size) {
            (Some(initial), Some(maximum)) if initial > maximum => {
                Err(FlagError::InitialHeapAboveMaximum { initial: format_size(initial), maximum: format_size(maximum) })
            }
            _ => Ok(()),
        }
    }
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
