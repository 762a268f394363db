//! The order of the blocks in the emitted code.
//!
//! The allocator wants reverse postorder with loops contiguous. The processor wants the likely successor next, rare
//! code out of the way and one taken branch for each iteration, so blocks are put in a second order after allocation.

use crate::machine::{BlockId, Function, Instruction};
use std::cmp::Reverse;

/// A loop's first block is aligned if it runs at least this often for each call of the method.
const ALIGNED_FREQUENCY: f64 = 3.0;
/// A merge waits for a predecessor unless that runs less often than this, relative to the block that leads there now.
const NEGLIGIBLE_SHARE: f64 = 0.25;

/// A block and how it starts.
#[derive(Copy, Clone, Debug, PartialEq, Eq)]
pub struct Placed {
    pub block: BlockId,
    pub is_aligned: bool,
}

/// Redirects jumps past empty blocks, and lists the blocks that remain. The entry stays first.
pub fn arrange<I: Instruction>(function: &mut Function<I>) -> Vec<Placed> {
    let loop_ends = loop_ends(function);
    let is_skipped = thread_jumps(function);
    let mut order = hot_traces(function, &is_skipped, &loop_ends);
    let aligned = rotate_loops(function, &mut order, &loop_ends);
    order.extend((1..function.blocks.len()).filter(|&block| function.blocks[block].is_cold && !is_skipped[block]));
    order.into_iter().map(|block| Placed { block, is_aligned: aligned[block] }).collect()
}

/// For each block that a backward jump reaches, the last block that has such a jump.
fn loop_ends<I: Instruction>(function: &Function<I>) -> Vec<Option<BlockId>> {
    let mut ends = vec![None; function.blocks.len()];
    for (id, block) in function.blocks.iter().enumerate() {
        for &successor in block.successors.iter().filter(|&&successor| successor <= id) {
            ends[successor] = Some(id);
        }
    }
    ends
}

/// Returns which blocks nothing jumps to any more.
fn thread_jumps<I: Instruction>(function: &mut Function<I>) -> Vec<bool> {
    let count = function.blocks.len();
    let is_empty =
        |id: BlockId| id != 0 && matches!(&function.blocks[id].instructions[..], [only] if only.form().is_jump());
    let mut targets: Vec<BlockId> = (0..count).collect();
    for id in (0..count).rev().filter(|&id| is_empty(id)) {
        let successor = function.blocks[id].successors[0];
        // An empty loop header stays, so that every cycle keeps a block.
        if successor > id || !is_empty(successor) {
            targets[id] = targets[successor];
        }
    }
    for successor in function.blocks.iter_mut().flat_map(|block| &mut block.successors) {
        *successor = targets[*successor];
    }
    (0..count).map(|id| targets[id] != id).collect()
}

/// Orders the blocks that are not cold by following likely edges. Loops stay contiguous.
fn hot_traces<I: Instruction>(
    function: &Function<I>,
    is_skipped: &[bool],
    loop_ends: &[Option<BlockId>],
) -> Vec<BlockId> {
    let blocks = &function.blocks;
    let mut is_waiting: Vec<bool> =
        (0..blocks.len()).map(|id| id == 0 || !is_skipped[id] && !blocks[id].is_cold).collect();
    let mut forward_predecessors = vec![Vec::new(); blocks.len()];
    for id in (0..blocks.len()).filter(|&id| is_waiting[id]) {
        for &successor in blocks[id].successors.iter().filter(|&&successor| successor > id) {
            forward_predecessors[successor].push(id);
        }
    }

    let mut order = Vec::new();
    // The method and the loops that are being placed, each as the range of blocks that may still be waiting.
    let whole_method = 0..blocks.len();
    let mut open = vec![whole_method];
    while let Some(range) = open.last_mut() {
        let likely_successor = order.last().and_then(|&last: &BlockId| {
            let negligible = blocks[last].frequency * NEGLIGIBLE_SHARE;
            let is_ready = |id: BlockId| {
                forward_predecessors[id].iter().all(|&other| !is_waiting[other] || blocks[other].frequency < negligible)
            };
            let candidates = blocks[last].successors.iter().copied();
            let candidates = candidates.filter(|&id| range.contains(&id) && is_waiting[id] && is_ready(id));
            // The bits of positive floats order like the floats.
            candidates.max_by_key(|&id| (blocks[id].frequency.to_bits(), Reverse(id)))
        });
        let Some(next) = likely_successor.or_else(|| range.find(|&id| is_waiting[id])) else {
            open.pop();
            continue;
        };
        is_waiting[next] = false;
        order.push(next);
        if let Some(end) = loop_ends[next] {
            open.push(next..end + 1);
        }
    }
    order
}

/// Makes each loop end in a conditional jump where it can, and returns the blocks that now start a hot loop.
fn rotate_loops<I: Instruction>(
    function: &Function<I>,
    order: &mut [BlockId],
    loop_ends: &[Option<BlockId>],
) -> Vec<bool> {
    let blocks = &function.blocks;
    let mut aligned = vec![false; blocks.len()];
    // From the back, so that inner loops come first and no rotation moves a header that is still to come.
    for start in (1..order.len()).rev() {
        let header = order[start];
        let Some(end) = loop_ends[header] else { continue };
        let is_inside = |id: &BlockId| (header..=end).contains(id);
        let length = order[start..].iter().take_while(|id| is_inside(id)).count();
        let body = &mut order[start..start + length];
        let latches = (0..length).filter(|&index| blocks[body[index]].successors.contains(&header));
        let Some(latch) = latches.max_by_key(|&index| blocks[body[index]].frequency.to_bits()) else { continue };

        if blocks[body[latch]].successors.len() == 1 {
            // Cutting after a block that leaves the loop costs no jump: its branch turns into the backward one.
            let exits = (0..latch).filter_map(|index| match blocks[body[index]].successors[..] {
                [stays, leaves] | [leaves, stays] if stays == body[index + 1] && !is_inside(&leaves) => {
                    Some((!blocks[leaves].is_cold, blocks[body[index]].frequency.to_bits(), Reverse(index)))
                }
                _ => None,
            });
            if let Some((true, _, Reverse(exit))) = exits.max() {
                body[..=latch].rotate_left(exit + 1);
            }
        }
        aligned[body[0]] = blocks[header].frequency >= ALIGNED_FREQUENCY * blocks[0].frequency;
    }
    aligned
}
