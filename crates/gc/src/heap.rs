//! The heap, as the VM uses it.

use crate::bitmap::Bitmap;
use crate::collector::Collector;
use crate::control::Control;
use crate::mapping::Table;
use crate::prefetch::{Fetching, prefetch};
use crate::regions::{REGION_SIZE, Region, Regions};
use crate::space::Space;
use crate::{Cause, Host, Mutator, Object, Occupancy, Options, RootScope, Shape, Slot};
use longship_abi::{Encoding, card};
use parking_lot::Mutex;
use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};

/// Whoever needs more than one lock takes `collector` first. A running thread must not wait for that one.
pub struct Heap<H> {
    pub(crate) host: H,
    pub(crate) options: Options,
    pub(crate) encoding: Encoding,
    pub(crate) regions: Arc<Regions>,
    pub(crate) bitmap: Bitmap,
    pub(crate) cards: Table<AtomicU8>,
    pub(crate) space: Mutex<Space>,
    /// The old objects that the next pause must scan, but for those that are still in a thread's buffer.
    pub(crate) logged: Mutex<Vec<Object>>,
    /// Held during a pause, and during each stretch of concurrent work.
    pub(crate) collector: Mutex<Collector>,
    pub(crate) control: Control,
    pub(crate) is_nearly_full: AtomicBool,
}

impl<H: Host> Heap<H> {
    /// Reserves the address space. It takes no memory yet, unless the options ask for that, and starts no thread.
    pub fn new(host: H, mut options: Options) -> io::Result<Self> {
        options.max_size = options.max_size.next_multiple_of(REGION_SIZE);
        options.soft_max_size = options.soft_max_size.min(options.max_size);
        options.initial_size = options.initial_size.min(options.max_size);
        let (mapping, encoding) = options.reserve()?;
        let range = mapping.start()..mapping.end();
        let regions = Arc::new(Regions::new(range.clone())?);
        let collector = Collector::new(&options, range.clone())?;
        let mut space = Space::new(mapping, Arc::clone(&regions), &options)?;
        space.eden_limit = collector.policy.eden_limit(&space);
        Ok(Self {
            host,
            options,
            encoding,
            regions,
            bitmap: Bitmap::new(range.clone())?,
            cards: Table::new(range.len() >> card::TABLE_SHIFT)?,
            space: Mutex::new(space),
            logged: Mutex::default(),
            collector: Mutex::new(collector),
            control: Control::default(),
            is_nearly_full: AtomicBool::new(false),
        })
    }

    pub fn host(&self) -> &H {
        &self.host
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    #[inline(always)]
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The addresses at which objects may lie.
    pub fn range(&self) -> Range<usize> {
        self.regions.range()
    }

    pub fn occupancy(&self) -> Occupancy {
        self.space.lock().occupancy()
    }

    /// Whether the last marking has found so much alive that the next may not make enough room.
    pub fn is_nearly_full(&self) -> bool {
        self.is_nearly_full.load(Relaxed)
    }

    /// Why the system has refused memory that the heap's maximum allows, if it has since this was last asked.
    pub fn take_refusal(&self) -> Option<io::Error> {
        self.space.lock().refusal.take()
    }

    /// Keeps an object in its place until it is unpinned as often. The caller is running.
    pub fn pin(&self, object: Object) {
        self.regions.pin(Region::containing(object.address()));
    }

    pub fn unpin(&self, object: Object) {
        self.regions.unpin(Region::containing(object.address()));
    }

    /// Takes over what a thread has buffered, as its last act while it is running.
    pub fn retire(&self, mutator: &Mutator) {
        mutator.retire_buffer();
        mutator.move_log_to(&mut self.logged.lock());
    }

    /// Marks and compacts the whole heap in one pause.
    pub fn collect_fully(&'static self, thread: &mut H::Thread, cause: Cause) {
        H::blocking(thread, || self.lock_collector().collect_fully(self, cause));
    }

    /// Visits each reachable object, those that are only weakly reachable included. The world must be stopped.
    pub fn for_each_object(&self, mut visit: impl FnMut(Object)) -> io::Result<()> {
        // A concurrent marking may be using the heap's own bitmap.
        let seen = Bitmap::new(self.range())?;
        let reach = |slot: Slot, pending: &mut Vec<Object>| {
            pending.extend(slot.load(self.encoding).filter(|&object| seen.claim_alone(object)));
        };
        let mut pending = Vec::new();
        self.visit_roots(RootScope::All, &mut |slot| reach(slot, &mut pending));
        while let Some(object) = pending.pop() {
            visit(object);
            self.visit_all_slots(object, self.host.class(object), &mut |slot| reach(slot, &mut pending));
        }
        Ok(())
    }

    pub(crate) fn visit_roots(&self, scope: RootScope, visit: &mut dyn FnMut(Slot)) {
        self.host.roots().iter().for_each(|roots| self.host.visit_roots(roots, scope, visit));
    }

    /// Visits each reference in an object, a referent included.
    #[inline(always)]
    pub(crate) fn visit_all_slots(&self, object: Object, class: H::Class, visit: &mut impl FnMut(Slot)) {
        self.host.visit_slots(object, class, &mut *visit);
        if self.host.shape(class) == Shape::Reference {
            visit(self.host.referent(object));
        }
    }

    /// The bytes that an object takes.
    #[inline(always)]
    pub(crate) fn size(&self, object: Object, class: H::Class) -> usize {
        self.encoding.align(self.host.size(object, class))
    }

    pub(crate) fn extent(&self, object: Object) -> Range<usize> {
        object.address()..object.address() + self.size(object, self.host.class(object))
    }

    /// Visits the marked objects of a region in the order of their addresses. `visit` may set the bits of the object's other words.
    #[inline(always)]
    pub(crate) fn for_each_marked(&self, region: Region, mut visit: impl FnMut(Object)) {
        let (mut marks, mut fetching) = (self.bitmap.marks(region.range()), Fetching::new());
        loop {
            let address = match marks.next() {
                Some(address) => {
                    prefetch(address);
                    let Some(oldest) = fetching.push(address) else { continue };
                    oldest
                }
                None => {
                    let Some(oldest) = fetching.pop() else { return };
                    oldest
                }
            };
            // SAFETY: marks are set on objects, and cleared before those are freed.
            visit(unsafe { Object::at_unchecked(address) });
        }
    }
}
