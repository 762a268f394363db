//! Carrying an exception to its handler.

use super::stub::Stub;
use super::{deoptimize, probes, thaw, unpaired_locks};
use crate::arch::stubs::Outcome;
use crate::code::{Baseline, CodeKind};
use crate::events::{self, Event};
use crate::frames::Frame;
use crate::{Class, Constants, Handle, JavaFrame, Obj, Thread, Watches, vm};
use longship_abi::SiteState;
use longship_classfile::Kind;
use longship_compiler::interface::{ExceptionAction, Location, TrapReason};

/// Whether a handler's catch type admits an exception, if that can be told without loading a class.
fn catches(owner: Constants<'_>, catch_type: u16, thrown: &Class) -> Option<bool> {
    match owner.peek_catch_type(catch_type) {
        Some(class) => Some(thrown.is_subtype_of(class)),
        None => {
            let name = owner.pool().class_name(catch_type);
            thrown.ancestry().all(|class| Some(class.name()) != name).then_some(false)
        }
    }
}

enum Search {
    /// The index of the handler.
    Found(usize),
    NotHere,
    /// A catch type must be loaded, which can be done only once the frame is the youngest.
    NeedsLoading,
}

/// Looks for a handler. If loading a catch type fails, that error replaces the exception.
fn search(thread: &mut Thread, code: &Baseline, offset: u32, exception: &mut Handle, is_youngest: bool) -> Search {
    let (site, version, owner) = (code.site(offset), code.version, code.method().constants());
    if site.state == SiteState::Entry {
        return Search::NotHere;
    }
    if site.state == SiteState::During {
        version.profile.record_trap(site.position, TrapReason::UnexpectedException);
    }
    for (index, handler) in
        version.body.handlers.iter().enumerate().filter(|(_, handler)| handler.covers(site.position))
    {
        let Some(catch_type) = handler.catch_type else { return Search::Found(index) };
        let thrown = exception.get(thread).class();
        let is_caught = match catches(owner, catch_type, thrown) {
            Some(is_caught) => is_caught,
            None if !is_youngest => return Search::NeedsLoading,
            None => owner
                .resolve_class(thread, catch_type)
                .map(|class| exception.get(thread).is_instance_of(class))
                .unwrap_or_else(|error| {
                    *exception = thread.catch(error);
                    false
                }),
        };
        if is_caught {
            return Search::Found(index);
        }
    }
    Search::NotHere
}

/// Where a frame would catch the exception, for a debugger.
pub(super) fn handler_in<'m>(
    thread: &mut Thread,
    frame: JavaFrame<'m>,
    thrown: Handle,
) -> Option<events::Location<'m>> {
    let (position, constants) = (frame.position?, frame.method.constants());
    let handler = frame.method.decoded_version().body.handlers_at(position).find(|handler| {
        let Some(catch_type) = handler.catch_type else { return true };
        catches(constants, catch_type, thrown.get(thread).class()).unwrap_or_else(|| {
            let class = constants.resolve_class(thread, catch_type).map_err(|error| thread.catch(error));
            class.is_ok_and(|class| thrown.get(thread).is_instance_of(class))
        })
    })?;
    Some(JavaFrame { position: Some(handler.target), ..frame }.location())
}

fn release_method_lock(thread: &Thread, frame: &Frame, code: &Baseline) {
    if code.method().is_synchronized() && code.site(frame.offset()).state != SiteState::Entry {
        // SAFETY: past its entry, a synchronized method's frame holds the locked object here.
        let lock = unsafe { Obj::from_address(frame.read(Location::Stack(code.tables.frame.lock())) as usize) };
        thread.unlock(lock.expect("a method's lock is not null"));
    }
}

