//! The text form of a schedule. Values are numbered in order, so it does not depend on how the graph came about.

use super::Scheduled;
use crate::ir::{NodeId, Repr};
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};

/// The alternate form, `{:#}`, adds frequencies and frame states.
impl Display for Scheduled {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let graph = &self.graph;
        let values =
            self.blocks.iter().flat_map(|block| block.all_nodes()).filter(|&node| graph.repr(node) != Repr::None);
        let numbers: FxHashMap<_, _> = values.zip(0..).collect();
        let name =
            |node: &NodeId| numbers.get(node).map_or_else(|| graph.describe(*node), |number| format!("v{number}"));
        let list = |nodes: &[NodeId]| nodes.iter().map(|node| format!(" {}", name(node))).collect::<String>();
        for (id, block) in self.blocks.iter().enumerate() {
            write!(f, "b{id}:")?;
            if block.predecessors.len() > 1 {
                write!(f, " from")?;
                block.predecessors.iter().try_for_each(|predecessor| write!(f, " b{}", predecessor.0))?;
            }
            write!(f, "{}", if block.is_cold { " cold" } else { "" })?;
            if f.alternate() {
                write!(f, " frequency {:.3}", block.frequency)?;
            }
            for node in block.all_nodes() {
                let result = numbers.get(&node).map_or(String::new(), |number| format!("v{number} = "));
                write!(f, "\n  {result}{}{}", graph.describe(node), list(graph.operands(node)))?;
                for state in std::iter::successors(graph.state(node), |&state| graph.state(state)) {
                    if f.alternate() {
                        write!(f, " [{}{}]", graph.describe(state), list(graph.operands(state)))?;
                    }
                }
            }
            if !block.successors.is_empty() {
                write!(f, " ->")?;
                block.successors.iter().try_for_each(|successor| write!(f, " b{}", successor.0))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
