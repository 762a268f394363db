//! The upper layers, as the lower ones call them.

use crate::class::Hub;
use crate::code::Version;
use crate::frames::StackChunk;
use crate::frames::mounted::Continuations;
use crate::heap::Slot;
use crate::runtime::unpaired_locks::UnpairedLocks;
use crate::signals::UnblockedFaults;
use crate::thread::safepoint::StoppedThread;
use crate::{Class, Departure, Execution, Method, Obj, Thread, jit, sampling, vm};
use longship_gc::RootScope;

pub(crate) struct Engine;

fn versions_of(class: &Class) -> impl Iterator<Item = &Version> {
    class.methods_and_substitutes().filter_map(|method| method.version.get())
}

impl Execution for Engine {
    type Version = Version;
    type Family = jit::hierarchy::Family;
    type Continuations = Continuations;
    type UnpairedLocks = UnpairedLocks;
    type Signals = UnblockedFaults;

    fn add_to_hierarchy(thread: &mut Thread, class: &'static Class) {
        jit::hierarchy::add(thread, class);
    }

    fn without_compilations(thread: &mut Thread, change: impl FnOnce(&mut Thread)) {
        let _alone = thread.blocking(|| vm().jit.unchanging_code.write());
        change(thread);
    }

    fn invalidate_code_of(thread: &mut Thread, methods: &[&Method]) {
        jit::invalidate_with_frames(thread, &vm().jit.dependents.relying_on(methods));
    }

    fn forget_dead_classes_in(class: &Class) {
        class.family.forget_dead_classes();
        // SAFETY: a profile holds the offsets of hubs, and has lost those of dead classes before they were freed.
        let is_dead = |hub| unsafe { Hub::at(hub) }.class().is_dead();
        for version in versions_of(class) {
            version.tiering.forget_dead_classes();
            version.profile.forget_classes(&version.body, is_dead);
            version.contexts().iter().for_each(|it| it.profile.forget_classes(&it.version.body, is_dead));
        }
    }

    fn retire_code_of(class: &Class) {
        versions_of(class).for_each(Version::retire_baseline);
    }

    fn begin_pause() {
        sampling::begin_collection();
    }

    fn end_pause() {
        sampling::end_collection();
    }

    fn begin_marking(is_whole: bool) {
        vm().code.begin_marking();
        vm().jit.dependents.weaken(is_whole);
    }

    fn end_marking() {
        vm().code.end_marking();
        vm().jit.forget_dead_classes();
    }

    fn end_collection() {
        vm().code.free_unused();
    }

    fn visit_frames(thread: &StoppedThread<'_>, scope: RootScope, visit: &mut impl FnMut(Slot)) {
        for frame in thread.frames() {
            frame.visit_references(visit);
            if scope == RootScope::Live {
                frame.keep_classes(visit);
            }
        }
    }

    fn size_with_frozen_frames(chunk: Obj<'_>) -> usize {
        StackChunk::of(chunk).size()
    }

    fn visit_frozen_frames(chunk: Obj<'_>, visit: &mut impl FnMut(Slot)) {
        StackChunk::of(chunk).visit_references(visit);
    }

    fn keep_classes_of_frozen_frames(chunk: Obj<'_>, visit: &mut impl FnMut(Slot)) {
        StackChunk::of(chunk).keep_classes(visit);
    }

    fn prepare_signals() -> UnblockedFaults {
        sampling::note_stack_end();
        UnblockedFaults::new()
    }

    fn is_called_by(thread: &Thread, depth: usize, is_wanted: impl Fn(&Method) -> bool) -> bool {
        thread.java_frames().skip(1).take(depth).any(|frame| is_wanted(frame.method))
    }

    fn prepare_to_unmount(thread: &mut Thread) -> bool {
        thread.prepare_to_unmount()
    }

    fn is_departing(thread: &Thread) -> bool {
        thread.is_departing()
    }

    fn depart(thread: &Thread, departure: Departure, monitor: Option<Obj<'_>>) {
        thread.depart(departure, monitor);
    }
}
