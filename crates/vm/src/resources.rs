//! The memory and the processors that the process may use.

use longship_flags::Flags;
use std::fs;
use std::num::NonZero;
use std::path::Path;
use std::sync::OnceLock;

/// What the machine, the control group and the flags leave to this VM.
pub struct Resources {
    /// In bytes.
    pub memory: usize,
    /// Whether the control group has less memory than the machine.
    has_memory_limit: bool,
    uses_container: bool,
    /// Finding it reads several files, which the thread that starts the collector has time for.
    processors: OnceLock<usize>,
}

fn system_setting(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` only reads a system setting.
    unsafe { libc::sysconf(name) as usize }
}

fn processors_in_affinity_mask() -> usize {
    // SAFETY: all zeroes is an empty set, and the call writes no more than its size.
    let count = unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of_val(&set), &mut set);
        libc::CPU_COUNT(&set)
    };
    (count as usize).max(1)
}

/// The least memory limit of the process's control group and those above it, in either version of the hierarchy.
///
/// `membership` is the text of `/proc/self/cgroup`. Where a container sees only its own group, that is the root.
fn memory_limit(membership: &str, mount: &Path) -> Option<usize> {
    let limits = membership.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit_of = |group: &Path| fs::read_to_string(root.join(group).join(file)).ok()?.trim().parse().ok();
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit_of).min()
    });
    limits.min()
}

impl Resources {
    pub(crate) fn new(flags: &Flags) -> Self {
        let physical = system_setting(libc::_SC_PHYS_PAGES) * system_setting(libc::_SC_PAGESIZE);
        let membership = flags.use_container_support.then(|| fs::read_to_string("/proc/self/cgroup").ok()).flatten();
        let limit = membership.and_then(|text| memory_limit(&text, "/sys/fs/cgroup".as_ref()));
        let limit = limit.filter(|&limit| limit < physical);
        Self {
            memory: flags.max_ram.map(|bytes| bytes as usize).or(limit).unwrap_or(physical),
            has_memory_limit: limit.is_some(),
            uses_container: flags.use_container_support,
            processors: flags.active_processor_count.map_or_else(OnceLock::new, OnceLock::from),
        }
    }

    /// `Runtime.availableProcessors`.
    pub fn processors(&self) -> usize {
        *self.processors.get_or_init(|| match self.uses_container {
            true => std::thread::available_parallelism().map_or(1, NonZero::get),
            false => processors_in_affinity_mask(),
        })
    }

    /// Whether a control group limits the process.
    pub fn is_containerized(&self) -> bool {
        let has_quota =
            || std::thread::available_parallelism().is_ok_and(|it| it.get() < processors_in_affinity_mask());
        self.has_memory_limit || self.uses_container && has_quota()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_limit_of_a_group_and_its_ancestors_counts() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("a/memory.max", "500\n"),
            ("a/b/memory.max", "max\n"),
            ("a/b/c/memory.max", "900\n"),
            ("memory/memory.limit_in_bytes", "300\n"),
        ] {
            let file = mount.path().join(file);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, limit).unwrap();
        }
        assert_eq!(memory_limit("0::/a/b/c\n", mount.path()), Some(500));
        assert_eq!(memory_limit("0::/\n", mount.path()), None);
        assert_eq!(memory_limit("5:cpu:/a\n4:memory:/docker/unseen\n0::/\n", mount.path()), Some(300));
    }
}
