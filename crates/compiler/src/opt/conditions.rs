//! Removes the tests and casts that a dominating one implies, and bounds induction variables by their loops' tests.
//!
//! What depended on a removed test stays behind the place where the test was, so it never floats above the several
//! facts that may together have decided it.

use crate::analysis::Cfg;
use crate::edit::{Editor, Test};
use crate::ir::{BinaryOp, Condition, Graph, InternalOp, NodeId, Op};
use crate::rules;
use crate::types::{Integers, Objects, Outcomes, References, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// How deep into an expression the facts about its parts are followed.
const EXPRESSION_DEPTH: u32 = 2;

/// Tells whether anything was learnt.
pub(crate) fn eliminate_dominated_tests(editor: &mut Editor) -> bool {
    if !editor.instruments.has_fuel() {
        return false;
    }
    let cfg = Cfg::new(editor);
    let mut walk = Walk { editor, facts: Facts::default(), decided: Vec::new(), inductions: BTreeMap::new() };
    let mut has_removed_casts = false;
    let mut scopes: Vec<(usize, usize)> = Vec::new();
    for block in cfg.flow.dominator_preorder() {
        while let Some((_, mark)) = scopes.pop_if(|(open, _)| !cfg.flow.dominates(*open, block)) {
            walk.facts.forget_since(mark);
        }
        scopes.push((block, walk.facts.undo.len()));
        walk.learn_from_edge(cfg.head(block));
        for &node in &cfg.nodes[block] {
            has_removed_casts |= walk.visit_casts(node);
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

/// What holds at the current place. Keys are never casts.
#[derive(Default)]
struct Facts {
    types: FxHashMap<NodeId, Type>,
    relations: FxHashMap<(NodeId, NodeId), Outcomes>,
    casts: FxHashMap<NodeId, SmallVec<[NodeId; 2]>>,
    undo: Vec<Undo>,
}

enum Undo {
    Type(NodeId, Option<Type>),
    Relation((NodeId, NodeId), Outcomes),
    Cast(NodeId),
}

impl Facts {
    fn forget_since(&mut self, mark: usize) {
        for undo in self.undo.drain(mark..).rev() {
            match undo {
                Undo::Type(node, Some(ty)) => drop(self.types.insert(node, ty)),
                Undo::Type(node, None) => drop(self.types.remove(&node)),
                Undo::Relation(pair, outcomes) => drop(self.relations.insert(pair, outcomes)),
                Undo::Cast(value) => drop(self.casts.entry(value).or_default().pop()),
            }
        }
    }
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

/// The key of a comparison, and its condition with the operands in that order.
fn oriented(graph: &Graph, condition: Condition, left: NodeId, right: NodeId) -> ((NodeId, NodeId), Condition) {
    let (left, right) = (graph.uncast(left), graph.uncast(right));
    if left <= right { ((left, right), condition) } else { ((right, left), condition.swapped()) }
}

impl Walk<'_, '_> {
    fn type_here(&self, node: NodeId, depth: u32) -> Type {
        let (graph, vm): (&Graph, _) = (self.editor, self.editor.vm);
        let value = graph.uncast(node);
        let mut ty = self.facts.types.get(&value).map_or(graph.ty(node), |&fact| graph.ty(node).intersection(fact, vm));
        if depth > 0 && matches!(graph.op(value), Op::Binary(_) | Op::Convert(_) | Op::Internal(InternalOp::HubOf)) {
            let type_of = |operand| self.type_here(operand, depth - 1);
            ty = ty.intersection(rules::infer_with(graph, vm, graph.definition(value), &type_of), vm);
        }
        ty
    }

    fn learn_type(&mut self, node: NodeId, ty: Type) {
        let value = self.editor.uncast(node);
        if !self.editor.op(value).is_leaf() {
            let ty = ty.intersection(self.type_here(value, 0), self.editor.vm);
            self.facts.undo.push(Undo::Type(value, self.facts.types.insert(value, ty)));
        }
    }

    fn learn_from_edge(&mut self, head: NodeId) {
        let Some((index, _)) = self.editor.successor_edge(head) else { return };
        let owner = |hub| self.editor.operand_of(hub, InternalOp::HubOf);
        match Test::of(self.editor.definition(self.editor.previous(head))) {
            Some(Test::Subtype(sub, sup)) if index == 0 => {
                if let Some((object, class)) = owner(sub).zip(self.editor.hub_constant(sup)) {
                    self.learn_type(object, Type::non_null(Objects::instances_of(self.editor.vm, class)));
                }
            }
            Some(Test::Compare(condition, left, right)) => {
                let condition = if index == 0 { condition } else { condition.negated() };
                if let Some((object, class)) = owner(left).zip(self.editor.hub_constant(right))
                    && condition == Condition::Equal
                {
                    self.learn_type(object, Type::non_null(Objects::exactly(class)));
                }
                self.learn_comparison(condition, left, right);
            }
            _ => {}
        }
    }

    fn learn_comparison(&mut self, condition: Condition, left: NodeId, right: NodeId) {
        let (pair, relation) = oriented(self.editor, condition, left, right);
        let outcomes = self.facts.relations.entry(pair).or_insert(Outcomes::all());
        self.facts.undo.push(Undo::Relation(pair, *outcomes));
        *outcomes &= Outcomes::of_condition(relation);
        match (self.type_here(left, EXPRESSION_DEPTH), self.type_here(right, EXPRESSION_DEPTH)) {
            (Type::Integer(a), Type::Integer(b)) => {
                self.learn_type(left, a.satisfying(condition, b).into());
                self.learn_type(right, b.satisfying(condition.swapped(), a).into());
            }
            (Type::Reference(_), other @ Type::Reference(_)) if condition == Condition::Equal => {
                self.learn_type(left, other)
            }
            (_, Type::Reference(References::NULL)) => self.learn_type(left, Type::non_null(Objects::ANY)),
            _ => {}
        }
    }

    /// Replaces each cast at `place` for which there is a dominating one that says as much.
    fn visit_casts(&mut self, place: NodeId) -> bool {
        let graph: &Graph = self.editor;
        let is_cast_here = |&user: &NodeId| graph.is(user, InternalOp::Cast) && graph.control(user) == Some(place);
        let mut casts: SmallVec<[NodeId; 4]> = graph.uses(place).iter().copied().filter(is_cast_here).collect();
        casts.sort_unstable();
        casts.dedup();
        let mut progress = false;
        casts.retain(|&mut cast| {
            let (value, ty) = (self.editor.uncast(cast), self.editor.ty(cast));
            let mut earlier = self.facts.casts.get(&value).into_iter().flatten().copied();
            let better = earlier.find(|&other| self.editor.ty(other).is_within(ty, self.editor.vm));
            better.inspect(|&better| self.editor.replace(cast, better));
            progress |= better.is_some();
            better.is_none()
        });
        // Only now, because of two casts at one place either may be the other's operand.
        for cast in casts {
            let value = self.editor.uncast(cast);
            self.facts.casts.entry(value).or_default().push(cast);
            self.facts.undo.push(Undo::Cast(value));
            self.learn_type(value, self.editor.ty(cast));
        }
        progress
    }

    fn leave(&mut self, last: NodeId) {
        let graph: &Graph = self.editor;
        if let Some(test) = Test::of(graph.definition(last)) {
            self.decided.extend(self.decide(test).map(|holds| (last, holds)));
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
                let initial = self.type_here(value, EXPRESSION_DEPTH).integers().unwrap_or(graph.integers(value));
                self.inductions.insert(phi, Induction { initial, steps: SmallVec::new() });
            } else if let Some(step) = self.step(phi, value) {
                self.inductions.get_mut(&phi).expect("the entry dominates the back edges").steps.push(step);
            }
        }
    }

    fn decide(&self, test: Test) -> Option<bool> {
        let (graph, vm): (&Graph, _) = (self.editor, self.editor.vm);
        let type_of = |node| self.type_here(node, EXPRESSION_DEPTH);
        rules::decide_test(graph, vm, test, &type_of).or_else(|| {
            let Test::Compare(condition, left, right) = test else { return None };
            let (pair, relation) = oriented(graph, condition, left, right);
            let known = *self.facts.relations.get(&pair)?;
            let [a, b] = if pair.0 == graph.uncast(left) { [left, right] } else { [right, left] }.map(type_of);
            (known & Outcomes::between(a, b, graph.repr(left), vm)).decide(relation)
        })
    }

    fn step(&self, phi: NodeId, next: NodeId) -> Option<Step> {
        let (operand, stride) = self.editor.as_binary_by(self.editor.uncast(next), BinaryOp::Add).unwrap_or((next, 0));
        let values = |node| self.type_here(node, EXPRESSION_DEPTH).integers();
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
