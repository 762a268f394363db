//! Split-if: a path into a merge on which the following test is decided goes straight to that side of it. A few
//! stores between the two are first duplicated into the paths.
//!
//! The merge then no longer dominates what follows, so each of its phis gets a *version* for each block that the test
//! immediately dominates: its sides, and the merges in which those meet again. The floating nodes between a phi and a
//! use are copied for the version that the use lies under.

use super::duplication;
use super::facts::Facts;
use crate::analysis::{Cfg, Earliest};
use crate::edit::{Editor, Test};
use crate::ir::{Definition, Edge, Graph, InternalOp, NodeId, Op, Repr};
use crate::rules;
use crate::types::Type;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// How many fixed nodes before the merge are searched for tests.
const MAX_PATH: usize = 24;
const MAX_COPIES: usize = 250;
const MAX_VERSIONS: usize = 16;
/// Each attempt analyzes the whole graph, so their number times its size is limited.
const MAX_WORK: usize = 60_000;

/// Tells whether any path was redirected.
pub(crate) fn split_branches(editor: &mut Editor) -> bool {
    let mut attempts = if editor.has_irreducible_loops { 0 } else { MAX_WORK.div_ceil(editor.size()) };
    let (mut merges, mut progress) = (VecDeque::from(editor.find_all(|op| op == InternalOp::Merge.into())), false);
    while let Some(merge) = merges.pop_front().filter(|_| attempts > 0) {
        let Some(outcomes) = outcomes(editor, merge) else { continue };
        attempts -= 1;
        editor.work_for(editor.next(merge));
        while duplication::is_duplicable(editor, editor.next(merge)) && duplication::duplicate_next(editor, merge) {
            progress = true;
        }
        if !editor.op(editor.next(merge)).is_branch() {
            continue;
        }
        if let Some(sides) = editor.with_fuel("splitting a branch", |editor| split(editor, merge, &outcomes)) {
            super::simplify(editor);
            merges.extend(sides);
            progress = true;
        }
    }
    progress
}

/// For each path into a merge, the successor that it takes at the branch which follows, if that is known for any.
fn outcomes(editor: &Editor, merge: NodeId) -> Option<Vec<Option<u32>>> {
    editor.is(merge, InternalOp::Merge).then_some(())?;
    let branch = editor.definition(duplication::first_unduplicable(editor, merge));
    (Test::of(branch).is_some() || matches!(branch.op, Op::Switch(_))).then_some(())?;
    let (phis, mut facts) = (editor.phis(merge), Facts::default());
    let outcome = |(index, &end): (usize, &NodeId)| {
        facts.forget_since(0);
        let path: Vec<_> = std::iter::successors(Some(end), |&node| editor.control(node)).take(MAX_PATH).collect();
        path.iter().rev().for_each(|&place| facts.learn_from_edge(editor, place));
        phis.iter().for_each(|&phi| facts.learn_type(editor, phi, facts.type_of(editor, editor.operands(phi)[index])));
        if let Op::Switch(table) = branch.op {
            let key = facts.type_of(editor, branch.operands[0]).integers()?.as_constant()?;
            return Some(
                editor.switch_table(table).cases.iter().find(|case| i64::from(case.0) == key).map_or(0, |case| case.1),
            );
        }
        let on_path = |value| {
            Some(editor.uncast(value)).filter(|it| phis.contains(it)).map_or(value, |phi| editor.operands(phi)[index])
        };
        let test = match Test::of(branch)? {
            Test::Compare(condition, left, right) => Test::Compare(condition, on_path(left), on_path(right)),
            test => test,
        };
        facts.decide(editor, test).map(|holds| u32::from(!holds))
    };
    let outcomes: Vec<_> = editor.operands(merge).iter().enumerate().map(outcome).collect();
    outcomes.iter().any(Option::is_some).then_some(outcomes)
}

