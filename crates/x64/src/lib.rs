//! Internal to Longship: everything that knows the x86-64 processor.

#[allow(clippy::useless_conversion, reason = "dynasm converts every register number")]
pub mod baseline;
#[allow(clippy::useless_conversion, reason = "dynasm converts every register number")]
mod buffer;
pub mod convention;
pub mod cpu;
pub mod disassemble;
mod flag;
pub mod float_mode;
pub mod kernels;
pub mod optimized;
pub mod signal;
#[allow(clippy::useless_conversion, reason = "dynasm converts every register number")]
pub mod stubs;
