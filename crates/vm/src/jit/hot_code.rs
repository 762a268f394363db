//! Finds the optimized code in which a program spends its time, so that it is compiled once more with a large budget.
//!
//! A first compilation cannot know which of a thousand methods will matter, and may have been hurried by a long queue. A compiler
//! thread that has nothing else to do asks one running thread at a time to note, at its next poll, where it is.

use super::surprises::Surprises;
use crate::code::CodeKind;
use crate::frames::Activation;
use crate::{Thread, vm};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::time::{Duration, Instant};

/// The time between two samples. It doubles, up to the second, for as long as they find nothing that could be compiled again.
const SHORTEST_INTERVAL: Duration = Duration::from_millis(4);
const LONGEST_INTERVAL: Duration = Duration::from_secs(1);
const IDLE_SAMPLES_PER_DOUBLING: u32 = 8;
/// So many more come at the shortest interval after one that has raised a suspicion. Few may land on the call that it is about.
const FOLLOW_UP_SAMPLES: u32 = 256;
/// Code is hot if it is in this many samples,
const HOT_SAMPLES: f64 = 10.0;
/// of about so many.
const REMEMBERED_SAMPLES: u32 = 2000;

#[derive(Default)]
pub(crate) struct HotCode {
    state: Mutex<State>,
    surprises: Surprises,
}

#[derive(Default)]
struct State {
    due: Option<Instant>,
    taken: u32,
    /// How many in a row have found nothing.
    idle: u32,
    follow_ups: u32,
    /// By the id of the compilation.
    counts: FxHashMap<u32, u32>,
}

impl HotCode {
    /// When the next sample is to be taken, if ever.
    pub fn due(&self) -> Option<Instant> {
        let flags = &vm().flags;
        let is_wanted = flags.recompile_hot_code && flags.inline && flags.background_compilation;
        is_wanted.then(|| *self.state.lock().due.get_or_insert_with(|| Instant::now() + SHORTEST_INTERVAL))
    }

    /// Asks some thread for a sample, if one is due.
    pub fn request_sample(&self, thread: &Thread) {
        let (mut state, now) = (self.state.lock(), Instant::now());
        if state.due.is_some_and(|due| due <= now) {
            let interval = SHORTEST_INTERVAL * (1 << (state.idle / IDLE_SAMPLES_PER_DOUBLING).min(16));
            state.due = Some(now + interval.min(LONGEST_INTERVAL));
            state.idle = state.idle.saturating_add((state.follow_ups == 0).into());
            state.follow_ups = state.follow_ups.saturating_sub(1);
            drop(state);
            vm().threads.ask_any_for_sample(thread);
        }
    }

    /// Counts the two youngest frames. A thread polls most often as it enters a method, and then it is the caller that would gain by
    /// inlining.
    pub fn take_sample(&self, thread: &mut Thread, is_at_entry: bool) {
        if self.surprises.look_at(thread, is_at_entry) {
            let mut state = self.state.lock();
            (state.idle, state.follow_ups) = (0, FOLLOW_UP_SAMPLES);
        }
        let improvable = |activation| {
            let Activation::Generated(frame) = activation else { return None };
            let CodeKind::Optimized(code) = &frame.code.kind else { return None };
            code.can_be_improved().then_some(code)
        };
        let mut candidates = thread.frames().take(2).filter_map(improvable);
        if let Some(code) = candidates.find(|code| self.state.lock().count(code.task.id)) {
            code.replace(thread);
        }
    }
}

impl State {
    /// Tells whether the code is hot.
    fn count(&mut self, id: u32) -> bool {
        (self.idle, self.taken) = (0, self.taken.wrapping_add(1));
        if self.taken.is_multiple_of(REMEMBERED_SAMPLES / 2) {
            self.counts.retain(|_, count| {
                *count /= 2;
                *count > 0
            });
        }
        let count = self.counts.entry(id).or_default();
        *count += 1;
        f64::from(*count) >= HOT_SAMPLES * vm().flags.compile_threshold_scaling
    }
}
