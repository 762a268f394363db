//! Accesses to whole vectors, to lanes that lie apart, and to those that a mask selects. The lanes outside a mask may lie out of bounds,
//! and other threads may be writing them.

use crate::edit::{Builder, OpenLoop, Paths};
use crate::ir::BinaryOp::{Add, And, ShiftLeft, UnsignedShiftRight};
use crate::ir::{Access, Alias, Condition, Conversion, Lane, Lanes, NodeId, Op, Repr, Storage, UnaryOp, VectorOp};
use crate::types::Type;
use longship_abi::thread;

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

    /// Where a vector can be taken apart, as long as no call comes between.
    fn scratch(&mut self, lane: Lane) -> Place {
        Place {
            access: Access::at(Storage::of_size(lane.size()), Alias::Runtime, thread::VECTORS),
            address: vec![self.thread()],
        }
    }

    fn load_element(&mut self, place: &Place, lane: Lane) -> NodeId {
        let access = Access { storage: Storage::of_size(lane.size()), ..place.access };
        self.fixed_load(access, &place.address, Type::full(access.storage.repr()))
    }

    fn store_element(&mut self, place: &Place, lane: Lane, bits: NodeId) {
        self.store(Access { storage: Storage::of_size(lane.size()), ..place.access }, &place.operands(&[bits]));
    }

    /// The bits of each lane. A store and loads take fewer instructions than moving them between registers does.
    pub(crate) fn lanes_by_memory(&mut self, vector: NodeId, lanes: Lanes) -> Vec<NodeId> {
        let mut place = self.scratch(lanes.lane);
        self.store_vector(&place, lanes, vector);
        let next = |_| {
            let bits = self.load_element(&place, lanes.lane);
            place.access.offset += lanes.lane.size() as i32;
            bits
        };
        (0..lanes.count).map(next).collect()
    }

    /// Each lane has a load of its own. The gather instructions gain little over that where they are fast, and take four times as long where
    /// microcode guards them against speculation.
    pub(crate) fn load_lanes(&mut self, places: &[Place], lanes: Lanes) -> NodeId {
        let elements: Vec<_> = places.iter().map(|place| self.load_element(place, lanes.lane)).collect();
        self.simd(lanes).assemble(&elements)
    }

    pub(crate) fn store_lanes(&mut self, places: &[Place], lanes: Lanes, vector: NodeId) {
        for (index, place) in (0..).zip(places) {
            let bits = self.simd(lanes).lane_bits(vector, index);
            self.store_element(place, lanes.lane, bits);
        }
    }

    fn can_mask(&self, lanes: Lanes) -> bool {
        lanes.lane.size() >= 4 && self.target.vectors.is_some_and(|it| it.has_masked_accesses)
    }

    /// The other lanes are zero.
    pub(crate) fn load_masked(&mut self, place: &Place, lanes: Lanes, mask: NodeId) -> NodeId {
        if self.can_mask(lanes) {
            let op = Op::Vector(VectorOp::MaskedLoad(place.access), lanes);
            return self.append(op, Repr::Vector, &place.operands(&[mask]), None);
        }
        let (scratch, zeros) = (self.scratch(lanes.lane), self.simd(lanes).splat(0));
        self.store_vector(&scratch, lanes, zeros);
        let bits = self.simd(lanes).mask_bits(mask);
        self.copy_set_lanes([place, &scratch], lanes, bits);
        self.load_vector(&scratch, lanes)
    }

    pub(crate) fn store_masked(&mut self, place: &Place, lanes: Lanes, vector: NodeId, mask: NodeId) {
        if self.can_mask(lanes) {
            let op = Op::Vector(VectorOp::MaskedStore(place.access), lanes);
            self.append(op, Repr::None, &place.operands(&[vector, mask]), None);
            return;
        }
        let (bits, all) = (self.simd(lanes).mask_bits(mask), ((1i64 << lanes.count) - 1) as i32);
        let is_full = self.compare_with(Condition::Equal, bits, all.into());
        let [full, partial] = self.fork(is_full, 0.3);
        self.place = full;
        self.store_vector(place, lanes, vector);
        let full = std::mem::replace(&mut self.place, partial);
        let scratch = self.scratch(lanes.lane);
        self.store_vector(&scratch, lanes, vector);
        self.copy_set_lanes([&scratch, place], lanes, bits);
        self.merge_places(&[full, self.place]);
    }

    /// The place of the lane with this index, a `Long`.
    fn lane_place(&mut self, place: &Place, lane: Lane, index: NodeId) -> Place {
        let mut element = place.clone();
        if place.access.index_shift.is_none() {
            element.access = place.access.indexed(lane.size().ilog2());
            element.address.push(index);
            return element;
        }
        let scale = lane.size().ilog2() - u32::from(place.access.index_shift.unwrap_or(0));
        let (first, distance) =
            (self.resized(place.address[1], Repr::Long), self.binary_by(ShiftLeft, index, scale.into()));
        element.address[1] = self.binary(Add, first, distance);
        element
    }

    /// A loop over the lanes that have a bit.
    fn copy_set_lanes(&mut self, [from, to]: [&Place; 2], lanes: Lanes, bits: NodeId) {
        let (mut paths, has_any) = (Paths::default(), self.compare_with(Condition::NotEqual, bits, 0));
        paths.require(self, has_any, 0.7, &[]);
        let lane_loop = OpenLoop::begin(self, &[bits], &[]);
        let bits = lane_loop.phis[0];
        let index = self.lowest_set_bit(bits);
        let [from, to] = [from, to].map(|place| self.lane_place(place, lanes.lane, index));
        let element = self.load_element(&from, lanes.lane);
        self.store_element(&to, lanes.lane, element);
        let below = self.binary_by(Add, bits, -1);
        let rest = self.binary(And, bits, below);
        let has_more = self.compare_with(Condition::NotEqual, rest, 0);
        lane_loop.repeat_while(self, has_more, f64::from(lanes.count) / 2.0, &[rest]);
        paths.add(self.place, &[]);
        paths.merge(self);
    }

    /// Its index in an `Int` that is not 0, as a `Long`.
    fn lowest_set_bit(&mut self, bits: NodeId) -> NodeId {
        if self.target.has_bit_counts {
            let index = self.unary(UnaryOp::TrailingZeros, bits);
            return self.resized(index, Repr::Long);
        }
        // The bit alone is a power of two, whose exponent says it.
        let negated = self.unary(UnaryOp::Negate, bits);
        let lowest = self.binary(And, bits, negated);
        let number = self.convert(Conversion::Numeric, lowest, Repr::Float);
        let number = self.convert(Conversion::Bits, number, Repr::Int);
        let exponent = self.binary_by(UnsignedShiftRight, number, (f32::MANTISSA_DIGITS - 1).into());
        let exponent = self.binary_by(And, exponent, 0xff);
        let index = self.binary_by(Add, exponent, (1 - f32::MAX_EXP).into());
        self.resized(index, Repr::Long)
    }
}
