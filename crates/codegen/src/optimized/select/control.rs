//! Jumps and switches.

use super::{Selectable, Selection};
use crate::machine::{Class, Common, KeyRange};
use longship_compiler::ir::{NodeId, SwitchId};

impl<I: Selectable> Selection<'_, I> {
    pub fn jump(&mut self) {
        let successor = &self.scheduled.blocks[self.scheduled.blocks[self.block].successors[0].index()];
        let edge = successor.predecessors.iter().position(|predecessor| predecessor.index() == self.block);
        let edge = edge.expect("a block precedes its successor");
        let arguments = successor.phis.iter().map(|&phi| self.zero_extended(self.graph.operands(phi)[edge])).collect();
        self.push(Common::Jump { arguments });
    }

    pub fn switch(&mut self, node: NodeId, table: SwitchId) {
        let successors = &self.scheduled.blocks[self.block].successors;
        if successors.len() == 1 {
            return self.jump();
        }
        let mut ranges = key_ranges(&self.graph.switch_table(table).cases);
        let mut shares = vec![0.0; successors.len()];
        ranges.iter().for_each(|range| shares[range.successor as usize] += 1.0);
        for range in &mut ranges {
            let successor = range.successor as usize;
            range.frequency = self.scheduled.blocks[successors[successor].index()].frequency / shares[successor];
        }
        let key = self.value(self.graph.operands(node)[0]);
        let scratch = (ranges.len() >= KeyRange::MIN_FOR_TABLE)
            .then(|| [(); 2].map(|()| self.function.new_value(Class::Integer)));
        self.push(Common::Switch { key, ranges, scratch });
    }
}

/// Covers all keys with as few ranges as possible.
fn key_ranges(cases: &[(i32, u32)]) -> Vec<KeyRange> {
    let mut ranges = vec![KeyRange { low: i32::MIN, successor: 0, frequency: 0.0 }];
    let mut start = |low, successor| {
        ranges.pop_if(|last| last.low == low);
        if ranges.last().is_none_or(|last| last.successor != successor) {
            ranges.push(KeyRange { low, successor, frequency: 0.0 });
        }
    };
    for &(key, successor) in cases {
        start(key, successor);
        if key < i32::MAX {
            start(key + 1, 0);
        }
    }
    ranges
}
