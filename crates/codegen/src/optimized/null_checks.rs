//! Implicit null checks: a memory access that faults on null stands in for the test and the branch.
//!
//! Before allocation, [`prepare`] makes such an access the first instruction after its check. The allocator still sees
//! an ordinary branch, so whatever the null path needs is in place when the access starts. Afterwards [`fuse`] drops
//! the branch, unless the allocator has put a copy in between.

use crate::machine::Common;
use crate::machine::{Block, BlockId, Effect, Form, Function, Instruction, Value};

/// How many instructions after a check are searched for an access.
const SEARCH_LIMIT: usize = 16;

pub fn prepare<I: Instruction>(function: &mut Function<I>, cpu: I::Cpu) {
    for id in 0..function.blocks.len() {
        if let Some(NullCheck { reference, non_null, .. }) = null_check(function, id) {
            let speculated = bring_access_forward(&mut function.blocks[non_null], reference, cpu);
            let instructions = &mut function.blocks[id].instructions;
            let terminator = instructions.len() - 1;
            instructions.splice(terminator..terminator, speculated);
        }
    }
}

pub fn fuse<I: Instruction>(function: &mut Function<I>) {
    for id in 0..function.blocks.len() {
        if let Some(NullCheck { reference, non_null, null }) = null_check(function, id)
            && function.blocks[non_null].instructions[0].faults_on_null(reference)
        {
            let block = &mut function.blocks[id];
            block.instructions.pop();
            block.instructions.push(Common::ImplicitNullCheck.into());
            block.successors = vec![non_null, null];
        }
    }
}

struct NullCheck {
    reference: Value,
    non_null: BlockId,
    null: BlockId,
}

/// The test that ends the block, if null leads to a trap. A signal costs microseconds, which only a path that deoptimizes anyway
/// can afford.
fn null_check<I: Instruction>(function: &Function<I>, id: BlockId) -> Option<NullCheck> {
    let block = &function.blocks[id];
    let Form::NullTest { reference, null_successor } = block.terminator().form() else { return None };
    let check =
        NullCheck { reference, non_null: block.successors[1 - null_successor], null: block.successors[null_successor] };
    leads_to_trap(function, check.null).then_some(check)
}

fn leads_to_trap<I: Instruction>(function: &Function<I>, id: BlockId) -> bool {
    let block = &function.blocks[id];
    match &block.instructions[..] {
        [.., call, _] if call.form() == Form::Deoptimize => true,
        [.., last] if last.form().is_jump() => {
            block.is_cold && block.successors[0] > id && leads_to_trap(function, block.successors[0])
        }
        _ => false,
    }
}

/// Moves an access through `checked` to the start of the block, if one can go there. Returns the instructions that
/// came before it and must now run before the check, which are harmless on the null path.
fn bring_access_forward<I: Instruction>(block: &mut Block<I>, checked: Value, cpu: I::Cpu) -> Vec<I> {
    let terminator = block.instructions.len() - 1;
    // Loads may depend on the check, so they stay behind it, and so does all that uses their results.
    let mut staying_results = Vec::new();
    let mut can_move = Vec::new();
    for (index, instruction) in block.instructions.iter_mut().enumerate().take(SEARCH_LIMIT) {
        let mut is_independent = true;
        instruction.visit_operands(cpu, |value, _| is_independent &= !staying_results.contains(&value.id));
        let effect = instruction.effect();
        if instruction.faults_on_null(checked) && is_independent {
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
                if role.is_write() {
                    staying_results.push(value.id);
                }
            });
        }
    }
    Vec::new()
}
