//! Which values are live where, how far their next uses are, and which registers they would like.
//!
//! Across a branch the distance is the harmonic mean of its sides, weighted by their probabilities. A use that both sides reach is
//! as near as it looks, and one behind a rare edge or the exit of a loop is far.

use super::problem::{Problem, ValueId};
use super::registers::RegisterSet;
use crate::machine::{BlockId, Place, Role};

/// Added to a distance at each branch, so that even an immediate use behind a rare edge is far.
const BRANCH_DISTANCE: f32 = 2.0;
/// In this many passes a block is looked at again if a distance after it has shrunk by this factor. Later only new values count.
const REFINING_PASSES: u32 = 3;
const NOTABLE_CHANGE: f32 = 1.5;
/// A step's wishes for a value's register count if it runs this often, relative to the value's definition.
const NOTABLE_SHARE: f32 = 0.1;

/// A set of values, each with a number.
pub struct SparseMap<T> {
    pub entries: Vec<(ValueId, T)>,
    indices: Vec<u32>,
}

impl<T: Copy> SparseMap<T> {
    pub fn new(value_count: usize) -> Self {
        Self { entries: Vec::new(), indices: vec![0; value_count] }
    }

    fn index(&self, value: ValueId) -> Option<usize> {
        let index = self.indices[value as usize] as usize;
        self.entries.get(index).is_some_and(|entry| entry.0 == value).then_some(index)
    }

    pub fn get(&self, value: ValueId) -> Option<T> {
        self.index(value).map(|index| self.entries[index].1)
    }

    pub fn get_or_insert(&mut self, value: ValueId, initial: T) -> &mut T {
        let index = self.index(value).unwrap_or_else(|| {
            self.indices[value as usize] = self.entries.len() as u32;
            self.entries.push((value, initial));
            self.entries.len() - 1
        });
        &mut self.entries[index].1
    }

    pub fn remove(&mut self, value: ValueId) -> Option<T> {
        let index = self.index(value)?;
        let (_, removed) = self.entries.swap_remove(index);
        self.entries.get(index).inspect(|moved| self.indices[moved.0 as usize] = index as u32);
        Some(removed)
    }
}

/// Fills in `Block::live_in`, `Operand::next_use` and the values' preferences.
pub fn analyze(problem: &mut Problem) {
    let mut live = SparseMap::new(problem.values.len());
    let mut is_stale = vec![true; problem.blocks.len()];
    for pass in 0.. {
        if !is_stale.contains(&true) {
            break;
        }
        for id in (0..problem.blocks.len()).rev() {
            if !std::mem::take(&mut is_stale[id]) {
                continue;
            }
            find_live_out(problem, id, &mut live);
            walk_backwards(problem, id, &mut live);
            let block = &mut problem.blocks[id];
            let is_nearer =
                |&(value, old): &(ValueId, f32)| live.get(value).is_some_and(|new| new * NOTABLE_CHANGE < old);
            if live.entries.len() != block.live_in.len()
                || pass < REFINING_PASSES && block.live_in.iter().any(is_nearer)
            {
                block.predecessors.iter().for_each(|&predecessor| is_stale[predecessor] = true);
            }
            block.live_in.clone_from(&live.entries);
        }
    }
    assert!(problem.blocks[0].live_in.is_empty(), "a value is used without a definition");
}

fn find_live_out(problem: &mut Problem, id: BlockId, live: &mut SparseMap<f32>) {
    let block = &problem.blocks[id];
    live.entries.clear();
    for &successor in &block.successors {
        let (probability, added) = match block.successors.len() {
            1 => (1.0, 0.0),
            _ => ((problem.blocks[successor].frequency / block.frequency).min(1.0), BRANCH_DISTANCE),
        };
        for &(value, distance) in &problem.blocks[successor].live_in {
            *live.get_or_insert(problem.before_edge(value, id, successor), 0.0) +=
                probability / (distance + added).max(1.0);
        }
    }
    let length = block.steps.len() as f32;
    live.entries.iter_mut().for_each(|(_, rate)| *rate = length + rate.recip());

    let Some(&successor) = block.successors.first() else { return };
    for (&argument, &parameter) in block.arguments.iter().zip(&problem.blocks[successor].parameters) {
        if block.frequency >= NOTABLE_SHARE * problem.definition_frequency(argument) && argument != parameter {
            problem.values[argument as usize].flows_to = Some(parameter);
        }
    }
}

fn walk_backwards(problem: &mut Problem, id: BlockId, live: &mut SparseMap<f32>) {
    let Problem { blocks, steps, operands, values, allocatable, .. } = problem;
    let (block, everything) = (&blocks[id], allocatable[0] | allocatable[1]);
    let likeliest = block.successors.iter().max_by(|&&a, &&b| blocks[a].frequency.total_cmp(&blocks[b].frequency));
    let mut wanted_soon = likeliest.map_or(RegisterSet::NONE, |&next| steps[blocks[next].steps.start].wanted_soon);
    let is_notable = |defining_block: u32| block.frequency >= NOTABLE_SHARE * blocks[defining_block as usize].frequency;
    for (position, step) in steps[block.steps.clone()].iter_mut().enumerate().rev() {
        let operands = &mut operands[step.operands.clone()];
        for operand in operands.iter_mut() {
            operand.next_use =
                if operand.role.is_write() { live.remove(operand.value) } else { live.get(operand.value) };
        }
        if !step.destroyed.is_empty() {
            let is_call = (everything - step.destroyed).is_empty();
            for (value, next_use) in &mut live.entries {
                let facts = &mut values[*value as usize];
                if is_call {
                    (*next_use, facts.call_frequency) = (f32::INFINITY, facts.call_frequency.max(block.frequency));
                }
                if is_notable(facts.block) {
                    facts.unsafe_registers |= if is_call { RegisterSet::NONE } else { step.destroyed };
                    facts.wanted_in.take_if(|register| step.destroyed.contains(*register));
                }
            }
        }
        let overwriter = operands.iter().find(|operand| operand.role == Role::Overwrite).map(|operand| operand.value);
        if overwriter.is_some() && operands[0].next_use.is_none() {
            values[operands[0].value as usize].flows_to = overwriter;
        }
        let mut fixed = RegisterSet::NONE;
        for operand in operands.iter().filter(|operand| !operand.role.is_write()) {
            let next_use = live.get_or_insert(operand.value, f32::INFINITY);
            if operand.role != Role::ReadLate(Place::Anywhere) {
                *next_use = position as f32;
            }
            if let Some(register) = operand.fixed_register() {
                fixed |= register;
                let facts = &mut values[operand.value as usize];
                facts.wanted_in = if is_notable(facts.block) { Some(register) } else { facts.wanted_in };
            }
        }
        wanted_soon = if fixed.is_empty() { wanted_soon } else { fixed };
        step.wanted_soon = wanted_soon;
    }
}
