//! Finding the live objects: those of the old generation while the program runs, or all of them in a pause.
//!
//! The concurrent marker leaves young objects alone. Each young collection instead makes *grey* what the objects that it scans
//! point at in the old generation, and marks what it promotes. Those objects include all that the barrier has logged, so after a
//! young collection and a look at the roots nothing is hidden from the marker.

use crate::barrier::read_frames;
use crate::pool::{self, Pool, SLICE, Tracer, first_slice, split_stack};
use crate::prefetch::{Fetching, Walk, prefetch};
use crate::references::{Closure, Hold};
use crate::regions::{Kind, Kinds, MAX_ORDINARY_SIZE, Region};
use crate::workers::Workers;
use crate::{Heap, Host, MIB, Object, RootScope, Shape, Slot};
use longship_abi::Encoding;
use std::ops::Range;

/// Above this height an object is put on the stack only if it has no mark. Looking costs a cache miss, but without it a list
/// whose nodes all point at one object would leave an entry for each node.
const DEEP_STACK: usize = 1 << 12;
/// The bitmap of a heap of this size fills a huge page.
const WORTH_HUGE_PAGES: usize = 128 * MIB;

/// Which objects a marking decides on.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub(crate) enum Coverage {
    Old,
    Whole,
    /// The same, and soft references hold nothing.
    WholeWithoutSoft,
}

/// What is alive in one region of ordinary objects.
#[derive(Copy, Clone, Default)]
pub(crate) struct Liveness {
    pub bytes: u32,
    pub objects: u32,
    /// The references into it from other regions.
    pub incoming: u32,
    pub has_pairs: bool,
}

/// What is reached and not yet scanned.
#[derive(Default)]
pub(crate) struct Grey {
    /// They are marked when they are taken off.
    objects: Vec<Object>,
    /// Parts of arrays that are marked.
    slices: Vec<(Object, Range<usize>)>,
}

impl pool::Work for Grey {
    fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.slices.is_empty()
    }

    fn split(&mut self) -> Self {
        Self { objects: split_stack(&mut self.objects), slices: split_stack(&mut self.slices) }
    }
}

/// What one worker has found out.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Findings {
    /// By the index of the region. Empty until the worker takes part.
    regions: Vec<Liveness>,
    /// What it has reached outside [`Marking::drain`].
    pub grey: Vec<Object>,
    /// The references whose referents were not marked when they were scanned. A young collection may add one again, or add one
    /// that is dead.
    pub discovered: Vec<Object>,
    has_kept_soft: bool,
}

impl Findings {
    pub fn prepare<H>(&mut self, heap: &Heap<H>) {
        self.regions.resize(heap.regions.count(), Liveness::default());
    }

    /// Accounts for an object that has just been marked.
    #[inline(always)]
    pub fn count(&mut self, kinds: Kinds<'_>, object: Object, size: usize, is_pair_aligned: bool) {
        if size <= MAX_ORDINARY_SIZE {
            let region = &mut self.regions[kinds.index(object.address())];
            region.bytes += size as u32;
            region.objects += 1;
            region.has_pairs |= is_pair_aligned;
        }
    }
}

pub(crate) struct Marking {
    coverage: Coverage,
    /// One for each worker.
    pub findings: Vec<Findings>,
    /// What an interruption has left.
    unfinished: Vec<Grey>,
}

impl Marking {
    /// The bitmap must be clear.
    pub fn begin<H: Host>(heap: &Heap<H>, coverage: Coverage, workers: usize) -> Self {
        if heap.occupancy().committed >= WORTH_HUGE_PAGES {
            heap.bitmap.prefer_huge_pages();
        }
        heap.host.begin_marking(coverage != Coverage::Old);
        let findings = std::iter::repeat_with(Findings::default).take(workers).collect();
        let mut marking = Self { coverage, findings, unfinished: Vec::new() };
        marking.reach_roots(heap);
        marking
    }

    pub fn reach_roots<H: Host>(&mut self, heap: &Heap<H>) {
        let (covers_young, grey) = (self.coverage != Coverage::Old, &mut self.findings[0].grey);
        heap.visit_roots(RootScope::Live, &mut |slot| {
            let is_due = |&object: &Object| !heap.bitmap.is_marked(object) && (covers_young || object.is_old());
            grey.extend(slot.load(heap.encoding).filter(is_due));
        });
    }

