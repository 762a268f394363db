//! Taking one sample. The stack may be in any state, so every word is a guess that the code cache has to confirm.

use super::{SAMPLER, causes};
use crate::arch::baseline::ENTRY_WITH_PROFILE;
use crate::arch::signal;
use crate::arch::stubs::StubFrame;
use crate::code::{Code, CodeKind};
use crate::{Thread, vm};
use libc::{c_int, c_void, siginfo_t, ucontext_t};
use std::cell::Cell;
use std::io;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Of processor time, on all threads together. The kernel's tick allows little less.
const INTERVAL_MICROSECONDS: i64 = 4000;
const MAX_FRAMES: usize = 256;
/// How far above the stack pointer a kernel or a stub may have its return address.
const MAX_LEAF_WORDS: usize = 16;
const WORD: usize = size_of::<usize>();

thread_local! {
    static STACK_END: Cell<usize> = const { Cell::new(0) };
}

/// Lets samples read this thread's stack from the caller's frame down.
pub(crate) fn note_stack_end() {
    let marker = 0u8;
    STACK_END.set(std::hint::black_box(&raw const marker).addr());
}

pub(super) fn start_timer() -> io::Result<()> {
    let interval = libc::timeval { tv_sec: 0, tv_usec: INTERVAL_MICROSECONDS };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: all zeroes is a valid `sigaction`, and the handler has the type that `SA_SIGINFO` asks for.
    let has_failed = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_tick as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(libc::SIGPROF, &action, std::ptr::null_mut()) != 0
            || libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut()) != 0
    };
    if has_failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// A sample is the interrupted address, or a [`causes::mark`] if that is outside Java code, and then return addresses.
extern "C" fn on_tick(_: c_int, _: *mut siginfo_t, context: *mut c_void) {
    let Some(sampler) = SAMPLER.get() else { return };
    sampler.unwinding.fetch_add(1, SeqCst);
    if sampler.is_collecting.load(SeqCst) {
        sampler.collecting_samples.fetch_add(1, Relaxed);
    } else {
        // SAFETY: the kernel passes it for the length of the handler.
        let context = unsafe { &*context.cast::<ucontext_t>() };
        let mut sample = [0; MAX_FRAMES];
        let length = unwind(signal::pc(context), signal::sp(context), &mut sample);
        sampler.lost_samples.fetch_add(u64::from(!sampler.ring.push(&sample[..length])), Relaxed);
    }
    sampler.unwinding.fetch_sub(1, SeqCst);
}

fn java_code(pc: usize) -> Option<&'static Code> {
    vm().code.find(pc).filter(|code| !matches!(code.kind, CodeKind::Stub(_)))
}

fn unwind(pc: usize, sp: usize, sample: &mut [u32]) -> usize {
    // More than this, and the thread is on some other stack than its own.
    const MAX_STACK: usize = 1 << 30;
    let end = Some(STACK_END.get()).filter(|end| end.wrapping_sub(sp) < MAX_STACK).unwrap_or(0);
    let return_at = |slot: usize| {
        // SAFETY: the slot is in the part of this thread's stack that is in use.
        let address = (sp <= slot && slot + WORD <= end).then(|| unsafe { (slot as *const usize).read_unaligned() })?;
        Some((slot, address, java_code(address)?))
    };
    let first = match java_code(pc) {
        Some(code) => {
            sample[0] = pc as u32;
            // At its first and last instructions the code has no frame.
            let entries = if matches!(code.kind, CodeKind::Baseline(_)) { ENTRY_WITH_PROFILE } else { 0 };
            let slots = if pc <= code.start() + entries as usize { [sp, sp] } else { [sp + code.frame_size(), sp] };
            slots.into_iter().find_map(return_at)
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
            caller.or_else(|| (0..MAX_LEAF_WORDS).map(|index| sp + index * WORD).find_map(return_at))
        }
    };
    let callers = std::iter::successors(first, |&(slot, _, code)| return_at(slot + WORD + code.frame_size()));
    1 + sample[1..].iter_mut().zip(callers).map(|(word, (_, address, _))| *word = address as u32).count()
}
