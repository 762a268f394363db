//! Register allocation, by the frequencies of the blocks.
//!
//! One walk over the blocks keeps in registers the values whose next use is nearest, counting a use on a rare path as far away. So
//! what a rare path needs, such as a call, is paid for on its own edges. A value that is in no register is in its one spill slot.

mod assignment;
mod checker;
mod instructions;
mod liveness;
mod merges;
mod parallel_moves;
mod problem;
mod registers;
mod slots;

use crate::machine::{Function, Instruction};
use assignment::{Assignment, Destination, Moves};
use longship_compiler::interface::Location;
use parallel_moves::{Sequencer, Transfer};
use problem::{Problem, ValueId};
use registers::Register;
use slots::Slots;

/// Gives every value its location, adds the copies between locations and grows the frame by the spill slots.
pub fn allocate<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu, verify: bool) {
    let mut problem = Problem::new(function, cpu);
    liveness::analyze(&mut problem);
    let assignment = assignment::assign(&mut problem);
    let slots = Slots::new(&problem, &assignment, function.stack_slots);
    function.stack_slots = rewrite(function, cpu, &problem, &assignment, &slots);
    if verify {
        checker::check(function, cpu, &problem);
    }
}

/// Returns the slots that the frame needs.
fn rewrite<I: Instruction>(
    function: &mut Function<I>,
    cpu: I::Cpu,
    problem: &Problem,
    assignment: &Assignment,
    slots: &Slots,
) -> u32 {
    let mut sequencer = Sequencer::new(problem, slots.end);
    let location = |value, register: Option<Register>| register.map_or_else(|| slots.of(value), Register::location);
    let store = |value: ValueId, register: Register| {
        slots
            .is_filled_at_definition(value)
            .then(|| I::copy(slots.of(value), register.location(), problem.value(value).is_vector))
    };
    let mut add_moves = |code: &mut Vec<I>, Moves { moves, busy, .. }: &Moves| {
        for it in moves {
            let is_stored = it.is_stored || slots.is_filled_at_definition(it.value);
            let to: Location = match it.to {
                Destination::Register(register) => register.location(),
                Destination::Slot(owner) if is_stored && slots.are_shared(owner, it.value) => continue,
                Destination::Slot(owner) => slots.of(owner),
            };
            sequencer.add(to, location(it.value, it.from), problem.value(it.value));
        }
        sequencer.finish(*busy, |Transfer { to, from, is_vector }| code.push(I::copy(to, from, is_vector)));
    };
    for (id, block) in function.blocks.iter_mut().enumerate() {
        let (steps, assigned) = (problem.blocks[id].steps.clone(), &assignment.blocks[id]);
        let mut code = Vec::with_capacity(steps.len() + assigned.moves.len());
        let phis = assigned.entry.iter().filter(|held| problem.parameter_index(held.value, id).is_some());
        code.extend(phis.filter_map(|held| store(held.value, held.register)));
        let mut moves = assigned.moves.iter().peekable();
        for (step, mut instruction) in steps.zip(std::mem::take(&mut block.instructions)) {
            moves.next_if(|moves| moves.step == step).into_iter().for_each(|moves| add_moves(&mut code, moves));
            let mut operands = problem.operands_of(step).iter();
            instruction.visit_operands(cpu, |value, _| {
                value.location = operands.next().map(|operand| location(operand.value, operand.register));
            });
            code.push(instruction);
            let results = problem.operands_of(step).iter().filter(|operand| operand.role.is_write());
            code.extend(results.filter_map(|result| store(result.value, result.register?)));
        }
        block.instructions = code;
    }
    sequencer.end_of_slots()
}
