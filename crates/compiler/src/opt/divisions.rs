//! Lets one division serve the quotients and the remainders of the same operands, although each has a guard of its own.

use crate::analysis::{Cfg, Earliest};
use crate::edit::Editor;
use crate::ir::{BinaryOp, Definition, Op};
use std::collections::BTreeMap;

pub(crate) fn share_divisions(editor: &mut Editor) {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for node in editor
        .find_all(|op| matches!(op, Op::Binary(BinaryOp::Divide | BinaryOp::UnsignedDivide | BinaryOp::Remainder)))
    {
        let [dividend, divisor] = [0, 1].map(|index| editor.uncast(editor.operands(node)[index]));
        if editor.repr(node).is_integer() && !editor.op(divisor).is_leaf() {
            groups
                .entry((dividend, divisor, editor.op(node) == Op::Binary(BinaryOp::UnsignedDivide)))
                .or_default()
                .push(node);
        }
    }
    groups.retain(|_, group| group.len() > 1);
    if groups.is_empty() {
        return;
    }
    let cfg = Cfg::of(editor);
    let earliest = Earliest::new(&cfg);
    for ((dividend, divisor, is_unsigned), mut group) in groups {
        let (first, leader) =
            group.iter().map(|&node| (earliest.of(editor, node), node)).min().expect("a group has members");
        group.retain(|&node| cfg.dominates(first, earliest.of(editor, node)));
        // An operand may have been a member of an earlier group.
        if group.len() < 2
            || [dividend, divisor].iter().any(|&it| editor.is_removed(it))
            || !editor.instruments.has_fuel()
        {
            continue;
        }
        editor.work_for(leader);
        editor.burn_fuel("sharing a division");
        let op = Op::Binary(if is_unsigned { BinaryOp::UnsignedDivide } else { BinaryOp::Divide });
        let quotient = editor.make(Definition { op, ..editor.definition(leader).clone() });
        for node in group.into_iter().filter(|&node| node != quotient) {
            let value =
                if editor.op(node) == op { quotient } else { editor.remainder_from(quotient, dividend, divisor) };
            // Its range may rest on the casts of its own operands.
            let point = earliest.of(editor, node);
            let value = editor.cast_at(cfg.nodes[point.block][point.index], value, editor.ty(node));
            editor.replace(node, value);
        }
    }
}
