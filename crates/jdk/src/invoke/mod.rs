//! The VM's half of `java.lang.invoke`.
//!
//! The library turns every method handle into bytecode. It needs the VM to find members, to call it back when a constant
//! or a call site is linked, and to provide the few methods that jump to a member.

mod constants;
mod linkers;
pub(crate) mod members;

pub(crate) use constants::{link_call_site, link_polymorphic_call, resolve_constant};
pub(crate) use members::{MEMBER_NAME_FIELDS, entry_of, find, target_of};

pub(crate) use linkers::passes_appendix;
use longship_vm::ClassKey;

static NATIVES: ClassKey = ClassKey::new("java/lang/invoke/MethodHandleNatives");
