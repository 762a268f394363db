//! Taking one sample. The stack may be in any state, so every word is a guess that the code cache has to confirm.

use super::{IS_COLLECTING, SAMPLER, UNWINDING, causes, is_on};
use crate::arch::ENTRY_WITH_PROFILE;
use crate::arch::signal;
use crate::arch::stubs::StubFrame;
use crate::code::{Code, CodeKind};
use crate::events::Location;
use crate::memory::window;
use crate::{JavaFrame, Thread, vm};
use libc::{c_int, c_void, siginfo_t, ucontext_t};
use longship_classfile::Position;
use std::cell::Cell;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Of processor time, on all threads together. The kernel's tick allows little less.
const INTERVAL_MICROSECONDS: i64 = 4000;
pub(super) const MAX_FRAMES: usize = 256;
/// How far above the stack pointer a kernel or a stub may have its return address.
const MAX_LEAF_WORDS: usize = 16;
const WORD: usize = size_of::<usize>();

thread_local! {
    static STACK_END: Cell<usize> = const { Cell::new(0) };
}

/// Lets samples read this thread's stack.
pub(crate) fn note_stack_end() {
    STACK_END.set(crate::thread::current_stack().map_or(0, |stack| stack.end));
}

pub(super) fn install(signal: c_int, handler: extern "C" fn(c_int, *mut siginfo_t, *mut c_void)) -> io::Result<()> {
    // SAFETY: all zeroes is a valid `sigaction`, and the handler has the type that `SA_SIGINFO` asks for.
    let status = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(signal, &action, std::ptr::null_mut())
    };
    if status != 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

pub(super) fn start_timer() -> io::Result<()> {
    install(libc::SIGPROF, on_tick)?;
    let interval = libc::timeval { tv_sec: 0, tv_usec: INTERVAL_MICROSECONDS };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: the call only reads the timer.
    let status = unsafe { libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) };
    if status != 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The handler stays, as a signal may be on its way.
pub(super) fn stop_timer() {
    // SAFETY: all zeroes is a timer that is off.
    unsafe { libc::setitimer(libc::ITIMER_PROF, &std::mem::zeroed(), std::ptr::null_mut()) };
}

/// A sample is the interrupted address, or a [`causes::mark`] if that is outside Java code, and then return addresses.
extern "C" fn on_tick(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
    let Some(sampler) = SAMPLER.get() else { return };
    // SAFETY: the kernel passes it for the length of the handler.
    let context = unsafe { &*context.cast::<ucontext_t>() };
    let push = |sample: &[u32]| sampler.lost_samples.fetch_add(u64::from(!sampler.ring.push(sample)), Relaxed);
    if is_on() && with_sample(context, &mut [0; MAX_FRAMES], push).is_none() {
        sampler.collecting_samples.fetch_add(1, Relaxed);
    }
}

/// `None` during a collection, which may free code.
pub(super) fn with_sample<R>(context: &ucontext_t, sample: &mut [u32], look: impl FnOnce(&[u32]) -> R) -> Option<R> {
    UNWINDING.fetch_add(1, SeqCst);
    let result = (!IS_COLLECTING.load(SeqCst)).then(|| {
        let length = unwind(signal::pc(context), signal::sp(context), signal::link_register(context), sample);
        look(&sample[..length])
    });
    UNWINDING.fetch_sub(1, SeqCst);
    result
}

/// For another profiler's signal handler: shows `visit` the Java frames of the current thread, youngest first, up to the latest call from
/// the VM. It takes no lock and allocates nothing. False during a collection.
pub fn walk_interrupted_stack(context: &ucontext_t, mut visit: impl FnMut(Location<'_>)) -> bool {
    with_sample(context, &mut [0; 4 * MAX_FRAMES], |sample| decode(sample, |frame| visit(frame.location()))).is_some()
}

/// No collection may have begun since the sample was taken.
pub(super) fn decode<'m>(sample: &[u32], mut visit: impl FnMut(JavaFrame<'m>)) {
    for (index, address) in sample.iter().map(|&offset| window::address(offset)).enumerate() {
        let Some(code) = java_code(address) else { continue };
        let end = (address - code.start()) as u32 + u32::from(index == 0);
        let mut visit = |(method, position)| visit(JavaFrame { method, position: Some(position) });
        match &code.kind {
            CodeKind::Baseline(code) => visit((code.method(), code.tables.position_before(end))),
            CodeKind::Optimized(code) if !code.has_lost_classes() => match code.sites.nearest(end) {
                Some(site) => site.places().for_each(visit),
                None => visit((code.method, Position(0))),
            },
            _ => {}
        }
    }
}

fn java_code(pc: usize) -> Option<&'static Code> {
    vm().code.find(pc).filter(|code| !matches!(code.kind, CodeKind::Stub(_)))
}

fn unwind(pc: usize, sp: usize, link: Option<usize>, sample: &mut [u32]) -> usize {
    // More than this, and the thread is on some other stack than its own.
    const MAX_STACK: usize = 1 << 30;
    let end = Some(STACK_END.get()).filter(|end| end.wrapping_sub(sp) < MAX_STACK).unwrap_or(0);
    let return_at = |slot: usize| {
        // SAFETY: the slot is in the part of this thread's stack that is in use.
        let address = (sp <= slot && slot + WORD <= end).then(|| unsafe { (slot as *const usize).read_unaligned() })?;
        Some((slot, address, java_code(address)?))
    };
    // Where a call does not store its return address, code without a frame has it in a register.
    let in_register = || link.and_then(|address| Some((sp - WORD, address, java_code(address)?)));
    let first = match java_code(pc) {
        Some(code) => {
            sample[0] = pc as u32;
            // At its first and last instructions the code has no frame.
            let entries = if matches!(code.kind, CodeKind::Baseline(_)) { ENTRY_WITH_PROFILE } else { 0 };
            let slots = if pc <= code.start() + entries as usize { [sp, sp] } else { [sp + code.frame_size(), sp] };
            match link {
                Some(_) if slots[0] == sp => in_register(),
                Some(_) => return_at(slots[0]).or_else(in_register),
                None => slots.into_iter().find_map(return_at),
            }
        }
        None => {
            // SAFETY: this reads an atomic field only.
            let anchor = unsafe { Thread::peek_current(|thread| thread.shared().anchor.load(Relaxed)) };
            let through_stub =
                anchor.filter(|&anchor| anchor >= sp).map(|anchor| StubFrame::return_slot(anchor as *mut StubFrame));
            let caller = through_stub.and_then(return_at);
            // SAFETY: the frame is between the stack pointer and a return address that has just been read.
            let call = caller.and(anchor).map(|anchor| unsafe { StubFrame::call_number(anchor as *const StubFrame) });
            sample[0] = causes::mark(call);
            caller
                .or_else(in_register)
                .or_else(|| (0..MAX_LEAF_WORDS).map(|index| sp + index * WORD).find_map(return_at))
        }
    };
    let callers = std::iter::successors(first, |&(slot, _, code)| return_at(slot + WORD + code.frame_size()));
    1 + sample[1..].iter_mut().zip(callers).map(|(word, (_, address, _))| *word = address as u32).count()
}
