//! The registers of one instruction.

use super::assignment::{Destination, Move, Moves, Walk};
use super::problem::{Operand, ValueId};
use super::registers::{Register, RegisterSet};
use crate::machine::{Place, Role};
use smallvec::SmallVec;
use std::ops::Range;

/// An operand that can be read from its slot is loaded all the same if it is used again within so many steps.
const SOON: f32 = 24.0;
/// A value that has lost its register takes another's if that is this many times further from its next use.
const DISPLACING_FACTOR: f32 = 3.0;

struct StepAssigner<'s, 'p> {
    walk: &'s mut Walk<'p>,
    operands: Range<usize>,
    position: f32,
    wanted_soon: RegisterSet,
    /// The registers whose content at the instruction's start is decided.
    pinned: RegisterSet,
    /// Those of them that it reads to its end.
    read_late: RegisterSet,
    destroyed: RegisterSet,
    /// The registers that have been filled for this step. No move may read them.
    filled: RegisterSet,
    /// The values that have been taken out of registers for this step, with where they were.
    displaced: SmallVec<[(ValueId, Register); 8]>,
    moves: SmallVec<[Move; 2]>,
}

impl Walk<'_> {
    /// Gives the operands of a step their registers, and returns what must be moved before it.
    pub fn assign_step(&mut self, step: usize, position: f32) -> Option<Moves> {
        let (facts, occupied) = (&self.problem.steps[step], self.occupied);
        let mut assigner = StepAssigner {
            operands: facts.operands.clone(),
            position,
            wanted_soon: facts.wanted_soon,
            pinned: RegisterSet::NONE,
            read_late: RegisterSet::NONE,
            destroyed: facts.destroyed,
            filled: RegisterSet::NONE,
            displaced: SmallVec::new(),
            moves: SmallVec::new(),
            walk: self,
        };
        assigner.note_next_uses();
        assigner.place_fixed_inputs();
        assigner.place_inputs();
        assigner.place_results();
        assigner.rescue_survivors();
        assigner.execute();
        let StepAssigner { moves, filled, .. } = assigner;
        (!moves.is_empty()).then(|| Moves { step, moves, busy: occupied | filled })
    }
}

impl StepAssigner<'_, '_> {
    fn operand(&self, index: usize) -> &Operand {
        &self.walk.problem.operands[index]
    }

    fn set_register(&mut self, index: usize, register: Option<Register>) {
        self.walk.problem.operands[index].register = register;
    }

    /// From here on a value has a next use exactly if it must survive the instruction, or last to its end.
    fn note_next_uses(&mut self) {
        let mut late = self.operands.end..self.operands.start;
        for index in self.operands.clone() {
            let &Operand { value, next_use, role, .. } = self.operand(index);
            self.set_register(index, None);
            self.walk.state_mut(value).next_use = next_use;
            if let Role::ReadLate(_) = role {
                late = late.start.min(index)..index + 1;
            }
        }
        for index in late {
            if let &Operand { value, role: Role::ReadLate(_), .. } = self.operand(index) {
                self.walk.state_mut(value).next_use.get_or_insert(f32::INFINITY);
            }
        }
    }

    /// Where the value was before this step.
    fn source(&self, value: ValueId) -> Option<Register> {
        let displaced = || self.displaced.iter().find(|&&(other, _)| other == value).map(|&(_, register)| register);
        (self.walk.state(value).registers - self.filled).first().or_else(displaced)
    }

    /// Puts the value in a register, in place of whatever is there.
    fn load(&mut self, value: ValueId, register: Register) {
        self.displaced.extend(self.walk.content(register).map(|other| (other, register)));
        self.walk.clear(register);
        let from = self.source(value);
        self.walk.state_mut(value).is_stored |= from.is_none();
        self.moves.push(Move { value, from, to: Destination::Register(register), is_stored: false });
        self.walk.put(value, register);
        self.filled |= register;
        self.pinned |= register;
    }

