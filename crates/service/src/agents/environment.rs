//! A `jvmtiEnv`: what one agent may do, and what it wants to hear of.

use super::capabilities::can;
use super::events::{Callbacks, Kind, Kinds};
use super::table::{self, Table};
use super::tags::Tags;
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

/// What an agent has set for one thread.
#[derive(Copy, Clone, Default, PartialEq)]
pub(super) struct ThreadState {
    pub enabled: Kinds,
    /// A word of the agent's own.
    pub storage: usize,
}

#[derive(Default)]
pub(super) struct State {
    pub capabilities: u64,
    pub callbacks: Callbacks,
    /// For all threads.
    pub enabled: Kinds,
    /// By the number of the thread's id.
    threads: FxHashMap<u64, ThreadState>,
    pub native_prefixes: Vec<Vec<u8>>,
    pub storage: usize,
}

impl State {
    pub fn thread(&self, number: u64) -> ThreadState {
        self.threads.get(&number).copied().unwrap_or_default()
    }

    pub fn change_thread(&mut self, number: u64, change: impl FnOnce(&mut ThreadState)) {
        let mut state = self.threads.remove(&number).unwrap_or_default();
        change(&mut state);
        self.threads.extend((state != ThreadState::default()).then_some((number, state)));
    }

    /// The events that are enabled in any thread.
    pub fn enabled_anywhere(&self) -> Kinds {
        self.threads.values().fold(self.enabled, |all, thread| all | thread.enabled)
    }
}

#[repr(C)]
pub(super) struct Environment {
    functions: &'static Table,
    /// Neither is locked across a safepoint or an event.
    pub state: Mutex<State>,
    pub tags: Mutex<Tags>,
}

/// In the order of their making, which is that of their callbacks. None is ever freed.
static ALL: RwLock<Vec<&'static Environment>> = RwLock::new(Vec::new());

impl Environment {
    pub fn all() -> Vec<&'static Self> {
        ALL.read().clone()
    }

    /// The environment at this address, unless it has been disposed of.
    pub fn at(address: usize) -> Option<&'static Self> {
        ALL.read().iter().copied().find(|it| it.address() == address)
    }

    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).expose_provenance()
    }

    /// Whether it has one of these capabilities.
    pub fn can(&self, capabilities: u64) -> bool {
        self.state.lock().capabilities & capabilities != 0
    }

    /// The function for an event, if that is enabled for all threads or for the one with this number.
    pub fn callback(&self, kind: Kind, thread: Option<u64>) -> Option<usize> {
        let state = self.state.lock();
        let is_enabled = state.enabled.has(kind) || thread.is_some_and(|it| state.thread(it).enabled.has(kind));
        state.callbacks.get(kind).filter(|_| is_enabled)
    }

    pub fn dispose(&self) {
        ALL.write().retain(|&other| !std::ptr::eq(other, self));
        *self.state.lock() = State::default();
        *self.tags.lock() = Tags::default();
    }
}

/// Whether `GetEnv` is asked for JVMTI, of a version that JDK 25 has.
pub(crate) fn is_jvmti_version(version: i32) -> bool {
    (0x3001_0000..0x301A_0000).contains(&version)
}

/// The address of a new environment.
pub(crate) fn new_environment() -> usize {
    let (state, tags) = Default::default();
    let environment = Box::leak(Box::new(Environment { functions: table::table(), state, tags }));
    ALL.write().push(environment);
    environment.address()
}

/// What agents have put before the names of the native methods that they wrap, in the order in which they did.
pub(crate) fn native_method_prefixes() -> Vec<Vec<u8>> {
    let mut environments = Environment::all();
    environments.sort_by_key(|environment| environment.can(can::RETRANSFORM));
    environments.iter().flat_map(|environment| environment.state.lock().native_prefixes.clone()).collect()
}
