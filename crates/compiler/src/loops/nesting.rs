//! Gives a loop with a few back edges just one.
//!
//! Rare back edges become those of a new loop around it. That restores a nest which on-stack replacement has entered at an
//! inner loop, whose header then heads the outer ones too.

use crate::analysis::{Cfg, Earliest};
use crate::edit::{Builder, Editor};
use crate::ir::{Definition, InternalOp, NodeId, Op, Repr};
use crate::types::Type;

/// A back edge that is taken less often than this, relative to the most frequent, is rare.
const RARE_SHARE: f64 = 0.1;
/// A loop with more is a dispatch loop, such as an interpreter's, which one shared back edge makes slower.
const MAX_BACK_EDGES: usize = 4;

pub(crate) fn separate_nests(editor: &mut Editor) {
    let mut headers = editor.find_all(|op| op == InternalOp::Loop.into());
    headers.retain(|&header| (2..=MAX_BACK_EDGES).contains(&(editor.operands(header).len() - 1)));
    if headers.is_empty() || editor.has_irreducible_loops {
        return;
    }
    let cfg = Cfg::new(editor);
    let frequencies = cfg.frequencies(editor);
    let rare_edges = |&header: &NodeId| {
        let edges = editor.operands(header).iter().map(|&place| frequencies[cfg.block(place)]).enumerate().skip(1);
        let hottest = edges.clone().map(|(_, frequency)| frequency).fold(0.0, f64::max);
        edges.filter(|&(_, frequency)| frequency < RARE_SHARE * hottest).map(|(index, _)| index).collect()
    };
    let rare: Vec<Vec<usize>> = headers.iter().map(rare_edges).collect();
    let earliest = Earliest::new(&cfg);
    let states: Vec<_> = headers.iter().map(|&header| plain_state(editor, &earliest, &cfg, header)).collect();
    for ((header, rare), state) in headers.into_iter().zip(rare).zip(states) {
        if editor.instruments.has_fuel() {
            editor.work_for(header);
            editor.burn_fuel("merging back edges");
            let outer = state.filter(|_| !rare.is_empty()).map(|state| add_outer_loop(editor, header, state, &rare));
            outer.into_iter().chain([header]).for_each(|header| merge_back_edges(editor, header));
        }
    }
}

/// The state of the loop's poll, unless it has a value that depends on the header and is none of its phis.
fn plain_state(editor: &mut Editor, earliest: &Earliest, cfg: &Cfg, header: NodeId) -> Option<NodeId> {
    let poll = Some(editor.next(header)).filter(|&poll| editor.op(poll) == Op::Poll)?;
    editor.state_with(editor.state(poll)?, &mut |editor, value| {
        let root = editor.uncast(value);
        (editor.op(root) == Op::Phi || earliest.of(editor, root) < cfg.point(header)).then_some(value)
    })
}

fn add_outer_loop(editor: &mut Editor, header: NodeId, state: NodeId, edges: &[usize]) -> NodeId {
    let phis = editor.phis(header);
    let chosen = |editor: &Editor, node| -> Vec<_> {
        [0].iter().chain(edges).map(|&edge| editor.operands(node)[edge]).collect()
    };
    let outer = editor.add(Definition::new(InternalOp::Loop, Repr::None, &chosen(editor, header)), Type::Void);
    for &phi in &phis {
        let outer_phi =
            editor.add(Definition::new(Op::Phi, editor.repr(phi), &chosen(editor, phi)).after(outer), editor.ty(phi));
        editor.set_operand(phi, 0, outer_phi);
    }
    let state = editor.state_with(state, &mut |editor, value| {
        let value = editor.uncast(value);
        Some(if phis.contains(&value) { editor.operands(value)[0] } else { value })
    });
    let outer_poll = Builder::at(editor, outer).append(Op::Poll, Repr::None, &[], state);
    editor.set_operand(header, 0, outer_poll);
    edges.iter().rev().for_each(|&edge| editor.remove_predecessor(header, edge));
    outer
}

fn merge_back_edges(editor: &mut Editor, header: NodeId) {
    let latches = editor.operands(header)[1..].to_vec();
    if latches.len() < 2 {
        return;
    }
    let mut builder = Builder::at(editor, header);
    builder.merge_places(&latches);
    for phi in builder.phis(header) {
        let values = builder.operands(phi)[1..].to_vec();
        let value = builder.merge_values(&values);
        builder.set_operand(phi, 1, value);
    }
    let merge = builder.place;
    editor.set_operand(header, 1, merge);
    (2..=latches.len()).rev().for_each(|edge| editor.remove_predecessor(header, edge));
}
