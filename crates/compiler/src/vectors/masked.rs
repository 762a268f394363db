//! Accesses to the lanes that a mask selects. The others may lie out of bounds, and other threads may be writing them.

use crate::edit::{Builder, OpenLoop, Paths};
use crate::ir::BinaryOp::{Add, And, ShiftLeft, UnsignedShiftRight};
use crate::ir::{Access, Condition, Lane, Lanes, NodeId, Op, Repr, Storage, VectorOp};
use crate::types::Type;

/// Where a vector's first lane is.
#[derive(Clone)]
pub(crate) struct Place {
    pub access: Access,
    /// The base, and then the index if there is one. The last of them is a `Long` if any lane may be out of bounds.
    pub address: Vec<NodeId>,
}

impl Place {
    pub fn operands(&self, values: &[NodeId]) -> Vec<NodeId> {
        [&self.address[..1], values, &self.address[1..]].concat()
    }
}

impl Builder<'_, '_> {
    pub(crate) fn load_vector(&mut self, place: &Place, lanes: Lanes) -> NodeId {
        if lanes.bytes() >= 4 {
            return self.append(Op::Vector(VectorOp::Load(place.access), lanes), Repr::Vector, &place.address, None);
        }
        let access = Access { storage: Storage::of_size(lanes.bytes()), ..place.access };
        let bits = self.fixed_load(access, &place.address, Type::full(Repr::Int));
        self.simd(Lanes { lane: Lane::I32, count: 1 }).broadcast(bits)
    }

    pub(crate) fn store_vector(&mut self, place: &Place, lanes: Lanes, vector: NodeId) {
        if lanes.bytes() >= 4 {
            self.append(Op::Vector(VectorOp::Store(place.access), lanes), Repr::None, &place.operands(&[vector]), None);
            return;
        }
        let bits = self.simd(Lanes { lane: Lane::I32, count: 1 }).lane_bits(vector, 0);
        self.store(Access { storage: Storage::of_size(lanes.bytes()), ..place.access }, &place.operands(&[bits]));
    }

    fn can_mask(&self, lanes: Lanes) -> bool {
        lanes.lane.size() >= 4 && self.target.vectors.is_some_and(|it| it.has_masked_accesses)
    }

    /// The other lanes are zero.
    pub(crate) fn load_masked(&mut self, place: &Place, lanes: Lanes, mask: NodeId) -> NodeId {
        if self.can_mask(lanes) {
            return self.append(
                Op::Vector(VectorOp::MaskedLoad(place.access), lanes),
                Repr::Vector,
                &place.operands(&[mask]),
                None,
            );
        }
        let lanes = lanes.of(lanes.lane.as_integer());
        let zeros = self.simd(lanes).splat(0);
        self.for_set_lanes(place, lanes, mask, zeros, |builder, element, index, loaded| {
            let value = builder.fixed_load(element.access, &element.address, Type::full(element.access.storage.repr()));
            let mut simd = builder.simd(lanes);
            let (values, indices, iota) = (simd.broadcast(value), simd.broadcast(index), simd.iota());
            let is_own = simd.compare(Condition::Equal, indices, iota);
            simd.blend(is_own, values, loaded)
        })
    }

    pub(crate) fn store_masked(&mut self, place: &Place, lanes: Lanes, vector: NodeId, mask: NodeId) {
        if self.can_mask(lanes) {
            let op = Op::Vector(VectorOp::MaskedStore(place.access), lanes);
            self.append(op, Repr::None, &place.operands(&[vector, mask]), None);
            return;
        }
        self.for_set_lanes(place, lanes, mask, vector, |builder, element, index, vector| {
            let mut simd = builder.simd(lanes);
            let indices = simd.integers().broadcast(index);
            let moved = simd.permute(vector, indices);
            let value = simd.lane_bits(moved, 0);
            builder.store(element.access, &element.operands(&[value]));
            vector
        });
    }

    /// A loop that gives `visit` the place and the index, a `Long`, of each set lane, and passes a vector from each to the next.
    fn for_set_lanes(
        &mut self,
        place: &Place,
        lanes: Lanes,
        mask: NodeId,
        vector: NodeId,
        visit: impl FnOnce(&mut Self, Place, NodeId, NodeId) -> NodeId,
    ) -> NodeId {
        let (bits, zero) = (self.simd(lanes).mask_bits(mask), self.long(0));
        let lane_loop = OpenLoop::begin(self, &[bits, zero, vector], &[]);
        let (bits, index, vector) = (lane_loop.phis[0], lane_loop.phis[1], lane_loop.phis[2]);
        let (mut paths, lowest) = (Paths::default(), self.binary_by(And, bits, 1));
        let is_set = self.compare_with(Condition::NotEqual, lowest, 0);
        paths.require(self, is_set, 0.7, &[vector]);

        let mut element = place.clone();
        element.access.storage = Storage::of_size(lanes.lane.size());
        let scale = lanes.lane.size().ilog2() - u32::from(place.access.index_shift.unwrap_or(0));
        let distance = self.binary_by(ShiftLeft, index, scale.into());
        let last = element.address.last_mut().expect("a place has a base");
        let first = self.resized(*last, Repr::Long);
        *last = self.binary(Add, first, distance);
        let visited = visit(self, element, index, vector);
        paths.add(self.place, &[visited]);
        let vector = paths.merge(self)[0];

        let next = [self.binary_by(UnsignedShiftRight, bits, 1), self.binary_by(Add, index, 1), vector];
        let has_more = self.compare_with(Condition::NotEqual, next[0], 0);
        lane_loop.repeat_while(self, has_more, f64::from(lanes.count) / 2.0, &next);
        vector
    }
}
