//! Class unloading: the collector's side of [`Owner`]s. A marking decides which are dead, and its last pause frees them.

use super::{Class, Loader, Owner, Shape};
use crate::events::Notice;
use crate::heap::Slot;
use crate::memory::metadata::Space;
use crate::memory::window;
use crate::{Cause, Obj, Result, SpaceUsage, Thread, vm};
use crate::{Engine, Execution};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// The least weight of new unloadable classes that is worth a marking.
const MIN_GROWTH: usize = 16 << 20;
/// A class's weight is this, and a multiple of its file's size for the decoded methods, their profiles and their code.
const CLASS_WEIGHT: usize = 4 << 10;
const WEIGHT_PER_BYTE: usize = 4;

/// Every owner.
pub(crate) struct Owners {
    hubs: &'static Space,
    metadata: &'static Space,
    all: Mutex<Vec<&'static Owner>>,
    /// Those that a marking has found dead, until its pause ends.
    dead: Mutex<Vec<&'static Owner>>,
    /// The sum over all owners.
    file_bytes: AtomicUsize,
    /// The weight of the unloadable classes that the last marking kept, and of those defined since.
    kept_weight: AtomicUsize,
    new_weight: AtomicUsize,
    is_marking_requested: AtomicBool,
    unloaded_classes: AtomicUsize,
}

impl Owners {
    pub(super) fn new(hubs: &'static Space, metadata: &'static Space) -> Self {
        let (all, dead, file_bytes, kept_weight, new_weight, is_marking_requested, unloaded_classes) =
            Default::default();
        Self { hubs, metadata, all, dead, file_bytes, kept_weight, new_weight, is_marking_requested, unloaded_classes }
    }

