//! The blocks that a graph's fixed nodes form.

use super::Flow;
use crate::ir::{Graph, NodeId, NodeTable, Probability};
use smallvec::{SmallVec, smallvec};
use std::rc::Rc;

/// Where a fixed node is. Of two points of which one dominates the other, that one is the lesser.
#[derive(Copy, Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point {
    pub block: usize,
    pub index: usize,
}

/// A block starts at the start, a region or a `Successor`, so no edge is critical.
#[derive(Debug)]
pub(crate) struct Cfg {
    pub flow: Flow,
    /// The fixed nodes of each block, in order.
    pub nodes: Vec<SmallVec<[NodeId; 4]>>,
    points: NodeTable<Option<Point>>,
}

/// No loop is expected to go round more often than this. With any less, control would seem not to get past a long loop.
const MAX_TRIP_COUNT: f64 = 1.0 / Probability::RARE;

impl Cfg {
    pub fn of(graph: &Graph) -> Rc<Self> {
        Rc::clone(graph.known_cfg.get_or_init(|| Rc::new(Self::new(graph))))
    }

    pub fn new(graph: &Graph) -> Self {
        let mut next = NodeTable::new(graph, None);
        let (flow, heads) = Flow::explore(Graph::START, graph.node_count() / 8, |mut node| -> SmallVec<[NodeId; 2]> {
            loop {
                if graph.op(node).is_exit() {
                    return smallvec![];
                }
                if graph.op(node).is_branch() {
                    let mut successors = graph.successors(node);
                    successors.sort_by(|&a, &b| probability(graph, b).total_cmp(&probability(graph, a)));
                    return successors;
                }
                let follower = graph.next(node);
                if graph.op(follower).is_region() {
                    return smallvec![follower];
                }
                next[node] = Some(follower);
                node = follower;
            }
        });
        let chain = |&head| std::iter::successors(Some(head), |&node| next[node]).collect();
        let nodes: Vec<SmallVec<_>> = heads.iter().map(chain).collect();
        let mut points = NodeTable::new(graph, None);
        for (block, nodes) in nodes.iter().enumerate() {
            nodes.iter().enumerate().for_each(|(index, &node)| points[node] = Some(Point { block, index }));
        }
        Self { flow, nodes, points }
    }

    /// Where a node is, if it is fixed and reachable.
    pub fn try_point(&self, node: NodeId) -> Option<Point> {
        *self.points.get(node)?
    }

    pub fn point(&self, node: NodeId) -> Point {
        self.try_point(node).unwrap_or_else(|| panic!("{node:?} is not in the control flow"))
    }

    pub fn block(&self, node: NodeId) -> usize {
        self.point(node).block
    }

    pub fn head(&self, block: usize) -> NodeId {
        self.nodes[block][0]
    }

    pub fn last(&self, block: usize) -> NodeId {
        self.nodes[block][self.nodes[block].len() - 1]
    }

    /// Whether every path to `b` passes `a` or ends there.
    pub fn dominates(&self, a: Point, b: Point) -> bool {
        if a.block == b.block { a.index <= b.index } else { self.flow.dominates(a.block, b.block) }
    }

    /// The expected executions of each block for one entry. The retreating edges of irreducible loops are ignored.
    pub fn frequencies(&self, graph: &Graph) -> Vec<f64> {
        let (flow, order) = (&self.flow, self.flow.loop_order());
        let mut sizes = vec![1; order.len()];
        for &block in order.iter().rev() {
            flow.outer_loop[block].inspect(|&header| sizes[header] += sizes[block]);
        }
        let (mut frequencies, mut trips) = (vec![0.0; order.len()], vec![1.0; order.len()]);
        // Each loop is measured on its own, inner ones first, and last the whole graph.
        for (start, &header) in order.iter().enumerate().rev().filter(|&(at, &it)| at == 0 || flow.is_loop_header(it)) {
            frequencies[header] = 1.0;
            for &block in &order[start + 1..if start == 0 { order.len() } else { start + sizes[header] }] {
                let sources = flow.predecessors[block].iter().filter(|&&source| source < block);
                let entries: f64 = sources.map(|&source| frequencies[source]).sum();
                frequencies[block] = entries * probability(graph, self.head(block)) * trips[block];
            }
            let latches = flow.retreating_edges(header).filter(|&source| flow.dominates(header, source));
            let repeats: f64 = latches.map(|source| frequencies[source]).sum();
            trips[header] = (1.0 - repeats).max(MAX_TRIP_COUNT.recip()).recip();
        }
        frequencies
    }

    /// Whether each block lies behind an edge that is expected never to be taken.
    pub fn cold_blocks(&self, graph: &Graph) -> Vec<bool> {
        let mut is_cold = vec![false; self.nodes.len()];
        for block in self.flow.blocks().skip(1) {
            let mut sources = self.flow.predecessors[block].iter().filter(|&&source| source < block);
            let edge = graph.successor_edge(self.head(block));
            is_cold[block] =
                edge.is_some_and(|(_, it)| Probability::is_never(it)) || sources.all(|&source| is_cold[source]);
        }
        is_cold
    }
}

/// How likely control is to reach the first node of a block from a predecessor.
fn probability(graph: &Graph, head: NodeId) -> f64 {
    graph.successor_edge(head).map_or(1.0, |(_, probability)| probability.value())
}
