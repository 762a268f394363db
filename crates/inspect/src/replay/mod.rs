//! Replay files: a compilation's request with every answer that the VM gave, so that it can be repeated anywhere.
//!
//! `docs/debugging.md` describes the format. A file of any released version must open in every later release.

mod questions;
mod run;

pub use questions::Recorder;
pub use run::{ReplayError, run};

use crate::arch::cpu::Cpu;
use longship_compiler::interface::{MethodId, Request};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FORMAT: &str = "longship replay";
const VERSION: u32 = 1;

/// What every version of the format starts with.
#[derive(Serialize, Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

/// Where a method's bytecode is.
#[derive(Copy, Clone, Serialize, Deserialize)]
struct BodyPlace {
    class_file: usize,
    /// The index among the class file's methods.
    method: usize,
}

#[derive(Serialize, Deserialize)]
struct ReplayFile {
    #[serde(flatten)]
    heading: Heading,
    /// How the recorded compilation ended, for people.
    outcome: String,
    request: Request,
    cpu: Cpu,
    /// By the question with its arguments, such as `field_at[4096,7]`.
    answers: BTreeMap<String, serde_json::Value>,
    bodies: Vec<(MethodId, BodyPlace)>,
    /// In Base64. The class file is a stable form of a method's code, which its decoded instructions are not.
    class_files: Vec<String>,
}
