//! References that stay valid across safepoints, on one thread.

use super::Thread;
use crate::heap::{Obj, RootCell, Slot};
use crate::memory::Region;
use std::cell::{Cell, RefCell};
use std::io;
use std::ptr::NonNull;

const CELL_SIZE: usize = size_of::<RootCell>();
/// The most handles, and so JNI local references, that a thread can hold at once.
const CAPACITY: usize = 1 << 22;

pub(super) struct HandleStack {
    cells: Region,
    top: Cell<usize>,
    frames: RefCell<Vec<LocalFrame>>,
}

/// Where a frame of JNI's local references starts.
struct LocalFrame {
    floor: HandleMark,
    /// Whether native code has asked for it, as opposed to the call of a native method.
    is_pushed: bool,
}

impl HandleStack {
    pub fn new() -> io::Result<Self> {
        let cells = Region::anywhere(CAPACITY * CELL_SIZE)?;
        Ok(Self { top: Cell::new(cells.start()), cells, frames: RefCell::default() })
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        // SAFETY: every cell below the top holds null or a full reference, and the owner is stopped.
        (self.cells.start()..self.top.get()).step_by(CELL_SIZE).map(|address| unsafe { Slot::full(address) })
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
        let stack = &thread.local().handles;
        assert!((stack.cells.start()..stack.top.get()).contains(&self.address()), "a handle outlived its scope");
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
        let top = stack.top.get();
        if top == stack.cells.end() {
            crate::fatal(format_args!("a thread holds more than {CAPACITY} local references"));
        }
        stack.top.set(top + CELL_SIZE);
        let handle = Handle(NonNull::new(top as *mut RootCell).expect("a mapping is not at address 0"));
        handle.cell(self).set(Some(object));
        handle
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
        HandleMark(self.local().handles.top.get())
    }

    /// Releases the handles that were taken since `mark`.
    pub fn release_handles(&self, mark: HandleMark) {
        let stack = &self.local().handles;
        stack.top.set(mark.0.clamp(stack.cells.start(), stack.top.get()));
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
        let floor = stack.frames.borrow().last().map_or(stack.cells.start(), |frame| frame.floor.0);
        let cell_at =
            |address: usize| Handle(NonNull::new(address as *mut RootCell).expect("inside the stack")).cell(self);
        if (stack.cells.start()..stack.top.get()).contains(&address) && address.is_multiple_of(CELL_SIZE) {
            cell_at(address).set(None);
        }
        while stack.top.get() > floor && cell_at(stack.top.get() - CELL_SIZE).is_null() {
            stack.top.set(stack.top.get() - CELL_SIZE);
        }
    }
}
