//! Internal to Longship: everything that knows the x86-64 processor.

pub mod convention;
pub mod optimized;
