//! Internal to Longship: everything that knows the JDK 25 class library.

mod argument_files;
mod boot;
mod boot_path;
mod foreign;
mod image;
mod invoke;
mod jni;
mod jvm;
mod launch;
mod library;
mod natives;
mod properties;
mod threads;
mod world;

pub use argument_files::{expand_words, needs_expansion};
pub use launch::run;
