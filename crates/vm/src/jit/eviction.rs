//! Making room in a full code cache.
//!
//! Optimized code counts nothing. To learn which is cold, all of it is put on *probation*: its calls go to tier 0, which hands
//! the first of them back, and so ends that. Code that is still on probation a while later is thrown away.

use crate::{Cause, Thread, vm};
use parking_lot::Mutex;
use std::time::{Duration, Instant};

const PROBATION: Duration = Duration::from_millis(500);
/// A probation that finds little cold code is followed by a rest. That doubles from the length of one, up to this.
const LONGEST_REST: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Eviction(Mutex<Schedule>);

#[derive(Default)]
struct Schedule {
    is_probation: bool,
    /// Of the probation or of the rest.
    end: Option<Instant>,
    rest: Duration,
}

impl Eviction {
    /// Whether it is worth optimizing a method. If the cache is full, this takes the next step towards room.
    pub fn make_room(&self, thread: &mut Thread) -> bool {
        let cache = &vm().code;
        if cache.is_full() {
            let has_evicted = vm().flags.use_code_cache_flushing && self.advance(thread);
            if has_evicted || cache.has_much_retired() {
                vm().heap.collect_concurrently(thread, Cause::CodeCache);
            }
        }
        !cache.is_full()
    }

    /// Returns whether it has thrown code away.
    fn advance(&self, _running: &Thread) -> bool {
        let mut schedule = self.0.lock();
        if schedule.end.is_some_and(|end| Instant::now() < end) {
            return false;
        }
        let mut all = vm().jit.dependents.all();
        schedule.is_probation = !schedule.is_probation;
        if schedule.is_probation {
            all.iter().for_each(|code| code.begin_probation());
            schedule.end = Some(Instant::now() + PROBATION);
            return false;
        }
        all.retain(|code| code.is_on_probation());
        all.iter().for_each(|code| code.invalidate("cold"));
        let is_ample = vm().code.has_much_retired();
        schedule.rest = if is_ample { Duration::ZERO } else { (2 * schedule.rest).clamp(PROBATION, LONGEST_REST) };
        schedule.end = Some(Instant::now() + schedule.rest);
        !all.is_empty()
    }
}
