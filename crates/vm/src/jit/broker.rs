//! The compile queue and the threads that work it off.

use super::view::View;
use super::{Compiled, report};
use crate::code::{Counter, Version};
use crate::{Thread, vm};
use longship_compiler::interface::{Bailout, Entry, MethodId, Options, Request};
use longship_x64::cpu::Cpu;
use parking_lot::{Condvar, Mutex};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{SyncSender, sync_channel};

const COMPILER_STACK_SIZE: usize = 16 << 20;
const MAX_COMPILER_THREADS: usize = 4;
/// How many tasks are looked at to choose the next.
const CHOICE_WINDOW: usize = 64;

thread_local! {
    static IS_COMPILING: Cell<bool> = const { Cell::new(false) };
}

/// Whether the current thread is inside the compiler, where a panic only abandons the compilation.
pub fn is_compiling() -> bool {
    IS_COMPILING.get()
}

/// One compilation.
#[derive(Copy, Clone)]
pub(super) struct Task {
    pub id: u32,
    pub version: &'static Version,
    pub entry: Entry,
}

struct Queued {
    task: Task,
    /// The method's events when it was queued.
    events: u32,
    /// Dropped when the task is over, which wakes a thread that waits for it.
    _waiter: Option<SyncSender<()>>,
}

#[derive(Default)]
struct Queue {
    tasks: Vec<Queued>,
    last_id: u32,
    threads: usize,
    idle_threads: usize,
}

#[derive(Default)]
pub(super) struct Broker {
    queue: Mutex<Queue>,
    has_work: Condvar,
}

fn events(version: &Version) -> u32 {
    version.profile.count(Counter::Invocations).wrapping_add(version.profile.count(Counter::LoopIterations))
}

/// One processor is left to the program.
fn thread_limit() -> usize {
    std::thread::available_parallelism().map_or(1, |count| (count.get() / 2).clamp(1, MAX_COMPILER_THREADS))
}

impl Broker {
    /// Queues a compilation, and waits for it unless compilation is in the background.
    pub fn submit(&'static self, thread: &mut Thread, version: &'static Version, entry: Entry) {
        static THREAD_LIMIT: std::sync::LazyLock<usize> = std::sync::LazyLock::new(thread_limit);
        let (waiter, ended) = (!vm().flags.background_compilation).then(|| sync_channel(0)).unzip();
        let mut queue = self.queue.lock();
        if queue.idle_threads == 0 && queue.threads < *THREAD_LIMIT {
            let spawned = Thread::spawn("Compiler Thread", COMPILER_STACK_SIZE, |thread| self.work(thread));
            queue.threads += usize::from(spawned.is_ok());
        }
        if queue.threads == 0 {
            // The system is out of threads for now. The method stays in tier 0 and asks again later.
            return version.tiering.start_over(version, entry);
        }
        queue.last_id += 1;
        let task = Task { id: queue.last_id, version, entry };
        queue.tasks.push(Queued { task, events: events(version), _waiter: waiter });
        drop(queue);
        self.has_work.notify_one();
        if let Some(ended) = ended {
            _ = thread.blocking(|| ended.recv());
        }
    }

    /// The task whose method has run the most while it waited.
    fn next(&self) -> Queued {
        let mut queue = self.queue.lock();
        queue.idle_threads += 1;
        self.has_work.wait_while(&mut queue, |queue| queue.tasks.is_empty());
        queue.idle_threads -= 1;
        let candidates = queue.tasks.iter().enumerate().take(CHOICE_WINDOW).rev();
        let (hottest, _) = candidates
            .max_by_key(|(_, queued)| events(queued.task.version).wrapping_sub(queued.events))
            .expect("not empty");
        queue.tasks.remove(hottest)
    }

    fn work(&self, thread: &mut Thread) {
        let cpu = Cpu::detect();
        loop {
            let queued = thread.blocking(|| self.next());
            if let Err(Bailout(reason)) = compile(thread, queued.task, cpu) {
                report::skipped(queued.task, &reason);
                if vm().flags.abort_vm_on_compilation_failure {
                    crate::fatal(format_args!("the compilation of {:?} failed: {reason}", queued.task.version.method));
                }
                queued.task.version.tiering.finish(queued.task.entry, None);
            }
        }
    }
}

fn compile(thread: &mut Thread, task: Task, cpu: Cpu) -> Result<(), Bailout> {
    let flags = &vm().flags;
    let options = Options {
        verify: flags.verify_compiler || cfg!(debug_assertions),
        inline: flags.inline,
        collect_remarks: flags.print_inlining,
        ..Options::default()
    };
    let request = Request { method: MethodId(task.version.method.address()), entry: task.entry, options };
    let (outcome, objects) = View::open(thread, |view| {
        report::started(task);
        IS_COMPILING.set(true);
        // The view is the only state that outlives a panic, and all that is taken from it is its roots.
        catch_unwind(AssertUnwindSafe(|| longship_x64::optimized::compile(view, &request, &vm().stubs().shared, cpu)))
    });
    IS_COMPILING.set(false);
    let code = outcome.unwrap_or_else(|_| Err(Bailout("the compiler panicked".into())))?;
    report::remarks(&code.remarks);
    Compiled::install(thread, task, code, objects)
}
