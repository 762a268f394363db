//! Data-flow analyses of a [`Body`](crate::Body).
//!
//! Each keeps one result per basic block and recomputes inside a block. Each takes time and memory in proportion
//! to control-flow edges times frame slots, a product that decoding limits.

mod bit_set;
mod blocks;
mod liveness;
mod locks;
mod null_fault;
mod slot_kinds;

pub use bit_set::BitSet;
pub(crate) use blocks::count_edges;
pub use liveness::Liveness;
pub use null_fault::describe_null_fault;
pub use slot_kinds::{Frame, SlotKinds};
