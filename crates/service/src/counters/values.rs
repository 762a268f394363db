//! The counters that `jps`, `jcmd` and `jstat` read, under HotSpot's names.

use super::layout::{Counters, Unit};
use crate::management::START_TIME;
use longship_jdk::boot;
use longship_jdk::properties::{VM_NAME, command_of, vm_version};
use longship_vm::{Collection, Collector, vm};
use std::time::Duration;

const TICKS_PER_SECOND: usize = 1_000_000_000;
const ROOM_FOR_A_CAUSE: usize = 80;

fn ticks(time: Duration) -> usize {
    time.as_nanos() as usize
}

fn add_identity(counters: &mut Counters) {
    let can_attach = u8::from(!vm().flags.disable_attach_mechanism);
    let texts = [
        ("sun.rt.javaCommand", command_of(&boot::launch().job)),
        ("java.rt.vmArgs", vm().flags.arguments.join(" ")),
        ("java.rt.vmFlags", String::new()),
        ("sun.rt.jvmCapabilities", format!("{can_attach:0<64}")),
        ("java.property.java.vm.name", VM_NAME.into()),
        ("java.property.java.vm.version", vm_version()),
        ("java.property.java.home", boot::launch().java_home.display().to_string()),
    ];
    texts.iter().for_each(|(name, text)| counters.text(name, text, text.len()));
    counters.number("sun.os.hrt.frequency", Unit::Hertz, TICKS_PER_SECOND);
    counters.number("sun.rt.createVmBeginTime", Unit::None, *START_TIME as usize);
}

fn add_space(counters: &mut Counters, name: &str, used: usize, capacity: usize, max: usize) {
    for (figure, bytes) in [("used", used), ("capacity", capacity), ("minCapacity", 0), ("maxCapacity", max)] {
        counters.number(&format!("sun.gc.{name}.{figure}"), Unit::Bytes, bytes);
    }
}

/// Any free region can become any generation's. As for G1, the survivors have one space, and it is full.
fn add_heap(counters: &mut Counters) {
    let (heap, max, classes) = (vm().heap.occupancy(), vm().heap.max_bytes(), vm().metadata_usage());
    let last_eden = vm().heap.journal.last().map_or(heap.committed / 2, |it| it.before.eden);
    let eden = last_eden.min(heap.committed.saturating_sub(heap.survivors + heap.old)).max(heap.eden);
    let old = heap.committed.saturating_sub(eden + heap.survivors).max(heap.old);
    add_space(counters, "generation.0", heap.eden + heap.survivors, eden + heap.survivors, max);
    add_space(counters, "generation.0.space.0", heap.eden, eden, max);
    add_space(counters, "generation.0.space.1", 0, 0, 0);
    add_space(counters, "generation.0.space.2", heap.survivors, heap.survivors, max);
    add_space(counters, "generation.1", heap.old, old, max);
    add_space(counters, "generation.1.space.0", heap.old, old, max);
    add_space(counters, "metaspace", classes.used, classes.used, classes.max.unwrap_or(classes.used));
    for (index, collector) in [Collector::Young, Collector::Full, Collector::Concurrent].into_iter().enumerate() {
        let totals = vm().heap.journal.totals(collector);
        let count = totals.last.map_or(0, |last| last.ordinal as usize);
        counters.number(&format!("sun.gc.collector.{index}.invocations"), Unit::Events, count);
        counters.number(&format!("sun.gc.collector.{index}.time"), Unit::Ticks, ticks(totals.time));
    }
    let cause = |collection: Option<Collection>| collection.map_or("No GC", |it| it.cause.name());
    counters.text("sun.gc.lastCause", cause(vm().heap.journal.last()), ROOM_FOR_A_CAUSE);
    counters.text("sun.gc.cause", cause(None), ROOM_FOR_A_CAUSE);
}

pub(super) fn current() -> Vec<u8> {
    let mut counters = Counters::default();
    add_identity(&mut counters);
    add_heap(&mut counters);
    let (loaded, unloaded) = vm().classes.counts();
    counters.number("java.cls.loadedClasses", Unit::Events, loaded);
    counters.number("java.cls.unloadedClasses", Unit::Events, unloaded);
    counters.number("java.cls.sharedLoadedClasses", Unit::Events, 0);
    counters.number("java.cls.sharedUnloadedClasses", Unit::Events, 0);
    counters.number("java.ci.totalTime", Unit::Ticks, ticks(vm().compilation_time()));
    counters.finish()
}
