//! Lanes that move to where indices or a mask say.

use super::{BLOCK, Simd};
use crate::ir::BinaryOp::*;
use crate::ir::{Condition, Lane, Lanes, NodeId, UnaryOp, VectorOp};

/// The lanes whose indices one row of a table has.
const GROUP: u32 = 8;
/// Marks the entries of such a row that are in use, which makes them negative.
const USED: u8 = 0x80;

/// For each mask of a group: the index of each set lane in turn.
fn compressing_row(mask: u8) -> [u8; GROUP as usize] {
    let mut set = (0..GROUP as u8).filter(|lane| mask >> lane & 1 != 0);
    std::array::from_fn(|_| set.next().map_or(0, |lane| USED | lane))
}

/// For each lane, how many before it are set.
fn expanding_row(mask: u8) -> [u8; GROUP as usize] {
    std::array::from_fn(|lane| (mask & ((1 << lane) - 1)).count_ones() as u8)
}

/// Where a lane comes from: one of several vectors, and a lane of that.
#[derive(Copy, Clone, PartialEq, Eq)]
pub(crate) struct Origin {
    pub vector: usize,
    pub lane: u32,
}

impl Origin {
    /// The vectors, in groups whose wanted lanes do not collide. Such a group is blended first, and then needs one permutation.
    fn groups(origins: &[Self]) -> Vec<Vec<usize>> {
        let lanes_of =
            |vector| origins.iter().filter(|it| it.vector == vector).fold(0u32, |all, it| all | 1 << it.lane);
        let mut groups: Vec<(u32, Vec<usize>)> = Vec::new();
        for vector in (0..=origins.iter().map(|it| it.vector).max().unwrap_or(0)).filter(|&it| lanes_of(it) != 0) {
            match groups.iter_mut().find(|(taken, _)| taken & lanes_of(vector) == 0) {
                Some((taken, members)) => {
                    *taken |= lanes_of(vector);
                    members.push(vector);
                }
                None => groups.push((lanes_of(vector), vec![vector])),
            }
        }
        groups.into_iter().map(|group| group.1).collect()
    }

    /// The instructions of [`Simd::pick`] for vectors of this size.
    pub fn cost(origins: &[Self], lane: Lane, bytes: u32) -> u32 {
        let (groups, is_narrow) = (Self::groups(origins), lane.size() < 4);
        let blends = groups.iter().map(Vec::len).sum::<usize>() as u32 - 1;
        groups.len() as u32 * if is_narrow && bytes > BLOCK { 6 } else { 1 } + blends * (1 + u32::from(is_narrow))
    }
}

impl Simd<'_, '_> {
    /// The first lanes come from where `origins` says, and the others are undefined.
    pub fn pick(&mut self, vectors: &[NodeId], origins: &[Origin]) -> NodeId {
        let mut result = None;
        for group in Origin::groups(origins) {
            let blended = group[1..].iter().fold(vectors[group[0]], |others, &vector| {
                let mask = self.sequence(|lane| -i64::from(origins.contains(&Origin { vector, lane })));
                self.blend(mask, vectors[vector], others)
            });
            let own = |lane: u32| origins.get(lane as usize).filter(|it| group.contains(&it.vector));
            let indices = self.sequence(|lane| own(lane).map_or(lane, |it| it.lane).into());
            let (moved, mask) = (self.permute(blended, indices), self.sequence(|lane| -i64::from(own(lane).is_some())));
            result = Some(result.map_or(moved, |others| self.blend(mask, moved, others)));
        }
        result.expect("there is a lane")
    }

    /// Lane `i` is the table's lane `indices[i]`, modulo their number. The indices are integers of the same size.
    pub fn permute(&mut self, table: NodeId, indices: NodeId) -> NodeId {
        let (size, last) = (self.lanes.lane.size(), i64::from(self.count() - 1));
        let mut this = self.integers();
        match (size, this.lanes.bytes() > BLOCK) {
            _ if last == 0 => table,
            (4, true) => this.node(VectorOp::Permute, &[table, indices]),
            (8, true) => {
                let wrapped = this.binary_by(And, indices, last);
                let halves = [1, 33].map(|count| this.shift_by(ShiftLeft, wrapped, count));
                let both = this.binary(Or, halves[0], halves[1]);
                let both = this.binary_by(Or, both, 1 << 32);
                this.viewed_as(Lane::I32).permute(table, both)
            }
            (1, _) => {
                let wrapped = this.binary_by(And, indices, last);
                this.permute_bytes(table, wrapped)
            }
            _ => {
                let wrapped = this.binary_by(And, indices, last);
                let starts = this.shift_by(ShiftLeft, wrapped, size.ilog2());
                let mut bytes = this.viewed_as(Lane::I8);
                let lowest_byte = bytes.sequence(|index| (index % BLOCK / size * size).into());
                let starts = bytes.node(VectorOp::LookUpBytes, &[starts, lowest_byte]);
                let within_lane = bytes.sequence(|index| (index % size).into());
                let indices = bytes.binary(Or, starts, within_lane);
                bytes.permute_bytes(table, indices)
            }
        }
    }

