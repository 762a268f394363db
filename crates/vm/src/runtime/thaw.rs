//! Copying a continuation's frames back to the stack, a few at a time.
//!
//! Each frame goes where it would lie if all were thawed, so the stack overflows at the same depth. The oldest that has been
//! thawed returns to a *barrier*, `StubCall::Thaw`, which fills the next part of the gap.

use super::stub::Stub;
use crate::arch::stubs::Outcome;
use crate::code::CodeKind;
use crate::frames::StackChunk;
use crate::frames::mounted::Mounted;
use crate::{Thread, Watches, vm};
use longship_abi::StubCall;

const WORD: usize = size_of::<usize>();

/// About this many bytes are thawed at first, as a thread often returns through few frames before it leaves again. Each barrier
/// thaws as much as has been since the mount, up to the second size.
const FIRST_STEP: usize = 256;
const LONGEST_STEP: usize = 4 << 10;
/// No barrier is worth leaving fewer bytes than this.
const LEAST_REST: usize = 512;

/// Frames on their way to the stack. Their words are in the thread's `frame_image`.
struct Thawed {
    sp: usize,
    /// For those that must deoptimize, the slot with the return address, and that address.
    diverted: Vec<(usize, usize)>,
}

impl Thawed {
    /// Takes the youngest frames out of the innermost continuation's chunk.
    fn take(thread: &Thread, chunk: StackChunk<'_>) -> Self {
        chunk.claim(thread);
        let (stack, continuations) = (chunk.stack(), &thread.local().continuations);
        let Mounted { base, thawed_bytes, .. } = continuations.innermost().expect("the continuation is mounted");
        let (sp, step) = (base - stack.len(), thawed_bytes.clamp(FIRST_STEP, LONGEST_STEP));
        // Code that has become wrong has its frames marked at a safepoint, which cannot reach these.
        // Nor can a debugger.
        let is_watched = thread.is_watched(Watches::all() - Watches::THROWS);
        let may_be_wrong = chunk.header().inspections != vm().threads.inspections() || is_watched;
        let (mut end, mut diverted) = (stack.end, Vec::new());
        if may_be_wrong || stack.len() > step + LEAST_REST {
            for frame in chunk.frames() {
                let is_wrong =
                    || matches!(&frame.code.kind, CodeKind::Optimized(code) if is_watched || code.is_invalidated());
                if may_be_wrong && (frame.is_marked || is_wrong()) {
                    diverted.push((sp + (frame.sp - WORD - stack.start), frame.pc));
                }
                if (stack.start + step..stack.end - LEAST_REST).contains(&frame.return_slot()) {
                    end = frame.return_slot();
                    break;
                }
            }
        }
        let (words, mut image) = ((end - stack.start) / WORD, thread.local().frame_image.borrow_mut());
        image.clear();
        image.extend(chunk.words()[..words].iter().map(|&word| word as u64));
        image.extend((end < stack.end).then(|| vm().stub(StubCall::Thaw) as u64));
        for &(slot, _) in &diverted {
            image[(slot - sp) / WORD] = vm().stub(StubCall::DeoptimizeOnReturn) as u64;
        }
        chunk.pop(words);
        continuations.update(|mounted| {
            (mounted.thawed_end, mounted.thawed_bytes) = (sp + words * WORD, thawed_bytes + words * WORD)
        });
        Self { sp, diverted }
    }

    fn record_diversions(self, thread: &Thread) {
        let mut all = thread.local().diverted_returns.borrow_mut();
        // While an exception is on its way, younger frames may still have entries.
        let index = all.partition_point(|entry| entry.0 >= self.sp);
        all.splice(index..index, self.diverted.into_iter().rev());
    }
}

/// Goes on at `pc`, on top of the youngest frames of the continuation that the stub stands in for.
///
/// # Safety
/// The code at `pc` must expect what the chunk's stack starts with.
pub(super) unsafe fn youngest(thread: &Thread, stub: Stub, chunk: StackChunk<'_>, pc: usize) -> Outcome {
    let thawed = Thawed::take(thread, chunk);
    // SAFETY: the caller's contract. The image stays as it is until the thread next enters the VM.
    let outcome = unsafe { stub.resume_at(thread, pc, thawed.sp, &thread.local().frame_image.borrow()) };
    thawed.record_diversions(thread);
    outcome
}

/// Thaws more frames if the return address at `slot` stands for the barrier. It reaches no safepoint.
#[inline]
pub(super) fn at_barrier(thread: &Thread, slot: usize) {
    if let Some(mounted) = thread.local().continuations.with_barrier_at(slot) {
        let chunk = StackChunk::of_continuation(mounted.continuation.get(thread)).expect("the frames are in the chunk");
        let (thawed, image) = (Thawed::take(thread, chunk), thread.local().frame_image.borrow());
        // SAFETY: the gap starts at the slot, and has room for all that was in the chunk.
        unsafe { (slot as *mut u64).copy_from_nonoverlapping(image.as_ptr(), image.len()) };
        thawed.record_diversions(thread);
        if vm().cpu.frame_pointer {
            super::frame_links::renew(thread, slot, slot + image.len() * WORD);
        }
    }
}

/// Serves `StubCall::Thaw`.
pub(super) fn on_return(thread: &Thread, stub: Stub) {
    at_barrier(thread, stub.return_slot());
    if vm().cpu.frame_pointer {
        stub.with(|frame| frame.set_frame_pointer(super::frame_links::renew(thread, stub.return_slot(), 0)));
    }
}
