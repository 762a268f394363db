//! Figures about the VM's own parts, for the management beans.

use crate::Thread;
use crate::code::{Code, CodeKind};
use crate::events::{CodeBlob, LOGS, Topics};
use crate::{SpaceUsage, Vm};
use longship_flags::Subject;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

impl Vm {
    pub fn uptime(&self) -> Duration {
        self.started.elapsed()
    }

    /// Whether each collection is printed.
    pub fn prints_collections(&self) -> bool {
        self.log.prints_collections.load(Relaxed)
    }

    pub fn set_prints_collections(&self, is_on: bool) {
        self.log.prints_collections.store(is_on, Relaxed);
    }

    /// Whether each class is printed as it is loaded and unloaded.
    pub fn prints_classes(&self) -> bool {
        self.log.prints_classes.load(Relaxed)
    }

    pub fn set_prints_classes(&self, is_on: bool) {
        self.log.prints_classes.store(is_on, Relaxed);
        self.subscribe_logs();
    }

    pub(crate) fn subscribe_logs(&self) {
        let (logs, mut topics) = (&self.flags.logs, Topics::COLLECTIONS);
        topics.set(Topics::CLASS_LOADS, self.prints_classes() || logs.has(Subject::ClassLoad));
        topics.set(Topics::CLASS_UNLOADS, self.prints_classes() || logs.has(Subject::ClassUnload));
        topics.set(Topics::COMPILATIONS | Topics::DEOPTIMIZATIONS, logs.has(Subject::Jit));
        LOGS.set(topics);
    }

    /// All generated code whose methods are loaded. None is freed while the thread runs.
    pub fn code_blobs<'t>(&self, _running: &'t Thread) -> Vec<CodeBlob<'t>> {
        let is_whole = |code: &&Code| !matches!(&code.kind, CodeKind::Optimized(code) if code.has_lost_classes());
        self.code.all().filter(is_whole).map(Code::blob).collect()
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
