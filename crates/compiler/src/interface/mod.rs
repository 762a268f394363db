//! Everything that the compiler and the VM agree on: what is asked ([`Request`]), what the compiler may know
//! ([`VmView`], [`layout`]), what generated code may call ([`RuntimeCall`]) and what comes back ([`CompiledCode`]).

mod code;
pub mod layout;
mod profile;
mod request;
mod runtime_call;
mod view;

pub use code::*;
pub use profile::*;
pub use request::*;
pub use runtime_call::*;
pub use view::*;
