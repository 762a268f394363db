//! Removes the tests and casts that a dominating one implies, and bounds induction variables by their loops' tests.
//!
//! What depended on a removed test stays behind the place where the test was, so it never floats above the several
//! facts that may together have decided it.

use super::facts::Facts;
use crate::analysis::Cfg;
use crate::edit::{Editor, Test};
use crate::ir::{BinaryOp, Graph, InternalOp, NodeId};
use crate::types::{Integers, Type};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// Tells whether anything was learnt.
pub(crate) fn eliminate_dominated_tests(editor: &mut Editor) -> bool {
    if !editor.instruments.has_fuel() {
        return false;
    }
    let cfg = Cfg::of(editor);
    let mut walk = Walk { editor, facts: Facts::default(), decided: Vec::new(), inductions: BTreeMap::new() };
    let mut has_removed_casts = false;
    let mut scopes: Vec<(usize, usize)> = Vec::new();
    for block in cfg.flow.dominator_preorder() {
        while let Some((_, mark)) = scopes.pop_if(|(open, _)| !cfg.flow.dominates(*open, block)) {
            walk.facts.forget_since(mark);
        }
        scopes.push((block, walk.facts.mark()));
        walk.facts.learn_from_edge(walk.editor, cfg.head(block));
        for &node in &cfg.nodes[block] {
            has_removed_casts |= walk.visit_casts(&cfg, node);
        }
        walk.leave(cfg.last(block));
    }
    let Walk { decided, inductions, .. } = walk;
    let mut progress = has_removed_casts || !decided.is_empty();
    for (phi, induction) in inductions {
        progress |= bound_induction_variable(editor, phi, &induction);
    }
    for (branch, holds) in decided {
        if !editor.is_removed(branch) && editor.instruments.has_fuel() {
            editor.work_for(branch);
            editor.burn_fuel("removing a dominated test");
            editor.take_successor(branch, usize::from(!holds));
        }
    }
    progress
}

/// What one back edge does to a phi: adds `stride` to a value in `before`, which gives one in `after`.
struct Step {
    stride: i64,
    before: Integers,
    after: Integers,
}

/// A loop's phi: its values on entry, and what those back edges do that add a constant to it.
struct Induction {
    initial: Integers,
    steps: SmallVec<[Step; 1]>,
}

struct Walk<'w, 'a> {
    editor: &'w mut Editor<'a>,
    facts: Facts,
    decided: Vec<(NodeId, bool)>,
    inductions: BTreeMap<NodeId, Induction>,
}

impl Walk<'_, '_> {
    /// Replaces each cast at `place` for which there is a dominating one that says as much.
    fn visit_casts(&mut self, cfg: &Cfg, place: NodeId) -> bool {
        let graph: &Graph = self.editor;
        let is_cast_here = |&user: &NodeId| graph.is(user, InternalOp::Cast) && graph.control(user) == Some(place);
        let mut casts: SmallVec<[NodeId; 4]> = graph.uses(place).iter().copied().filter(is_cast_here).collect();
        casts.sort_unstable();
        casts.dedup();
        let mut progress = false;
        casts.retain(|&mut cast| {
            let (value, ty) = (self.editor.uncast(cast), self.editor.ty(cast));
            let mut earlier = self.facts.casts_of(value);
            let better = earlier.find(|&other| self.editor.ty(other).is_within(ty, self.editor.vm));
            better.inspect(|&better| self.editor.replace(cast, better));
            progress |= better.is_some();
            better.is_none()
        });
        // One whose operand is a cast further down is not to be had here, and cannot stand in for that one.
        let graph: &Graph = self.editor;
        let is_above = |cast| graph.control(cast).is_none_or(|it| cfg.dominates(cfg.point(it), cfg.point(place)));
        casts.retain(|&mut cast| graph.casts(cast).all(is_above));
        // Only now, because of two casts at one place either may be the other's operand.
        casts.into_iter().for_each(|cast| self.facts.learn_cast(self.editor, cast));
        progress
    }

    fn leave(&mut self, last: NodeId) {
        let graph: &Graph = self.editor;
        if let Some(test) = Test::of(graph.definition(last)) {
            self.decided.extend(self.facts.decide(self.editor, test).map(|holds| (last, holds)));
        } else if !graph.op(last).is_branch() && !graph.op(last).is_exit() {
            let region = graph.next(last);
            if graph.is(region, InternalOp::Loop) {
                self.visit_loop_edge(region, last);
            }
        }
    }

    /// Notes what is known of the values that a loop's phis get from `source`.
    fn visit_loop_edge(&mut self, region: NodeId, source: NodeId) {
        let graph: &Graph = self.editor;
        let index = graph.operands(region).iter().position(|&place| place == source).expect("the region follows it");
        for phi in graph.phis(region).into_iter().filter(|&phi| graph.repr(phi).is_integer()) {
            let value = graph.operands(phi)[index];
            if index == 0 {
                let initial = self.facts.type_of(self.editor, value).integers().unwrap_or(graph.integers(value));
                self.inductions.insert(phi, Induction { initial, steps: SmallVec::new() });
            } else if let Some(step) = self.step(phi, value) {
                self.inductions.get_mut(&phi).expect("the entry dominates the back edges").steps.push(step);
            }
        }
    }

    fn step(&self, phi: NodeId, next: NodeId) -> Option<Step> {
        let (operand, stride) = self.editor.as_binary_by(self.editor.uncast(next), BinaryOp::Add).unwrap_or((next, 0));
        let values = |node| self.facts.type_of(self.editor, node).integers();
        Some(Step { stride, before: values(phi)?, after: values(next)? }).filter(|_| self.editor.uncast(operand) == phi)
    }
}

/// A phi that every back edge moves the same way, without overflow, never passes its initial value the other way.
fn bound_induction_variable(editor: &mut Editor, phi: NodeId, Induction { initial, steps }: &Induction) -> bool {
    if steps.len() + 1 != editor.operands(phi).len() {
        return false;
    }
    let full = Integers::full(editor.repr(phi).bits());
    let reached = steps.iter().fold(*initial, |reached, step| reached.union(step.after));
    let stays_in_range = |from: i64, step: &Step| from.checked_add(step.stride).is_some_and(|to| full.contains(to));
    let rises = |step: &Step| step.stride >= 0 && stays_in_range(step.before.max().min(reached.max()), step);
    let falls = |step: &Step| step.stride <= 0 && stays_in_range(step.before.min().max(reached.min()), step);
    let min = if steps.iter().all(rises) { initial.min() } else { reached.min() };
    let max = if steps.iter().all(falls) { initial.max() } else { reached.max() };
    editor.narrow(phi, Type::range(min, max))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;
    use crate::edit::Builder;
    use crate::ir::{Definition, Op, Repr};
    use crate::testing::FakeVm;

    #[test]
    fn a_cast_does_not_stand_in_for_its_own_operand() {
        let vm = FakeVm::new();
        let mut editor = Editor::new(&vm, Target::default());
        let mut builder = Builder::at(&mut editor, Graph::START);
        let [value, later] = [0, 1].map(|index| builder.append(Op::Parameter(index), Repr::Int, &[], None));
        let cast = |operand, place| Definition::new(InternalOp::Cast, Repr::Int, &[operand]).after(place);
        let inner = builder.add(cast(value, later), Type::range(0, 100));
        let outer = builder.add(cast(inner, value), Type::range(1, 100));
        builder.append(Op::Return, Repr::None, &[outer], None);

        eliminate_dominated_tests(&mut editor);
        assert_eq!(editor.operands(outer), [inner]);
    }
}
