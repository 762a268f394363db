//! Keeps the chain of frame pointers whole under `-XX:+PreserveFramePointer`, after the VM has thawed, rebuilt or dropped frames.

use crate::frames::Frame;
use crate::{SharedThread, Thread};

fn link_of(frame: &Frame) -> usize {
    frame.return_slot() - size_of::<usize>()
}

/// See `Handlers::link`.
///
/// # Safety
/// Only the stub that resumes generated code may call it, on the thread itself.
pub(super) unsafe extern "C" fn on_resuming(shared: *const SharedThread, return_slot: usize, end: usize) -> usize {
    // SAFETY: the caller's contract, and the handler that had the thread's token has returned.
    renew(&unsafe { Thread::from_shared(shared) }, return_slot, end)
}

/// Links the frames from the one that returns through `return_slot` up to `end`, and gives the frame pointer of the first. The chain ends
/// where the VM has made a call, and at the frames that are still frozen.
pub(super) fn renew(thread: &Thread, return_slot: usize, end: usize) -> usize {
    let youngest = Frame::returning_through(thread.local(), return_slot, None);
    let frames = std::iter::successors(youngest, |frame| frame.caller(thread.local()));
    for frame in frames.take_while(|frame| link_of(frame) < end) {
        let callers = frame.caller(thread.local()).as_ref().map_or(0, link_of);
        // SAFETY: the word is the frame's own, and holds nothing else.
        unsafe { (link_of(&frame) as *mut usize).write(callers) };
    }
    youngest.as_ref().map_or(0, link_of)
}
