//! Walking a thread's stack.
//!
//! A *segment* of Java frames ends at an *anchor*, the frame of the stub through which it left Java code. From there each
//! return address gives the code, and the code gives the size of its frame. The segment starts at the stub through which the
//! VM called it, and the VM keeps the anchors of the segments below.

pub(crate) mod described;
mod held_locks;
mod inspection;
mod locals;
pub(crate) mod mounted;
pub(crate) mod stack_chunk;
mod trace_entry;

pub use inspection::Activity;
pub(crate) use stack_chunk::StackChunk;
pub use trace_entry::TraceEntry;

use crate::arch::stubs::StubFrame;
use crate::class::{Pin, unbound};
use crate::code::{Code, CodeKind};
use crate::heap::Slot;
use crate::jit::Places;
use crate::thread::safepoint::StoppedThread;
use crate::thread::{LocalState, SharedThread};
use crate::{Method, Thread, Threads, vm};
use longship_abi::StubCall;
use longship_classfile::Position;
use longship_compiler::interface::{Location, ReferenceLocation};
use stack_chunk::FrozenFrames;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

const WORD: usize = size_of::<usize>();

/// The activation of one Java method, which may have been inlined.
#[derive(Copy, Clone, Debug)]
pub struct JavaFrame<'m> {
    pub method: &'m Method,
    /// Absent for a native method.
    pub position: Option<Position>,
}

impl<'m> JavaFrame<'m> {
    pub fn location(&self) -> crate::events::Location<'m> {
        crate::events::Location { method: self.method, bci: self.bci() }
    }

    /// The bytecode index; absent for a native method.
    #[inline]
    pub fn bci(&self) -> Option<u16> {
        self.position.map(|position| self.method.decoded_version().body.bci(position))
    }
}

/// Frames that have been copied out of a stack, innermost first. Their classes stay loaded.
#[derive(Default)]
pub struct Trace {
    frames: Vec<JavaFrame<'static>>,
    _pins: Vec<Pin>,
}

impl Trace {
    pub fn frames(&self) -> &[JavaFrame<'_>] {
        &self.frames
    }
}

impl<'m> FromIterator<JavaFrame<'m>> for Trace {
    fn from_iter<I: IntoIterator<Item = JavaFrame<'m>>>(frames: I) -> Self {
        let (mut pins, frames) = (Vec::new(), frames.into_iter());
        let mut kept = Vec::with_capacity(frames.size_hint().1.unwrap_or(0).min(64));
        let keep = |JavaFrame { method, position }| {
            pins.extend(Method::class(method).pin());
            // SAFETY: the trace has the pin, and lends the method no longer than it lives.
            JavaFrame { method: unsafe { unbound(method) }, position }
        };
        kept.extend(frames.map(keep));
        Self { frames: kept, _pins: pins }
    }
}

/// A frame of generated code, stopped at a call. It is valid only while that call has not returned.
#[derive(Copy, Clone)]
pub(crate) struct Frame {
    pub code: &'static Code,
    /// Where the call returns to, before any diversion.
    pub pc: usize,
    pub sp: usize,
    /// Whether the return has been diverted, so that the frame deoptimizes instead of going on.
    pub is_marked: bool,
    /// The registers, if the callee is a stub.
    pub registers: Option<*mut StubFrame>,
}

impl Frame {
    /// The frame whose call has its return address at `slot`, unless the VM made that call.
    #[inline(always)]
    pub fn returning_through(local: &LocalState, slot: usize, registers: Option<*mut StubFrame>) -> Option<Self> {
        // SAFETY: `slot` is in the stack of a thread that is this one or is stopped.
        let mut pc = unsafe { (slot as *const usize).read() };
        let is_marked = pc == vm().stub(StubCall::DeoptimizeOnReturn);
        if is_marked {
            let diverted = local.diverted_returns.borrow();
            pc = diverted
                [diverted.binary_search_by(|entry| slot.cmp(&entry.0)).expect("a diverted return is recorded")]
            .1;
        }
        let code = vm().code.find(pc).expect("Java code is called only from generated code");
        (!matches!(code.kind, CodeKind::Stub(_))).then_some(Self { code, pc, sp: slot + WORD, is_marked, registers })
    }

    /// The address of this frame's own return address.
    #[inline]
    pub fn return_slot(&self) -> usize {
        self.sp + self.code.frame_size()
    }

    pub fn caller(&self, local: &LocalState) -> Option<Self> {
        Self::returning_through(local, self.return_slot(), None)
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        (self.pc - self.code.start()) as u32
    }

    /// The address at which a value is kept during the call.
    pub fn address_of(&self, location: Location) -> usize {
        match location {
            Location::Stack(offset) => self.sp + offset as usize,
            register => StubFrame::register_address(self.registers.expect("only a stub saves registers"), register),
        }
    }

