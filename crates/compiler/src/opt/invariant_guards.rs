//! Makes a guard on values that a loop does not change before the loop, so that the loads behind it can leave the loop too.
//!
//! This is speculative, since the loop may never get to the guard. It is recorded at the loop's header, where the trap goes on.
//! The guard inside is left to the removal of dominated tests.

use super::facts::ClassTest;
use crate::analysis::Cfg;
use crate::edit::{Editor, Test};
use crate::findings::Findings;
use crate::interface::{RemarkSubject, Trap, TrapReason};
use crate::ir::{Condition, Edge, Graph, InternalOp, NodeId, Op, Storage};
use crate::types::{Objects, Type};
use rustc_hash::FxHashMap;

/// A guard is moved if it runs on at least this share of the loop's iterations.
const MIN_SHARE: f64 = 0.25;
/// How many nodes are looked at to find that a value is invariant.
const MAX_STEPS: u32 = 40;

/// A branch that traps unless its test gives `holds`.
#[derive(Copy, Clone)]
struct Guard {
    test: Test,
    holds: bool,
    reason: TrapReason,
    /// Where control goes on.
    passes: NodeId,
}

impl Guard {
    fn at(graph: &Graph, branch: NodeId) -> Option<Self> {
        let (passes, trap) = graph.as_guard(branch)?;
        let Op::Trap(Trap { reason, invalidates: true }) = graph.op(trap) else { return None };
        Some(Self {
            test: Test::of(graph.definition(branch))?,
            holds: graph.successor_edge(passes)?.0 == 0,
            reason,
            passes,
        })
    }

    /// The reference that it proves something of, and what.
    fn proof(self, editor: &Editor) -> Option<(NodeId, Type)> {
        match (self.test, ClassTest::of(editor, self.test)) {
            (_, Some((test, outcome))) => (outcome == self.holds).then(|| (test.object, test.proven_type(editor))),
            (Test::Compare(condition, value, null), _) if editor.is_null(null) => {
                (self.holds == (condition == Condition::NotEqual)).then_some((value, Type::non_null(Objects::ANY)))
            }
            _ => None,
        }
    }

    /// Whether this guard is all that a load or a division needs. One that is merely pinned behind it may also rely on
    /// tests that have been removed.
    fn suffices_for(self, graph: &Editor, node: NodeId) -> bool {
        let (Test::Compare(condition, left, right), true, &[first, second]) =
            (self.test, self.holds, graph.operands(node))
        else {
            return false;
        };
        let is_length = || {
            graph.operand_of(right, InternalOp::ArrayLength).is_some_and(|it| graph.uncast(it) == graph.uncast(first))
        };
        graph.uncast(second) == graph.uncast(left)
            && match graph.op(node) {
                // No cast stands for the test that an array holds plain references.
                Op::Load(access) if access.storage == Storage::Compressed && graph.may_have_value_places(first) => {
                    false
                }
                Op::Load(access) => access.is_element() && condition == Condition::Below && is_length(),
                Op::Binary(_) => condition == Condition::NotEqual && graph.integer_constant(right) == Some(0),
                _ => false,
            }
    }
}

/// Tells whether any guard was moved.
pub(crate) fn hoist_invariant_guards(editor: &mut Editor, findings: &mut Findings) -> bool {
    if editor.find_all(|op| op == Op::Poll).is_empty() {
        return false;
    }
    let cfg = Cfg::of(editor);
    let frequencies = cfg.frequencies(editor);
    let mut hoister =
        Hoister { editor, findings, cfg: &cfg, places: Places { cfg: &cfg, added: FxHashMap::default() } };
    let mut progress = false;
    for block in cfg.flow.blocks().filter(|&block| cfg.flow.loop_header[block].is_some()) {
        let Some(guard) = Guard::at(hoister.editor, cfg.last(block)) else { continue };
        if guard
            .proof(hoister.editor)
            .is_some_and(|(object, ty)| hoister.editor.ty(object).is_within(ty, hoister.editor.vm))
        {
            continue;
        }
        let mut headers: Vec<_> = cfg.flow.loops_around(block).collect();
        headers.retain(|&header| frequencies[block] >= MIN_SHARE * frequencies[header]);
        progress |= headers.into_iter().rev().any(|header| hoister.hoist(guard, header).is_some());
    }
    progress
}

