//! Generated code: where it lies, and tier 0's side of a method.

mod baseline;
mod cache;
mod class_records;
mod contexts;
mod districts;
mod links;
mod mixed_calls;
mod probes;
mod profile;
mod version;

pub(crate) use baseline::Baseline;
pub(crate) use cache::CodeCache;
pub(crate) use contexts::Context;
pub(crate) use links::Operand;
pub use probes::{Breakpoints, FieldUse, is_debuggable, make_debuggable};
pub(crate) use profile::{Counter, MethodProfile};
pub(crate) use version::Version;

use crate::events::{CodeBlob, CodeRole};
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

    pub fn blob(&self) -> CodeBlob<'_> {
        let role = match &self.kind {
            CodeKind::Stub(name) => CodeRole::Stub(name),
            CodeKind::Baseline(code) => CodeRole::Tier0(code.method()),
            CodeKind::Optimized(code) => CodeRole::Optimized(code.method),
        };
        CodeBlob { range: self.range.clone(), role }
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
