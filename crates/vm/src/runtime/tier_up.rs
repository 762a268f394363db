//! Moving a tier-0 frame into optimized code.

use super::stub::Stub;
use crate::{Thread, vm};
use longship_compiler::interface::Location;
use longship_x64::convention::ArgumentPlaces;
use longship_x64::stubs::Outcome;

/// Serves `StubCall::InvocationLimit`. If the method has optimized code by now, the call starts again there.
pub(super) fn at_entry(thread: &mut Thread, stub: Stub) -> Outcome {
    let frame = stub.caller(thread);
    let code = frame.code.as_baseline();
    vm().jit.policy.count_invocations(thread, code.version);
    if code.method().entry() as usize == frame.code.start() {
        return Outcome::Return;
    }
    let (mut places, mut slot) = (ArgumentPlaces::default(), 0);
    for &kind in &code.version.body.entry_kinds {
        let bits = frame.read(Location::Stack(code.tables.frame.slot(slot)));
        // SAFETY: these are the places in which the method was passed its arguments.
        stub.with(|registers| unsafe { registers.set_argument(frame.return_slot(), places.next(kind), bits) });
        slot += u32::from(kind.slots());
    }
    // SAFETY: the arguments are back in place, and the frame has done nothing else yet.
    unsafe { stub.enter(thread, code.method(), frame.return_slot()) }
}

/// Serves `StubCall::IterationLimit`. If there is code for this loop, it replaces the frame.
pub(super) fn in_loop(thread: &mut Thread, stub: Stub) -> Outcome {
    let frame = stub.caller(thread);
    let code = frame.code.as_baseline();
    let Some(entry) = vm().jit.policy.count_iterations(thread, code.version, code.site(frame.offset()).position) else {
        return Outcome::Return;
    };
    let (layout, body) = (&code.tables.frame, &code.version.body);
    let depth = body.stack_depth(code.site(frame.offset()).position).expect("the loop is running");
    let slots = (0..u32::from(body.max_locals) + u32::from(depth)).map(|slot| layout.slot(slot));
    let mut image = thread.local().frame_image.borrow_mut();
    image.clear();
    image.extend(slots.chain([layout.lock()]).map(|offset| frame.read(Location::Stack(offset))));
    stub.with(|registers| *registers.first_argument() = image.as_ptr() as u64);
    // SAFETY: the code takes the frame's place and reads its slots before any safepoint, as `Entry` specifies.
    unsafe { stub.resume_at(thread, entry, frame.return_slot(), &[]) }
}
