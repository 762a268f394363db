//! The table of regions: what each holds, for those who must know without a lock.

use crate::mapping::Table;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU16, AtomicU32, Ordering::Relaxed};

pub(crate) const REGION_SHIFT: u32 = 18;
pub(crate) const REGION_SIZE: usize = 1 << REGION_SHIFT;
/// A larger object is *large*: it lies among its like, may cross regions, and is never copied. Any other lies inside one region,
/// so at most an eighth of that is lost at its end.
pub(crate) const MAX_ORDINARY_SIZE: usize = REGION_SIZE / 8;

/// What a region holds.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
pub(crate) enum Kind {
    Free,
    Old,
    /// Old, and in a batch that a later pause is to evacuate.
    Candidate,
    /// Takes the young objects that survive the current pause.
    Survivor,
    /// Large objects or parts of them, of both generations.
    Large,
    Young,
    /// Young, and its live objects become old where they are in the current pause.
    PromotedInPlace,
    /// A candidate that the current pause empties.
    Evacuating,
}

impl Kind {
    /// Whether an object in it may be one that the current pause collects.
    #[inline(always)]
    pub fn may_be_collected(self) -> bool {
        self >= Self::Large
    }

    /// Whether it is in use for ordinary objects.
    pub fn is_ordinary(self) -> bool {
        !matches!(self, Self::Free | Self::Large)
    }
}

/// The address of a region.
#[derive(Copy, Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Region(usize);

impl Region {
    #[inline(always)]
    pub fn containing(address: usize) -> Self {
        Self(address & !(REGION_SIZE - 1))
    }

    /// The regions that have a part of the range.
    pub fn overlapping(range: Range<usize>) -> impl DoubleEndedIterator<Item = Self> {
        (range.start >> REGION_SHIFT..range.end.div_ceil(REGION_SIZE)).map(|number| Self(number << REGION_SHIFT))
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.0
    }

    pub fn range(self) -> Range<usize> {
        self.0..self.0 + REGION_SIZE
    }
}

/// The part of [`Regions`] that tracing reads for each reference, small enough to be held in registers.
#[derive(Copy, Clone)]
pub(crate) struct Kinds<'a> {
    start: usize,
    table: &'a [AtomicU8],
}

impl Kinds<'_> {
    /// The number of the region with this address, for tables.
    #[inline(always)]
    pub fn index(self, address: usize) -> usize {
        address.wrapping_sub(self.start) >> REGION_SHIFT
    }

    #[inline(always)]
    pub fn at(self, address: usize) -> Kind {
        // SAFETY: the table starts as `Free`, and only kinds are stored in it.
        unsafe { std::mem::transmute::<u8, Kind>(self.table[self.index(address)].load(Relaxed)) }
    }
}

pub(crate) struct Regions {
    range: Range<usize>,
    kinds: Table<AtomicU8>,
    /// For a candidate, the number of its batch.
    batches: Table<AtomicU16>,
    /// How many holds there are on objects that start in the region.
    pins: Table<AtomicU32>,
    /// Whether the current pause has left a live object in the region.
    is_retained: Table<AtomicBool>,
}

impl Regions {
    pub fn new(range: Range<usize>) -> io::Result<Self> {
        let count = range.len() / REGION_SIZE;
        Ok(Self {
            range,
            kinds: Table::new(count)?,
            batches: Table::new(count)?,
            pins: Table::new(count)?,
            is_retained: Table::new(count)?,
        })
    }

    pub fn range(&self) -> Range<usize> {
        self.range.clone()
    }

    pub fn count(&self) -> usize {
        self.kinds.len()
    }

    #[inline(always)]
    pub fn kinds(&self) -> Kinds<'_> {
        Kinds { start: self.range.start, table: &self.kinds }
    }

    #[inline(always)]
    pub fn index(&self, region: Region) -> usize {
        self.kinds().index(region.start())
    }

    #[inline(always)]
    pub fn kind(&self, region: Region) -> Kind {
        self.kinds().at(region.start())
    }

    pub fn set_kind(&self, region: Region, kind: Kind) {
        self.kinds[self.index(region)].store(kind as u8, Relaxed);
    }

    /// The regions whose kind passes the test, in the order of their addresses.
    pub fn matching(&self, test: impl Fn(Kind) -> bool) -> Vec<Region> {
        Region::overlapping(self.range()).filter(|&region| test(self.kind(region))).collect()
    }

    pub fn make_candidate(&self, region: Region, batch: u16) {
        self.batches[self.index(region)].store(batch, Relaxed);
        self.set_kind(region, Kind::Candidate);
    }

    /// The batch whose remembered set must have a place in an old object that points into the candidate at `target`. There is
    /// none if the holder is evacuated no later than that, as it is then scanned in its new place.
    #[inline]
    pub fn batch_to_tell(&self, place: usize, target: usize) -> Option<u16> {
        let batch = |address| self.batches[self.kinds().index(address)].load(Relaxed);
        (self.kinds().at(place) != Kind::Candidate || batch(place) > batch(target)).then(|| batch(target))
    }

    pub fn pin(&self, region: Region) {
        self.pins[self.index(region)].fetch_add(1, Relaxed);
    }

    /// Does nothing if the region has no pin, as native code may release too often.
    pub fn unpin(&self, region: Region) {
        _ = self.pins[self.index(region)].fetch_update(Relaxed, Relaxed, |pins| pins.checked_sub(1));
    }

    #[inline]
    pub fn is_pinned(&self, region: Region) -> bool {
        self.pins[self.index(region)].load(Relaxed) != 0
    }

    pub fn has_pins(&self) -> bool {
        self.pins.iter().any(|pins| pins.load(Relaxed) != 0)
    }

    #[inline(always)]
    pub fn retain(&self, region: Region) {
        let flag = &self.is_retained[self.index(region)];
        if !flag.load(Relaxed) {
            flag.store(true, Relaxed);
        }
    }

    /// Whether the region must outlast the pause. Asking resets it for the next one.
    pub fn take_retained(&self, region: Region) -> bool {
        let flag = &self.is_retained[self.index(region)];
        let is_retained = flag.load(Relaxed);
        flag.store(false, Relaxed);
        is_retained || self.is_pinned(region)
    }
}
