//! References that stay valid across safepoints, on one thread.

use super::Thread;
use crate::heap::{Obj, RootCell, Slot, SlotAccess};
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;

const CELL_SIZE: usize = size_of::<RootCell>();

/// Few threads ever hold more handles than this.
const FIRST_CAPACITY: usize = 256;
/// With these a stack has more cells than any memory.
const LATER_BLOCKS: usize = 32;

pub(super) struct HandleStack {
    first: [RootCell; FIRST_CAPACITY],
    /// Each has as many cells as all before it, and is made when it is first needed.
    later: [OnceCell<Box<[RootCell]>>; LATER_BLOCKS],
    height: Cell<usize>,
    /// There is always one, which a thread that native code has attached is in.
    frames: RefCell<Vec<LocalFrame>>,
}

/// A frame of JNI's local references.
struct LocalFrame {
    floor: HandleMark,
    /// Whether native code has asked for it, as opposed to the call of a native method.
    is_pushed: bool,
    /// The indices of the references that have been deleted. One counts only while its cell is null and below the top.
    deleted: Vec<usize>,
}

impl Default for HandleStack {
    fn default() -> Self {
        Self {
            first: std::array::from_fn(|_| RootCell::default()),
            later: Default::default(),
            height: Cell::new(0),
            frames: vec![LocalFrame { floor: HandleMark(0), is_pushed: false, deleted: Vec::new() }].into(),
        }
    }
}

impl HandleStack {
    #[inline]
    fn cell(&self, index: usize) -> &RootCell {
        self.first.get(index).unwrap_or_else(|| self.later_cell(index))
    }

    #[cold]
    fn later_cell(&self, index: usize) -> &RootCell {
        let block = (index / FIRST_CAPACITY).ilog2() as usize;
        let size = FIRST_CAPACITY << block;
        &self.later[block].get_or_init(|| std::iter::repeat_with(RootCell::default).take(size).collect())[index - size]
    }

    /// The index of the cell with this address, if it is in use.
    #[inline]
    fn index_of(&self, address: usize) -> Option<usize> {
        let within = |cells: &[RootCell]| {
            Some(address.wrapping_sub(cells.as_ptr().addr()) / CELL_SIZE).filter(|&index| index < cells.len())
        };
        let later = || self.later.iter().map_while(OnceCell::get).find_map(|cells| Some(cells.len() + within(cells)?));
        within(&self.first).or_else(later).filter(|&index| index < self.height.get())
    }

    pub fn push_frame(&self, is_pushed: bool) {
        let floor = HandleMark(self.height.get());
        self.frames.borrow_mut().push(LocalFrame { floor, is_pushed, deleted: Vec::new() });
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        (0..self.height.get()).map(|index| self.cell(index).slot())
    }
}

/// A non-null reference that the collector keeps current until the enclosing [`Thread::scope`] ends. A native method
/// or a runtime call is such a scope. `Option<Handle>` is a JNI local reference: the address of a word that holds the
/// object's address.
#[derive(Copy, Clone, Debug)]
#[repr(transparent)]
pub struct Handle(NonNull<RootCell>);

impl Handle {
    /// The object, for as long as no safepoint can pass. Panics if the handle's scope has ended.
    #[inline]
    pub fn get(self, thread: &Thread) -> Obj<'_> {
        self.cell(thread).get(thread).expect("the handle was not released")
    }

    #[inline]
    fn cell(self, thread: &Thread) -> &RootCell {
        assert!(thread.local().handles.index_of(self.address()).is_some(), "a handle outlived its scope");
        // SAFETY: the cell is in the live part of this thread's handle stack.
        unsafe { self.0.as_ref() }
    }

    /// # Safety
    /// The handle's scope must not have ended, and no object may move during `'o`.
    pub(crate) unsafe fn peek<'o>(self) -> Obj<'o> {
        // SAFETY: the caller's contract.
        unsafe { Obj::from_address(self.0.as_ref().slot().get()) }.expect("the handle was not released")
    }

    pub(super) fn slot(self, thread: &Thread) -> Slot {
        self.cell(thread).slot()
    }

    pub fn address(self) -> usize {
        self.0.addr().get()
    }
}

