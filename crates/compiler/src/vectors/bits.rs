//! Shifts, and the operations that count or reorder the bits of each lane.

use super::Simd;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Condition, Conversion, Lane, Lanes, NodeId, Repr, UnaryOp, VectorOp};

#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum BitOp {
    Count,
    LeadingZeros,
    TrailingZeros,
    Reverse,
    ReverseBytes,
}

impl Simd<'_, '_> {
    pub fn shift_by(&mut self, op: BinaryOp, vector: NodeId, count: u32) -> NodeId {
        let count = self.editor.int(count as i32);
        self.shift(op, vector, count)
    }

    /// By an `Int`, which is below the width of a lane unless it is a rotation's.
    pub fn shift(&mut self, op: BinaryOp, vector: NodeId, count: NodeId) -> NodeId {
        if op == RotateLeft {
            let (opposite, most) = (self.editor.unary(UnaryOp::Negate, count), i64::from(self.lanes.lane.bits() - 1));
            let [left, right] = [count, opposite].map(|count| self.editor.binary_by(And, count, most));
            let (high, low) = (self.shift(ShiftLeft, vector, left), self.shift(UnsignedShiftRight, vector, right));
            return self.binary(Or, high, low);
        }
        if self.lanes.lane == Lane::I8 {
            return self.shift_bytes(op, vector, count);
        }
        let count = self.editor.convert(Conversion::ZeroExtend, count, Repr::Long);
        let count = self.with(Lanes { lane: Lane::I64, count: 1 }).broadcast(count);
        self.node(VectorOp::Shift(op), &[vector, count])
    }

    /// They are shifted in pairs, and lose the bits that have come from the other.
    fn shift_bytes(&mut self, op: BinaryOp, vector: NodeId, count: NodeId) -> NodeId {
        let logical = if op == ShiftLeft { op } else { UnsignedShiftRight };
        let pattern = |this: &mut Self, bits| {
            let bits = this.editor.int(bits);
            let moved = this.editor.binary(logical, bits, count);
            this.broadcast(moved)
        };
        let (pairs, own_bits) = (self.viewed_as(Lane::I16).shift(logical, vector, count), pattern(self, 0xff));
        let shifted = self.binary(And, pairs, own_bits);
        if op != ShiftRight {
            return shifted;
        }
        let sign = pattern(self, 0x80);
        let flipped = self.binary(Xor, shifted, sign);
        self.binary(Subtract, flipped, sign)
    }

    /// With a count for each lane.
    pub(super) fn shift_by_lanes(&mut self, op: BinaryOp, vector: NodeId, counts: NodeId) -> NodeId {
        let lane = self.lanes.lane;
        if op == RotateLeft {
            let opposite = self.node(VectorOp::Unary(UnaryOp::Negate), &[counts]);
            let [left, right] = [counts, opposite].map(|counts| self.binary_by(And, counts, (lane.bits() - 1).into()));
            let (high, low) = (self.binary(ShiftLeft, vector, left), self.binary(UnsignedShiftRight, vector, right));
            return self.binary(Or, high, low);
        }
        if lane.size() < 4 || !self.features().has_lane_shifts {
            // One step for each bit of the counts.
            return (0..lane.bits().ilog2()).fold(vector, |vector, bit| {
                let (step, shifted) = (self.splat(1 << bit), self.shift_by(op, vector, 1 << bit));
                let wanted = self.binary(And, counts, step);
                let is_wanted = self.compare(Condition::Equal, wanted, step);
                self.blend(is_wanted, shifted, vector)
            });
        }
        if (op, lane) == (ShiftRight, Lane::I64) {
            let signs = self.shift_by(ShiftRight, vector, i64::BITS - 1);
            let magnitude = self.binary(Xor, vector, signs);
            let shifted = self.binary(UnsignedShiftRight, magnitude, counts);
            return self.binary(Xor, shifted, signs);
        }
        self.node(VectorOp::Binary(op), &[vector, counts])
    }

    pub fn bit_operation(&mut self, op: BitOp, vector: NodeId) -> NodeId {
        let lane = self.lanes.lane;
        match op {
            BitOp::ReverseBytes if lane == Lane::I8 => vector,
            BitOp::ReverseBytes => self.node(VectorOp::Unary(UnaryOp::ReverseBytes), &[vector]),
            BitOp::Reverse => {
                let reversed = |nibble: u8| nibble.reverse_bits();
                let [low, high] = self.look_up_nibbles(vector, [&reversed, &|nibble| reversed(nibble) >> 4]);
                let bytes = self.binary(Or, low, high);
                self.bit_operation(BitOp::ReverseBytes, bytes)
            }
            BitOp::Count => self.count_bits(vector),
            BitOp::TrailingZeros => {
                let lessened = self.binary_by(Add, vector, -1);
                let below_lowest = self.viewed_as(Lane::I8).node(VectorOp::AndNot, &[vector, lessened]);
                self.count_bits(below_lowest)
            }
            BitOp::LeadingZeros => {
                let smeared = (0..lane.bits().ilog2()).fold(vector, |vector, log| {
                    let shifted = self.shift_by(UnsignedShiftRight, vector, 1 << log);
                    self.binary(Or, vector, shifted)
                });
                let above_highest = self.not(smeared);
                self.count_bits(above_highest)
            }
        }
    }

    /// What the first function gives for the low half of each byte, and the second for the high half.
    fn look_up_nibbles(&mut self, vector: NodeId, functions: [&dyn Fn(u8) -> u8; 2]) -> [NodeId; 2] {
        let whole = Lanes { lane: Lane::I8, count: self.lanes.bytes().max(super::BLOCK) as u8 };
        let mut bytes = self.with(whole);
        let nibbles = [bytes.binary_by(And, vector, 0xf), bytes.shift_by(UnsignedShiftRight, vector, 4)];
        [0, 1].map(|half| {
            let table = bytes.sequence(|index| functions[half]((index % super::BLOCK) as u8).into());
            bytes.node(VectorOp::LookUpBytes, &[table, nibbles[half]])
        })
    }

    fn count_bits(&mut self, vector: NodeId) -> NodeId {
        let (lane, count) = (self.lanes.lane, |nibble: u8| nibble.count_ones() as u8);
        let [low, high] = self.look_up_nibbles(vector, [&count, &count]);
        let mut sums = self.viewed_as(Lane::I8).binary(Add, low, high);
        if lane == Lane::I8 {
            return sums;
        }
        for log in 0..lane.size().ilog2() {
            let raised = self.shift_by(ShiftLeft, sums, u8::BITS << log);
            sums = self.binary(Add, sums, raised);
        }
        self.shift_by(UnsignedShiftRight, sums, lane.bits() - u8::BITS)
    }
}
