//! The Java heap: objects, roots, and the VM's side of the collector.

mod access;
mod allocate;
mod archive;
mod array;
pub(crate) mod barrier;
mod contents;
mod exhaustion;
mod finalization;
mod host;
mod journal;
mod object;
mod options;
mod references;
mod roots;
mod scan;
mod slot;

pub use access::{Access, Primitive, Storable};
pub use archive::{Archive, Packing};
pub use array::ArrayCopyError;
pub use contents::{Datum, FieldReader, GlobalRoot, Instance};
pub use journal::{Collection, Collector};
pub use longship_gc::{Cause, Occupancy};
pub use object::Obj;
pub use roots::{Root, WeakRoot};

pub(crate) use allocate::allocated_by;
pub(crate) use longship_gc::Slot;
pub(crate) use roots::{RootCell, RootTable};
pub(crate) use slot::{SlotAccess, encoding};

use crate::memory::metadata::Space;
use crate::thread::Thread;
use crate::{Resources, StoppedWorld, clock, values};
use host::VmHost;
use longship_flags::Flags;
use longship_kernels::VmKernels;
use std::io;

pub(crate) const KERNELS: VmKernels = VmKernels {
    copy_array: array::copy_array_kernel,
    clone_instance: allocate::clone_instance_kernel,
    allocate_instance: allocate::allocate_instance_kernel,
    load_flat: values::kernels::load,
    store_flat: values::kernels::store,
    exchange_flat: values::kernels::exchange,
    nano_time: clock::nano_time,
    current_time_millis: clock::current_time_millis,
    nanos_since: clock::nanos_since,
};

/// The collector, and what the VM keeps for it.
pub struct Heap {
    gc: longship_gc::Heap<VmHost>,
    pub journal: journal::Journal,
    pub(crate) strong_roots: RootTable,
    pub(crate) weak_roots: RootTable,
    references: references::References,
}

impl Heap {
    pub(crate) fn new(flags: &Flags, resources: &Resources, metadata: &'static Space) -> io::Result<Self> {
        let options = options::choose(flags, resources.memory, resources.processors())?;
        let size = options.max_size >> 20;
        let gc = longship_gc::Heap::new(VmHost, options)
            .map_err(|error| crate::memory::refusal(format_args!("a heap of {size} MB (-Xmx)"), &error))?;
        slot::set_encoding(gc.encoding());
        Ok(Self {
            gc,
            journal: Default::default(),
            strong_roots: RootTable::new(metadata),
            weak_roots: RootTable::new(metadata),
            references: references::References::default(),
        })
    }

    pub(crate) fn is_nearly_full(&self) -> bool {
        self.gc.is_nearly_full()
    }

    /// The most that the heap may hold, in bytes.
    pub fn max_bytes(&self) -> usize {
        self.gc.options().max_size
    }

    /// The size that the heap has started with.
    pub fn initial_bytes(&self) -> usize {
        self.gc.options().initial_size
    }

    /// The collector's settings, as flags and the machine have decided them.
    pub fn options(&self) -> &longship_gc::Options {
        self.gc.options()
    }

    /// Every object's address and size is a multiple of this.
    pub fn alignment(&self) -> u32 {
        self.gc.encoding().alignment()
    }

    /// Whether the address is in the heap, or in the window.
    pub(crate) fn is_managed(&self, address: usize) -> bool {
        crate::memory::window::contains(address) || self.gc.range().contains(&address)
    }

    pub fn occupancy(&self) -> Occupancy {
        self.gc.occupancy()
    }

    /// Marks and compacts the whole heap in one pause.
    pub fn collect(&'static self, thread: &mut Thread, cause: Cause) {
        self.gc.collect_fully(thread, cause);
    }

    /// Waits for a marking of all that exists now, which other threads go on through.
    pub fn collect_concurrently(&'static self, thread: &mut Thread, cause: Cause) {
        self.gc.collect_concurrently(thread, cause);
    }

    /// The same without waiting.
    pub(crate) fn request_marking(&'static self, cause: Cause) {
        self.gc.request_marking(cause);
    }

    /// Keeps an object in its place, also while the thread is in native code, until it is unpinned as often.
    pub fn pin(&self, object: Obj<'_>) {
        self.gc.pin(object.into());
    }

    pub fn unpin(&self, object: Obj<'_>) {
        self.gc.unpin(object.into());
    }
}

impl StoppedWorld {
    /// Visits every reachable object. Takes time in proportion to them, and a bit of memory for each word of them.
    pub fn for_each_object<'w>(&'w self, mut visit: impl FnMut(Obj<'w>)) -> io::Result<()> {
        crate::vm().heap.gc.for_each_object(|object| visit(host::view(object)))
    }
}
