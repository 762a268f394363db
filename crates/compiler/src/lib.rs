//! Internal to Longship: the sea-of-nodes optimizing compiler.
//!
//! [`optimize`] takes a method from bytecode to a [`Scheduled`] graph of the operations in [`ir::Op`], from which a back
//! end makes machine code. It sees the VM only through [`interface`].
#![forbid(unsafe_code)]

mod analysis;
mod edit;
mod escape;
mod findings;
mod inline;
mod instruments;
pub mod interface;
pub mod ir;
mod loops;
mod lower;
mod opt;
mod parse;
mod phase;
mod pipeline;
mod rules;
mod schedule;
mod snapshot;
mod target;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;
mod types;
mod values;
mod vectors;
mod verify;

pub use inline::{optional_kernels_of, unmatched_intrinsics};
pub use phase::Phase;
pub use pipeline::optimize;
pub use schedule::{Block, BlockId, Scheduled};
pub use target::{Target, Vectors};
