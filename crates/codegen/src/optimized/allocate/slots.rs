//! The spill slots, and where each is filled.
//!
//! A value is stored either right after its definition or wherever it is evicted, whichever runs less often. A phi shares its slot with
//! the values that are passed to it where it can, so that they need not be copied from slot to slot.

use super::assignment::{Assignment, Destination};
use super::liveness::SparseMap;
use super::problem::{Definition, Problem, ValueFacts, ValueId};
use longship_compiler::interface::Location;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// The steps before which a value is live, from the last to the first.
type Lifetime = Vec<Range<usize>>;

pub struct Slots {
    /// By value, the index of its first 8 bytes in the frame.
    indices: Vec<Option<u32>>,
    is_filled_at_definition: Vec<bool>,
    /// The first index that is not in use.
    pub end: u32,
}

impl Slots {
    pub fn new(problem: &Problem, assignment: &Assignment, first: u32) -> Self {
        // For the values that need a slot, how often they are stored where they are evicted.
        let mut stores = SparseMap::new(problem.values.len());
        for (block, assigned) in problem.blocks.iter().zip(&assignment.blocks) {
            for it in assigned.moves.iter().flat_map(|moves| &moves.moves) {
                if let Destination::Slot(owner) = it.to {
                    *stores.get_or_insert(owner, 0.0) += if owner == it.value { block.frequency } else { 0.0 };
                }
            }
        }
        let count = if stores.entries.is_empty() { 0 } else { problem.values.len() };
        let mut slots =
            Self { indices: vec![None; count], is_filled_at_definition: vec![false; problem.values.len()], end: first };
        for &(value, frequency) in &stores.entries {
            let is_in_register = can_be_stored_at_definition(problem, assignment, value);
            slots.is_filled_at_definition[value as usize] =
                is_in_register && problem.definition_frequency(value) <= frequency;
        }
        if count > 0 {
            let mut groups = Groups::new(problem, stores.entries.iter().map(|&(value, _)| value));
            groups.join_phis(problem);
            slots.lay_out(problem, groups);
        }
        slots
    }

    /// Each group takes the first slot that is free for all its lifetime.
    fn lay_out(&mut self, problem: &Problem, Groups { groups, .. }: Groups) {
        let mut by_class: [Vec<(u32, Occupancy)>; 3] = Default::default();
        for Group { members, lifetime } in groups.iter().filter(|group| !group.members.is_empty()) {
            let ValueFacts { is_float, is_vector, .. } = *problem.value(members[0]);
            let slots = &mut by_class[usize::from(is_float) + usize::from(is_vector)];
            let free = slots.iter().position(|(_, taken)| !lifetime.iter().any(|range| taken.overlaps(range)));
            let free = free.unwrap_or_else(|| {
                slots.push((self.end, Occupancy::default()));
                self.end += if is_vector { problem.slots_per_vector } else { 1 };
                slots.len() - 1
            });
            let (index, taken) = &mut slots[free];
            taken.0.extend(lifetime.iter().map(|range| (range.start, range.end)));
            members.iter().for_each(|&value| self.indices[value as usize] = Some(*index));
        }
    }

    pub fn of(&self, value: ValueId) -> Location {
        Location::Stack(self.indices[value as usize].expect("a value that is in no register has been stored") * 8)
    }

    pub fn are_shared(&self, first: ValueId, second: ValueId) -> bool {
        self.indices[first as usize] == self.indices[second as usize]
    }

    pub fn is_filled_at_definition(&self, value: ValueId) -> bool {
        self.is_filled_at_definition[value as usize]
    }
}

/// The ranges of steps in which a slot is taken, by their starts.
#[derive(Default)]
struct Occupancy(BTreeMap<usize, usize>);

impl Occupancy {
    fn overlaps(&self, range: &Range<usize>) -> bool {
        self.0.range(..range.end).next_back().is_some_and(|(_, &end)| end > range.start)
    }
}

