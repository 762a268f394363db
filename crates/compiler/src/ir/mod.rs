//! The sea of nodes: [`Graph`], its operations ([`Op`]) and their attributes.
//!
//! *Fixed* nodes form the control flow: each names its predecessor as its control input, and everything with an effect
//! is among them. All other nodes *float*. One that is only valid after some test has that place as its control input,
//! or takes an [`InternalOp::Cast`] that has. A floating load's memory input is the fixed node after which it sees the
//! heap, so the stores and regions that matter to an alias class are that class's SSA definitions.
//!
//! A back end sees a graph only as part of a [`Scheduled`](crate::Scheduled). It follows [`Graph::operands`] and
//! [`Graph::state`]; control and memory edges have done their work by then, and the order in a block is the truth.

mod access;
mod arithmetic;
mod condition;
mod definition;
mod frame;
mod graph;
mod id_table;
mod internal;
mod op;
mod text;
mod traversal;
mod vector;

pub use access::*;
pub use arithmetic::*;
pub use condition::*;
pub(crate) use definition::*;
pub use frame::*;
pub use graph::*;
pub(crate) use id_table::*;
pub use internal::*;
pub use op::*;
pub use vector::*;
