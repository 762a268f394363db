//! Verification, resolution and initialization (JVMS 5.4, 5.5).

pub(super) mod access;
pub(super) mod calls;
pub(super) mod constants;
pub(super) mod initialize;
pub(super) mod link;
pub(super) mod lookup;
pub(super) mod strict;
mod verdict;
