//! What happens in the VM, as one typed stream. Agents, recordings, logs and the sampler listen to it.
//!
//! An event costs one load while nobody wants its topic.

mod logs;

use crate::{Class, Collection, Field, Handle, Method, Thread, Value};
use std::cell::Cell;
use std::fmt::Display;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

pub use logs::LOGS;

bitflags::bitflags! {
    /// What can be subscribed to.
    #[derive(Copy, Clone, Debug, Default, PartialEq, Eq)]
    pub struct Topics: u32 {
        const THREADS = 1;
        const VIRTUAL_THREADS = 1 << 1;
        const CLASS_LOADS = 1 << 2;
        const CLASS_PREPARATIONS = 1 << 3;
        const CLASS_UNLOADS = 1 << 4;
        const CONTENTION = 1 << 5;
        const WAITS = 1 << 6;
        const PARKS = 1 << 7;
        const SAMPLED_OBJECTS = 1 << 8;
        const BUFFER_REFILLS = 1 << 9;
        const NATIVE_ALLOCATIONS = 1 << 10;
        const EXHAUSTION = 1 << 11;
        const NATIVE_BINDINGS = 1 << 12;
        const COLLECTIONS = 1 << 13;
        const COMPILATIONS = 1 << 14;
        const DEOPTIMIZATIONS = 1 << 15;
        const CODE = 1 << 16;
        /// What breakpoints, watched fields and a thread's `Watches` give rise to.
        const DEBUGGING = 1 << 17;
    }
}

/// An instruction. A native method has no index.
#[derive(Copy, Clone)]
pub struct Location<'a> {
    pub method: &'a Method,
    pub bci: Option<u16>,
}

/// What has run out.
#[derive(Copy, Clone, PartialEq, Eq)]
pub enum Resource {
    Heap,
    Metadata,
    Threads,
}

