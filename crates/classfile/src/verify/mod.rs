//! Verification by type checking (JVMS 4.10.1), for class files of version 50 and later.
//!
//! Each method is checked in one pass against the frames that its `StackMapTable` declares. Classes are loaded only when
//! two names differ and the answer depends on them, in the same order as HotSpot, since programs can observe that.

mod frame;
mod instructions;
mod members;
mod method;
mod report;
mod stack_map;
mod strict;
mod types;

use std::borrow::Cow;

use crate::{ClassFile, Name};

/// A class or interface that the verifier asks about.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum ClassName<'a> {
    /// The class that is being verified.
    Own,
    /// What this name means to its loader.
    Other(Name<'a>),
}

/// A class could not be loaded. The [`Hierarchy`] knows why.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct LoadFailed;

/// The other classes, as the class that is being verified sees them.
pub trait Hierarchy {
    /// Whether the class is hidden, so that its name in a descriptor means another class.
    fn is_hidden(&self) -> bool;

    fn is_interface(&mut self, class: ClassName<'_>) -> Result<bool, LoadFailed>;

    fn is_subclass(&mut self, class: ClassName<'_>, ancestor: ClassName<'_>) -> Result<bool, LoadFailed>;

    /// Whether `holder` names a superclass, in which that member is a protected one from another run-time package.
    fn is_protected_elsewhere(&self, holder: Name<'_>, name: Name<'_>, descriptor: Name<'_>) -> bool;
}

/// Why a class did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Rejection {
    /// The message of a `VerifyError`.
    IllTyped(String),
    /// The message of a `ClassFormatError`.
    Malformed(String),
    LoadFailed,
}

/// Verifies every method of a class that [`ClassFile::parse`] has accepted.
///
/// To bound time and memory, it refuses a method whose declared frames hold more than 2^24 types in all, or that takes
/// more than 2^28 steps.
pub fn verify(class: &ClassFile<'_>, hierarchy: &mut dyn Hierarchy) -> Result<(), Rejection> {
    let mut checker = method::Checker::new(class, hierarchy);
    class.methods.iter().try_for_each(|method| {
        let Some(code) = &method.code else { return Ok(()) };
        checker.check_method(method, code).map_err(|problem| checker.report(method, code, *problem))
    })
}

/// What is wrong, before it is known where.
enum Problem {
    IllTyped { headline: Cow<'static, str>, reason: Option<String> },
    Malformed(String),
    LoadFailed,
}

type Checked<T = ()> = Result<T, Box<Problem>>;

impl From<LoadFailed> for Box<Problem> {
    fn from(_: LoadFailed) -> Self {
        Box::new(Problem::LoadFailed)
    }
}

#[cold]
fn ill_typed<T>(headline: impl Into<Cow<'static, str>>) -> Checked<T> {
    Err(Box::new(Problem::IllTyped { headline: headline.into(), reason: None }))
}

#[cold]
fn ill_typed_because<T>(headline: impl Into<Cow<'static, str>>, reason: String) -> Checked<T> {
    Err(Box::new(Problem::IllTyped { headline: headline.into(), reason: Some(reason) }))
}

#[cold]
fn malformed<T>(message: impl Into<String>) -> Checked<T> {
    Err(Box::new(Problem::Malformed(message.into())))
}
