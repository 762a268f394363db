//! Longship as MMTk sees it.
//!
//! MMTk's own barrier, tracing and reference processing are unused: see `barrier`, `collector` and `references`.

use super::buffer::Tally;
use super::slot::{address_of, reference_at};
use super::verify::{Moment, verify};
use super::young::Age;
use super::{Obj, Slot, sizing};
use crate::thread::{SharedThread, Thread};
use crate::vm;
use longship_abi::{REFERENCE_SHIFT, header, object};
use mmtk::scheduler::GCWorker;
use mmtk::util::alloc::{AllocationError, AllocationOptions, BumpAllocator};
use mmtk::util::copy::{CopySemantics, GCWorkerCopyContext};
use mmtk::util::heap::GCTriggerPolicy;
use mmtk::util::heap::vm_layout::{LOG_BYTES_IN_CHUNK, VMLayout};
use mmtk::util::options::{GCTriggerSelector, NurserySize, PlanSelector};
use mmtk::util::{Address, ObjectReference, OpaquePointer, VMMutatorThread, VMThread, VMWorkerThread};
use mmtk::vm::slot::UnimplementedMemorySlice;
use mmtk::vm::*;
use mmtk::{AllocationSemantics, MMTK, MMTKBuilder, memory_manager};
use parking_lot::Mutex;
use std::cell::UnsafeCell;
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;

pub(super) const HEAP_START: usize = 4 << 30;
pub(super) const HEAP_END: usize = 1 << (32 + REFERENCE_SHIFT);
/// The largest heap for which every space can have an address range of its own, the layout that starts quickly.
/// A space keeps some of its range for itself.
pub(super) const SMALL_LAYOUT_SIZE: usize = SPACE_EXTENT - (256 << 20);
pub(super) const SPACE_EXTENT: usize = 4 << 30;
pub(super) const MAX_HEAP_SIZE: usize = HEAP_END - HEAP_START;
const ALIGNMENT: usize = object::ALIGNMENT as usize;
/// A *chunk* is the unit in which spaces get their address ranges.
pub(super) const CHUNK_SHIFT: u32 = LOG_BYTES_IN_CHUNK as u32;
pub(super) const CHUNKS: usize = HEAP_END >> CHUNK_SHIFT;
/// A *line* is the unit in which the old space is freed. With a smaller value than MMTk's we would only do more work, and
/// with a larger one keep more.
pub(super) const LINE_SHIFT: u32 = 8;

#[derive(Default)]
pub(crate) struct Binding;

impl VMBinding for Binding {
    type VMObjectModel = Self;
    type VMScanning = Self;
    type VMCollection = Self;
    type VMActivePlan = Self;
    type VMReferenceGlue = Self;
    type VMSlot = Slot;
    type VMMemorySlice = UnimplementedMemorySlice<Slot>;

    const ALIGNMENT_VALUE: u8 = 0;
    const MIN_ALIGNMENT: usize = ALIGNMENT;
    const MAX_ALIGNMENT: usize = ALIGNMENT;
    const USE_ALLOCATION_OFFSET: bool = false;
}

fn to_address(address: usize) -> Address {
    Address::from_ptr(address as *const u8)
}

pub(super) fn create(max_bytes: usize) -> Box<MMTK<Binding>> {
    let mut builder = MMTKBuilder::new_no_env_vars();
    let is_small = max_bytes <= SMALL_LAYOUT_SIZE;
    builder.set_vm_layout(VMLayout {
        log_address_space: if is_small { 36 } else { 35 },
        heap_start: to_address(HEAP_START),
        heap_end: to_address(HEAP_END),
        log_space_extent: if is_small { SPACE_EXTENT.ilog2() as usize } else { 31 },
        force_use_contiguous_spaces: is_small,
    });
    let options = &mut builder.options;
    let accepted = [
        options.plan.set(PlanSelector::GenImmix),
        options.gc_trigger.set(GCTriggerSelector::Delegated),
        // `Sizing` chooses the nursery's size, so MMTk's own bounds must never bind.
        options.nursery.set(NurserySize::Bounded { min: 64 << 10, max: MAX_HEAP_SIZE }),
        options.threads.set(vm().flags.parallel_gc_threads.unwrap_or_else(|| vm().resources.processors())),
        options.transparent_hugepages.set(true),
        options.no_reference_types.set(true),
        options.no_finalizer.set(true),
    ];
    assert!(accepted.into_iter().all(|accepted| accepted), "MMTk refused an option");
    memory_manager::mmtk_init(&builder)
}

