//! The walk over the blocks, and what the registers hold during it.
//!
//! A loop is walked twice if that helps: the second time it starts with what the registers held at its back edges. So reloads move
//! out of it, and what it had to evict is not brought back in every iteration.

use super::problem::{Problem, ValueId};
use super::registers::{COUNT, Register, RegisterSet};
use crate::machine::BlockId;
use smallvec::SmallVec;

const EMPTY: ValueId = ValueId::MAX;
/// How many values along `flows_to` are asked for a register.
const MAX_HINT_CHAIN: usize = 5;
/// A value whose eviction needs no store counts as this much further away.
const STORED_BIAS: f32 = 1.5;

/// A value in a register at the start or the end of a block.
#[derive(Copy, Clone)]
pub struct Held {
    pub value: ValueId,
    pub register: Register,
    /// Whether it is in its slot too.
    pub is_stored: bool,
}

#[derive(Copy, Clone, PartialEq, Eq)]
pub enum Destination {
    Register(Register),
    /// That of the moved value itself, or of a phi.
    Slot(ValueId),
}

#[derive(Copy, Clone)]
pub struct Move {
    pub value: ValueId,
    /// Absent for the value's slot.
    pub from: Option<Register>,
    pub to: Destination,
    pub is_stored: bool,
}

/// What is moved, all at once, before a step.
pub struct Moves {
    pub step: usize,
    pub moves: SmallVec<[Move; 2]>,
    /// The registers that have a value before or after.
    pub busy: RegisterSet,
}

#[derive(Default)]
pub struct AssignedBlock {
    pub entry: Vec<Held>,
    pub exit: Vec<Held>,
    /// By step.
    pub moves: Vec<Moves>,
}

pub struct Assignment {
    pub blocks: Vec<AssignedBlock>,
}

#[derive(Copy, Clone, Default)]
pub struct ValueState {
    pub registers: RegisterSet,
    /// These two mean something only while it is in a register. As `Operand::next_use`.
    pub next_use: Option<f32>,
    pub is_stored: bool,
    /// The register that it had last, or that a value which flows to it had.
    pub home: Option<Register>,
}

pub struct Walk<'p> {
    pub problem: &'p mut Problem,
    pub blocks: Vec<AssignedBlock>,
    values: Vec<ValueState>,
    content: [ValueId; COUNT],
    pub occupied: RegisterSet,
    /// What the back edges of the innermost loop must fill.
    pub loop_registers: RegisterSet,
}

/// Fills in `Operand::register`.
pub fn assign(problem: &mut Problem) -> Assignment {
    let count = problem.blocks.len();
    let mut walk = Walk {
        blocks: std::iter::repeat_with(AssignedBlock::default).take(count).collect(),
        values: vec![ValueState::default(); problem.values.len()],
        content: [EMPTY; COUNT],
        occupied: RegisterSet::NONE,
        loop_registers: RegisterSet::NONE,
        problem,
    };
    let (mut id, mut follows_back_edges) = (0, vec![false; count]);
    // The headers of the loops around the current block, each with its last block.
    let mut loops: Vec<(BlockId, BlockId)> = Vec::new();
    while id < count {
        loops.retain(|&(header, last)| (header + 1..=last).contains(&id));
        let last_latch = walk.problem.blocks[id].predecessors.iter().max().filter(|&&last| last >= id);
        loops.extend(last_latch.map(|&last| (id, last)));
        walk.enter(id, follows_back_edges[id]);
        let entry = loops.last().map_or(&[][..], |&(header, _)| &walk.blocks[header].entry);
        walk.loop_registers = entry.iter().map(|held| held.register).collect();
        walk.assign_steps(id);
        id = match loops.last() {
            Some(&(header, last))
                if last == id && !follows_back_edges[header] && walk.has_costly_back_edges(header) =>
            {
                follows_back_edges[header] = true;
                header
            }
            _ => id + 1,
        };
    }
    walk.connect_edges();
    Assignment { blocks: walk.blocks }
}

