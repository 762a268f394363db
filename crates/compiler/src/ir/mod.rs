//! The sea of nodes: [`Graph`], its operations ([`Op`]) and their attributes.
//!
//! A back end sees a graph only as part of a [`Scheduled`](crate::Scheduled). It follows [`Graph::operands`] and
//! [`Graph::state`]; control and memory edges have done their work by then, and the order in a block is the truth.

mod access;
mod arithmetic;
mod condition;
mod frame;
mod graph;
mod op;

pub use access::*;
pub use arithmetic::*;
pub use condition::*;
pub use frame::*;
pub use graph::*;
pub use op::*;
