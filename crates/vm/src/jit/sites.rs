//! The sites of installed code. As the compiler hands them over they take many times the size of the code, so what only
//! deoptimization needs is kept packed, and what collections, exceptions and stack traces need is shared among sites.

use super::Symbols;
use crate::{JavaFrame, Method, TraceEntry};
use longship_classfile::Position;
use longship_compiler::interface::{ExceptionAction, ReferenceLocation, Site};
use rustc_hash::FxHashMap;
use std::ops::Range;

const NO_CALLER: u32 = u32::MAX;

/// An instruction of the root method, or of one that is inlined at the place `caller`.
struct Place {
    entry: TraceEntry,
    position: Position,
    caller: u32,
}

/// The calls that are expected least, up to this share of all that the code makes, are rare.
const RARE_SHARE: f32 = 0.05;

/// What the code takes for granted about a site.
#[derive(Copy, Clone, Default)]
pub(crate) struct Expectation {
    pub is_rare_call: bool,
    pub is_dispatched: bool,
}

/// Calls below this frequency are rare. In code with few calls that is judged by its entries.
fn rare_frequency(sites: &[Site]) -> f32 {
    let mut frequencies: Vec<_> = sites.iter().filter_map(|site| Some(site.call?.frequency)).collect();
    frequencies.sort_by(f32::total_cmp);
    let mut rest = RARE_SHARE * frequencies.iter().sum::<f32>().max(1.0);
    let is_beyond = |frequency: &f32| {
        rest -= frequency;
        rest < 0.0
    };
    frequencies.into_iter().find(is_beyond).unwrap_or(f32::INFINITY)
}

struct Summary {
    return_offset: u32,
    on_exception: ExceptionAction,
    expectation: Expectation,
    place: u32,
    references: Range<u32>,
    /// Where the site begins in the packed bytes.
    packed: u32,
}

pub(crate) struct Sites {
    pub symbols: Symbols,
    summaries: Box<[Summary]>,
    places: Box<[Place]>,
    references: Box<[ReferenceLocation]>,
    packed: Box<[u8]>,
}

/// One of the [`Sites`].
#[derive(Copy, Clone)]
pub(crate) struct PackedSite<'s> {
    sites: &'s Sites,
    summary: &'s Summary,
}

impl Sites {
    pub(super) fn new(sites: Vec<Site>, mut symbols: Symbols) -> Self {
        let (mut places, mut references, mut packed) = (Vec::new(), Vec::new(), Vec::new());
        let (mut known_places, mut known_maps) = (FxHashMap::default(), FxHashMap::default());
        let rare_frequency = rare_frequency(&sites);
        let summarize = |mut site: Site| {
            let place = site.frames.iter().fold(NO_CALLER, |caller, frame| {
                *known_places.entry((frame.method, frame.position, caller)).or_insert_with(|| {
                    let (method, position) = (symbols.method(frame.method), frame.position);
                    places.push(Place {
                        entry: JavaFrame { method, position: Some(position) }.into(),
                        position,
                        caller,
                    });
                    places.len() as u32 - 1
                })
            });
            let map = known_maps.entry(std::mem::take(&mut site.references)).or_insert_with_key(|map| {
                references.extend_from_slice(map);
                (references.len() - map.len()) as u32..references.len() as u32
            });
            let (start, call) = (packed.len() as u32, site.call.take());
            packed = postcard::to_extend(&site, std::mem::take(&mut packed)).expect("a site is plain data");
            let Site { return_offset, on_exception, .. } = site;
            let expectation = call.map(|call| Expectation {
                is_rare_call: call.frequency < rare_frequency,
                is_dispatched: call.is_dispatched,
            });
            Summary {
                return_offset,
                on_exception,
                expectation: expectation.unwrap_or_default(),
                place,
                references: map.clone(),
                packed: start,
            }
        };
        let summaries = sites.into_iter().map(summarize).collect();
        symbols.shrink_to_fit();
        Self { symbols, summaries, places: places.into(), references: references.into(), packed: packed.into() }
    }

    #[inline]
    pub fn find(&self, return_offset: u32) -> Option<PackedSite<'_>> {
        let index = self.summaries.binary_search_by_key(&return_offset, |summary| summary.return_offset).ok()?;
        Some(PackedSite { sites: self, summary: &self.summaries[index] })
    }

    /// The first site from this offset on, or else the last.
    pub fn nearest(&self, offset: u32) -> Option<PackedSite<'_>> {
        let index = self.summaries.partition_point(|summary| summary.return_offset < offset);
        Some(PackedSite { sites: self, summary: self.summaries.get(index).or(self.summaries.last())? })
    }

    pub fn iter(&self) -> impl Iterator<Item = PackedSite<'_>> {
        self.summaries.iter().map(|summary| PackedSite { sites: self, summary })
    }
}

impl<'s> PackedSite<'s> {
    pub fn on_exception(self) -> ExceptionAction {
        self.summary.on_exception
    }

    pub fn expectation(self) -> Expectation {
        self.summary.expectation
    }

    pub fn references(self) -> &'s [ReferenceLocation] {
        &self.sites.references[self.summary.references.start as usize..self.summary.references.end as usize]
    }

    /// The Java frames, innermost first.
    pub fn places(self) -> Places<'s> {
        Places { sites: self.sites, next: self.summary.place }
    }

    /// The same for a stack trace.
    #[inline]
    pub fn trace_entries(self) -> impl Iterator<Item = TraceEntry> {
        let mut places = self.places();
        std::iter::from_fn(move || places.step().map(|place| place.entry))
    }

    /// The site without its references.
    pub fn unpack(self) -> Site {
        postcard::from_bytes(&self.sites.packed[self.summary.packed as usize..]).expect("`Sites::new` has packed it")
    }
}

/// The Java frames at a site.
pub(crate) struct Places<'s> {
    sites: &'s Sites,
    next: u32,
}

impl<'s> Places<'s> {
    #[inline]
    fn step(&mut self) -> Option<&'s Place> {
        self.sites.places.get(self.next as usize).inspect(|place| self.next = place.caller)
    }
}

impl Iterator for Places<'_> {
    type Item = (&'static Method, Position);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: as with the symbols, a site is looked at only while its methods are loaded.
        self.step().map(|place| (unsafe { place.entry.method() }, place.position))
    }
}
