//! The order in which calls are looked at.

use crate::ir::{Graph, NodeId, Repr};
use crate::parse::CallSite;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Default)]
pub(super) struct Queue {
    sites: FxHashMap<NodeId, CallSite>,
    /// The bits of a positive number are ordered as it is. Of equally good calls the older comes first.
    best: BinaryHeap<(u64, Reverse<NodeId>)>,
    /// The best call, and above each call one that makes an argument for it or that is in a hurry.
    urgent: Vec<NodeId>,
}

impl Queue {
    pub fn push(&mut self, site: CallSite, priority: f64) {
        self.best.push((priority.to_bits(), Reverse(site.node)));
        self.sites.insert(site.node, site);
    }

    /// Has these calls, which are in the queue, taken next and in this order.
    pub fn hurry(&mut self, calls: impl DoubleEndedIterator<Item = NodeId>) {
        self.urgent.extend(calls.rev());
    }

    pub fn is_empty(&self) -> bool {
        self.sites.is_empty()
    }

    /// The best call, once the calls whose results it takes have had their turn: their types may decide what it becomes,
    /// and so may the `long` that `Unsafe` takes as an offset.
    pub fn pop(&mut self, graph: &Graph) -> Option<CallSite> {
        loop {
            let node = self.urgent.pop().or_else(|| self.best.pop().map(|(_, Reverse(node))| node))?;
            let mut arguments = graph.operands(node).iter().map(|&argument| graph.uncast(argument));
            let may_decide = |argument| matches!(graph.repr(argument), Repr::Reference | Repr::Long);
            if let Some(maker) = arguments.find(|it| may_decide(*it) && self.sites.contains_key(it))
                && self.sites.contains_key(&node)
            {
                self.urgent.extend([node, maker]);
            } else if let Some(site) = self.sites.remove(&node).filter(|_| !graph.is_removed(node)) {
                return Some(site);
            }
        }
    }
}
