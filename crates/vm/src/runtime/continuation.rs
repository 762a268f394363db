//! Continuations: Java frames that leave their thread, and go on later, perhaps on another.
//!
//! A continuation is one segment of frames, which [`Thread::run_continuation`] calls. To *freeze* it is to copy the segment to a
//! [`StackChunk`] and have that call return; to *thaw* it is to copy it back, under a new call and a few frames at a time.
//! A later segment on top of it
//! *pins* it, as there are frames of the VM or of native code in between.

use super::stub::Stub;
use super::thaw;
use crate::Departure;
use crate::arch::convention::ArgumentPlaces;
use crate::arch::stubs::{Outcome, OutgoingCall, StubFrame};
use crate::events::Topics;
use crate::frames::mounted::Mounted;
use crate::frames::stack_chunk::{ANY_INSPECTIONS, CONTINUATION, Header, MARKED, StackChunk};
use crate::frames::{Activation, JavaFrame, StackSpan};
use crate::{Handle, Obj, Result, Thread, vm};
use longship_abi::StubCall;
use longship_classfile::Kind;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

const WORD: usize = size_of::<usize>();

/// A chunk is used again unless it has this many times the room that is needed.
const MAX_SLACK: usize = 4;

/// Why a continuation cannot leave its thread.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Pinned {
    CriticalSection,
    Native,
    /// A frame holds a lock and does not pair its locks, so it is known by its address.
    Monitor,
}

