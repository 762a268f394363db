//! The course of a collection: roots, tracing on MMTk's workers, references, and the report to MMTk.
//!
//! MMTk owns the spaces, sweeps them and defragments. Tracing is ours, because MMTk's goes breadth first through two queues
//! and updates three side tables for each object. It all runs in the stage for weak references, the only one in which MMTk
//! lends out a tracer. At its end MMTk is told what it must keep:
//!
//! - the large objects that were reached;
//! - after [`Mark`], each run of live lines, as if it were one object. MMTk marks that without looking into it.
//!
//! A young collection marks no line.
//!
//! Only MMTk's public interface is called, but these facts are not in its documentation. Check them before an upgrade:
//!
//! - a block that an allocator has taken is not offered again before the next full collection has swept it;
//! - a sweep goes by line marks alone, so a copy needs no `post_copy`;
//! - outside defragmentation, tracing an address sets side bits and marks the lines up to `get_current_size`, and reads nothing
//!   from the heap;
//! - MMTk forwards an object with the header states of `passes`.

use super::Obj;
use super::binding::Binding;
use super::marks::Marks;
use super::passes::{Defragment, Mark, Pass, Promote, forwarded};
use super::slot::reference_at;
use super::trace::{Survivors, Tracer, Work};
use super::young::{Age, YoungChunks};
use crate::vm;
use longship_abi::header;
use mmtk::scheduler::{GCWork, GCWorker, WorkBucketStage};
use mmtk::vm::{ObjectTracer, ObjectTracerContext};
use mmtk::{MMTK, memory_manager};
use parking_lot::Mutex;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

/// A worker follows this many slots before it looks whether another is idle, so a small collection wakes nobody. A long list
/// has little to give away, so the interval doubles with each gift, up to the second number.
const SHARING_INTERVALS: (usize, usize) = (1 << 10, 1 << 14);

#[derive(Copy, Clone, PartialEq, Eq)]
enum Kind {
    Young,
    Full,
    Defragmenting,
}

impl Kind {
    fn current() -> Self {
        let plan = vm().heap.mmtk().get_plan();
        if plan.generational().is_some_and(|plan| plan.is_current_gc_nursery()) {
            Self::Young
        } else if plan.current_gc_may_move_object() {
            Self::Defragmenting
        } else {
            Self::Full
        }
    }
}

pub(super) struct Collector {
    pub young: YoungChunks,
    marks: Marks,
    /// From when they are found until tracing starts.
    roots: Mutex<Option<Work>>,
    /// The packets that are running or waiting.
    packets: AtomicUsize,
    survivors: Mutex<Survivors>,
    /// Whether what MMTk takes for objects are runs of lines.
    has_reported_runs: AtomicBool,
}

impl Collector {
    pub fn new() -> io::Result<Self> {
        let (young, roots, packets, survivors, has_reported_runs) = Default::default();
        Ok(Self { young, marks: Marks::new()?, roots, packets, survivors, has_reported_runs })
    }

    /// The first step. Nothing has moved yet.
    pub fn find_roots(&self) {
        let (heap, is_young) = (&vm().heap, Kind::current() == Kind::Young);
        let mut slots = Vec::new();
        if !is_young {
            vm().code.forget_frozen_frames();
            vm().classes.owners.start_collection(&mut |slot| slots.push(slot));
        }
        slots.extend(heap.strong_roots.slots(is_young));
        slots.push(heap.references.pending.slot());
        vm().threads.for_each_stopped(|thread| thread.visit_roots(&mut |slot| slots.push(slot)));
        slots.retain(|slot| slot.get() != 0);
        let remembered = heap.remembered.take();
        *self.roots.lock() = Some(Work { slots, parts: if is_young { remembered } else { Vec::new() } });
    }

    /// Runs whenever all workers are idle, until it returns false.
    pub fn step(&self, worker: &mut GCWorker<Binding>, context: impl ObjectTracerContext<Binding>) -> bool {
        let (heap, kind) = (&vm().heap, Kind::current());
        let fate = |address| self.place_of(kind, address);
        let roots = self.roots.lock().take();
        let work = roots.or_else(|| {
            Some(Work { slots: heap.references.find_finalizable(&fate), parts: Vec::new() })
                .filter(|finalizable| !finalizable.is_empty())
        });
        if let Some(work) = work {
            self.packets.fetch_add(1, Relaxed);
            Packet { kind, work, context }.do_work(worker, heap.mmtk());
            return true;
        }
        heap.references.finish(heap.weak_roots.slots(kind == Kind::Young), &fate);
        context.with_tracer(worker, |tracer| self.report(kind, tracer));
        false
    }

