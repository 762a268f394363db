//! The VM's flags, spelled as HotSpot's, and the description of one launch.
//!
//! `table.rs` declares every flag once. [`Flags`], [`Flags::parse`] and [`help`] all come from it.
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod agents;
mod assertions;
mod compile_commands;
mod declaration;
mod error;
mod fate;
mod help;
mod hotspot;
mod ignored;
mod launch;
mod logs;
mod lookup;
mod method_pattern;
mod nearest;
mod option_text;
mod parse;
mod table;
mod values;
mod words;

pub use agents::Agent;
pub use assertions::{AssertionRule, Assertions};
pub use compile_commands::{Command, CompileCommands};
pub use error::FlagError;
pub use fate::Fate;
pub use help::{FlagHelp, help};
pub use ignored::{IGNORED_FLAGS, IgnoredFlags};
pub use launch::{Action, JavacExtension, Job, Launch, Program, ProgramKind, Report};
pub use logs::{Decorator, Log, Logs, Output, Subject};
pub use lookup::{FlagValue, Listing};
pub use nearest::{all_spellings, nearest};
pub use option_text::split_options;
pub use table::{Flags, Mode, Verification};
pub use values::parse_size;
pub use words::{bytes_of_word, word_from_bytes};