    /// Scans until nothing is grey, and then returns true, or until `is_interrupted`.
    pub fn drain<H: Host>(
        &mut self,
        heap: &Heap<H>,
        workers: &mut Workers,
        crew_size: usize,
        is_interrupted: impl Fn() -> bool + Sync,
    ) -> bool {
        let mut packets = std::mem::take(&mut self.unfinished);
        let reached = self.findings.iter_mut().map(|findings| std::mem::take(&mut findings.grey));
        packets.extend(reached.map(|objects| Grey { objects, slices: Vec::new() }));
        let (pool, coverage) = (Pool::new(packets), self.coverage);
        workers.run(&mut self.findings[..crew_size], |findings, crew| {
            findings.prepare(heap);
            let mut marker = Marker {
                heap,
                kinds: heap.regions.kinds(),
                encoding: heap.encoding,
                coverage,
                is_alone: crew_size == 1,
                grey: Grey::default(),
                findings: std::mem::take(findings),
            };
            pool.drain(&mut marker, crew, &is_interrupted);
            *findings = marker.findings;
        });
        self.unfinished = pool.into_rest();
        self.unfinished.is_empty()
    }

    /// Forgets the references whose referents have been marked meanwhile, which shortens the last pause.
    pub fn preclean<H: Host>(&mut self, heap: &Heap<H>) {
        let referent_of = |reference| heap.host.referent(reference).load(heap.encoding);
        for findings in &mut self.findings {
            findings.discovered.retain(|&it| referent_of(it).is_some_and(|referent| !heap.bitmap.is_marked(referent)));
        }
    }

    /// For a pause in which all that is strongly reachable has been marked, and no object is left outside the coverage.
    pub fn end<H: Host>(&mut self, heap: &Heap<H>, workers: &mut Workers) {
        heap.process_references(&mut Ending { marking: self, heap, workers });
        for slot in heap.host.weak_roots(RootScope::All) {
            if slot.load(heap.encoding).is_some_and(|object| !heap.bitmap.is_marked(object)) {
                slot.store(None, heap.encoding);
            }
        }
        heap.host.end_marking();
    }

    /// Whether clearing soft references might free more.
    pub fn has_kept_soft(&self) -> bool {
        self.findings.iter().any(|findings| findings.has_kept_soft)
    }

    pub fn liveness<H>(&self, heap: &Heap<H>, region: Region) -> Liveness {
        let parts = self.findings.iter().filter_map(|findings| findings.regions.get(heap.regions.index(region)));
        parts.fold(Liveness::default(), |sum, part| Liveness {
            bytes: sum.bytes + part.bytes,
            objects: sum.objects + part.objects,
            incoming: sum.incoming.saturating_add(part.incoming),
            has_pairs: sum.has_pairs || part.has_pairs,
        })
    }
}

struct Ending<'a, H> {
    marking: &'a mut Marking,
    heap: &'a Heap<H>,
    workers: &'a mut Workers,
}

impl<H: Host> Closure for Ending<'_, H> {
    fn take_discovered(&mut self) -> Vec<Object> {
        let all = self.marking.findings.iter_mut().flat_map(|findings| std::mem::take(&mut findings.discovered));
        let mut discovered: Vec<_> = all.filter(|&reference| self.heap.bitmap.is_marked(reference)).collect();
        discovered.sort_unstable();
        discovered.dedup();
        discovered
    }

    fn is_alive(&self, object: Object) -> bool {
        self.heap.bitmap.is_marked(object)
    }

    fn hold_referent(&mut self, reference: Object) {
        self.marking.findings[0].grey.extend(self.heap.host.referent(reference).load(self.heap.encoding));
    }

    fn complete(&mut self) {
        let crew_size = self.marking.findings.len();
        self.marking.drain(self.heap, self.workers, crew_size, || false);
    }
}

struct Marker<'a, H> {
    heap: &'a Heap<H>,
    kinds: Kinds<'a>,
    encoding: Encoding,
    coverage: Coverage,
    is_alone: bool,
    grey: Grey,
    findings: Findings,
}

