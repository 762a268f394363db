//! References that the VM holds outside the heap and outside any thread.

use super::{Obj, Slot, encoding};
use crate::memory::metadata::{Arena, Space};
use crate::memory::window;
use crate::thread::{Handle, Thread};
use crate::vm;
use longship_gc::RootScope;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A word with null or the address of an object. Whoever owns it shows it to the collector.
#[derive(Default)]
#[repr(transparent)]
pub(crate) struct RootCell(AtomicUsize);

impl RootCell {
    pub fn get<'t>(&self, _running: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the cell current, and cannot run while the thread is borrowed.
        unsafe { Obj::from_address(self.0.load(Ordering::Acquire)) }
    }

    pub fn set(&self, object: Option<Obj<'_>>) {
        self.0.store(Obj::address_or_null(object), Ordering::Release);
    }

    pub fn is_null(&self) -> bool {
        self.0.load(Ordering::Acquire) == 0
    }

    pub fn slot(&self) -> Slot {
        // SAFETY: the cell holds null or a full reference.
        unsafe { Slot::full(self.0.as_ptr().addr()) }
    }
}

/// Cells in the window, each set once. A young collection visits only those that are new, or whose objects are still young.
pub(crate) struct RootTable {
    arena: Arena,
    cells: Mutex<Cells>,
}

#[derive(Default)]
struct Cells {
    all: Vec<&'static RootCell>,
    /// Those of them that the table has made itself.
    made: Vec<&'static RootCell>,
    recent: Vec<&'static RootCell>,
    /// Recent cells that are not among `all`.
    adopted: Vec<&'static RootCell>,
    /// Not in use, but they still have their objects.
    released: Vec<&'static RootCell>,
    free: Vec<&'static RootCell>,
}

impl RootTable {
    pub(super) fn new(space: &'static Space) -> Self {
        Self { arena: Arena::new(space), cells: Mutex::default() }
    }

    fn add(&self, object: Obj<'_>) -> &'static RootCell {
        let mut cells = self.cells.lock();
        let cell = cells.released.pop().or_else(|| cells.free.pop()).unwrap_or_else(|| {
            let cell = self.arena.put(RootCell::default());
            cells.all.push(cell);
            cells.made.push(cell);
            cell
        });
        cell.set(Some(object));
        // Reused cells repeat in `recent`, which must not grow for ever in a program that never collects.
        if cells.recent.len() > 2 * cells.all.len() {
            cells.recent = cells.all.clone();
        }
        cells.recent.push(cell);
        cell
    }

    /// Sets a cell that lies elsewhere, and keeps it current for good.
    pub fn adopt(&self, cell: &'static RootCell, object: Obj<'_>) {
        let mut cells = self.cells.lock();
        cell.set(Some(object));
        cells.all.push(cell);
        cells.recent.push(cell);
    }

    /// Sets a cell that lies elsewhere, and keeps it current until its object is old. Marking leaves it to its owner.
    pub fn adopt_while_young(&self, cell: &'static RootCell, object: Obj<'_>) {
        cell.set(Some(object));
        self.cells.lock().adopted.push(cell);
    }

    /// A cell may be dropped during a collection, which would then write to it again. So it keeps its object until it is reused
    /// or the slots are next listed, and no worker has it at either time.
    fn release(&self, cell: &'static RootCell) {
        self.cells.lock().released.push(cell);
    }

    /// The slots that a collection must visit. Owners list their own, but for young objects.
    pub(super) fn slots(&self, scope: RootScope) -> Vec<Slot> {
        let Cells { all, recent, adopted, released, free, .. } = &mut *self.cells.lock();
        released.iter().for_each(|cell| cell.set(None));
        free.append(released);
        let chosen: [&[_]; 2] = if scope == RootScope::Young { [recent, adopted] } else { [all, &[]] };
        chosen.into_iter().flatten().filter(|cell| !cell.is_null()).map(|cell| cell.slot()).collect()
    }

    /// The slots of the roots that the table has handed out, and of the cells that it has adopted for good.
    pub(super) fn made_and_adopted(&self) -> (Vec<Slot>, Vec<Slot>) {
        let slots = self.slots(RootScope::All);
        let made: rustc_hash::FxHashSet<_> = self.cells.lock().made.iter().map(|cell| cell.slot().address()).collect();
        slots.into_iter().partition(|slot| made.contains(&slot.address()))
    }

    /// For the end of a collection.
    pub(super) fn forget_old(&self) {
        let Cells { recent, adopted, .. } = &mut *self.cells.lock();
        for cells in [recent, adopted] {
            cells.retain(|cell| cell.slot().load(encoding()).is_some_and(|object| !object.is_old()));
            cells.sort_unstable_by_key(|cell| window::offset_of(*cell));
            cells.dedup_by_key(|cell| window::offset_of(*cell));
        }
    }

    /// For the end of a marking, after which no object is young, and the owners of some cells are gone.
    pub(super) fn forget_adopted(&self) {
        self.cells.lock().adopted.clear();
    }
}

/// Keeps an object alive, for any thread, until it is dropped.
pub struct Root(&'static RootCell);

impl Root {
    pub fn new(object: Obj<'_>) -> Self {
        Self(vm().heap.strong_roots.add(object))
    }

    pub fn get<'t>(&self, thread: &'t Thread) -> Obj<'t> {
        self.0.get(thread).expect("a root is not null")
    }

    pub fn handle(&self, thread: &Thread) -> Handle {
        thread.handle(self.get(thread))
    }

    /// The address of the word that holds the object's address, for native code.
    pub fn cell_address(&self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }

    /// Whether a root's cell could lie there.
    pub fn may_be_cell_address(address: usize) -> bool {
        window::contains(address)
    }

    /// # Safety
    /// `address` must be the `cell_address` of a root that was forgotten, and not taken back before.
    pub unsafe fn from_cell_address(address: usize) -> Self {
        // SAFETY: the caller's contract.
        Self(unsafe { &*(address as *const RootCell) })
    }

    pub(crate) fn slot(&self) -> Slot {
        self.0.slot()
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        vm().heap.strong_roots.release(self.0);
    }
}

/// Follows an object without keeping it alive.
pub struct WeakRoot(&'static RootCell);

impl WeakRoot {
    pub fn new(object: Obj<'_>) -> Self {
        Self(vm().heap.weak_roots.add(object))
    }

    /// The object, unless it has been collected.
    pub fn get<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.0.get(thread)
    }

    pub(crate) fn is_cleared(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn slot(&self) -> Slot {
        self.0.slot()
    }

    pub(crate) fn cell_offset(&self) -> u32 {
        window::offset_of(self.0)
    }

    /// As [`Root::cell_address`]. The word becomes 0 when the object is collected.
    pub fn cell_address(&self) -> usize {
        std::ptr::from_ref(self.0).addr()
    }

    /// # Safety
    /// As for [`Root::from_cell_address`].
    pub unsafe fn from_cell_address(address: usize) -> Self {
        // SAFETY: the caller's contract.
        Self(unsafe { &*(address as *const RootCell) })
    }
}

impl Drop for WeakRoot {
    fn drop(&mut self) {
        vm().heap.weak_roots.release(self.0);
    }
}
