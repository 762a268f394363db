//! Figures about the VM's own parts, for the management beans.

use crate::{SpaceUsage, Vm};
use std::time::Duration;

impl Vm {
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    /// Whether each collection is printed.
    pub fn prints_collections(&self) -> &std::sync::atomic::AtomicBool {
        &self.log.prints_collections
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
