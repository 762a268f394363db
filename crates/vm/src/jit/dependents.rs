//! Optimized code holds its classes and constants weakly, and ends when one of them does. A frame keeps only what it needs in
//! order to deoptimize: a server's threads are always in some code that has once met the classes of an undeployed application.

use super::Compiled;
use super::compiled::mark_frames;
use super::sites::PackedSite;
use crate::class::{Owner, Pin};
use crate::heap::{Slot, encoding};
use crate::{Method, Root, Thread, WeakRoot, vm};
use longship_compiler::interface::{Constant, ObjectId, Value};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// What one piece of code relies on.
pub(crate) struct Dependencies {
    owners: Box<[&'static Owner]>,
    /// Sorted.
    cells: Box<[(ObjectId, WeakRoot)]>,
    /// Only a marking looks for dead code, so a young collection must keep the constants. These are the ones that it may have to.
    young: Mutex<Vec<Root>>,
    /// Whether the current marking has met a frame.
    has_frames: AtomicBool,
    /// Whether something has died, after which `owners` must not be looked at.
    is_dead: AtomicBool,
}

impl Dependencies {
    /// `used` are the objects that the code or its sites name.
    pub(super) fn new(
        thread: &Thread,
        objects: Vec<Root>,
        used: &FxHashSet<ObjectId>,
        pins: &FxHashMap<usize, Pin>,
    ) -> Self {
        let (ids, young): (Vec<_>, Vec<_>) =
            (0..).map(ObjectId).zip(objects).filter(|(id, _)| used.contains(id)).unzip();
        Self {
            owners: pins.values().map(Pin::owner).collect(),
            cells: ids.into_iter().zip(young.iter().map(|root| WeakRoot::new(root.get(thread)))).collect(),
            young: young.into(),
            has_frames: false.into(),
            is_dead: false.into(),
        }
    }

    /// Where the code reads a constant from.
    pub fn cell(&self, object: ObjectId) -> &WeakRoot {
        &self.cells[self.cells.binary_search_by_key(&object, |cell| cell.0).expect("code keeps its cells")].1
    }

    fn are_alive(&self) -> bool {
        self.owners.iter().all(|owner| owner.is_reached()) && !self.cells.iter().any(|(_, cell)| cell.is_cleared())
    }
}

impl Compiled {
    /// Whether a class that the compilation has seen may have been unloaded.
    pub fn has_lost_classes(&self) -> bool {
        self.dependencies.is_dead.load(Relaxed)
    }

    /// For a marking: keeps the classes and constants that a frame at `site` names.
    pub fn keep_for_frame(&self, site: PackedSite<'_>, visit: &mut impl FnMut(Slot)) {
        self.dependencies.has_frames.store(true, Relaxed);
        let site = site.unpack();
        let symbols = &self.sites.symbols;
        let methods = site
            .frames
            .iter()
            .flat_map(|frame| [symbols.method(frame.method), symbols.profile(frame.context).version.method]);
        let classes = methods.chain([self.method]).map(Method::class);
        classes
            .chain(site.objects.iter().map(|object| symbols.class(object.class)))
            .for_each(|class| class.owner().reach(visit));

        let of_frames = site.frames.iter().flat_map(|frame| frame.slots.iter().chain([&frame.method_lock]));
        let of_objects =
            site.objects.iter().flat_map(|it| it.fields.iter().map(|field| &field.2).chain([&it.existing]));
        for value in of_frames.chain(of_objects).chain(&site.elided_locks) {
            if let Value::Constant(Constant::Object(object)) = *value {
                visit(self.dependencies.cell(object).slot());
            }
        }
    }
}

/// All optimized code whose dependencies are alive, or that has frames.
#[derive(Default)]
pub(crate) struct Dependents(Mutex<Vec<Weak<Compiled>>>);

impl Dependents {
    pub(super) fn add(&self, code: &Arc<Compiled>) {
        let mut all = self.0.lock();
        if all.len() == all.capacity() {
            all.retain(|code| code.strong_count() > 0);
        }
        all.push(Arc::downgrade(code));
    }

    pub(super) fn all(&self) -> Vec<Arc<Compiled>> {
        self.0.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// The code that may have been made from the instructions of one of these declared methods.
    pub fn relying_on(&self, methods: &[&Method]) -> Vec<Arc<Compiled>> {
        let methods: FxHashSet<_> = methods.iter().map(|method| std::ptr::from_ref(*method)).collect();
        let relies = |code: &Arc<Compiled>| {
            code.sites.symbols.methods.iter().any(|&seen| methods.contains(&std::ptr::from_ref(seen)))
        };
        self.0.lock().iter().filter_map(Weak::upgrade).filter(relies).collect()
    }

    /// For the start of a marking. If that `is_whole`, no young collection comes before its end.
    pub fn weaken(&self, is_whole: bool) {
        let is_young = |root: &Root| root.slot().load(encoding()).is_some_and(|object| !object.is_old());
        for code in self.0.lock().iter().filter_map(Weak::upgrade) {
            code.dependencies.young.lock().retain(|root| !is_whole && is_young(root));
            code.dependencies.has_frames.store(false, Relaxed);
        }
    }

    /// For the end of a marking, while the world is still stopped.
    pub(super) fn invalidate_dead(&self) {
        let mut interrupted = FxHashSet::default();
        self.0.lock().retain(|code| {
            let Some(code) = code.upgrade() else { return false };
            let Dependencies { is_dead, has_frames, .. } = &code.dependencies;
            if !is_dead.load(Relaxed) && code.dependencies.are_alive() {
                return true;
            }
            code.invalidate("unloaded");
            let (was_dead, has_frames) = (is_dead.swap(true, Relaxed), has_frames.load(Relaxed));
            if !has_frames {
                // These marks are from earlier collections.
                code.forget_frozen_frames();
                code.take_active_mark();
            } else if !was_dead {
                interrupted.insert(Arc::as_ptr(&code));
            }
            has_frames
        });
        if !interrupted.is_empty() {
            vm().threads.inspect_in_collection(|stopped| mark_frames(stopped, &interrupted));
        }
    }
}