impl<H: Host> Tracer for Marker<'_, H> {
    type Work = Grey;

    fn work(&mut self) -> &mut Grey {
        &mut self.grey
    }

    #[inline(never)]
    fn run(&mut self, steps: usize) {
        let (mut fetching, mut walk, mut steps_left) = (Fetching::new(), Walk::default(), steps);
        while steps_left > 0 {
            let object = match self.grey.objects.pop() {
                Some(object) if walk.is_near(object.address()) => object,
                Some(object) => {
                    prefetch(object.address());
                    prefetch(self.heap.bitmap.word_of(object.address()).as_ptr().addr());
                    let Some(oldest) = fetching.push(object) else { continue };
                    oldest
                }
                None if self.scan_next_slice() => {
                    steps_left = steps_left.saturating_sub(pool::STEPS_PER_PART);
                    continue;
                }
                None => {
                    let Some(oldest) = fetching.pop() else { return };
                    oldest
                }
            };
            steps_left -= 1;
            let bitmap = &self.heap.bitmap;
            if if self.is_alone { bitmap.claim_alone(object) } else { bitmap.claim(object) } {
                walk.arrive(object.address());
                let height = self.grey.objects.len();
                self.scan(object);
                pool::put_nearer_end_on_top(&mut self.grey.objects[height..], object.address(), |object| {
                    object.address()
                });
            }
        }
        self.grey.objects.extend(std::iter::from_fn(|| fetching.pop()));
    }
}

impl<H: Host> Marker<'_, H> {
    #[inline(always)]
    fn covers(&self, object: Object) -> bool {
        self.coverage != Coverage::Old
            || match self.kinds.at(object.address()) {
                Kind::Old => true,
                kind => kind == Kind::Large && object.is_old(),
            }
    }

    #[inline(always)]
    fn reach(&mut self, slot: Slot) {
        let Some(target) = slot.load(self.encoding).filter(|&target| self.covers(target)) else { return };
        if Region::containing(target.address()) != Region::containing(slot.address()) {
            let incoming = &mut self.findings.regions[self.kinds.index(target.address())].incoming;
            *incoming = incoming.saturating_add(1);
        }
        if self.grey.objects.len() < DEEP_STACK || !self.heap.bitmap.is_marked(target) {
            self.grey.objects.push(target);
        }
    }

    #[inline(always)]
    fn scan(&mut self, object: Object) {
        let host = &self.heap.host;
        let class = host.class(object);
        let size = self.heap.size(object, class);
        self.findings.count(self.kinds, object, size, host.is_pair_aligned(class));
        match host.shape(class) {
            Shape::Fields => host.visit_slots(
                object,
                class,
                #[inline(always)]
                |slot| self.reach(slot),
            ),
            Shape::Leaf => {}
            _ => return self.scan_any(object, class, size),
        }
        host.visit_metadata(object, class, &mut |slot| self.reach(slot));
    }

    #[inline(never)]
    fn scan_any(&mut self, object: Object, class: H::Class, size: usize) {
        let (host, is_concurrent) = (&self.heap.host, self.coverage == Coverage::Old);
        let shape = host.shape(class);
        let mut scan = || {
            if shape == Shape::Elements && size > SLICE {
                self.grey.slices.push((object, object.address()..object.address() + size));
            } else {
                host.visit_slots(object, class, |slot| self.reach(slot));
            }
            host.visit_metadata(object, class, &mut |slot| self.reach(slot));
        };
        if shape == Shape::Frames && is_concurrent {
            read_frames(object, scan)
        } else {
            scan()
        }
        if shape == Shape::Reference {
            self.scan_referent(object);
        }
    }

    fn scan_referent(&mut self, reference: Object) {
        let slot = self.heap.host.referent(reference);
        let Some(referent) = slot.load(self.encoding).filter(|&referent| self.covers(referent)) else { return };
        match self.heap.hold_of(reference) {
            _ if self.heap.bitmap.is_marked(referent) => {}
            Hold::Strong => self.reach(slot),
            Hold::Soft if self.coverage != Coverage::WholeWithoutSoft => {
                self.findings.has_kept_soft = true;
                self.reach(slot);
            }
            Hold::Soft | Hold::Weak => self.findings.discovered.push(reference),
        }
    }

    /// Returns false if there is none.
    #[inline(never)]
    fn scan_next_slice(&mut self) -> bool {
        let Some((array, within)) = self.grey.slices.pop() else { return false };
        let within = first_slice(within, |rest| self.grey.slices.push((array, rest)));
        let host = &self.heap.host;
        host.visit_elements(array, host.class(array), within, &mut |slot| self.reach(slot));
        true
    }
}
