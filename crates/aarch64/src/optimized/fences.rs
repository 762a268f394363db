//! Keeps the stores that make an object before any that may publish it.
//!
//! Without that, a thread that reads a reference through a race could find no header behind it. One barrier serves a run of
//! allocations and their constructors, as nobody can see a store to an object that is not published.

use crate::optimized::machine::Instruction;
use longship_codegen::machine::Instruction as _;
use longship_codegen::machine::{Common, Effect};
use longship_compiler::interface::Kernel;
use longship_compiler::ir::Fence;

/// Adds the barriers for a block's allocations, and moves its `Fence::StoreStore`s down to them.
pub fn order_initialization(instructions: Vec<Instruction>) -> Vec<Instruction> {
    let mut result = Vec::with_capacity(instructions.len() + 1);
    let (mut unpublished, mut is_owed) = (Vec::new(), false);
    for instruction in instructions {
        let is_unseen = match &instruction {
            Instruction::Common(Common::Fence(Fence::StoreStore)) => {
                is_owed = true;
                continue;
            }
            Instruction::Common(Common::Fence(Fence::Stores | Fence::Release | Fence::StoreLoad | Fence::Full)) => {
                is_owed = false;
                false
            }
            Instruction::Common(Common::Allocate(_) | Common::WriteBarrier { .. }) => true,
            other if other.effect() != Effect::Other => true,
            Instruction::Access { address, .. } | Instruction::AccessPair { address, .. } => {
                address.base.is_some_and(|base| unpublished.contains(&base))
            }
            _ => false,
        };
        if !is_unseen {
            result.extend(std::mem::take(&mut is_owed).then_some(Common::Fence(Fence::StoreStore).into()));
            unpublished.clear();
        }
        match &instruction {
            Instruction::Common(Common::Allocate(allocation)) => {
                unpublished.push(allocation.result);
                is_owed = true;
            }
            Instruction::Common(Common::Kernel { result: Some(object), .. }) => is_owed = object.class.is_reference(),
            _ => {}
        }
        // In Rust an atomic update is no full fence.
        let exchanges = matches!(instruction, Instruction::Common(Common::Kernel { kernel: Kernel::ExchangeFlat, .. }));
        result.push(instruction);
        result.extend(exchanges.then_some(Common::Fence(Fence::Full).into()));
    }
    result
}
