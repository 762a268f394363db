//! Fields that a loop keeps in a phi, and that a main loop therefore stores only once, at its end.

use super::body::{Decisions, Loop};
use crate::edit::Builder;
use crate::ir::{Alias, Graph, NodeId, Op};

/// Stores, each with the index of the phi whose next value it stores.
#[derive(Default)]
pub(super) struct PromotedStores(Vec<(NodeId, usize)>);

impl PromotedStores {
    /// Nothing may see the field in between: no load, no other store, no call or fence, and no exit.
    pub fn of(graph: &Graph, body: &Loop, decided: &Decisions) -> Self {
        let nodes: Vec<_> = body
            .fixed_nodes()
            .filter(|&node| graph.op(node) != Op::Poll)
            .chain(body.computed_values(graph, decided))
            .collect();
        let sees_all = |&node: &NodeId| {
            let op = graph.op(node);
            graph.state(node).is_some()
                || matches!(op, Op::Kernel(..) | Op::Runtime(_) | Op::Fence(_))
                || op.killed_memory() == Some(Alias::Any)
                || op.access().is_some_and(|it| it.alias == Alias::Any)
        };
        if nodes.iter().any(sees_all) || !body.open_exits(graph, decided).is_empty() {
            return Self(Vec::new());
        }
        let promoted = |&store: &NodeId| {
            let (Op::Store(access), &[base, value]) = (graph.op(store), graph.operands(store)) else { return None };
            let is_alone = || {
                nodes
                    .iter()
                    .all(|&other| other == store || graph.op(other).access().is_none_or(|it| it.alias != access.alias))
            };
            let phi = body.phis.iter().position(|&phi| graph.uncast(graph.operands(phi)[1]) == graph.uncast(value))?;
            let is_field = matches!(access.alias, Alias::Field(_)) && body.is_invariant(graph, base);
            (is_field && body.always_passes(body.cfg.block(store)) && is_alone()).then_some((store, phi))
        };
        Self(nodes.iter().filter_map(promoted).collect())
    }

    pub fn stores(&self) -> impl Iterator<Item = NodeId> {
        self.0.iter().map(|&(store, _)| store)
    }

    /// Stores what at least one iteration has left.
    pub fn store(&self, builder: &mut Builder, values: &[NodeId]) {
        for &(store, phi) in &self.0 {
            let (access, base) =
                (builder.op(store).access().expect("a store is an access"), builder.operands(store)[0]);
            builder.store(access, &[base, values[phi]]);
        }
    }
}
