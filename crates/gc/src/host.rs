//! What the collector needs to know of the VM.

use crate::{Mutator, Object, Pause, Slot};
use std::ops::Range;
use std::time::Duration;

/// How the references in an object are found.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// It has none.
    Leaf,
    /// At offsets that never change.
    Fields,
    /// The same, in an array that may be long enough to be scanned in parts.
    Elements,
    /// Fields, and a referent that is not among them.
    Reference,
    /// A frozen stack: where its references lie changes with its contents. See [`Heap::claim_frames`](crate::Heap::claim_frames).
    Frames,
}

/// How firmly a `Reference` holds its referent.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Strength {
    Soft,
    Weak,
    /// Holds an object that has a finalizer, until that has run.
    Final,
    Phantom,
}

/// Which roots the collector asks for. A root may be shown more than once.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum RootScope {
    /// At least those that point at young objects.
    Young,
    /// Every slot outside the heap that must follow an object when it moves, but for the weak roots.
    All,
    /// Those that keep an object alive. Metadata is among them once something has kept it.
    Live,
}

/// The VM, as the collector sees it.
///
/// # Safety
/// The answers must be true and complete: each size is the one that was allocated, each place with a reference is visited, and
/// between [`Host::stop_world`] and [`Host::resume_world`] no other thread touches the heap or a root. The methods that take an
/// object are also called while the program runs, and on several threads at once.
pub unsafe trait Host: Sync + Sized + 'static {
    /// What an object's header names.
    type Class: Copy;
    /// The right of the current thread to touch the heap.
    type Thread;
    /// Some of the roots, which one worker visits.
    type Roots: Send + Sync;

    fn class(&self, object: Object) -> Self::Class;

    fn shape(&self, class: Self::Class) -> Shape;

    /// The object's bytes, before they are rounded up to the heap's alignment.
    fn size(&self, object: Object, class: Self::Class) -> usize;

    /// Whether the class's objects must lie at a multiple of [`PAIR_ALIGNMENT`](crate::PAIR_ALIGNMENT).
    fn is_pair_aligned(&self, class: Self::Class) -> bool;

    /// Visits each reference in the object but a referent.
    fn visit_slots(&self, object: Object, class: Self::Class, visit: impl FnMut(Slot));

    /// Visits the references of an array that lie at addresses in `within`.
    fn visit_elements(&self, array: Object, class: Self::Class, within: Range<usize>, visit: &mut impl FnMut(Slot));

    /// Tells the host that marking has reached the object. It visits the roots of the metadata that this newly keeps.
    fn visit_metadata(&self, object: Object, class: Self::Class, visit: &mut impl FnMut(Slot));

    fn referent(&self, reference: Object) -> Slot;

    /// `None` if the reference now holds its referent like any field.
    fn strength(&self, reference: Object) -> Option<Strength>;

    /// Whether a soft reference should hold on while memory lasts.
    fn is_recently_used(&self, reference: Object) -> bool;

    /// Hands a reference to the library. The host stores into no other object, and needs no barrier for it.
    fn enqueue(&self, reference: Object, strength: Strength);

    fn roots(&self) -> Vec<Self::Roots>;

    fn visit_roots(&self, roots: &Self::Roots, scope: RootScope, visit: &mut dyn FnMut(Slot));

    /// The slots that are cleared when their object dies: with [`RootScope::Young`], at least those of young objects.
    fn weak_roots(&self, scope: RootScope) -> Vec<Slot>;

    /// Why the object cannot be one, or cannot be in `holder`, if that is so. Only its header is known to be readable.
    fn find_fault(&self, object: Object, holder: Option<Object>) -> Option<&'static str>;

    /// Names an object in a report of a fault.
    fn describe(&self, object: Object) -> String;

    fn mutator(thread: &Self::Thread) -> &Mutator;

    /// Runs `body` while the thread counts as stopped.
    fn blocking<R>(thread: &mut Self::Thread, body: impl FnOnce() -> R) -> R;

    /// Returns when every thread is stopped, and has been shown to `visit`. The caller is not running.
    fn stop_world(&self, visit: impl FnMut(&Mutator));

    fn resume_world(&self);

    /// Whether any thread has run since this was last asked, and so may have let go of something.
    fn has_run(&self) -> bool;

    /// No metadata counts as reached from now on. This also comes in place of the end of a marking that was given up. Unless
    /// the marking is of the whole heap, young collections may come before its end.
    fn begin_marking(&self, is_whole: bool);

    /// What has not been reached is dead, and the weak roots have been cleared.
    fn end_marking(&self);

    /// The last step of each collection, while the world is still stopped. One stop may have several.
    fn end_collection(&self, pause: &Pause);

    /// Marking has ended, this long after it began.
    fn report_marking(&self, duration: Duration);
}
