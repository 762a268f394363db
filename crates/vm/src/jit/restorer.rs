//! The thread that installs stored code. That takes a hundredth of the time of a compilation, so it does not wait behind one.

use super::Task;
use crate::{Thread, vm};
use parking_lot::{Condvar, Mutex};
use std::collections::VecDeque;

const STACK_SIZE: usize = 1 << 20;

/// What becomes of a task for which no stored code fits.
#[derive(Copy, Clone)]
pub(super) enum Fallback {
    /// The method is not hot yet.
    TierZero,
    Compiler,
}

#[derive(Default)]
struct Queue {
    tasks: VecDeque<(Task, Fallback)>,
    has_thread: bool,
}

#[derive(Default)]
pub(super) struct Restorer {
    queue: Mutex<Queue>,
    has_work: Condvar,
}

fn restore(thread: &mut Thread, task: Task, fallback: Fallback) {
    let _pin = task.version.method.class().pin();
    if !vm().jit.eviction.make_room(thread) {
        return task.give_up();
    }
    match fallback {
        // That thread takes the samples too.
        _ if vm().jit.stored.restore(thread, task) => vm().jit.broker.start_first_thread(),
        Fallback::TierZero => task.version.tiering.go_on_counting(task.version),
        Fallback::Compiler => vm().jit.broker.submit(thread, task),
    }
}

impl Restorer {
    pub fn submit(&'static self, thread: &mut Thread, task: Task, fallback: Fallback) {
        let mut queue = self.queue.lock();
        if !queue.has_thread && vm().flags.background_compilation {
            queue.has_thread = Thread::spawn("Code Restorer", STACK_SIZE, |thread| self.work(thread)).is_ok();
        }
        if !queue.has_thread {
            drop(queue);
            return restore(thread, task, fallback);
        }
        queue.tasks.push_back((task, fallback));
        drop(queue);
        self.has_work.notify_one();
    }

    /// Drops the tasks of classes that are being unloaded.
    pub fn forget_dead_classes(&self) {
        self.queue.lock().tasks.retain(|(task, _)| task.version.method.class().owner().is_reached());
    }

    fn work(&self, thread: &mut Thread) {
        loop {
            thread.blocking(|| self.has_work.wait_while(&mut self.queue.lock(), |queue| queue.tasks.is_empty()));
            // The queue keeps no class alive, so the thread goes on running until it has pinned the task's.
            let next = self.queue.lock().tasks.pop_front();
            if let Some((task, fallback)) = next {
                restore(thread, task, fallback);
            }
        }
    }
}
