//! The blocks of a method's bytecode, with their loops.
//!
//! An on-stack replacement enters the loops around its position in the middle, which would fold them into one. So the
//! rest of each one's current iteration is a separate *copy* of the code, and each loop is entered at its header.

use crate::analysis::Flow;
use crate::interface::Entry;
use longship_classfile::{BitSet, Body, Instruction, Position};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Range, RangeInclusive};

/// The most instructions that the copies for an on-stack replacement may add.
const MAX_COPIED_INSTRUCTIONS: u32 = 1500;

pub(super) struct BlockMap {
    pub flow: Flow,
    /// The first instruction and the copy of each block.
    keys: Vec<(Position, usize)>,
    numbers: FxHashMap<(Position, usize), usize>,
    /// The loops around the entry that are worth copies, innermost first.
    entered_loops: Vec<RangeInclusive<Position>>,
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
        let mut assigned = FxHashMap::default();
        for (block, &(start, _)) in keys.iter().enumerate() {
            for header in flow.loops_around(block) {
                let locals = assigned.entry(header).or_insert_with(|| BitSet::new(body.max_locals.into()));
                let slots = block_positions(body, start).flat_map(|position| assigned_locals(body[position]));
                slots.for_each(|slot| locals.insert(slot));
            }
        }
        let numbers = keys.iter().enumerate().map(|(number, &key)| (key, number)).collect();
        Self { flow, keys, numbers, entered_loops, assigned }
    }

    pub fn start(&self, block: usize) -> Position {
        self.keys[block].0
    }

    /// The block that the block `from` reaches at `target`.
    pub fn successor(&self, from: usize, target: Position) -> usize {
        self.numbers[&(target, copy_of(&self.entered_loops, self.keys[from].1, target))]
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
