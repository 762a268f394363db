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
