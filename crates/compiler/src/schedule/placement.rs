//! Global code motion. A floating node goes as late as its uses allow, and from there out of the loops that its inputs
//! do not change in. A load never goes below a point where its memory is killed.

use super::sinking;
use crate::analysis::{Cfg, MemoryDefinitions};
use crate::instruments::Instruments;
use crate::ir::{Graph, NodeId, NodeTable, Op};

pub(super) struct Placement {
    pub blocks: NodeTable<usize>,
    /// The floating nodes but phis, each after its inputs.
    pub floating: Vec<NodeId>,
}

fn floats_freely(op: Op) -> bool {
    !op.is_fixed() && !op.is_leaf() && !matches!(op, Op::Phi | Op::Internal(crate::ir::InternalOp::Removed))
}

/// The floating nodes other than phis and leaves, each after its inputs and otherwise oldest first.
pub(crate) fn floating_postorder(graph: &Graph) -> Vec<NodeId> {
    let (mut order, mut is_seen) = (Vec::new(), NodeTable::new(graph, false));
    let mut stack: Vec<_> = graph.find_all(floats_freely).into_iter().rev().map(|node| (node, false)).collect();
    while let Some((node, has_its_inputs)) = stack.pop() {
        if has_its_inputs {
            order.push(node);
        } else if !std::mem::replace(&mut is_seen[node], true) {
            stack.push((node, true));
            let inputs =
                graph.definition(node).inputs().filter(|&input| floats_freely(graph.op(input)) && !is_seen[input]);
            stack.extend(inputs.map(|input| (input, false)));
        }
    }
    order
}

pub(super) fn place(
    graph: &mut Graph,
    cfg: &Cfg,
    memory: &MemoryDefinitions,
    frequencies: &[f64],
    instruments: &mut Instruments,
) -> Placement {
    let ordered = floating_postorder(graph);
    let mut blocks = NodeTable::new(graph, 0);
    for (block, nodes) in cfg.nodes.iter().enumerate() {
        nodes.iter().copied().chain(graph.phis(nodes[0])).for_each(|node| blocks[node] = block);
    }
    // A node's inputs all dominate it, so the deepest of them is the last in reverse postorder.
    let mut earliest = blocks.clone();
    for call in graph.find_all(|op| op.is_java_call() && op.is_branch()) {
        earliest[call] = cfg.block(graph.successors(call)[0]);
    }
    for &node in &ordered {
        earliest[node] = graph.definition(node).inputs().map(|input| earliest[input]).max().unwrap_or(0);
    }
    let flow = &cfg.flow;
    let mut floating = Vec::with_capacity(ordered.len());
    for &node in ordered.iter().rev() {
        let mut block = latest(graph, cfg, &blocks, node);
        if let (Op::Load(access), Some(definition)) = (graph.op(node), graph.definition(node).memory) {
            while block != earliest[node] && memory.at_entry(block, access.alias) != definition {
                block = flow.dominator[block];
            }
        }
        if instruments.stress.gcm {
            while block != earliest[node] && instruments.below(2) == 0 {
                block = flow.dominator[block];
            }
        }
        // A state costs nothing in itself, and keeps its values alive from wherever it is.
        let mut outside = block;
        while let Some(header) = flow.loop_header[outside].filter(|&header| earliest[node] < header)
            && !graph.op(node).is_state()
        {
            outside = flow.dominator[header];
            if frequencies[outside] < frequencies[block] {
                block = outside;
            }
        }
        blocks[node] = block;
        floating.push(node);
        for (copy, block) in sinking::repeat_at_uses(graph, cfg, frequencies, &blocks, node) {
            blocks.insert(copy, block);
            floating.extend((copy != node).then_some(copy));
        }
    }
    floating.reverse();
    Placement { blocks, floating }
}

/// The nearest block that dominates every use. A phi uses an operand at the end of the matching predecessor.
fn latest(graph: &Graph, cfg: &Cfg, blocks: &NodeTable<usize>, node: NodeId) -> usize {
    let mut common = None;
    let mut include = |block| common = Some(common.map_or(block, |common| cfg.flow.common_dominator(common, block)));
    for &user in graph.uses(node) {
        if graph.op(user) == Op::Phi {
            let paths = graph.operands(graph.previous(user)).iter().zip(graph.operands(user));
            paths.filter(|&(_, &value)| value == node).for_each(|(&place, _)| include(blocks[place]));
        } else {
            include(blocks[user]);
        }
    }
    common.expect("unused nodes are removed before scheduling")
}
