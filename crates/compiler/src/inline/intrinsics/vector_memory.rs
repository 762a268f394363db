//! The Vector API's loads and stores. The library has checked their bounds.

use super::vectors::Species;
use super::{Candidate, Expansion, Kind};
use crate::edit::Join;
use crate::ir::{Access, BinaryOp, Condition, Lane, Lanes, NodeId, Repr, Storage};
use crate::types::Type;
use crate::vectors::Place;

#[derive(Copy, Clone, PartialEq, Eq)]
pub(super) enum Transfer {
    Load,
    MaskedLoad,
    Gather,
    Store,
    MaskedStore,
    Scatter,
}

pub(super) struct Operation(Species, Transfer);

pub(super) fn plan(call: &Candidate, transfer: Transfer) -> Option<Kind> {
    let species = call.species(0)?;
    let is_ready = match transfer {
        Transfer::Load | Transfer::Store => true,
        Transfer::MaskedLoad | Transfer::MaskedStore => call.species(1).is_some(),
        Transfer::Gather | Transfer::Scatter => call.has_usable_mask(1) && call.species(4).is_some(),
    };
    is_ready.then(|| Operation(species, transfer).into())
}

impl Expansion<'_, '_, '_> {
    pub(super) fn vector_memory(&mut self, Operation(Species { class, form }, transfer): Operation) -> Option<()> {
        self.work_for_user();
        let lanes = form.lanes;
        let stored_lanes = if form.is_mask { lanes.of(Lane::I8) } else { lanes };
        match transfer {
            Transfer::Load => {
                let place = self.vector_place(3, Some(7), lanes.lane);
                let loaded = self.builder.load_vector(&place, stored_lanes);
                let vector = if form.is_mask { self.builder.simd(lanes).mask_from_booleans(loaded) } else { loaded };
                self.give_boxed(class, vector)
            }
            Transfer::Store => {
                let (vector, place) = (self.unboxed(6, 0)?, self.vector_place(3, Some(8), lanes.lane));
                let stored = if form.is_mask { self.builder.simd(lanes).mask_to_booleans(vector) } else { vector };
                self.builder.store_vector(&place, stored_lanes, stored);
                self.give(None)
            }
            Transfer::MaskedLoad => {
                let (mask, is_in_range) =
                    (self.unboxed(7, 1)?, self.builder.integer_constant(self.argument(8)) == Some(1));
                let place = self.vector_place(4, is_in_range.then_some(10), lanes.lane);
                let vector = if is_in_range {
                    let whole = self.builder.load_vector(&place, lanes);
                    self.builder.simd(lanes).binary(BinaryOp::And, whole, mask)
                } else {
                    self.builder.load_masked(&place, lanes, mask)
                };
                self.give_boxed(class, vector)
            }
            Transfer::MaskedStore => {
                let (vector, mask, place) =
                    (self.unboxed(7, 0)?, self.unboxed(8, 1)?, self.vector_place(4, None, lanes.lane));
                self.builder.store_masked(&place, lanes, vector, mask);
                self.give(None)
            }
            Transfer::Gather => {
                let vector = self.gather(lanes)?;
                self.give_boxed(class, vector)
            }
            Transfer::Scatter => self.scatter(lanes),
        }
    }

    /// The arguments from `base` on are an `Unsafe` base and offset, and whether those are a segment's. The one at `index` is the same place
    /// in an array, and is given only if that is in bounds.
    fn vector_place(&mut self, base: usize, index: Option<usize>, lane: Lane) -> Place {
        let (array, offset) = (self.argument(base), self.argument(base + 1));
        let class = self.builder.ty(array).objects().and_then(|objects| objects.class);
        let component = class.and_then(|class| self.builder.vm.class(class).component);
        let is_array = self.builder.integer_constant(self.argument(base + 2)) == Some(0);
        if let Some((component, index)) = component.zip(index).filter(|_| is_array) {
            let index = self.argument(index);
            return Place {
                access: Access::element(component.kind),
                address: vec![array, self.builder.resized(index, Repr::Int)],
            };
        }
        let (access, address) = self.raw_address(lane.kind(), array, offset);
        Place { access, address }
    }

    /// The access to the bits of an element.
    fn element_bits(lane: Lane) -> Access {
        Access { storage: Storage::of_size(lane.size()), ..Access::element(lane.kind()) }
    }

    fn checked_indices(&mut self, count: u8) -> Option<Vec<NodeId>> {
        let indices = self.unboxed(7, 4)?;
        Some(self.builder.lanes_by_memory(indices, Lanes { lane: Lane::I32, count }))
    }

    /// For bytes and shorts the library has checked the map, but not kept what it has read. Another thread may have changed it since.
    fn mapped_indices(&mut self, array: NodeId, count: u8) -> Option<Vec<NodeId>> {
        let (offset, map, first) = (self.argument(10), self.object_argument(11)?, self.argument(12));
        let builder = &mut *self.builder;
        let length = builder.array_length(array);
        let last = builder.binary_by(BinaryOp::Subtract, length, 1);
        let read = |lane: i64| {
            let place = builder.binary_by(BinaryOp::Add, first, lane);
            let entry = builder.load(Access::element(Lane::I32.kind()), &[map, place], Type::full(Repr::Int), true);
            let index = builder.binary(BinaryOp::Add, offset, entry);
            builder.select(Condition::Below, [index, last], [index, last])
        };
        Some((0..count.into()).map(read).collect())
    }

    /// All indices are in bounds, whatever the mask.
    fn gather(&mut self, lanes: Lanes) -> Option<NodeId> {
        let (array, mask) = (self.object_argument(5)?, self.optional_mask(8, 1)?);
        let indices = match self.builder.is_null(self.argument(7)) {
            true => self.mapped_indices(array, lanes.count)?,
            false => self.checked_indices(lanes.count)?,
        };
        let place = |index| Place { access: Access::element(lanes.lane.kind()), address: vec![array, index] };
        let vector = self.builder.load_lanes(&indices.into_iter().map(place).collect::<Vec<_>>(), lanes);
        Some(mask.map_or(vector, |mask| self.builder.simd(lanes).binary(BinaryOp::And, vector, mask)))
    }

    fn scatter(&mut self, lanes: Lanes) -> Option<()> {
        let (array, vector, mask) = (self.object_argument(5)?, self.unboxed(8, 0)?, self.optional_mask(9, 1)?);
        let (indices, builder) = (self.checked_indices(lanes.count)?, &mut *self.builder);
        let bits = match mask {
            Some(mask) => builder.simd(lanes).mask_bits(mask),
            None => builder.int(-1),
        };
        for (lane, index) in (0..).zip(indices) {
            let (mut join, own_bit) = (Join::default(), builder.binary_by(BinaryOp::And, bits, 1 << lane));
            let is_set = builder.compare_with(Condition::NotEqual, own_bit, 0);
            if builder.require(is_set, 0.5, &mut join, None).is_some() {
                let element = builder.simd(lanes).lane_bits(vector, lane);
                builder.store(Self::element_bits(lanes.lane), &[array, element, index]);
                join.add(builder.place, None);
            }
            builder.merge(join);
        }
        self.give(None)
    }
}
