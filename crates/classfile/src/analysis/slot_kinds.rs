//! What kind of value each local and stack slot holds.
//!
//! Each block is interpreted once, with the first frame that reaches it. After that a slot can only lose its kind,
//! and only once, so conflicts are spread slot by slot instead of by interpreting blocks again.

use super::BitSet;
use super::blocks::Blocks;
use super::liveness::written_slots;
use crate::{Body, Instruction, Kind, Position};

/// The stack kind in each slot. `None` is a slot that is unset, differs between paths, or is the second half of
/// a long or a double.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Frame {
    pub locals: Vec<Option<Kind>>,
    /// From the bottom up.
    pub stack: Vec<Option<Kind>>,
}

impl Frame {
    /// Advances the frame over an instruction whose operands are on its stack.
    pub fn apply(&mut self, instruction: Instruction) {
        let base = self.stack.len() - usize::from(instruction.stack_effect().0);
        if let Instruction::Stack(op) = instruction {
            let top = self.stack.len();
            for &source in op.shuffle().1 {
                self.stack.push(self.stack[base + usize::from(source)]);
            }
            self.stack.drain(base..top);
            return;
        }
        self.stack.truncate(base);
        self.stack.extend(slots_of(instruction.result_kind()));
        if let Instruction::Store(kind, slot) = instruction {
            let slot = usize::from(slot);
            self.locals[written_slots(instruction)].fill(None);
            self.locals[slot] = Some(kind);
            if let Some(below) = self.locals[..slot].last_mut() {
                // A long or a double there has just lost its second half.
                below.take_if(|kind| kind.slots() == 2);
            }
        }
    }

    fn on_entry(body: &Body) -> Frame {
        let mut locals: Vec<_> = body.entry_kinds.iter().flat_map(|&kind| slots_of(kind)).collect();
        locals.resize(body.max_locals.into(), None);
        Frame { locals, stack: Vec::new() }
    }

    /// Slots are numbered through the locals and then up the stack.
    fn slot_mut(&mut self, slot: usize) -> &mut Option<Kind> {
        match slot.checked_sub(self.locals.len()) {
            Some(depth) => &mut self.stack[depth],
            None => &mut self.locals[slot],
        }
    }
}

fn slots_of(kind: Kind) -> impl Iterator<Item = Option<Kind>> {
    [Some(kind), None].into_iter().take(kind.slots().into())
}

/// The kinds in a method's frame at each position. They are sound for code that passes verification.
pub struct SlotKinds<'b> {
    blocks: Blocks<'b>,
    /// `None` for unreachable blocks.
    at_entry: Vec<Option<Frame>>,
}

impl<'b> SlotKinds<'b> {
    pub fn new(body: &'b Body) -> Self {
        let blocks = Blocks::new(body);
        let mut solver = Solver {
            blocks: &blocks,
            catchers: blocks.catchers(),
            at_entry: vec![None; blocks.count()],
            footprints: vec![None; blocks.count()],
            unvisited: Vec::new(),
            conflicts: Vec::new(),
        };
        solver.merge(0, &Frame::on_entry(body));
        while let Some(block) = solver.unvisited.pop() {
            solver.interpret(block);
            solver.spread_conflicts();
        }
        let at_entry = solver.at_entry;
        SlotKinds { blocks, at_entry }
    }

    /// The frame before the instruction. An unreachable one has unset locals and an empty stack.
    pub fn at(&self, position: Position) -> Frame {
        let body = self.blocks.body;
        let block = self.blocks.containing(position);
        let Some(mut frame) = self.at_entry[block].clone() else {
            return Frame { locals: vec![None; body.max_locals.into()], stack: Vec::new() };
        };
        for &instruction in &body.instructions[self.blocks.range(block).start..position.index()] {
            frame.apply(instruction);
        }
        frame
    }
}

/// Which slots a block changes.
#[derive(Clone)]
struct Footprint {
    written_locals: BitSet,
    /// The first slot on the stack that the block pops.
    first_popped: usize,
}

struct Solver<'s> {
    blocks: &'s Blocks<'s>,
    catchers: Vec<Vec<usize>>,
    at_entry: Vec<Option<Frame>>,
    /// `Some` once a block has been interpreted.
    footprints: Vec<Option<Footprint>>,
    unvisited: Vec<usize>,
    /// Blocks and slots that have lost their kind since the block was interpreted.
    conflicts: Vec<(usize, usize)>,
}

impl Solver<'_> {
    fn interpret(&mut self, block: usize) {
        let mut frame = self.at_entry[block].clone().expect("a block is queued when it gets a frame");
        let locals = frame.locals.len();
        let mut written_locals = BitSet::new(locals);
        let mut lowest_depth = frame.stack.len();
        // A handler sees what is common to the locals before each instruction of the block.
        let mut caught = Frame { locals: frame.locals.clone(), stack: vec![Some(Kind::Reference)] };
        let mut just_written = 0..0;
        for &instruction in self.blocks.instructions(block) {
            for slot in just_written.start.max(1) - 1..just_written.end {
                caught.locals[slot].take_if(|kind| Some(*kind) != frame.locals[slot]);
            }
            lowest_depth = lowest_depth.min(frame.stack.len() - usize::from(instruction.stack_effect().0));
            frame.apply(instruction);
            just_written = written_slots(instruction);
            just_written.clone().for_each(|slot| written_locals.insert(slot));
        }
        self.footprints[block] = Some(Footprint { written_locals, first_popped: locals + lowest_depth });
        for successor in self.blocks.successors(block) {
            self.merge(successor, &frame);
        }
        for index in 0..self.catchers[block].len() {
            self.merge(self.catchers[block][index], &caught);
        }
    }

    fn merge(&mut self, block: usize, incoming: &Frame) {
        let Some(frame) = &mut self.at_entry[block] else {
            self.at_entry[block] = Some(incoming.clone());
            self.unvisited.push(block);
            return;
        };
        let known = frame.locals.iter_mut().chain(&mut frame.stack);
        for (slot, (known, &incoming)) in known.zip(incoming.locals.iter().chain(&incoming.stack)).enumerate() {
            if known.take_if(|kind| Some(*kind) != incoming).is_some() {
                self.conflicts.push((block, slot));
            }
        }
    }

    fn spread_conflicts(&mut self) {
        let locals = usize::from(self.blocks.body.max_locals);
        while let Some((block, slot)) = self.conflicts.pop() {
            let Some(footprint) = &self.footprints[block] else { continue };
            // Verifiable code never pops or copies a conflicting stack slot, so such slots are not tracked further.
            let survives = slot < footprint.first_popped && !footprint.written_locals.contains(slot);
            let successors = self.blocks.successors(block).filter(|_| survives);
            let catchers = self.catchers[block].iter().copied().filter(|_| slot < locals);
            for next in successors.chain(catchers) {
                if self.at_entry[next].as_mut().is_some_and(|frame| frame.slot_mut(slot).take().is_some()) {
                    self.conflicts.push((next, slot));
                }
            }
        }
    }
}
