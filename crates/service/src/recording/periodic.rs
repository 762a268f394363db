//! The events that the library asks for at intervals, and at the ends of chunks.

use super::buffer::BUFFER;
use super::encoding::{Fields, fields};
use super::schema::Type;
use super::vm_events::{collector_name, record};
use crate::management::{self, PEAK, START_TIME, STARTED, status_bytes};
use longship_jdk::boot;
use longship_jdk::properties::{self, VM_NAME, command_of, vm_version};
use longship_jdk::threads::PlatformThread;
use longship_vm::{Collector, Thread, vm};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

fn read(path: &str) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

/// The process's user and system time, and the machine's busy and total time, in the kernel's ticks.
fn processor_times() -> Option<[u64; 4]> {
    const USER_TIME_AFTER_NAME: usize = 11;
    let (process, machine) = (read("/proc/self/stat"), read("/proc/stat"));
    let mut own = process.rsplit_once(')')?.1.split_whitespace().skip(USER_TIME_AFTER_NAME).flat_map(str::parse);
    let all: Vec<u64> = machine.lines().next()?.split_whitespace().skip(1).take(8).flat_map(str::parse).collect();
    let (total, idle) = (all.iter().sum::<u64>(), all.get(3)? + all.get(4)?);
    Some([own.next()?, own.next()?, total - idle, total])
}

/// Since the last time, so the first gives none.
fn processor_load() -> Option<Fields<'static>> {
    static LAST: Mutex<Option<[u64; 4]>> = Mutex::new(None);
    let now = processor_times()?;
    let before = LAST.lock().replace(now)?;
    let [user, system, busy, total] = std::array::from_fn(|index| now[index].saturating_sub(before[index]) as f32);
    let [user, system, machine] =
        [user, system, busy.max(user + system)].map(|time| (time / total.max(user + system).max(1.0)).min(1.0));
    Some(fields! { "jvmUser" => user, "jvmSystem" => system, "machineTotal" => machine })
}

fn record_thread_loads(thread: &Thread, kind: &Type, ticks: i64) {
    static LAST: Mutex<BTreeMap<i64, [Duration; 3]>> = Mutex::new(BTreeMap::new());
    let mut last = LAST.lock();
    let earlier = std::mem::take(&mut *last);
    for other in PlatformThread::all(thread) {
        let statistics = &other.shared.statistics;
        let Some((user, all)) = statistics.cpu_time(true).zip(statistics.cpu_time(false)) else { continue };
        let (now, before) =
            ([user, all.saturating_sub(user), statistics.age()], earlier.get(&other.id).copied().unwrap_or_default());
        last.insert(other.id, now);
        let [user, system, time] = std::array::from_fn(|index| now[index].saturating_sub(before[index]).as_secs_f32());
        if user + system >= 1e-3 {
            let [user, system] = [user, system].map(|it| (it / (time * vm().resources.processors() as f32)).min(1.0));
            let mut buffer = BUFFER.lock();
            let id = buffer.thread(other.object.get(thread));
            buffer.add_event(kind, ticks..ticks, id, 0, fields! { "user" => user, "system" => system });
        }
    }
}

fn processor_description() -> Fields<'static> {
    let text = read("/proc/cpuinfo");
    let values = |name| {
        text.lines().filter_map(move |line| Some(line.split_once(':').filter(|it| it.0.trim() == name)?.1.trim()))
    };
    let cores: BTreeSet<_> = values("physical id").zip(values("core id")).collect();
    let model = values("model name").next().unwrap_or(std::env::consts::ARCH).to_owned();
    fields! {
        "cpu" => model.clone(), "description" => model, "sockets" => BTreeSet::from_iter(values("physical id")).len(),
        "cores" => cores.len(), "hwThreads" => values("processor").count(),
    }
}

fn flags(type_name: &str) -> Vec<Fields<'static>> {
    let describe = |flag: longship_flags::Listing| {
        let mut fields =
            fields! { "name" => flag.name, "origin" => if flag.is_given { "Command line" } else { "Default" } };
        fields.extend(match type_name {
            "bool" => fields! { "value" => flag.value == "true" },
            "ccstr" => fields! { "value" => flag.value },
            _ => fields! { "value" => flag.value.parse::<u64>().ok() },
        });
        fields
    };
    let is_chosen =
        |own: &str| own.starts_with(type_name) || type_name == "uintx" && matches!(own, "size_t" | "uint64_t");
    management::listings().into_iter().filter(|flag| is_chosen(flag.type_name)).map(describe).collect()
}

