//! What the library and the sampler want from the variables of running methods.

use super::described;
use super::{Activation, Frame};
use crate::arch::stubs::StubFrame;
use crate::code::CodeKind;
use crate::heap::SlotAccess;
use crate::{Class, Handle, Method, Obj, Root, SharedThread, Thread, Threads};
use longship_abi::StubCall;
use longship_compiler::interface::{Constant, Location, Value};
use std::time::Duration;

impl Frame {
    fn is_optimized_and_between_calls(&self) -> bool {
        // SAFETY: the stub's frame is right below this one.
        let is_runtime_call = |stub: *mut StubFrame| matches!(unsafe { &*stub }.call(), StubCall::Runtime(_));
        matches!(self.code.kind, CodeKind::Optimized(_)) && self.registers.is_some_and(is_runtime_call)
    }

    /// The JVM slots and the contents of the live references in the methods that `is_wanted` picks, innermost first.
    fn references_in(&self, is_wanted: impl Fn(&Method) -> bool) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        match &self.code.kind {
            CodeKind::Baseline(code) if is_wanted(code.method()) => code.visit_references(self.offset(), |offset| {
                let slot = (offset - code.tables.frame.slot(0)) as usize / size_of::<u64>();
                found.push((slot, self.read(Location::Stack(offset)) as usize));
            }),
            CodeKind::Optimized(code) => {
                let frames = code.site(self.offset()).unpack().frames.into_iter().rev();
                for frame in frames.filter(|frame| is_wanted(described::version_of(self, frame).method)) {
                    for (slot, &value) in frame.slots.iter().enumerate() {
                        if let Value::Reference(_) | Value::Constant(Constant::Object(_)) = value {
                            found.push((slot, described::read(self, value) as usize));
                        }
                    }
                }
            }
            CodeKind::Baseline(_) | CodeKind::Stub(_) => {}
        }
        found
    }
}

impl Activation {
    fn generated(self) -> Option<Frame> {
        if let Self::Generated(frame) = self { Some(frame) } else { None }
    }
}

impl Thread {
    /// For a thread that is at the entry poll of an instance method.
    pub(crate) fn entered_receiver(&self) -> Option<Obj<'_>> {
        let (_, address) =
            self.frames().next()?.generated()?.references_in(|_| true).into_iter().find(|&(slot, _)| slot == 0)?;
        // SAFETY: the frame's map says that it is a reference, and no safepoint has passed.
        unsafe { Obj::from_address(address) }
    }

    /// The reference in local variable `index` of the innermost method that `is_wanted` picks and that still needs it.
    pub fn innermost_local(&self, is_wanted: impl Fn(&Method) -> bool, index: usize) -> Option<Obj<'_>> {
        let frames = self.frames().within(self.own_span()).filter_map(Activation::generated);
        let (_, address) = frames.flat_map(|frame| frame.references_in(&is_wanted)).find(|&(slot, _)| slot == index)?;
        // SAFETY: the frame's map says that it is a reference, and no safepoint has passed.
        unsafe { Obj::from_address(address) }
    }
}

impl Threads {
    /// Returns once every other thread has noticed that `guard` is closed. The methods of `accessor` test the guard, keep
    /// it in a variable and then do what it guards.
    ///
    /// A thread that is inside one is left to finish. Optimized code may have made one test serve many accesses, though
    /// never across a Java call, so a frame that is stopped between calls deoptimizes.
    pub fn wait_for_guarded_accesses(&self, caller: &mut Thread, accessor: &Class, guard: Handle) {
        const LONGEST_PAUSE: Duration = Duration::from_millis(10);
        let (guard, own) = (Root::new(guard.get(caller)), std::ptr::from_ref(caller.shared()));
        let (mut suspects, mut pause) = (None::<Vec<*const SharedThread>>, Duration::from_micros(20));
        loop {
            let mut inside = Vec::new();
            self.at_safepoint(caller, |stopped| {
                let thread = std::ptr::from_ref(stopped.shared());
                if thread == own || suspects.as_ref().is_some_and(|suspects| !suspects.contains(&thread)) {
                    return;
                }
                let frames = || stopped.frames().filter_map(Activation::generated);
                frames().filter(Frame::is_optimized_and_between_calls).for_each(|frame| frame.mark(stopped.local()));
                let mut held = frames().flat_map(|frame| frame.references_in(|method| method.class() == accessor));
                if held.any(|(_, address)| address == guard.slot().get()) {
                    inside.push(thread);
                }
            });
            if inside.is_empty() {
                return;
            }
            caller.blocking(|| std::thread::sleep(pause));
            (suspects, pause) = (Some(inside), (2 * pause).min(LONGEST_PAUSE));
        }
    }
}
