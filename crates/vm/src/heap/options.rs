//! The collector's options, from the flags and the machine.

use longship_flags::Flags;
use longship_gc::{MAX_HEAP_SIZE, Options, largest_low_heap};
use std::io;
use std::time::Duration;

const MIB: usize = 1 << 20;
/// Where memory is too scarce for a heap of this size, `MinRAMPercentage` sizes it.
const SMALL_HEAP: usize = 128 * MIB;
/// Each processor up to this many gets a worker. Beyond that, more would mostly wait for memory.
const FULLY_USED_PROCESSORS: usize = 8;

/// The initial and the maximum size of the heap, in a process that may use `memory` bytes.
fn bounds(flags: &Flags, memory: usize) -> (usize, usize) {
    let share = |percent: f64| (memory as f64 * percent / 100.0) as usize / MIB * MIB;
    let by_memory = match flags.max_ram_percentage {
        _ if share(flags.min_ram_percentage) < SMALL_HEAP => share(flags.min_ram_percentage).max(2 * MIB),
        percent => share(percent.unwrap_or(if flags.aggressive_heap { 50.0 } else { 25.0 }))
            .clamp(SMALL_HEAP, largest_low_heap()),
    };
    let by_memory = by_memory.min(flags.ergo_heap_size_limit.map_or(usize::MAX, |size| (size as usize).max(2 * MIB)));
    let initial = flags.initial_heap_size.map(|size| size as usize);
    let max = flags.max_heap_size.map_or(by_memory.max(initial.unwrap_or(0)), |size| size as usize);
    (initial.unwrap_or(share(flags.initial_ram_percentage).min(max)), max)
}

pub(super) fn choose(flags: &Flags, memory: usize, processors: usize) -> io::Result<Options> {
    let (initial_size, max_size) = bounds(flags, memory);
    if max_size > MAX_HEAP_SIZE {
        let (size, limit) = (max_size.div_ceil(MIB), MAX_HEAP_SIZE >> 30);
        return Err(io::Error::other(format!("A heap of {size} MB is over the limit. Specify at most {limit}g.")));
    }
    let by_processors =
        processors.min(FULLY_USED_PROCESSORS) + processors.saturating_sub(FULLY_USED_PROCESSORS) * 5 / 8;
    let parallel_workers = flags.parallel_gc_threads.unwrap_or(by_processors);
    Ok(Options {
        max_size,
        soft_max_size: flags.soft_max_heap_size.map_or(max_size, |size| (size as usize).max(2 * MIB)),
        initial_size,
        max_pause: Duration::from_millis(flags.max_gc_pause_millis.min(u32::MAX as usize) as u64),
        parallel_workers,
        concurrent_workers: flags.conc_gc_threads.unwrap_or(parallel_workers.div_ceil(4)),
        pretouches: flags.always_pre_touch,
        min_shift: flags.stress_reference_shift as u32,
        forces_base: flags.stress_heap_base,
        verifies: flags.verify_heap,
        stress_interval: Some(flags.stress_gc_interval as usize).filter(|&bytes| bytes > 0),
        stresses_cycles: flags.stress_concurrent_gc,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heap_follows_memory_unless_flags_say_otherwise() {
        for (options, memory, initial, max) in [
            ("", 4096, 0, 1024),
            ("", 65536, 0, 16384),
            ("", 1 << 20, 0, 30656),
            ("", 400, 0, 128),
            ("", 128, 0, 64),
            ("-XX:+AggressiveHeap", 4096, 0, 2048),
            ("-XX:ErgoHeapSizeLimit=300m", 4096, 0, 300),
            ("-Xms2g", 4096, 2048, 2048),
            ("-XX:MaxRAMPercentage=75 -XX:InitialRAMPercentage=50", 8192, 4096, 6144),
            ("-XX:MaxRAMPercentage=75", 65536, 0, 30656),
            ("-XX:MaxRAMPercentage=75 -XX:InitialRAMPercentage=50 -Xmx64m", 8192, 64, 64),
        ] {
            let flags = Flags::parse(options.split_whitespace()).unwrap();
            assert_eq!(bounds(&flags, memory * MIB), (initial * MIB, max * MIB), "{options} in {memory} MB");
        }
    }
}
