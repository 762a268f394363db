//! What becomes of each VM option.

use std::fmt;

use crate::Flags;

/// What Longship does with a VM option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It has its effect.
    Acts,
    /// It is an `-Xlog` that has its effect but for these selections.
    ActsWithout(Vec<String>),
    /// It is about this topic, and nobody would miss it.
    Ignored(&'static str),
    /// It asks for something that Longship does not have.
    Unsupported,
    /// There is no such option, and `-XX:+IgnoreUnrecognizedVMOptions` is given.
    Unrecognized,
}

/// What follows the option in a sentence.
impl fmt::Display for Fate {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Acts => write!(out, "acts"),
            Self::ActsWithout(selections) => write!(out, "acts, but there is no log of {}", selections.join(", ")),
            Self::Ignored(topic) => write!(out, "is ignored ({topic})"),
            Self::Unsupported => write!(out, "is not supported, and is ignored"),
            Self::Unrecognized => write!(out, "is not recognized, and is ignored"),
        }
    }
}

impl Flags {
    /// A sentence for each option that asks for something that Longship does not have.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for (option, fate) in self.arguments.iter().zip(&self.fates) {
            let warning = format!("{option} {fate}");
            if matches!(fate, Fate::Unsupported | Fate::ActsWithout(_)) && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        warnings
    }
}
