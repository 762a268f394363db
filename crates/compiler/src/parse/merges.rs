//! Where paths meet. Blocks are parsed in reverse postorder, so only back edges arrive after their block.

use super::{BlockMap, Parser};
use crate::interface::Resume;
use crate::ir::{Definition, InternalOp, NodeId, Op, Repr};
use crate::types::Type;
use longship_classfile::Position;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// A path that has arrived at a block.
#[derive(Clone)]
struct Arrival {
    place: NodeId,
    slots: Vec<NodeId>,
}

#[derive(Clone)]
enum BlockState {
    Waiting(Vec<Arrival>),
    /// Parsed, with a region that takes further paths and its phi for each slot that may differ on them.
    Open {
        region: NodeId,
        phis: Vec<(usize, NodeId)>,
    },
}

pub(super) struct Merges {
    blocks: Vec<BlockState>,
    /// The waiting blocks at which something has arrived.
    ready: BTreeSet<usize>,
}

impl Merges {
    pub fn new(blocks: &BlockMap) -> Self {
        Self { blocks: vec![BlockState::Waiting(Vec::new()); blocks.flow.blocks().len()], ready: BTreeSet::new() }
    }
}

impl Parser<'_, '_, '_> {
    /// Ends the current path at the block that starts at `target`.
    pub(super) fn jump(&mut self, target: Position) -> Option<()> {
        self.arrive(self.blocks.successor(self.block, target));
        None
    }

    pub(super) fn arrive(&mut self, block: usize) {
        let place = self.builder.place;
        match &mut self.merges.blocks[block] {
            BlockState::Waiting(arrivals) => {
                arrivals.push(Arrival { place, slots: self.slots.clone() });
                self.merges.ready.insert(block);
            }
            BlockState::Open { region, phis } => {
                self.builder.push_operand(*region, place);
                phis.iter().for_each(|&(slot, phi)| self.builder.push_operand(phi, self.slots[slot]));
            }
        }
    }

    pub(super) fn begin_next_block(&mut self) -> Option<()> {
        let block = self.merges.ready.pop_first()?;
        let BlockState::Waiting(arrivals) = &mut self.merges.blocks[block] else {
            unreachable!("it is not parsed yet")
        };
        let mut arrivals = std::mem::take(arrivals);
        (self.block, self.position) = (block, self.blocks.start(block));

        let flow = &self.blocks.flow;
        let is_in_cycle = flow.retreating_edges(block).next().is_some();
        // Without dominating headers, any merge may be reached again through a cycle that is entered later.
        let stays_open = is_in_cycle || (flow.is_irreducible && self.body.is_block_start(self.position));
        let places: SmallVec<[NodeId; 4]> = arrivals.iter().map(|arrival| arrival.place).collect();
        self.builder.merge_places(&places)?;
        self.slots = std::mem::take(&mut arrivals[0].slots);
        if arrivals.len() > 1 || stays_open {
            let live = self.live_locals.at(self.position);
            for slot in 0..self.slots.len() {
                self.slots[slot] = if slot < self.body.max_locals.into() && !live.contains(slot) {
                    self.builder.unused()
                } else {
                    let others = arrivals[1..].iter().map(|arrival| arrival.slots[slot]);
                    let values: SmallVec<[NodeId; 4]> = [self.slots[slot]].into_iter().chain(others).collect();
                    self.merge_slot(&values)
                };
            }
        }
        if stays_open {
            self.open_region();
        }
        if is_in_cycle {
            let state = self.capture(Resume::Reexecute);
            self.builder.append(Op::Poll, Repr::None, &[], Some(state));
        }
        Some(())
    }

    /// Verified code only discards a stack slot whose kinds differ.
    fn merge_slot(&mut self, values: &[NodeId]) -> NodeId {
        let agree = values.iter().all(|&value| self.builder.repr(value) == self.builder.repr(values[0]));
        if agree { self.builder.merge_values(values) } else { self.builder.unused() }
    }

    fn open_region(&mut self) {
        let op = if self.blocks.flow.is_irreducible { InternalOp::Merge } else { InternalOp::Loop };
        let entry = self.builder.place;
        let region = self.builder.add(Definition::new(op, Repr::None, &[entry]), Type::Void);
        self.builder.place = region;
        let mut phis = Vec::new();
        for (slot, value) in self.slots.iter_mut().enumerate() {
            let repr = self.builder.repr(*value);
            if repr != Repr::None && (slot >= self.body.max_locals.into() || self.blocks.may_change(self.block, slot)) {
                *value = self.builder.add(Definition::new(Op::Phi, repr, &[*value]).after(region), Type::full(repr));
                phis.push((slot, *value));
            }
        }
        self.merges.blocks[self.block] = BlockState::Open { region, phis };
    }
}
