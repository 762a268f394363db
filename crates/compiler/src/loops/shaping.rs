//! The changes after which the scalar optimizations have more to do: removing, unrolling, peeling and unswitching a loop.

use super::body::{Decisions, Loop, Values};
use super::bounds::Check;
use super::copying::{Copying, Indices};
use super::exits::Boundary;
use super::visit_loops;
use crate::edit::{Builder, Editor, Test};
use crate::edit::{OpenLoop, Paths};
use crate::findings::Findings;
use crate::interface::{LoopOptimization, LoopOptions};
use crate::ir::{BinaryOp, Graph, InternalOp, NodeId, Op};
use crate::rules::{Verdict, simplify_test};
use rustc_hash::FxHashSet;

/// A loop is peeled or unswitched only if it is this small, and goes round this often for each entry and for each call.
const MAX_SIZE: usize = 80;
const MIN_TRIPS: f64 = 6.0;
/// A loop with fewer iterations for each call is not worth unrolling.
const MIN_UNROLLED_FREQUENCY: f64 = 0.2;
/// The operations that may be added to one method.
const BUDGET: usize = 600;

pub(crate) struct Shaper<'o> {
    options: &'o LoopOptions,
    budget: usize,
    /// The loops that have been peeled or skipped, and would be again.
    done: FxHashSet<NodeId>,
}

