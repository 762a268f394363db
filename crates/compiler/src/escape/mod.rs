//! Partial escape analysis. An object stays *virtual*, a list of field values, up to the places where it escapes.
//!
//! A walk over the control flow works out a list of [`Effect`](state::Effect)s and changes nothing, so it can go over a
//! loop again, or start over without the allocations that it has found nothing to gain from. Only then are they applied.

mod apply;
mod describe;
mod loops;
mod merges;
mod names;
mod shapes;
mod state;
mod values;
mod walk;

pub(crate) use describe::with_elided_locks;

use crate::analysis::Cfg;
use crate::edit::Editor;
use crate::findings::Findings;
use crate::interface::{Escape, Options};
use crate::ir::{InternalOp, NodeId, Op};
use names::Names;
use rustc_hash::{FxHashMap, FxHashSet};
use state::{Effect, Made};
use walk::Walk;

/// An object that is still allocated this often, for each time that it was, is left as it is.
const MAX_REMAINING_SHARE: f64 = 0.9;
const MAX_WALKS: usize = 4;
/// The boxes of vectors do not count, as each operation makes one.
const MAX_CANDIDATES: usize = 400;

/// Tells whether any allocation was removed or moved.
pub(crate) fn analyze_escapes(editor: &mut Editor, findings: &mut Findings, options: &Options) -> bool {
    if !options.eliminate_allocations || editor.has_irreducible_loops || !editor.instruments.has_fuel() {
        return false;
    }
    let (vectors, others): (Vec<_>, Vec<_>) =
        editor.find_all(Op::makes_object).into_iter().partition(|&node| editor.op(node).is_vector_box());
    let most = vectors.len() + MAX_CANDIDATES;
    let allocations = vectors.into_iter().chain(others).filter_map(|node| Some((node, shapes::of(editor, node)?)));
    let mut candidates: FxHashMap<_, _> = allocations.take(most).collect();
    if candidates.is_empty() {
        return false;
    }
    editor.remove_unused_values();
    let cfg = Cfg::of(editor);
    let (frequencies, names) = (cfg.frequencies(editor), Names::new(editor, &cfg, candidates.keys().copied()));
    for walks in 1..=MAX_WALKS {
        let mut walk = Walk::new(editor, &cfg, &frequencies, &names, &candidates, options.eliminate_locks);
        if walk.run().is_none() {
            break;
        }
        let futile = futile_allocations(&walk, options.may_defer_allocations);
        record_escapes(&walk, findings);
        if futile.is_empty() || walks == MAX_WALKS && options.may_defer_allocations {
            let (effects, made, object_count) = (walk.effects, walk.made, walk.object_count);
            candidates.keys().for_each(|&allocation| findings.note_virtual(editor, allocation));
            editor.burn_fuel("escape analysis");
            apply::apply(editor, effects, &made, object_count);
            return true;
        }
        candidates.retain(|allocation, _| !futile.contains(allocation));
        if candidates.is_empty() {
            break;
        }
    }
    false
}

/// The allocations that would only be moved. Those that merges have joined stand or fall together.
fn futile_allocations(walk: &Walk, may_defer: bool) -> FxHashSet<NodeId> {
    let mut leaders: FxHashMap<_, _> = walk.candidates.keys().map(|&allocation| (allocation, allocation)).collect();
    for (a, b) in &walk.joined {
        // A value that was there before has no allocation for its origin.
        let [old, new] = [*a, *b].map(|origin| *leaders.entry(origin).or_insert(origin));
        if old != new {
            leaders.values_mut().filter(|leader| **leader == old).for_each(|leader| *leader = new);
        }
    }
    let mut savings: FxHashMap<NodeId, f64> = FxHashMap::default();
    for &allocation in walk.candidates.keys() {
        *savings.entry(leaders[&allocation]).or_default() += MAX_REMAINING_SHARE * walk.frequency_at(allocation);
    }
    for effect in &walk.effects {
        match effect {
            Effect::Materialize { place, objects, .. } => {
                for object in walk.made[objects.clone()].iter().filter_map(Made::as_allocation) {
                    let cost = walk.frequency_at(*place) * (1.0 - object.escaped_share());
                    *savings.entry(*leaders.get(&object.origin).unwrap_or(&object.origin)).or_default() -=
                        if may_defer { cost } else { f64::INFINITY };
                }
            }
            Effect::ElideLock { node, origin } => {
                *savings.entry(leaders[origin]).or_default() += walk.frequency_at(*node)
            }
            _ => {}
        }
    }
    walk.candidates.keys().copied().filter(|allocation| savings[&leaders[allocation]] <= 0.0).collect()
}

fn record_escapes(walk: &Walk, findings: &mut Findings) {
    for effect in &walk.effects {
        let Effect::Materialize { objects, cause, .. } = effect else { continue };
        let reason = match walk.editor.op(*cause) {
            Op::Internal(InternalOp::Invoke(_)) => "it is passed to a call that is not inlined",
            Op::Store(_) | Op::Atomic(..) => "it is stored in the heap, or at an index that is not constant",
            Op::Return => "it is returned",
            Op::Unwind => "it is thrown",
            Op::Internal(InternalOp::Merge) => "paths meet on which it is not the same new object",
            Op::Internal(InternalOp::Loop) => "a loop carries it, and on some trips it is not a new object",
            Op::Internal(InternalOp::MonitorEnter | InternalOp::MonitorExit) => "it is locked",
            Op::If(_) | Op::Select(_) => "its identity is used",
            Op::Consume => "it is kept alive on purpose",
            _ => "its memory is read as a whole, or at an index that is not constant",
        };
        for object in walk.made[objects.clone()].iter().filter_map(Made::as_allocation) {
            findings.note_escape(walk.editor.origin(object.origin), Escape { at: walk.editor.origin(*cause), reason });
        }
    }
}
