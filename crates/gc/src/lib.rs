//! Internal to Longship: the garbage collector. `docs/heap.md` describes it as a whole.
//!
//! It is generational and works on equal regions. A pause copies the young objects and a few old regions. The old generation is
//! marked concurrently, by incremental update: the write barrier's log, which young collections need anyway, shows the marker
//! what has changed behind it. The last resort is a parallel compaction in place.
//!
//! The collector sees the VM only through [`Host`], and has no global state.

mod allocation;
mod barrier;
mod bitmap;
mod candidates;
mod collector;
mod compaction;
mod control;
mod cycle;
mod evacuation;
mod heap;
mod host;
mod mapping;
mod marking;
mod mutator;
mod object;
mod options;
mod policy;
mod pool;
mod prefetch;
mod references;
mod regions;
mod report;
mod slot;
mod space;
#[cfg(test)]
mod tests;
mod verify;
mod workers;

pub use heap::Heap;
pub use host::{Host, RootScope, Shape, Strength};
pub use mapping::{Mapping, page_size};
pub use mutator::Mutator;
pub use object::{Object, PAIR_ALIGNMENT};
pub use options::{MAX_HEAP_SIZE, Options, largest_low_heap};
pub use report::{Cause, Occupancy, Pause, PauseKind};
pub use slot::Slot;

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
