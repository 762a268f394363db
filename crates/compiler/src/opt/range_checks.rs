//! Range checks of `i + 0`, `i + 1`, … in a row become two, of the least and the greatest, where the first was.
//!
//! That is speculative, since an exception in between might have kept a later check from running.

use crate::analysis::{Cfg, Earliest};
use crate::edit::{Editor, Test};
use crate::findings::Findings;
use crate::interface::{RemarkSubject, Trap, TrapReason};
use crate::ir::{BinaryOp, Condition, NodeId, Op};
use std::collections::BTreeMap;

/// With the two ends in range and no further apart than this, no index in between can have wrapped.
const MAX_SPAN: i64 = 1 << 30;

struct Check {
    branch: NodeId,
    offset: i64,
    state: NodeId,
}

pub(crate) fn widen_range_checks(editor: &mut Editor, findings: &mut Findings) {
    const FAILURE: Op = Op::Trap(Trap { reason: TrapReason::RangeCheck, invalidates: true });
    if editor.find_all(|op| op == FAILURE).len() < 2 {
        return;
    }
    let cfg = Cfg::of(editor);
    // A run of blocks that only traps lead out of is named by its first.
    let (mut runs, mut groups): (Vec<_>, BTreeMap<_, Vec<_>>) = (cfg.flow.blocks().collect(), BTreeMap::new());
    for block in cfg.flow.blocks() {
        let branch = cfg.last(block);
        let Some((passes, trap)) = editor.as_guard(branch) else { continue };
        runs[cfg.block(passes)] = runs[block];
        if let (Some(Test::Compare(Condition::Below, index, length)), FAILURE, Some(state)) =
            (Test::of(editor.definition(branch)), editor.op(trap), editor.state(trap))
            && editor.successors(branch)[0] == passes
        {
            let (root, offset) = editor.as_offset(index);
            groups.entry((runs[block], editor.uncast(length), root)).or_default().push(Check { branch, offset, state });
        }
    }
    let earliest = Earliest::new(&cfg);
    groups.retain(|(.., root), checks| {
        // Two stay two, but the stores behind them become adjacent.
        let guards_store = matches!(editor.op(editor.next(editor.successors(checks[0].branch)[0])), Op::Store(_));
        checks.len() > if root.is_none() || guards_store { 1 } else { 2 }
            && earliest.of(editor, checks[0].state) < cfg.point(checks[0].branch)
    });
    for ((.., root), checks) in groups {
        editor.work_for(checks[0].branch);
        editor.with_fuel("widening a range check", |editor| widen(editor, findings, &checks, root.is_none()));
    }
}

fn widen(editor: &mut Editor, findings: &mut Findings, checks: &[Check], are_constant: bool) -> Option<()> {
    let (first, reason, offsets) = (&checks[0], TrapReason::WidenedRangeCheck, checks.iter().map(|check| check.offset));
    let (least, greatest) = (offsets.clone().min()?, offsets.max()?);
    let point =
        (greatest - least <= MAX_SPAN && (!are_constant || least >= 0)).then(|| editor.frame(first.state).point)?;
    let is_new = !editor.vm.has_trapped(point.context, point.position, reason);
    let why = if is_new { "later checks differ only by a constant" } else { "it has failed before" };
    findings.remark(editor, first.state, RemarkSubject::Speculation(reason), is_new, why);
    is_new.then_some(())?;
    let (index, length) = (editor.operands(first.branch)[0], editor.operands(first.branch)[1]);
    for offset in [least, greatest].into_iter().skip(are_constant.into()) {
        let test =
            Test::Compare(Condition::Below, editor.binary_by(BinaryOp::Add, index, offset - first.offset), length);
        editor.insert_guard(
            editor.previous(first.branch),
            (test, true),
            Trap { reason, invalidates: true },
            first.state,
        );
    }
    checks.iter().for_each(|check| editor.take_successor(check.branch, 0));
    Some(())
}
