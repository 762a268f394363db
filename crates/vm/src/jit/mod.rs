//! Tiering: which methods are optimized, when, and what becomes of their code.

mod broker;
mod compiled;
mod policy;
mod report;
mod view;

pub use broker::is_compiling;
pub(crate) use compiled::{Compiled, invalidate_with_frames};
pub(crate) use policy::Tiering;

use crate::class::Hub;
use crate::code::MethodProfile;
use crate::{Class, Method, vm};
use longship_compiler::interface::{ClassId, MethodId, ProfileContext};
use longship_flags::{Command, Flags};

pub(crate) struct Jit {
    pub policy: policy::Policy,
    broker: broker::Broker,
}

impl Jit {
    pub fn new(flags: &Flags) -> Self {
        Self { policy: policy::Policy::new(flags), broker: broker::Broker::default() }
    }
}

// The compiler makes no ids of its own: it only hands back those that `view` gave it.

pub(crate) fn method_of(id: MethodId) -> &'static Method {
    // SAFETY: the id is a method's address.
    unsafe { Method::at(id.0) }
}

fn class_of(id: ClassId) -> &'static Class {
    // SAFETY: the id is a hub's address.
    unsafe { Hub::at(id.0) }.class()
}

fn method_of_context(context: ProfileContext) -> &'static Method {
    // SAFETY: the context is a profile's base.
    unsafe { MethodProfile::method_at(context.0) }
}

pub(crate) fn profile_of(context: ProfileContext) -> &'static MethodProfile {
    &method_of_context(context).decoded_version().profile
}

/// Whether a `-XX:CompileCommand` of this kind names the method.
fn has_command(command: Command, method: &Method) -> bool {
    let commands = &vm().flags.compile_commands;
    commands.has(command)
        && commands.matches(
            command,
            &method.class().name().to_string(),
            &method.name().to_string(),
            &method.info().descriptor.to_string(),
        )
}
