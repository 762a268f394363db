//! What vectors in registers need where other code runs.
//!
//! A stub saves only the low 64 bits of each `xmm` register, so the code itself saves the vectors that are live across one. And code
//! without VEX prefixes, such as the C library's, is slow while the upper half of any `ymm` register is in use.

use super::machine::{Block, Class, Common, Function, Instruction, Packed, Role, StubGuard, Value};
use crate::cpu::Cpu;
use longship_codegen::machine::Instruction as _;
use longship_compiler::interface::Location;

/// A bit for each `xmm` register.
type Registers = u16;

/// Runs after register allocation, and grows the frame.
pub fn protect(function: &mut Function, cpu: Cpu) {
    let live_out = live_at_exits(function, cpu);
    let dirty_in = dirty_at_entries(function);
    let (first_slot, vector_bytes) = (function.stack_slots, function.vector_bytes);
    let mut most_saved = 0;
    for ((block, mut live), mut is_dirty) in function.blocks.iter_mut().zip(live_out).zip(dirty_in) {
        let surviving: Vec<_> =
            block.instructions.iter_mut().rev().map(|it| step_backwards(it, cpu, &mut live)).collect();
        let instructions = std::mem::take(&mut block.instructions);
        for (mut instruction, saved) in instructions.into_iter().zip(surviving.into_iter().rev()) {
            if leaves_without_vectors(&instruction) && is_dirty {
                block.instructions.push(Packed::ZeroUpperHalves.into());
            } else if calls_stub(&instruction) && (saved != 0 || is_dirty) {
                let guard = StubGuard { saved, offset: 8 * first_slot, is_dirty };
                describe_as_saved(&mut instruction, guard, vector_bytes);
                most_saved = most_saved.max(saved.count_ones());
                block.instructions.push(Packed::GuardStub(guard).into());
            }
            is_dirty = is_dirty_after(&instruction, is_dirty, vector_bytes);
            block.instructions.push(instruction);
        }
    }
    function.stack_slots += most_saved * vector_bytes / 8;
}

fn bit(location: Location) -> Registers {
    if let Location::FloatRegister(register) = location { 1 << register } else { 0 }
}

fn live_at_exits(function: &mut Function, cpu: Cpu) -> Vec<Registers> {
    let count = function.blocks.len();
    let (mut live_in, mut live_out) = (vec![0; count], vec![0; count]);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (id, block) in function.blocks.iter_mut().enumerate().rev() {
            live_out[id] = block.successors.iter().fold(0, |union, &successor| union | live_in[successor]);
            let mut live = live_out[id];
            block.instructions.iter_mut().rev().for_each(|instruction| _ = step_backwards(instruction, cpu, &mut live));
            has_changed |= std::mem::replace(&mut live_in[id], live) != live;
        }
    }
    live_out
}

/// Returns the registers whose vectors must survive the instruction, or last to its end.
fn step_backwards(instruction: &mut Instruction, cpu: Cpu, live: &mut Registers) -> Registers {
    if let Instruction::Common(Common::Copy { to, from, is_vector }) = *instruction {
        *live = *live & !bit(to) | if is_vector { bit(from) } else { 0 };
        return 0;
    }
    let (mut read, mut read_late) = (0, 0);
    instruction.visit_operands(cpu, |value, role| match role {
        _ if role.is_write() => *live &= !bit(value.allocated()),
        _ if value.class != Class::Vector => {}
        Role::ReadLate(_) => read_late |= bit(value.allocated()),
        _ => read |= bit(value.allocated()),
    });
    let surviving = *live | read_late;
    *live = surviving | read;
    surviving
}

/// For each block, whether an upper half may be in use at its start.
fn dirty_at_entries(function: &Function) -> Vec<bool> {
    let mut is_dirty = vec![false; function.blocks.len()];
    let at_exit = |block: &Block, at_entry| {
        block.instructions.iter().fold(at_entry, |before, it| is_dirty_after(it, before, function.vector_bytes))
    };
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (id, block) in function.blocks.iter().enumerate() {
            if at_exit(block, is_dirty[id]) {
                block.successors.iter().for_each(|&next| has_changed |= !std::mem::replace(&mut is_dirty[next], true));
            }
        }
    }
    is_dirty
}

fn has_vector(values: &[(Value, Location)]) -> bool {
    values.iter().any(|(value, _)| value.class == Class::Vector)
}

fn is_dirty_after(instruction: &Instruction, was_dirty: bool, vector_bytes: u32) -> bool {
    vector_bytes > 16
        && match instruction {
            Instruction::Common(Common::Parameters(parameters)) => has_vector(parameters),
            Instruction::Common(Common::Call(call)) => has_vector(&call.arguments) || has_vector(&call.result_fields),
            Instruction::Common(Common::Kernel { .. }) => false,
            Instruction::Common(Common::Copy { is_vector, .. }) => was_dirty || *is_vector,
            Instruction::Common(Common::Move { result, .. }) => was_dirty || result.class == Class::Vector,
            Instruction::Packed(packed) => was_dirty || packed.is_long(),
            _ => was_dirty,
        }
}

/// Whether it goes to other code, with no vector in any register.
fn leaves_without_vectors(instruction: &Instruction) -> bool {
    match instruction {
        Instruction::Common(Common::Call(call)) => !has_vector(&call.arguments),
        Instruction::Common(Common::Return(_, fields)) => !has_vector(fields),
        Instruction::Common(Common::Kernel { .. }) | Instruction::Common(Common::Unwind(_)) => true,
        _ => false,
    }
}

fn calls_stub(instruction: &Instruction) -> bool {
    matches!(instruction, Instruction::Common(common) if common.calls_stub())
}

/// Has the VM find the vectors of a frame state where they are saved.
fn describe_as_saved(instruction: &mut Instruction, guard: StubGuard, vector_bytes: u32) {
    let values = instruction.safepoint_mut().into_iter().flat_map(|safepoint| &mut safepoint.values);
    for value in values.filter(|value| value.class == Class::Vector) {
        let place = guard.places(vector_bytes).find(|&(register, _)| register == value.allocated());
        value.location = place.map(|(_, slot)| slot).or(value.location);
    }
}