    /// The 8 bytes at a location.
    pub fn read(&self, location: Location) -> u64 {
        // SAFETY: the location is in this frame or in the stub's below it.
        unsafe { (self.address_of(location) as *const u64).read() }
    }

    /// Makes the frame deoptimize when its call returns.
    pub fn mark(&self, local: &LocalState) {
        if !self.is_marked {
            let (slot, mut diverted) = (self.sp - WORD, local.diverted_returns.borrow_mut());
            // Sorted from the oldest frame to the youngest, so that returns take entries off the end.
            let index = diverted.partition_point(|entry| entry.0 > slot);
            diverted.insert(index, (slot, self.pc));
            // SAFETY: the slot holds the call's return address, and the thread cannot return while it is looked at.
            unsafe { (slot as *mut usize).write(vm().stub(StubCall::DeoptimizeOnReturn)) };
        }
    }

    fn reference_slot(&self, reference: ReferenceLocation) -> Slot {
        let address = self.address_of(reference.location);
        // SAFETY: the code's own map says that the location holds a reference of this width.
        unsafe { if reference.is_compressed { Slot::compressed(address) } else { Slot::full(address) } }
    }
}

/// One step of a walk.
#[derive(Copy, Clone)]
pub(crate) enum Activation {
    Native(&'static Method),
    Generated(Frame),
}

impl Activation {
    /// Shows the collector the references, and keeps the code from being freed.
    pub fn visit_references(&self, visit: &mut impl FnMut(Slot)) {
        let Self::Generated(frame) = self else { return };
        let mut visit = |reference| visit(frame.reference_slot(reference));
        match &frame.code.kind {
            CodeKind::Baseline(code) => code.visit_references(frame.offset(), |offset| {
                visit(ReferenceLocation { location: Location::Stack(offset), is_compressed: false });
            }),
            CodeKind::Optimized(code) => {
                code.note_active_frame();
                code.site(frame.offset()).references().iter().copied().for_each(visit);
            }
            CodeKind::Stub(_) => {}
        }
    }

    /// For a marking: keeps the metadata that the frame needs.
    pub fn keep_classes(&self, visit: &mut impl FnMut(Slot)) {
        match self {
            Self::Native(method) => method.class().owner().reach(visit),
            Self::Generated(frame) => match &frame.code.kind {
                CodeKind::Baseline(code) => code.method().class().owner().reach(visit),
                CodeKind::Optimized(code) => code.keep_for_frame(code.site(frame.offset()), visit),
                CodeKind::Stub(_) => {}
            },
        }
    }

    /// The methods that are active in it, innermost first.
    #[inline]
    pub fn java_frames<'m>(self) -> ActiveMethods<'m> {
        let frame = match self {
            Self::Native(method) => return ActiveMethods::AtMostOne(Some(JavaFrame { method, position: None })),
            Self::Generated(frame) => frame,
        };
        match &frame.code.kind {
            CodeKind::Baseline(code) => {
                let position = Some(code.site(frame.offset()).position);
                ActiveMethods::AtMostOne(Some(JavaFrame { method: code.method(), position }))
            }
            CodeKind::Optimized(code) => ActiveMethods::Inlined(code.site(frame.offset()).places()),
            CodeKind::Stub(_) => ActiveMethods::AtMostOne(None),
        }
    }
}

pub(crate) enum ActiveMethods<'m> {
    AtMostOne(Option<JavaFrame<'m>>),
    Inlined(Places<'m>),
}

impl<'m> Iterator for ActiveMethods<'m> {
    type Item = JavaFrame<'m>;

    #[inline]
    fn next(&mut self) -> Option<JavaFrame<'m>> {
        match self {
            Self::AtMostOne(frame) => frame.take(),
            Self::Inlined(places) => places.next().map(|(method, at)| JavaFrame { method, position: Some(at) }),
        }
    }
}

/// A part of a thread's stack: some of its segments, counted from the oldest.
#[derive(Clone, Debug)]
pub struct StackSpan(pub(crate) Range<usize>);

/// A thread's frames, youngest first.
pub(crate) struct Frames<'a> {
    local: &'a LocalState,
    /// The anchor to go on from when the current segment ends; 0 at the bottom of the stack.
    anchor: usize,
    outer_anchors_left: usize,
    /// The segments at the bottom of the stack that are left out.
    floor: usize,
    next: Option<Frame>,
    /// Whether to go on into the frames that a mounted continuation has not thawed yet.
    includes_frozen: bool,
    frozen: FrozenFrames,
}

impl<'a> Frames<'a> {
    pub fn new(thread: &SharedThread, local: &'a LocalState) -> Self {
        let outer_anchors_left = local.outer_anchors.borrow().len();
        Self {
            local,
            anchor: thread.anchor.load(Relaxed),
            outer_anchors_left,
            floor: 0,
            next: None,
            includes_frozen: false,
            frozen: FrozenFrames::default(),
        }
    }