    /// Where the object that was at `address` is now, if tracing has reached it.
    fn place_of(&self, kind: Kind, address: usize) -> Option<usize> {
        if kind == Kind::Young && self.young.is(address, Age::Old) {
            return Some(address);
        }
        // SAFETY: the address is from a slot, and no memory has been freed yet.
        let object = unsafe { Obj::from_address(address) }?;
        let has_stayed = match kind {
            Kind::Young => object.header().load(Relaxed) & header::NEEDS_BARRIER != 0,
            Kind::Full | Kind::Defragmenting => self.marks.has(address),
        };
        forwarded(object).or(has_stayed.then_some(address))
    }

    fn report(&self, kind: Kind, tracer: &mut impl ObjectTracer) {
        let mut keep = |address| _ = reference_at(address).map(|reference| tracer.trace_object(reference));
        std::mem::take(&mut self.survivors.lock().large).into_iter().for_each(&mut keep);
        if kind == Kind::Full {
            self.has_reported_runs.store(true, Relaxed);
            self.marks.for_each_run(keep);
        }
    }

    /// The size of the run at this address, if MMTk is marking runs.
    #[inline]
    pub fn run_size(&self, address: usize) -> Option<usize> {
        self.has_reported_runs.load(Relaxed).then(|| self.marks.run_size(address))
    }

    /// The last step. Returns the bytes of the objects that the collection has reached.
    pub fn finish(&self) -> usize {
        self.has_reported_runs.store(false, Relaxed);
        if Kind::current() != Kind::Young {
            self.marks.clear();
        }
        std::mem::take(&mut self.survivors.lock().bytes)
    }
}

/// A share of the tracing.
struct Packet<C> {
    kind: Kind,
    work: Work,
    context: C,
}

impl<C: ObjectTracerContext<Binding>> Packet<C> {
    fn hand_over(&self, work: Work) {
        if !work.is_empty() {
            vm().heap.collector.packets.fetch_add(1, Relaxed);
            let packet = Self { kind: self.kind, work, context: self.context.clone() };
            memory_manager::add_work_packet(vm().heap.mmtk(), WorkBucketStage::VMRefClosure, packet);
        }
    }

    /// Returns what is left when the pass's turn is over.
    fn trace<P: Pass>(&self, pass: P, work: Work) -> Work {
        let (collector, workers) = (&vm().heap.collector, memory_manager::num_of_workers(vm().heap.mmtk()));
        let mut tracer = Tracer { pass, work, survivors: Survivors::default() };
        let (mut interval, mut steps) = (SHARING_INTERVALS.0, 0);
        while !tracer.work.is_empty() && steps < P::TURN {
            if steps > 0 && collector.packets.load(Relaxed) < workers {
                self.hand_over(tracer.work.split());
                interval = (interval * 2).min(SHARING_INTERVALS.1);
            }
            tracer.run(interval);
            steps += interval;
        }
        let mut survivors = collector.survivors.lock();
        survivors.bytes += tracer.survivors.bytes;
        survivors.large.append(&mut tracer.survivors.large);
        tracer.work
    }
}

impl<C: ObjectTracerContext<Binding>> GCWork<Binding> for Packet<C> {
    fn do_work(&mut self, worker: &mut GCWorker<Binding>, _: &'static MMTK<Binding>) {
        let Collector { young, marks, packets, .. } = &vm().heap.collector;
        let work = std::mem::take(&mut self.work);
        let left = match self.kind {
            Kind::Young => self.trace(Promote { young, space: worker.get_copy_context_mut() }, work),
            Kind::Full => self.trace(Mark { young, marks, space: worker.get_copy_context_mut() }, work),
            Kind::Defragmenting => {
                self.context.with_tracer(worker, |tracer| self.trace(Defragment { marks, tracer }, work))
            }
        };
        self.hand_over(left);
        packets.fetch_sub(1, Relaxed);
    }
}
