//! Class unloading: the collector's side of [`Owner`]s. A full collection decides which are dead, and its end frees them.

use super::{Class, Hub, Loader, Owner, Shape};
use crate::heap::Slot;
use crate::memory::metadata::Space;
use crate::{Obj, Result, Thread, vm};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// The least weight of new unloadable classes that is worth a full collection.
const MIN_GROWTH: usize = 16 << 20;
/// A class's weight is this, and a multiple of its file's size for the decoded methods, their profiles and their code.
const CLASS_WEIGHT: usize = 4 << 10;
const WEIGHT_PER_BYTE: usize = 4;

/// Every owner.
pub(crate) struct Owners {
    hubs: &'static Space,
    metadata: &'static Space,
    all: Mutex<Vec<&'static Owner>>,
    is_collecting: AtomicBool,
    /// The weight of the unloadable classes that the last full collection kept, and of those defined since.
    kept_weight: AtomicUsize,
    new_weight: AtomicUsize,
    unloaded_classes: AtomicUsize,
}

impl Owners {
    pub(super) fn new(hubs: &'static Space, metadata: &'static Space) -> Self {
        let (kept_weight, new_weight, unloaded_classes) = Default::default();
        Self {
            hubs,
            metadata,
            all: Mutex::default(),
            is_collecting: false.into(),
            kept_weight,
            new_weight,
            unloaded_classes,
        }
    }

    /// The caller must give an unloadable owner a reason to be kept before the next safepoint.
    pub(super) fn add(&self, is_unloadable: bool) -> &'static Owner {
        let owner = Box::leak(Box::new(Owner::new(self.hubs, self.metadata, is_unloadable)));
        self.all.lock().push(owner);
        owner
    }

    /// Whether a hub starts at this aligned address, as far as its first word can tell.
    pub fn has_hub_at(&self, address: u32) -> bool {
        // SAFETY: the space is mapped, and a hub starts with its own address.
        self.hubs.contains(address as usize) && unsafe { (address as usize as *const u32).read() } == address
    }

    /// Accounts for a class file of this size. Dead classes take little of the heap, so their weight must bring about the
    /// collections that free them, at a rate that a large heap can afford.
    pub(super) fn weigh(&self, thread: &mut Thread, owner: &Owner, file_size: usize) {
        if !owner.is_unloadable {
            return;
        }
        let weight = CLASS_WEIGHT + WEIGHT_PER_BYTE * file_size;
        owner.weight.fetch_add(weight, Relaxed);
        let growth = self.new_weight.fetch_add(weight, Relaxed);
        let is_due =
            growth > MIN_GROWTH && growth > self.kept_weight.load(Relaxed).max(vm().heap.occupancy().used() / 4);
        if is_due && self.new_weight.swap(0, Relaxed) > MIN_GROWTH {
            vm().heap.collect(thread);
        }
    }

    pub fn spaces(&self) -> [&Space; 2] {
        [self.hubs, self.metadata]
    }

    /// Throws `OutOfMemoryError` unless there is room for another class, and for the methods of the present ones to run.
    pub(super) fn check_room(&self, thread: &mut Thread) -> Result<()> {
        let is_short = || self.spaces().map(Space::usage).iter().any(|usage| usage.max - usage.used < usage.max / 16);
        if is_short() {
            vm().heap.collect(thread);
        }
        if is_short() { Err(thread.throw_out_of_memory("Metaspace")) } else { Ok(()) }
    }

    pub(super) fn classes(&self) -> Vec<&'static Class> {
        self.all.lock().iter().flat_map(|owner| owner.classes.lock().clone()).collect()
    }

    pub fn unloaded_classes(&self) -> usize {
        self.unloaded_classes.load(Relaxed)
    }

    /// The references of all unloadable owners.
    pub fn slots(&self) -> Vec<Slot> {
        self.all.lock().iter().flat_map(|owner| owner.slots()).collect()
    }

    /// Whether a full collection is under way.
    pub fn is_collecting(&self) -> bool {
        self.is_collecting.load(Relaxed)
    }

    /// For the start of a full collection, before any root is visited.
    pub fn start_collection(&self, visit: &mut impl FnMut(Slot)) {
        self.is_collecting.store(true, Relaxed);
        vm().jit.dependents.weaken();
        let kept: Vec<_> = self.all.lock().iter().copied().filter(|owner| owner.start_collection()).collect();
        kept.into_iter().for_each(|owner| owner.reach(visit));
    }

    /// Called for each object that is scanned.
    #[inline]
    pub fn scan(&self, object: Obj<'_>, visit: &mut impl FnMut(Slot)) {
        let hub = object.hub();
        if hub.keeps_owners && self.is_collecting() {
            hub.class().owner.reach(visit);
            let stood_for = if hub.shape == Shape::Mirror {
                Some(Class::of_mirror(object).owner)
            } else {
                Loader::owner_of(object)
            };
            stood_for.inspect(|owner| owner.reach(visit));
        }
    }

    /// For the end of any collection, while the world is still stopped. Frees code, and then the owners that have died.
    pub fn end_collection(&self) {
        let dead = if self.is_collecting.swap(false, Relaxed) { self.forget_dead_owners() } else { Vec::new() };
        vm().code.free_unused();
        for owner in dead {
            // SAFETY: `add` leaked the box. Nothing keeps the owner, and what pointed to it weakly has just let go.
            drop(unsafe { Box::from_raw(std::ptr::from_ref(owner).cast_mut()) });
        }
    }

    fn forget_dead_owners(&self) -> Vec<&'static Owner> {
        vm().jit.forget_dead_classes();
        let mut all = self.all.lock();
        let dead: Vec<_> = all.extract_if(.., |owner| !owner.is_reached()).collect();
        self.kept_weight.store(all.iter().map(|owner| owner.weight.load(Relaxed)).sum(), Relaxed);
        self.new_weight.store(0, Relaxed);
        if dead.is_empty() {
            return dead;
        }
        all.iter().for_each(|owner| owner.classes.lock().iter().for_each(|class| class.forget_dead_classes()));
        for owner in &dead {
            let classes = owner.classes.lock();
            self.unloaded_classes.fetch_add(classes.iter().filter(|class| class.file().is_some()).count(), Relaxed);
            let methods = classes.iter().flat_map(|class| class.methods_and_substitutes());
            methods.filter_map(|method| method.version.get()).for_each(|version| version.retire_baseline());
        }
        dead
    }
}

impl Class {
    pub(super) fn is_dead(&self) -> bool {
        !self.owner.is_reached()
    }

    fn forget_dead_classes(&self) {
        self.family.forget_dead_classes();
        for version in self.methods_and_substitutes().filter_map(|method| method.version.get()) {
            // SAFETY: a profile holds the addresses of hubs, and has lost those of dead classes before they were freed.
            let is_dead = |hub| unsafe { Hub::at(hub) }.class().is_dead();
            version.profile.forget_classes(&version.body, is_dead);
            version.contexts().iter().for_each(|it| it.profile.forget_classes(&it.version.body, is_dead));
        }
    }
}
