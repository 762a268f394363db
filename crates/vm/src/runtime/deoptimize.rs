//! Replacing an optimized frame by tier-0 frames.
//!
//! Replacing a frame reaches no safepoint, not even to make its virtual objects, so references are copied as plain words.

use super::stub::Stub;
use super::virtual_objects::Rebuilt;
use crate::arch::stubs::Outcome;
use crate::code::CodeKind;
use crate::debugging::Deferred;
use crate::frames::described::{compiled, symbols, version_of};
use crate::frames::{Activation, Frame};
use crate::jit::{self};
use crate::memory::window;
use crate::{Handle, Thread, vm};
use longship_abi::{SiteState, StubCall};
use longship_classfile::Kind;
use longship_compiler::interface::{ExceptionAction, FrameDescription, Resume, Site, TrapReason};

const WORD: usize = size_of::<u64>();

fn profile_base(frame: &Frame, description: &FrameDescription) -> usize {
    window::address(symbols(frame).profile(description.context).profile.base())
}

pub(super) fn record_failed_speculation(frame: &Frame, site: &Site, reason: TrapReason) {
    let innermost = site.frames.last().expect("a site has a frame");
    let profiled = symbols(frame).profile(innermost.context);
    if !profiled.is_shared() {
        compiled(frame).task.version.tiering.note_context_trap();
    }
    profiled.profile.record_trap(innermost.position, reason);
}

/// Serves `RuntimeCall::Deoptimize`.
pub(super) fn at_trap(thread: &Thread, stub: Stub) -> Outcome {
    let frame = stub.caller(thread);
    let code = compiled(&frame);
    let site = &code.site(frame.offset()).unpack();
    let trap = site.trap.expect("the site is a trap");
    if trap.invalidates {
        record_failed_speculation(&frame, site, trap.reason);
        code.invalidate("uncommon trap");
    }
    replace(thread, stub, &frame, None)
}

/// Serves `StubCall::DeoptimizeOnReturn`.
pub(super) fn on_return(thread: &Thread, stub: Stub) -> Outcome {
    stub.with(|frame| frame.set_return_address(vm().stub(StubCall::DeoptimizeOnReturn)));
    let frame = stub.caller(thread);
    super::scalarized::buffer_result(thread, stub, &frame);
    replace(thread, stub, &frame, None)
}

/// Leaves an exception that has come out of `frame`'s call to tier 0.
pub(super) fn with_exception(thread: &Thread, stub: Stub, frame: &Frame, exception: Handle) -> Outcome {
    let code = compiled(frame);
    let site = &code.site(frame.offset()).unpack();
    if site.on_exception == ExceptionAction::Deoptimize && site.resume == Resume::AfterCall {
        record_failed_speculation(frame, site, TrapReason::UnexpectedException);
        code.invalidate("uncommon trap");
    }
    replace(thread, stub, frame, Some(exception))
}

/// Resolves the catch types at a `RuntimeCall::Rethrow`, so that the next compilation can test for them. Tier 0 would
/// not, since it rules most of them out by name.
pub(super) fn resolve_catch_types(thread: &mut Thread, stub: Stub) {
    let frame = stub.caller(thread);
    let (method, position) = compiled(&frame).site(frame.offset()).places().next().expect("a site has a frame");
    for catch_type in method.decoded_version().body.handlers_at(position).filter_map(|handler| handler.catch_type) {
        if let Err(thrown) = method.constants().resolve_class(thread, catch_type) {
            thread.catch(thrown);
        }
    }
}

/// Under `-XX:+DeoptimizeALot`, now and then marks the youngest optimized frames, although their code is good.
#[inline]
pub(super) fn stress(thread: &Thread) {
    if vm().flags.deoptimize_a_lot {
        mark_some_frames(thread);
    }
}

#[cold]
fn mark_some_frames(thread: &Thread) {
    if thread.next_random().is_multiple_of(4) {
        for activation in thread.frames().take(8) {
            if let Activation::Generated(frame) = activation
                && matches!(frame.code.kind, CodeKind::Optimized(_))
            {
                frame.mark(thread.local());
            }
        }
    }
}