    /// The caller must give an unloadable owner a reason to be kept before the next safepoint.
    pub(super) fn add(&self, is_unloadable: bool) -> &'static Owner {
        let is_unloadable = is_unloadable && vm().flags.class_unloading;
        let owner = Box::leak(Box::new(Owner::new(self.hubs, self.metadata, is_unloadable)));
        self.all.lock().push(owner);
        owner
    }

    /// Whether a hub starts at this aligned offset, as far as its first word can tell.
    pub fn has_hub_at(&self, offset: u32) -> bool {
        // SAFETY: the space is mapped, and a hub starts with its own offset.
        self.hubs.contains(window::address(offset))
            && unsafe { (window::address(offset) as *const u32).read() } == offset
    }

    pub(super) fn has_metadata_at(&self, address: usize) -> bool {
        self.metadata.contains(address)
    }

    /// Accounts for a class file of this size that is not the JDK's. Dead classes take little of the heap, so their weight must
    /// bring about the markings that free them, at a rate that a large heap can afford. A thread that defines them faster waits.
    pub(super) fn weigh(&self, thread: &mut Thread, owner: &Owner, file_size: usize) {
        owner.file_bytes.fetch_add(file_size, Relaxed);
        self.file_bytes.fetch_add(file_size, Relaxed);
        if !owner.is_unloadable {
            return;
        }
        let weight = CLASS_WEIGHT + WEIGHT_PER_BYTE * file_size;
        owner.weight.fetch_add(weight, Relaxed);
        let growth = self.new_weight.fetch_add(weight, Relaxed);
        if growth < MIN_GROWTH {
            return;
        }
        let allowed = self.kept_weight.load(Relaxed).max(vm().heap.occupancy().old / 4).max(MIN_GROWTH);
        if growth > 2 * allowed {
            vm().heap.collect_concurrently(thread, Cause::Metadata);
        } else if growth >= allowed && !self.is_marking_requested.swap(true, Relaxed) {
            vm().heap.request_marking(Cause::Metadata);
        }
    }

    /// What classes take outside the heap: their metadata and their files.
    pub fn usage(&self) -> SpaceUsage {
        let [hubs, metadata] = [self.hubs, self.metadata].map(Space::used);
        let used = hubs + metadata + self.file_bytes.load(Relaxed);
        SpaceUsage { used, max: vm().flags.max_metaspace_size.map(|size| size as usize) }
    }

    /// Throws `OutOfMemoryError` unless there is room for another class, and for the methods of the present ones to run.
    pub(super) fn check_room(&self, thread: &mut Thread) -> Result<()> {
        let is_over_limit = || vm().flags.max_metaspace_size.is_some_and(|max| self.usage().used as u64 >= max);
        let is_short = || self.hubs.is_short() || self.metadata.is_short() || is_over_limit();
        if is_short() {
            vm().heap.collect(thread, Cause::Metadata);
        }
        if is_short() { Err(thread.throw_exhausted("Metaspace")) } else { Ok(()) }
    }

    pub(super) fn classes(&self) -> Vec<&'static Class> {
        self.all.lock().iter().flat_map(|owner| owner.classes.lock().clone()).collect()
    }

    pub(super) fn loaders(&self) -> Vec<&'static Loader> {
        self.all.lock().iter().filter_map(|owner| owner.loader.get().copied()).collect()
    }

    pub fn unloaded_classes(&self) -> usize {
        self.unloaded_classes.load(Relaxed)
    }

    /// The references of all unloadable owners.
    pub fn slots(&self) -> Vec<Slot> {
        self.all.lock().iter().flat_map(|owner| owner.slots()).collect()
    }

    pub fn begin_marking(&self) {
        self.all.lock().iter().for_each(|owner| owner.begin_marking());
    }

    /// For the start and the end of a marking.
    pub fn reach_kept(&self, visit: &mut impl FnMut(Slot)) {
        self.all.lock().iter().for_each(|owner| owner.reach_if_kept(visit));
    }

    /// For the end of any collection, while the world is still stopped. Frees the owners that have died.
    pub fn free_dead(&self) {
        for owner in self.dead.lock().drain(..) {
            // SAFETY: `add` leaked the box. Nothing keeps the owner, and what pointed to it weakly has just let go.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(owner).cast_mut()) });
        }
    }

    pub fn end_marking(&self) {
        let (mut all, mut dead) = (self.all.lock(), self.dead.lock());
        dead.extend(all.extract_if(.., |owner| !owner.is_reached()));
        self.kept_weight.store(all.iter().map(|owner| owner.weight.load(Relaxed)).sum(), Relaxed);
        self.new_weight.store(0, Relaxed);
        self.is_marking_requested.store(false, Relaxed);
        if dead.is_empty() {
            return;
        }
        for owner in dead.iter() {
            let classes = owner.classes.lock();
            classes.iter().filter(|class| class.file().is_some()).for_each(|class| Notice::ClassUnload(class).send());
        }
        all.iter()
            .for_each(|owner| owner.classes.lock().iter().for_each(|class| Engine::forget_dead_classes_in(class)));
        for owner in dead.iter() {
            self.file_bytes.fetch_sub(owner.file_bytes.load(Relaxed), Relaxed);
            let classes = owner.classes.lock();
            self.unloaded_classes.fetch_add(classes.iter().filter(|class| class.file().is_some()).count(), Relaxed);
            classes.iter().for_each(|class| Engine::retire_code_of(class));
        }
    }
}

/// For an object that marking has reached, and whose hub `keeps_owners`.
pub(crate) fn keep_owners_of(object: Obj<'_>, visit: &mut impl FnMut(Slot)) {
    object.class().owner.reach(visit);
    let is_mirror = object.hub().shape == Shape::Mirror;
    let stood_for = if is_mirror { Some(Class::of_mirror(object).owner) } else { Loader::owner_of(object) };
    stood_for.inspect(|owner| owner.reach(visit));
}

impl Class {
    pub(crate) fn is_dead(&self) -> bool {
        !self.owner.is_reached()
    }
}
