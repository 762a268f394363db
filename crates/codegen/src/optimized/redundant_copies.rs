//! Removes spills and reloads whose destination already has the content.
//!
//! regalloc2 notices these only within a block, so in a loop with a call it stores an unchanged value again in every
//! iteration. This runs before the reference maps are derived, which then cover both copies for as long as needed.

use crate::machine::{Form, Function, Instruction, MAX_REGISTERS};
use longship_compiler::interface::Location;

pub fn remove<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu) {
    if function.stack_slots == 0 {
        return;
    }
    let mut at_start: Vec<Option<SpilledCopies>> = vec![None; function.blocks.len()];
    let mut is_stale = vec![false; function.blocks.len()];
    at_start[0] = Some(SpilledCopies::NONE);
    is_stale[0] = true;
    while is_stale.contains(&true) {
        for (id, block) in function.blocks.iter_mut().enumerate() {
            let Some(mut copies) = at_start[id].filter(|_| std::mem::take(&mut is_stale[id])) else { continue };
            block.instructions.iter_mut().for_each(|instruction| _ = copies.execute(instruction, cpu));
            for &successor in &block.successors {
                let common = Some(at_start[successor].map_or(copies, |other| other.intersection(&copies)));
                is_stale[successor] |= std::mem::replace(&mut at_start[successor], common) != common;
            }
        }
    }
    for (block, copies) in function.blocks.iter_mut().zip(at_start) {
        let mut copies = copies.unwrap_or(SpilledCopies::NONE);
        block.instructions.retain_mut(|instruction| copies.execute(instruction, cpu));
    }
}

/// For each general and then each floating-point register, the index of a stack slot that is known to have the same content.
#[derive(Copy, Clone, PartialEq, Eq)]
struct SpilledCopies([Option<u16>; 2 * MAX_REGISTERS as usize]);

impl SpilledCopies {
    const NONE: Self = Self([None; _]);

    fn intersection(&self, other: &Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index].filter(|_| self.0[index] == other.0[index])))
    }

    fn of_register(&mut self, register: Location) -> &mut Option<u16> {
        match register {
            Location::Register(number) => &mut self.0[usize::from(number)],
            Location::FloatRegister(number) => &mut self.0[usize::from(MAX_REGISTERS + number)],
            Location::Stack(_) => unreachable!("only copies from registers write spill slots"),
        }
    }

    /// A slot with the content of the location.
    fn slot(&mut self, location: Location) -> Option<u16> {
        match location {
            Location::Stack(offset) => (offset / 8).try_into().ok(),
            _ => *self.of_register(location),
        }
    }

    /// Returns whether the instruction is needed.
    fn execute<I: Instruction>(&mut self, instruction: &mut I, cpu: I::Cpu) -> bool {
        if let Form::Copy { to, from } = instruction.form() {
            let (old, new) = (self.slot(to), self.slot(from));
            if old.is_some() && old == new {
                return false;
            }
            if let Location::Stack(_) = to {
                self.0.iter_mut().filter(|slot| **slot == old).for_each(|slot| *slot = None);
                *self.of_register(from) = old;
            } else {
                *self.of_register(to) = new;
            }
            return true;
        }
        instruction.clobbers().for_each(|register| *self.of_register(register) = None);
        instruction.visit_operands(cpu, |value, role| {
            if role.is_write() {
                *self.of_register(value.allocated()) = None;
            }
        });
        true
    }
}
