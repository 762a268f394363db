//! From a vector program to nodes.
//!
//! The iterations go to up to three loops in turn: one of several vectors a trip, one of single vectors, and one of short ones.

use super::Vectorization;
use super::program::{Program, Source, StepId};
use super::reductions::{Reduction, identity};
use crate::edit::{Builder, Test};
use crate::edit::{OpenLoop, Paths};
use crate::ir::{BinaryOp, Condition, Conversion, Definition, Lane, Lanes, NodeId, Op, Repr, UnaryOp, VectorOp};
use crate::loops::body::{Decisions, Loop, Values};

impl Vectorization {
    /// Runs some of `count` iterations. Returns what the next starts with, and a number that is a whole strip only if more may follow.
    pub fn build(
        &self,
        builder: &mut Builder,
        (body, decided): (&Loop, &Decisions),
        values: &[NodeId],
        count: NodeId,
        to_post: &mut Paths,
    ) -> (Values, NodeId) {
        for separation in &self.separations {
            let test = separation.test(builder, body, values);
            to_post.require(builder, test, 0.99, values);
        }
        let Some(stream) = self.aligned_stream else { return self.vector_loops(builder, body, values, count) };
        let (values, done) =
            super::alignment::build(builder, body, decided, (&self.program.streams[stream], self.lanes), values);
        let rest = builder.binary(BinaryOp::Subtract, count, done);
        (self.vector_loops(builder, body, &values, rest).0, count)
    }

    /// Returns what the next iteration starts with, and how many were run.
    fn vector_loops(&self, builder: &mut Builder, body: &Loop, values: &[NodeId], count: NodeId) -> (Values, NodeId) {
        let program = &self.program;
        // The iterations that are done, and then the result so far of each reduction.
        let mut progress: Vec<_> =
            [builder.long(0)].into_iter().chain(program.reductions.iter().map(|it| values[it.phi])).collect();
        let tail = self.tail_lanes.map(|lanes| (lanes, 1, 2.0));
        for (lanes, unroll, trips) in
            [(self.lanes, self.unroll, self.trips * f64::from(program.group) / f64::from(self.lanes))]
                .into_iter()
                .chain(tail)
        {
            let mut paths = Paths::default();
            if self.tail_lanes.is_some() {
                let end = builder.binary_by(BinaryOp::And, count, -i64::from(lanes / program.group));
                paths.require(builder, Test::Compare(Condition::Less, progress[0], end), 0.8, &progress);
            }
            let begin = builder.place;
            progress = Emitter { builder, body, program, values, lanes, begin, count, is_joint: self.is_joint }
                .loops(&progress, unroll, trips);
            paths.add(builder.place, &progress);
            progress = paths.merge(builder);
        }
        let mut next = body.advanced(builder, values, progress[0]);
        program.reductions.iter().zip(&progress[1..]).for_each(|(reduction, &result)| next[reduction.phi] = result);
        self.promoted.store(builder, &next);
        (next, progress[0])
    }
}

pub(super) struct Emitter<'m, 'e, 'a> {
    pub builder: &'m mut Builder<'e, 'a>,
    pub body: &'m Loop<'m>,
    pub program: &'m Program,
    /// What iteration 0 starts with.
    pub values: &'m [NodeId],
    pub lanes: u32,
    /// Invariant vectors are made no earlier than here. Further out they would be saved around calls.
    begin: NodeId,
    count: NodeId,
    is_joint: bool,
}

/// One vector of iterations.
pub(super) struct Part {
    /// Its first iteration is `trip + offset`.
    pub trip: NodeId,
    pub offset: i64,
    nodes: Vec<Option<NodeId>>,
    /// What has been loaded of each record.
    pub chunks: Vec<Vec<NodeId>>,
}

