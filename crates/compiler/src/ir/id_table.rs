//! Dense side tables.

use super::{Graph, NodeId};
use std::ops::{Index, IndexMut};

/// A value for each node that a graph had when the table was made.
#[derive(Clone, Debug)]
pub(crate) struct NodeTable<T>(Vec<T>);

impl<T: Clone> NodeTable<T> {
    pub fn new(graph: &Graph, initial: T) -> Self {
        Self(vec![initial; graph.node_count()])
    }

    /// Sets an entry, be it that of a node which is younger than the table.
    pub fn insert(&mut self, node: NodeId, value: T) {
        self.0.resize(self.0.len().max(node.index() + 1), value.clone());
        self[node] = value;
    }

    /// The entry, unless the node is younger than the table.
    pub fn get(&self, node: NodeId) -> Option<&T> {
        self.0.get(node.index())
    }
}

impl<T> Index<NodeId> for NodeTable<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        &self.0[node.index()]
    }
}

impl<T> IndexMut<NodeId> for NodeTable<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        &mut self.0[node.index()]
    }
}