    /// The register among these whose content is missed least.
    fn victim(&self, among: RegisterSet) -> Option<(Register, f32)> {
        let rated =
            among.iter().map(|register| (register, self.walk.dispensability(register, self.position, self.destroyed)));
        rated.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// A free register for the value, or else a victim.
    fn find(&self, value: ValueId, allowed: RegisterSet, free: RegisterSet, is_reloaded: bool) -> Register {
        let free = self.walk.choose(value, allowed & free, self.wanted_soon, is_reloaded);
        free.or_else(|| Some(self.victim(allowed)?.0)).expect("no instruction needs all registers")
    }

    fn free(&self, value: ValueId) -> RegisterSet {
        self.walk.problem.class_of(value) - self.walk.occupied
    }

    fn place_fixed_inputs(&mut self) {
        for index in self.operands.clone() {
            let operand = self.operand(index);
            let (value, Some(register)) = (operand.value, operand.fixed_register()) else { continue };
            if !operand.role.is_write() {
                if self.walk.content(register) != Some(value) {
                    self.load(value, register);
                }
                self.pinned |= register;
            }
            self.set_register(index, Some(register));
        }
    }

    /// The registers in which an input may be, if it is to be in one.
    fn allowed_for(&self, index: usize) -> Option<RegisterSet> {
        let &Operand { value, role, next_use, register: None } = self.operand(index) else { return None };
        let is_worth_loading =
            || next_use.is_some_and(|next| next - self.position < SOON) && self.free(value).len() > 1;
        match role {
            Role::Read(Place::Anywhere) if self.source(value).is_none() && !is_worth_loading() => None,
            Role::Read(_) => Some(self.walk.problem.class_of(value)),
            Role::ReadLate(Place::Register) => Some(self.walk.problem.class_of(value) - self.destroyed),
            _ => None,
        }
    }

    fn take_input(&mut self, index: usize, register: Register) {
        self.set_register(index, Some(register));
        self.pinned |= register;
        if let Role::ReadLate(_) = self.operand(index).role {
            self.read_late |= register;
        }
    }

    /// Those that are in place go first, so that no other takes their registers.
    fn place_inputs(&mut self) {
        let (mut missing, mut overwriter) = (SmallVec::<[usize; 4]>::new(), None);
        for index in self.operands.clone() {
            overwriter = overwriter.or((self.operand(index).role == Role::Overwrite).then_some(index));
            let Some(allowed) = self.allowed_for(index) else { continue };
            match (self.walk.state(self.operand(index).value).registers & allowed).first() {
                Some(register) => self.take_input(index, register),
                None => missing.push(index),
            }
        }
        for index in missing {
            let (value, Some(allowed)) = (self.operand(index).value, self.allowed_for(index)) else { continue };
            let register = (self.walk.state(value).registers & allowed).first().unwrap_or_else(|| {
                let allowed = (allowed - self.pinned).avoiding(self.destroyed);
                let register = match overwriter.filter(|_| index == self.operands.start) {
                    Some(result) => self.find(self.operand(result).value, allowed, self.free(value), false),
                    None => self.find(value, allowed, self.free(value), true),
                };
                self.load(value, register);
                register
            });
            self.take_input(index, register);
        }
        overwriter.inspect(|&index| self.place_overwriter(index));
    }

    /// If the input lives on, one of the two needs another register. It is the result unless that would like the input's.
    fn place_overwriter(&mut self, index: usize) {
        let (input, result) = (self.operand(self.operands.start), self.operand(index).value);
        let (value, mut register) = (input.value, input.register.expect("an overwritten input is in a register"));
        let free = self.free(value) - self.destroyed;
        if self.walk.state(value).next_use.is_some_and(f32::is_finite)
            && self.source(value).is_some()
            && self.walk.hint(result, free | register, false) != Some(register)
            && let Some(copy) = self.walk.choose(result, free, self.wanted_soon, false)
        {
            self.load(value, copy);
            self.set_register(self.operands.start, Some(copy));
            register = copy;
        }
        self.destroyed |= register;
        self.set_register(index, Some(register));
    }

    fn place_results(&mut self) {
        for index in self.operands.clone() {
            let &Operand { value, role, register: None, .. } = self.operand(index) else { continue };
            let taken = match role {
                Role::WriteEarly => self.pinned,
                Role::Write(_) => self.read_late,
                _ => continue,
            };
            let is_dead = |&register: &Register| {
                self.walk.content(register).is_some_and(|it| self.walk.state(it).next_use.is_none())
            };
            let free = self.free(value) | self.pinned.iter().filter(is_dead).collect::<RegisterSet>();
            let register = self.find(value, self.walk.problem.class_of(value) - taken - self.destroyed, free, false);
            self.destroyed |= register;
            self.set_register(index, Some(register));
        }
    }

    /// Finds another register for each live value that is losing its last, or else stores it.
    fn rescue_survivors(&mut self) {
        let destroyed = self.destroyed.iter().filter_map(|register| self.walk.content(register));
        let mut endangered: SmallVec<[ValueId; 16]> =
            self.displaced.iter().map(|&(value, _)| value).chain(destroyed).collect();
        endangered.retain(|value| self.walk.state(*value).next_use.is_some());
        // The most urgent is taken first, from the end.
        endangered.sort_unstable_by_key(|&value| std::cmp::Reverse(self.walk.state(value).next_use.map(f32::to_bits)));
        while let Some(value) = endangered.pop() {
            let state = *self.walk.state(value);
            let Some(next_use) = state.next_use.filter(|_| (state.registers - self.destroyed).is_empty()) else {
                continue;
            };
            let Some(from) = self.source(value) else { continue };
            let allowed = self.walk.problem.class_of(value) - self.destroyed - self.pinned;
            let is_worth_moving = next_use.is_finite() || !self.walk.is_free_to_evict(value, state.is_stored);
            let displacing = || {
                let (register, dispensability) = self.victim(allowed & self.walk.occupied)?;
                (dispensability > DISPLACING_FACTOR * (next_use - self.position)).then_some(register)
            };
            let free = || self.walk.choose(value, allowed - self.walk.occupied, self.wanted_soon, true);
            if let Some(register) = is_worth_moving.then(|| free().or_else(displacing)).flatten() {
                endangered.extend(self.walk.content(register));
                self.load(value, register);
            } else if !std::mem::replace(&mut self.walk.state_mut(value).is_stored, true) {
                self.moves.push(Move { value, from: Some(from), to: Destination::Slot(value), is_stored: false });
            }
        }
    }

    /// Places the inputs that are content with a slot, and brings the registers into their state after the instruction.
    fn execute(&mut self) {
        (self.destroyed & self.walk.occupied).iter().for_each(|register| self.walk.clear(register));
        for index in self.operands.clone() {
            if let &Operand { value, role: Role::ReadLate(Place::Anywhere), .. } = self.operand(index) {
                self.set_register(index, self.walk.state(value).registers.first());
            }
        }
        for index in self.operands.clone() {
            let &Operand { value, role, next_use, register } = self.operand(index);
            if next_use.is_none() {
                self.walk.state(value).registers.iter().for_each(|register| self.walk.clear(register));
            } else if let Some(register) = register.filter(|_| role.is_write()) {
                self.walk.put(value, register);
                self.walk.state_mut(value).is_stored = false;
                self.walk.settle(value, register);
            }
        }
    }
}
