//! Which locals may be read before they are next written.

use super::BitSet;
use super::blocks::Blocks;
use crate::{Body, Instruction, Position};

/// The live locals of a method. Of a long or a double, only the lower slot is ever live.
///
/// Whatever is live at a handler is live throughout the handler's range, whether or not an instruction can throw.
pub struct Liveness<'b> {
    blocks: Blocks<'b>,
    /// For each block, what its normal successors need.
    at_exit: Vec<BitSet>,
    /// For each block, what its handlers need.
    throughout: Vec<BitSet>,
}

impl<'b> Liveness<'b> {
    pub fn new(body: &'b Body) -> Self {
        let blocks = Blocks::new(body);
        let count = blocks.count();
        let empty = BitSet::new(body.max_locals.into());
        let (mut at_entry, mut written) = (vec![empty.clone(); count], vec![empty.clone(); count]);
        // Each predecessor comes with whether the edge is exceptional.
        let mut predecessors = vec![Vec::new(); count];
        for (block, catchers) in blocks.catchers().into_iter().enumerate() {
            for &instruction in blocks.instructions(block).iter().rev() {
                step_back(&mut at_entry[block], instruction);
                written_slots(instruction).for_each(|slot| written[block].insert(slot));
            }
            blocks.successors(block).for_each(|successor| predecessors[successor].push((block, false)));
            catchers.into_iter().for_each(|catcher| predecessors[catcher].push((block, true)));
        }

        // Solving for 64 locals at a time means that a block is revisited at most 64 times in each round.
        let (mut at_exit, mut throughout) = (vec![empty.clone(); count], vec![empty.clone(); count]);
        for word in 0..empty.words.len() {
            let mut pending: Vec<_> = (0..count).collect();
            while let Some(block) = pending.pop() {
                let live = at_entry[block].words[word];
                for &(predecessor, is_exceptional) in &predecessors[block] {
                    let (needed, hidden) = if is_exceptional {
                        (&mut throughout[predecessor], 0)
                    } else {
                        (&mut at_exit[predecessor], written[predecessor].words[word])
                    };
                    needed.words[word] |= live;
                    let added = live & !hidden & !at_entry[predecessor].words[word];
                    if added != 0 {
                        at_entry[predecessor].words[word] |= added;
                        pending.push(predecessor);
                    }
                }
            }
        }
        Liveness { blocks, at_exit, throughout }
    }

    /// The locals that are live before the instruction.
    pub fn live_at(&self, position: Position) -> BitSet {
        let block = self.blocks.containing(position);
        let mut live = self.at_exit[block].clone();
        for &instruction in self.blocks.body.instructions[position.index()..self.blocks.range(block).end].iter().rev() {
            step_back(&mut live, instruction);
        }
        live.union_with(&self.throughout[block]);
        live
    }
}

fn step_back(live: &mut BitSet, instruction: Instruction) {
    match instruction {
        Instruction::Load(_, slot) | Instruction::Increment(slot, _) => live.insert(slot.into()),
        _ => written_slots(instruction).for_each(|slot| live.remove(slot)),
    }
}

/// The locals that an instruction overwrites without reading them.
pub(super) fn written_slots(instruction: Instruction) -> std::ops::Range<usize> {
    match instruction {
        Instruction::Store(kind, slot) => slot.into()..(slot + kind.slots()).into(),
        _ => 0..0,
    }
}
