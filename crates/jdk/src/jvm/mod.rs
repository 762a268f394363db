//! The `JVM_*` functions that the JDK's native libraries import from `libjvm.so`.
//!
//! A native method that would only forward to one of these is a builtin instead, so few are ever called.

pub mod libraries;
pub mod missing;
pub(crate) mod old_verifier;
mod platform;
mod raw_monitors;
pub(crate) mod signals;
