//! Checks a schedule against what back ends are promised.

use super::{Outcome, require};
use crate::analysis::{Flow, MemoryDefinitions};
use crate::ir::{Graph, NodeId, NodeTable, Op};
use crate::schedule::{BlockId, Scheduled};

pub(crate) fn verify_schedule(scheduled: &Scheduled) {
    if let Err(fault) = check_edges(scheduled).and_then(|()| check_order(scheduled)) {
        panic!("after scheduling: {fault}\n{scheduled:#}");
    }
}

/// Checks the order of each block while the graph still has its memory edges.
pub(crate) fn verify_loads(graph: &Graph, memory: &MemoryDefinitions, orders: &[Vec<NodeId>]) {
    for order in orders {
        let mut place = order[0];
        for &node in order {
            match (graph.op(node), graph.definition(node).memory) {
                (Op::Load(access), Some(definition)) => assert!(
                    memory.after(place, access.alias) == definition,
                    "after scheduling: {node:?} follows {place:?}, where it reads other memory\n{graph}"
                ),
                (op, _) if op.is_fixed() => place = node,
                _ => {}
            }
        }
    }
}

fn check_edges(Scheduled { blocks, .. }: &Scheduled) -> Outcome {
    for (id, block) in blocks.iter().enumerate() {
        for successor in block.successors.iter().map(|successor| &blocks[successor.index()]) {
            if !successor.predecessors.contains(&BlockId(id as u32)) {
                return Err(format!("b{id} is not a predecessor of its successor"));
            }
            if block.terminator.is_some() && successor.predecessors.len() > 1 {
                return Err(format!("b{id} has a critical edge"));
            }
        }
        if id > 0 && block.predecessors.iter().all(|predecessor| predecessor.index() >= id) {
            return Err(format!("b{id} comes before all its predecessors"));
        }
    }
    Ok(())
}

fn check_order(Scheduled { graph, blocks, .. }: &Scheduled) -> Outcome {
    let (flow, ids) = Flow::explore(BlockId(0), blocks.len(), |block| blocks[block.index()].successors.clone());
    let mut numbers = vec![0; blocks.len()];
    ids.iter().enumerate().for_each(|(number, id)| numbers[id.index()] = number);
    // Each node's block, by the flow's numbers, and the first index in it at which its value exists.
    let mut defined = NodeTable::new(graph, None);
    for (id, block) in blocks.iter().enumerate() {
        for (index, node) in block.all_nodes().enumerate() {
            let successor = block.successors.first().filter(|_| block.terminator == Some(node));
            let from = successor.map_or((numbers[id], index + 1), |normal| (numbers[normal.index()], 0));
            require(defined[node].replace(from).is_none(), node, "is scheduled twice")?;
            require(!matches!(graph.op(node), Op::Internal(_)), node, "was not expanded")?;
        }
    }
    let is_available = |value: NodeId, block: usize, index: usize| {
        let reaches = |(source, from)| {
            if source == numbers[block] { from <= index } else { flow.dominates(source, numbers[block]) }
        };
        graph.op(value).is_leaf() || defined[value].is_some_and(reaches)
    };
    for (id, block) in blocks.iter().enumerate() {
        for (index, node) in block.all_nodes().enumerate() {
            let holds = if graph.op(node) == Op::Phi {
                let mut paths = block.predecessors.iter().zip(graph.operands(node));
                paths.all(|(predecessor, &value)| is_available(value, predecessor.index(), usize::MAX))
            } else {
                let mut pending = vec![node];
                let mut inputs = std::iter::from_fn(|| {
                    let next = pending.pop()?;
                    pending
                        .extend(graph.definition(next).inputs().filter(|_| next == node || graph.op(next).is_state()));
                    Some(next)
                });
                inputs.all(|value| value == node || graph.op(value).is_state() || is_available(value, id, index))
            };
            require(holds, node, "comes before one of its inputs")?;
        }
    }
    Ok(())
}
