//! Removes the polls without which the time to a safepoint stays bounded.

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::ir::{BinaryOp, Graph, NodeId, Op};
use crate::types::Integers;

/// An innermost loop that goes round at most this often needs no poll.
const MAX_UNPOLLED_TRIPS: u64 = 1024;

pub(crate) fn remove_needless_polls(editor: &mut Editor, keeps_entry_poll: bool) {
    let mut needless = Vec::new();
    // Code that calls nothing cannot recurse, and its frame fits in the margin below the stack's limit.
    if !keeps_entry_poll
        && editor.find_all(|op| op.is_java_call() || (op.is_safepoint() && matches!(op, Op::Runtime(_)))).is_empty()
    {
        needless = editor.find_all(|op| op == Op::EntryPoll);
    }
    let mut polls = editor.find_all(|op| op == Op::Poll);
    if !polls.is_empty() && !editor.has_irreducible_loops {
        let cfg = Cfg::of(editor);
        let mut has_inner_loop = vec![false; cfg.nodes.len()];
        let headers = cfg.flow.blocks().filter(|&block| cfg.flow.is_loop_header(block));
        headers.filter_map(|header| cfg.flow.outer_loop[header]).for_each(|outer| has_inner_loop[outer] = true);
        // A loop's own poll comes first in it. Any other is left from a loop that has lost its back edges.
        polls.sort_by_key(|&poll| cfg.point(poll));
        let mut is_polled = vec![false; cfg.nodes.len()];
        needless.extend(polls.into_iter().filter(|&poll| {
            cfg.flow.loop_header[cfg.block(poll)].is_none_or(|header| {
                std::mem::replace(&mut is_polled[header], true)
                    || !has_inner_loop[header] && is_short(editor, cfg.head(header))
            })
        }));
    }
    for poll in needless {
        if editor.instruments.has_fuel() {
            editor.work_for(poll);
            editor.burn_fuel("removing a poll");
            editor.bypass(poll);
        }
    }
}

/// Whether some phi moves one way through a small range on every trip.
fn is_short(graph: &Graph, header: NodeId) -> bool {
    graph.phis(header).into_iter().filter(|&phi| graph.repr(phi).is_integer()).any(|phi| {
        let (values, full) = (graph.integers(phi), Integers::full(graph.repr(phi).bits()));
        let stride = |&next| graph.as_binary_by(next, BinaryOp::Add).filter(|step| step.0 == phi).map(|step| step.1);
        let moves = |bound: i64, sign: i64| {
            let is_step =
                |stride: i64| stride.signum() == sign && bound.checked_add(stride).is_some_and(|it| full.contains(it));
            graph.operands(phi)[1..].iter().all(|next| stride(next).is_some_and(is_step))
        };
        values.max().abs_diff(values.min()) <= MAX_UNPOLLED_TRIPS && (moves(values.max(), 1) || moves(values.min(), -1))
    })
}