/// A height of a thread's handle stack.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HandleMark(usize);

impl Thread {
    #[inline]
    pub fn handle(&self, object: Obj<'_>) -> Handle {
        let stack = &self.local().handles;
        let cell = stack.cell(stack.height.replace(stack.height.get() + 1));
        cell.set(Some(object));
        Handle(NonNull::from(cell))
    }

    /// A handle for what may be null.
    pub fn nullable_handle(&self, object: Option<Obj<'_>>) -> Option<Handle> {
        object.map(|object| self.handle(object))
    }

    /// # Safety
    /// `address` must be 0 or the address of an object, with no safepoint since it was read.
    pub unsafe fn handle_to_address(&self, address: usize) -> Option<Handle> {
        // SAFETY: the caller's contract.
        self.nullable_handle(unsafe { Obj::from_address(address) })
    }

    /// Runs `body` and releases the handles that it takes, so its result must hold none of them.
    #[inline]
    pub fn scope<R>(&mut self, body: impl FnOnce(&mut Self) -> R) -> R {
        let mark = self.handle_mark();
        let result = body(self);
        self.release_handles(mark);
        result
    }

    pub fn handle_mark(&self) -> HandleMark {
        HandleMark(self.local().handles.height.get())
    }

    /// Releases the handles that were taken since `mark`.
    pub fn release_handles(&self, mark: HandleMark) {
        let stack = &self.local().handles;
        stack.height.set(mark.0.min(stack.height.get()));
    }

    /// Runs the call of a native method in a new frame. Its handles last until the enclosing scope ends.
    pub fn with_local_frame<R>(&mut self, call: impl FnOnce(&mut Self) -> R) -> R {
        let depth = self.local().handles.frames.borrow().len();
        self.local().handles.push_frame(false);
        let result = call(self);
        self.local().handles.frames.borrow_mut().truncate(depth);
        result
    }

    /// Ends the frame of a wrapper's call, and any that its function has pushed and left.
    pub(crate) fn end_wrapper_frame(&self) {
        let mut frames = self.local().handles.frames.borrow_mut();
        let index = frames.iter().rposition(|frame| !frame.is_pushed).expect("the first callback has made the frame");
        self.release_handles(frames[index].floor);
        frames.truncate(index);
    }

    pub fn push_local_frame(&self) {
        self.local().handles.push_frame(true);
    }

    /// Releases the handles of the innermost frame, if it was pushed.
    pub fn pop_local_frame(&self) {
        if let Some(frame) = self.local().handles.frames.borrow_mut().pop_if(|frame| frame.is_pushed) {
            self.release_handles(frame.floor);
        }
    }

    /// A handle that lasts as long as the innermost frame. It takes the place of one that was deleted there, if it can.
    pub fn local_reference(&self, object: Obj<'_>) -> Handle {
        let (stack, mut frames) = (&self.local().handles, self.local().handles.frames.borrow_mut());
        let deleted = &mut frames.last_mut().expect("there is always a frame").deleted;
        let mut cells = std::iter::from_fn(|| deleted.pop()).filter(|&index| index < stack.height.get());
        match cells.find_map(|index| Some(stack.cell(index)).filter(|cell| cell.is_null())) {
            Some(cell) => {
                cell.set(Some(object));
                Handle(NonNull::from(cell))
            }
            None => self.handle(object),
        }
    }

    /// Whether `address` is that of a handle of this thread that has been neither released nor deleted.
    pub fn has_local_reference(&self, address: usize) -> bool {
        self.index_of_local_reference(address).is_some()
    }

    fn index_of_local_reference(&self, address: usize) -> Option<usize> {
        let stack = &self.local().handles;
        stack.index_of(address).filter(|&index| address.is_multiple_of(CELL_SIZE) && !stack.cell(index).is_null())
    }

    /// Does nothing unless [`Thread::has_local_reference`].
    pub fn delete_local_reference(&self, address: usize) {
        let Some(index) = self.index_of_local_reference(address) else { return };
        self.local().handles.cell(index).set(None);
        let mut frames = self.local().handles.frames.borrow_mut();
        frames.iter_mut().rfind(|frame| frame.floor.0 <= index).expect("the first starts at 0").deleted.push(index);
    }
}
