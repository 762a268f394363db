//! A host with one class of each shape. Every object has a header, an id, a length, and then that many words of four bytes.

use crate::{Host, Mutator, Object, Pause, PauseKind, RootScope, Shape, Slot, Strength};
use longship_abi::header::CLASS_SHIFT;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

pub const BASE: usize = 16;
pub const ROOTS: usize = 16;

#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Class {
    Bytes,
    Node,
    Array,
    Pairs,
    /// Its first word is the referent.
    Weak,
    /// Its first word tells whether the even or the odd ones of the others are references. The rest hold garbage.
    Frames,
}

pub const CLASSES: [Class; 6] = [Class::Bytes, Class::Node, Class::Array, Class::Pairs, Class::Weak, Class::Frames];

pub fn class_of(object: Object) -> Class {
    CLASSES[(object.header().load(Relaxed) >> CLASS_SHIFT) as usize - 1]
}

pub fn word_at(address: usize) -> &'static AtomicU32 {
    // SAFETY: the tests pass addresses inside objects, and a heap is never unmapped.
    unsafe { AtomicU32::from_ptr(address as *mut u32) }
}

pub fn id_of(object: Object) -> u32 {
    word_at(object.address() + 8).load(Relaxed)
}

pub fn length_of(object: Object) -> usize {
    word_at(object.address() + 12).load(Relaxed) as usize
}

pub fn slot_of(object: Object, index: usize) -> Slot {
    // SAFETY: the tests load only from the words that are references.
    unsafe { Slot::compressed(object.address() + BASE + 4 * index) }
}

/// The indices of the strong references.
pub fn reference_indices(object: Object) -> std::iter::StepBy<Range<usize>> {
    match class_of(object) {
        Class::Bytes => (0..0).step_by(1),
        Class::Weak => (1..length_of(object)).step_by(1),
        Class::Frames => (1 + word_at(object.address() + BASE).load(Relaxed) as usize..length_of(object)).step_by(2),
        _ => (0..length_of(object)).step_by(1),
    }
}

#[derive(Default)]
pub struct Thread {
    pub mutator: Mutator,
    roots: [AtomicUsize; ROOTS],
    weak_root: AtomicUsize,
}

impl Thread {
    pub fn root(&self, index: usize) -> Slot {
        // SAFETY: the cell holds null or an object's address.
        unsafe { Slot::full(self.roots[index].as_ptr().addr()) }
    }

    pub fn weak_root(&self) -> Slot {
        // SAFETY: likewise.
        unsafe { Slot::full(self.weak_root.as_ptr().addr()) }
    }
}

pub struct Running {
    pub thread: Arc<Thread>,
    pub host: &'static Model,
    pub share: Option<RwLockReadGuard<'static, ()>>,
}

thread_local! {
    static STOP: Cell<Option<RwLockWriteGuard<'static, ()>>> = const { Cell::new(None) };
}

pub struct Model {
    /// Shared by the threads that are running.
    pub world: &'static RwLock<()>,
    pub threads: Mutex<Vec<Arc<Thread>>>,
    pub pauses: Mutex<Vec<PauseKind>>,
}

impl Default for Model {
    fn default() -> Self {
        Self { world: Box::leak(Box::default()), threads: Mutex::default(), pauses: Mutex::default() }
    }
}

// SAFETY: the sizes and slots are those that `Program` makes, and it holds `world` while it touches the heap.
unsafe impl Host for Model {
    type Class = Class;
    type Thread = Running;
    type Roots = Arc<Thread>;

    fn class(&self, object: Object) -> Class {
        class_of(object)
    }

    fn shape(&self, class: Class) -> Shape {
        match class {
            Class::Bytes => Shape::Leaf,
            Class::Node => Shape::Fields,
            Class::Array | Class::Pairs => Shape::Elements,
            Class::Weak => Shape::Reference,
            Class::Frames => Shape::Frames,
        }
    }

    fn size(&self, object: Object, _: Class) -> usize {
        BASE + 4 * length_of(object)
    }

    fn is_pair_aligned(&self, class: Class) -> bool {
        class == Class::Pairs
    }

    fn visit_slots(&self, object: Object, _: Class, visit: impl FnMut(Slot)) {
        reference_indices(object).map(|index| slot_of(object, index)).for_each(visit);
    }

    fn visit_elements(&self, array: Object, _: Class, within: Range<usize>, visit: &mut impl FnMut(Slot)) {
        let index_of = |address: usize| (address.saturating_sub(array.address() + BASE) / 4).min(length_of(array));
        (index_of(within.start)..index_of(within.end)).for_each(|index| visit(slot_of(array, index)));
    }

    fn visit_metadata(&self, _: Object, _: Class, _: &mut impl FnMut(Slot)) {}

    fn referent(&self, reference: Object) -> Slot {
        slot_of(reference, 0)
    }

    fn strength(&self, _: Object) -> Option<Strength> {
        Some(Strength::Weak)
    }

    fn is_recently_used(&self, _: Object) -> bool {
        false
    }

    fn enqueue(&self, _: Object, _: Strength) {}

    fn roots(&self) -> Vec<Arc<Thread>> {
        self.threads.lock().clone()
    }

    fn visit_roots(&self, thread: &Arc<Thread>, _: RootScope, visit: &mut dyn FnMut(Slot)) {
        (0..ROOTS).for_each(|index| visit(thread.root(index)));
    }

    fn weak_roots(&self, _: RootScope) -> Vec<Slot> {
        self.threads.lock().iter().map(|thread| thread.weak_root()).collect()
    }

    fn find_fault(&self, object: Object, _: Option<Object>) -> Option<&'static str> {
        let index = (object.header().load(Relaxed) >> CLASS_SHIFT) as usize;
        (!(1..=CLASSES.len()).contains(&index)).then_some("has no class")
    }

    fn describe(&self, object: Object) -> String {
        format!("the {:?} {}", class_of(object), id_of(object))
    }

    fn mutator(running: &Running) -> &Mutator {
        &running.thread.mutator
    }

    fn blocking<R>(running: &mut Running, body: impl FnOnce() -> R) -> R {
        running.share = None;
        let result = body();
        running.share = Some(running.host.world.read());
        result
    }

    fn stop_world(&self, mut visit: impl FnMut(&Mutator)) {
        STOP.set(Some(self.world.write()));
        self.threads.lock().iter().for_each(|thread| visit(&thread.mutator));
    }

    fn resume_world(&self) {
        STOP.take();
    }

    fn has_run(&self) -> bool {
        !self.threads.lock().is_empty()
    }

    fn begin_marking(&self, _: bool) {}

    fn end_marking(&self) {}

    fn end_collection(&self, pause: &Pause) {
        self.pauses.lock().push(pause.kind);
    }

    fn report_marking(&self, _: Duration) {}
}