impl Walk<'_> {
    fn enter(&mut self, id: BlockId, follows_back_edges: bool) {
        self.occupied.iter().for_each(|register| self.clear(register));
        let block = &self.problem.blocks[id];
        if self.problem.is_merge(id) {
            let edges = block.predecessors.iter().copied().filter(|&from| (from >= id) == follows_back_edges);
            self.merge(id, edges.collect());
        } else if let [predecessor] = block.predecessors[..] {
            let exit = std::mem::take(&mut self.blocks[predecessor].exit);
            exit.iter().for_each(|held| self.state_mut(held.value).next_use = None);
            for &(value, distance) in &self.problem.blocks[id].live_in {
                self.values[value as usize].next_use = Some(distance);
            }
            for held in &exit {
                if self.state(held.value).next_use.is_some() {
                    self.put(held.value, held.register);
                    self.state_mut(held.value).is_stored = held.is_stored;
                }
            }
            self.blocks[predecessor].exit = exit;
            return;
        }
        self.blocks[id].entry = self.snapshot();
    }

    fn assign_steps(&mut self, id: BlockId) {
        let steps = self.problem.blocks[id].steps.clone();
        self.blocks[id].moves =
            steps.clone().filter_map(|step| self.assign_step(step, (step - steps.start) as f32)).collect();
        if !self.problem.blocks[id].successors.is_empty() {
            self.blocks[id].exit = self.snapshot();
        }
    }

    fn snapshot(&self) -> Vec<Held> {
        let held = |register: Register| {
            let value = self.content[register.index()];
            Held { value, register, is_stored: self.state(value).is_stored }
        };
        let mut all = Vec::with_capacity(self.occupied.len() as usize);
        all.extend(self.occupied.iter().map(held));
        all
    }

    pub fn state(&self, value: ValueId) -> &ValueState {
        &self.values[value as usize]
    }

    pub fn state_mut(&mut self, value: ValueId) -> &mut ValueState {
        &mut self.values[value as usize]
    }

    pub fn content(&self, register: Register) -> Option<ValueId> {
        Some(self.content[register.index()]).filter(|&value| value != EMPTY)
    }

    /// The register must be free.
    pub fn put(&mut self, value: ValueId, register: Register) {
        debug_assert!(!self.occupied.contains(register));
        self.content[register.index()] = value;
        self.occupied |= register;
        self.state_mut(value).registers |= register;
    }

    pub fn clear(&mut self, register: Register) {
        if let Some(value) = self.content(register) {
            self.content[register.index()] = EMPTY;
            self.occupied = self.occupied - register;
            self.state_mut(value).registers = self.state(value).registers - register;
        }
    }

    /// Whether the value is in its slot, or will have to be put there where it is defined.
    pub fn is_free_to_evict(&self, value: ValueId, is_stored: bool) -> bool {
        is_stored || 2.0 * self.problem.value(value).call_frequency >= self.problem.definition_frequency(value)
    }

    /// Makes the register the one that the value, and those that it flows to, would like from here on.
    pub fn settle(&mut self, value: ValueId, register: Register) {
        self.state_mut(value).home = Some(register);
        if let Some(next) = self.problem.value(value).flows_to {
            self.state_mut(next).home.get_or_insert(register);
        }
    }

    /// One of these registers that would save a move of the value.
    pub fn hint(&self, value: ValueId, among: RegisterSet, is_reloaded: bool) -> Option<Register> {
        let chain = std::iter::successors(Some(value), |&it| self.problem.value(it).flows_to).take(MAX_HINT_CHAIN);
        let wishes = chain.enumerate().flat_map(|(index, it)| {
            let (home, wanted_in) = (self.state(it).home, self.problem.value(it).wanted_in);
            if index > 0 {
                [home, wanted_in]
            } else if is_reloaded {
                [home, None]
            } else {
                [wanted_in, None]
            }
        });
        wishes.flatten().find(|&register| among.contains(register))
    }

    /// The best of these free registers for the value.
    pub fn choose(
        &self,
        value: ValueId,
        free: RegisterSet,
        contested: RegisterSet,
        is_reloaded: bool,
    ) -> Option<Register> {
        let safe = free.avoiding(self.problem.value(value).unsafe_registers);
        self.hint(value, safe, is_reloaded).or_else(|| safe.avoiding(self.loop_registers).avoiding(contested).first())
    }

    /// How little it would cost to lose what is in the register, for a step at this position.
    pub fn dispensability(&self, register: Register, position: f32, destroyed: RegisterSet) -> f32 {
        let value = self.content[register.index()];
        let ValueState { registers, next_use, is_stored, .. } = *self.state(value);
        match next_use.filter(|_| (registers - register - destroyed).is_empty()) {
            None => f32::INFINITY,
            Some(next_use) => {
                (next_use - position).min(1e30)
                    * if self.is_free_to_evict(value, is_stored) { STORED_BIAS } else { 1.0 }
            }
        }
    }
}
