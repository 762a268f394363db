//! Basic blocks, split so that the same handlers cover all of a block.

use std::ops::Range;

use crate::{Body, Handler, Instruction, Position};

/// Blocks are numbered in order of position. Each is wholly reachable or wholly unreachable, and an unreachable
/// one has no edges.
pub(super) struct Blocks<'b> {
    pub body: &'b Body,
    /// The start of each block, then the end of the code.
    bounds: Vec<Position>,
}

impl<'b> Blocks<'b> {
    pub fn new(body: &'b Body) -> Self {
        let ends_block =
            |instruction: Instruction| !instruction.falls_through() || instruction.branch_target().is_some();
        let starts_block = |&position: &Position| {
            position.0 == 0 || body.is_block_start(position) || ends_block(body[Position(position.0 - 1)])
        };
        let mut bounds: Vec<_> = body.positions().filter(starts_block).collect();
        bounds.push(Position(body.instructions.len() as u32));
        bounds.extend(body.handlers.iter().flat_map(|handler| [handler.start, handler.end]));
        bounds.sort_unstable();
        bounds.dedup();
        Blocks { body, bounds }
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn containing(&self, position: Position) -> usize {
        self.bounds.partition_point(|&start| start <= position) - 1
    }

    pub fn range(&self, block: usize) -> Range<usize> {
        self.bounds[block].index()..self.bounds[block + 1].index()
    }

    pub fn instructions(&self, block: usize) -> &'b [Instruction] {
        &self.body.instructions[self.range(block)]
    }

    pub fn entry_depth(&self, block: usize) -> Option<u16> {
        self.body.stack_depth(self.bounds[block])
    }

    /// The blocks that follow when there is no exception.
    pub fn successors(&self, block: usize) -> impl Iterator<Item = usize> {
        let last = self.entry_depth(block).map(|_| Position(self.bounds[block + 1].0 - 1));
        last.into_iter().flat_map(|last| self.body.successors(last)).map(|target| self.containing(target))
    }

    /// For each block, the blocks at which the handlers that cover it start.
    pub fn catchers(&self) -> Vec<Vec<usize>> {
        let mut catchers = vec![Vec::new(); self.count()];
        for handler in &self.body.handlers {
            let target = self.containing(handler.target);
            for block in self.covered_by(handler).filter(|&block| self.entry_depth(block).is_some()) {
                catchers[block].push(target);
            }
        }
        catchers
    }

    fn covered_by(&self, handler: &Handler) -> Range<usize> {
        self.containing(handler.start)..self.containing(handler.end)
    }
}

/// The normal and exceptional edges between blocks, counting at least one for each block.
pub(crate) fn count_edges(body: &Body) -> usize {
    let blocks = Blocks::new(body);
    let normal: usize = (0..blocks.count()).map(|block| blocks.successors(block).count().max(1)).sum();
    normal + body.handlers.iter().map(|handler| blocks.covered_by(handler).len()).sum::<usize>()
}
