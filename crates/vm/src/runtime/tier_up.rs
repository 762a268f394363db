//! What tier 0's counters and traces ask of the VM, up to moving a frame into optimized code.

use super::probes;
use super::stub::Stub;
use crate::arch::convention::ArgumentPlaces;
use crate::arch::stubs::Outcome;
use crate::code::Context;
use crate::frames::Frame;
use crate::memory::window;
use crate::{Thread, vm};
use longship_compiler::interface::Location;

fn profile_base(frame: &Frame) -> Location {
    Location::Stack(frame.code.as_baseline().tables.frame.profile_base())
}

/// What a tier-0 frame fills in place of its method's shared profile.
fn context_of(frame: &Frame) -> Option<&'static Context> {
    // SAFETY: the slot holds a profile's base.
    unsafe { Context::at(frame.read(profile_base(frame)) as u32) }
}

/// Serves `StubCall::AddEdge`. The arguments are in registers that the collector does not see, so it reaches no safepoint.
pub(super) fn add_edge(thread: &Thread, stub: Stub) -> Outcome {
    let frame = stub.caller(thread);
    let (code, return_address) = (frame.code.as_baseline(), frame.code.start() as u32 + frame.offset());
    code.add_edge(thread, context_of(&frame), return_address, code.site(frame.offset()).position, stub.method());
    // SAFETY: the registers are as the call left them for that stub.
    unsafe { stub.resume_at(thread, crate::memory::window::address(vm().stubs().follow_edge), stub.return_slot(), &[]) }
}

/// Serves `StubCall::InvocationLimit`. If the method has optimized code by now, the call starts again there.
pub(super) fn at_entry(thread: &mut Thread, stub: Stub) -> Outcome {
    let frame = stub.caller(thread);
    let code = frame.code.as_baseline();
    if let Some(context) = context_of(&frame) {
        context.close();
        return Outcome::Return;
    }
    vm().jit.policy.count_invocations(thread, code.version);
    if code.method().entry() == frame.code.start() || probes::needs_tier_0(thread) {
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
    if let Some(context) = context_of(&frame) {
        // Only the shared profile's counts lead to optimized code.
        context.close();
        let shared = window::address(code.version.profile.base());
        // SAFETY: the slot is in this thread's frame, and all profiles of a method have one layout.
        unsafe { (frame.address_of(profile_base(&frame)) as *mut usize).write(shared) };
        stub.with(|registers| registers.set_profile_base(shared));
        return Outcome::Return;
    }
    let Some(entry) = vm().jit.policy.count_iterations(thread, code.version, code.site(frame.offset()).position) else {
        return Outcome::Return;
    };
    if probes::needs_tier_0(thread) {
        return Outcome::Return;
    }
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