    /// Confines a walk that has not begun to what a Java thread sees as its stack. That has frozen frames too, which may only be read.
    pub fn within(mut self, StackSpan(segments): StackSpan) -> Self {
        if let Some(&anchor) = self.local.outer_anchors.borrow().get(segments.end) {
            (self.anchor, self.outer_anchors_left) = (anchor, segments.end);
        }
        Self { floor: segments.start, includes_frozen: true, ..self }
    }

    #[inline(always)]
    fn go_through(&mut self, slot: usize, registers: Option<*mut StubFrame>) {
        self.next = Frame::returning_through(self.local, slot, registers);
        if self.next.is_none()
            && self.includes_frozen
            && let Some(mounted) = self.local.continuations.with_barrier_at(slot)
        {
            // SAFETY: the thread is this one or is stopped, so its handles are valid and no object moves.
            let chunk = StackChunk::of_continuation(unsafe { mounted.continuation.peek() });
            self.frozen = chunk.expect("the frames are in the chunk").frames();
        }
    }

    /// Has a walk that has not begun start at `frame`, or at the segment below if there is none, instead of at the anchor.
    pub fn restart_at(&mut self, frame: Option<Frame>) {
        self.outer_anchors_left = self.outer_anchors_left.saturating_sub(1);
        self.anchor = self.local.outer_anchors.borrow().get(self.outer_anchors_left).copied().unwrap_or(0);
        self.next = frame;
    }
}

impl Iterator for Frames<'_> {
    type Item = Activation;

    #[inline(always)]
    fn next(&mut self) -> Option<Activation> {
        loop {
            if let Some(frame) = self.next {
                self.go_through(frame.return_slot(), None);
                return Some(Activation::Generated(frame));
            }
            if let Some(frame) = self.frozen.next() {
                return Some(Activation::Generated(frame));
            }
            // An anchor is set only while Java code is running, so there is an outer one for each.
            self.outer_anchors_left = self.outer_anchors_left.checked_sub(1).filter(|&left| left >= self.floor)?;
            let outer = self.local.outer_anchors.borrow()[self.outer_anchors_left];
            let stub = std::mem::replace(&mut self.anchor, outer) as *mut StubFrame;
            self.go_through(StubFrame::return_slot(stub), Some(stub));
            // SAFETY: the anchor is a stub's frame that is still on the stack.
            let stub = unsafe { &*stub };
            if matches!(stub.call(), StubCall::Native | StubCall::Wrapper) {
                // SAFETY: a native method is called with its cell, like any other.
                return Some(Activation::Native(unsafe { Method::at(stub.method_cell()) }));
            }
        }
    }
}

impl Thread {
    pub(crate) fn frames(&self) -> Frames<'_> {
        Frames::new(self.shared(), self.local())
    }

    /// The frames of `Thread.currentThread()`, which for a virtual thread are not those of its carrier.
    pub fn own_span(&self) -> StackSpan {
        StackSpan(self.local().continuations.virtual_thread_segment().unwrap_or(0)..usize::MAX)
    }

    /// The methods that are active on the current Java thread, innermost first, hidden ones included.
    pub fn java_frames(&self) -> impl Iterator<Item = JavaFrame<'_>> {
        self.frames().within(self.own_span()).flat_map(Activation::java_frames)
    }
}

impl<'a> StoppedThread<'a> {
    pub fn frames(&self) -> Frames<'a> {
        Frames::new(self.shared(), self.local())
    }

    /// Without those of a virtual thread that it carries.
    pub fn own_frames(&self) -> Frames<'a> {
        self.frames().within(StackSpan(0..self.local().continuations.virtual_thread_segment().unwrap_or(usize::MAX)))
    }
}

impl Threads {
    /// The frames of the virtual thread with this id, if it is mounted on `carrier`, and else none.
    pub fn java_frames_of_virtual(&self, caller: &mut Thread, carrier: Arc<SharedThread>, id: u64) -> Trace {
        self.handshake(caller, &[carrier], |stopped| {
            let frames = stopped.iter().filter(|carrier| carrier.id() == id).filter_map(|carrier| {
                let segment = carrier.local().continuations.virtual_thread_segment()?;
                Some(carrier.frames().within(StackSpan(segment..usize::MAX)))
            });
            frames.flatten().flat_map(Activation::java_frames).collect()
        })
    }

    /// The frames of each of `targets`, all at one moment, without those of a virtual thread that it carries. A thread
    /// that has ended has none.
    pub fn java_frames_of(&self, caller: &mut Thread, targets: &[Arc<SharedThread>]) -> Vec<Trace> {
        self.handshake(caller, targets, |stopped| {
            // They are in the same order, with some left out.
            let mut stopped = stopped.iter().peekable();
            let trace = |target: &Arc<SharedThread>| {
                let thread = stopped.next_if(|thread| std::ptr::eq(thread.shared(), &**target));
                thread.iter().flat_map(StoppedThread::own_frames).flat_map(Activation::java_frames).collect()
            };
            targets.iter().map(trace).collect()
        })
    }
}