/// An edge from a fixed node or a phi to something that depends on the merge. A version is named by its first node.
struct Use {
    user: NodeId,
    edge: Edge,
    value: NodeId,
    version: NodeId,
}

struct Plan {
    /// The merge's phis, the floating nodes that are pinned at it, and all that floats and uses those.
    dependents: FxHashSet<NodeId>,
    uses: Vec<Use>,
    /// For each version that is a merge, the versions of its predecessors.
    sources: FxHashMap<NodeId, Vec<NodeId>>,
}

impl Plan {
    fn new(graph: &Graph, merge: NodeId) -> Option<Self> {
        let (branch, cfg) = (graph.next(merge), Cfg::of(graph));
        let home = cfg.block(merge);
        let version_at = |place| {
            let mut above = std::iter::successors(Some(cfg.block(place)), |&block| Some(cfg.flow.dominator[block]));
            cfg.head(
                above
                    .find(|&block| block == home || cfg.flow.dominator[block] == home)
                    .expect("the merge dominates it"),
            )
        };
        let mut pending: Vec<_> = graph.uses(merge).iter().copied().filter(|&user| user != branch).collect();
        let mut plan =
            Self { dependents: pending.iter().copied().collect(), uses: Vec::new(), sources: FxHashMap::default() };
        while let Some(value) = pending.pop() {
            for &user in graph.uses(value) {
                let Definition { op, operands, state, .. } = graph.definition(user);
                if !op.is_fixed() && *op != Op::Phi {
                    pending.extend(plan.dependents.insert(user).then_some(user));
                    continue;
                }
                let place =
                    |index: usize| if *op == Op::Phi { graph.operands(graph.previous(user))[index] } else { user };
                let edges =
                    (0..operands.len()).filter(|&it| operands[it] == value).map(|it| (Edge::Operand(it), place(it)));
                let edges = edges.chain((*state == Some(value)).then_some((Edge::State, user)));
                plan.uses.extend(edges.map(|(edge, place)| Use { user, edge, value, version: version_at(place) }));
            }
            (plan.dependents.len() <= MAX_COPIES).then_some(())?;
        }
        for head in cfg.flow.blocks().skip(home + 1).filter(|&it| cfg.flow.dominator[it] == home).map(|it| cfg.head(it))
        {
            if graph.op(head).is_region() {
                plan.sources.insert(head, graph.operands(head).iter().map(|&place| version_at(place)).collect());
            }
        }
        (plan.sources.len() <= MAX_VERSIONS && plan.can_copy(graph, &cfg, merge)).then_some(plan)
    }

    /// A load that belongs before the test must still happen once, and before any store on either side.
    fn can_copy(&self, graph: &Graph, cfg: &Cfg, merge: NodeId) -> bool {
        let (earliest, mut load_versions) = (Earliest::new(cfg), FxHashMap::default());
        let (mut copies, mut pending): (FxHashSet<_>, Vec<_>) =
            (FxHashSet::default(), self.uses.iter().map(|it| (it.value, it.version)).collect());
        while let Some((node, version)) = pending.pop() {
            if !self.dependents.contains(&node) || graph.op(node) == Op::Phi || !copies.insert((node, version)) {
                continue;
            }
            let is_early_load =
                graph.definition(node).memory.is_some() && earliest.of(graph, node).block == cfg.block(merge);
            if is_early_load && (self.sources.contains_key(&version) || load_versions.insert(node, version).is_some()) {
                return false;
            }
            pending.extend(graph.definition(node).inputs().map(|input| (input, version)));
        }
        copies.len() <= MAX_COPIES
    }
}

