//! Loads the JDK's classes and makes tier-0 code on another processor, shortly before the program needs them.
//!
//! A run leaves its *itinerary*: its methods in the order of their first calls. The next run follows it a little ahead of the program.
//! That is only a guess at what will be needed. It reads the classes as they are now, runs and initializes nothing, and asks no loader
//! but the boot loader for a class.

use super::stored::Description;
use crate::events::Topics;
use crate::{Class, Document, Method, Sharing, StartupCache, Thread, vm};
use longship_classfile::Name;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

/// So many steps in front of the program are left to it. The two threads then share the work, and seldom do the same.
const LEAD: usize = 16;
/// Code that is made further ahead finds fewer classes initialized, and is in vain if the program takes another way.
const REACH: usize = 600;
/// At the end of its reach the thread sleeps, for twice as long each time that the program has made fewer than `LEAD` steps.
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// An itinerary is replaced by one whose length differs by more than this part.
const TOLERATED_SHARE: usize = 32;
const MOST_STEPS: usize = 1 << 16;

#[derive(Copy, Clone, Serialize, Deserialize)]
enum Holder<'a> {
    Boot {
        name: &'a [u8],
        is_in_base: bool,
    },
    /// The program must have loaded and linked it.
    Other(Description),
}

#[derive(Default, Serialize, Deserialize)]
struct Itinerary<'a> {
    #[serde(borrow)]
    holders: Vec<Holder<'a>>,
    /// The index of a holder, and of one of its methods.
    steps: Vec<(u32, u16)>,
}

/// A class that this run has called. It keeps none from being unloaded.
#[derive(Copy, Clone, PartialEq, Eq, Hash)]
enum Visited {
    Boot(Name<'static>),
    Other(Description),
}

/// When the cache is saved.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Moment {
    Midway,
    Exit,
}

#[derive(Default)]
pub(crate) struct Prefetcher {
    first_calls: Mutex<Vec<(Visited, u16)>>,
    /// How many of those there are.
    progress: AtomicUsize,
    /// With the length of the itinerary that it has.
    document: OnceLock<Mutex<(Document, usize)>>,
}

/// A way through an earlier run's itinerary.
#[derive(Default)]
pub(crate) struct Prefetch {
    itinerary: Itinerary<'static>,
    next: usize,
    /// The steps before that whose classes were not ready.
    postponed: Vec<usize>,
    pause: Duration,
}

/// The thread can run no Java code, so no agent may see a class load, and none may fail to.
fn has_only_the_jdk() -> bool {
    let flags = &vm().flags;
    flags.agents.is_empty() && flags.patch_modules.is_empty() && flags.boot_class_path.is_empty()
}

impl Prefetcher {
    pub fn note_first_call(&self, thread: &Thread, method: &'static Method) {
        let class = method.class();
        if !vm().cache.is_on() || class.is_hidden() || self.progress.load(Relaxed) >= MOST_STEPS {
            return;
        }
        let holder = match class.loader().is_boot() {
            true => Some(Visited::Boot(class.name())),
            false => vm().jit.stored.classes.describe(thread, class).map(Visited::Other),
        };
        if let (Some(holder), Some(index)) = (holder, class.methods().element_offset(method)) {
            self.first_calls.lock().push((holder, index as u16));
            self.progress.fetch_add(1, Relaxed);
        }
    }

    pub fn begin(&self, thread: &mut Thread) -> Prefetch {
        let flags = &vm().flags;
        // A run with little room does not follow one that had more.
        let setting = (flags.enable_preview, flags.max_heap_size, flags.reserved_code_cache_size);
        let is_wanted = has_only_the_jdk() && vm().resources.processors() > 1;
        let open = || vm().cache.document("the itinerary", Sharing::OneProgram, setting);
        let Some(document) = is_wanted.then(|| thread.blocking(open)).flatten() else { return Prefetch::default() };
        crate::expect_many_allocations();
        thread.local().is_prefetching.set(true);
        let bytes = thread.blocking(|| document.read());
        let itinerary: Itinerary<'_> = bytes.and_then(|it| postcard::from_bytes(it.leak()).ok()).unwrap_or_default();
        StartupCache::say(format_args!("{} methods are prefetched", itinerary.steps.len()));
        self.document.get_or_init(|| (document, itinerary.steps.len()).into());
        Prefetch { itinerary, next: 0, postponed: Vec::new(), pause: SHORTEST_PAUSE }
    }

