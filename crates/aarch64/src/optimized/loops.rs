//! Finds the innermost loops of the machine IR, for the passes that take work out of them.

use super::machine::{Function, Instruction};
use longship_codegen::machine::BlockId;
use std::ops::RangeInclusive;

/// A block that runs less often than this, for each time that the loop's header does, is not worth a register.
const MIN_SHARE: f64 = 0.1;

/// A loop with one way in.
pub struct InnermostLoop {
    pub body: RangeInclusive<BlockId>,
    /// It ends with the jump to the header.
    entry: BlockId,
}

pub fn innermost(function: &Function) -> Vec<InnermostLoop> {
    // Loops are contiguous, so each reaches from its header to the last block that jumps there.
    let mut ends = vec![None; function.blocks.len()];
    let mut entries = vec![Vec::new(); function.blocks.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        for &successor in &block.successors {
            if successor <= id { ends[successor] = Some(id) } else { entries[successor].push(id) }
        }
    }
    let starting_at = |header: BlockId| {
        let (Some(end), &[entry]) = (ends[header], &entries[header][..]) else { return None };
        let is_plain = |id: BlockId| ends[id].is_none() && entries[id].iter().all(|&from| from >= header);
        (header + 1..=end).all(is_plain).then_some(InnermostLoop { body: header..=end, entry })
    };
    (0..function.blocks.len()).filter_map(starting_at).collect()
}

impl InnermostLoop {
    /// The hottest first.
    pub fn hot_blocks(&self, function: &Function) -> Vec<BlockId> {
        let frequency = |id: BlockId| function.blocks[id].frequency;
        let least = MIN_SHARE * frequency(*self.body.start());
        let mut hot: Vec<_> = self.body.clone().filter(|&id| frequency(id) >= least).collect();
        hot.sort_by(|&a, &b| frequency(b).total_cmp(&frequency(a)));
        hot
    }

    pub fn put_before(&self, function: &mut Function, hoisted: Vec<Instruction>) {
        let instructions = &mut function.blocks[self.entry].instructions;
        let terminator = instructions.len() - 1;
        instructions.splice(terminator..terminator, hoisted);
    }
}
