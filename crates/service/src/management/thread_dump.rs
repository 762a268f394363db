//! Thread dumps, in HotSpot's format. They allocate no object, so they work when the heap is full.

use super::snapshot::{self, Snapshot};
use longship_jdk::boot::describe_exception;
use longship_jdk::natives::stack::throwable::frame_line;
use longship_jdk::properties::{VM_NAME, mode_name, vm_version};
use longship_jdk::threads::{PlatformThread, ThreadFacts};
use longship_vm::{Class, Root, Thread, ThreadStatus, console, local_time, vm};
use std::fmt::{self, Write as _};

pub(crate) fn thread_dump(thread: &mut Thread, with_synchronizers: bool) -> String {
    let snapshots = snapshot::take(thread, PlatformThread::all(thread), with_synchronizers);
    let mut dump = Dump { thread, with_synchronizers, text: String::new() };
    dump.write(&snapshots).expect("a string takes any text");
    dump.text
}

pub(super) fn heap_summary() -> String {
    let heap = vm().heap.occupancy();
    let [max, committed, used] = [vm().heap.max_bytes(), heap.committed, heap.used()].map(|bytes| bytes >> 10);
    format!("Regional heap   total reserved {max}K, committed {committed}K, used {used}K\n")
}

/// What `SIGQUIT` does.
pub(crate) fn print_thread_dump(thread: &mut Thread) {
    let flags = &vm().flags;
    let mut text = thread_dump(thread, flags.print_concurrent_locks);
    if flags.print_heap_at_sigbreak {
        text += &format!("Heap\n {}", heap_summary());
    }
    if flags.print_class_histogram {
        text += &super::histogram::take(thread).unwrap_or_else(|thrown| describe_exception(thread, thrown));
    }
    thread.blocking(|| console::print(text));
}

struct Dump<'t> {
    thread: &'t Thread,
    with_synchronizers: bool,
    text: String,
}

/// The phrase in a thread's first line, and its state.
fn state_of(snapshot: &Snapshot) -> (&'static str, String) {
    let is_in = |name: &str| snapshot.trace.frames().first().is_some_and(|frame| frame.method.name() == name);
    let state = match snapshot.status {
        ThreadStatus::Runnable => return ("runnable", "RUNNABLE".into()),
        ThreadStatus::Blocked => return ("waiting for monitor entry", "BLOCKED (on object monitor)".into()),
        ThreadStatus::Waiting => "WAITING",
        ThreadStatus::TimedWaiting => "TIMED_WAITING",
    };
    match &snapshot.awaited {
        Some(awaited) if awaited.is_monitor => ("in Object.wait()", format!("{state} (on object monitor)")),
        _ if is_in("park") => ("waiting on condition", format!("{state} (parking)")),
        _ => ("waiting on condition", format!("{state} (sleeping)")),
    }
}

impl Dump<'_> {
    fn name_of(&self, snapshot: &Snapshot) -> String {
        ThreadFacts(snapshot.thread.object.get(self.thread)).name()
    }

    fn describe(&self, object: &Root) -> String {
        let object = object.get(self.thread);
        let is_mirror = object.class().name() == "java/lang/Class";
        let subject = if is_mirror { format!(" for {}", Class::of_mirror(object)) } else { String::new() };
        format!("<{:#018x}> (a {}{subject})", object.address(), object.class())
    }

    fn write(&mut self, snapshots: &[Snapshot]) -> fmt::Result {
        let (version, mode) = (vm_version(), mode_name(vm().flags.mode));
        writeln!(self.text, "{}\nFull thread dump {VM_NAME} ({version} {mode}):\n", local_time(c"%Y-%m-%d %H:%M:%S"))?;
        for snapshot in snapshots {
            self.write_heading(snapshot)?;
            self.write_stack(snapshot)?;
            writeln!(self.text)?;
            if self.with_synchronizers {
                self.write_synchronizers(snapshot)?;
            }
        }
        let deadlocks = snapshot::deadlocks(snapshots, true);
        deadlocks.iter().try_for_each(|cycle| self.write_deadlock(cycle))?;
        if !deadlocks.is_empty() {
            writeln!(self.text, "Found {} deadlock{}.\n", deadlocks.len(), if deadlocks.len() > 1 { "s" } else { "" })?;
        }
        Ok(())
    }

    fn write_synchronizers(&mut self, snapshot: &Snapshot) -> fmt::Result {
        writeln!(self.text, "   Locked ownable synchronizers:")?;
        for synchronizer in &snapshot.synchronizers {
            writeln!(self.text, "\t- {}", self.describe(synchronizer))?;
        }
        writeln!(self.text, "{}", if snapshot.synchronizers.is_empty() { "\t- None\n" } else { "" })
    }

    fn write_heading(&mut self, snapshot: &Snapshot) -> fmt::Result {
        let PlatformThread { id, object, shared, is_daemon } = &snapshot.thread;
        let (name, priority) = (self.name_of(snapshot), ThreadFacts(object.get(self.thread)).priority());
        let (statistics, daemon) = (&shared.statistics, if *is_daemon { "daemon " } else { "" });
        let (native_id, age) = (statistics.native_id(), statistics.age().as_secs_f64());
        let cpu = statistics.cpu_time(false).unwrap_or_default().as_secs_f64() * 1e3;
        let (address, (phrase, state)) = (std::sync::Arc::as_ptr(shared).addr(), state_of(snapshot));
        write!(self.text, "\"{name}\" #{id} [{native_id}] {daemon}prio={priority} os_prio=0 cpu={cpu:.2}ms ")?;
        writeln!(self.text, "elapsed={age:.2}s tid={address:#018x} nid={native_id} {phrase}  [{:#018x}]", 0)?;
        writeln!(self.text, "   java.lang.Thread.State: {state}")
    }

    fn write_stack(&mut self, snapshot: &Snapshot) -> fmt::Result {
        for (index, frame) in snapshot.trace.frames().iter().enumerate() {
            self.text += &frame_line(frame);
            if let Some(awaited) = snapshot.awaited.as_ref().filter(|_| index == 0) {
                let verb = match (awaited.is_monitor, snapshot.status) {
                    (true, ThreadStatus::Blocked) => "waiting to lock",
                    (true, _) => "waiting on",
                    (false, _) => "parking to wait for ",
                };
                writeln!(self.text, "\t- {verb} {}", self.describe(&awaited.object))?;
            }
            for (object, _) in snapshot.monitors.iter().filter(|(_, holder)| holder.unwrap_or(0) == index) {
                writeln!(self.text, "\t- locked {}", self.describe(object))?;
            }
        }
        Ok(())
    }

    fn write_deadlock(&mut self, cycle: &[&Snapshot]) -> fmt::Result {
        writeln!(self.text, "Found one Java-level deadlock:\n=============================")?;
        for (&waiter, &holder) in cycle.iter().zip(cycle.iter().cycle().skip(1)) {
            let awaited = waiter.awaited.as_ref().expect("a deadlocked thread waits for something");
            let verb = if awaited.is_monitor { "to lock monitor" } else { "for ownable synchronizer" };
            let (name, object, holder) = (self.name_of(waiter), self.describe(&awaited.object), self.name_of(holder));
            writeln!(self.text, "\"{name}\":\n  waiting {verb} {object},\n  which is held by \"{holder}\"\n")?;
        }
        writeln!(self.text, "Java stack information for the threads listed above:\n{}", "=".repeat(51))?;
        for snapshot in cycle {
            writeln!(self.text, "\"{}\":", self.name_of(snapshot))?;
            self.write_stack(snapshot)?;
        }
        writeln!(self.text)
    }
}
