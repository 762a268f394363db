//! Streams that go through the fields of adjacent records, as `rgb[3 * i + 1]` does, or through the parts of flat values.
//!
//! Whole vectors of records are read or written, and their lanes are sorted in registers.

use super::program::{Program, Source};
use super::streams::{Form, PAIR_SIZE, Stream};
use crate::edit::Editor;
use crate::ir::{Lane, MAX_VECTOR_BYTES};
use crate::vectors::Origin;

/// With more elements in a record, sorting lanes costs more than taking them one by one.
fn most_fields(lane: Lane) -> i64 {
    if lane.size() == 8 { 2 } else { 4 }
}

/// The loads, or else the stores, of elements of one size in the same record.
pub(super) struct Record {
    /// By their place in it.
    pub members: Vec<usize>,
    /// The constant part of the address of the first byte that is accessed, and the bytes from there that are.
    pub start: i64,
    extent: u32,
    stride: u32,
    lane: Lane,
    is_store: bool,
}

impl Record {
    /// The size of the vectors that cover so many records, and where each starts. A load must not reach past the last member, so its last
    /// vector may overlap the one before.
    pub fn chunks(&self, lanes: u32, vector_bytes: u32) -> (u32, Vec<u32>) {
        let span = (lanes - 1) * self.stride + self.extent;
        let size = (1 << if self.is_store { span.trailing_zeros() } else { span.ilog2() }).min(vector_bytes);
        (size, (0..span.div_ceil(size)).map(|index| (index * size).min(span - size)).collect())
    }

    /// For a load: the chunk and its lane that has each lane of a member.
    pub fn origins_of_member(&self, member: &Stream, lanes: u32, vector_bytes: u32) -> Vec<Origin> {
        let (size, starts) = self.chunks(lanes, vector_bytes);
        let origin = |lane| {
            let offset = (member.start() - self.start) as u32 + lane * self.stride;
            let vector = starts.iter().position(|start| offset < start + size).expect("the chunks cover it");
            Origin { vector, lane: (offset - starts[vector]) / self.lane.size() }
        };
        (0..lanes).map(origin).collect()
    }

    /// For a store: the member and its lane that each lane of the chunk at `start` gets.
    pub fn origins_of_chunk(&self, start: u32, size: u32) -> Vec<Origin> {
        let offsets = (start..start + size).step_by(self.lane.size() as usize);
        offsets
            .map(|offset| Origin {
                vector: (offset % self.stride / self.lane.size()) as usize,
                lane: offset / self.stride,
            })
            .collect()
    }

    /// Of all its accesses together.
    pub fn cost(&self, streams: &[Stream], lanes: u32) -> u32 {
        let most = MAX_VECTOR_BYTES as u32;
        let (size, starts) = self.chunks(lanes, most);
        let sorting = |origins: Vec<Origin>| Origin::cost(&origins, self.lane, size);
        let sorted: u32 = match self.is_store {
            true => starts.iter().map(|&start| sorting(self.origins_of_chunk(start, size))).sum(),
            false => self.members.iter().map(|&it| sorting(self.origins_of_member(&streams[it], lanes, most))).sum(),
        };
        sorted + starts.len() as u32 * if streams[self.members[0]].is_in_pair() { 2 } else { 1 }
    }
}

impl Program {
    /// Gives a form to each stream that does not go from one element to the next.
    pub fn interleave(&mut self, editor: &Editor) {
        for stream in self.streams.iter_mut().filter(|stream| stream.group != 1) {
            (stream.form, stream.is_reversed) = (Form::Apart, false);
        }
        let loads = self
            .live_steps()
            .into_iter()
            .filter_map(|it| if let Source::Load(id) = it.source { Some(id) } else { None });
        let mut pending: Vec<_> = loads.chain(self.writes.iter().map(|write| write.stream)).collect();
        pending.retain(|&id| self.streams[id].form == Form::Apart);
        pending.sort_by_key(|&id| self.streams[id].start());
        while let Some(&first) = pending.first() {
            let first = &self.streams[first];
            let (size, stride) = (i64::from(first.lane.size()), first.stride_bytes().unwrap_or(0));
            let kin = |it: &Stream| {
                (editor.uncast(it.base), it.index.repr, it.bytes(1), it.stride, it.lane.size(), it.is_store)
            };
            let start = if first.is_in_pair() { first.start() & -PAIR_SIZE } else { first.start() };
            let is_member = |&mut id: &mut usize| {
                let (other, distance) = (&self.streams[id], self.streams[id].start().wrapping_sub(start));
                kin(other) == kin(first)
                    && other.index.terms == first.index.terms
                    && (0..stride.max(1)).contains(&distance)
                    && distance % size == 0
            };
            let members: Vec<_> = pending.extract_if(.., is_member).collect();
            let offsets: Vec<_> = members.iter().map(|&id| self.streams[id].start() - start).collect();
            let is_dense = stride > 0 && stride % size == 0 && stride / size <= most_fields(first.lane);
            if !is_dense || first.is_store && !offsets.iter().copied().eq((0..stride).step_by(size as usize)) {
                continue;
            }
            let extent = if first.is_in_pair() { PAIR_SIZE } else { offsets[offsets.len() - 1] + size };
            let (lane, is_store) = (first.lane.as_integer(), first.is_store);
            members.iter().for_each(|&id| self.streams[id].form = Form::Interleaved(self.records.len()));
            self.records.push(Record { members, start, extent: extent as u32, stride: stride as u32, lane, is_store });
        }
    }
}
