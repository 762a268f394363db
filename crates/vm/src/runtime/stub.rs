//! The stub through which the current thread has entered the VM.

use crate::arch::stubs::{Outcome, StubFrame};
use crate::frames::Frame;
use crate::{Method, Thread};
use longship_classfile::Kind;

/// The stub's frame. The collector and other threads write to it at safepoints, so it is borrowed only for a moment.
#[derive(Copy, Clone)]
pub(crate) struct Stub(*mut StubFrame);

impl Stub {
    /// # Safety
    /// `frame` must be that of the stub which is calling the VM, and the result must not outlive that call.
    pub unsafe fn new(frame: *mut StubFrame) -> Self {
        Self(frame)
    }

    /// Runs `access`, which must not reach a safepoint.
    pub fn with<R>(self, access: impl FnOnce(&mut StubFrame) -> R) -> R {
        // SAFETY: the frame is live, and between safepoints only this thread touches it.
        access(unsafe { &mut *self.0 })
    }

    pub fn return_slot(self) -> usize {
        StubFrame::return_slot(self.0)
    }

    /// The frame that made the call, unless the VM made it.
    pub fn try_caller(self, thread: &Thread) -> Option<Frame> {
        Frame::returning_through(thread.local(), self.return_slot(), Some(self.0))
    }

    pub fn caller(self, thread: &Thread) -> Frame {
        self.try_caller(thread).expect("only generated code makes this call")
    }

    /// The method that the stub stands in for.
    pub fn method(self) -> &'static Method {
        // SAFETY: a Java call passes the callee's cell.
        unsafe { Method::at(self.with(|frame| frame.method_cell())) }
    }

    pub fn set_result(self, kind: Kind, bits: u64) {
        self.with(|frame| *frame.result(kind) = bits);
    }

    /// Goes on at `pc`, with the stack cut back to `sp` and `image` copied there.
    ///
    /// # Safety
    /// As for `StubFrame::resume_at`.
    pub unsafe fn resume_at(self, thread: &Thread, pc: usize, sp: usize, image: &[u64]) -> Outcome {
        let first_kept = sp + size_of_val(image);
        let mut diverted = thread.local().diverted_returns.borrow_mut();
        while diverted.pop_if(|(slot, _)| *slot < first_kept).is_some() {}
        // SAFETY: the caller's contract.
        self.with(|frame| unsafe { frame.resume_at(pc, sp, image) })
    }

    /// Goes on in `method`, as if the call whose return address is at `return_slot` had gone there.
    ///
    /// # Safety
    /// The saved registers and that call's stack arguments must be the method's arguments.
    pub unsafe fn enter(self, thread: &Thread, method: &Method, return_slot: usize) -> Outcome {
        self.with(|frame| frame.set_method_cell(method.cell()));
        // SAFETY: with the cell, that is all that the calling convention asks.
        unsafe { self.resume_at(thread, method.entry(), return_slot, &[]) }
    }
}
