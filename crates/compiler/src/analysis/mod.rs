//! Facts about the control flow, computed when a phase needs them and dropped with it.

mod cfg;
mod earliest;
mod flow;
mod memory;

pub(crate) use cfg::{Cfg, Point};
pub(crate) use earliest::Earliest;
pub(crate) use flow::Flow;
pub(crate) use memory::MemoryDefinitions;
