//! References that stay valid across safepoints, on one thread.

use super::Thread;
use crate::heap::{Obj, RootCell, Slot};
use longship_gc::Mapping;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;

const CELL_SIZE: usize = size_of::<RootCell>();
/// The most handles, and so JNI local references, that a thread can hold at once.
const CAPACITY: usize = 1 << 22;

/// Few threads ever hold more than this. The address space for the others is taken only then.
const FIRST_CAPACITY: usize = 1 << 10;

pub(super) struct HandleStack {
    first: Box<[RootCell; FIRST_CAPACITY]>,
    /// A place for every cell, of which the first are not used.
    rest: OnceCell<Mapping>,
    height: Cell<usize>,
    frames: RefCell<Vec<LocalFrame>>,
}

/// Where a frame of JNI's local references starts.
struct LocalFrame {
    floor: HandleMark,
    /// Whether native code has asked for it, as opposed to the call of a native method.
    is_pushed: bool,
}

impl Default for HandleStack {
    fn default() -> Self {
        let first = Box::new(std::array::from_fn(|_| RootCell::default()));
        Self { first, rest: OnceCell::new(), height: Cell::new(0), frames: RefCell::default() }
    }
}

impl HandleStack {
    #[inline]
    fn cell(&self, index: usize) -> &RootCell {
        self.first.get(index).unwrap_or_else(|| self.later_cell(index))
    }

    #[cold]
    fn later_cell(&self, index: usize) -> &RootCell {
        if index >= CAPACITY {
            crate::fatal(format_args!("a thread holds more than {CAPACITY} local references"));
        }
        let refuse =
            |error| crate::fatal(format_args!("{}", crate::memory::refusal(format_args!("local references"), &error)));
        let rest = self.rest.get_or_init(|| Mapping::anywhere(CAPACITY * CELL_SIZE).unwrap_or_else(refuse));
        // SAFETY: the mapping has that many cells, which start as null, and lasts as long as the stack.
        unsafe { &*(rest.start() as *const RootCell).add(index) }
    }

    /// The index of the cell with this address, if it is in use.
    #[inline]
    fn index_of(&self, address: usize) -> Option<usize> {
        let from = |start: usize| address.wrapping_sub(start) / CELL_SIZE;
        let in_first = Some(from(self.first.as_ptr().addr())).filter(|&index| index < FIRST_CAPACITY);
        in_first.or_else(|| self.rest.get().map(|rest| from(rest.start()))).filter(|&index| index < self.height.get())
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
        self.local().handles.frames.borrow_mut().push(LocalFrame { floor: self.handle_mark(), is_pushed: false });
        let result = call(self);
        self.local().handles.frames.borrow_mut().truncate(depth);
        result
    }

    pub fn push_local_frame(&self) {
        self.local().handles.frames.borrow_mut().push(LocalFrame { floor: self.handle_mark(), is_pushed: true });
    }

    /// Releases the handles of the innermost frame, if it was pushed.
    pub fn pop_local_frame(&self) {
        if let Some(frame) = self.local().handles.frames.borrow_mut().pop_if(|frame| frame.is_pushed) {
            self.release_handles(frame.floor);
        }
    }

    /// Releases the handle at `address`, if it is a live one of this thread. Released cells at the top of the innermost
    /// frame are used again.
    pub fn release_handle(&self, address: usize) {
        let stack = &self.local().handles;
        let floor = stack.frames.borrow().last().map_or(0, |frame| frame.floor.0);
        if let Some(index) = stack.index_of(address).filter(|_| address.is_multiple_of(CELL_SIZE)) {
            stack.cell(index).set(None);
        }
        while stack.height.get() > floor && stack.cell(stack.height.get() - 1).is_null() {
            stack.height.set(stack.height.get() - 1);
        }
    }
}