type Change = (LoopOptimization, &'static str);

impl<'o> Shaper<'o> {
    pub fn new(options: &'o LoopOptions) -> Self {
        Self { options, budget: BUDGET, done: FxHashSet::default() }
    }

    /// Tells whether any loop has changed.
    pub fn run(&mut self, editor: &mut Editor, findings: &mut Findings) -> bool {
        visit_loops(editor, "shaping a loop", |editor, body| {
            let change = self.shape(editor, body);
            change.inspect(|&(optimization, reason)| body.remark(editor, findings, optimization, Ok(reason))).is_some()
        })
    }

    fn shape(&mut self, editor: &mut Editor, body: &Loop) -> Option<Change> {
        let size = body.is_innermost.then(|| body.size(editor, &Decisions::default()))?;
        let checks = Check::of_exits(editor, body);
        let ending = Check::ending(editor, body, &checks);
        let whole = ending
            .and_then(|ending| self.skip(editor, body, ending))
            .or_else(|| self.unroll(editor, body, ending, size));
        if whole.is_some() || size > MAX_SIZE.min(self.budget) || body.trips().min(body.frequency()) < MIN_TRIPS {
            return whole;
        }
        let change = self.peel(editor, body).or_else(|| self.unswitch(editor, body))?;
        self.budget -= size;
        Some(change)
    }

    /// A loop that only counts starts with its last values. What else it computes must be of no use.
    fn skip(&mut self, editor: &mut Editor, body: &Loop, ending: &Check) -> Option<Change> {
        let is_idle = |node| [body.header, ending.branch, ending.side].contains(&node) || editor.op(node) == Op::Poll;
        let [bound] = ending.bounds[..] else { return None };
        body.fixed_nodes().all(is_idle).then_some(())?;
        let others: Vec<_> =
            body.phis.iter().zip(&body.steps).filter(|(_, step)| step.is_none()).map(|(&phi, _)| phi).collect();
        // The others are left wrong, so the loop has to go whole, with every state that has them.
        let may_go = others.is_empty() || bound.is_exact(editor) && are_only_in_states_of(editor, body, &others);
        (may_go && self.done.insert(body.header)).then_some(())?;
        let values = body.entry_values(editor);
        before(editor, body, |builder| {
            let mut paths = Paths::default();
            bound
                .conditions(builder, body, &values)
                .into_iter()
                .for_each(|test| paths.require(builder, test, 0.9, &values));
            let last = bound.last_iteration(builder, body, &values).expect("an ending test moves");
            let count = builder.binary_by(BinaryOp::Add, last, 1);
            let advanced = body.advanced(builder, &values, count);
            paths.add(builder.place, &advanced);
            paths.merge(builder)
        });
        if !others.is_empty() {
            body.polls(editor).into_iter().for_each(|poll| editor.bypass(poll));
        }
        if bound.is_exact(editor) {
            take_exit(editor, ending.side);
        }
        Some((LoopOptimization::Removal, "it only counts"))
    }

    fn unroll(&mut self, editor: &mut Editor, body: &Loop, ending: Option<&Check>, size: usize) -> Option<Change> {
        // Copies with constant counters mostly fold, so they get more room than those of a loop that stays.
        let most = (self.options.unroll_limit.saturating_mul(3).min(self.budget) / size).min(self.options.max_unroll);
        let values = body.entry_values(editor);
        let (side, count) = match ending {
            Some(ending) => {
                let test_after = |editor: &mut Editor, count: usize| {
                    let count = editor.long(count as i64);
                    let values = body.advanced(editor, &values, count);
                    ending.bounds[0].test_at(editor, body, &values)
                };
                (ending.side, constant_trips(editor, most, true, test_after)?)
            }
            None => body.block_ends().find_map(|branch| geometric_trips(editor, body, branch, most))?,
        };
        (body.frequency() >= MIN_UNROLLED_FREQUENCY).then_some(())?;
        let (exits, decided) =
            (Boundary::of(editor, body)?.close(editor, body), Decisions::from_iter([(editor.previous(side), side)]));
        let copying = Copying { body, exits: &exits, decided: &decided, omitted: &body.polls(editor) };
        before(editor, body, |builder| {
            (0..count).fold(values, |values, _| copying.iteration(builder, &values, &mut Indices::default()))
        });
        take_exit(editor, side);
        self.budget -= count * size;
        Some((LoopOptimization::FullUnrolling, "it goes round a small, constant number of times"))
    }

    /// A copy of the first iteration makes the tests and loads that are the same in all, and dominates them.
    fn peel(&mut self, editor: &mut Editor, body: &Loop) -> Option<Change> {
        let is_unconditional = |node| body.always_passes(body.earliest(editor, node).block);
        let is_stuck = |&load: &NodeId| {
            let definition = editor.definition(load);
            let mut inputs = definition.operands.iter().map(|&operand| editor.uncast(operand)).chain(definition.memory);
            matches!(definition.op, Op::Load(_) | Op::Internal(InternalOp::ArrayLength))
                && is_unconditional(load)
                && inputs.all(|input| body.is_invariant(editor, input))
        };
        let is_exit = |&branch: &NodeId| {
            body.always_passes(body.cfg.block(branch)) && body.staying_side(editor, branch).is_some()
        };
        let gains = invariant_tests(editor, body).iter().any(is_exit)
            || body.computed_values(editor, &Decisions::default()).iter().any(is_stuck);
        let boundary = (gains && !self.done.contains(&body.header)).then(|| Boundary::of(editor, body))??;
        self.done.insert(body.header);
        let (exits, values) = (boundary.close(editor, body), body.entry_values(editor));
        let copying = Copying { body, exits: &exits, decided: &Decisions::default(), omitted: &body.polls(editor) };
        before(editor, body, |builder| copying.iteration(builder, &values, &mut Indices::default()));
        Some((LoopOptimization::Peeling, "its first iteration makes a test or a load for all"))
    }

    fn unswitch(&mut self, editor: &mut Editor, body: &Loop) -> Option<Change> {
        const MIN_SHARE: f64 = 0.3;
        let frequency = |&branch: &NodeId| body.frequencies[body.cfg.block(branch)];
        let mut branches = self.options.unswitches.then(|| invariant_tests(editor, body))?;
        branches.retain(|branch| {
            body.staying_side(editor, *branch).is_none() && frequency(branch) >= MIN_SHARE * body.frequency()
        });
        let branch = branches.into_iter().max_by(|a, b| frequency(a).total_cmp(&frequency(b)))?;
        let (test, side) = (Test::of(editor.definition(branch))?, editor.successors(branch)[0]);
        let probability = editor.successor_edge(side)?.1.value();
        let (exits, values) = (Boundary::of(editor, body)?.close(editor, body), body.entry_values(editor));
        let copying = Copying { body, exits: &exits, decided: &Decisions::from_iter([(branch, side)]), omitted: &[] };
        before(editor, body, |builder| {
            let [holds, fails] = builder.fork(test, probability);
            builder.place = holds;
            let twin = OpenLoop::begin(builder, &values, &body.phis);
            let next = copying.iteration(builder, &twin.phis, &mut Indices::default());
            twin.repeat(builder, &next);
            builder.place = fails;
            values
        });
        editor.take_successor(branch, 1);
        Some((LoopOptimization::Unswitching, "it has a copy for each outcome of a test that it does not change"))
    }
}

/// Builds code in front of the loop, which gives the values that the loop starts with.
pub(super) fn before(editor: &mut Editor, body: &Loop, build: impl FnOnce(&mut Builder) -> Values) {
    let (values, _) = editor.insert_after(editor.operands(body.header)[0], build);
    body.enter_with(editor, &values);
}

/// Whether these phis of the loop lead to nothing but each other and the states of its polls.
fn are_only_in_states_of(graph: &Graph, body: &Loop, phis: &[NodeId]) -> bool {
    let (polls, mut pending) = (body.polls(graph), phis.to_vec());
    let mut seen: FxHashSet<_> = phis.iter().chain(&polls).copied().collect();
    while let Some(node) = pending.pop() {
        for &user in graph.uses(node).iter().filter(|&&user| seen.insert(user)) {
            if graph.op(user).is_fixed() || graph.op(user) == Op::Phi {
                return false;
            }
            pending.push(user);
        }
    }
    true
}

/// For how many iterations a test is known to have the outcome that `stays`, if it is known to have the other then.
fn constant_trips(
    editor: &mut Editor,
    most: usize,
    stays: bool,
    mut test_after: impl FnMut(&mut Editor, usize) -> Test,
) -> Option<usize> {
    let mut outcomes = (0..=most).map(|count| {
        let test = test_after(editor, count);
        if let Verdict::Known(holds) = simplify_test(editor, test) { Some(holds) } else { None }
    });
    let (count, outcome) = outcomes.by_ref().enumerate().find(|&(_, outcome)| outcome != Some(stays))?;
    outcome.map(|_| count)
}

/// The same for an exit that tests a variable which is multiplied or shifted, as in `n *= 2`. It comes with the side that stays.
fn geometric_trips(editor: &mut Editor, body: &Loop, branch: NodeId, most: usize) -> Option<(NodeId, usize)> {
    let side = body.staying_side(editor, branch).filter(|_| body.always_passes(body.cfg.block(branch)))?;
    let Test::Compare(condition, variable, limit) = Test::of(editor.definition(branch))? else { return None };
    let phi = Some(editor.uncast(variable)).filter(|it| body.phis.contains(it) && body.is_invariant(editor, limit))?;
    let (mut value, next) = (editor.operands(phi)[0], editor.uncast(editor.operands(phi)[1]));
    let (Op::Binary(op), &[operand, factor]) = (editor.op(next), editor.operands(next)) else { return None };
    let are_constant = [value, factor].iter().all(|&it| editor.integer_constant(it).is_some());
    ((op.is_shift() || op == BinaryOp::Multiply) && editor.uncast(operand) == phi && are_constant).then_some(())?;
    let test_after = |editor: &mut Editor, _| {
        let test = Test::Compare(condition, value, limit);
        value = editor.binary(op, value, factor);
        test
    };
    Some((side, constant_trips(editor, most, editor.successors(branch)[0] == side, test_after)?))
}

/// `side` is the one that stays in the loop.
fn take_exit(editor: &mut Editor, side: NodeId) {
    let branch = editor.previous(side);
    editor.take_successor(branch, usize::from(editor.successors(branch)[0] == side));
}

fn invariant_tests(graph: &Graph, body: &Loop) -> Vec<NodeId> {
    let is_invariant = |&branch: &NodeId| {
        Test::of(graph.definition(branch)).is_some()
            && graph.operands(branch).iter().all(|&operand| body.is_invariant(graph, operand))
    };
    body.block_ends().filter(is_invariant).collect()
}
