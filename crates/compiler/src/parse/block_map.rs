//! The blocks of a method's bytecode, with their loops.
//!
//! An on-stack replacement enters the loops around its position in the middle, which would fold them into one. So the
//! rest of each one's current iteration is a separate *copy* of the code, and each loop is entered at its header.

use super::side_entries;
use crate::analysis::Flow;
use crate::interface::Entry;
use longship_classfile::{BitSet, Body, Instruction, Position};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Range, RangeInclusive};

/// The most instructions that the copies for an on-stack replacement may add.
const MAX_COPIED_INSTRUCTIONS: u32 = 1500;
/// The most that may be added to enter every loop at its header.
const MAX_ADDED_FOR_SIDE_ENTRIES: usize = 4000;
/// No more successors than this are searched one by one.
const FEW_SUCCESSORS: usize = 8;

pub(super) struct BlockMap {
    pub flow: Flow,
    /// The first instruction of each block.
    starts: Vec<Position>,
    /// Where the branches of the blocks with many successors go.
    wide_branches: FxHashMap<(usize, Position), usize>,
    /// For each loop header, the locals that the loop assigns.
    assigned: FxHashMap<usize, BitSet>,
}

pub(super) fn assigned_locals(instruction: Instruction) -> Range<usize> {
    match instruction {
        Instruction::Store(kind, slot) => slot.into()..usize::from(slot) + usize::from(kind.slots()),
        Instruction::Increment(slot, _) => slot.into()..usize::from(slot) + 1,
        _ => 0..0,
    }
}

pub(super) fn block_positions(body: &Body, start: Position) -> impl Iterator<Item = Position> {
    std::iter::successors(Some(start), |&position| {
        let goes_on = body[position].falls_through() && body[position].branch_target().is_none();
        Some(position.next()).filter(|&next| goes_on && !body.is_block_start(next))
    })
}

/// The spans of the backward branches across `entry`. They only have to be like loops to be useful.
fn loops_around(body: &Body, entry: Position) -> Vec<RangeInclusive<Position>> {
    let mut ends = std::collections::BTreeMap::new();
    for source in body.positions().filter(|&source| source >= entry) {
        ends.extend(body.successors(source).filter(|&target| target < entry).map(|target| (target, source)));
    }
    let mut copied = 0;
    let is_affordable = |span: &RangeInclusive<Position>| {
        copied += span.end().0 - span.start().0;
        copied <= MAX_COPIED_INSTRUCTIONS
    };
    ends.into_iter().rev().map(|(header, end)| header..=end).take_while(is_affordable).collect()
}

/// The copy in which `target` is reached from the copy `from`: the one after the last loop that this restarts or leaves.
fn copy_of(entered_loops: &[RangeInclusive<Position>], from: usize, target: Position) -> usize {
    let passed = entered_loops.iter().rposition(|span| target == *span.start() || !span.contains(&target));
    passed.map_or(0, |index| index + 1).max(from)
}

impl BlockMap {
    pub fn new(body: &Body, entry: Entry) -> Self {
        let (start, entered_loops) = match entry {
            Entry::Method | Entry::Scalarized => (Position(0), Vec::new()),
            Entry::OnStackReplacement(position) => (position, loops_around(body, position)),
        };
        let (flow, keys) = Flow::explore((start, 0), body.instructions.len() / 8, |(start, copy)| {
            let last = block_positions(body, start).last().unwrap_or(start);
            let mut targets: SmallVec<[Position; 4]> = body.successors(last).collect();
            for handler in body.handlers.iter().filter(|handler| handler.start <= last && start < handler.end) {
                if block_positions(body, start).any(|position| handler.covers(position) && body[position].can_throw()) {
                    targets.push(handler.target);
                }
            }
            targets.into_iter().map(|target| (target, copy_of(&entered_loops, copy, target))).collect()
        });
        let size = |block: usize| block_positions(body, keys[block].0).count();
        let budget = || flow.blocks().map(size).sum::<usize>() + MAX_ADDED_FOR_SIDE_ENTRIES;
        let reducible =
            flow.is_irreducible.then(|| side_entries::remove(&flow, |block| keys[block], size, budget())).flatten();
        let (flow, starts): (_, Vec<_>) = match reducible {
            Some((flow, originals)) => (flow, originals.into_iter().map(|block| keys[block].0).collect()),
            None => (flow, keys.into_iter().map(|(start, _)| start).collect()),
        };
        let mut assigned = FxHashMap::default();
        for (block, &start) in starts.iter().enumerate() {
            for header in flow.loops_around(block) {
                let locals = assigned.entry(header).or_insert_with(|| BitSet::new(body.max_locals.into()));
                let slots = block_positions(body, start).flat_map(|position| assigned_locals(body[position]));
                slots.for_each(|slot| locals.insert(slot));
            }
        }
        let mut wide_branches = FxHashMap::default();
        for (block, successors) in flow.successors.iter().enumerate().filter(|(_, all)| all.len() > FEW_SUCCESSORS) {
            wide_branches.extend(successors.iter().map(|&successor| ((block, starts[successor]), successor)));
        }
        Self { flow, starts, wide_branches, assigned }
    }

    pub fn start(&self, block: usize) -> Position {
        self.starts[block]
    }

    /// The block that the block `from` reaches at `target`.
    pub fn successor(&self, from: usize, target: Position) -> usize {
        match &self.flow.successors[from] {
            many if many.len() > FEW_SUCCESSORS => self.wide_branches[&(from, target)],
            few => *few.iter().find(|&&block| self.starts[block] == target).expect("the block has this edge"),
        }
    }

    /// Whether a local may change between two arrivals at a block.
    pub fn may_change(&self, block: usize, local: usize) -> bool {
        self.flow.is_irreducible || self.assigned[&block].contains(local)
    }

    /// Whether the edge leaves the innermost loop of its source.
    pub fn leaves_loop(&self, from: usize, to: usize) -> bool {
        self.flow.loop_header[from].is_some_and(|header| self.flow.loops_around(to).all(|other| other != header))
    }
}
