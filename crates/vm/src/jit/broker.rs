//! The compile queue and the threads that work it off.

use super::compilation::Effort;
use super::{Task, control};
use crate::memory::allocator;
use crate::{Thread, vm};
use longship_compiler::interface::Entry;
use parking_lot::{Condvar, Mutex};
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

/// The whole queue is ranked again after this time, or after so many times what ranking it has taken if that is longer.
const RANKING_INTERVAL: (Duration, u32) = (Duration::from_millis(2), 50);
/// A task is dropped if its method has had fewer events a second than this, while it has waited for at least so long. Its callers
/// have mostly been compiled with a copy of it. It is queued again if it gets hot again.
const STALE_RATE: f64 = 1000.0;
const STALE_WAIT: Duration = Duration::from_millis(200);
/// With this many tasks waiting, a method is barely hot if it has had fewer events a second than this while it waited. Its calls
/// then take under a thousandth of the time, and the other tasks gain more from an earlier start than it would from inlining.
const BACKLOG: usize = 12;
const BARELY_HOT_RATE: f64 = 40_000.0;
/// A shorter wait says too little about the rate.
const TELLING_WAIT: Duration = Duration::from_millis(20);

/// A compiler thread that is idle gives back the memory of its compilations, at most this often.
const CLEANING_INTERVAL: Duration = Duration::from_secs(1);

struct Queued {
    task: Task,
    /// The method's events when it was queued.
    events: u32,
    since: Instant,
    /// The call of a kernel is quick to compile and gains the most, although its own counts may be low.
    is_urgent: bool,
    /// Dropped when the task is over, which wakes a thread that waits for it.
    _waiter: Option<SyncSender<()>>,
}

impl Queued {
    /// The method's events for each second that it has waited. Optimized code, which a replacement is for, makes none.
    fn rate(&self, now: Instant) -> f64 {
        let events = f64::from(self.task.version.profile.events().wrapping_sub(self.events));
        let rate = events / (now - self.since).max(RANKING_INTERVAL.0).as_secs_f64();
        if self.task.is_replacement { BARELY_HOT_RATE } else { rate }
    }

    /// A thread that waits for the code makes no events.
    fn is_slower_than(&self, rate: f64, least_wait: Duration, now: Instant) -> bool {
        vm().flags.background_compilation && now - self.since >= least_wait && self.rate(now) < rate
    }
}

#[derive(Default)]
struct Queue {
    /// The best first, as of the last ranking.
    tasks: VecDeque<Queued>,
    next_ranking: Option<Instant>,
    threads: usize,
    idle_threads: usize,
}

impl Queue {
    fn rank(&mut self, now: Instant) {
        self.tasks.retain(|queued| {
            let is_stale = !queued.is_urgent && queued.is_slower_than(STALE_RATE, STALE_WAIT, now);
            if is_stale {
                queued.task.version.tiering.start_over(queued.task.version, queued.task.entry);
            }
            !is_stale
        });
        // The bits of a positive number are ordered as it is.
        self.tasks
            .make_contiguous()
            .sort_by_cached_key(|queued| Reverse((queued.is_urgent, queued.rate(now).to_bits())));
        self.next_ranking = Some(now + RANKING_INTERVAL.0.max(now.elapsed() * RANKING_INTERVAL.1));
    }
}

#[derive(Default)]
pub(super) struct Broker {
    queue: Mutex<Queue>,
    has_work: Condvar,
}

impl Broker {
    /// Queues a compilation, and waits for it unless compilation is in the background.
    pub fn submit(&'static self, thread: &mut Thread, task: Task) {
        let Task { version, entry, .. } = task;
        if !vm().jit.eviction.make_room(thread) {
            return task.give_up();
        }
        let (waiter, ended) = (!vm().flags.background_compilation).then(|| sync_channel(0)).unzip();
        let mut queue = self.queue.lock();
        if queue.idle_threads == 0 && queue.threads < control::compiler_thread_limit() {
            self.add_thread(&mut queue);
        }
        if queue.threads == 0 {
            // The system is out of threads for now. The method stays in tier 0 and asks again later.
            return task.give_up();
        }
        let is_urgent = entry == Entry::Method && version.is_kernel_call;
        let place = if is_urgent { 0 } else { queue.tasks.len() };
        queue.tasks.insert(
            place,
            Queued { task, is_urgent, events: version.profile.events(), since: Instant::now(), _waiter: waiter },
        );
        drop(queue);
        self.has_work.notify_one();
        if let Some(ended) = ended {
            _ = thread.blocking(|| ended.recv());
        }
    }

    fn add_thread(&'static self, queue: &mut Queue) {
        let is_first = queue.threads == 0;
        queue.threads += usize::from(control::spawn_compiler(move |thread| self.work(thread, is_first)).is_ok());
    }

    pub fn start_first_thread(&'static self) {
        let mut queue = self.queue.lock();
        if queue.threads == 0 {
            self.add_thread(&mut queue);
        }
    }

    fn wait_for_task(&self, deadline: Option<Instant>) {
        let mut queue = self.queue.lock();
        queue.idle_threads += 1;
        let is_idle = |queue: &mut Queue| queue.tasks.is_empty();
        match deadline {
            Some(deadline) => _ = self.has_work.wait_while_until(&mut queue, is_idle, deadline),
            None => self.has_work.wait_while(&mut queue, is_idle),
        }
        queue.idle_threads -= 1;
    }

    /// Drops the tasks of classes that are being unloaded.
    pub fn forget_dead_classes(&self) {
        self.queue.lock().tasks.retain(|queued| queued.task.version.method.class().owner().is_reached());
    }

    /// The task whose method has run the most often while it waited. The queue keeps no class alive, so the thread must go on
    /// running until the compilation has pinned it.
    fn next(&self, _running: &Thread) -> Option<Queued> {
        let mut queue = self.queue.lock();
        let now = Instant::now();
        if queue.next_ranking.is_none_or(|due| due <= now) {
            queue.rank(now);
        }
        let mut queued = queue.tasks.pop_front()?;
        if queue.tasks.len() >= BACKLOG && queued.is_slower_than(BARELY_HOT_RATE, TELLING_WAIT, now) {
            queued.task.effort = Effort::Sparing;
        }
        Some(queued)
    }

    fn work(&self, thread: &mut Thread, is_sampler: bool) {
        let mut next_cleaning = None;
        loop {
            let next_review = vm().jit.call_sites.review(thread);
            let next_sample = is_sampler.then(|| vm().jit.hot_code.due()).flatten();
            thread
                .blocking(|| self.wait_for_task(next_review.into_iter().chain(next_sample).chain(next_cleaning).min()));
            vm().jit.hot_code.request_sample(thread);
            let Some(queued) = self.next(thread) else {
                if next_cleaning.take_if(|due| *due <= Instant::now()).is_some() {
                    thread.blocking(allocator::give_back_free_memory);
                }
                continue;
            };
            next_cleaning.get_or_insert_with(|| Instant::now() + CLEANING_INTERVAL);
            // A failure has been reported and recorded.
            _ = queued.task.run(thread, false);
        }
    }
}
