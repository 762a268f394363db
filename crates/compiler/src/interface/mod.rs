//! Everything that the compiler and the VM agree on: what is asked ([`Request`]), what the compiler may know
//! ([`VmView`]), what generated code may call ([`RuntimeCall`]) and what comes back ([`CompiledCode`]).
//!
//! Replay files store the types that derive `Serialize`, and must open in every later release. So their fields and variants
//! are never renamed or removed, and a new field has a default.

mod code;
mod diagnostics;
mod kernel;
mod profile;
mod request;
mod view;

pub use code::*;
pub use diagnostics::*;
pub use kernel::*;
pub use longship_abi::{Dispatch, ImplicitException, RuntimeCall};
pub use profile::*;
pub use request::*;
pub use view::*;
