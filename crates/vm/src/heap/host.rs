//! Longship as the collector sees it.

use super::{Obj, references, scan};
use crate::class::{Hub, Shape};
use crate::events::Notice;
use crate::thread::safepoint::StoppedThread;
use crate::{Engine, Execution};
use crate::{SharedThread, Thread, vm};
use longship_abi::{header, hub};
use longship_gc::{self as gc, Host, Mutator, Object, Pause, RootScope, Slot, Strength};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub(super) struct VmHost;

pub(super) enum Roots {
    /// Those that belong to no thread.
    Global,
    Thread(Arc<SharedThread>),
}

/// An object that the collector has named. The result must be gone before the collector goes on.
#[inline(always)]
pub(super) fn view<'a>(object: Object) -> Obj<'a> {
    // SAFETY: the collector names objects only while they stay in place, and an address is never 0.
    unsafe { Obj::from_address(object.address()).unwrap_unchecked() }
}

impl From<Obj<'_>> for Object {
    #[inline(always)]
    fn from(object: Obj<'_>) -> Self {
        // SAFETY: an `Obj` has its header, and the collector keeps what it is given current.
        unsafe { Self::at(object.address()).unwrap_unchecked() }
    }
}

// SAFETY: `scan`, `StoppedThread` and the engine list every reference by the maps of the classes and of the code. A thread
// touches the heap only while it is running, which `stop_all` ends. Concurrent calls read only what never changes in an object, its
// references, and frozen frames, which `barrier::before_changing_frames` guards.
unsafe impl Host for VmHost {
    type Class = &'static Hub;
    type Thread = Thread;
    type Roots = Roots;

    #[inline(always)]
    fn class(&self, object: Object) -> &'static Hub {
        view(object).hub()
    }

    #[inline(always)]
    fn shape(&self, hub: &'static Hub) -> gc::Shape {
        hub.shape.traced_as()
    }

    #[inline(always)]
    fn size(&self, object: Object, hub: &'static Hub) -> usize {
        view(object).size_by(hub)
    }

    #[inline(always)]
    fn is_pair_aligned(&self, hub: &'static Hub) -> bool {
        hub.holds_pairs()
    }

    #[inline(always)]
    fn visit_slots(&self, object: Object, hub: &'static Hub, visit: impl FnMut(Slot)) {
        scan::strong_slots(view(object), hub, visit);
    }

    #[inline]
    fn visit_elements(&self, array: Object, _: &'static Hub, within: Range<usize>, visit: &mut impl FnMut(Slot)) {
        scan::element_slots(view(array), within, visit);
    }

    #[inline(always)]
    fn visit_metadata(&self, object: Object, hub: &'static Hub, visit: &mut impl FnMut(Slot)) {
        if hub.keeps_owners {
            crate::class::keep_owners_of(view(object), visit);
        } else if hub.shape == Shape::StackChunk {
            Engine::keep_classes_of_frozen_frames(view(object), visit);
        }
    }

    fn referent(&self, reference: Object) -> Slot {
        references::referent_slot(view(reference))
    }

    fn strength(&self, reference: Object) -> Option<Strength> {
        references::strength_of(view(reference))
    }

    fn is_recently_used(&self, reference: Object) -> bool {
        vm().heap.references.is_recently_used(view(reference))
    }

    fn enqueue(&self, reference: Object, strength: Strength) {
        vm().heap.references.enqueue(view(reference), strength);
    }

    fn roots(&self) -> Vec<Roots> {
        vm().threads.stopped().into_iter().map(Roots::Thread).chain([Roots::Global]).collect()
    }

    fn visit_roots(&self, roots: &Roots, scope: RootScope, mut visit: &mut dyn FnMut(Slot)) {
        match roots {
            Roots::Thread(thread) => {
                // SAFETY: the world is stopped, and the collector gives each part of the roots to one worker.
                let thread = unsafe { StoppedThread::new(thread) };
                thread.visit_references(&mut visit);
                Engine::visit_frames(&thread, scope, &mut visit);
            }
            Roots::Global => {
                let (heap, owners) = (&vm().heap, &vm().classes.owners);
                heap.strong_roots.slots(scope).into_iter().for_each(&mut *visit);
                vm().monitors.slots().into_iter().for_each(&mut *visit);
                visit(heap.references.pending.slot());
                match scope {
                    RootScope::Young => {}
                    RootScope::All => owners.slots().into_iter().for_each(visit),
                    RootScope::Live => owners.reach_kept(&mut visit),
                }
            }
        }
    }

    fn weak_roots(&self, scope: RootScope) -> Vec<Slot> {
        vm().heap.weak_roots.slots(scope)
    }

    fn find_fault(&self, object: Object, holder: Option<Object>) -> Option<&'static str> {
        let index = (object.header().load(Relaxed) >> header::CLASS_SHIFT) as u32;
        if !vm().classes.owners.has_hub_at(index << hub::ALIGN_SHIFT) {
            return Some("has no class");
        }
        let class = view(holder?).class();
        let component = class.component().filter(|_| !class.is_flat_array())?;
        (!view(object).is_instance_of(component)).then_some("does not fit the array's type")
    }

    fn describe(&self, object: Object) -> String {
        format!("a {} at {:#x}", view(object).class(), object.address())
    }

    #[inline(always)]
    fn mutator(thread: &Thread) -> &Mutator {
        &thread.shared().mutator
    }

    fn blocking<R>(thread: &mut Thread, body: impl FnOnce() -> R) -> R {
        thread.blocking(body)
    }

    fn stop_world(&self, mut visit: impl FnMut(&Mutator)) {
        vm().threads.stop_all().iter().for_each(|thread| visit(&thread.mutator));
        vm().threads.for_each_stopped(|thread| thread.end_reservations());
        Engine::begin_pause();
        Notice::PauseStart.send();
    }

    fn resume_world(&self) {
        Notice::PauseEnd.send();
        Engine::end_pause();
        vm().threads.resume_all();
    }

    fn has_run(&self) -> bool {
        vm().threads.has_any_run()
    }

    fn begin_marking(&self, is_whole: bool) {
        vm().classes.owners.begin_marking();
        Engine::begin_marking(is_whole);
    }

    fn end_marking(&self) {
        vm().heap.strong_roots.forget_adopted();
        Engine::end_marking();
        vm().classes.owners.end_marking();
    }

    fn end_collection(&self, pause: &Pause) {
        let heap = &vm().heap;
        heap.strong_roots.forget_old();
        heap.weak_roots.forget_old();
        vm().monitors.follow_moved_objects();
        Engine::end_collection();
        vm().classes.owners.free_dead();
        heap.references.end_collection(heap.max_bytes() - pause.after.used());
        heap.journal.add(pause);
    }

    fn report_marking(&self, duration: Duration) {
        vm().heap.journal.log_marking(duration);
    }
}
