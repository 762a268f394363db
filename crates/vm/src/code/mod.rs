//! Generated code: where it lies, and tier 0's side of a method.

mod baseline;
mod cache;
mod class_records;
mod contexts;
mod districts;
mod links;
mod mixed_calls;
mod profile;
mod version;

pub(crate) use baseline::Baseline;
pub(crate) use cache::CodeCache;
pub(crate) use contexts::Context;
pub(crate) use links::Operand;
pub(crate) use profile::{Counter, MethodProfile};
pub(crate) use version::Version;

use crate::jit::Compiled;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

/// A piece of code in the cache.
pub(crate) struct Code {
    range: Range<usize>,
    /// A copy, as each step of a stack walk waits for it.
    frame_size: usize,
    pub kind: CodeKind,
}

pub(crate) enum CodeKind {
    Stub(&'static str),
    Baseline(Baseline),
    Optimized(Arc<Compiled>),
}

impl Code {
    fn new(range: Range<usize>, kind: CodeKind) -> Self {
        let frame_size = match &kind {
            CodeKind::Stub(_) => 0,
            CodeKind::Baseline(code) => code.tables.frame.size as usize,
            CodeKind::Optimized(code) => code.frame_size(),
        };
        Self { range, frame_size, kind }
    }

    pub fn start(&self) -> usize {
        self.range.start
    }

    /// The bytes of a frame below its return address. A stub that Java code returns to has no frame that is walked.
    pub fn frame_size(&self) -> usize {
        self.frame_size
    }

    pub fn as_baseline(&self) -> &Baseline {
        let CodeKind::Baseline(code) = &self.kind else { panic!("{self} is not tier-0 code") };
        code
    }
}

impl fmt::Display for Code {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            CodeKind::Stub(name) => out.write_str(name),
            CodeKind::Baseline(code) => write!(out, "{} [tier 0]", code.method().java_signature()),
            CodeKind::Optimized(code) => out.write_str(&code.method.java_signature()),
        }
    }
}
