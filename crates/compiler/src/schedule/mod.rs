//! From the sea of nodes to blocks.

mod scheduled;

pub use scheduled::*;
