//! Vectors: every operation of the Vector API in terms of the nodes that a target has, and the objects in which Java code holds them.

mod accesses;
mod arithmetic;
mod bits;
mod boxes;
mod conversions;
mod masks;
mod permutations;
mod statement_groups;

pub(crate) use accesses::Place;
pub(crate) use arithmetic::Lanewise;
pub(crate) use bits::BitOp;
pub(crate) use boxes::{expand_box, expand_unboxing};
pub(crate) use permutations::Origin;
pub(crate) use statement_groups::vectorize_statement_groups;

use crate::Vectors;
use crate::edit::Editor;
use crate::interface::Constant;
use crate::ir::{BinaryOp, Conversion, Definition, Lane, Lanes, MAX_VECTOR_BYTES, NodeId, Op, Repr, UnaryOp, VectorOp};

/// The size of the blocks that most instructions keep their lanes in.
const BLOCK: u32 = 16;

/// Makes pure nodes on vectors of one shape.
pub(crate) struct Simd<'s, 'a> {
    editor: &'s mut Editor<'a>,
    lanes: Lanes,
}

impl<'a> Editor<'a> {
    pub(crate) fn simd(&mut self, lanes: Lanes) -> Simd<'_, 'a> {
        Simd { editor: self, lanes }
    }

    /// Of any size.
    pub(crate) fn zero_vector(&mut self) -> NodeId {
        let count = self.target.vector_bytes as u8;
        self.simd(Lanes { lane: Lane::I8, count }).splat(0)
    }

    /// The bits of a constant number.
    pub(crate) fn constant_bits(&self, scalar: NodeId) -> Option<i64> {
        match self.op(scalar) {
            Op::Constant(Constant::Float(bits)) => Some(bits.into()),
            Op::Constant(Constant::Double(bits)) => Some(bits as i64),
            _ => self.integer_constant(scalar),
        }
    }
}

