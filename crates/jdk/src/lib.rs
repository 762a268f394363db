//! Internal to Longship: everything that knows the JDK 25 class library.

mod boot;
mod foreign;
mod image;
mod invoke;
mod jni;
mod jvm;
mod launch;
mod library;
mod natives;
mod threads;
mod world;

pub use launch::run;
