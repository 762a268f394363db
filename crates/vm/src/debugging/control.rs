//! Steering a thread: watching it, and having it throw or leave a frame.

use super::{FrameError, Stack};
use crate::code::CodeKind;
use crate::frames::{Activation, Frame};
use crate::thread::orders::{Exit, Orders, Saved};
use crate::thread::safepoint::StoppedThread;
use crate::{Obj, Root, StoppedWorld, Thread, Value, Watches, vm};
use longship_abi::SiteState;
use longship_classfile::{Instruction, InvokeKind};
use longship_compiler::interface::Resume;

/// A frame in the heap is marked when it is thawed, as its thread has orders.
fn mark(host: &StoppedThread<'_>, activation: Activation) {
    if let Activation::Generated(frame) = activation
        && matches!(frame.code.kind, CodeKind::Optimized(_))
        && !vm().heap.is_managed(frame.sp)
    {
        frame.mark(host.local());
    }
}

fn is_in_java_call(frame: &Frame) -> bool {
    match &frame.code.kind {
        CodeKind::Baseline(code) => code.site(frame.offset()).state == SiteState::During,
        CodeKind::Optimized(code) => code.site(frame.offset()).unpack().resume == Resume::AfterCall,
        CodeKind::Stub(_) => false,
    }
}

impl StoppedWorld {
    /// Sets what is watched in every thread, beside what each has for itself.
    pub fn watch_everywhere(&self, watches: Watches) {
        self.give_orders(|book| book.everywhere = watches);
        for thread in self.iter().filter(|_| watches.intersects(Watches::IN_TIER_0)) {
            thread.frames().for_each(|activation| mark(&thread, activation));
        }
    }
}

impl Stack<'_> {
    pub(super) fn order<R>(&self, change: impl FnOnce(&mut Orders) -> R) -> R {
        self.stopped.give_orders(|book| book.orders(self.id, change))
    }

    /// Has the frames at these depths go on in tier 0.
    pub(super) fn deoptimize(&self, depths: std::ops::Range<usize>) {
        if let Some(host) = &self.host {
            self.entries[depths].iter().for_each(|entry| mark(host, entry.activation));
        }
    }

    pub fn watch(&self, watches: Watches) {
        self.order(|orders| orders.watches = watches);
        for host in self.host.iter().filter(|_| watches.intersects(Watches::IN_TIER_0)) {
            host.frames().for_each(|activation| mark(host, activation));
        }
    }

    /// Asks for an `Event::FramePop`.
    pub fn report_pop(&self, depth: usize, requester: usize) -> Result<(), FrameError> {
        let request =
            (self.height(depth.min(self.entries.len())), self.generated(depth)?.0.java.method.offset(), requester);
        self.deoptimize(depth..depth + 1);
        self.order(|orders| match orders.frame_pops.contains(&request) {
            true => Err(FrameError::Duplicate),
            false => {
                orders.frame_pops.push(request);
                Ok(())
            }
        })
    }

    pub fn forget_pops(&self, requester: usize) {
        self.order(|orders| orders.frame_pops.retain(|pop| pop.2 != requester));
    }

    /// The caller wakes the thread if it is waiting.
    pub fn throw(&self, exception: Obj<'_>) {
        self.order(|orders| orders.exception = Some(Root::new(exception)));
        self.deoptimize(0..self.entries.len().min(1));
    }

    /// Has the youngest frame return this, which the caller has checked against the method's type.
    pub fn force_return(&self, thread: &Thread, result: Value) -> Result<(), FrameError> {
        self.order_exit(Exit::Return(Saved::new(thread, result)), 1)
    }

    /// Has the youngest frame end, and its caller make the call again.
    pub fn pop_frame(&self) -> Result<(), FrameError> {
        self.entry(1)?;
        let ((callee, _), (caller, frame)) = (self.generated(0)?, self.generated(1)?);
        let slots = callee.java.method.argument_kinds().map(|kind| kind.slots()).sum::<u16>();
        let call = caller.java.position.map(|at| caller.java.method.decoded_version().body[at]);
        // A linker adds or drops an argument, and a class initializer is no callee of the frame below it.
        let passes_them = matches!(call, Some(Instruction::Invoke { kind, argument_slots, .. })
            if kind != InvokeKind::Dynamic && argument_slots == slots);
        if !passes_them || caller.nesting == 0 && !is_in_java_call(&frame) || callee.java.method.name() == "<clinit>" {
            return Err(FrameError::Opaque);
        }
        self.order_exit(Exit::Pop, 2)
    }

    fn order_exit(&self, exit: Exit, frames: usize) -> Result<(), FrameError> {
        let method = self.generated(0)?.0.java.method;
        if !self.is_mounted() || !method.decoded_version().pairs_its_locks {
            return Err(FrameError::Opaque);
        }
        self.deoptimize(0..frames);
        self.order(|orders| match orders.exit {
            Some(_) => Err(FrameError::Opaque),
            None => {
                orders.exit = Some((self.height(0), exit));
                Ok(())
            }
        })
    }
}
