//! The start-up cache's own thread, which reads it and prefetches while the program starts, and saves it now and then.

use crate::jit::Moment;
use crate::{StartupCache, Thread, vm};
use std::time::Duration;

const STACK_SIZE: usize = 1 << 20;
/// A program that is killed has no exit to save at. So the cache is also saved after this time, and whenever that has doubled.
const FIRST_SAVE: Duration = Duration::from_secs(1);
const TIMED_SAVES: u32 = 8;

pub(crate) fn start() {
    if !vm().cache.is_on() {
        return StartupCache::say(format_args!("The cache is off"));
    }
    if !vm().jit.stored.is_on() {
        StartupCache::say(format_args!("No code is kept, as flags watch or bypass the compiler"));
    }
    // The cache does without a thread that the system refuses.
    _ = Thread::spawn("Startup Cache", STACK_SIZE, work);
}

/// Optimized code is not among this, as each piece is stored when it has been compiled.
pub(crate) fn save(moment: Moment) {
    vm().classes.checked().inspect(|ledger| ledger.save());
    vm().jit.stored.profiles.save();
    vm().prefetcher.save(moment);
}

fn work(thread: &mut Thread) {
    let mut prefetch = vm().prefetcher.begin(thread);
    prefetch.catch_up(thread);
    // The program needs it after the boot.
    thread.blocking(|| vm().classes.checked());
    for due in (0..TIMED_SAVES).map(|doublings| FIRST_SAVE * (1 << doublings)) {
        while let Some(left) = due.checked_sub(vm().started.elapsed()) {
            let pause = prefetch.catch_up(thread).map_or(left, |pause| pause.min(left));
            thread.blocking(|| std::thread::sleep(pause));
        }
        thread.blocking(|| save(Moment::Midway));
    }
}
