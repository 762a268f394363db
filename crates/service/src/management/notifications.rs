//! Telling listeners of collections, and of a pool's crossing a threshold. One thread looks at the pools after each collection:
//! nothing else changes the old generation, and growing metadata brings collections about.

use super::memory::{self, COLLECTOR, Manager, POOLS, Pool, Usage};
use longship_jdk::natives::builtin::builtin;
use longship_jdk::threads::{report_uncaught, spawn_daemon};
use longship_vm::{ClassKey, Collection, Collector, Handle, MethodKey, NativeMethod, Result, Root, Thread, vm};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

static SENSOR: ClassKey = ClassKey::new("sun/management/Sensor");
static TRIGGER: MethodKey = MethodKey::new(&SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
static CLEAR: MethodKey = MethodKey::new(&SENSOR, "clear", "(I)V");
static GET_BUILDER: MethodKey =
    MethodKey::new(&COLLECTOR, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;");
static NOTIFY: MethodKey = MethodKey::new(
    &COLLECTOR,
    "createGCNotification",
    "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
);

struct Threshold {
    sensor: OnceLock<Root>,
    /// 0 turns it off.
    bytes: AtomicI64,
    is_exceeded: AtomicBool,
}

type Thresholds = [Threshold; POOLS.len()];

/// Reports once each time that use rises past it. By `Pool as usize`, like the next.
static USAGE: Thresholds = [const { Threshold::new() }; _];
/// Reports after every collection of the old generation that leaves as much.
static AFTER_COLLECTION: Thresholds = [const { Threshold::new() }; _];
/// Whether the collectors have listeners, by `Collector as usize`.
static HAS_LISTENERS: [AtomicBool; 3] = [const { AtomicBool::new(false) }; 3];

pub(super) fn find(name: &str) -> Option<NativeMethod> {
    let set_sensor = |thresholds: &'static Thresholds| {
        builtin(move |thread: &mut Thread, pool: Handle, sensor: Handle| {
            thresholds[Pool::of(pool.get(thread)) as usize].sensor.get_or_init(|| Root::new(sensor.get(thread)));
            ensure_watcher(thread)
        })
    };
    let set_bytes = |thresholds: &'static Thresholds| {
        builtin(move |thread: &mut Thread, pool: Handle, _previous: i64, bytes: i64| {
            thresholds[Pool::of(pool.get(thread)) as usize].bytes.store(bytes, Relaxed);
            Ok(())
        })
    };
    Some(match name {
        "setPoolUsageSensor" => set_sensor(&USAGE),
        "setPoolCollectionSensor" => set_sensor(&AFTER_COLLECTION),
        "setUsageThreshold0" => set_bytes(&USAGE),
        "setCollectionThreshold0" => set_bytes(&AFTER_COLLECTION),
        "setNotificationEnabled" => builtin(|thread: &mut Thread, _: Handle, collector: Handle, is_enabled: bool| {
            HAS_LISTENERS[memory::collector_of(collector.get(thread)) as usize].store(is_enabled, Relaxed);
            ensure_watcher(thread)
        }),
        _ => return None,
    })
}

fn ensure_watcher(thread: &mut Thread) -> Result<()> {
    static IS_RUNNING: AtomicBool = AtomicBool::new(false);
    if IS_RUNNING.swap(true, Relaxed) {
        return Ok(());
    }
    let mut next = vm().heap.journal.last().map_or(0, |last| last.number + 1);
    let watch = move |thread: &mut Thread| loop {
        let collection = vm().heap.journal.wait_for(thread, next);
        next = collection.number + 1;
        thread.scope(|thread| report(thread, &collection).unwrap_or_else(|thrown| report_uncaught(thread, thrown)));
    };
    spawn_daemon(thread, "Notification Thread", watch).inspect_err(|_| IS_RUNNING.store(false, Relaxed))
}

fn report(thread: &mut Thread, collection: &Collection) -> Result<()> {
    for pool in POOLS {
        USAGE[pool as usize].check(thread, pool.usage(collection.after), false)?;
    }
    if collection.has_collected_old {
        AFTER_COLLECTION[Pool::Old as usize].check(thread, Pool::Old.usage(collection.after), true)?;
    }
    if !HAS_LISTENERS[collection.collector() as usize].load(Relaxed) {
        return Ok(());
    }
    let manager = Manager::Collector(collection.collector());
    let action = match collection.collector() {
        Collector::Young => "end of minor GC",
        Collector::Concurrent => "end of concurrent GC pause",
        Collector::Full => "end of major GC",
    };
    let bean = manager.bean(thread)?;
    let builder = GET_BUILDER.call(thread, &[bean.into()])?.reference().expect("a collector has a builder");
    let info = memory::describe(thread, builder, collection)?;
    let (name, action) = (thread.new_string(manager.name())?, thread.new_string(action)?);
    let (time, cause) = (longship_vm::clock::current_time_millis(), thread.new_string(collection.cause.name())?);
    NOTIFY.call(thread, &[bean.into(), time.into(), name.into(), action.into(), cause.into(), info.into()]).map(drop)
}

impl Threshold {
    const fn new() -> Self {
        Self { sensor: OnceLock::new(), bytes: AtomicI64::new(0), is_exceeded: AtomicBool::new(false) }
    }

    fn check(&self, thread: &mut Thread, usage: Usage, repeats: bool) -> Result<()> {
        let Some(sensor) = self.sensor.get().map(|sensor| sensor.handle(thread)) else { return Ok(()) };
        let is_exceeded = (1..=usage.used as i64).contains(&self.bytes.load(Relaxed));
        let was_exceeded = self.is_exceeded.swap(is_exceeded, Relaxed);
        if is_exceeded && (repeats || !was_exceeded) {
            let usage = usage.to_java(thread)?;
            TRIGGER.call(thread, &[sensor.into(), 1.into(), usage.into()])?;
        } else if was_exceeded && !is_exceeded {
            CLEAR.call(thread, &[sensor.into(), 0.into()])?;
        }
        Ok(())
    }
}