/// The fields of each event of this type that there is now. `None` for a type that Longship does not record.
fn describe(thread: &mut Thread, name: &str) -> Option<Vec<Fields<'static>>> {
    let (heap, options) = (vm().heap.occupancy(), vm().heap.options());
    let pair = |(key, value): (String, String)| fields! { "key" => key, "value" => value };
    let one = match name.strip_prefix("jdk.")? {
        "InitialSystemProperty" => return Some(properties::properties().into_iter().map(pair).collect()),
        "InitialEnvironmentVariable" => {
            return Some(
                std::env::vars_os()
                    .map(|(key, value)| pair((key.display().to_string(), value.display().to_string())))
                    .collect(),
            );
        }
        "BooleanFlag" => return Some(flags("bool")),
        "StringFlag" => return Some(flags("ccstr")),
        "UnsignedLongFlag" => return Some(flags("uintx")),
        "CPULoad" => thread.blocking(processor_load)?,
        "CPUInformation" => thread.blocking(processor_description),
        "CPUTimeStampCounter" => fields! { "osFrequency" => super::TICKS_PER_SECOND },
        "OSInformation" => fields! { "osVersion" => read("/proc/version") },
        "JVMInformation" => fields! {
            "jvmName" => VM_NAME, "jvmVersion" => vm_version(), "jvmArguments" => vm().flags.arguments.join(" "),
            "javaArguments" => command_of(&boot::launch().job), "jvmStartTime" => *START_TIME, "pid" => std::process::id(),
        },
        "ThreadDump" => fields! { "result" => management::thread_dump(thread, false) },
        "JavaThreadStatistics" => {
            let all = PlatformThread::all(thread);
            fields! {
                "activeCount" => all.len(), "daemonCount" => all.iter().filter(|it| it.is_daemon).count(),
                "accumulatedCount" => STARTED.load(Relaxed), "peakCount" => PEAK.load(Relaxed),
            }
        }
        "ClassLoadingStatistics" => {
            let (loaded, unloaded) = vm().classes.counts();
            fields! { "loadedClassCount" => loaded, "unloadedClassCount" => unloaded }
        }
        "PhysicalMemory" => {
            let [total, available] = ["MemTotal", "MemAvailable"].map(|name| status_bytes("/proc/meminfo", name));
            fields! { "totalSize" => total, "usedSize" => total.saturating_sub(available) }
        }
        "ResidentSetSize" => {
            let [size, peak] = ["VmRSS", "VmHWM"].map(|name| status_bytes("/proc/self/status", name));
            fields! { "size" => size, "peak" => peak }
        }
        "GCHeapMemoryUsage" => {
            fields! { "used" => heap.used(), "committed" => heap.committed, "max" => options.max_size }
        }
        "GCHeapConfiguration" => fields! {
            "minSize" => options.initial_size, "initialSize" => options.initial_size, "maxSize" => options.max_size,
            "usesCompressedOops" => true, "objectAlignment" => vm().heap.alignment(), "heapAddressBits" => 32,
        },
        "GCConfiguration" => fields! {
            "youngCollector" => collector_name(Collector::Young), "oldCollector" => collector_name(Collector::Concurrent),
            "parallelGCThreads" => options.parallel_workers, "concurrentGCThreads" => options.concurrent_workers,
            "usesDynamicGCThreads" => true, "isExplicitGCDisabled" => vm().flags.disable_explicit_gc,
            "isExplicitGCConcurrent" => vm().flags.explicit_gc_invokes_concurrent, "pauseTarget" => i64::MIN,
        },
        _ => return None,
    };
    Some(vec![one])
}

pub(super) fn emit(thread: &mut Thread, kind: &Type, ticks: i64) {
    match &*kind.name {
        _ if Type::wanted(&kind.name).is_none() => {}
        "jdk.ThreadCPULoad" => record_thread_loads(thread, kind, ticks),
        name @ "jdk.ThreadAllocationStatistics" => PlatformThread::all(thread).iter().for_each(|it| {
            let (allocated, object) = (it.shared.allocated_bytes(), it.object.get(thread));
            record(
                name,
                None,
                ticks..ticks,
                |buffer| fields! { "allocated" => allocated, "thread" => buffer.thread(object) },
            );
        }),
        name => {
            describe(thread, name).into_iter().flatten().for_each(|fields| record(name, None, ticks..ticks, |_| fields))
        }
    }
}
