//! The table of flags as text for people.

use crate::declaration::Spelling;
use crate::table::DECLARATIONS;
use crate::values::format_size;
use crate::{Assertions, CompileCommands, Flags, Logs, Mode, Verification};

/// What there is to say about one flag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlagHelp {
    /// Each way to write it, with placeholders.
    pub spellings: Vec<String>,
    /// What it does, as one paragraph.
    pub description: String,
    /// Its default, if a value can express that.
    pub default: Option<String>,
}

/// Describes every flag, in the order of the table.
pub fn help() -> Vec<FlagHelp> {
    let defaults = Flags::default();
    DECLARATIONS
        .iter()
        .map(|declaration| FlagHelp {
            spellings: declaration.forms.iter().map(|form| usage(form.spelling)).collect(),
            description: declaration.help.concat().trim().to_owned(),
            default: (declaration.show)(&defaults),
        })
        .collect()
}

fn usage(spelling: Spelling) -> String {
    match spelling {
        Spelling::Switch(name) => format!("-XX:[+-]{name}"),
        Spelling::Setting(name, placeholder) => format!("-XX:{name}={placeholder}"),
        Spelling::Word(word) => word.to_owned(),
        Spelling::Prefix(prefix, placeholder) => format!("{prefix}{placeholder}"),
        Spelling::Scoped(word, placeholder) => format!("{word}[:{placeholder}]"),
    }
}

/// How the help shows a flag's default. Lists show none.
pub(crate) trait Show {
    fn show(&self) -> Option<String> {
        None
    }
}

impl Show for Assertions {}
impl Show for Logs {}
impl Show for Verification {}
impl Show for String {}
impl Show for CompileCommands {}
impl<T> Show for Vec<T> {}

impl<T: Show> Show for Option<T> {
    fn show(&self) -> Option<String> {
        self.as_ref()?.show()
    }
}

impl Show for bool {
    fn show(&self) -> Option<String> {
        Some(if *self { "on" } else { "off" }.to_owned())
    }
}

/// In the table a `u64` is a size in bytes, and a `usize` is a count.
impl Show for u64 {
    fn show(&self) -> Option<String> {
        Some(format_size(*self))
    }
}

impl Show for usize {
    fn show(&self) -> Option<String> {
        Some(self.to_string())
    }
}

impl Show for f64 {
    fn show(&self) -> Option<String> {
        Some(format!("{self:?}"))
    }
}

impl Show for Mode {
    fn show(&self) -> Option<String> {
        let spelling = match self {
            Self::Mixed => "-Xmixed",
            Self::Interpreted => "-Xint",
            Self::Compiled => "-Xcomp",
        };
        Some(spelling.to_owned())
    }
}
