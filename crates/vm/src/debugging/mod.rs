//! A thread's stack as a debugger sees and changes it. `docs/tools.md` says how the parts fit.

mod control;
mod variables;

pub(crate) use variables::Deferred;

use crate::frames::{Activation, Frame, StackChunk, StackSpan};
use crate::thread::safepoint::StoppedThread;
use crate::{Handle, JavaFrame, Obj, SharedThread, StoppedThreads, Thread, ThreadId, vm};
use std::sync::Arc;

/// A thread that is alive.
#[derive(Clone)]
pub struct Debuggee {
    pub id: ThreadId,
    pub body: ThreadBody,
}

#[derive(Clone)]
pub enum ThreadBody {
    Platform(Arc<SharedThread>),
    /// With its continuation.
    Virtual(Handle),
}

/// Why a frame cannot be read or changed as asked.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum FrameError {
    NoSuchFrame,
    /// It is native, or otherwise out of reach.
    Opaque,
    NoSuchVariable,
    WrongKind,
    Duplicate,
}

#[derive(Copy, Clone)]
struct Entry<'s> {
    java: JavaFrame<'s>,
    activation: Activation,
    /// How many frames of the same activation are younger.
    nesting: usize,
}

/// The Java frames of a thread that is stopped or unmounted, or is the current one. A *depth* counts from the youngest.
pub struct Stack<'s> {
    pub id: ThreadId,
    stopped: &'s StoppedThreads,
    /// The thread that it is mounted on.
    host: Option<StoppedThread<'s>>,
    awaited: Option<Obj<'s>>,
    entries: Vec<Entry<'s>>,
}

fn entries<'s>(activations: impl Iterator<Item = Activation>) -> Vec<Entry<'s>> {
    let of = |activation: Activation| {
        activation.java_frames().enumerate().map(move |(nesting, java)| Entry { java, activation, nesting })
    };
    // Leaving out only the youngest keeps every other frame's height.
    activations.flat_map(of).skip_while(|entry| entry.java.method.moves_continuations()).collect()
}

impl StoppedThreads {
    /// Empty unless the thread is among these.
    pub fn platform_stack(&self, id: ThreadId, thread: &SharedThread) -> Stack<'_> {
        let host = self.iter().find(|it| std::ptr::eq(it.shared(), thread));
        let is_current = |host: &&StoppedThread<'_>| host.id() == id.number;
        let awaited = host.as_ref().filter(is_current).and_then(|host| self.object_in(host.local().awaited.get()?));
        Stack { id, stopped: self, awaited, entries: entries(host.iter().flat_map(StoppedThread::own_frames)), host }
    }

    /// If the thread is mounted, its carrier must be among these.
    pub fn virtual_stack<'s>(&'s self, id: ThreadId, continuation: Obj<'s>) -> Stack<'s> {
        let segment_in = |host: StoppedThread<'s>| Some((host.local().continuations.virtual_thread_segment()?, host));
        if let Some((segment, host)) = self.iter().find(|it| it.id() == id.number).and_then(segment_in) {
            let entries = entries(host.frames().within(StackSpan(segment..usize::MAX)));
            let awaited = host.local().awaited.get().and_then(|slot| self.object_in(slot));
            return Stack { id, stopped: self, host: Some(host), awaited, entries };
        }
        let chunk = StackChunk::of_continuation(continuation).filter(|chunk| !chunk.is_empty());
        let frozen = chunk.into_iter().flat_map(StackChunk::activations);
        Stack { id, stopped: self, host: None, awaited: chunk.and_then(StackChunk::monitor), entries: entries(frozen) }
    }

    pub fn stack_of<'s>(&'s self, running: &'s Thread, debuggee: &Debuggee) -> Stack<'s> {
        match &debuggee.body {
            ThreadBody::Platform(shared) => self.platform_stack(debuggee.id, shared),
            ThreadBody::Virtual(continuation) => self.virtual_stack(debuggee.id, continuation.get(running)),
        }
    }
}

impl Thread {
    /// Keeps the debuggee from running while `look` does.
    pub fn restrain<R>(&mut self, debuggee: &Debuggee, look: impl FnOnce(&Thread, &StoppedThreads) -> R) -> R {
        match &debuggee.body {
            ThreadBody::Platform(shared) => vm().threads.hold(self, std::slice::from_ref(shared), look),
            ThreadBody::Virtual(_) if debuggee.id == self.java_id() => vm().threads.hold(self, &[], look),
            // It may move to any carrier.
            ThreadBody::Virtual(_) => vm().threads.hold_world(self, |thread, world| look(thread, world)),
        }
    }

    pub fn examine<R>(&mut self, debuggee: &Debuggee, look: impl FnOnce(&Thread, &Stack<'_>) -> R) -> R {
        self.restrain(debuggee, |thread, stopped| look(thread, &stopped.stack_of(thread, debuggee)))
    }
}

impl<'s> Stack<'s> {
    pub fn frames(&self) -> impl ExactSizeIterator<Item = JavaFrame<'s>> {
        self.entries.iter().map(|entry| entry.java)
    }

    pub fn is_mounted(&self) -> bool {
        self.host.is_some()
    }

    /// Whether it is a platform thread on which a virtual one is mounted.
    pub fn is_carrying(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.id() != self.id.number)
    }

    /// The object that it is trying to lock, or in whose `wait` it is.
    pub fn awaited(&self) -> Option<Obj<'s>> {
        self.awaited
    }

    fn entry(&self, depth: usize) -> Result<Entry<'s>, FrameError> {
        self.entries.get(depth).copied().ok_or(FrameError::NoSuchFrame)
    }

    fn generated(&self, depth: usize) -> Result<(Entry<'s>, Frame), FrameError> {
        let entry = self.entry(depth)?;
        let Activation::Generated(frame) = entry.activation else { return Err(FrameError::Opaque) };
        Ok((entry, frame))
    }

    fn height(&self, depth: usize) -> usize {
        self.entries.len() - depth
    }

    /// Each activation, with the depth of its youngest frame.
    fn activations(&self) -> impl Iterator<Item = (usize, Activation)> {
        self.entries.iter().enumerate().filter(|it| it.1.nesting == 0).map(|(depth, entry)| (depth, entry.activation))
    }

    /// The objects that frames have locked or are trying to, each with the frame's depth.
    pub fn locks(&self, thread: &Thread) -> Vec<(Obj<'s>, usize)> {
        let mut found = Vec::new();
        for (youngest, activation) in self.activations() {
            let Activation::Generated(frame) = activation else { continue };
            let locks = frame.locks(|site, value| Some(self.rebuild(thread, youngest, &frame, site).read(value)));
            for (depth, addresses) in (youngest..).zip(locks) {
                found.extend(
                    addresses.into_iter().filter_map(|address| Some((self.stopped.object_at(address)?, depth))),
                );
            }
        }
        found
    }

    /// What native code holds on the thread.
    pub fn handles(&self) -> Vec<Obj<'s>> {
        let mut objects = Vec::new();
        for host in self.host.iter().filter(|host| host.id() == self.id.number) {
            host.visit_handles(&mut |slot| objects.extend(self.stopped.object_in(slot)));
        }
        objects
    }
}
