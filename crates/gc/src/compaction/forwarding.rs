//! Where a compaction puts each object. The header has no room for that, so it is computed.
//!
//! In a region that moves, the bitmap gets a bit for every live word. An object's *offset* is the number of live bytes before it in
//! its region: a table has that for the start of each block, and the bitmap gives the rest.

use crate::bitmap::{BLOCK_SIZE, WORD};
use crate::mapping::Table;
use crate::regions::Region;
use crate::{Heap, Host, Object, PAIR_ALIGNMENT, Slot};
use rustc_hash::FxHashMap;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU16, Ordering::Relaxed};

/// The table. It takes memory only during a compaction.
pub(crate) struct Blocks {
    /// The live words of the region before the block.
    offsets: Table<AtomicU16>,
    /// 0, or 1 more than the number of a word at which an object starts.
    starts: Table<AtomicU8>,
}

impl Blocks {
    pub fn new(heap: Range<usize>) -> io::Result<Self> {
        Ok(Self { offsets: Table::new(heap.len() / BLOCK_SIZE)?, starts: Table::new(heap.len() / BLOCK_SIZE)? })
    }

    pub(super) fn discard(&self) {
        self.offsets.discard(0..self.offsets.len());
        self.starts.discard(0..self.starts.len());
    }
}

/// Where the objects of one region go: into one region, or into the end of one and the start of another.
#[derive(Copy, Clone, Default)]
pub(super) struct Route {
    /// What is added to the offset of an object before `split`, or 0 if the region stays.
    pub first: usize,
    pub split: usize,
    /// The same for the others.
    pub second: usize,
}

pub(super) struct Forwarding<'a, H> {
    heap: &'a Heap<H>,
    blocks: &'a Blocks,
    /// By the index of the region.
    pub routes: Vec<Route>,
    /// Only those that move.
    pub large: FxHashMap<Object, usize>,
}

impl<'a, H: Host> Forwarding<'a, H> {
    pub fn new(heap: &'a Heap<H>, blocks: &'a Blocks) -> Self {
        Self { heap, blocks, routes: vec![Route::default(); heap.regions.count()], large: FxHashMap::default() }
    }

    /// Fills the bitmap and the table for a region that is to move.
    ///
    /// An object that must be pair-aligned gets an offset that is. If need be, a dead word before it becomes live *padding*, and is
    /// set to 0, which no header is. There is such a word since the last such object, as both are aligned now.
    pub fn summarize(&self, region: Region) {
        let Heap { bitmap, host, .. } = self.heap;
        let blocks = bitmap.block_index(region.start())..bitmap.block_index(region.range().end);
        self.blocks.starts[blocks.clone()].iter().for_each(|start| start.store(0, Relaxed));
        let (mut offset, mut end, mut dead_word) = (0, region.start(), 0);
        self.heap.for_each_marked(region, |object| {
            let (address, class) = (object.address(), host.class(object));
            if address != end {
                dead_word = end;
            }
            if host.is_pair_aligned(class) && offset % PAIR_ALIGNMENT != 0 {
                // SAFETY: the word is in no live object.
                unsafe { (dead_word as *mut u64).write(0) };
                bitmap.fill(dead_word..dead_word + WORD);
                offset += WORD;
            }
            let size = self.heap.size(object, class);
            (offset, end) = (offset + size, address + size);
            bitmap.fill(address..end);
            self.blocks.starts[bitmap.block_index(address)].store((address % BLOCK_SIZE / WORD + 1) as u8, Relaxed);
        });
        let mut words = 0;
        for (offset, bits) in self.blocks.offsets[blocks].iter().zip(bitmap.words_of(region.range())) {
            offset.store(words, Relaxed);
            words += bits.load(Relaxed).count_ones() as u16;
        }
    }

    /// The object at a live address at which one starts, unless that is padding.
    #[inline(always)]
    pub fn object_at(address: usize) -> Option<Object> {
        // SAFETY: padding can be read like a header.
        unsafe { Object::at(address) }.filter(|object| object.header().load(Relaxed) != 0)
    }

