//! Changes of the lanes' type. The result has the lanes of the `Simd`, and the operand has as many.

use super::Simd;
use crate::ir::BinaryOp::*;
use crate::ir::{Conversion, Lane, NodeId, Repr, VectorOp};

impl Simd<'_, '_> {
    /// Between integers, or between masks.
    pub fn resize(&mut self, vector: NodeId, from: Lane, is_signed: bool) -> NodeId {
        let (from, to) = (from.as_integer(), self.lanes.lane.as_integer());
        match from.size().cmp(&to.size()) {
            std::cmp::Ordering::Equal => vector,
            std::cmp::Ordering::Less => self.integers().node(VectorOp::Extend { from, is_signed }, &[vector]),
            std::cmp::Ordering::Greater if from == Lane::I64 && to != Lane::I32 => {
                let halved = self.with(self.lanes.of(Lane::I32)).resize(vector, from, is_signed);
                self.resize(halved, Lane::I32, is_signed)
            }
            std::cmp::Ordering::Greater => self.integers().node(VectorOp::Truncate(from), &[vector]),
        }
    }

    /// Java's cast.
    pub fn cast(&mut self, vector: NodeId, from: Lane) -> NodeId {
        use Lane::*;
        let (to, count) = (self.lanes.lane, self.count());
        match (from, to) {
            _ if from == to || !from.is_float() && !to.is_float() => self.resize(vector, from, true),
            (I8 | I16, _) | (_, I8 | I16) => {
                let ints = self.with(self.lanes.of(I32)).cast(vector, from);
                self.cast(ints, I32)
            }
            (I64, F64) => self.longs_to_doubles(vector),
            (I64, _) | (_, I64) => {
                let mut source = self.with(self.lanes.of(from));
                let convert = |index| {
                    let lane = source.lane(vector, index);
                    source.editor.convert(Conversion::Numeric, lane, Repr::of(to.kind()))
                };
                let converted: Vec<_> = (0..count).map(convert).collect();
                self.assemble(&converted)
            }
            _ => self.node(VectorOp::Numeric(from), &[vector]),
        }
    }

    /// Both halves convert exactly, so only their sum is rounded.
    fn longs_to_doubles(&mut self, longs: NodeId) -> NodeId {
        let power_of_two = |exponent: u32| ((1u64 << exponent) as f64).to_bits() as i64;
        let high = self.integers().shift_by(UnsignedShiftRight, longs, u32::BITS);
        let high = self.with(self.lanes.of(Lane::I32)).resize(high, Lane::I64, true);
        let high = self.cast(high, Lane::I32);
        let high = self.binary_by(Multiply, high, power_of_two(u32::BITS));

        let low = self.binary_by(And, longs, u32::MAX.into());
        let biased = self.binary_by(Or, low, power_of_two(52));
        let low = self.binary_by(Subtract, biased, power_of_two(52));
        self.binary(Add, high, low)
    }
}
