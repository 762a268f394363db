//! Makes a flow graph reducible by copying blocks.
//!
//! A coroutine that is resumed jumps into the middle of its loops. Control that has entered a loop from the side stays in a copy
//! of it until it reaches the header, so the loop itself is entered nowhere else.

use crate::analysis::Flow;

/// A bit for each loop.
type Loops = u64;

/// The reducible graph, and the block of `flow` that each of its blocks is a copy of. `rank` orders the blocks: a loop's header is its
/// first. `None` if the `size`s of the blocks would add up to more than `budget`.
pub(super) fn remove<R: Ord>(
    flow: &Flow,
    rank: impl Fn(usize) -> R,
    size: impl Fn(usize) -> usize,
    budget: usize,
) -> Option<(Flow, Vec<usize>)> {
    let is_header = |&block: &usize| flow.predecessors[block].iter().any(|&source| rank(source) >= rank(block));
    let headers: Vec<_> = flow.blocks().filter(is_header).collect();
    (headers.len() <= Loops::BITS as usize).then_some(())?;
    let (mut members, mut headed_by) = (vec![0 as Loops; flow.blocks().len()], vec![0 as Loops; flow.blocks().len()]);
    for (index, &header) in headers.iter().enumerate() {
        let [after, before] = [&flow.successors, &flow.predecessors].map(|edges| {
            let (mut is_reached, mut pending) = (vec![false; edges.len()], edges[header].to_vec());
            while let Some(block) = pending.pop() {
                if rank(block) >= rank(header) && !std::mem::replace(&mut is_reached[block], true) {
                    pending.extend_from_slice(&edges[block]);
                }
            }
            is_reached
        });
        flow.blocks().filter(|&block| after[block] && before[block]).for_each(|block| members[block] |= 1 << index);
        headed_by[header] = 1 << index;
    }

    let mut total = 0;
    // Each copy is named by the loops that have been entered from the side on the way to it.
    let (reducible, copies) =
        Flow::explore((0, members[0] & !headed_by[0]), flow.blocks().len(), |(block, entered)| {
            total += size(block);
            let copy_of = |&next: &usize| (next, (entered | !members[block]) & members[next] & !headed_by[next]);
            flow.successors[block].iter().filter(|_| total <= budget).map(copy_of).collect()
        });
    debug_assert!(total > budget || !reducible.is_irreducible);
    (total <= budget).then(|| (reducible, copies.into_iter().map(|(block, _)| block).collect()))
}
