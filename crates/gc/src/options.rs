//! What the collector can be told, and where the heap then lies.

use crate::space::{GRANULE_SIZE, OVERFLOW_SIZE};
use crate::{MIB, Mapping};
use longship_abi::Encoding;
use std::io;
use std::time::Duration;

/// The most that the largest shift reaches, in round figures.
pub const MAX_HEAP_SIZE: usize = 120 << 30;

/// A heap without a base starts here, which leaves the addresses that fit 31 bits to metadata and code.
const LOW_START: usize = 2 << 30;
/// How many bases are tried.
const BASES: usize = 256;

#[derive(Clone, Debug)]
pub struct Options {
    /// The heap never has more resident. At most [`MAX_HEAP_SIZE`].
    pub max_size: usize,
    /// The collector works to stay below this while the live objects allow it.
    pub soft_max_size: usize,
    /// No memory is given back below this.
    pub initial_size: usize,
    pub max_pause: Duration,
    /// The most threads that work in a pause, and while the program runs.
    pub parallel_workers: usize,
    pub concurrent_workers: usize,
    /// Whether memory is made resident when it is committed, the initial size at once.
    pub pretouches: bool,
    /// The least shift of references, and whether they have a base although they need none.
    pub min_shift: u32,
    pub forces_base: bool,
    /// Checks the heap before and after each collection, and panics at a fault.
    pub verifies: bool,
    /// For testing: collects after this much allocation.
    pub stress_interval: Option<usize>,
    /// For testing: starts each marking as soon as the last one's regions are evacuated, and evacuates all that it can.
    pub stresses_cycles: bool,
}

impl Options {
    pub fn new(max_size: usize) -> Self {
        Self {
            max_size,
            soft_max_size: max_size,
            initial_size: 0,
            max_pause: Duration::from_millis(200),
            parallel_workers: 1,
            concurrent_workers: 1,
            pretouches: false,
            min_shift: *Encoding::SHIFTS.start(),
            forces_base: false,
            verifies: false,
            stress_interval: None,
            stresses_cycles: false,
        }
    }

    /// Reserves the heap's address space, with the least shift that reaches all of it, and with no base if it can lie low.
    pub(crate) fn reserve(&self) -> io::Result<(Mapping, Encoding)> {
        let size = self.max_size.next_multiple_of(GRANULE_SIZE) + OVERFLOW_SIZE;
        let mut encodings = (self.min_shift..=*Encoding::SHIFTS.end()).map(|shift| Encoding { shift, base: 0 });
        let low = encodings.find(|it| GRANULE_SIZE + size <= it.reach()).expect("the size is within the limit");
        let can_lie_low = !self.forces_base && LOW_START + size <= low.reach();
        for base in (usize::from(!can_lie_low)..BASES).map(|index| index * low.reach()) {
            let start = if base == 0 { LOW_START } else { base + GRANULE_SIZE };
            match Mapping::reserve_at(start..start + size) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                result => return result.map(|mapping| (mapping, Encoding { base, ..low })),
            }
        }
        Err(io::Error::other("no range of addresses is free"))
    }
}

/// The largest heap whose references have the least shift and no base, and so cost least.
pub fn largest_low_heap() -> usize {
    (Encoding::default().reach() - LOW_START - OVERFLOW_SIZE) / MIB * MIB
}