/// Appends the words of the tier-0 frame for `description`, from its stack pointer up to its return address.
fn append_frame(
    image: &mut Vec<u64>,
    frame: &Frame,
    rebuilt: &Rebuilt,
    description: &FrameDescription,
    changed_locals: impl Iterator<Item = (usize, u64)>,
) {
    let layout = version_of(frame, description).baseline().as_baseline().tables.frame;
    let start = image.len();
    image.resize(start + layout.size as usize / WORD, 0);
    let mut set = |offset: u32, bits| image[start + offset as usize / WORD] = bits;
    (0..).zip(&description.slots).for_each(|(slot, &value)| set(layout.slot(slot), rebuilt.read(value)));
    changed_locals.for_each(|(slot, bits)| set(layout.slot(slot as u32), bits));
    set(layout.lock(), rebuilt.read(description.method_lock));
    set(layout.profile_base(), profile_base(frame, description) as u64);
}

/// The address in tier 0 that the frame goes on at or, if it `throws`, that the exception is thrown from.
fn tier_0_address(frame: &Frame, description: &FrameDescription, resume: Resume, throws: bool) -> usize {
    let code = version_of(frame, description).baseline();
    let (tables, position) = (&code.as_baseline().tables, description.position);
    let offset = match resume {
        Resume::AfterCall | Resume::AfterLock => tables.return_offset(position, SiteState::During),
        Resume::Entry if throws => tables.return_offset(position, SiteState::Entry),
        Resume::Entry => tables.entry_poll,
        Resume::Reexecute if throws => tables.throwing_offset(position),
        Resume::Reexecute => tables.resumption(position).offset,
    };
    code.start() + offset as usize
}

fn replace(thread: &Thread, stub: Stub, frame: &Frame, exception: Option<Handle>) -> Outcome {
    // The code may have left the fence of a volatile store to a later one, which it will now not reach.
    std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
    let site = &compiled(frame).site(frame.offset()).unpack();
    let (innermost, callers) = site.frames.split_last().expect("a site has a frame");
    let reason = match (site.trap, exception) {
        (Some(trap), _) => format!("{:?}", trap.reason),
        (None, Some(_)) => "Exception".into(),
        (None, None) => "Marked".into(),
    };
    jit::report::deoptimized(compiled(frame).task, (version_of(frame, innermost).method, innermost.position), reason);
    let mut pc = tier_0_address(frame, innermost, site.resume, exception.is_some());
    let Deferred { objects, locals } = Deferred::take(thread, frame, site.frames.len());
    let rebuilt = Rebuilt::new(thread, frame, site, objects);
    rebuilt.take_elided_locks(thread, site);
    let changed = |depth| locals.iter().filter(move |local| local.0 == depth).map(|local| (local.1, local.2));
    let mut image = thread.local().frame_image.borrow_mut();
    image.clear();
    if exception.is_some() {
        // As if the frame had called the unwind stub.
        image.push(std::mem::replace(&mut pc, window::address(vm().stubs().unwind)) as u64);
    }
    append_frame(&mut image, frame, &rebuilt, innermost, changed(0));
    for (depth, caller) in (1..).zip(callers.iter().rev()) {
        image.push(tier_0_address(frame, caller, Resume::AfterCall, false) as u64);
        append_frame(&mut image, frame, &rebuilt, caller, changed(depth));
    }
    let sp = frame.return_slot() - image.len() * WORD;
    if !thread.can_squeeze_in(sp) {
        return overflow(thread, stub, frame, site, &rebuilt);
    }

    // All that lives in registers has been read, so they can be overwritten now.
    if let Some(exception) = exception {
        stub.set_result(Kind::Reference, exception.get(thread).address() as u64);
    } else if site.resume == Resume::Reexecute {
        let tables = &version_of(frame, innermost).baseline().as_baseline().tables;
        let resumption = tables.resumption(innermost.position);
        let slots = resumption.cached_slots(innermost.slots.len());
        stub.with(|registers| {
            registers.set_cached_operands(slots.map(|slot| image[tables.frame.slot(slot as u32) as usize / WORD]))
        });
    }
    stub.with(|registers| registers.set_profile_base(profile_base(frame, innermost)));
    // SAFETY: the image is the tier-0 frames that the site describes, and is not touched before the stub has copied it.
    unsafe { stub.resume_at(thread, pc, sp, &image) }
}

/// The new frames do not fit, so the call that made the optimized one overflows the stack instead.
fn overflow(thread: &Thread, stub: Stub, frame: &Frame, site: &Site, rebuilt: &Rebuilt) -> Outcome {
    for lock in site.frames.iter().rev().filter_map(|description| rebuilt.object(thread, description.method_lock)) {
        thread.unlock(lock);
    }
    // SAFETY: that stub stands in for a method, so all it needs is the return address.
    unsafe { stub.resume_at(thread, vm().stub(StubCall::StackOverflow), frame.return_slot(), &[]) }
}
