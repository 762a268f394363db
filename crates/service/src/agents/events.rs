//! Which events agents have enabled, and what the VM has to watch for them.

use super::callbacks::SUBSCRIPTION;
use super::calls::{ANY, Call, LIVE, Phase, STARTED};
use super::capabilities::can;
use super::environment::Environment;
use super::status::{Outcome, Status, require};
use super::{deferred, threads};
use longship_jdk::jni::boundary::{Items, Ref};
use longship_vm::events::Topics;
use longship_vm::{Debuggee, Thread, Watches, vm};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const FIRST_NUMBER: usize = 50;
const COUNT: usize = 39;

macro_rules! kinds {
    ($($name:ident = $number:literal, $capability:expr, $topic:expr;)*) => {
        /// A `jvmtiEvent`.
        #[derive(Copy, Clone, PartialEq, Eq)]
        pub(super) enum Kind {
            $($name = $number,)*
        }

        /// Each with the capability that it needs, or 0, and the VM's topic.
        const KINDS: &[(Kind, u64, Topics)] = &[$((Kind::$name, $capability, $topic),)*];
    };
}

kinds! {
    VmInit = 50, 0, Topics::empty();
    VmDeath = 51, 0, Topics::empty();
    ThreadStart = 52, 0, Topics::THREADS;
    ThreadEnd = 53, 0, Topics::THREADS;
    ClassFile = 54, 0, Topics::empty();
    ClassLoad = 55, 0, Topics::CLASS_LOADS;
    ClassPrepare = 56, 0, Topics::CLASS_PREPARATIONS;
    VmStart = 57, 0, Topics::empty();
    Exception = 58, can::HEAR_EXCEPTIONS, Topics::DEBUGGING;
    Catch = 59, can::HEAR_EXCEPTIONS, Topics::DEBUGGING;
    Step = 60, can::SINGLE_STEP, Topics::DEBUGGING;
    FramePop = 61, can::HEAR_FRAME_POPS, Topics::DEBUGGING;
    Breakpoint = 62, can::SET_BREAKPOINTS, Topics::DEBUGGING;
    FieldRead = 63, can::WATCH_READS, Topics::DEBUGGING;
    FieldWrite = 64, can::WATCH_WRITES, Topics::DEBUGGING;
    MethodEntry = 65, can::HEAR_ENTRIES, Topics::DEBUGGING;
    MethodExit = 66, can::HEAR_EXITS, Topics::DEBUGGING;
    NativeBinding = 67, can::HEAR_NATIVE_BINDINGS, Topics::NATIVE_BINDINGS;
    CodeLoad = 68, can::HEAR_CODE, Topics::CODE;
    CodeUnload = 69, can::HEAR_CODE, Topics::CODE;
    Stub = 70, 0, Topics::CODE;
    DataDump = 71, 0, Topics::empty();
    Wait = 73, can::HEAR_MONITORS, Topics::WAITS;
    WaitEnd = 74, can::HEAR_MONITORS, Topics::WAITS;
    Contention = 75, can::HEAR_MONITORS, Topics::CONTENTION;
    ContentionEnd = 76, can::HEAR_MONITORS, Topics::CONTENTION;
    Exhaustion = 80, 0, Topics::EXHAUSTION;
    PauseStart = 81, can::HEAR_COLLECTIONS, Topics::COLLECTIONS;
    PauseEnd = 82, can::HEAR_COLLECTIONS, Topics::COLLECTIONS;
    Free = 83, can::HEAR_FREES, Topics::COLLECTIONS;
    NativeAllocation = 84, can::HEAR_NATIVE_ALLOCATIONS, Topics::NATIVE_ALLOCATIONS;
    SampledObject = 86, can::SAMPLE_OBJECTS, Topics::SAMPLED_OBJECTS;
    VirtualThreadStart = 87, can::SUPPORT_VIRTUAL_THREADS, Topics::VIRTUAL_THREADS;
    VirtualThreadEnd = 88, can::SUPPORT_VIRTUAL_THREADS, Topics::VIRTUAL_THREADS;
}

impl Kind {
    fn index(self) -> usize {
        self as usize - FIRST_NUMBER
    }

    pub fn phases(self) -> u8 {
        use Kind::*;
        match self {
            ClassFile | NativeBinding | Stub => ANY & !(1 << Phase::Dead as u8),
            VmStart | ThreadStart | ThreadEnd | ClassLoad | ClassPrepare | CodeLoad | CodeUnload => STARTED,
            _ => LIVE,
        }
    }

    fn can_be_for_one_thread(self) -> bool {
        use Kind::*;
        !matches!(
            self,
            VmInit | VmStart | VmDeath | ThreadStart | VirtualThreadStart | CodeLoad | CodeUnload | Stub | DataDump
        )
    }

