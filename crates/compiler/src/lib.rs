//! Internal to Longship: the sea-of-nodes optimizing compiler.
//!
//! `optimize(&dyn VmView, &Request, &Target) -> Result<Scheduled, Bailout>` takes a method from bytecode to a
//! [`Scheduled`] graph of the operations in [`ir::Op`], from which a back end makes machine code.
#![forbid(unsafe_code)]

pub mod interface;
pub mod ir;
mod schedule;
mod target;

pub use schedule::{Block, BlockId, Scheduled};
pub use target::Target;
