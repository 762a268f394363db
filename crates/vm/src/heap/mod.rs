//! The Java heap: objects, roots, the write barrier and the binding to MMTk.

mod access;
mod allocate;
mod array;
pub(crate) mod barrier;
mod binding;
mod buffer;
mod collector;
mod exhaustion;
mod finalization;
mod journal;
mod marks;
mod object;
mod passes;
mod references;
mod roots;
mod scan;
mod sizing;
mod slot;
mod trace;
mod verify;
mod walk;
mod young;

pub use access::{Access, Primitive, Storable};
pub use array::ArrayCopyError;
pub use journal::{Collection, Occupancy};
pub use object::Obj;
pub use roots::{Root, WeakRoot};

pub(crate) use binding::Mutator;
pub(crate) use buffer::allocated_by;
pub(crate) use roots::{RootCell, RootTable};
pub(crate) use slot::Slot;

use crate::memory::metadata::Space;
use crate::thread::Thread;
use binding::Binding;
use longship_flags::Flags;
use longship_x64::kernels::VmKernels;
use mmtk::MMTK;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

pub(crate) const KERNELS: VmKernels =
    VmKernels { copy_array: array::copy_array_kernel, clone_instance: allocate::clone_instance_kernel };

/// The collector and its state.
pub struct Heap {
    mmtk: OnceLock<Box<MMTK<Binding>>>,
    sizing: sizing::Sizing,
    collector: collector::Collector,
    pub journal: journal::Journal,
    pub(crate) strong_roots: RootTable,
    pub(crate) weak_roots: RootTable,
    remembered: barrier::RememberedSet,
    references: references::References,
}

impl Heap {
    /// Reserves what roots need. Objects can be made once [`Heap::start`] has returned.
    pub(crate) fn new(flags: &Flags, memory: usize, metadata: &'static Space) -> io::Result<Self> {
        Ok(Self {
            mmtk: OnceLock::new(),
            sizing: sizing::Sizing::new(flags, memory)?,
            collector: collector::Collector::new()?,
            journal: Default::default(),
            strong_roots: RootTable::new(metadata),
            weak_roots: RootTable::new(metadata),
            remembered: barrier::RememberedSet::new()?,
            references: references::References::default(),
        })
    }

    /// Builds the collector. It is slow enough to deserve a thread of its own; whoever needs the heap waits for it.
    pub(crate) fn start(&'static self) {
        let mmtk = self.mmtk.get_or_init(|| binding::create(self.sizing.max_bytes()));
        debug_assert!(mmtk.get_plan().generational().is_some());
    }

    fn mmtk(&'static self) -> &'static MMTK<Binding> {
        self.mmtk.wait()
    }

    pub(crate) fn is_nearly_full(&self) -> bool {
        self.sizing.is_nearly_full()
    }

    /// The most that the heap may hold, in bytes.
    pub fn max_bytes(&self) -> usize {
        self.sizing.max_bytes()
    }

    /// The size that the heap has started with.
    pub fn initial_bytes(&self) -> usize {
        self.sizing.initial_bytes()
    }

    pub fn occupancy(&'static self) -> Occupancy {
        self.sizing.occupancy(mmtk::memory_manager::used_bytes(self.mmtk()))
    }

    /// Whether each collection is printed. The management beans can change that.
    pub fn is_logged(&self) -> &AtomicBool {
        &self.sizing.is_logged
    }

    /// Collects the whole heap, as `System.gc()` does.
    pub fn collect(&'static self, thread: &mut Thread) {
        self.mmtk().handle_user_collection_request(binding::mutator_thread(thread), true, true);
    }
}