    fn watches(self) -> Watches {
        match self {
            Self::Step => Watches::STEPS,
            Self::MethodEntry | Self::MethodExit => Watches::CALLS,
            Self::Exception | Self::Catch => Watches::THROWS,
            _ => Watches::empty(),
        }
    }
}

/// A set of kinds.
#[derive(Copy, Clone, Default, PartialEq)]
pub(super) struct Kinds(u64);

impl std::ops::BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Kinds {
    pub fn has(self, kind: Kind) -> bool {
        self.0 & 1 << kind.index() != 0
    }

    fn set(&mut self, kind: Kind, is_in: bool) {
        self.0 = self.0 & !(1 << kind.index()) | u64::from(is_in) << kind.index();
    }

    fn watches(self) -> Watches {
        KINDS.iter().filter(|it| self.has(it.0)).map(|it| it.0.watches()).collect()
    }

    fn topics(self) -> Topics {
        KINDS.iter().filter(|it| self.has(it.0)).map(|it| it.2).collect()
    }
}

/// A `jvmtiEventCallbacks`.
pub(super) struct Callbacks([usize; COUNT]);

impl Default for Callbacks {
    fn default() -> Self {
        Self([0; _])
    }
}

impl Callbacks {
    pub fn get(&self, kind: Kind) -> Option<usize> {
        Some(self.0[kind.index()]).filter(|&address| address != 0)
    }
}

pub(super) fn set_callbacks(thread: &mut Thread, call: &Call, given: Items<usize>, size: i32) -> Outcome {
    require(size >= 0, Status::IllegalArgument)?;
    deferred::report_frees(thread, call.env);
    let mut callbacks = Callbacks::default();
    // SAFETY: JVMTI obliges the caller to pass that many bytes.
    let given = unsafe { given.first(size / size_of::<usize>() as i32) };
    callbacks.0.iter_mut().zip(given).for_each(|(place, &address)| *place = address);
    call.env.state.lock().callbacks = callbacks;
    Ok(())
}

pub(super) fn set_mode(thread: &mut Thread, call: &Call, mode: i32, number: i32, only: Ref) -> Outcome {
    let debuggee = only.object(thread).is_some().then(|| threads::alive(thread, only)).transpose()?;
    let &(kind, capability, _) = KINDS.iter().find(|it| it.0 as i32 == number).ok_or(Status::InvalidEventType)?;
    require(matches!(mode, 0 | 1) && (debuggee.is_none() || kind.can_be_for_one_thread()), Status::IllegalArgument)?;
    require(mode == 0 || capability == 0 || call.env.can(capability), Status::MustPossessCapability)?;
    if kind == Kind::Free {
        deferred::report_frees(thread, call.env);
    }
    let mut state = call.env.state.lock();
    match &debuggee {
        Some(debuggee) => state.change_thread(debuggee.id.number, |it| it.enabled.set(kind, mode == 1)),
        None => state.enabled.set(kind, mode == 1),
    }
    drop(state);
    if let Some(debuggee) = debuggee.filter(|_| !kind.watches().is_empty()) {
        watch(thread, &debuggee);
    }
    if kind == Kind::SampledObject && mode == 1 {
        thread.draw_next_sampled_byte();
    }
    update(thread);
    Ok(())
}

fn enabled(of: impl Fn(&super::environment::State) -> Kinds) -> Kinds {
    Environment::all().iter().fold(Kinds::default(), |all, env| all | of(&env.state.lock()))
}

pub(super) fn watch(thread: &mut Thread, debuggee: &Debuggee) {
    thread
        .examine(debuggee, |_, stack| stack.watch(enabled(|state| state.thread(debuggee.id.number).enabled).watches()));
}

/// Tells the VM what is wanted of all threads.
pub(super) fn update(thread: &mut Thread) {
    static EVERYWHERE: AtomicU32 = AtomicU32::new(0);
    // What agents keep for a thread is dropped when it ends.
    let mut topics = enabled(|state| state.enabled_anywhere()).topics() | Topics::THREADS;
    if Environment::all().iter().any(|env| env.can(can::SUPPORT_VIRTUAL_THREADS)) {
        topics |= Topics::VIRTUAL_THREADS;
    }
    if Environment::all().iter().any(|env| env.can(can::TAG_OBJECTS)) {
        topics |= Topics::COLLECTIONS;
    }
    let is_new = topics.contains(Topics::VIRTUAL_THREADS) && !SUBSCRIPTION.topics().contains(Topics::VIRTUAL_THREADS);
    SUBSCRIPTION.set(topics);
    if is_new {
        longship_jdk::threads::report_virtual_threads(thread);
    }
    let watches =
        || if Phase::current() == Phase::Live { enabled(|state| state.enabled).watches() } else { Watches::empty() };
    if EVERYWHERE.load(Relaxed) != watches().bits() {
        vm().threads.hold_world(thread, |_, world| {
            EVERYWHERE.store(watches().bits(), Relaxed);
            world.watch_everywhere(watches());
        });
    }
}
