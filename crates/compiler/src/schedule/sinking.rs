//! Repeats a cheap operation in each block that uses it, where those together run far less often than a block above all.
//!
//! Value numbering makes one node of the `sp - 1` in each case of a switch, or in the states of several traps.

use crate::analysis::Cfg;
use crate::ir::{BinaryOp, Conversion, Edge, Graph, NodeId, NodeTable, Op};
use std::collections::BTreeMap;

/// The copies together may run this often for each execution of the original.
const MAX_SHARE: f64 = 0.8;
const MAX_USES: usize = 48;

/// One instruction with one input, which takes the result's place as the live value.
fn is_cheap(graph: &Graph, node: NodeId) -> bool {
    use BinaryOp::*;
    match graph.op(node) {
        Op::Binary(Add | And | Or | Xor | ShiftLeft | ShiftRight | UnsignedShiftRight) => {
            graph.integer_constant(graph.operands(node)[1]).is_some()
        }
        Op::Convert(Conversion::ToByte | Conversion::ToShort | Conversion::ZeroExtend) => true,
        _ => false,
    }
}

/// Returns the node and its copies with their blocks, or nothing. Its users have been placed.
pub(super) fn repeat_at_uses(
    graph: &mut Graph,
    cfg: &Cfg,
    frequencies: &[f64],
    blocks: &NodeTable<usize>,
    node: NodeId,
) -> Vec<(NodeId, usize)> {
    if !is_cheap(graph, node) || !(2..=MAX_USES).contains(&graph.uses(node).len()) {
        return Vec::new();
    }
    let mut by_block: BTreeMap<usize, Vec<(NodeId, usize)>> = BTreeMap::new();
    for &user in graph.uses(node) {
        for index in (0..graph.operands(user).len()).filter(|&index| graph.operands(user)[index] == node) {
            let place = if graph.op(user) == Op::Phi { graph.operands(graph.previous(user))[index] } else { user };
            by_block.entry(blocks[place]).or_default().push((user, index));
        }
    }
    // A block comes after those that dominate it, and one copy serves them all.
    let mut groups: Vec<(usize, Vec<_>)> = Vec::new();
    for (block, edges) in by_block {
        match groups.iter_mut().find(|(above, _)| cfg.flow.dominates(*above, block)) {
            Some((_, group)) => group.extend(edges),
            None => groups.push((block, edges)),
        }
    }
    if groups.len() < 2
        || groups.iter().map(|(block, _)| frequencies[*block]).sum::<f64>() > MAX_SHARE * frequencies[blocks[node]]
    {
        return Vec::new();
    }
    graph.current_origin = graph.origin(node);
    let mut copies = vec![(node, groups[0].0)];
    for (block, edges) in groups.drain(1..) {
        let copy = graph.add(graph.definition(node).clone(), graph.ty(node));
        edges.into_iter().for_each(|(user, index)| _ = graph.set_input(user, Edge::Operand(index), Some(copy)));
        copies.push((copy, block));
    }
    copies
}
