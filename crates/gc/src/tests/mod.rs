//! The collector with no VM: a small host, and programs that check what it keeps against a shadow heap.

mod capacity;
mod host;
mod program;
mod random;
mod traps;
