//! Tests a reference that a loop does not change before the loop, so that the loads through it can leave the loop too.
//!
//! This is a bet, since the loop may never get to the guard. It is recorded at the loop's header, where the trap goes on.
//! The guard inside is left to the removal of dominated tests.

use crate::analysis::Cfg;
use crate::edit::{Builder, Editor, Test};
use crate::findings::Findings;
use crate::interface::{RemarkSubject, Trap, TrapReason};
use crate::ir::{Condition, Definition, Graph, InternalOp, NodeId, Op, Probability};
use crate::types::{Objects, Type};
use rustc_hash::FxHashMap;

/// A guard is moved if it runs on at least this share of the loop's iterations.
const MIN_SHARE: f64 = 0.25;
/// How many nodes are looked at to find that a value is invariant.
const MAX_STEPS: u32 = 40;

/// A branch that traps unless `object` is of the type `ty`.
#[derive(Copy, Clone)]
struct Guard {
    test: Test,
    reason: TrapReason,
    object: NodeId,
    ty: Type,
}

impl Guard {
    fn at(editor: &Editor, branch: NodeId) -> Option<Self> {
        let test = Test::of(editor.definition(branch))?;
        let Op::Trap(Trap { reason, invalidates: true }) = editor.op(editor.next(editor.successors(branch)[1])) else {
            return None;
        };
        let owner = |hub| editor.operand_of(hub, InternalOp::HubOf);
        let (object, objects) = match test {
            Test::Compare(Condition::NotEqual, value, null) if editor.is_null(null) => (value, Objects::ANY),
            Test::Compare(Condition::Equal, hub, class) => (owner(hub)?, Objects::exactly(editor.hub_constant(class)?)),
            Test::Subtype(hub, class) => (owner(hub)?, Objects::instances_of(editor.vm, editor.hub_constant(class)?)),
            _ => return None,
        };
        Some(Self { test, reason, object, ty: Type::non_null(objects) })
    }
}

/// Tells whether any guard was moved.
pub(crate) fn hoist_invariant_guards(editor: &mut Editor, findings: &mut Findings) -> bool {
    if editor.find_all(|op| op == Op::Poll).is_empty() {
        return false;
    }
    let cfg = Cfg::new(editor);
    let frequencies = cfg.frequencies(editor);
    let mut hoister = Hoister { editor, findings, cfg: &cfg, added: FxHashMap::default() };
    let mut progress = false;
    for block in cfg.flow.blocks().filter(|&block| cfg.flow.loop_header[block].is_some()) {
        let Some(guard) = Guard::at(hoister.editor, cfg.last(block)) else { continue };
        if hoister.editor.ty(guard.object).is_within(guard.ty, hoister.editor.vm) {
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
    /// The block at whose end each place was added that a moved guard leads to.
    added: FxHashMap<NodeId, usize>,
}

impl Hoister<'_, '_> {
    /// Whether a value that the loop uses has all its inputs before it. They dominate the use, as the header does.
    fn is_invariant(&self, node: NodeId, header: usize, steps: &mut u32) -> bool {
        let (graph, op): (&Graph, _) = (self.editor, self.editor.op(node));
        *steps += 1;
        if op.is_fixed() {
            return self.cfg.try_point(node).map_or_else(|| self.added[&node], |point| point.block) < header;
        }
        if op == Op::Phi {
            return self.is_invariant(graph.previous(node), header, steps);
        }
        *steps <= MAX_STEPS && graph.definition(node).inputs().all(|input| self.is_invariant(input, header, steps))
    }

    /// The state of the loop's poll as it is on entry.
    fn entry_state(&self, header: usize) -> Option<Definition> {
        let (graph, region): (&Graph, _) = (self.editor, self.cfg.head(header));
        let poll = graph.next(region);
        let state = graph.state(poll).filter(|_| graph.op(poll) == Op::Poll && graph.is(region, InternalOp::Loop))?;
        let mut state = graph.definition(state).clone();
        for slot in &mut state.operands {
            *slot = graph.uncast(*slot);
            if graph.op(*slot) == Op::Phi && graph.previous(*slot) == region {
                *slot = graph.operands(*slot)[0];
            } else if !self.is_invariant(*slot, header, &mut 0) {
                return None;
            }
        }
        let callers = std::iter::successors(state.state, |&caller| graph.state(caller));
        callers
            .flat_map(|caller| graph.operands(caller))
            .all(|&slot| self.is_invariant(slot, header, &mut 0))
            .then_some(state)
    }

    fn hoist(&mut self, guard: Guard, header: usize) -> Option<()> {
        let state = self.is_invariant(guard.object, header, &mut 0).then(|| self.entry_state(header))??;
        let Op::FrameState(point) = state.op else { return None };
        let (state, is_new) = (
            self.editor.add(state, Type::Void),
            !self.editor.vm.has_trapped(point.context, point.position, guard.reason),
        );
        let why = if is_new { "the test is the same on every iteration" } else { "it has failed before this loop" };
        self.findings.remark(self.editor, state, RemarkSubject::Speculation(guard.reason), is_new, why);
        (is_new && self.editor.instruments.has_fuel()).then_some(())?;
        self.editor.work_for(self.cfg.head(header));
        self.editor.burn_fuel("moving a guard");

        let region = self.cfg.head(header);
        let entry = self.editor.operands(region)[0];
        let mut builder = Builder::at(self.editor, entry);
        builder.append_typed(guard.test.definition(), Type::Void);
        let successors = builder.add_successors(&[1.0 - Probability::NEVER, Probability::NEVER]);
        builder.place = successors[1];
        builder.trap(Trap { reason: guard.reason, invalidates: true }, state);
        builder.set_operand(region, 0, successors[0]);
        self.added.insert(successors[0], self.cfg.flow.dominator[header]);
        let proven = self.editor.cast_at(successors[0], guard.object, guard.ty);
        self.replace_casts(guard.object, proven, header);
        Some(())
    }

    /// Frees what depends on the casts in the loop, so that the guards on that can follow in the same run.
    fn replace_casts(&mut self, object: NodeId, proven: NodeId, header: usize) {
        let (graph, vm): (&Graph, _) = (self.editor, self.editor.vm);
        let is_inside =
            |place| self.cfg.try_point(place).is_some_and(|point| self.cfg.flow.dominates(header, point.block));
        let is_implied = |&user: &NodeId| {
            graph.is(user, InternalOp::Cast)
                && is_inside(graph.previous(user))
                && graph.ty(proven).is_within(graph.ty(user), vm)
        };
        for cast in graph.uses(object).iter().copied().filter(is_implied).collect::<Vec<_>>() {
            if !self.editor.is_removed(cast) {
                self.editor.replace(cast, proven);
            }
        }
    }
}