impl Emitter<'_, '_, '_> {
    /// There is at least one vector to do.
    fn loops(&mut self, progress: &[NodeId], unroll: u32, trips: f64) -> Vec<NodeId> {
        let reductions = &self.program.reductions;
        let initial =
            reductions.iter().zip(&progress[1..]).map(|(reduction, &value)| self.accumulator(reduction, value));
        let mut state: Vec<_> = [progress[0]].into_iter().chain(initial).collect();
        if unroll > 1 {
            state = self.one_loop(&state, unroll, trips / f64::from(unroll), true);
        }
        state = self.one_loop(&state, 1, if unroll > 1 { 2.0 } else { trips }, unroll > 1);
        let results = reductions
            .iter()
            .zip(&state[1..])
            .zip(&progress[1..])
            .map(|((reduction, &accumulator), &before)| self.result(reduction, accumulator, before));
        [state[0]].into_iter().chain(results).collect()
    }

    /// `state` is the iterations that are done, a multiple of those of a trip, and then the accumulators.
    fn one_loop(&mut self, state: &[NodeId], unroll: u32, trips: f64, may_be_empty: bool) -> Vec<NodeId> {
        let (per_part, mut paths) = (i64::from(self.lanes / self.program.group), Paths::default());
        let end = self.builder.binary_by(BinaryOp::And, self.count, -per_part * i64::from(unroll));
        if may_be_empty {
            paths.require(self.builder, Test::Compare(Condition::Less, state[0], end), 0.8, state);
        }
        let main = OpenLoop::begin(self.builder, state, &[]);
        let part = |index| Part {
            trip: main.phis[0],
            offset: i64::from(index) * per_part,
            nodes: vec![None; self.program.steps.len()],
            chunks: vec![Vec::new(); self.program.records.len()],
        };
        let mut parts: Vec<_> = (0..unroll).map(part).collect();
        if let Some(exit) = self.program.exit {
            self.test_exit(exit, &mut parts, &main.phis, &mut paths);
        }
        let mut contributions = vec![Vec::new(); self.program.reductions.len()];
        for together in parts.chunks_mut(if self.is_joint { unroll as usize } else { 1 }) {
            for index in 0..self.program.writes.len() {
                together.iter_mut().for_each(|part| self.prepare_write(part, index));
                together.iter_mut().for_each(|part| self.write(part, index));
            }
            for (reduction, list) in self.program.reductions.iter().zip(&mut contributions) {
                list.extend(together.iter_mut().map(|part| self.step(part, reduction.contribution)));
            }
        }
        let mut next = vec![self.builder.binary_by(BinaryOp::Add, main.phis[0], per_part * i64::from(unroll))];
        for ((reduction, list), &accumulator) in self.program.reductions.iter().zip(&contributions).zip(&main.phis[1..])
        {
            next.push(self.accumulate(reduction, accumulator, list));
        }
        main.repeat_while(self.builder, Test::Compare(Condition::Less, next[0], end), trips, &next);
        paths.add(self.builder.place, &next);
        paths.merge(self.builder)
    }

    fn test_exit(&mut self, exit: StepId, parts: &mut [Part], state: &[NodeId], paths: &mut Paths) {
        let (lane, masks) =
            (self.program.steps[exit].lane, parts.iter_mut().map(|part| self.step(part, exit)).collect::<Vec<_>>());
        let mask = self.combine(BinaryOp::Or, lane, &masks);
        let bytes = self.shape(lane, self.lanes).viewed_as(Lane::I8);
        let bits = self.builder.simd(bytes).mask_bits(mask);
        let is_clear = self.builder.compare_with(Condition::Equal, bits, 0);
        let [stays, leaves] = self.builder.fork(is_clear, 0.98);
        let mut state = state.to_vec();
        if parts.len() == 1 && self.program.only_searches() && self.builder.target.has_bit_counts {
            let bytes = self.builder.unary(UnaryOp::TrailingZeros, bits);
            let lanes = self.builder.binary_by(BinaryOp::UnsignedShiftRight, bytes, lane.size().ilog2().into());
            let lanes = self.builder.convert(Conversion::ZeroExtend, lanes, Repr::Long);
            state[0] = self.builder.binary(BinaryOp::Add, state[0], lanes);
        }
        paths.add(leaves, &state);
        self.builder.place = stays;
    }

    pub fn step(&mut self, part: &mut Part, id: StepId) -> NodeId {
        if let Some(node) = part.nodes[id] {
            return node;
        }
        let step = &self.program.steps[id];
        let (lane, inputs) = (step.lane, step.inputs.iter().map(|&input| self.step(part, input)).collect::<Vec<_>>());
        let node = match step.source {
            Source::Uniform(scalar) => self.pinned(VectorOp::Broadcast, lane, self.lanes, &[scalar]),
            Source::Pattern(bits) => {
                let bits = self.builder.long(bits);
                self.pinned(VectorOp::Broadcast, Lane::I64, (self.lanes * lane.size()).div_ceil(8), &[bits])
            }
            Source::Count(scalar) => self.pinned(VectorOp::Broadcast, Lane::I64, 1, &[scalar]),
            Source::Counter(phi, step) => {
                let first = self.body.advanced(self.builder, self.values, part.trip)[phi];
                let first = self.pinned(VectorOp::Broadcast, lane, self.lanes, &[first]);
                let (multiples, offset) = (
                    self.sequence(lane, |index| i64::from(index) * i64::from(step)),
                    self.constant(part.offset * i64::from(step), lane),
                );
                let offsets = self.combine(BinaryOp::Add, lane, &[multiples, offset]);
                self.combine(BinaryOp::Add, lane, &[first, offsets])
            }
            Source::Load(stream) => self.load(part, stream, inputs.first().copied()),
            Source::Op(op) => {
                let lanes = self.shape(lane, self.lanes);
                self.builder.simd(lanes).operation(op, &inputs)
            }
        };
        part.nodes[id] = Some(node);
        node
    }

    /// It is a scalar for a reduction that is ordered.
    fn accumulator(&mut self, reduction: &Reduction, before: NodeId) -> NodeId {
        let lane = reduction.lane;
        if reduction.is_ordered() {
            return before;
        }
        if reduction.factor == 1 {
            return match reduction.op {
                BinaryOp::Min | BinaryOp::Max => self.pinned(VectorOp::Broadcast, lane, self.lanes, &[before]),
                op => self.constant(identity(op, lane), lane),
            };
        }
        let only_last = [self.pinned(VectorOp::Broadcast, lane, self.lanes, &[before]), self.powers(0, lane)];
        self.combine(BinaryOp::Multiply, lane, &only_last)
    }

    fn accumulate(&mut self, reduction: &Reduction, accumulator: NodeId, contributions: &[NodeId]) -> NodeId {
        let Reduction { op, lane, factor, .. } = *reduction;
        if reduction.is_ordered() {
            return contributions
                .iter()
                .fold(accumulator, |total, &vector| self.in_order(reduction, total, vector, self.lanes));
        }
        // The accumulator comes last, so that only one operation a trip waits for the trip before.
        let mut terms = vec![accumulator];
        terms.extend_from_slice(contributions);
        for (power, term) in (0..).zip(terms.iter_mut().rev()).filter(|&(power, _)| power > 0 && factor != 1) {
            let weight = self.constant(factor.wrapping_pow(power * self.lanes).into(), lane);
            *term = self.combine(BinaryOp::Multiply, lane, &[*term, weight]);
        }
        let contribution = self.combine(op, lane, &terms[1..]);
        self.combine(op, lane, &[terms[0], contribution])
    }

    fn in_order(&mut self, reduction: &Reduction, total: NodeId, vector: NodeId, count: u32) -> NodeId {
        if count == 1 {
            let element = self.first(vector, reduction.lane, self.builder.repr(total));
            return self.builder.binary(reduction.op, total, element);
        }
        let (total, upper) = (
            self.in_order(reduction, total, vector, count / 2),
            self.pure(VectorOp::UpperHalf, reduction.lane, count / 2, &[vector]),
        );
        self.in_order(reduction, total, upper, count / 2)
    }

    fn result(&mut self, reduction: &Reduction, mut accumulator: NodeId, before: NodeId) -> NodeId {
        let Reduction { op, lane, factor, .. } = *reduction;
        if reduction.is_ordered() {
            return accumulator;
        }
        if factor != 1 {
            let weights = self.powers(factor, lane);
            accumulator = self.combine(BinaryOp::Multiply, lane, &[accumulator, weights]);
        }
        for count in (0..self.lanes.ilog2()).rev().map(|log| 1 << log) {
            let upper = self.pure(VectorOp::UpperHalf, lane, count, &[accumulator]);
            accumulator = self.pure(VectorOp::Binary(op), lane, count, &[accumulator, upper]);
        }
        let total = self.first(accumulator, lane, self.builder.repr(before));
        if factor != 1 || matches!(op, BinaryOp::Min | BinaryOp::Max) {
            total
        } else {
            self.builder.binary(op, before, total)
        }
    }

    pub fn shape(&self, lane: Lane, count: u32) -> Lanes {
        Lanes { lane, count: count as u8 }
    }

    pub fn pure(&mut self, op: VectorOp, lane: Lane, count: u32, operands: &[NodeId]) -> NodeId {
        let definition = Definition::new(Op::Vector(op, self.shape(lane, count)), Repr::Vector, operands);
        self.builder.make(definition)
    }

    fn pinned(&mut self, op: VectorOp, lane: Lane, count: u32, operands: &[NodeId]) -> NodeId {
        let definition =
            Definition::new(Op::Vector(op, self.shape(lane, count)), Repr::Vector, operands).after(self.begin);
        self.builder.make(definition)
    }

    fn constant(&mut self, bits: i64, lane: Lane) -> NodeId {
        let bits = self.builder.long(bits);
        self.pinned(VectorOp::Broadcast, lane, self.lanes, &[bits])
    }

    fn sequence(&mut self, lane: Lane, element: impl Fn(u32) -> i64) -> NodeId {
        let lanes = self.shape(lane, self.lanes);
        let constant = self.builder.simd(lanes).sequence(element);
        let definition = self.builder.definition(constant).clone().after(self.begin);
        self.builder.make(definition)
    }

    /// The last lane is 1, and each other is the next times `base`.
    fn powers(&mut self, base: i32, lane: Lane) -> NodeId {
        let count = self.lanes;
        self.sequence(lane, |index| base.wrapping_pow(count.saturating_sub(index + 1)).into())
    }

    fn first(&mut self, vector: NodeId, lane: Lane, repr: Repr) -> NodeId {
        let op = Op::Vector(VectorOp::First, self.shape(lane, 1));
        self.builder.make(Definition::new(op, repr, &[vector]))
    }

    /// As a balanced tree.
    fn combine(&mut self, op: BinaryOp, lane: Lane, vectors: &[NodeId]) -> NodeId {
        if let [only] = *vectors {
            return only;
        }
        let (left, right) = vectors.split_at(vectors.len() / 2);
        let halves = [self.combine(op, lane, left), self.combine(op, lane, right)];
        self.pure(VectorOp::Binary(op), lane, self.lanes, &halves)
    }
}
