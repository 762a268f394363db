//! The nodes for a vector program's loads and stores.

use super::emit::{Emitter, Part};
use super::interleaving::Record;
use super::program::{Source, Step, Write};
use super::streams::{Form, PAIR_SIZE, Stream, Stride};
use crate::ir::{Access, Alias, BinaryOp, Conversion, Lane, NodeId, Repr, VectorOp};
use crate::loops::sum::Sum;
use crate::vectors::Place;

impl Emitter<'_, '_, '_> {
    /// A gather has its `indices`.
    pub fn load(&mut self, part: &mut Part, id: usize, indices: Option<NodeId>) -> NodeId {
        let stream = &self.program.streams[id];
        let lanes = self.shape(stream.lane, self.lanes);
        self.builder.work_for(stream.node);
        match (stream.form, indices) {
            (Form::Adjacent, _) => {
                let place = self.place(part, stream);
                let loaded = self.builder.load_vector(&place, lanes);
                self.in_memory_order(stream, loaded)
            }
            (Form::Interleaved(index), _) => {
                let (record, most) = (&self.program.records[index], self.builder.target.vector_bytes);
                let (size, starts) = record.chunks(self.lanes, most);
                if part.chunks[index].is_empty() {
                    part.chunks[index] =
                        starts.iter().map(|&start| self.load_chunk(part, record, start, size)).collect();
                }
                let chunk = self.shape(stream.lane.as_integer(), size / stream.lane.size());
                self.builder.simd(chunk).pick(&part.chunks[index], &record.origins_of_member(stream, self.lanes, most))
            }
            (Form::Apart, Some(indices)) => {
                let indices = self.builder.lanes_by_memory(indices, lanes.of(Lane::I32));
                let places: Vec<_> = indices.into_iter().map(|index| self.place_at(stream, index)).collect();
                self.builder.load_lanes(&places, lanes)
            }
            (Form::Apart, None) => {
                let places = self.places(part, stream);
                self.builder.load_lanes(&places, lanes)
            }
        }
    }

    /// Makes what the write with this index stores, and the loads that the source makes before it.
    pub fn prepare_write(&mut self, part: &mut Part, index: usize) {
        let program = self.program;
        let (write, live) = (program.writes[index], program.live_steps());
        let position = program.streams[write.stream].position;
        let is_earlier =
            |step: &Step| matches!(step.source, Source::Load(load) if program.streams[load].position < position);
        let loads = (0..).zip(&program.steps).filter(|(_, step)| is_earlier(step) && live.contains(step));
        for id in [write.value].into_iter().chain(write.mask).chain(loads.map(|(id, _)| id)) {
            self.step(part, id);
        }
    }

    pub fn write(&mut self, part: &mut Part, done: usize) {
        let program = self.program;
        let write = program.writes[done];
        let stream = &program.streams[write.stream];
        let (value, mask) = (self.step(part, write.value), write.mask.map(|mask| self.step(part, mask)));
        let lanes = self.shape(stream.lane, self.lanes);
        self.builder.work_for(stream.node);
        match stream.form {
            Form::Adjacent => {
                let (place, value) = (self.place(part, stream), self.in_memory_order(stream, value));
                match mask.map(|mask| self.in_memory_order(stream, mask)) {
                    Some(mask) => self.builder.store_masked(&place, lanes, value, mask),
                    None => self.builder.store_vector(&place, lanes, value),
                }
            }
            Form::Interleaved(index) => {
                let is_member = |write: &Write| program.records[index].members.contains(&write.stream);
                if !program.writes[done + 1..].iter().any(is_member) {
                    self.store_record(part, &program.records[index]);
                }
            }
            Form::Apart => {
                let places = self.places(part, stream);
                self.builder.store_lanes(&places, lanes, value);
            }
        }
    }

    fn store_record(&mut self, part: &mut Part, record: &Record) {
        let program = self.program;
        let value_of = |member| program.writes.iter().find(|write| write.stream == member).expect("it is stored").value;
        let values: Vec<_> = record.members.iter().map(|&member| self.step(part, value_of(member))).collect();
        let first = &program.streams[record.members[0]];
        let (size, starts) = record.chunks(self.lanes, self.builder.target.vector_bytes);
        let lanes = self.shape(first.lane.as_integer(), size / first.lane.size());
        for start in starts {
            let chunk = self.builder.simd(lanes).pick(&values, &record.origins_of_chunk(start, size));
            if first.is_in_pair() && i64::from(size) > PAIR_SIZE {
                let upper = self.builder.simd(lanes.halved()).node(VectorOp::UpperHalf, &[chunk]);
                for (start, half) in [(start, chunk), (start + size / 2, upper)] {
                    let place = self.place_in_record(part, record, start);
                    self.builder.store_vector(&place, lanes.halved(), half);
                }
            } else {
                let place = self.place_in_record(part, record, start);
                self.builder.store_vector(&place, lanes, chunk);
            }
        }
    }

    fn load_chunk(&mut self, part: &Part, record: &Record, start: u32, size: u32) -> NodeId {
        let bytes = self.shape(Lane::I8, size);
        if self.program.streams[record.members[0]].is_in_pair() && i64::from(size) > PAIR_SIZE {
            let halves = [start, start + size / 2].map(|start| self.load_chunk(part, record, start, size / 2));
            return self.builder.simd(bytes).node(VectorOp::Concatenate, &halves);
        }
        let place = self.place_in_record(part, record, start);
        self.builder.load_vector(&place, bytes)
    }

    /// So many bytes into the part's records. The parts of a flat value may be several classes of memory.
    fn place_in_record(&mut self, part: &Part, record: &Record, offset: u32) -> Place {
        let streams = &self.program.streams;
        let first = &streams[record.members[0]];
        let mut place = self.place(part, first);
        place.access.offset += (record.start - first.start()) as i32 + offset as i32;
        if record.members.iter().any(|&member| streams[member].access.alias != first.access.alias) {
            place.access.alias = Alias::Any;
        }
        place
    }

    fn in_memory_order(&mut self, stream: &Stream, vector: NodeId) -> NodeId {
        if self.program.reverses(stream) {
            self.pure(VectorOp::Reverse, stream.lane, self.lanes, &[vector])
        } else {
            vector
        }
    }

    fn place_at(&mut self, stream: &Stream, mut index: NodeId) -> Place {
        if stream.scale != 1 {
            let wide = self.builder.resized(index, Repr::Long);
            index = self.builder.binary_by(BinaryOp::Multiply, wide, stream.scale);
        }
        Place { access: stream.access, address: vec![stream.base, index] }
    }

    /// Those of each lane.
    fn places(&mut self, part: &Part, stream: &Stream) -> Vec<Place> {
        let Stride::Invariant(step) = stream.stride else {
            let (first, stride) = (self.place(part, stream), stream.stride_bytes().expect("it is no gather") as i32);
            let at = |lane| Place {
                access: Access { offset: first.access.offset + lane * stride, ..first.access },
                ..first.clone()
            };
            return (0..self.lanes as i32).map(at).collect();
        };
        let iteration = self.builder.binary_by(BinaryOp::Add, part.trip, part.offset);
        let values = self.body.advanced(self.builder, self.values, iteration);
        let mut index = self.body.sum_at(self.builder, &stream.index, &values).build(self.builder);
        let lanes = 0..self.lanes;
        let next = |_| {
            let place = self.place_at(stream, index);
            index = self.builder.binary(BinaryOp::Add, index, step);
            place
        };
        lanes.map(next).collect()
    }

    /// Of the part's first lane, or of its lowest if it is reversed. Streams that differ by a constant share all but that.
    fn place(&mut self, part: &Part, stream: &Stream) -> Place {
        let Stride::Constant(step) = stream.stride else { unreachable!("its lanes have places of their own") };
        let is_near = |other: &&Stream| {
            other.stride == stream.stride
                && other.index.terms == stream.index.terms
                && other.index.constant.abs_diff(stream.index.constant) < 1 << 20
        };
        let leader = self.program.streams.iter().find(is_near).unwrap_or(stream);
        let mut first = self.body.sum_at(self.builder, &leader.index, self.values).build(self.builder);
        if leader.index.repr == Repr::Int {
            first = self.builder.convert(Conversion::ZeroExtend, first, Repr::Long);
        }
        let below = if stream.is_reversed { i64::from(self.lanes - 1) * stream.unit() } else { 0 };
        let constant = stream.index.constant - leader.index.constant + part.offset * step - below;
        let moved = Sum::zero(Repr::Long).plus(self.builder, part.trip, step).build(self.builder);
        let index = self.builder.binary(BinaryOp::Add, first, moved);
        let Place { access, mut address } = self.place_at(stream, index);
        address[1] = self.builder.binary_by(BinaryOp::Add, address[1], constant * stream.scale);
        Place { access, address }
    }
}
