//! The Java Native Interface.
//!
//! Native code runs outside the VM, where it holds up no collection, and each JNI function enters it again. The types in
//! [`boundary`] carry what JNI requires of native code, so most functions here are safe. All are `extern "C"`, where a
//! panic ends the process instead of unwinding into C.

mod arrays;
pub mod boundary;
mod buffers;
mod calls;
mod checks;
mod classes;
mod exceptions;
mod fields;
mod invocation;
mod linking;
pub mod mangling;
mod objects;
mod references;
mod strings;
mod table;

pub(crate) use buffers::direct_buffer_range;
pub use buffers::new_direct_buffer;
pub use invocation::{IS_EXITING, is_supported_version, java_vm_address};
pub(crate) use linking::link;
pub use table::{Function, Functions, env_address, functions, replace_functions};
