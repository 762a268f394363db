//! Internal to Longship: everything that knows the AArch64 processor.
//!
//! Code can be generated on any machine, so that its listings are tested everywhere. Only what runs it needs an Arm.

mod baseline;
mod buffer;
pub mod convention;
pub mod cpu;
pub mod disassemble;
mod encoder;
#[cfg(target_arch = "aarch64")]
pub mod float_mode;
mod operations;
pub mod optimized;
#[cfg(target_arch = "aarch64")]
pub mod pairs;
pub mod relocation;
#[cfg(target_arch = "aarch64")]
pub mod signal;
pub mod stubs;

pub use buffer::Buffer;
