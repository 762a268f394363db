//! `Unsafe`.

pub(crate) mod memory;
pub(crate) mod unsafe_layout;
