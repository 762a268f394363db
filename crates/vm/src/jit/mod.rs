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
pub(crate) mod hierarchy;
mod hot_code;
mod policy;
mod prefetch;
pub(crate) mod report;
mod restorer;
mod sites;
mod statistics;
mod stored;
mod surprises;
mod symbols;
mod view;

pub(crate) use compilation::Task;
pub(crate) use compiled::{Compiled, invalidate_with_frames};
pub(crate) use convention::Convention;
pub(crate) use policy::{Tiering, is_kernel_call};
pub(crate) use prefetch::{Moment, Prefetcher};
pub(crate) use sites::Places;
pub(crate) use symbols::Symbols;
pub(crate) use view::parts;

use crate::{Method, vm};
use longship_compiler::interface::Options;
use longship_flags::{Command, Flags};
use longship_inspect::Printer;
use parking_lot::{Mutex, RwLock};
use std::io;

pub(crate) struct Jit {
    pub policy: policy::Policy,
    pub events: events::Events,
    pub dependents: dependents::Dependents,
    pub statistics: statistics::Statistics,
    pub stored: stored::StoredCode,
    /// Held while a class joins the hierarchy, and while code that depends on the hierarchy is installed.
    hierarchy_lock: Mutex<()>,
    /// Compilations share it and a redefinition takes it alone, so the code of methods stays as the compiler first saw it.
    pub unchanging_code: RwLock<()>,
    call_sites: call_sites::CallSites,
    broker: broker::Broker,
    restorer: restorer::Restorer,
    pub hot_code: hot_code::HotCode,
    eviction: eviction::Eviction,
    options: Options,
    printer: Printer,
}

impl Jit {
    /// For the end of a full collection, before any class is freed.
    pub fn forget_dead_classes(&self) {
        self.broker.forget_dead_classes();
        self.restorer.forget_dead_classes();
        self.stored.forget_dead_classes();
        self.dependents.invalidate_dead();
    }

    pub fn new(flags: &Flags, has_cache: bool) -> io::Result<Self> {
        longship_inspect::check_phase_names(flags).map_err(io::Error::other)?;
        Ok(Self {
            hot_code: hot_code::HotCode::default(),
            policy: policy::Policy::new(flags),
            events: Default::default(),
            dependents: Default::default(),
            statistics: Default::default(),
            stored: stored::StoredCode::new(flags, has_cache),
            hierarchy_lock: Mutex::default(),
            unchanging_code: Default::default(),
            call_sites: Default::default(),
            broker: Default::default(),
            restorer: Default::default(),
            eviction: Default::default(),
            options: Options {
                has_window_base: crate::memory::window::base() != 0,
                ..longship_inspect::options_from(flags)
            },
            printer: Printer::new(flags)?,
        })
    }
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
