//! What the library asks about the current stack.

pub(crate) mod callers;
pub(crate) mod stack_walker;
pub mod throwable;