/// Returns the merges that it adds.
fn split(editor: &mut Editor, merge: NodeId, outcomes: &[Option<u32>]) -> Option<Vec<NodeId>> {
    let (plan, phis) = (Plan::new(editor, merge)?, editor.phis(merge));
    let (mut copies, mut sides) = (FxHashMap::default(), Vec::new());
    for (successor, number) in editor.successors(editor.next(merge)).into_iter().zip(0..) {
        // What comes through the test is first, and then the paths that now go around it.
        let inputs = |graph: &Graph, node: NodeId, through: NodeId| -> Vec<NodeId> {
            let around = graph.operands(node).iter().zip(outcomes).filter(|(_, outcome)| **outcome == Some(number));
            [through].into_iter().chain(around.map(|(&input, _)| input)).collect()
        };
        let edge = editor.add(editor.definition(successor).clone(), Type::Void);
        let side = editor.add(Definition::new(InternalOp::Merge, Repr::None, &inputs(editor, merge, edge)), Type::Void);
        editor.replace_fixed(successor, None, side);
        copies.insert((merge, successor), side);
        for &phi in &phis {
            copies.insert((phi, successor), add_phi(editor, phi, side, &inputs(editor, phi, phi)));
        }
        sides.push(side);
    }
    let mut copier = Copier { editor, plan: &plan, merge, copies };
    for &Use { user, edge, value, version } in plan.uses.iter().filter(|it| it.version != merge) {
        let copy = copier.copy(value, version);
        copier.editor.set_input(user, edge, Some(copy));
    }
    // The originals now describe only the paths through the test. A cast among them that is pinned below it could get
    // an empty type, and would then end the paths that go around the test too.
    remove_unused(editor, &plan.dependents);
    (0..outcomes.len())
        .rev()
        .filter(|&it| outcomes[it].is_some())
        .for_each(|index| editor.remove_predecessor(merge, index));
    if editor.operands(merge).is_empty() {
        editor.remove_code(vec![merge]);
    }
    Some(sides)
}

/// Looks only at `nodes`, among which only phis can be on a cycle.
pub(super) fn remove_unused(editor: &mut Editor, nodes: &FxHashSet<NodeId>) {
    let mut pending: Vec<_> = nodes.iter().copied().collect();
    pending.sort_unstable();
    while let Some(node) = pending.pop() {
        if !editor.is_removed(node) && editor.uses(node).is_empty() {
            pending.extend(editor.definition(node).inputs().filter(|input| nodes.contains(input)));
            editor.remove(node);
        }
    }
}

fn add_phi(editor: &mut Editor, original: NodeId, region: NodeId, inputs: &[NodeId]) -> NodeId {
    let definition = Definition::new(Op::Phi, editor.repr(original), inputs).after(region);
    let ty = editor.ty(original).intersection(rules::infer(editor, editor.vm, &definition), editor.vm);
    editor.add(definition, ty)
}

struct Copier<'c, 'a> {
    editor: &'c mut Editor<'a>,
    plan: &'c Plan,
    merge: NodeId,
    copies: FxHashMap<(NodeId, NodeId), NodeId>,
}

impl Copier<'_, '_> {
    fn copy(&mut self, node: NodeId, version: NodeId) -> NodeId {
        if let Some(&copy) = self.copies.get(&(node, version)) {
            return copy;
        }
        if !self.plan.dependents.contains(&node) {
            return if node == self.merge { version } else { node };
        }
        let copy = if self.editor.op(node) == Op::Phi {
            let inputs: Vec<_> = self.plan.sources[&version].iter().map(|&source| self.copy(node, source)).collect();
            add_phi(self.editor, node, version, &inputs)
        } else {
            let mut definition = self.editor.definition(node).clone();
            let Definition { control, memory, state, operands, .. } = &mut definition;
            control
                .iter_mut()
                .chain(memory)
                .chain(state)
                .chain(operands)
                .for_each(|input| *input = self.copy(*input, version));
            self.editor.work_for(node);
            match (definition.op, self.editor.ty(node)) {
                (op, ty) if op.is_state() => self.editor.add(definition, ty),
                (_, ty) => self.editor.make_typed(definition, ty),
            }
        };
        self.copies.insert((node, version), copy);
        copy
    }
}
