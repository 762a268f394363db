//! Arithmetic lane by lane, and across the lanes of one vector.

use super::Simd;
use crate::ir::BinaryOp::{self, *};
use crate::ir::{Condition, Lane, Lanes, NodeId, Op, UnaryOp, VectorOp};

/// An operation on two vectors.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) enum Lanewise {
    Plain(BinaryOp),
    RotateRight,
    /// `Min` or `Max`.
    Unsigned(BinaryOp),
    /// `Add` or `Subtract`.
    Saturating {
        op: BinaryOp,
        is_signed: bool,
    },
}

impl Simd<'_, '_> {
    pub(super) fn sign_bit(&self) -> i64 {
        -1 << (self.lanes.lane.bits() - 1)
    }

    pub fn lanewise(&mut self, op: Lanewise, left: NodeId, right: NodeId) -> NodeId {
        match op {
            Lanewise::Plain(op) => self.binary(op, left, right),
            Lanewise::RotateRight => {
                let opposite = self.node(VectorOp::Unary(UnaryOp::Negate), &[right]);
                self.binary(RotateLeft, left, opposite)
            }
            Lanewise::Unsigned(op) if self.lanes.lane == Lane::I64 => {
                self.choose(if op == Min { Condition::Below } else { Condition::Above }, left, right)
            }
            Lanewise::Unsigned(op) => self.node(VectorOp::Unsigned(op), &[left, right]),
            Lanewise::Saturating { op, is_signed } if self.lanes.lane.size() <= 2 => {
                self.node(VectorOp::Saturating { op, is_signed }, &[left, right])
            }
            Lanewise::Saturating { op, is_signed: true } => self.saturating(op, left, right),
            Lanewise::Saturating { op, .. } => {
                let room = if op == Add { self.not(left) } else { left };
                let step = self.lanewise(Lanewise::Unsigned(Min), room, right);
                self.binary(op, left, step)
            }
        }
    }

    /// All but the division of integers, which needs its place. A shift's counts are below the width of a lane.
    pub fn binary(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        let lane = self.lanes.lane;
        match (op, lane) {
            (Multiply, Lane::I8) => self.multiply_bytes(left, right),
            (Min | Max, Lane::I64) if !self.features().has_long_order => {
                self.choose(if op == Min { Condition::Less } else { Condition::Greater }, left, right)
            }
            (Min | Max, Lane::F32 | Lane::F64) if self.is_uniform(right) => self.extreme_with_uniform(op, left, right),
            (Min | Max, Lane::F32 | Lane::F64) if self.is_uniform(left) => self.extreme_with_uniform(op, right, left),
            (ShiftLeft | ShiftRight | UnsignedShiftRight | RotateLeft, _) => self.shift_by_lanes(op, left, right),
            (ExtractBits | DepositBits, _) => {
                self.by_lanes(&[left, right], |editor, it| editor.binary(op, it[0], it[1]))
            }
            // One value number serves all lanes.
            (And | Or | Xor, _) => self.viewed_as(Lane::I8).node(VectorOp::Binary(op), &[left, right]),
            _ => self.node(VectorOp::Binary(op), &[left, right]),
        }
    }

    /// With these bits in each lane on the right.
    pub fn binary_by(&mut self, op: BinaryOp, left: NodeId, bits: i64) -> NodeId {
        let right = self.splat(bits);
        self.binary(op, left, right)
    }

    pub fn not(&mut self, vector: NodeId) -> NodeId {
        self.binary_by(Xor, vector, -1)
    }

    /// `Abs`, `Negate` or `SquareRoot`.
    pub fn unary(&mut self, op: UnaryOp, vector: NodeId) -> NodeId {
        if (op, self.lanes.lane) == (UnaryOp::Abs, Lane::I64) {
            let signs = self.shift_by(ShiftRight, vector, i64::BITS - 1);
            let flipped = self.binary(Xor, vector, signs);
            return self.binary(Subtract, flipped, signs);
        }
        self.node(VectorOp::Unary(op), &[vector])
    }

    /// The left lane where the condition holds of the two, and else the right.
    fn choose(&mut self, condition: Condition, left: NodeId, right: NodeId) -> NodeId {
        let holds = self.compare(condition, left, right);
        self.blend(holds, left, right)
    }

    /// The even and the odd bytes are multiplied apart, in lanes of two.
    fn multiply_bytes(&mut self, left: NodeId, right: NodeId) -> NodeId {
        let mut shorts = self.viewed_as(Lane::I16);
        let even = shorts.binary(Multiply, left, right);
        let even = shorts.binary_by(And, even, 0xff);
        let (lowered, upper) = (shorts.shift_by(UnsignedShiftRight, left, 8), shorts.binary_by(And, right, 0xff00));
        let odd = shorts.binary(Multiply, lowered, upper);
        shorts.binary(Or, even, odd)
    }

    /// A signed result that has wrapped has the wrong sign, which says at which end it belongs.
    fn saturating(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        let (wrapped, last_bit) = (self.binary(op, left, right), self.lanes.lane.bits() - 1);
        let changed = self.binary(Xor, wrapped, left);
        let could_not_change = self.binary(Xor, if op == Add { wrapped } else { left }, right);
        let overflows = self.binary(And, changed, could_not_change);
        let overflows = self.shift_by(ShiftRight, overflows, last_bit);
        let signs = self.shift_by(ShiftRight, wrapped, last_bit);
        let end = self.binary_by(Xor, signs, self.sign_bit());
        self.blend(overflows, end, wrapped)
    }

    /// Whether a loop is likely to have it at hand from the start.
    fn is_uniform(&self, vector: NodeId) -> bool {
        matches!(self.editor.op(vector), Op::Vector(VectorOp::Broadcast | VectorOp::Constant(_), _))
    }

    /// `Pick` is wrong only where the limit is a NaN, or the zero that must win against the other zero. Corrections for both are computed
    /// from the limit alone: adding -0.0 changes nothing, and adding 0.0 only makes a zero positive.
    fn extreme_with_uniform(&mut self, op: BinaryOp, vector: NodeId, limit: NodeId) -> NodeId {
        let picked = self.node(VectorOp::Pick(op), &[limit, vector]);
        let (negative_zero, zero) = (self.splat(self.sign_bit()), self.splat(0));
        let is_winning_zero =
            self.integers().compare(Condition::Equal, limit, if op == Min { negative_zero } else { zero });
        let mut must_be_added = self.compare(Condition::FloatNotEqual, limit, limit);
        if op == Max {
            must_be_added = self.binary(Or, must_be_added, is_winning_zero);
        }
        let addend = self.blend(must_be_added, limit, negative_zero);
        let sum = self.binary(Add, picked, addend);
        if op == Max {
            return sum;
        }
        let sign = self.binary(And, is_winning_zero, negative_zero);
        self.binary(Or, sum, sign)
    }

    /// Combines all lanes, in no particular order, and leaves the result in the first.
    pub fn reduce(&mut self, op: Lanewise, mut vector: NodeId) -> NodeId {
        let mut lanes = self.lanes;
        while lanes.count > 1 {
            lanes = lanes.halved();
            let upper = self.with(lanes).node(VectorOp::UpperHalf, &[vector]);
            // Bytes are multiplied in pairs.
            let count = lanes.count.max(if lanes.lane == Lane::I8 { 2 } else { 1 });
            vector = self.with(Lanes { count, ..lanes }).lanewise(op, vector, upper);
        }
        vector
    }
}
