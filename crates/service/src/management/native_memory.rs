//! `VM.native_memory`: where the process's memory is. The VM knows its own parts, so nothing has to be tracked.

use longship_jdk::threads::PlatformThread;
use longship_vm::{Thread, vm};

/// A size in a file such as `/proc/meminfo`, or 0 if it has none of this name.
pub(crate) fn status_bytes(file: &str, name: &str) -> usize {
    let text = std::fs::read_to_string(file).unwrap_or_default();
    let size = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.strip_suffix("kB"));
    size.and_then(|size| size.trim().parse::<usize>().ok()).unwrap_or(0) << 10
}

/// `scale` is `KB`, `MB` or `GB`.
pub(super) fn summary(thread: &Thread, scale: &str) -> Option<String> {
    let scale = scale.to_uppercase();
    let unit = 1_usize << (10 * (1 + ["KB", "MB", "GB"].iter().position(|&it| it == scale)?));
    let size = |bytes: usize| format!("{}{scale}", (bytes + unit / 2) / unit);
    let of_process = |name| size(status_bytes("/proc/self/status", name));
    let (heap, code, classes) = (vm().heap.occupancy(), vm().code_usage(), vm().metadata_usage());
    let (threads, (loaded, unloaded)) = (PlatformThread::all(thread).len(), vm().classes.counts());
    let stacks = threads * vm().flags.thread_stack_size as usize;
    let parts = [
        (
            "Java Heap",
            format!(
                "reserved={}, committed={}, used={}",
                size(vm().heap.max_bytes()),
                size(heap.committed),
                size(heap.used())
            ),
        ),
        ("Class", format!("committed={}, classes #{}", size(classes.used), loaded - unloaded)),
        ("Thread", format!("reserved={}, threads #{threads}", size(stacks))),
        ("Code", format!("reserved={}, committed={}", size(code.max.unwrap_or(code.used)), size(code.used))),
        ("Mapped files", format!("resident={}", of_process("RssFile"))),
    ];
    let parts: String = parts.iter().map(|(name, sizes)| format!("- {name:>25} ({sizes})\n")).collect();
    let (reserved, resident, peak) = (of_process("VmSize"), of_process("VmRSS"), of_process("VmHWM"));
    Some(format!(
        "\nNative Memory Tracking:\n\nTotal: reserved={reserved}, committed={resident}, peak={peak}\n\n{parts}"
    ))
}
