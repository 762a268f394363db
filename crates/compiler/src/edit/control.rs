//! Changes to the control flow. Code is removed as soon as it becomes unreachable, so no rule ever sees a dead cycle.

use super::{Builder, Editor, Test};
use crate::interface::Trap;
use crate::ir::{Definition, Edge, Graph, InternalOp, NodeId, NodeTable, Op, Probability, Repr};
use crate::types::Type;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

impl Editor<'_> {
    /// Makes what follows `from` follow `to` instead.
    pub fn move_follower(&mut self, from: NodeId, to: NodeId) {
        let follower = self.next(from);
        let edge = self.operands(follower).iter().position(|&operand| operand == from);
        let edge = edge.filter(|_| self.op(follower).is_region()).map_or(Edge::Control, Edge::Operand);
        self.set_input(follower, edge, Some(to));
    }

    /// Takes a fixed node without users of its value out of the control flow.
    pub fn bypass(&mut self, node: NodeId) {
        self.replace_fixed(node, None, self.previous(node));
    }

    /// Builds code between `place` and what follows it. Returns the place at its end too.
    pub fn insert_after<T>(&mut self, place: NodeId, build: impl FnOnce(&mut Builder) -> T) -> (T, NodeId) {
        let stub = self.add(Definition::new(InternalOp::Start, Repr::None, &[]), Type::Void);
        self.move_follower(place, stub);
        let mut builder = Builder::at(self, place);
        let (result, end) = (build(&mut builder), builder.place);
        self.replace_fixed(stub, None, end);
        (result, end)
    }

    /// Adds a branch after `place` that traps unless `test` gives `holds`, and returns where control goes on.
    pub fn insert_guard(&mut self, place: NodeId, (test, holds): (Test, bool), trap: Trap, state: NodeId) -> NodeId {
        let guard = |builder: &mut Builder| {
            let probability = if holds { 1.0 - Probability::NEVER } else { Probability::NEVER };
            let successors = builder.fork(test, probability);
            builder.place = successors[usize::from(holds)];
            builder.trap(trap, state);
            builder.place = successors[usize::from(!holds)];
        };
        self.insert_after(place, guard).1
    }

    /// Replaces a branch by its successor with this index.
    pub fn take_successor(&mut self, branch: NodeId, index: usize) {
        let mut successors = self.successors(branch);
        let taken = successors.remove(index);
        self.replace_fixed(taken, None, self.previous(branch));
        self.remove_code(vec![branch]);
    }

    /// Removes what follows `place`, which control has been found never to leave.
    pub fn end_control_at(&mut self, place: NodeId) {
        if self.op(self.next(place)) != Op::Unreachable {
            let stub = self.add(Definition::new(InternalOp::Start, Repr::None, &[]), Type::Void);
            self.move_follower(place, stub);
            self.add(Definition::new(Op::Unreachable, Repr::None, &[]).after(place), Type::Void);
            self.enqueue(place);
            self.remove_code(vec![stub]);
        }
    }

    /// Removes a predecessor from a region and its phis. The last one takes its index.
    pub fn remove_predecessor(&mut self, region: NodeId, index: usize) {
        for node in self.phis(region).into_iter().chain([region]) {
            let operand = self.graph.remove_operand(node, index);
            self.enqueue(operand);
            self.enqueue_changed(node);
        }
    }

    /// Removes unreachable fixed nodes, with all that only they lead to.
    pub fn remove_code(&mut self, roots: Vec<NodeId>) {
        let mut dead = self.cut_off(roots);
        if self.has_irreducible_loops {
            // Such a loop has no header whose entry would tell that it is dead.
            let mut is_accounted_for = self.reachable_code();
            dead.iter().for_each(|&node| is_accounted_for[node] = true);
            let cycles = self.find_all(Op::is_region).into_iter().filter(|&region| !is_accounted_for[region]);
            let cycles = cycles.collect();
            dead.extend(self.cut_off(cycles));
        }
        // Dead nodes dominate all their remaining users.
        while let Some(node) = dead.pop() {
            if !self.is_removed(node) {
                dead.extend_from_slice(self.uses(node));
                self.remove(node);
            }
        }
    }

    /// Follows the control flow from `dead` and takes the edges that it finds out of their regions. Returns all the
    /// fixed nodes that this leaves unreachable.
    fn cut_off(&mut self, mut dead: Vec<NodeId>) -> Vec<NodeId> {
        let mut dead_regions: FxHashSet<_> = dead.iter().copied().collect();
        let mut done = 0;
        while let Some(&node) = dead.get(done) {
            done += 1;
            for follower in self.followers(node) {
                if !self.op(follower).is_region() {
                    dead.push(follower);
                } else if !dead_regions.contains(&follower) {
                    let predecessors = self.operands(follower);
                    let index = predecessors.iter().position(|&other| other == node).expect("a follower has the edge");
                    if index == 0 && (predecessors.len() == 1 || self.is(follower, InternalOp::Loop)) {
                        dead_regions.insert(follower);
                        dead.push(follower);
                    } else {
                        self.remove_predecessor(follower, index);
                    }
                }
            }
        }
        dead
    }

    fn reachable_code(&self) -> NodeTable<bool> {
        let mut is_reachable = NodeTable::new(self, false);
        let mut pending = vec![Graph::START];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_reachable[node], true) {
                pending.extend(self.followers(node));
            }
        }
        is_reachable
    }

    /// [`Editor::remove_unused_values`] for a graph in which every node has a use, so that only what a loop's phi is in a cycle with can be unneeded.
    pub fn remove_unused_cycles(&mut self) {
        let mut steps_left = self.size() / 4;
        let mut is_needed = |phi: NodeId| {
            // States form no cycles, so one that has a use leads to a safepoint.
            let mut reached: SmallVec<[NodeId; 16]> = smallvec![phi];
            let mut seen = FxHashSet::default();
            while let Some(node) = reached.pop() {
                steps_left = steps_left.checked_sub(1)?;
                if self.uses(node).iter().any(|&user| self.op(user).is_fixed() || self.op(user).is_state()) {
                    return Some(());
                }
                reached.extend(self.uses(node).iter().copied().filter(|&user| seen.insert(user)));
            }
            None
        };
        if self.has_irreducible_loops
            || !self.loops().flat_map(|header| self.phis(header)).all(|phi| is_needed(phi).is_some())
        {
            self.remove_unused_values();
        }
    }

    /// Removes the floating nodes that no fixed node needs, cycles of phis included.
    pub fn remove_unused_values(&mut self) {
        let mut is_needed = NodeTable::new(self, false);
        let mut pending = Vec::with_capacity(self.size());
        pending.extend(self.ids().filter(|&node| self.op(node).is_fixed()));
        pending.iter().for_each(|&node| is_needed[node] = true);
        while let Some(node) = pending.pop() {
            self.definition(node).inputs().for_each(|input| {
                if !std::mem::replace(&mut is_needed[input], true) {
                    pending.push(input);
                }
            });
        }
        // Youngest first, as those are at the ends of their inputs' lists of uses.
        for node in self.ids().rev() {
            if !is_needed[node] && !self.op(node).is_leaf() && !self.is_removed(node) {
                self.remove(node);
            }
        }
    }
}
