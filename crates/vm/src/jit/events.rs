//! What the compiler is doing and has lately done, for a crash report.

use super::Task;
use crate::vm;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::fmt::Arguments;
use std::time::Duration;

const EVENTS_KEPT: usize = 20;

/// The latest events of one kind.
#[derive(Default)]
pub(crate) struct Ring(Mutex<VecDeque<(Duration, String)>>);

impl Ring {
    pub fn add(&self, event: Arguments<'_>) {
        let mut events = self.0.lock();
        if events.len() == EVENTS_KEPT {
            events.pop_front();
        }
        events.push_back((vm().started.elapsed(), event.to_string()));
    }

    /// The events, oldest first. The crashing thread may hold the lock, so this never waits for it.
    pub fn lines(&self) -> Vec<String> {
        let line = |(time, event): &(Duration, String)| format!("Event: {:.3} {event}", time.as_secs_f64());
        self.0.try_lock().map(|events| events.iter().map(line).collect()).unwrap_or_default()
    }
}

#[derive(Default)]
pub(crate) struct Events {
    pub compilations: Ring,
    pub deoptimizations: Ring,
    under_way: Mutex<Vec<Task>>,
}

/// Lists a task as under way until it is dropped.
pub(super) struct UnderWay(u32);

impl Events {
    pub(super) fn begin(&self, task: Task) -> UnderWay {
        self.under_way.lock().push(task);
        UnderWay(task.id)
    }

    /// Never waits, as [`Ring::lines`].
    pub fn tasks_under_way(&self) -> Vec<Task> {
        self.under_way.try_lock().map(|tasks| tasks.clone()).unwrap_or_default()
    }
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        vm().jit.events.under_way.lock().retain(|task| task.id != self.0);
    }
}
