//! The agents that a command line starts.

use crate::declaration::{Given, Outcome};
use crate::values::bad_value;

/// A native library that uses JVMTI. A Java agent is the JDK's `instrument`, with the jar at the start of its options.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    /// A name without `lib` and `.so`, unless it `is_path`.
    pub library: String,
    /// Whether `library` names a file.
    pub is_path: bool,
    /// As they were given.
    pub options: Option<String>,
}

impl Agent {
    /// Whether it runs a Java agent.
    pub fn is_java(&self) -> bool {
        !self.is_path && self.library == "instrument"
    }

    pub(crate) fn add(all: &mut Vec<Self>, library: &str, options: &str, is_path: bool) -> Outcome {
        all.push(Self { library: library.into(), is_path, options: Some(options.into()) });
        Ok(())
    }

    pub(crate) fn split(all: &mut Vec<Self>, given: Given<'_>, separator: char, is_path: bool) -> Outcome {
        match given.value.split_once(separator) {
            _ if given.value.is_empty() => Err(bad_value(given, "Expected a library.")),
            Some((library, options)) => Self::add(all, library, options, is_path),
            None => {
                all.push(Self { library: given.value.into(), is_path, options: None });
                Ok(())
            }
        }
    }
}
