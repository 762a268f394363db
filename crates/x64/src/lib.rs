//! Internal to Longship: everything that knows the x86-64 processor.

pub mod baseline;
mod buffer;
pub mod convention;
pub mod cpu;
pub mod disassemble;
mod encoder;
pub mod float_mode;
pub mod kernels;
mod operations;
pub mod optimized;
pub mod relocation;
pub mod signal;
pub mod stubs;
