//! From the sea of nodes to blocks: global code motion, then the order within each block.

mod local;
mod placement;
mod scheduled;
mod sinking;
mod text;

pub(crate) use placement::floating_postorder;
pub use scheduled::*;

use crate::analysis::{Cfg, Earliest, MemoryDefinitions, Point};
use crate::instruments::Instruments;
use crate::ir::{Edge, Graph, InternalOp, NodeId, Op};
use crate::verify;

/// Schedules a graph in which every node is needed, and strips it of all that only the optimizer understands.
pub(crate) fn schedule(graph: &mut Graph, instruments: &mut Instruments, verifies: bool) -> Vec<Block> {
    let cfg = Cfg::of(graph);
    let memory = MemoryDefinitions::new(graph, &cfg);
    name_definitions(graph, &cfg, &memory);
    let (frequencies, is_cold) = (cfg.frequencies(graph), cfg.cold_blocks(graph));
    let placement = placement::place(graph, &cfg, &memory, &frequencies, instruments);
    let mut orders = local::order_blocks(graph, &cfg, &memory, &placement, instruments);
    if verifies {
        verify::verify_loads(graph, &memory, &orders);
    }

    let layout = cfg.flow.loop_order();
    let mut ids = vec![BlockId(0); layout.len()];
    layout.iter().enumerate().for_each(|(id, &block)| ids[block] = BlockId(id as u32));
    let describe = |&block: &usize| {
        let (head, last) = (cfg.head(block), cfg.last(block));
        let ids_of = |nodes: &[NodeId]| nodes.iter().map(|&node| ids[cfg.block(node)]).collect();
        let mut nodes = std::mem::take(&mut orders[block]);
        let terminator = nodes.pop_if(|&mut node| graph.op(node).is_branch() || graph.op(node).is_exit());
        let mut phis = graph.phis(head).to_vec();
        phis.sort_unstable();
        Block {
            predecessors: ids_of(if graph.op(head).is_region() {
                graph.operands(head)
            } else {
                graph.definition(head).control.as_slice()
            }),
            successors: match terminator {
                Some(terminator) => ids_of(&graph.successors(terminator)),
                None => ids_of(&[graph.next(last)]),
            },
            phis,
            nodes,
            terminator,
            frequency: frequencies[block],
            loop_depth: cfg.flow.loops_around(block).count() as u32,
            is_loop_header: cfg.flow.retreating_edges(block).next().is_some(),
            is_cold: is_cold[block],
        }
    };
    let mut blocks: Vec<_> = layout.iter().map(describe).collect();
    strip(graph);
    blocks.iter_mut().for_each(|block| block.nodes.retain(|&node| !graph.is_removed(node)));
    blocks
}

/// A load may name any place where memory is as it must see it. From here on it names the definition that reaches its
/// first possible place. That differs only by the stores to new objects that macros have expanded to.
fn name_definitions(graph: &mut Graph, cfg: &Cfg, memory: &MemoryDefinitions) {
    let earliest = Earliest::new(cfg);
    for load in graph.ids() {
        if let (Op::Load(access), Some(_)) = (graph.op(load), graph.definition(load).memory) {
            let Point { block, index } = earliest.of(graph, load);
            graph.set_input(load, Edge::Memory, Some(memory.after(cfg.nodes[block][index], access.alias)));
        }
    }
}

/// For `Scheduled::one_sided_fences`, while control edges still tell a fixed load from the others.
pub(crate) fn one_sided_fences(graph: &Graph) -> Vec<(NodeId, NodeId)> {
    use crate::interface::RuntimeCall::{MonitorEnter, MonitorExit};
    use crate::ir::Fence::{Acquire, Release};
    let with_its_node = |fence| {
        let neighbour = if graph.op(fence) == Op::Fence(Acquire) { graph.previous(fence) } else { graph.next(fence) };
        let is_for_it = matches!(
            (graph.op(fence), graph.op(neighbour)),
            (Op::Fence(Acquire), Op::Internal(InternalOp::FixedLoad(_)) | Op::Runtime(MonitorEnter))
                | (Op::Fence(Release), Op::Store(_) | Op::Runtime(MonitorExit))
        );
        is_for_it.then_some((fence, neighbour))
    };
    graph.find_all(|op| matches!(op, Op::Fence(Acquire | Release))).into_iter().filter_map(with_its_node).collect()
}

/// The order now says what control edges, memory edges and casts said.
fn strip(graph: &mut Graph) {
    for node in graph.ids() {
        graph.set_input(node, Edge::Control, None);
        graph.set_input(node, Edge::Memory, None);
    }
    for node in graph.ids() {
        match graph.op(node) {
            Op::Internal(InternalOp::FixedLoad(access)) => graph.set_op(node, Op::Load(access)),
            Op::Internal(InternalOp::Cast) => {
                let value = graph.operands(node)[0];
                graph.redirect_uses(node, value, value);
                graph.remove(node);
            }
            Op::Internal(InternalOp::Start | InternalOp::Merge | InternalOp::Loop | InternalOp::Successor(..)) => {
                graph.remove(node);
            }
            _ => {}
        }
    }
    for node in graph.find_all(|op| matches!(op, Op::Parameter(_) | Op::OsrValue(_))) {
        if graph.uses(node).is_empty() {
            graph.remove(node);
        }
    }
}
