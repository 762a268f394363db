//! What classes, the heap and threads need from the layers above them, which run code.

use crate::heap::Slot;
use crate::thread::safepoint::StoppedThread;
use crate::{Class, Departure, Method, Obj, Thread};
use longship_gc::RootScope;

/// [`Engine`](crate::Engine) implements it, and no other way leads upward.
pub(crate) trait Execution {
    /// A method's decoded instructions, with their profile and their code.
    type Version;
    /// What class-hierarchy analysis keeps for a class.
    type Family: Default;
    /// A thread's mounted continuations.
    type Continuations: Default;
    /// What a thread knows of its frames that do not pair their locks.
    type UnpairedLocks: Default;
    /// A thread keeps this for as long as it may run generated code.
    type Signals;

    // Classes.

    /// Invalidates the code that a new class contradicts, running frames included. This comes before any other thread can find
    /// the class.
    fn add_to_hierarchy(thread: &mut Thread, class: &'static Class);
    /// Runs `change` while no compilation does, so that the code of methods stays as the compiler first saw it.
    fn without_compilations(thread: &mut Thread, change: impl FnOnce(&mut Thread));
    /// Invalidates all code that was made from the instructions of these declared methods, running frames included.
    fn invalidate_code_of(thread: &mut Thread, methods: &[&Method]);
    /// At the end of a marking, for a class that it has kept.
    fn forget_dead_classes_in(class: &Class);
    /// The same for one that is about to be freed.
    fn retire_code_of(class: &Class);

    // Collections.

    fn begin_pause();
    fn end_pause();
    /// If the marking `is_whole`, no young collection comes before its end.
    fn begin_marking(is_whole: bool);
    /// This comes before any class is found dead.
    fn end_marking();
    /// Frees code. This comes before the dead classes are freed.
    fn end_collection();
    fn visit_frames(thread: &StoppedThread<'_>, scope: RootScope, visit: &mut impl FnMut(Slot));
    /// These three are for an object of `Shape::StackChunk`.
    fn size_with_frozen_frames(chunk: Obj<'_>) -> usize;
    fn visit_frozen_frames(chunk: Obj<'_>, visit: &mut impl FnMut(Slot));
    fn keep_classes_of_frozen_frames(chunk: Obj<'_>, visit: &mut impl FnMut(Slot));

    // Threads.

    /// Readies the current native thread for faults and samples.
    fn prepare_signals() -> Self::Signals;
    /// Whether `is_wanted` picks one of so many callers of the youngest method.
    fn is_called_by(thread: &Thread, depth: usize, is_wanted: impl Fn(&Method) -> bool) -> bool;
    /// Whether this is a virtual thread that can depart now. One that cannot must block its carrier.
    fn prepare_to_unmount(thread: &mut Thread) -> bool;
    /// Has the innermost continuation frozen when the VM returns to it, which must come before any safepoint.
    fn depart(thread: &Thread, departure: Departure, monitor: Option<Obj<'_>>);

    /// Whether that has been asked for.
    fn is_departing(thread: &Thread) -> bool;
}