    /// The indices are in range.
    fn permute_bytes(&mut self, table: NodeId, indices: NodeId) -> NodeId {
        let stays_in_block = |lanes: Vec<i64>| (0..).zip(lanes).all(|(own, other)| (own ^ other) < i64::from(BLOCK));
        if self.lanes.bytes() <= BLOCK || self.constant_lanes(indices).is_some_and(stays_in_block) {
            return self.node(VectorOp::LookUpBytes, &[table, indices]);
        }
        let from_block = |this: &mut Self, block: u32| {
            let mut ints = this.viewed_as(Lane::I32);
            let order = ints.sequence(|index| (4 * block + index % 4).into());
            let repeated = ints.permute(table, order);
            this.node(VectorOp::LookUpBytes, &[repeated, indices])
        };
        let lower = from_block(self, 0);
        if self.possible_bits(indices) & i64::from(BLOCK) == 0 {
            return lower;
        }
        let (upper, last_of_lower) = (from_block(self, 1), self.splat((BLOCK - 1).into()));
        let is_upper = self.compare(Condition::Greater, indices, last_of_lower);
        self.blend(is_upper, upper, lower)
    }

    /// The set lanes, moved to the front, and then zeros.
    pub fn compress(&mut self, vector: NodeId, mask: NodeId) -> NodeId {
        let (bits, mut bytes) = (self.mask_bits(mask), self.with(self.lanes.of(Lane::I8)));
        let mut indices = bytes.row(compressing_row, bits, 0);
        if bytes.count() > GROUP {
            indices = bytes.keep_first(indices, GROUP);
        }
        for first in (GROUP..bytes.count()).step_by(GROUP as usize) {
            let (own, before) = (bytes.row(compressing_row, bits, first), bytes.set_before(bits, first));
            let own = bytes.binary_by(Or, own, first.into());
            // A place before the group's block of entries, or past it, gets a sign, and so looks up a zero.
            let iota = bytes.iota();
            let places = bytes.binary(Subtract, iota, before);
            let bias = bytes.splat((u32::from(USED) - BLOCK).into());
            let places = bytes.node(VectorOp::Saturating { op: Add, is_signed: false }, &[places, bias]);
            let within_row = bytes.viewed_as(Lane::I64).sequence(|index| -i64::from(index % 2 == 0));
            let own = bytes.binary(And, own, within_row);
            let moved = bytes.node(VectorOp::LookUpBytes, &[own, places]);
            // What the groups before have left in their unused entries must go.
            let zeros = bytes.splat(0);
            let is_taken = bytes.compare(Condition::Less, indices, zeros);
            indices = bytes.blend(is_taken, indices, moved);
        }
        let indices = self.resize(indices, Lane::I8, true);
        let (moved, zeros) = (self.permute(vector, indices), self.splat(0));
        // Both halves of a long lane have the sign that it was extended with.
        let lane = self.lanes.lane.as_integer().min(Lane::I32);
        let is_used = self.viewed_as(lane).compare(Condition::Less, indices, zeros);
        self.binary(And, moved, is_used)
    }

    /// The first lanes, moved to those that are set, and zeros between them.
    pub fn expand(&mut self, vector: NodeId, mask: NodeId) -> NodeId {
        let (bits, mut bytes) = (self.mask_bits(mask), self.with(self.lanes.of(Lane::I8)));
        let mut indices = bytes.row(expanding_row, bits, 0);
        for first in (GROUP..bytes.count()).step_by(GROUP as usize) {
            let (own, before) = (bytes.row(expanding_row, bits, first), bytes.set_before(bits, first));
            let (own, is_own) = (bytes.binary(Add, own, before), bytes.sequence(|index| -i64::from(index >= first)));
            indices = bytes.blend(is_own, own, indices);
        }
        let indices = self.resize(indices, Lane::I8, false);
        let moved = self.permute(vector, indices);
        self.binary(And, moved, mask)
    }

    /// The row for the group of bits from `first` on, over and over.
    fn row(&mut self, row: fn(u8) -> [u8; GROUP as usize], bits: NodeId, first: u32) -> NodeId {
        let last_mask = ((1 << self.count().min(GROUP)) - 1) as u8;
        let table = self.editor.add_table(&(0..=last_mask).flat_map(row).collect::<Vec<_>>());
        let index = self.editor.binary_by(UnsignedShiftRight, bits, first.into());
        let index = self.editor.binary_by(And, index, last_mask.into());
        let row = self.with(Lanes { lane: Lane::I64, count: 1 }).node(VectorOp::Row(table), &[index]);
        if self.count() <= GROUP {
            return row;
        }
        let word = self.with(Lanes { lane: Lane::F64, count: 1 }).lane(row, 0);
        self.viewed_as(Lane::F64).broadcast(word)
    }

    /// In each lane, how many of the bits below `first` are set.
    fn set_before(&mut self, bits: NodeId, first: u32) -> NodeId {
        let lower = self.editor.binary_by(And, bits, (1 << first) - 1);
        let count = self.editor.unary(UnaryOp::BitCount, lower);
        self.broadcast(count)
    }
}
