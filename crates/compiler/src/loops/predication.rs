//! Replaces the checks that every iteration of a counted loop makes by tests of the whole range before it.
//!
//! This is speculative, since the loop may end early. After a failure the checks stay, and splitting removes them.

use super::assertions::assert;
use super::body::Loop;
use super::bounds::{Check, negated};
use super::{Obstacle, visit_loops};
use crate::edit::{Builder, Editor, Test};
use crate::findings::Findings;
use crate::interface::{LoopOptimization, Trap, TrapReason};
use crate::ir::{BinaryOp, NodeId, Op, Probability};

/// A predicate costs about as much as the checks of two iterations.
const MIN_TRIPS: f64 = 3.5;

pub(crate) fn predicate(editor: &mut Editor, findings: &mut Findings) -> bool {
    visit_loops(editor, "predicating a loop", |editor, body| {
        let Some(outcome) = predicate_loop(editor, body) else { return false };
        body.remark(editor, findings, LoopOptimization::Predication, outcome);
        outcome.is_ok()
    })
}

/// Returns nothing if the loop has no check to move.
fn predicate_loop(editor: &mut Editor, body: &Loop) -> Option<Result<&'static str, Obstacle>> {
    let mut checks = (body.trips() >= MIN_TRIPS).then(|| Check::of_exits(editor, body))?;
    let ending = Check::ending(editor, body, &checks)?.clone();
    let invalidates = |(_, trap)| matches!(editor.op(trap), Op::Trap(trap) if trap.invalidates);
    checks.retain(|check| {
        check.is_unconditional(body)
            && check.is_safety_check(editor)
            && editor.as_guard(check.branch).is_some_and(invalidates)
    });
    let values = body.entry_values(editor);
    let state = (!checks.is_empty()).then(|| body.state_at(editor, &values))??;
    let point = editor.frame(state).point;
    if editor.vm.has_trapped(point.context, point.position, TrapReason::LoopPredicate) {
        return Some(Err("a predicate has failed before this loop".into()));
    }
    let entry = editor.operands(body.header)[0];
    editor.insert_after(entry, |builder| Predicates { builder, body, values: &values, state }.build(&ending, &checks));
    for check in checks {
        let Some(test) = Test::of(editor.definition(check.branch)) else { continue };
        let index = editor.successor_edge(check.side)?.0 as usize;
        editor.insert_after(editor.previous(check.branch), |builder| {
            assert(builder, if index == 0 { test } else { negated(test) })
        });
        editor.take_successor(check.branch, index);
    }
    Some(Ok("its checks are made once, before it"))
}

struct Predicates<'p, 'e, 'a> {
    builder: &'p mut Builder<'e, 'a>,
    body: &'p Loop<'p>,
    values: &'p [NodeId],
    state: NodeId,
}

impl Predicates<'_, '_, '_> {
    /// All that is needed of `ending` is an iteration in which it fails, as no iteration can follow that one.
    fn build(&mut self, ending: &Check, checks: &[Check]) {
        let (body, bound) = (self.body, &ending.bounds[0]);
        // The checks before the ending test are made once more than it holds.
        let (before, after): (Vec<_>, Vec<_>) =
            checks.iter().partition(|check| body.cfg.block(check.branch) < body.cfg.block(ending.branch));
        before.iter().for_each(|check| self.guard_first_iteration(check));
        let is_entered = bound.test_at(self.builder, body, self.values);
        let [entered, skipped] = self.builder.fork(is_entered, 0.95);
        self.builder.place = entered;
        bound.stride_condition(self.builder).inspect(|&test| self.guard(test));
        let last = bound.last_iteration(self.builder, body, self.values).expect("an ending test moves");
        let count = self.builder.binary_by(BinaryOp::Add, last, 1);
        if !bound.is_exact(self.builder) || ending.bounds.len() > 1 {
            let values = body.advanced(self.builder, self.values, count);
            let goes_on = bound.test_at(self.builder, body, &values);
            self.guard(negated(goes_on));
        }
        after.iter().for_each(|check| self.guard_first_iteration(check));
        for (checks, last) in [(before, count), (after, last)] {
            for bound in checks.iter().flat_map(|check| &check.bounds) {
                bound.reaches(self.builder, body, self.values, last).inspect(|&test| self.guard(test));
            }
        }
        let guarded = self.builder.place;
        self.builder.merge_places(&[guarded, skipped]);
    }

    fn guard_first_iteration(&mut self, check: &Check) {
        for bound in &check.bounds {
            bound.conditions(self.builder, self.body, self.values).into_iter().for_each(|test| self.guard(test));
        }
    }

    fn guard(&mut self, test: Test) {
        let [holds, fails] = self.builder.fork(test, 1.0 - Probability::NEVER);
        self.builder.place = fails;
        self.builder.trap(Trap { reason: TrapReason::LoopPredicate, invalidates: true }, self.state);
        self.builder.place = holds;
    }
}
