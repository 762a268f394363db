//! Threaded dispatch: each hot case of a switch in a loop gets its own copy of the way back to the jump table.
//!
//! An interpreter's one indirect jump is hard to predict, and how well a processor does it depends on where the code happens
//! to lie. A jump for each case is predicted from that case, and saves a taken branch. Registers have been allocated, so a
//! copy of a block is right wherever control would have gone to the block.

use super::layout::Placed;
use super::machine::{Block, BlockId, Function, Instruction, KeyRange};

/// The most instructions in one copy, and in all.
const MAX_LENGTH: usize = 24;
const BUDGET: usize = 800;
/// A case gets a copy if it leads to this share of the dispatches.
const SHARES: std::ops::Range<f64> = 0.01..0.7;
/// A way goes on past a branch if one side takes this share.
const LIKELY_SHARE: f64 = 0.9;

/// Adds the copies to the function, and returns the order with each after its case.
pub fn repeat_dispatch(function: &mut Function, order: Vec<Placed>) -> Vec<Placed> {
    if !function.blocks.iter().any(ends_in_table) {
        return order;
    }
    let (mut threaded, mut budget) = (Vec::with_capacity(order.len()), BUDGET);
    for (index, &placed) in order.iter().enumerate() {
        threaded.push(placed);
        let Some((way, length)) = way_to_table(&function.blocks, placed.block) else { continue };
        let falls_through = order.get(index + 1).is_some_and(|next| next.block == way[0]);
        if falls_through || length > budget {
            continue;
        }
        budget -= length;
        let mut last = placed.block;
        for original in way {
            let copy = function.blocks.len();
            function.blocks.push(function.blocks[original].clone());
            function.blocks[last].successors.iter_mut().filter(|it| **it == original).for_each(|it| *it = copy);
            threaded.push(Placed { block: copy, is_aligned: false });
            last = copy;
        }
    }
    threaded
}

fn ends_in_table(block: &Block) -> bool {
    matches!(block.instructions.last(), Some(Instruction::Switch { ranges, .. }) if KeyRange::suit_a_table(ranges))
}

/// The blocks that lead from the end of a hot case round its loop to a jump table, and their instructions' number.
fn way_to_table(blocks: &[Block], case: BlockId) -> Option<(Vec<BlockId>, usize)> {
    if blocks[case].is_cold || !matches!(blocks[case].instructions.last(), Some(Instruction::Jump { .. })) {
        return None;
    }
    let (mut way, mut length, mut last, mut has_looped) = (Vec::new(), 0, case, false);
    while !ends_in_table(&blocks[last]) {
        let is_likely = |&next: &BlockId| blocks[next].frequency >= LIKELY_SHARE * blocks[last].frequency;
        let next = blocks[last].successors.iter().copied().find(is_likely)?;
        length += blocks[next].instructions.len();
        if length > MAX_LENGTH || blocks[next].instructions.iter().any(|it| matches!(it, Instruction::Call(_))) {
            return None;
        }
        has_looped |= next <= last;
        way.push(next);
        last = next;
    }
    (has_looped && SHARES.contains(&(blocks[case].frequency / blocks[last].frequency))).then_some((way, length))
}
