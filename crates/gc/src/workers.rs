//! The threads that help whoever collects.
//!
//! The thread that needs a collection does it itself, and wakes a helper only when it has work to give away. So a small pause
//! costs no switch of threads, and a program that never has a large one starts none.

use parking_lot::{Condvar, Mutex, MutexGuard};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

type Task<'a> = &'a (dyn Fn(usize) + Sync);

#[derive(Default)]
struct Job {
    /// Present while helpers may join.
    task: Option<Task<'static>>,
    invited: usize,
    joined: usize,
    /// The helpers that are inside the task.
    working: usize,
    threads: usize,
}

#[derive(Default)]
struct Shared {
    job: Mutex<Job>,
    has_invitation: Condvar,
    has_left: Condvar,
}

#[derive(Default)]
pub(crate) struct Workers(Arc<Shared>);

/// Those who may work on one task.
pub(crate) struct Crew<'a> {
    shared: &'a Arc<Shared>,
    size: usize,
    invited: AtomicUsize,
}

impl Workers {
    /// Runs `task` here with the first state, and on each helper that it invites with another. Returns when all have returned.
    pub fn run<S: Send>(&mut self, states: &mut [S], task: impl Fn(&mut S, &Crew<'_>) + Sync) {
        let crew = Crew { shared: &self.0, size: states.len(), invited: AtomicUsize::new(0) };
        let states: Vec<_> = states.iter_mut().map(Mutex::new).collect();
        let numbered = |number: usize| task(&mut states[number].lock(), &crew);
        // SAFETY: `Closing` takes the task back, and waits for those who run it, before anything that it borrows is dropped.
        self.0.job.lock().task = Some(unsafe { std::mem::transmute::<Task<'_>, Task<'static>>(&numbered) });
        let _closing = Closing(&self.0);
        numbered(0);
    }

    /// Has up to `size` workers do the items, which are begun in order.
    pub fn for_each<T: Sync>(&mut self, size: usize, items: &[T], task: impl Fn(&T) + Sync) {
        let next = AtomicUsize::new(0);
        self.run(&mut vec![(); size], |(), crew| {
            while let Some(item) = items.get(next.fetch_add(1, Relaxed)) {
                if next.load(Relaxed) < items.len() {
                    crew.invite();
                }
                task(item);
            }
        });
    }
}

struct Closing<'a>(&'a Shared);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        /// A helper that has run out of work is about to return, and waking this thread would take longer.
        const SPINS: usize = 100;
        let mut job = self.0.job.lock();
        (job.task, job.invited, job.joined) = (None, 0, 0);
        for _ in 0..SPINS {
            if job.working > 0 {
                MutexGuard::unlocked(&mut job, std::thread::yield_now);
            }
        }
        self.0.has_left.wait_while(&mut job, |job| job.working > 0);
    }
}

impl Crew<'_> {
    pub fn size(&self) -> usize {
        self.size
    }

    /// Asks one more helper to join, unless all have been asked. It may come late, or never.
    pub fn invite(&self) {
        let invite = |invited| (invited + 1 < self.size).then_some(invited + 1);
        if self.invited.fetch_update(Relaxed, Relaxed, invite).is_err() {
            return;
        }
        let mut job = self.shared.job.lock();
        if job.task.is_none() {
            return;
        }
        job.invited += 1;
        if job.threads < job.invited {
            let shared = Arc::clone(self.shared);
            // Without the thread the others do its share.
            let spawned = std::thread::Builder::new().name("GC Thread".into()).spawn(move || help(&shared));
            job.threads += usize::from(spawned.is_ok());
        }
        drop(job);
        self.shared.has_invitation.notify_one();
    }
}

fn help(shared: &Shared) {
    let mut job = shared.job.lock();
    loop {
        shared.has_invitation.wait_while(&mut job, |job| job.joined == job.invited);
        job.joined += 1;
        job.working += 1;
        let (task, number) = (job.task.expect("an invitation ends with its task"), job.joined);
        // The others would wait for ever for a helper that has unwound.
        let run = || std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| task(number)));
        MutexGuard::unlocked(&mut job, run).unwrap_or_else(|_| std::process::abort());
        job.working -= 1;
        shared.has_left.notify_one();
    }
}

/// Waits a moment for another worker, and longer when that has been in vain.
#[derive(Default)]
pub(crate) struct Backoff(u32);

impl Backoff {
    pub fn wait(&mut self) {
        const YIELDS: u32 = 1000;
        self.0 += 1;
        if self.0 < YIELDS {
            std::thread::yield_now()
        } else {
            std::thread::sleep(std::time::Duration::from_micros(50))
        }
    }
}