/// Throws `exception` in the stub's caller. Frames are given up only when the stub resumes, so once the search has passed
/// one it must not reach a safepoint.
pub(super) fn throw(thread: &mut Thread, stub: Stub, mut exception: Handle) -> Outcome {
    thaw::at_barrier(thread, stub.return_slot());
    let is_new = !thread.local().is_unwinding.take();
    if is_new
        && thread.is_watched(Watches::THROWS)
        && let Some(outcome) = probes::report_throw(thread, stub, &mut exception)
    {
        return outcome;
    }
    // Listeners reach safepoints, so a debugger has each frame made the youngest in turn, and one of tier 0.
    let is_watched = thread.is_watched(Watches::all());
    let (mut next, mut return_slot) = (stub.try_caller(thread), stub.return_slot());
    let resume_with = |thread: &Thread, exception: Handle, pc: usize, sp: usize| {
        stub.set_result(Kind::Reference, exception.get(thread).address() as u64);
        // SAFETY: each use names a handler and its frame, or the unwind stub and a return address.
        unsafe { stub.resume_at(thread, pc, sp, &[]) }
    };
    let come_back = |thread: &Thread, exception: Handle, return_slot: usize| {
        thread.local().is_unwinding.set(true);
        resume_with(thread, exception, crate::memory::window::address(vm().stubs().unwind), return_slot)
    };
    while let Some(frame) = next {
        match &frame.code.kind {
            CodeKind::Baseline(_) if is_watched && frame.registers.is_none() => {
                return come_back(thread, exception, return_slot);
            }
            CodeKind::Baseline(code) => {
                match search(thread, code, frame.offset(), &mut exception, frame.registers.is_some()) {
                    Search::Found(index) => {
                        if is_watched && thread.is_watched(Watches::THROWS) {
                            let position = Some(code.version.body.handlers[index].target);
                            let at = JavaFrame { method: code.method(), position }.location();
                            thread.post(Event::Catch { exception, at });
                        }
                        let layout = &code.tables.frame;
                        // SAFETY: the slot is the frame's own, and its expression stack is dead.
                        unsafe {
                            ((frame.sp + layout.operand(0) as usize) as *mut usize)
                                .write(exception.get(thread).address())
                        };
                        stub.with(|registers| {
                            registers.set_profile_base(frame.read(Location::Stack(layout.profile_base())) as usize)
                        });
                        return resume_with(
                            thread,
                            exception,
                            frame.code.start() + code.tables.handler(index) as usize,
                            frame.sp,
                        );
                    }
                    Search::NotHere if unpaired_locks::are_in_order(thread, &frame) => {
                        if is_watched && code.site(frame.offset()).state != SiteState::Entry {
                            probes::report_exit(thread, code.method(), None);
                        }
                        release_method_lock(thread, &frame, code)
                    }
                    Search::NotHere if frame.registers.is_some() => exception = unpaired_locks::abandon(thread, &frame),
                    // What is left to do may reach a safepoint, so the frame is made the youngest first.
                    Search::NotHere | Search::NeedsLoading => return come_back(thread, exception, return_slot),
                }
            }
            CodeKind::Optimized(code) => match code.site(frame.offset()).on_exception() {
                ExceptionAction::Unwind if !thread.is_watched(Watches::all() - Watches::THROWS) => {}
                ExceptionAction::Jump(handler) if !frame.is_marked && !is_watched => {
                    return resume_with(thread, exception, frame.code.start() + handler as usize, frame.sp);
                }
                _ => {
                    thread.local().is_unwinding.set(true);
                    return deoptimize::with_exception(thread, stub, &frame, exception);
                }
            },
            CodeKind::Stub(_) => unreachable!("a walk ends before a stub's frame"),
        }
        thaw::at_barrier(thread, frame.return_slot());
        (next, return_slot) = (frame.caller(thread.local()), frame.return_slot());
    }
    // The VM made this call. It returns as usual, and finds the exception pending.
    _ = thread.throw(exception);
    // SAFETY: the slot holds the return address of that call, and only optimized frames have theirs diverted.
    unsafe { stub.resume_at(thread, (return_slot as *const usize).read(), return_slot + size_of::<usize>(), &[]) }
}
