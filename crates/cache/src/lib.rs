//! The files of the start-up cache. They hold executable code, so they are private to their user; and they may be damaged, replaced or
//! deleted at any time, so nothing is believed without its checksum.
#![forbid(unsafe_code)]

mod folder;
mod journal;
#[cfg(test)]
mod tests;

pub use folder::{Folder, Usage, create_private};
pub use journal::{Journal, Record};
pub use xxhash_rust::xxh3::xxh3_64 as digest;
