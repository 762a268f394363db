//! The memory and the processors that the process may use.

mod control_group;

use control_group::ControlGroup;
use longship_flags::Flags;
use parking_lot::Mutex;
use std::time::{Duration, Instant};

/// Finding the quota reads several files, and some libraries ask for the processors all the time.
const QUOTA_LIFETIME: Duration = Duration::from_millis(20);

/// What the machine, the control group and the flags leave to this VM.
pub struct Resources {
    /// In bytes.
    pub memory: usize,
    /// Whether the control group has less memory than the machine.
    has_memory_limit: bool,
    chosen_processors: Option<usize>,
    processor_group: Option<ControlGroup>,
    /// With the time at which it was read.
    quota: Mutex<Option<(Option<usize>, Instant)>>,
}

fn system_setting(name: libc::c_int) -> usize {
    // SAFETY: `sysconf` only reads a system setting.
    unsafe { libc::sysconf(name) as usize }
}

fn processors_in_affinity_mask() -> usize {
    // The kernel allows 8192 processors, which is more than a `cpu_set_t` holds.
    let mut mask = [0_u64; 128];
    // SAFETY: the call writes no more than the size that it is given.
    unsafe { libc::sched_getaffinity(0, size_of_val(&mask), mask.as_mut_ptr().cast()) };
    mask.iter().map(|word| word.count_ones() as usize).sum::<usize>().max(1)
}

impl Resources {
    pub(crate) fn new(flags: &Flags) -> Self {
        let physical = system_setting(libc::_SC_PHYS_PAGES) * system_setting(libc::_SC_PAGESIZE);
        let [memory_group, processor_group] =
            if flags.use_container_support { ControlGroup::own(["memory", "cpu"]) } else { [None, None] };
        let limit = memory_group.and_then(|group| group.memory_limit()).filter(|&limit| limit < physical);
        Self {
            memory: flags.max_ram.map(|bytes| bytes as usize).or(limit).unwrap_or(physical),
            has_memory_limit: limit.is_some(),
            chosen_processors: flags.active_processor_count,
            processor_group,
            quota: Mutex::default(),
        }
    }

    fn quota(&self) -> Option<usize> {
        let (group, mut known) = (self.processor_group.as_ref()?, self.quota.lock());
        known.take_if(|(_, read)| read.elapsed() > QUOTA_LIFETIME);
        known.get_or_insert_with(|| (group.processor_limit(), Instant::now())).0
    }

    /// `Runtime.availableProcessors`, which may change while the VM runs.
    pub fn processors(&self) -> usize {
        self.chosen_processors.unwrap_or_else(|| processors_in_affinity_mask().min(self.quota().unwrap_or(usize::MAX)))
    }

    /// Whether a control group limits the process.
    pub fn is_containerized(&self) -> bool {
        self.has_memory_limit || self.quota().is_some_and(|quota| quota < processors_in_affinity_mask())
    }
}
