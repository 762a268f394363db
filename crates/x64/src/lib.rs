//! Internal to Longship: everything that knows the x86-64 processor.

#![cfg(target_arch = "x86_64")]

mod baseline;
mod buffer;
pub mod convention;
pub mod cpu;
pub mod disassemble;
mod encoder;
pub mod float_mode;
mod operations;
pub mod optimized;
pub mod pairs;
pub mod relocation;
pub mod signal;
pub mod stubs;

pub use buffer::Buffer;
