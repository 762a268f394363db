//! What the collector tells of its work.

use std::fmt;
use std::ops::Range;
use std::time::Instant;

/// The bytes in use at one moment.
#[derive(Copy, Clone, Debug, Default)]
pub struct Occupancy {
    /// What has been allocated since the last collection.
    pub eden: usize,
    /// The young objects that have survived one.
    pub survivors: usize,
    pub old: usize,
    /// What the heap has taken from the system, or its initial size if that is more.
    pub committed: usize,
}

impl Occupancy {
    pub fn used(self) -> usize {
        self.eden + self.survivors + self.old
    }

    /// The greater of each figure.
    pub fn max(self, other: Self) -> Self {
        Self {
            eden: self.eden.max(other.eden),
            survivors: self.survivors.max(other.survivors),
            old: self.old.max(other.old),
            committed: self.committed.max(other.committed),
        }
    }
}

/// What a pause has done. All but the last collect the young generation first.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum PauseKind {
    Young,
    /// Has begun a concurrent marking.
    ConcurrentStart,
    /// Has ended one, or tried to.
    Remark,
    /// Has evacuated old regions too.
    Mixed,
    /// Has marked and compacted the whole heap.
    Full,
}

/// Why the world was stopped.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    Allocation,
    Explicit,
    /// Unloading classes may free metadata or code.
    Metadata,
    CodeCache,
    /// The concurrent work needs a pause to go on.
    Cycle,
    /// The old generation has not been looked at for a while.
    Periodic,
}

#[derive(Clone, Debug)]
pub struct Pause {
    pub kind: PauseKind,
    pub cause: Cause,
    /// From when the threads were asked to stop.
    pub time: Range<Instant>,
    pub before: Occupancy,
    pub after: Occupancy,
    /// Whether it has found out what is alive in the old generation.
    pub has_ended_marking: bool,
}

/// In the words of HotSpot's logs, which tools parse.
impl fmt::Display for PauseKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Young => "Young",
            Self::ConcurrentStart => "Young (Concurrent Start)",
            Self::Remark => "Remark",
            Self::Mixed => "Young (Mixed)",
            Self::Full => "Full",
        })
    }
}

impl Cause {
    /// HotSpot's name, where it has one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allocation => "Allocation Failure",
            Self::Explicit => "System.gc()",
            Self::Metadata => "Metadata GC Threshold",
            Self::CodeCache => "CodeCache GC Threshold",
            Self::Cycle => "Concurrent Cycle",
            Self::Periodic => "Periodic Collection",
        }
    }
}