/// The methods that are active in a continuation that is not mounted, innermost first.
pub fn frozen_frames(continuation: Obj<'_>) -> Vec<JavaFrame<'_>> {
    let Some(chunk) = StackChunk::of_continuation(continuation).filter(|chunk| !chunk.is_empty()) else {
        return Vec::new();
    };
    chunk.activations().flat_map(Activation::java_frames).collect()
}

thread_local! {
    /// How many of agents' locks the native thread holds. They are its own, so a continuation must stay on it meanwhile.
    pub static NATIVE_LOCKS: std::cell::Cell<usize> = const { std::cell::Cell::new(0) };
}

impl Thread {
    /// Starts a continuation, or lets it go on, and returns when it leaves this thread. The caller has made sure that no
    /// other thread runs it.
    // Once the continuation has left, the processor mispredicts the return of each frame of the VM, so there should be few.
    #[inline(always)]
    pub fn run_continuation(&mut self, continuation: Handle, is_virtual_thread: bool) -> Result<Departure> {
        let mut is_interrupted = false;
        if let Some(chunk) = StackChunk::of_continuation(continuation.get(self)) {
            let top = (&raw const is_interrupted).addr() - chunk.stack().len();
            // The frames fitted on the last carrier, whose own may have been smaller.
            if !self.can_squeeze_in(top) {
                return Err(self.throw_stack_overflow());
            }
            if let Some(object) = chunk.monitor() {
                let Some(stay) = self.take_awaited_monitor(object) else { return Ok(Departure::Blocked) };
                is_interrupted = chunk.native().is_some() && !stay.was_notified && vm().library.is_interrupted(self);
                if (Topics::CONTENTION | Topics::WAITS).are_wanted() {
                    self.post(stay.end(self.handle(object), is_interrupted));
                }
            }
        }
        // The lock stack comes and goes with the continuation.
        self.inflate_stacked_locks();
        let mounted = Mounted {
            continuation,
            is_virtual_thread,
            is_interrupted,
            segment: self.local().outer_anchors.borrow().len(),
            base: 0,
            thawed_end: 0,
            thawed_bytes: 0,
            pins: 0,
            departure: Departure::Finished,
        };
        self.local().continuations.mounted.borrow_mut().push(mounted);
        let entry = vm().stub(StubCall::EnterContinuation);
        // SAFETY: that stub takes no arguments.
        unsafe { self.run_java(&mut OutgoingCall::new(entry, 0)) };
        let mounted = self.local().continuations.mounted.borrow_mut().pop().expect("pushed above");
        self.check_exception().map(|()| mounted.departure)
    }

    /// What would keep the continuations from leaving, from the innermost to the one that `is_last` picks.
    pub fn pinned(&self, is_last: impl Fn(Obj<'_>) -> bool) -> Option<Pinned> {
        let mut segments = self.local().outer_anchors.borrow().len();
        for mounted in self.local().continuations.mounted.borrow().iter().rev() {
            if mounted.pins > 0 {
                return Some(Pinned::CriticalSection);
            } else if mounted.segment + 1 != segments || NATIVE_LOCKS.get() > 0 {
                return Some(Pinned::Native);
            } else if self.local().unpaired_locks.has_any_below(mounted.base) {
                return Some(Pinned::Monitor);
            } else if is_last(mounted.continuation.get(self)) {
                break;
            }
            segments = mounted.segment;
        }
        None
    }

    /// Enters or leaves a critical section of the innermost continuation, if any. False if the count leaves its range.
    pub fn change_pins(&self, change: i32) -> bool {
        let change = |mounted: &mut Mounted| mounted.pins.checked_add_signed(change).map(|pins| mounted.pins = pins);
        self.local().continuations.update(change).is_none_or(|changed| changed.is_some())
    }

    /// Has the innermost continuation leave when the current native method returns, unless it is pinned. For the
    /// continuation that method then returns 0.
    pub fn yield_continuation(&mut self) -> Result<Option<Pinned>> {
        // A listener may run Java code between a virtual thread's mount and its continuation's.
        let is_outside = self.local().continuations.innermost().is_none();
        let pinned = if is_outside { Some(Pinned::Native) } else { self.pinned(|_| true) };
        if pinned.is_none() {
            self.make_room_to_freeze()?;
            self.depart(Departure::Yielded, None);
        }
        Ok(pinned)
    }

    /// Whether this is a virtual thread that can [`Thread::depart`] now. One that cannot must block its carrier.
    pub(crate) fn prepare_to_unmount(&mut self) -> bool {
        self.local().continuations.innermost().is_some_and(|mounted| mounted.is_virtual_thread)
            && self.pinned(|_| true).is_none()
            && self.make_room_to_freeze().map_err(|thrown| self.catch(thrown)).is_ok()
    }

    /// Has the innermost continuation frozen when the VM returns to it, which must come before any safepoint.
    pub(crate) fn depart(&self, departure: Departure, monitor: Option<Obj<'_>>) {
        self.local().continuations.update(|mounted| mounted.departure = departure);
        self.local().continuations.leaving.set(Some(Obj::address_or_null(monitor)));
    }

    #[inline]
    pub(crate) fn is_departing(&self) -> bool {
        self.local().continuations.leaving.get().is_some()
    }

    /// The innermost continuation, the part of the stack that it takes along, and the number of its locks.
    #[inline(always)]
    fn to_freeze(&self) -> (Mounted, Range<usize>, usize) {
        let mounted = self.local().continuations.innermost().expect("the library yields only in a continuation");
        let stub = self.shared().anchor.load(Relaxed) as *const StubFrame;
        // SAFETY: the continuation's segment is the youngest, so the anchor is the frame of the stub that it has called.
        let is_java_call = unsafe { &*stub }.call() == StubCall::Native;
        let top = if is_java_call { StubFrame::return_slot(stub) } else { stub.addr() };
        (mounted, top..mounted.thawed_end, self.stacked_locks().count())
    }

    fn make_room_to_freeze(&mut self) -> Result<()> {
        let (Mounted { continuation, base, .. }, stack, lock_count) = self.to_freeze();
        let words = StackChunk::words_for(lock_count, base - stack.start);
        match StackChunk::of_continuation(continuation.get(self)).map(StackChunk::capacity) {
            Some(capacity) if (words..words * MAX_SLACK).contains(&capacity) => Ok(()),
            // A stack that has changed its depth once is likely to go on.
            Some(_) => StackChunk::replace(self, continuation, words + words / 2),
            None => StackChunk::replace(self, continuation, words),
        }
    }

    /// The frames down to the start of the innermost mounted continuation that `is_last` picks, or else all.
    pub fn stack_span(&self, is_last: impl Fn(Obj<'_>) -> bool) -> StackSpan {
        let mounted = self.local().continuations.mounted.borrow();
        let last = mounted.iter().rfind(|mounted| is_last(mounted.continuation.get(self)));
        StackSpan(last.map_or(0, |mounted| mounted.segment)..self.local().outer_anchors.borrow().len())
    }
}

/// Moves the frames of a continuation that is departing to its chunk.
#[cold]
pub(super) fn freeze(thread: &Thread, stub: Stub) -> Outcome {
    thread.end_held_reservations();
    let (mounted, stack, lock_count) = thread.to_freeze();
    let chunk = StackChunk::of_continuation(mounted.continuation.get(thread)).expect("room has been made");
    chunk.claim(thread);
    let header = Header {
        monitor: thread.local().continuations.leaving.take().expect("the continuation is departing"),
        inspections: if chunk.is_empty() { vm().threads.inspections() } else { chunk.header().inspections },
        native: if let Departure::Waiting(_) = mounted.departure { stub.method().offset() } else { 0 },
        lock_count: lock_count as u16,
        register_words: ((stub.return_slot() - stack.start) / WORD) as u16,
    };
    let mut has_marks = false;
    for &(slot, pc) in thread.local().diverted_returns.borrow().iter().rev().take_while(|entry| entry.0 < stack.end) {
        // SAFETY: the slot is a return address of these frames, which are not returned to where they are.
        unsafe { (slot as *mut usize).write(pc | MARKED) };
        has_marks = true;
    }
    let header = if has_marks { Header { inspections: ANY_INSPECTIONS, ..header } } else { header };
    // SAFETY: that is the stub's frame or its return address, and the frames above it.
    unsafe {
        let words = std::slice::from_raw_parts(stack.start as *const usize, stack.len() / WORD);
        chunk.push(header, thread.stacked_locks(), words);
    }
    thread.replace_lock_stack(std::iter::empty());
    // SAFETY: the slot holds the return address of the call that `run_continuation` made.
    unsafe { stub.resume_at(thread, (mounted.base as *const usize).read(), mounted.base + WORD, &[]) }
}

/// Serves `StubCall::EnterContinuation`. It reaches no safepoint.
pub(super) fn enter(thread: &Thread, stub: Stub) -> Outcome {
    let set_base = |mounted: &mut Mounted| {
        (mounted.base, mounted.thawed_end) = (stub.return_slot(), stub.return_slot());
        *mounted
    };
    let mounted = thread.local().continuations.update(set_base).expect("`run_continuation` has called the stub");
    let continuation = mounted.continuation.get(thread);
    if let Some(chunk) = StackChunk::of_continuation(continuation) {
        return go_on(thread, stub, mounted, chunk);
    }
    let start = CONTINUATION.loaded().declared_method("enter".into(), "(Ljdk/internal/vm/Continuation;Z)V".into());
    pass_object_and_zero(stub, continuation);
    // SAFETY: the method's arguments are in their registers.
    unsafe { stub.enter(thread, start.expect("the JDK has Continuation.enter"), mounted.base) }
}

/// Sets the arguments of `Continuation.enter` or `Object.wait0`.
fn pass_object_and_zero(stub: Stub, object: Obj<'_>) {
    let mut places = ArgumentPlaces::default();
    for bits in [object.address() as u64, 0] {
        // SAFETY: both places are registers.
        stub.with(|registers| unsafe { registers.set_argument(0, places.next(Kind::Long), bits) });
    }
}

fn go_on(thread: &Thread, stub: Stub, mounted: Mounted, chunk: StackChunk<'_>) -> Outcome {
    let (header, stubs) = (chunk.header(), vm().stubs());
    thread.replace_lock_stack(chunk.locks());
    let pc = match chunk.native().zip(chunk.monitor()) {
        // The method is called again, and throws at once.
        Some((wait, object)) if mounted.is_interrupted => {
            pass_object_and_zero(stub, object);
            stub.with(|registers| registers.set_method_cell(wait.cell()));
            stubs.entry(StubCall::Native)
        }
        _ if header.register_words > 0 => stubs.endings.restore_and_return,
        _ => {
            stub.set_result(Kind::Int, 0);
            stubs.endings.only_return
        }
    };
    // SAFETY: the code at `pc` expects what the frames start with.
    unsafe { thaw::youngest(thread, stub, chunk, crate::memory::window::address(pc)) }
}
