//! Internal to Longship: everything that knows the JDK 25 class library.
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic if the stream fails; use `console`")]

mod agents;
mod attach;
mod boot;
mod boot_path;
mod foreign;
mod image;
mod invoke;
mod jni;
mod jvm;
mod launch;
mod launcher_library;
mod library;
mod management;
mod natives;
mod properties;
mod threads;
mod world;

pub use launch::run;
pub use launcher_library::{expand_words, needs_expansion};
pub use longship_vm::Allocator;
