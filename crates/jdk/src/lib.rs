//! Internal to Longship: everything that knows the JDK 25 class library.
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic if the stream fails; use `console`")]

pub mod boot;
mod boot_layer;
mod boot_path;
pub mod embedding;
mod foreign;
pub mod image;
mod invoke;
pub mod jni;
pub mod jvm;
pub mod launch;
mod launcher_library;
mod library;
pub mod natives;
pub mod properties;
mod services;
pub mod threads;
mod world;

pub use launch::run;
pub use launcher_library::{expand_words, needs_expansion};
pub use longship_vm::{Allocator, HostHooks, console};
pub use services::{BootStage, Services};

use services::services;
