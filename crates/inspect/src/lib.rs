//! Internal to Longship: replaying compilations and showing their graphs and code. Nothing here needs a running VM.
#![forbid(unsafe_code)]

mod assembly;
mod graphs;
mod options;
mod printer;
pub mod recording;
pub mod replay;

/// The processor. Nothing else in this crate names one.
#[cfg(target_arch = "aarch64")]
use longship_aarch64 as arch;
#[cfg(target_arch = "x86_64")]
use longship_x64 as arch;

pub use options::{check_phase_names, options_from};
pub use printer::{Printer, Subject};

use std::any::Any;

/// The text that a panic was given.
pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let owned = || payload.downcast_ref::<String>().map(String::as_str);
    payload.downcast_ref::<&str>().copied().or_else(owned).unwrap_or("no message")
}