/// A thread's allocators, made at its first allocation. Only that thread uses them, or the collector while it is stopped.
#[derive(Default)]
pub(crate) struct Mutator {
    allocators: UnsafeCell<Option<Box<mmtk::Mutator<Binding>>>>,
    pub(super) tally: Mutex<Tally>,
}

// SAFETY: the thread and the collector take turns, and the safepoint protocol orders the turns.
unsafe impl Sync for Mutator {}

impl Mutator {
    /// # Safety
    /// It must be the caller's turn, and the result must be gone before the turn ends.
    unsafe fn get(&self) -> Option<&'static mut mmtk::Mutator<Binding>> {
        // SAFETY: the caller's contract.
        unsafe { (*self.allocators.get()).as_deref_mut() }
    }

    /// Gives the allocators back, as the thread's last act while it is running.
    pub fn release(thread: &mut Thread) {
        thread.shared().close_tally();
        thread.shared().flush_remembered();
        // SAFETY: the thread is running, so it is its turn.
        if let Some(mut mutator) = unsafe { (*thread.shared().mutator.allocators.get()).take() } {
            memory_manager::destroy_mutator(&mut mutator);
        }
    }
}

/// MMTk's name for the thread, which may then ask for a collection.
pub(super) fn mutator_thread(thread: &Thread) -> VMMutatorThread {
    static WORKERS: Once = Once::new();
    let (mmtk, shared) = (vm().heap.mmtk(), thread.shared());
    WORKERS.call_once(|| memory_manager::initialize_collection(mmtk, VMThread::UNINITIALIZED));
    let name = VMMutatorThread(VMThread(OpaquePointer::from_address(Address::from_ref(shared))));
    // SAFETY: the thread is running, so it is its turn.
    unsafe { (*shared.mutator.allocators.get()).get_or_insert_with(|| memory_manager::bind_mutator(mmtk, name)) };
    name
}

fn shared_thread(name: VMMutatorThread) -> &'static SharedThread {
    // SAFETY: `mutator_thread` made the name, and MMTk uses it only while the thread is attached.
    unsafe { name.0.0.to_address().as_ref() }
}

/// The slow path of allocation: `size` zeroed bytes, or 0 if the heap is exhausted. Refills the thread's buffer.
/// A large object starts a page, and any other gets `slack` more bytes.
pub(super) fn allocate(thread: &mut Thread, size: usize, slack: usize) -> usize {
    let name = mutator_thread(thread);
    let (mutator, shared) = (Binding::mutator(name), thread.shared());
    if size > object::MAX_INLINE_SIZE as usize {
        let address = memory_manager::alloc(mutator, size, ALIGNMENT, 0, AllocationSemantics::Los);
        if let Some(object) = ObjectReference::from_raw_address(address) {
            memory_manager::post_alloc(mutator, object, size, AllocationSemantics::Los);
            vm().heap.collector.young.note(address.as_usize(), Age::Mixed);
            shared.count_allocation(size);
        }
        return address.as_usize();
    }
    allocate_young(thread, size + slack, AllocationOptions::default())
}

/// A collection that is due is asked for, and starts once the thread polls.
pub(super) fn allocate_at_once(thread: &Thread, size: usize) -> usize {
    allocate_young(
        thread,
        size,
        AllocationOptions { allow_overcommit: true, at_safepoint: false, allow_oom_call: false },
    )
}

fn allocate_young(thread: &Thread, size: usize, options: AllocationOptions) -> usize {
    let (mutator, shared) = (Binding::mutator(mutator_thread(thread)), thread.shared());
    let address =
        memory_manager::alloc_with_options(mutator, size, ALIGNMENT, 0, AllocationSemantics::Default, options);
    // SAFETY: GenImmix allocates into its nursery with a bump allocator.
    let allocator =
        unsafe { mutator.allocator_impl_mut_for_semantic::<BumpAllocator<Binding>>(AllocationSemantics::Default) };
    let rest_of_block = std::mem::take(&mut allocator.bump_pointer);
    vm().heap.collector.young.note(address.as_usize(), Age::Nursery);
    shared.replace_buffer(rest_of_block.cursor.as_usize()..rest_of_block.limit.as_usize());
    shared.count_allocation(if address.is_zero() { 0 } else { size });
    address.as_usize()
}

