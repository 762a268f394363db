//! The few classes of `java.lang` whose insides the VM itself must know.

pub mod boxing;
pub mod event_classes;
pub(crate) mod exceptions;
pub(crate) mod keys;
pub mod known;
pub(crate) mod mirror;
pub mod names;
pub mod reference;
pub mod string;
pub mod vectors;
