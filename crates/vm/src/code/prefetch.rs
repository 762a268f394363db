//! Loads the JDK's classes and makes their tier-0 code on another processor, shortly before the program needs them.
//!
//! A run leaves its *itinerary*: the boot loader's methods in the order of their first calls. The next run follows it a little ahead of
//! the program. That is only a guess at what will be needed. It reads the JDK as it is now, and runs and initializes nothing.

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
/// At the end of its reach the thread sleeps, for twice as long each time that the program has not moved on.
const SHORTEST_PAUSE: Duration = Duration::from_micros(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// An itinerary is replaced by one whose length differs by more than this part.
const TOLERATED_SHARE: usize = 32;
const MOST_STEPS: usize = 1 << 16;

#[derive(Default, Serialize, Deserialize)]
struct Itinerary<'a> {
    /// With whether each is in `java.base`.
    #[serde(borrow)]
    classes: Vec<(&'a [u8], bool)>,
    /// The index of a class, and of one of its methods.
    steps: Vec<(usize, usize)>,
}

/// When the cache is saved.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Moment {
    Midway,
    Exit,
}

#[derive(Default)]
pub(crate) struct Prefetcher {
    first_calls: Mutex<Vec<&'static Method>>,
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
    pause: Duration,
}

/// The thread can run no Java code, so no agent may see a class load, and none may fail to.
fn has_only_the_jdk() -> bool {
    let flags = &vm().flags;
    flags.java_agents.is_empty() && flags.patch_modules.is_empty() && flags.boot_class_path.is_empty()
}

impl Prefetcher {
    pub fn note_first_call(&self, method: &'static Method) {
        let class = method.class();
        if class.loader().is_boot() && !class.is_hidden() && vm().cache.is_on() {
            let mut calls = self.first_calls.lock();
            if calls.len() < MOST_STEPS {
                calls.push(method.declared());
                self.progress.store(calls.len(), Relaxed);
            }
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
        StartupCache::say(format_args!("{} methods of the JDK are prefetched", itinerary.steps.len()));
        self.document.get_or_init(|| (document, itinerary.steps.len()).into());
        Prefetch { itinerary, next: 0, pause: SHORTEST_PAUSE }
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
        for method in calls {
            let class = method.class();
            let index = *indices.entry(class.hub().offset()).or_insert_with(|| {
                let is_in_base = class.module().description().is_some_and(|module| module.name == "java.base");
                itinerary.classes.push((class.name().0, is_in_base));
                itinerary.classes.len() - 1
            });
            itinerary.steps.extend(class.methods().element_offset(method).map(|method| (index, method)));
        }
        document.write(&itinerary);
    }
}

impl Prefetch {
    /// Goes as far as it may for now. Returns when to go on, unless it is over.
    pub fn catch_up(&mut self, thread: &mut Thread) -> Option<Duration> {
        let first = self.next;
        loop {
            let progress = vm().prefetcher.progress.load(Relaxed);
            self.next = self.next.max(progress + LEAD);
            let &(class, method) = self.itinerary.steps.get(self.next)?;
            if self.next > progress + REACH {
                self.pause = if self.next == first { LONGEST_PAUSE.min(2 * self.pause) } else { SHORTEST_PAUSE };
                return Some(self.pause);
            }
            if vm().heap.is_nearly_full() || vm().code.is_low() || vm().library.transforms_classes() {
                self.itinerary = Itinerary::default();
                return None;
            }
            let method = self.load(thread, class).and_then(|class| class.methods().get(method));
            if let Some(Ok(version)) = method.filter(|_| vm().classes.is_bootstrapped()).map(Method::version) {
                version.baseline();
            }
            self.next += 1;
            thread.poll();
        }
    }

    fn load(&self, thread: &mut Thread, index: usize) -> Option<&'static Class> {
        let (name, is_in_base) = self.itinerary.classes[index];
        // Until then a module may lack those that its classes need.
        if !is_in_base && !vm().library.is_booted() {
            return None;
        }
        vm().classes.boot_loader().try_load(thread, Name(name)).expect("the JDK's own classes fit each other")
    }
}