fn object<'a>(reference: ObjectReference) -> Obj<'a> {
    // SAFETY: MMTk passes objects that stay in place during the call, and they are not kept beyond it.
    unsafe { Obj::from_address(address_of(reference)) }.expect("an object reference is not null")
}

/// A place in the old space for a copy of `original`.
#[inline(always)]
pub(super) fn alloc_copy(space: &mut GCWorkerCopyContext<Binding>, original: Obj<'_>, size: usize) -> usize {
    let original = reference_at(original.address()).expect("an object is not null");
    space.alloc_copy(original, size, ALIGNMENT, 0, CopySemantics::PromoteToMature).as_usize()
}

impl ObjectModel<Self> for Binding {
    const GLOBAL_LOG_BIT_SPEC: VMGlobalLogBitSpec = VMGlobalLogBitSpec::side_first();
    const LOCAL_FORWARDING_POINTER_SPEC: VMLocalForwardingPointerSpec = VMLocalForwardingPointerSpec::in_header(0);
    const LOCAL_FORWARDING_BITS_SPEC: VMLocalForwardingBitsSpec = VMLocalForwardingBitsSpec::in_header(0);
    const LOCAL_LOS_MARK_NURSERY_SPEC: VMLocalLOSMarkNurserySpec = VMLocalLOSMarkNurserySpec::side_first();
    const LOCAL_MARK_BIT_SPEC: VMLocalMarkBitSpec =
        VMLocalMarkBitSpec::side_after(Self::LOCAL_LOS_MARK_NURSERY_SPEC.as_spec());
    const UNIFIED_OBJECT_REFERENCE_ADDRESS: bool = true;
    const OBJECT_REF_OFFSET_LOWER_BOUND: isize = 0;

    /// MMTk copies only when it defragments.
    fn copy(
        from: ObjectReference,
        semantics: CopySemantics,
        context: &mut GCWorkerCopyContext<Self>,
    ) -> ObjectReference {
        let size = object(from).size();
        let hub = object(from).hub();
        let room = context.alloc_copy(from, size + hub.slack(), ALIGNMENT, 0, semantics);
        let place = room + (hub.align(room.as_usize()) - room.as_usize());
        // SAFETY: the place is fresh and as large as the object, which this worker has claimed.
        unsafe { std::ptr::copy_nonoverlapping(from.to_raw_address().to_ptr::<u8>(), place.to_mut_ptr(), size) };
        let to = reference_at(place.as_usize()).expect("the copy reserve holds every survivor");
        let word = object(to).header();
        word.store(word.load(Relaxed) & !header::FORWARDING | header::NEEDS_BARRIER, Relaxed);
        context.post_copy(to, size, semantics);
        to
    }

    fn copy_to(_: ObjectReference, _: ObjectReference, _: Address) -> Address {
        unreachable!("only compacting plans copy to a given place")
    }

    fn get_reference_when_copied_to(_: ObjectReference, _: Address) -> ObjectReference {
        unreachable!("only compacting plans copy to a given place")
    }

    fn get_current_size(reference: ObjectReference) -> usize {
        vm().heap.collector.run_size(address_of(reference)).unwrap_or_else(|| object(reference).size())
    }

    fn get_size_when_copied(reference: ObjectReference) -> usize {
        object(reference).size()
    }

    fn get_align_when_copied(_: ObjectReference) -> usize {
        ALIGNMENT
    }

    fn get_align_offset_when_copied(_: ObjectReference) -> usize {
        0
    }

    fn get_type_descriptor(_: ObjectReference) -> &'static [i8] {
        unreachable!("no plan asks for a type descriptor")
    }

    fn ref_to_object_start(reference: ObjectReference) -> Address {
        reference.to_raw_address()
    }

    fn ref_to_header(reference: ObjectReference) -> Address {
        reference.to_raw_address()
    }

    fn dump_object(reference: ObjectReference) {
        eprintln!("{reference}: {}", object(reference).class());
    }
}

impl Scanning<Self> for Binding {
    /// What MMTk is shown has been scanned already, or will be.
    fn scan_object<V: SlotVisitor<Slot>>(_: VMWorkerThread, _: ObjectReference, _: &mut V) {}