struct Hoister<'h, 'a> {
    editor: &'h mut Editor<'a>,
    findings: &'h mut Findings,
    cfg: &'h Cfg,
    places: Places<'h>,
}

struct Places<'c> {
    cfg: &'c Cfg,
    /// The block at whose end each place was added that a moved guard leads to.
    added: FxHashMap<NodeId, usize>,
}

impl Places<'_> {
    /// Whether a value that the loop uses has all its inputs before it. They dominate the use, as the header does.
    fn is_invariant(&self, graph: &Graph, node: NodeId, header: usize, steps: &mut u32) -> bool {
        let op = graph.op(node);
        *steps += 1;
        if op.is_fixed() {
            return self.cfg.try_point(node).map_or_else(|| self.added[&node], |point| point.block) < header;
        }
        if op == Op::Phi {
            return self.is_invariant(graph, graph.previous(node), header, steps);
        }
        *steps <= MAX_STEPS
            && graph.definition(node).inputs().all(|input| self.is_invariant(graph, input, header, steps))
    }
}

impl Hoister<'_, '_> {
    /// The state of the loop's poll as it is on entry.
    fn entry_state(&mut self, header: usize) -> Option<NodeId> {
        let (graph, region): (&Graph, _) = (self.editor, self.cfg.head(header));
        let poll = graph.next(region);
        let state = graph.state(poll).filter(|_| graph.op(poll) == Op::Poll && graph.is(region, InternalOp::Loop))?;
        self.editor.state_with(state, &mut |editor, value| match editor.uncast(value) {
            phi if editor.op(phi) == Op::Phi && editor.previous(phi) == region => Some(editor.operands(phi)[0]),
            value => self.places.is_invariant(editor, value, header, &mut 0).then_some(value),
        })
    }

    fn hoist(&mut self, guard: Guard, header: usize) -> Option<()> {
        let is_invariant = guard
            .test
            .definition()
            .operands
            .iter()
            .all(|&operand| self.places.is_invariant(self.editor, operand, header, &mut 0));
        let state = is_invariant.then(|| self.entry_state(header))??;
        let point = self.editor.frame(state).point;
        let is_new = !self.editor.vm.has_trapped(point.context, point.position, guard.reason);
        let why = if is_new { "the test is the same on every iteration" } else { "it has failed before this loop" };
        self.findings.remark(self.editor, state, RemarkSubject::Speculation(guard.reason), is_new, why);
        (is_new && self.editor.instruments.has_fuel()).then_some(())?;
        self.editor.work_for(self.cfg.head(header));
        self.editor.burn_fuel("moving a guard");

        let (entry, trap) =
            (self.editor.operands(self.cfg.head(header))[0], Trap { reason: guard.reason, invalidates: true });
        let passes = self.editor.insert_guard(entry, (guard.test, guard.holds), trap, state);
        self.places.added.insert(passes, self.cfg.flow.dominator[header]);
        self.free_dependents(guard, passes);
        Some(())
    }

    /// Moves what has waited for the guard up to `place`, so that the guards on that can follow in the same run.
    fn free_dependents(&mut self, guard: Guard, place: NodeId) {
        let editor = &mut *self.editor;
        let proof = guard.proof(editor).map(|(object, ty)| (editor.uncast(object), editor.cast_at(place, object, ty)));
        for node in editor.uses(guard.passes).to_vec() {
            let is_implied = |&(object, proven): &(NodeId, NodeId)| {
                editor.is_cast(node)
                    && editor.uncast(node) == object
                    && editor.ty(proven).is_within(editor.ty(node), editor.vm)
            };
            if let Some((_, proven)) = proof.filter(is_implied) {
                editor.replace(node, proven);
            } else if editor.control(node) == Some(guard.passes) && guard.suffices_for(editor, node) {
                editor.set_input(node, Edge::Control, Some(place));
            }
        }
    }
}
