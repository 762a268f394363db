//! Threaded dispatch: each hot case of a switch in a loop gets its own copy of the path back to the jump table.
//!
//! An interpreter's one indirect jump is hard to predict, and how well a processor does it depends on where the code happens
//! to lie. A jump for each case is predicted from that case, and saves a taken branch. Registers have been allocated, so a
//! copy of a block is right wherever control would have gone to the block.

use super::layout::Placed;
use crate::machine::{Block, BlockId, Form, Function, Instruction};

/// The most instructions in one copy, and in all.
const MAX_LENGTH: usize = 24;
const BUDGET: usize = 800;
/// A case gets a copy if it leads to this share of the dispatches.
const SHARES: std::ops::Range<f64> = 0.01..0.7;
/// A path goes on past a branch if one side takes this share.
const LIKELY_SHARE: f64 = 0.9;

/// Adds the copies to the function, and returns the order with each after its case.
pub fn repeat_dispatch<I: Instruction>(function: &mut Function<I>, order: Vec<Placed>) -> Vec<Placed> {
    if !function.blocks.iter().any(ends_in_table) {
        return order;
    }
    let mut threaded = Vec::with_capacity(order.len());
    let mut budget = BUDGET;
    for (index, &placed) in order.iter().enumerate() {
        threaded.push(placed);
        let Some((path, length)) = path_to_table(&function.blocks, placed.block) else { continue };
        let falls_through = order.get(index + 1).is_some_and(|next| next.block == path[0]);
        if falls_through || length > budget {
            continue;
        }
        budget -= length;
        let mut last = placed.block;
        for original in path {
            let copy = function.blocks.len();
            function.blocks.push(function.blocks[original].clone());
            function.blocks[last].successors.iter_mut().filter(|it| **it == original).for_each(|it| *it = copy);
            threaded.push(Placed { block: copy, is_aligned: false });
            last = copy;
        }
    }
    threaded
}

fn ends_in_table<I: Instruction>(block: &Block<I>) -> bool {
    block.terminator().form() == Form::TableSwitch
}

/// The blocks that lead from the end of a hot case round its loop to a jump table, and their instructions' number.
fn path_to_table<I: Instruction>(blocks: &[Block<I>], case: BlockId) -> Option<(Vec<BlockId>, usize)> {
    if blocks[case].is_cold || !blocks[case].terminator().form().is_jump() {
        return None;
    }
    let mut path = Vec::new();
    let mut length = 0;
    let mut last = case;
    let mut has_looped = false;
    while !ends_in_table(&blocks[last]) {
        let is_likely = |&next: &BlockId| blocks[next].frequency >= LIKELY_SHARE * blocks[last].frequency;
        let next = blocks[last].successors.iter().copied().find(is_likely)?;
        length += blocks[next].instructions.len();
        if length > MAX_LENGTH || blocks[next].instructions.iter().any(|it| it.form() == Form::JavaCall) {
            return None;
        }
        has_looped |= next <= last;
        path.push(next);
        last = next;
    }
    (has_looped && SHARES.contains(&(blocks[case].frequency / blocks[last].frequency))).then_some((path, length))
}
