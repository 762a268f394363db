//! Figures about the VM's own parts, for the management beans.

use crate::Vm;
use std::time::Duration;

/// Memory outside the heap, in bytes.
#[derive(Copy, Clone)]
pub struct SpaceUsage {
    pub used: usize,
    pub max: Option<usize>,
}

impl Vm {
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn compilation_time(&self) -> Duration {
        self.jit.statistics.time()
    }

    pub fn code_usage(&self) -> SpaceUsage {
        self.code.usage()
    }

    pub fn metadata_usage(&self) -> SpaceUsage {
        self.classes.owners.usage()
    }
}
