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

/// Where a run finds its journals.
#[derive(Clone, Debug)]
pub struct Place {
    pub folder: Folder,
    /// Tells this executable from others.
    pub build: u64,
    /// The same for the program. Programs that it confuses only share their journals.
    pub program: u64,
}