    /// A thread that has never allocated has roots too, so all threads are scanned below.
    fn scan_roots_in_mutator_thread(
        _: VMWorkerThread,
        _: &'static mut mmtk::Mutator<Self>,
        _: impl RootsWorkFactory<Slot>,
    ) {
    }

    fn scan_vm_specific_roots(_: VMWorkerThread, _: impl RootsWorkFactory<Slot>) {
        vm().heap.collector.find_roots();
    }

    fn process_weak_refs(worker: &mut GCWorker<Self>, context: impl ObjectTracerContext<Self>) -> bool {
        vm().heap.collector.step(worker, context)
    }

    fn notify_initial_thread_scan_complete(_: bool, _: VMWorkerThread) {}

    fn supports_return_barrier() -> bool {
        false
    }

    fn prepare_for_roots_re_scanning() {}
}

impl Collection<Self> for Binding {
    /// A mutator that MMTk is shown here costs a packet that counts all mutators, and has nothing for it to scan.
    fn stop_all_mutators<F: FnMut(&'static mut mmtk::Mutator<Self>)>(_: VMWorkerThread, _: F) {
        vm().threads.stop_all();
        crate::sampling::begin_collection();
        vm().threads.for_each_stopped(|thread| {
            thread.shared().replace_buffer(0..0);
            thread.shared().flush_remembered();
        });
        verify(Moment::BeforeCollection);
        vm().monitors.deflate_idle();
    }

    fn resume_mutators(_: VMWorkerThread) {
        vm().monitors.follow_moved_objects();
        vm().classes.owners.end_collection();
        vm().heap.references.advance_soft_clock(vm().heap.max_bytes() - vm().heap.occupancy().used());
        verify(Moment::AfterCollection);
        crate::sampling::end_collection();
        vm().threads.end_collection();
    }

    fn block_for_gc(name: VMMutatorThread) {
        vm().threads.wait_for_collection(shared_thread(name));
    }

    fn spawn_gc_thread(_: VMThread, GCThreadContext::Worker(worker): GCThreadContext<Self>) {
        let run =
            move || memory_manager::start_worker(vm().heap.mmtk(), VMWorkerThread(VMThread::UNINITIALIZED), worker);
        if let Err(error) = std::thread::Builder::new().name("GC Thread".into()).spawn(run) {
            crate::fatal(format_args!("cannot start a collector thread: {error}"));
        }
    }

    /// An exhausted heap makes the allocation return 0, and its caller throws.
    fn out_of_memory(_: VMThread, error: AllocationError) {
        if let AllocationError::MmapOutOfMemory = error {
            crate::fatal(format_args!("the system has no more memory for the heap"));
        }
    }

    fn create_gc_trigger() -> Box<dyn GCTriggerPolicy<Self>> {
        Box::new(sizing::Trigger)
    }
}

impl ActivePlan<Self> for Binding {
    fn is_mutator(name: VMThread) -> bool {
        name != VMThread::UNINITIALIZED
    }

    fn mutator(name: VMMutatorThread) -> &'static mut mmtk::Mutator<Self> {
        // SAFETY: MMTk asks on the thread itself or during a collection.
        unsafe { shared_thread(name).mutator.get() }.expect("a named thread has allocators")
    }

    fn mutators<'a>() -> Box<dyn Iterator<Item = &'a mut mmtk::Mutator<Self>> + 'a> {
        let mut mutators = Vec::new();
        // SAFETY: the threads are stopped until the collection ends.
        vm().threads.for_each_stopped(|thread| mutators.extend(unsafe { thread.shared().mutator.get() }));
        Box::new(mutators.into_iter())
    }

    fn number_of_mutators() -> usize {
        Self::mutators().count()
    }
}

impl ReferenceGlue<Self> for Binding {
    type FinalizableType = ObjectReference;

    fn clear_referent(_: ObjectReference) {
        unreachable!("MMTk's reference processing is off")
    }

    fn get_referent(_: ObjectReference) -> Option<ObjectReference> {
        unreachable!("MMTk's reference processing is off")
    }

    fn set_referent(_: ObjectReference, _: ObjectReference) {
        unreachable!("MMTk's reference processing is off")
    }

    fn enqueue_references(_: &[ObjectReference], _: VMWorkerThread) {
        unreachable!("MMTk's reference processing is off")
    }
}