/// Whether the value starts out in a register, with room for a store right there.
fn can_be_stored_at_definition(problem: &Problem, assignment: &Assignment, value: ValueId) -> bool {
    let facts = problem.value(value);
    match facts.definition {
        Definition::Result => true,
        Definition::ResultOfTerminator => false,
        Definition::Parameter(_) => {
            assignment.blocks[facts.block as usize].entry.iter().any(|held| held.value == value)
        }
    }
}

/// Values that share a slot.
#[derive(Default)]
struct Group {
    members: Vec<ValueId>,
    lifetime: Lifetime,
}

struct Groups {
    groups: Vec<Group>,
    group_of: SparseMap<usize>,
}

impl Groups {
    /// Each value is in a group of its own.
    fn new(problem: &Problem, values: impl Iterator<Item = ValueId>) -> Self {
        let (mut groups, mut group_of) = (Vec::new(), SparseMap::new(problem.values.len()));
        for value in values {
            group_of.get_or_insert(value, groups.len());
            groups.push(Group { members: vec![value], lifetime: Lifetime::new() });
        }
        let mut add = |value, range: Range<usize>| {
            let lifetime = &mut groups[group_of.get(value).expect("only members are followed")].lifetime;
            match lifetime.last_mut() {
                Some(later) if later.start <= range.end => later.start = range.start,
                _ => lifetime.push(range),
            }
        };
        // The live members, each with the end of its range.
        let mut live = SparseMap::new(problem.values.len());
        for (id, block) in problem.blocks.iter().enumerate().rev() {
            for &successor in &block.successors {
                let values = problem.blocks[successor]
                    .live_in
                    .iter()
                    .map(|&(value, _)| problem.before_edge(value, id, successor));
                values
                    .filter(|&value| group_of.get(value).is_some())
                    .for_each(|value| _ = live.get_or_insert(value, block.steps.end));
            }
            for step in block.steps.clone().rev() {
                for operand in problem.operands_of(step).iter().filter(|operand| group_of.get(operand.value).is_some())
                {
                    if !operand.role.is_write() {
                        live.get_or_insert(operand.value, step + 1);
                    } else if let Some(end) = live.remove(operand.value).filter(|&end| end > step + 1) {
                        add(operand.value, step + 1..end);
                    }
                }
            }
            live.entries.drain(..).for_each(|(value, end)| add(value, block.steps.start..end));
        }
        Self { groups, group_of }
    }

    /// The most frequent edges go first.
    fn join_phis(&mut self, problem: &Problem) {
        let mut jumps: Vec<_> = problem.blocks.iter().filter(|block| !block.arguments.is_empty()).collect();
        jumps.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
        for jump in jumps {
            for (&argument, &phi) in jump.arguments.iter().zip(&problem.blocks[jump.successors[0]].parameters) {
                if let (Some(first), Some(second)) = (self.group_of.get(argument), self.group_of.get(phi))
                    && let Ok([from, to]) = self.groups.get_disjoint_mut([first, second])
                    && let Some(lifetime) = interleave(&from.lifetime, &to.lifetime)
                {
                    from.members.iter().for_each(|&member| *self.group_of.get_or_insert(member, second) = second);
                    to.members.append(&mut std::mem::take(from).members);
                    to.lifetime = lifetime;
                }
            }
        }
    }
}

/// Both lifetimes as one, unless they overlap.
fn interleave(first: &Lifetime, second: &Lifetime) -> Option<Lifetime> {
    let mut all = [&first[..], second].concat();
    all.sort_by_key(|range| Reverse((range.start, range.end)));
    all.array_windows().all(|[later, earlier]| earlier.end <= later.start).then_some(())?;
    all.dedup_by(|earlier, later| {
        let is_adjacent = earlier.end == later.start;
        later.start = if is_adjacent { earlier.start } else { later.start };
        is_adjacent
    });
    Some(all)
}
