//! Tiering: which methods are optimized, when, and what becomes of their code.

mod broker;
mod call_sites;
mod compilation;
mod compiled;
pub mod control;
mod convention;
mod dependents;
mod events;
mod eviction;
mod policy;
pub(crate) mod report;
mod sites;
mod statistics;
mod view;

pub(crate) use compilation::Task;
pub(crate) use compiled::{Compiled, invalidate_with_frames};
pub(crate) use policy::Tiering;
pub(crate) use view::parts;

use crate::arch::cpu::Cpu;
use crate::arch::kernels;
use crate::class::Hub;
use crate::code::{Context, MethodProfile};
use crate::{Class, Method, vm};
use longship_compiler::interface::{ClassId, MethodId, Options, ProfileContext};
use longship_flags::{Command, Flags};
use longship_inspect::Printer;
use parking_lot::RwLock;
use std::io;

pub(crate) struct Jit {
    pub policy: policy::Policy,
    pub events: events::Events,
    pub dependents: dependents::Dependents,
    pub statistics: statistics::Statistics,
    pub cpu: Cpu,
    pub copy_bytes: kernels::CopyBytes,
    /// Compilations share it and a redefinition takes it alone, so the code of methods stays as the compiler first saw it.
    pub unchanging_code: RwLock<()>,
    call_sites: call_sites::CallSites,
    broker: broker::Broker,
    eviction: eviction::Eviction,
    options: Options,
    printer: Printer,
}

impl Jit {
    /// For the end of a full collection, before any class is freed.
    pub fn forget_dead_classes(&self) {
        self.broker.forget_dead_classes();
        self.dependents.invalidate_dead();
    }

    pub fn new(flags: &Flags) -> io::Result<Self> {
        longship_inspect::check_phase_names(flags).map_err(io::Error::other)?;
        let cpu = Cpu::detect().limited(flags.use_avx, flags.max_vector_size);
        Ok(Self {
            policy: policy::Policy::new(flags),
            events: Default::default(),
            dependents: Default::default(),
            statistics: Default::default(),
            cpu,
            copy_bytes: kernels::copy_bytes(cpu),
            unchanging_code: Default::default(),
            call_sites: Default::default(),
            broker: Default::default(),
            eviction: Default::default(),
            options: longship_inspect::options_from(flags),
            printer: Printer::new(flags)?,
        })
    }
}

// The compiler makes no ids of its own: it only hands back those that `view` gave it.

pub(crate) fn method_of(id: MethodId) -> &'static Method {
    // SAFETY: the id is a method's address.
    unsafe { Method::at(id.0) }
}

/// The compiler names declared methods, and is shown their latest code.
pub(crate) fn code_of(id: MethodId) -> &'static Method {
    method_of(id).latest()
}

pub(crate) fn class_of(id: ClassId) -> &'static Class {
    // SAFETY: the id is a hub's address.
    unsafe { Hub::at(id.0) }.class()
}

fn method_of_context(context: ProfileContext) -> &'static Method {
    // SAFETY: the context is a profile's base.
    unsafe { MethodProfile::method_at(context.0) }
}

pub(crate) fn profile_of(context: ProfileContext) -> &'static MethodProfile {
    // SAFETY: as above.
    unsafe { Context::at(context.0) }
        .map_or_else(|| &method_of_context(context).decoded_version().profile, |it| &it.profile)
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

/// Whether the commands let the method be the root of a compilation.
fn is_selected(method: &Method) -> bool {
    let is_left_out =
        vm().flags.compile_commands.has(Command::CompileOnly) && !has_command(Command::CompileOnly, method);
    // Only tier 0 registers finalizers.
    !is_left_out && !has_command(Command::Exclude, method) && method.finalizer_to_check().is_none()
}
