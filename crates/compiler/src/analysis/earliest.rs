//! How far up a value can be had.

use super::{Cfg, Point};
use crate::ir::{Graph, NodeId, Op};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// Works out, on demand, the first point after which a node has all its inputs.
pub(crate) struct Earliest<'c> {
    cfg: &'c Cfg,
    known: RefCell<FxHashMap<NodeId, Point>>,
}

impl<'c> Earliest<'c> {
    pub fn new(cfg: &'c Cfg) -> Self {
        Self { cfg, known: RefCell::default() }
    }

    fn settled(&self, graph: &Graph, node: NodeId) -> Option<Point> {
        match graph.op(node) {
            Op::Phi => Some(self.cfg.point(graph.previous(node))),
            op if op.is_leaf() => Some(Point::default()),
            op if op.is_branch() => Some(self.cfg.point(graph.successors(node)[0])),
            op if op.is_fixed() => Some(self.cfg.point(node)),
            _ => self.known.borrow().get(&node).copied(),
        }
    }

    pub fn of(&self, graph: &Graph, root: NodeId) -> Point {
        let mut stack = Vec::new();
        loop {
            if let Some(point) = self.settled(graph, root) {
                return point;
            }
            let (node, waiting) = (stack.last().copied().unwrap_or(root), stack.len());
            // The inputs all dominate the node, so the deepest is the greatest.
            let mut deepest = Point::default();
            for input in graph.definition(node).inputs() {
                match self.settled(graph, input) {
                    Some(point) => deepest = deepest.max(point),
                    None => stack.push(input),
                }
            }
            if stack.len() == waiting {
                self.known.borrow_mut().insert(node, deepest);
                stack.pop();
            }
        }
    }
}
