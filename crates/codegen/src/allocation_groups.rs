//! Objects that take their memory from the thread's buffer in one step.
//!
//! Every separate allocation waits for the store of the cursor by the one before it. In a group the first object reserves room for
//! all, and each other lies behind its predecessor. No safepoint comes between them, so a collector never sees the room half filled.

use longship_abi::Encoding;
use longship_compiler::Scheduled;
use longship_compiler::ir::NodeId;
use rustc_hash::FxHashMap;

/// A larger group would too often leave the end of a buffer unused.
const MAX_SIZE: u32 = 1 << 10;

#[derive(Copy, Clone, Debug)]
pub enum Member {
    /// With the bytes of the whole group.
    First {
        size: u32,
    },
    Behind {
        previous: NodeId,
        distance: u32,
    },
}

/// The allocations that are in groups of two or more.
pub fn find(Scheduled { graph, blocks, .. }: &Scheduled, encoding: Encoding) -> FxHashMap<NodeId, Member> {
    let mut members = FxHashMap::default();
    let mut group: Vec<(NodeId, u32)> = Vec::new();
    let total = |group: &[(NodeId, u32)]| group.iter().map(|&(_, size)| size).sum::<u32>();
    let mut close = |group: &mut Vec<(NodeId, u32)>| {
        if let [(first, _), _, ..] = group[..] {
            members.insert(first, Member::First { size: total(group) });
            members.extend(
                group
                    .array_windows()
                    .map(|&[(previous, distance), (node, _)]| (node, Member::Behind { previous, distance })),
            );
        }
        group.clear();
    };
    for block in blocks {
        for &node in &block.nodes {
            let size = graph.allocated_size(node).map(|size| size.next_multiple_of(encoding.alignment()));
            if graph.state(node).is_some() || size.is_some_and(|size| total(&group) + size > MAX_SIZE) {
                close(&mut group);
            }
            group.extend(size.map(|size| (node, size)));
        }
        close(&mut group);
    }
    members
}
