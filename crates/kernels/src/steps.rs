//! Kernels whose input may be so long that they would hold up a safepoint.
//!
//! They work in steps, and decline between two if the world is to stop. The method's own code, which polls, then does the job.
//! None of them changes its input, so that may start again.

use super::vector::Vector;
use super::{Array, bytes, hash, text};
use longship_compiler::interface::Kernel;
use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The VM sets this while it waits for threads to stop.
pub static IS_STOP_WANTED: AtomicBool = AtomicBool::new(false);

/// The elements of one step, which takes well under a millisecond.
pub(crate) const STEP: i32 = 1 << 20;

/// Shows `step` how many elements are done and how many to do next. It gives the result so far, or the final one.
#[inline(always)]
fn in_steps(count: i32, mut step: impl FnMut(i32, i32) -> Option<ControlFlow<i32, i32>>) -> Option<i32> {
    if count <= STEP {
        return step(0, count).map(|(Break(result) | Continue(result))| result);
    }
    let mut done = 0;
    loop {
        let next = (count - done).min(STEP);
        let flow = step(done, next)?;
        done += next;
        match flow {
            Break(result) => return Some(result),
            Continue(result) if done == count => return Some(result),
            Continue(_) if IS_STOP_WANTED.load(Relaxed) => return None,
            Continue(_) => {}
        }
    }
}

/// Carries `state` through the items, `per_step` of them at a time. The caller stores the state only if it gets it back.
#[inline(always)]
pub(crate) fn fold<T, S>(items: &[T], per_step: usize, mut state: S, mut step: impl FnMut(S, &[T]) -> S) -> Option<S> {
    let mut rest = items;
    loop {
        let next;
        (next, rest) = rest.split_at(rest.len().min(per_step));
        state = step(state, next);
        if rest.is_empty() {
            return Some(state);
        } else if IS_STOP_WANTED.load(Relaxed) {
            return None;
        }
    }
}

#[inline(always)]
fn until_found(index: i32) -> ControlFlow<i32, i32> {
    if index < 0 { Continue(index) } else { Break(index) }
}

/// For a step that counts the elements that pass.
#[inline(always)]
fn while_all_pass(done: i32, wanted: i32, passed: i32) -> ControlFlow<i32, i32> {
    if passed == wanted { Continue(done + passed) } else { Break(done + passed) }
}

macro_rules! index_of {
    ($($name:ident),+) => {$(
        #[inline(always)]
        pub(crate) fn $name<V: Vector>(array: Array, value: i32, from: i32, to: i32) -> Option<i32> {
            in_steps(to.checked_sub(from)?, #[inline(always)] |done, next| {
                text::$name::<V>(array, value, from + done, from + done + next).map(until_found)
            })
        }
    )+};
}

index_of!(index_of_byte, index_of_char);

macro_rules! search {
    ($($name:ident),+) => {$(
        #[inline(always)]
        pub(crate) fn $name<V: Vector>(text: Array, count: i32, pattern: Array, length: i32, from: i32) -> Option<i32> {
            in_steps(count.checked_sub(from)?, #[inline(always)] |done, next| {
                let end = (from + done + next).saturating_add(length.max(0)).min(count);
                text::$name::<V>(text, end, pattern, length, from + done).map(until_found)
            })
        }
    )+};
}

search!(search_bytes, search_chars, search_mixed);

#[inline(always)]
#[allow(clippy::extra_unused_type_parameters, reason = "every kernel is instantiated in the same way")]
pub(crate) fn mixed_mismatch<V>(bytes: Array, chars: Array, count: i32) -> Option<i32> {
    in_steps(
        count,
        #[inline(always)]
        |done, next| {
            let index = text::mixed_mismatch(bytes.read(done, next)?, chars.read(done, next)?);
            Some(index.map_or(Continue(-1), |index| Break(done + index as i32)))
        },
    )
}

#[inline(always)]
pub(crate) fn inflate<V: Vector>(source: Array, from: i32, target: Array, to: i32, count: i32) -> Option<i32> {
    in_steps(
        count,
        #[inline(always)]
        |done, next| {
            text::inflate::<V>(source, from.checked_add(done)?, target, to.checked_add(done)?, next).map(Continue)
        },
    )
}

#[inline(always)]
pub(crate) fn compress<V: Vector>(
    source: Array,
    from: i32,
    target: Array,
    to: i32,
    count: i32,
    mask: i32,
) -> Option<i32> {
    in_steps(
        count,
        #[inline(always)]
        |done, next| {
            let passed =
                text::compress::<V>(source, from.checked_add(done)?, target, to.checked_add(done)?, next, mask)?;
            Some(while_all_pass(done, next, passed))
        },
    )
}

#[inline(always)]
pub(crate) fn count_positives<V: Vector>(array: Array, from: i32, count: i32) -> Option<i32> {
    in_steps(
        count,
        #[inline(always)]
        |done, next| {
            Some(while_all_pass(done, next, text::count_positives::<V>(array, from.checked_add(done)?, next)?))
        },
    )
}

#[inline(always)]
pub(crate) fn hash<V: Vector>(array: Array, from: i32, count: i32, mut so_far: i32, element: i32) -> Option<i32> {
    in_steps(
        count,
        #[inline(always)]
        |done, next| {
            so_far = hash::hash::<V>(array, from.checked_add(done)?, next, so_far, element)?;
            Some(Continue(so_far))
        },
    )
}

/// The two are equally long, and not empty.
#[inline(always)]
pub(crate) fn mismatch<V: Vector>(first: &[u8], second: &[u8]) -> i64 {
    let mut done = 0;
    loop {
        let end = first.len().min(done + STEP as usize);
        match bytes::mismatch::<V>(&first[done..end], &second[done..end]) {
            Some(offset) => return (done + offset) as i64,
            None if end == first.len() => return -1,
            None if IS_STOP_WANTED.load(Relaxed) => return Kernel::DECLINED,
            None => done = end,
        }
    }
}