    #[inline(always)]
    pub fn offset_of(&self, address: usize) -> usize {
        let bitmap = &self.heap.bitmap;
        usize::from(self.blocks.offsets[bitmap.block_index(address)].load(Relaxed)) * WORD
            + bitmap.filled_before(address)
    }

    /// The bytes that a summarized region needs.
    pub fn live_bytes(&self, region: Region) -> usize {
        let last = region.range().end - WORD;
        self.offset_of(last) + self.heap.bitmap.find(true, last..last + WORD).map_or(0, |_| WORD)
    }

    /// The first object of a summarized region that does not fit in `room` bytes with those before it. There must be one.
    pub fn first_beyond(&self, region: Region, room: usize) -> usize {
        let bitmap = &self.heap.bitmap;
        let start_in = |block: usize| match self.blocks.starts[bitmap.block_index(block)].load(Relaxed) {
            0 => None,
            word => Some(block + usize::from(word - 1) * WORD),
        };
        let offsets = &self.blocks.offsets[bitmap.block_index(region.start())..bitmap.block_index(region.range().end)];
        let within = offsets.partition_point(|offset| usize::from(offset.load(Relaxed)) * WORD <= room);
        let mut starts = (0..within).rev().filter_map(|index| start_in(region.start() + index * BLOCK_SIZE));
        let mut from = starts.find(|&start| self.offset_of(start) <= room).unwrap_or(region.start());
        loop {
            let address = bitmap.find(true, from..region.range().end).expect("not all of the region fits");
            let size = Self::object_at(address).map_or(WORD, |object| self.heap.extent(object).len());
            if self.offset_of(address) + size > room {
                return address;
            }
            from = address + size;
        }
    }

    #[inline(always)]
    fn route_of(&self, address: usize) -> Route {
        self.routes[self.heap.regions.kinds().index(address)]
    }

    #[inline(always)]
    fn place_by(&self, route: Route, address: usize) -> usize {
        (if address < route.split { route.first } else { route.second }) + self.offset_of(address)
    }

    #[inline(always)]
    pub fn place_of(&self, object: Object) -> usize {
        match self.route_of(object.address()) {
            Route { first: 0, .. } if self.large.is_empty() => object.address(),
            Route { first: 0, .. } => self.large.get(&object).copied().unwrap_or(object.address()),
            route => self.place_by(route, object.address()),
        }
    }

    #[inline(always)]
    pub fn update(&self, slot: Slot) {
        if let Some(object) = slot.load(self.heap.encoding) {
            slot.store_address(self.place_of(object), self.heap.encoding);
        }
    }

    /// The one or two ranges that a region's objects fill afterwards. There is none if it stays.
    pub fn destinations(&self, region: Region) -> impl Iterator<Item = Range<usize>> {
        let Route { first, split, second } = self.route_of(region.start());
        let live = if first == 0 { 0 } else { self.live_bytes(region) };
        let before_split = if first != 0 && split < region.range().end { self.offset_of(split) } else { live };
        [first..first + before_split, second + before_split..second + live]
            .into_iter()
            .filter(|range| !range.is_empty())
    }

    pub fn stays(&self, region: Region) -> bool {
        self.route_of(region.start()).first == 0
    }

    /// # Safety
    /// The region must not stay. Its destinations must hold nothing that is still needed, but for the region's own objects.
    pub unsafe fn move_region(&self, region: Region) {
        let (route, bitmap) = (self.route_of(region.start()), &self.heap.bitmap);
        let Range { mut start, end } = region.range();
        while let Some(run) = bitmap.find(true, start..end) {
            let run_end = bitmap.find(false, run..end).unwrap_or(end);
            start = if run < route.split { run_end.min(route.split) } else { run_end };
            let place = self.place_by(route, run);
            if place != run {
                // SAFETY: the caller's contract, and objects only move down, in order.
                unsafe { (run as *const u8).copy_to(place as *mut u8, start - run) };
            }
        }
    }
}