impl<'a> Simd<'_, 'a> {
    fn with(&mut self, lanes: Lanes) -> Simd<'_, 'a> {
        self.editor.simd(lanes)
    }

    fn viewed_as(&mut self, lane: Lane) -> Simd<'_, 'a> {
        self.with(self.lanes.viewed_as(lane))
    }

    fn integers(&mut self) -> Simd<'_, 'a> {
        self.viewed_as(self.lanes.lane.as_integer())
    }

    fn count(&self) -> u32 {
        self.lanes.count.into()
    }

    fn features(&self) -> Vectors {
        self.editor.target.vectors.expect("only a target with vectors gets any")
    }

    /// A node that the target has.
    pub fn node(&mut self, op: VectorOp, operands: &[NodeId]) -> NodeId {
        self.editor.make(Definition::new(Op::Vector(op, self.lanes), Repr::Vector, operands))
    }

    /// What any node would do, whether the target has it or not.
    pub fn operation(&mut self, op: VectorOp, operands: &[NodeId]) -> NodeId {
        match op {
            VectorOp::Binary(op) => self.binary(op, operands[0], operands[1]),
            VectorOp::Numeric(from) => self.cast(operands[0], from),
            VectorOp::Unary(UnaryOp::BitCount) => self.bit_operation(BitOp::Count, operands[0]),
            VectorOp::Unary(UnaryOp::LeadingZeros) => self.bit_operation(BitOp::LeadingZeros, operands[0]),
            VectorOp::Unary(UnaryOp::TrailingZeros) => self.bit_operation(BitOp::TrailingZeros, operands[0]),
            VectorOp::Unary(op) => self.unary(op, operands[0]),
            _ => self.node(op, operands),
        }
    }

    /// A constant with the low bits of `element(i)` in lane `i`.
    pub fn sequence(&mut self, element: impl Fn(u32) -> i64) -> NodeId {
        let (size, used) = (self.lanes.lane.size(), self.lanes.bytes());
        let byte =
            |index: u32| if index < used { element(index / size).to_le_bytes()[(index % size) as usize] } else { 0 };
        let table = self.editor.add_table(&std::array::from_fn::<_, MAX_VECTOR_BYTES, _>(|index| byte(index as u32)));
        self.with(Lanes { lane: Lane::I8, count: used.max(BLOCK) as u8 }).node(VectorOp::Constant(table), &[])
    }

    pub fn splat(&mut self, bits: i64) -> NodeId {
        self.sequence(|_| bits)
    }

    /// Each lane's own index.
    pub fn iota(&mut self) -> NodeId {
        self.sequence(i64::from)
    }

    pub fn broadcast(&mut self, scalar: NodeId) -> NodeId {
        self.node(VectorOp::Broadcast, &[scalar])
    }

    /// The lanes of a constant, as signed integers.
    pub fn constant_lanes(&self, vector: NodeId) -> Option<Vec<i64>> {
        let (bytes, size) = (self.editor.vector_constant(vector)?, self.lanes.lane.size() as usize);
        let read = |lane: &[u8]| {
            lane.iter().rev().skip(1).fold(i64::from(lane[size - 1] as i8), |high, &low| high << 8 | i64::from(low))
        };
        Some(bytes[..self.lanes.bytes() as usize].chunks(size).map(read).collect())
    }

    /// Whether it is a constant with these bits in each lane.
    pub fn is_splat(&self, vector: NodeId, bits: i64) -> bool {
        self.constant_lanes(vector).is_some_and(|lanes| lanes.iter().all(|&lane| lane == bits))
    }

    /// The bits that may be set in some lane, as far as the node and its operands show.
    pub fn possible_bits(&self, vector: NodeId) -> i64 {
        let union =
            |node| self.constant_lanes(node).map_or(-1, |lanes| lanes.iter().fold(0, |union, lane| union | lane));
        match (self.editor.op(vector), self.editor.operands(vector)) {
            (Op::Vector(VectorOp::Binary(BinaryOp::And), lanes), &[left, right])
                if lanes.bytes() >= self.lanes.bytes() =>
            {
                union(left) & union(right)
            }
            _ => union(vector),
        }
    }

    /// An integer lane, sign-extended to an `Int` or a `Long`, or the bits of a floating-point one.
    pub fn lane_bits(&mut self, vector: NodeId, index: u32) -> NodeId {
        let (lane, mut offset) = (self.lanes.lane.as_integer(), index * self.lanes.lane.size());
        let mut rest = vector;
        for half in [2, 1].map(|count| Lanes { lane: Lane::I64, count }) {
            if offset >= half.bytes() {
                rest = self.with(half).node(VectorOp::UpperHalf, &[rest]);
                offset -= half.bytes();
            }
        }
        let first = Op::Vector(VectorOp::First, Lanes { lane: Lane::I64, count: 1 });
        let word = self.editor.make(Definition::new(first, Repr::Long, &[rest]));
        if lane == Lane::I64 {
            return word;
        }
        let shifted = self.editor.binary_by(BinaryOp::UnsignedShiftRight, word, (u8::BITS * offset).into());
        let low = self.editor.convert(Conversion::Numeric, shifted, Repr::Int);
        self.editor.narrowed_to(lane.kind(), low)
    }

    /// A lane as Java has it.
    pub fn lane(&mut self, vector: NodeId, index: u32) -> NodeId {
        let lane = self.lanes.lane;
        if lane.is_float() && index == 0 {
            let first = Op::Vector(VectorOp::First, Lanes { lane, count: 1 });
            return self.editor.make(Definition::new(first, Repr::of(lane.kind()), &[vector]));
        }
        let bits = self.lane_bits(vector, index);
        if lane.is_float() { self.editor.convert(Conversion::Bits, bits, Repr::of(lane.kind())) } else { bits }
    }

    /// A vector of these scalars, one for each lane.
    pub fn assemble(&mut self, scalars: &[NodeId]) -> NodeId {
        if self.lanes.bytes() > BLOCK {
            let (lower, upper) = scalars.split_at(scalars.len() / 2);
            let halves = [lower, upper].map(|half| self.with(self.lanes.halved()).assemble(half));
            return self.node(VectorOp::Concatenate, &halves);
        }
        let mut vector = self.with(Lanes { count: 1, ..self.lanes }).broadcast(scalars[0]);
        for (index, &scalar) in (1..).zip(&scalars[1..]) {
            let bits = self.editor.raw_bits(scalar);
            vector = self.integers().node(VectorOp::Insert(index), &[vector, bits]);
        }
        vector
    }

    /// Has scalar code do what the target has no vector instruction for. `compute` is given a lane of each operand.
    pub fn by_lanes(
        &mut self,
        operands: &[NodeId],
        mut compute: impl FnMut(&mut Editor, &[NodeId]) -> NodeId,
    ) -> NodeId {
        let count = self.count();
        let one = |index| {
            let inputs: Vec<_> = operands.iter().map(|&operand| self.lane(operand, index)).collect();
            compute(self.editor, &inputs)
        };
        let results: Vec<_> = (0..count).map(one).collect();
        self.assemble(&results)
    }
}
