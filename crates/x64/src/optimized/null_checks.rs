//! Implicit null checks: a memory access that faults on null stands in for the test and the branch.
//!
//! Before allocation, [`prepare`] makes such an access the first instruction after its check. The allocator still sees
//! an ordinary branch, so whatever the null path needs is in place when the access starts. Afterwards [`fuse`] drops
//! the branch, unless the allocator has put a copy in between.

use super::machine::{
    Address, Block, BlockId, Class, Comparison, Flag, Function, Instruction, Outcome, Role, Source, Test, Value,
};
use crate::cpu::Cpu;
use longship_abi::NULL_GUARD_SIZE;
use longship_compiler::interface::RuntimeCall;

/// How many instructions after a check are searched for an access.
const SEARCH_LIMIT: usize = 16;

pub fn prepare(function: &mut Function, cpu: Cpu) {
    for id in 0..function.blocks.len() {
        if let Some((checked, non_null, _)) = null_check(function, id) {
            let speculated = bring_access_forward(&mut function.blocks[non_null], checked, cpu);
            let instructions = &mut function.blocks[id].instructions;
            let terminator = instructions.len() - 1;
            instructions.splice(terminator..terminator, speculated);
        }
    }
}

pub fn fuse(function: &mut Function) {
    for id in 0..function.blocks.len() {
        if let Some((checked, non_null, null)) = null_check(function, id)
            && faults_on_null(&function.blocks[non_null].instructions[0], checked)
        {
            let block = &mut function.blocks[id];
            block.instructions.pop();
            block.instructions.push(Instruction::ImplicitNullCheck);
            block.successors = vec![non_null, null];
        }
    }
}

/// If the block ends by testing a reference and null leads to a trap: the reference and the non-null and null
/// successors. A signal costs microseconds, which only a path that deoptimizes anyway can afford.
fn null_check(function: &Function, id: BlockId) -> Option<(Value, BlockId, BlockId)> {
    let block = &function.blocks[id];
    let Some(&Instruction::Branch(Test {
        comparison: Comparison::Integer,
        left: Source::Register(checked),
        right: Source::Immediate(0),
        outcome,
        ..
    })) = block.instructions.last()
    else {
        return None;
    };
    let (non_null, null) = match outcome {
        Outcome::Flag(Flag::NotEqual) => (block.successors[0], block.successors[1]),
        Outcome::Flag(Flag::Equal) => (block.successors[1], block.successors[0]),
        _ => return None,
    };
    (checked.class.is_reference() && leads_to_trap(function, null)).then_some((checked, non_null, null))
}

fn leads_to_trap(function: &Function, id: BlockId) -> bool {
    let block = &function.blocks[id];
    match block.instructions[..] {
        [.., Instruction::RuntimeCall { call: RuntimeCall::Deoptimize, .. }, _] => true,
        [.., Instruction::Jump { .. }] => {
            block.is_cold && block.successors[0] > id && leads_to_trap(function, block.successors[0])
        }
        _ => false,
    }
}

/// Moves an access through `checked` to the start of the block, if one can go there. Returns the instructions that
/// came before it and must now run before the check, which are harmless on the null path.
fn bring_access_forward(block: &mut Block, checked: Value, cpu: Cpu) -> Vec<Instruction> {
    let terminator = block.instructions.len() - 1;
    // Loads may depend on the check, so they stay behind it, and so does all that uses their results.
    let mut staying_results = Vec::new();
    let mut can_move = Vec::new();
    for (index, instruction) in block.instructions.iter_mut().enumerate().take(SEARCH_LIMIT) {
        let mut is_independent = true;
        instruction.visit_operands(cpu, |value, _| is_independent &= !staying_results.contains(&value.id));
        let effect = effect(instruction);
        if faults_on_null(instruction, checked) && is_independent {
            let may_pass_loads = effect == Effect::Loads && index != terminator;
            if may_pass_loads || staying_results.is_empty() {
                let mut before = block.instructions.drain(..=index).collect::<Vec<_>>();
                let access = before.pop();
                let mut can_move = can_move.into_iter();
                let (moving, staying): (Vec<_>, Vec<_>) =
                    before.into_iter().partition(|_| can_move.next() == Some(true));
                block.instructions.splice(..0, access.into_iter().chain(staying));
                return moving;
            }
        }
        if effect == Effect::Other {
            break;
        }
        let moves = effect == Effect::Nothing && is_independent;
        can_move.push(moves);
        if !moves {
            instruction.visit_operands(cpu, |value, role| {
                if !matches!(role, Role::Read(_) | Role::ReadLate(_)) {
                    staying_results.push(value.id);
                }
            });
        }
    }
    Vec::new()
}

#[derive(Copy, Clone, PartialEq, Eq)]
enum Effect {
    Nothing,
    Loads,
    Other,
}

fn effect(instruction: &Instruction) -> Effect {
    use Instruction::*;
    match instruction {
        Constant { .. } | Lea { .. } | Unary { .. } | Bits { .. } | ShiftByImmediate { .. } | Shift { .. } => {
            Effect::Nothing
        }
        FloatUnary { .. } | FloatToInteger { .. } | Transfer { .. } | Recode { .. } => Effect::Nothing,
        // A root cell can be read at any time.
        Move { result, source: Source::Memory(Address { base: None, index: None, .. }), .. }
            if result.class == Class::Reference =>
        {
            Effect::Nothing
        }
        Move { source, .. }
        | Arithmetic { right: source, .. }
        | Multiply { right: source, .. }
        | MultiplyByImmediate { left: source, .. }
        | MultiplyHigh { right: source, .. }
        | AndNot { other: source, .. }
        | FloatArithmetic { right: source, .. }
        | IntegerToFloat { input: source, .. } => match source {
            Source::Memory(_) => Effect::Loads,
            _ => Effect::Nothing,
        },
        Set { .. } | Select { .. } => Effect::Loads,
        _ => Effect::Other,
    }
}

/// Whether the instruction's first machine instruction accesses the guard area if `checked` is null.
fn faults_on_null(instruction: &Instruction, checked: Value) -> bool {
    use Instruction::*;
    let address = match instruction {
        Store { address, .. }
        | Update { address, .. }
        | Move { source: Source::Memory(address), .. }
        | Arithmetic { right: Source::Memory(address), .. }
        | Multiply { right: Source::Memory(address), .. }
        | MultiplyByImmediate { left: Source::Memory(address), .. }
        | FloatArithmetic { right: Source::Memory(address), .. }
        | Branch(Test { left: Source::Memory(address), .. } | Test { right: Source::Memory(address), .. }) => address,
        _ => return false,
    };
    let is_through_checked = match (address.base, address.index) {
        (Some(only), None) | (None, Some(only)) => only.id == checked.id,
        _ => false,
    };
    is_through_checked && (0..NULL_GUARD_SIZE as i32).contains(&address.displacement)
}
