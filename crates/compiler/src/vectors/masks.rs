//! Comparisons, and masks as vectors and as bits.

use super::Simd;
use crate::ir::BinaryOp::{And, Xor};
use crate::ir::{Condition, Definition, Lane, Lanes, NodeId, Op, Repr, VectorOp};

impl Simd<'_, '_> {
    pub fn compare(&mut self, condition: Condition, left: NodeId, right: NodeId) -> NodeId {
        use Condition::*;
        match condition {
            Less | Below | FloatGreater | FloatGreaterOrEqual => self.compare(condition.swapped(), right, left),
            Above => {
                let [left, right] = [left, right].map(|operand| self.binary_by(Xor, operand, self.sign_bit()));
                self.compare(Greater, left, right)
            }
            Greater if self.lanes.lane == Lane::I64 && !self.features().has_long_order => {
                self.by_lanes(&[left, right], |editor, lanes| {
                    let results = [editor.long(-1), editor.long(0)];
                    editor.select(Greater, [lanes[0], lanes[1]], results)
                })
            }
            Equal | Greater | FloatEqual | FloatLess | FloatLessOrEqual => {
                self.node(VectorOp::Compare(condition), &[left, right])
            }
            _ => {
                let opposite = self.compare(condition.negated(), left, right);
                self.not(opposite)
            }
        }
    }

    pub fn blend(&mut self, mask: NodeId, if_set: NodeId, if_clear: NodeId) -> NodeId {
        self.node(VectorOp::Blend, &[mask, if_set, if_clear])
    }

    /// An `Int` with a bit for each lane.
    pub fn mask_bits(&mut self, mask: NodeId) -> NodeId {
        if self.lanes.lane == Lane::I16 {
            let mut bytes = self.with(self.lanes.of(Lane::I8));
            let narrow = bytes.resize(mask, Lane::I16, true);
            return bytes.mask_bits(narrow);
        }
        let op = Op::Vector(VectorOp::MaskBits, self.lanes.of(self.lanes.lane.as_integer()));
        self.editor.make(Definition::new(op, Repr::Int, &[mask]))
    }

    /// The other way.
    pub fn mask_from_bits(&mut self, bits: NodeId) -> NodeId {
        let size = self.lanes.lane.size();
        let mut bytes = self.viewed_as(Lane::I8);
        let all = bytes.viewed_as(Lane::I32).broadcast(bits);
        let (own_byte, own_bit) =
            (bytes.sequence(|index| (index / size / 8).into()), bytes.sequence(|index| 1 << (index / size % 8)));
        let spread = bytes.node(VectorOp::LookUpBytes, &[all, own_byte]);
        let found = bytes.binary(And, spread, own_bit);
        bytes.compare(Condition::Equal, found, own_bit)
    }

    /// The mask of the first lanes. Their number is an integer that fits a byte.
    pub fn prefix(&mut self, count: NodeId) -> NodeId {
        let size = self.lanes.lane.size();
        let mut bytes = self.viewed_as(Lane::I8);
        let (counts, indices) = (bytes.broadcast(count), bytes.sequence(|index| (index / size).into()));
        bytes.compare(Condition::Greater, counts, indices)
    }

    /// With zeros in all lanes but the first `count`.
    pub fn keep_first(&mut self, vector: NodeId, count: u32) -> NodeId {
        if count >= self.count() {
            return vector;
        }
        let kept = self.sequence(|index| -i64::from(index < count));
        self.binary(And, vector, kept)
    }

    /// A byte for each lane of a mask, 0 or 1, and zeros after them up to the four that a store takes at least.
    pub fn mask_to_booleans(&mut self, mask: NodeId) -> NodeId {
        let (lane, count) = (self.lanes.lane, self.count());
        let narrow = self.with(self.lanes.of(Lane::I8)).resize(mask, lane, true);
        let mut bytes = self.with(Lanes { lane: Lane::I8, count: count.max(4) as u8 });
        let ones = bytes.sequence(|index| (index < count).into());
        bytes.binary(And, narrow, ones)
    }

    pub fn mask_from_booleans(&mut self, booleans: NodeId) -> NodeId {
        let mut bytes = self.with(self.lanes.of(Lane::I8));
        let zeros = bytes.splat(0);
        let narrow = bytes.compare(Condition::NotEqual, booleans, zeros);
        self.resize(narrow, Lane::I8, true)
    }
}