    pub fn save(&self, moment: Moment) {
        let Some(document) = self.document.get() else { return };
        let ((document, stored), length) = (&mut *document.lock(), self.progress.load(Relaxed));
        if length.abs_diff(*stored) <= *stored / TOLERATED_SHARE || length < *stored && moment == Moment::Midway {
            return;
        }
        *stored = length;
        let (mut itinerary, mut indices) = (Itinerary::default(), FxHashMap::default());
        let calls = self.first_calls.lock().clone();
        for (visited, method) in calls {
            let index = *indices.entry(visited).or_insert_with(|| {
                itinerary.holders.push(visited.into());
                itinerary.holders.len() as u32 - 1
            });
            itinerary.steps.push((index, method));
        }
        document.write(&itinerary);
    }
}

impl From<Visited> for Holder<'static> {
    fn from(visited: Visited) -> Self {
        match visited {
            Visited::Boot(name) => {
                let module = vm().classes.boot_loader().find_loaded(name).map(Class::module);
                let is_in_base = module.is_some_and(|it| it.description().is_some_and(|it| it.name == "java.base"));
                Self::Boot { name: name.0, is_in_base }
            }
            Visited::Other(description) => Self::Other(description),
        }
    }
}

impl Holder<'_> {
    fn class(self, thread: &mut Thread) -> Option<&'static Class> {
        match self {
            // Until then a module may lack those that its classes need.
            Self::Boot { is_in_base: false, .. } if !vm().library.is_booted() => None,
            Self::Boot { name, .. } => {
                vm().classes.boot_loader().try_load(thread, Name(name)).expect("the JDK's own classes fit each other")
            }
            Self::Other(description) => {
                let class = vm().jit.stored.classes.find(thread, description).filter(|class| class.is_linked());
                class.map(|class| class.hub().class())
            }
        }
    }
}

impl Prefetch {
    /// Goes as far as it may for now. Returns when to go on, unless it is over.
    pub fn catch_up(&mut self, thread: &mut Thread) -> Option<Duration> {
        let frontier = || vm().prefetcher.progress.load(Relaxed) + LEAD;
        if vm().heap.is_nearly_full() {
            *self = Self::default();
        }
        let first = self.next;
        let mut postponed = std::mem::take(&mut self.postponed);
        postponed.retain(|&step| step >= frontier() && !self.take(thread, step));
        self.postponed = postponed;
        loop {
            self.next = self.next.max(frontier());
            if self.next >= self.itinerary.steps.len().min(frontier() + REACH) {
                break;
            }
            if !self.take(thread, self.next) {
                self.postponed.push(self.next);
            }
            self.next += 1;
        }
        self.pause = match self.next - first {
            ..LEAD => LONGEST_PAUSE.min(2 * self.pause),
            steps if steps < REACH / 8 => SHORTEST_PAUSE.max(self.pause / 2),
            _ => SHORTEST_PAUSE,
        };
        (self.next < self.itinerary.steps.len() || !self.postponed.is_empty()).then_some(self.pause)
    }

    /// Returns false if the method's class is not ready.
    fn take(&self, thread: &mut Thread, step: usize) -> bool {
        thread.poll();
        let (holder, method) = self.itinerary.steps[step];
        let is_safe = !vm().code.is_low() && !vm().library.transforms_classes() && !Topics::CLASS_LOADS.are_wanted();
        // No safepoint comes after this, at which the class could be unloaded.
        let class = is_safe.then(|| self.itinerary.holders[holder as usize].class(thread)).flatten();
        let Some(class) = class.filter(|_| vm().classes.is_bootstrapped()) else { return false };
        if let Some(Ok(version)) = class.methods().get(usize::from(method)).map(Method::version) {
            version.baseline();
        }
        true
    }
}