/// Happens in the thread that posts it, at a place where a listener may reach a safepoint and run Java code.
#[derive(Copy, Clone)]
pub enum Event<'a> {
    ThreadStart,
    ThreadEnd,
    VirtualThreadStart,
    VirtualThreadEnd,
    /// `source` is where the bytes are said to come from.
    ClassLoad {
        class: &'a Class,
        source: Option<&'a str>,
    },
    ClassPrepare(&'a Class),
    /// The thread is about to block for the monitor.
    Contention(Handle),
    ContentionEnd {
        object: Handle,
        since: Instant,
    },
    Wait {
        object: Handle,
        timeout: Option<Duration>,
    },
    WaitEnd {
        object: Handle,
        timeout: Option<Duration>,
        has_timed_out: bool,
        since: Instant,
    },
    /// `until` is in milliseconds since the epoch.
    ParkEnd {
        timeout: Option<Duration>,
        until: Option<i64>,
        since: Instant,
    },
    SampledObject(Handle),
    /// An object that no instruction has made.
    NativeAllocation(Handle),
    Exhaustion {
        resource: Resource,
        message: &'a str,
    },
    /// A listener may put another function in its place.
    NativeBinding {
        method: &'a Method,
        function: &'a Cell<usize>,
    },
    Step(Location<'a>),
    Breakpoint(Location<'a>),
    /// A static field has no object, and a read no value.
    FieldAccess {
        at: Location<'a>,
        field: &'a Field,
        object: Option<Handle>,
        value: Option<Value>,
    },
    MethodEntry(&'a Method),
    /// A method that throws has no result.
    MethodExit {
        method: &'a Method,
        result: Option<Value>,
    },
    /// `requester` is the word that was given with the request.
    FramePop {
        method: &'a Method,
        is_by_exception: bool,
        requester: usize,
    },
    Throw {
        exception: Handle,
        at: Location<'a>,
        handler: Option<Location<'a>>,
    },
    Catch {
        exception: Handle,
        at: Location<'a>,
    },
}

/// A run of the optimizing compiler that has just ended.
#[derive(Copy, Clone)]
pub struct Compilation<'a> {
    pub id: u32,
    pub method: &'a Method,
    pub loop_bci: Option<u16>,
    pub time: Duration,
    /// The bytes of code and the number of rewrites, or why there is no code.
    pub outcome: Result<(usize, u64), &'a str>,
}

/// Generated code.
#[derive(Clone)]
pub struct CodeBlob<'a> {
    pub range: Range<usize>,
    pub role: CodeRole<'a>,
}

#[derive(Copy, Clone)]
pub enum CodeRole<'a> {
    Stub(&'static str),
    Tier0(&'a Method),
    Optimized(&'a Method),
}

/// Happens where no listener may reach a safepoint or touch the heap: the world may be stopped, or the stack half rebuilt.
#[derive(Copy, Clone)]
pub enum Notice<'a> {
    PauseStart,
    /// The world is still stopped.
    Collection(&'a Collection),
    PauseEnd,
    ClassUnload(&'a Class),
    /// The thread, whose stack can be walked, has come to the VM for an object of about this size.
    BufferRefill {
        thread: &'a Thread,
        class: &'a Class,
        size: usize,
    },
    Compilation(Compilation<'a>),
    /// A frame of the compilation `id` of `root` is going back to tier 0.
    Deoptimization {
        id: u32,
        root: &'a Method,
        at: Location<'a>,
        reason: &'a dyn Display,
    },
    CodeInstalled(&'a CodeBlob<'a>),
    /// With the address of its start.
    CodeFreed(usize),
}

pub trait Listener: Sync {
    fn hear(&self, _thread: &mut Thread, _event: Event<'_>) {}

    fn note(&self, _notice: Notice<'_>) {}
}

/// A listener, with the topics that it wants.
pub struct Subscription {
    listener: &'static dyn Listener,
    topics: AtomicU32,
}

/// One for each kind of listener that there is.
static SUBSCRIPTIONS: [OnceLock<&'static Subscription>; 6] = [const { OnceLock::new() }; _];
static WANTED: AtomicU32 = AtomicU32::new(0);

fn subscriptions() -> impl Iterator<Item = &'static Subscription> {
    SUBSCRIPTIONS.iter().map_while(|it| it.get().copied())
}

impl Subscription {
    pub const fn new(listener: &'static dyn Listener) -> Self {
        Self { listener, topics: AtomicU32::new(0) }
    }

    pub fn topics(&self) -> Topics {
        Topics::from_bits_retain(self.topics.load(Relaxed))
    }

    /// Subscribes to those of `topics` that are `wanted`, and ends the subscription to the rest of them.
    pub fn change(&'static self, topics: Topics, wanted: Topics) {
        static CHANGING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
        let _alone = CHANGING.lock();
        let has_place = SUBSCRIPTIONS.iter().any(|place| std::ptr::eq(*place.get_or_init(|| self), self));
        assert!(has_place, "there are more listeners than places for them");
        self.topics.store(((self.topics() - topics) | (wanted & topics)).bits(), Relaxed);
        WANTED.store(subscriptions().fold(0, |all, it| all | it.topics().bits()), Relaxed);
    }

    pub fn set(&'static self, wanted: Topics) {
        self.change(Topics::all(), wanted);
    }
}

impl Topics {
    /// Whether someone wants one of them.
    #[inline]
    pub fn are_wanted(self) -> bool {
        WANTED.load(Relaxed) & self.bits() != 0
    }

    fn listeners(self) -> impl Iterator<Item = &'static dyn Listener> {
        subscriptions().filter(move |it| it.topics().intersects(self)).map(|it| it.listener)
    }
}

impl Event<'_> {
    #[inline]
    pub fn topic(&self) -> Topics {
        match self {
            Self::ThreadStart | Self::ThreadEnd => Topics::THREADS,
            Self::VirtualThreadStart | Self::VirtualThreadEnd => Topics::VIRTUAL_THREADS,
            Self::ClassLoad { .. } => Topics::CLASS_LOADS,
            Self::ClassPrepare(_) => Topics::CLASS_PREPARATIONS,
            Self::Contention(_) | Self::ContentionEnd { .. } => Topics::CONTENTION,
            Self::Wait { .. } | Self::WaitEnd { .. } => Topics::WAITS,
            Self::ParkEnd { .. } => Topics::PARKS,
            Self::SampledObject(_) => Topics::SAMPLED_OBJECTS,
            Self::NativeAllocation(_) => Topics::NATIVE_ALLOCATIONS,
            Self::Exhaustion { .. } => Topics::EXHAUSTION,
            Self::NativeBinding { .. } => Topics::NATIVE_BINDINGS,
            Self::Step(_)
            | Self::Breakpoint(_)
            | Self::FieldAccess { .. }
            | Self::MethodEntry(_)
            | Self::MethodExit { .. }
            | Self::FramePop { .. }
            | Self::Throw { .. }
            | Self::Catch { .. } => Topics::DEBUGGING,
        }
    }
}

impl Notice<'_> {
    #[inline]
    fn topic(&self) -> Topics {
        match self {
            Self::PauseStart | Self::Collection(_) | Self::PauseEnd => Topics::COLLECTIONS,
            Self::ClassUnload(_) => Topics::CLASS_UNLOADS,
            Self::BufferRefill { .. } => Topics::BUFFER_REFILLS,
            Self::Compilation(_) => Topics::COMPILATIONS,
            Self::Deoptimization { .. } => Topics::DEOPTIMIZATIONS,
            Self::CodeInstalled(_) | Self::CodeFreed(_) => Topics::CODE,
        }
    }

    #[inline]
    pub(crate) fn send(self) {
        if self.topic().are_wanted() {
            self.topic().listeners().for_each(|listener| listener.note(self));
        }
    }
}

impl Thread {
    /// Tells the listeners, which leave a pending exception as it is.
    #[inline]
    pub fn post(&mut self, event: Event<'_>) {
        if event.topic().are_wanted() {
            self.tell_listeners(event);
        }
    }

    #[cold]
    fn tell_listeners(&mut self, event: Event<'_>) {
        self.scope(|thread| {
            let pending = thread.check_exception().err().map(|thrown| thread.catch(thrown));
            for listener in event.topic().listeners() {
                listener.hear(thread, event);
                _ = thread.check_exception().map_err(|thrown| thread.catch(thrown));
            }
            _ = pending.map(|exception| thread.throw(exception));
        });
    }
}

impl Location<'_> {
    pub fn line(self) -> Option<u16> {
        self.method.info().code.as_ref()?.line_at(self.bci?)
    }
}
