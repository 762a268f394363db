//! The verifiers. They change nothing, and panic with the phase, the fault and the graph.
//!
//! A graph must have:
//! - uses that mirror its inputs, and no input that is removed;
//! - fixed nodes that are all reachable, each with the followers that its operation calls for;
//! - operands of the representations that each operation takes, and types that fit the representations;
//! - a frame state at every safepoint, with as many slots as the bytecode has there;
//! - every input defined at a place that dominates its use;
//! - no node that a rule would still rewrite.
//!
//! A schedule must also have only a back end's operations, each after its inputs, each load where memory is as it must
//! see it, and no critical edge.

mod fixed_point;
mod operations;
mod schedule;

pub(crate) use fixed_point::verify_fixed_point;
pub(crate) use schedule::{verify_loads, verify_schedule};

use crate::analysis::{Cfg, Point};
use crate::interface::{Resume, VmView};
use crate::ir::{Graph, InternalOp, NodeId, NodeTable, Op};
use crate::schedule::floating_postorder;

type Outcome = Result<(), String>;

fn require(holds: bool, node: NodeId, fault: &str) -> Outcome {
    if holds { Ok(()) } else { Err(format!("{node:?} {fault}")) }
}

pub(crate) fn verify_graph(graph: &Graph, vm: &dyn VmView, phase: &str) {
    if let Err(fault) = check_graph(graph, vm) {
        panic!("after {phase}: {fault}\n{graph}");
    }
}

pub(crate) fn check_graph(graph: &Graph, vm: &dyn VmView) -> Outcome {
    check_edges(graph)?;
    for node in graph.ids().filter(|&node| !graph.is_removed(node)) {
        check_control(graph, node)?;
        operations::check(graph, node)?;
        if matches!(graph.op(node), Op::FrameState(_)) {
            check_frame(graph, vm, node)?;
        }
    }
    check_dominance(graph)
}

fn check_edges(graph: &Graph) -> Outcome {
    let mut expected = NodeTable::new(graph, Vec::new());
    for node in graph.ids() {
        for input in graph.definition(node).inputs().filter(|&input| !graph.op(input).is_leaf()) {
            require(!graph.is_removed(input), node, "has a removed input")?;
            expected[input].push(node);
        }
    }
    graph.ids().try_for_each(|node| {
        let mut uses = graph.uses(node).to_vec();
        uses.sort_unstable();
        require(uses == expected[node], node, "has uses that differ from the edges to it")
    })
}

fn check_control(graph: &Graph, node: NodeId) -> Outcome {
    let (definition, op) = (graph.definition(node), graph.op(node));
    let mut places = definition
        .control
        .iter()
        .chain(&definition.memory)
        .chain(definition.operands.iter().filter(|_| op.is_region()));
    let is_place =
        |place| graph.op(place).is_fixed() && graph.op(place).is_branch() == graph.successor_edge(node).is_some();
    require(places.all(|&place| is_place(place)), node, "names something that is no place in the control flow")?;
    if !op.is_fixed() {
        return Ok(());
    }
    require(
        definition.control.is_none() == (op.is_region() || node == Graph::START),
        node,
        "has the wrong control input",
    )?;
    if op.is_branch() {
        let indices = graph.successors(node).into_iter().map(|it| graph.successor_edge(it).map(|(index, _)| index));
        let count = indices.len() as u32;
        require(
            indices.eq((0..count).map(Some)) && (count == 2 || matches!(op, Op::Switch(_))),
            node,
            "lacks a successor",
        )
    } else {
        require(graph.followers(node).len() == usize::from(!op.is_exit()), node, "has the wrong number of followers")
    }
}

fn check_frame(graph: &Graph, vm: &dyn VmView, state: NodeId) -> Outcome {
    let frame = graph.frame(state);
    let body = vm.method(frame.point.method).body.clone().ok_or("a frame's method has no code")?;
    let depth = body.stack_depth(frame.point.position).ok_or("a frame is at unreachable code")?;
    let popped = match frame.point.resume {
        Resume::Entry | Resume::Reexecute => 0,
        Resume::AfterCall | Resume::AfterLock => body[frame.point.position].stack_effect().0,
    };
    require(
        frame.slots.len() == usize::from(body.max_locals) + usize::from(depth - popped),
        state,
        "has the wrong size",
    )?;
    let is_at_call = |caller| graph.frame(caller).point.resume == Resume::AfterCall;
    require(graph.state(state).is_none_or(is_at_call), state, "has a caller that is not in a call")
}

fn check_dominance(graph: &Graph) -> Outcome {
    let cfg = Cfg::new(graph);
    // The first point after which each node can have its value.
    let mut defined = NodeTable::new(graph, Point::default());
    for node in graph.find_all(|op| op.is_fixed() || op == Op::Phi) {
        let place = match graph.op(node) {
            Op::Phi => graph.previous(node),
            op if op.is_branch() => graph.successors(node)[0],
            _ => node,
        };
        defined[node] = cfg.try_point(place).ok_or_else(|| format!("{node:?} is unreachable"))?;
    }
    for node in floating_postorder(graph) {
        let inputs = || graph.definition(node).inputs().map(|input| defined[input]);
        let deepest = inputs().max().unwrap_or_default();
        require(inputs().all(|input| cfg.dominates(input, deepest)), node, "has inputs that are never there together")?;
        defined[node] = deepest;
    }
    for node in graph.find_all(|op| op == Op::Phi || (op.is_fixed() && !op.is_region())) {
        let definition = graph.definition(node);
        for (index, &input) in definition.operands.iter().chain(&definition.state).enumerate() {
            let place = graph.previous(node);
            let place = if definition.op == Op::Phi { graph.operands(place)[index] } else { place };
            require(cfg.dominates(defined[input], cfg.point(place)), node, "uses a value that does not dominate it")?;
        }
    }
    graph.find_all(|op| op == InternalOp::Loop.into()).into_iter().try_for_each(|header| {
        let is_inside = |&place| cfg.dominates(cfg.point(header), cfg.point(place));
        require(graph.operands(header)[1..].iter().all(is_inside), header, "does not dominate its back edges")
    })
}
