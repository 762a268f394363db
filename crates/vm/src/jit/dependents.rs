//! Optimized code holds its classes and constants weakly, except while it has a frame, and ends when one of them does.

use super::Compiled;
use crate::class::{Owner, Pin};
use crate::heap::Slot;
use crate::{Class, Method, Obj, Root, Thread, WeakRoot};
use longship_compiler::interface::MethodId;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};

/// An object that a compilation has seen.
pub(super) struct Seen {
    strong: Root,
    /// What the code reads.
    cell: WeakRoot,
}

impl Seen {
    pub fn new(object: Obj<'_>) -> Self {
        Self { strong: Root::new(object), cell: WeakRoot::new(object) }
    }

    pub fn get<'t>(&self, thread: &'t Thread) -> Obj<'t> {
        self.strong.get(thread)
    }

    pub fn cell_address(&self) -> u32 {
        self.cell.cell_address()
    }
}

/// The owners that a compilation has come to know other than through metadata, by address. All else that it can have seen
/// lasts as long as these do.
#[derive(Default)]
pub(super) struct Pins {
    owners: FxHashMap<usize, Pin>,
    /// Every method that the compilation has asked about, and so all whose code it has seen.
    pub methods: Box<[MethodId]>,
}

impl Pins {
    /// See [`Class::pin`].
    pub fn add(&mut self, class: &Class) {
        self.owners.extend(class.pin().map(|pin| (std::ptr::from_ref(pin.owner()).addr(), pin)));
    }
}

/// What one piece of code relies on.
pub(crate) struct Dependencies {
    owners: Box<[&'static Owner]>,
    cells: Box<[WeakRoot]>,
    methods: Box<[MethodId]>,
    /// Only a full collection looks for dead code, so until the first one the constants are held strongly.
    young: Mutex<Vec<Root>>,
    /// Whether the current full collection has met a frame.
    is_reached: AtomicBool,
}

impl Dependencies {
    pub(super) fn new(objects: Vec<Seen>, pins: &Pins) -> Self {
        let (young, cells): (Vec<_>, Vec<_>) = objects.into_iter().map(|seen| (seen.strong, seen.cell)).unzip();
        let owners = pins.owners.values().map(Pin::owner).collect();
        Self {
            owners,
            cells: cells.into(),
            methods: pins.methods.clone(),
            young: young.into(),
            is_reached: true.into(),
        }
    }

    /// Keeps it all, for the sake of a frame.
    pub fn reach(&self, visit: &mut impl FnMut(Slot)) {
        if !self.is_reached.load(Relaxed) && !self.is_reached.swap(true, Relaxed) {
            self.owners.iter().for_each(|owner| owner.reach(visit));
            self.cells.iter().for_each(|cell| visit(cell.slot()));
        }
    }

    fn are_alive(&self) -> bool {
        self.owners.iter().all(|owner| owner.is_reached()) && !self.cells.iter().any(WeakRoot::is_cleared)
    }
}

/// All optimized code whose dependencies are alive.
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

    /// The code that may have been made from the instructions of one of these declared methods.
    pub fn relying_on(&self, methods: &[&Method]) -> Vec<Arc<Compiled>> {
        let methods: FxHashSet<_> = methods.iter().map(|method| MethodId(method.address())).collect();
        let relies = |code: &Arc<Compiled>| code.dependencies.methods.iter().any(|seen| methods.contains(seen));
        self.0.lock().iter().filter_map(Weak::upgrade).filter(relies).collect()
    }

    /// For the start of a full collection.
    pub fn weaken(&self) {
        for code in self.0.lock().iter().filter_map(Weak::upgrade) {
            code.dependencies.young.lock().clear();
            code.dependencies.is_reached.store(false, Relaxed);
        }
    }

    pub(super) fn invalidate_dead(&self) {
        self.0.lock().retain(|code| {
            let Some(code) = code.upgrade() else { return false };
            let is_alive = code.dependencies.is_reached.swap(true, Relaxed) || code.dependencies.are_alive();
            if !is_alive {
                code.invalidate("unloaded");
                // Any frame would have kept it alive, so these marks are from earlier collections.
                code.forget_frozen_frames();
                code.take_active_mark();
            }
            is_alive
        });
    }
}
